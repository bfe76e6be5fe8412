package io.combwise.hook;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.ql.QueryPlan;
import org.apache.hadoop.hive.ql.plan.FileSinkDesc;

/** What only a statement's plan tells, through methods that not every Hive has. */
final class Plans {
  private Plans() {}

  /** The columns of the view that it defines, and then its partition keys. */
  static List<FieldSchema> viewColumns(QueryPlan plan) throws ReflectiveOperationException {
    List<FieldSchema> columns = new ArrayList<>();
    for (Object task : (List<?>) call(plan, "getRootTasks")) {
      Object view = call(call(task, "getWork"), "getDDLDesc", "getCreateViewDesc");
      for (Object list :
          new Object[] {
            call(view, "getSchema"), call(view, "getPartitionColumns", "getPartCols")
          }) {
        for (Object column : list == null ? Collections.emptyList() : (List<?>) list) {
          columns.add((FieldSchema) column);
        }
      }
    }
    return columns;
  }

  /**
   * The partitions that got a file, of each table for which Hive 4 notes them. For UPDATE, DELETE
   * and MERGE, Hive's outputs are all the partitions that it looked at.
   */
  static Map<String, Set<Object>> changedPartitions(List<FileSinkDesc> sinks)
      throws ReflectiveOperationException {
    Map<String, Set<Object>> changed = new HashMap<>();
    Set<String> unknown = new HashSet<>();
    for (FileSinkDesc sink : sinks) {
      String table = sink.getTable() == null ? "" : Subject.nameOf(sink.getTable().getTTable());
      Map<?, ?> files = (Map<?, ?>) call(sink, "getDynPartitionValues");
      boolean isNoted =
          Boolean.TRUE.equals(call(sink, "isDirectInsert"))
              && sink.getDynPartCtx() != null
              && sink.getDynPartCtx().getNumSPCols() == 0;
      if (files == null || !isNoted) {
        unknown.add(table);
      } else {
        changed.computeIfAbsent(table, name -> new HashSet<>()).addAll(files.keySet());
      }
    }
    changed.keySet().removeAll(unknown);
    return changed;
  }

  /** Calls the first of these public methods that the object has. Null if it has none. */
  private static Object call(Object object, String... getters) throws ReflectiveOperationException {
    for (String getter : object == null ? new String[0] : getters) {
      try {
        return object.getClass().getMethod(getter).invoke(object);
      } catch (NoSuchMethodException e) {
        // Another version's name.
      }
    }
    return null;
  }
}
