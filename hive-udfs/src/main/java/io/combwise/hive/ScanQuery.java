package io.combwise.hive;

import java.util.Arrays;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.ql.exec.FunctionRegistry;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.parse.ASTNode;
import org.apache.hadoop.hive.ql.parse.ASTNodeOrigin;
import org.apache.hadoop.hive.ql.parse.ParseException;
import org.apache.hadoop.hive.ql.parse.ParseUtils;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorUtils;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;

/** The query behind a scan: one number for each task, spread over as many reducers. */
final class ScanQuery {
  /** Without the outer SELECT, Hive 3.1 mixes up the function's columns in a join. */
  private static final String MERGED =
      "SELECT * FROM (SELECT cw_scan_merge(place, name, summary, %s) FROM (%s) parts) merged";

  private static final String ONE_TASK = "SELECT cw_scan_task('%s', %s)";

  private static final String MANY_TASKS =
      "SELECT * FROM (SELECT cw_scan_task('%s', task) FROM (SELECT task FROM (SELECT"
          + " explode(array(%s)) AS task) tasks DISTRIBUTE BY task) spread) scanned DISTRIBUTE BY"
          + " merger SORT BY place";

  private ScanQuery() {}

  /** Sets up the statement's own settings for queries of up to this many tasks. */
  static void configure(Configuration statement, int tasks) {
    if (tasks > 1) {
      // Hive sees only a list of numbers as the input.
      statement.setInt("mapreduce.job.reduces", tasks);
      statement.setBoolean("hive.remove.orderby.in.subquery", false);
    }
    // No file is to be read inside the server, where MapReduce prepares a join's small side.
    statement.set("hive.fetch.task.conversion", "none");
    if ("mr".equals(statement.get("hive.execution.engine"))) {
      statement.setBoolean("hive.auto.convert.join", false);
    }
    statement.setBoolean("hive.query.results.cache.enabled", false);
  }

  /** Gives {@code query} a FROM clause and another SELECT. Where its rows go stays as it is. */
  static void replace(ASTNode query, ASTNode call, PlannedScan scan, boolean profiles)
      throws HiveException {
    FunctionRegistry.registerTemporaryUDF(ScanTask.NAME, ScanTask.class);
    FunctionRegistry.registerTemporaryUDF(ScanMerge.NAME, ScanMerge.class);
    String keys =
        Arrays.stream(scan.keys).mapToObj(String::valueOf).collect(Collectors.joining(","));
    String parts = String.format(scan.tasks.length == 1 ? ONE_TASK : MANY_TASKS, scan.id, keys);
    String sql = String.format(MERGED, profiles, parts);
    ASTNode ours;
    try {
      ours = ParseUtils.parse(sql, null);
    } catch (ParseException e) {
      throw new HiveException(e);
    }
    // As for a view: Hive must not look for these nodes in the user's text.
    setOrigin(ours, new ASTNodeOrigin("FUNCTION", call.getChild(0).getText(), sql, "scan", call));
    query.getChild(0).setChild(1, ours.getChild(1).getChild(1));
    query.insertChild(0, ours.getChild(0));
  }

  /**
   * For each task a key that is its number modulo {@code tasks}, as is the key's hash in both of
   * Hive's versions. So no reducer gets two tasks while another has none.
   */
  static int[] keys(int tasks) {
    ObjectInspector[] type = {PrimitiveObjectInspectorFactory.javaIntObjectInspector};
    int[] keys = new int[tasks];
    for (int task = 0; task < tasks; task++) {
      int key = task;
      while (ObjectInspectorUtils.getBucketNumber(new Object[] {key}, type, tasks) != task
          && key < Integer.MAX_VALUE - tasks) {
        key += tasks;
      }
      keys[task] = key;
    }
    return keys;
  }

  private static void setOrigin(ASTNode node, ASTNodeOrigin origin) {
    node.setOrigin(origin);
    for (int at = 0; at < node.getChildCount(); at++) {
      setOrigin((ASTNode) node.getChild(at), origin);
    }
  }
}
