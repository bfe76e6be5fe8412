package io.combwise.engines;

import java.io.IOException;
import java.sql.SQLException;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.llap.io.api.LlapProxy;

/** Starts Hive in this JVM, as the hive-site.xml of {@link HiveOptions} says. */
final class HiveLauncher {
  /** How many Tez tasks run at once. With more than one, Hive can query but not write ORC. */
  static final String TASKS_PROPERTY = "combwise.tasks";

  private HiveLauncher() {}

  static Session start(Engine engine) throws IOException, InterruptedException, SQLException {
    // A system property, because Hive's parts each build their own configuration.
    long megabytes = Runtime.getRuntime().maxMemory() / 2 >> 20;
    System.setProperty("hive.tez.container.size", String.valueOf(megabytes));
    MetastoreLauncher.start(engine);
    HiveConf conf = new HiveConf();
    if (conf.getBoolean(HiveOptions.METASTORE_ONLY, false)) {
      return sql -> {
        throw new SQLException("A metastore runs no statements");
      };
    }
    switch (engine) {
      case HIVE_3_1:
        return HiveServerSession.embedded();
      case HIVE_4_0:
        return HiveServerSession.listening(withTasks(conf));
      default:
        return new HiveDriverSession(withTasks(conf));
    }
  }

  private static HiveConf withTasks(HiveConf conf) {
    int tasks = Integer.getInteger(TASKS_PROPERTY, 1);
    conf.setInt("tez.am.inline.task.execution.max-tasks", tasks);
    if (tasks > 1) {
      // Tasks in one JVM share an operator tree, unless Hive takes the JVM for an LLAP daemon.
      LlapProxy.setDaemon(true);
    }
    return conf;
  }
}
