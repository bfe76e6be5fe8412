package io.combwise.hive;

import java.util.StringJoiner;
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
  private static final String SUMMARIES =
      "SELECT place, name, cw_scan_merge(summary) AS summary FROM (SELECT cw_scan_task('%s', task)"
          + " FROM (SELECT task FROM (SELECT explode(array(%s)) AS task) tasks DISTRIBUTE BY task)"
          + " spread) parts GROUP BY place, name";

  /**
   * Hive drops the order of a subquery that has no limit. Without the outer SELECT, Hive 3.1 mixes
   * up the columns of {@code inline} in a join.
   */
  private static final String PROFILES =
      "SELECT * FROM (SELECT inline(profiles) FROM (SELECT place, cw_scan_describe(name, summary)"
          + " AS profiles FROM (%s) merged ORDER BY place LIMIT %d) ordered) profile";

  private ScanQuery() {}

  /** Gives {@code query} a FROM clause and another SELECT. Where its rows go stays as it is. */
  static void replace(ASTNode query, ASTNode call, PlannedScan scan, boolean profiles)
      throws HiveException {
    FunctionRegistry.registerTemporaryUDF("cw_scan_task", ScanTask.class);
    FunctionRegistry.registerTemporaryUDF("cw_scan_merge", Merge.class);
    FunctionRegistry.registerTemporaryUDF("cw_scan_describe", ScanDescribe.class);
    String merged = String.format(SUMMARIES, scan.id, keys(scan.tasks.length));
    String sql =
        profiles
            ? String.format(PROFILES, merged, scan.table.columns.size())
            : "SELECT name, summary FROM (" + merged + ") merged";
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
  private static String keys(int tasks) {
    ObjectInspector[] type = {PrimitiveObjectInspectorFactory.javaIntObjectInspector};
    StringJoiner keys = new StringJoiner(",");
    for (int task = 0; task < tasks; task++) {
      int key = task;
      while (ObjectInspectorUtils.getBucketNumber(new Object[] {key}, type, tasks) != task
          && key < Integer.MAX_VALUE - tasks) {
        key += tasks;
      }
      keys.add(String.valueOf(key));
    }
    return keys.toString();
  }

  private static void setOrigin(ASTNode node, ASTNodeOrigin origin) {
    node.setOrigin(origin);
    for (int at = 0; at < node.getChildCount(); at++) {
      setOrigin((ASTNode) node.getChild(at), origin);
    }
  }
}
