package io.combwise.engines;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hive.common.io.SessionStream;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.ql.IDriver;
import org.apache.hadoop.hive.ql.processors.CommandProcessor;
import org.apache.hadoop.hive.ql.processors.CommandProcessorFactory;
import org.apache.hadoop.hive.ql.session.SessionState;

/** Runs statements through Hive's driver, as HiveServer2 does, but needs only hive-exec. */
final class HiveDriverSession implements Session {
  private final HiveConf conf;

  HiveDriverSession(HiveConf conf) {
    this.conf = conf;
    // Rows as arrays of values, not as lines.
    conf.set("list.sink.output.formatter", "org.apache.hadoop.hive.serde2.thrift.ThriftFormatter");
    conf.set("list.sink.output.protocol", "9");
    SessionState session = SessionState.start(conf);
    session.out = new SessionStream(System.err);
    session.err = session.out;
    // DESCRIBE pads its values otherwise.
    session.setIsHiveServerQuery(true);
  }

  @Override
  public Rows run(String sql) throws Exception {
    String[] words = sql.trim().split("\\s+");
    CommandProcessor processor = CommandProcessorFactory.get(words, conf);
    if (!(processor instanceof IDriver)) {
      processor.run(sql.trim().substring(words[0].length()).trim());
      return new Rows();
    }
    IDriver driver = (IDriver) processor;
    try {
      driver.run(sql);
      return fetch(driver);
    } finally {
      driver.close();
    }
  }

  private static Rows fetch(IDriver driver) throws IOException {
    if (driver.getFetchTask() == null) {
      return fetchLines(driver);
    }
    List<FieldSchema> columns = driver.getSchema().getFieldSchemas();
    Rows rows = new Rows(columns.stream().map(FieldSchema::getName).toArray(String[]::new));
    for (List<Object> page = new ArrayList<>(); driver.getResults(page); page.clear()) {
      page.forEach(row -> rows.add((Object[]) row));
    }
    return rows;
  }

  /** EXPLAIN answers in lines of text. Other statements without a result set have none. */
  private static Rows fetchLines(IDriver driver) throws IOException {
    List<Object> lines = new ArrayList<>();
    for (List<Object> page = new ArrayList<>(); driver.getResults(page); page.clear()) {
      lines.addAll(page);
    }
    Rows rows = lines.isEmpty() ? new Rows() : new Rows("Explain");
    lines.forEach(line -> rows.add(new Object[] {line}));
    return rows;
  }
}
