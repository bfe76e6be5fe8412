package io.combwise.hook;

import static java.util.Collections.emptyList;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.ql.exec.ColumnInfo;
import org.apache.hadoop.hive.ql.exec.FileSinkOperator;
import org.apache.hadoop.hive.ql.exec.Operator;
import org.apache.hadoop.hive.ql.hooks.Entity;
import org.apache.hadoop.hive.ql.hooks.HookContext;
import org.apache.hadoop.hive.ql.hooks.LineageInfo;
import org.apache.hadoop.hive.ql.hooks.LineageInfo.Dependency;
import org.apache.hadoop.hive.ql.hooks.WriteEntity;
import org.apache.hadoop.hive.ql.io.AcidUtils;
import org.apache.hadoop.hive.ql.metadata.VirtualColumn;
import org.apache.hadoop.hive.ql.optimizer.lineage.LineageCtx;
import org.apache.hadoop.hive.ql.plan.FileSinkDesc;

/**
 * Reads column lineage from the compiler's index, one sink at a time. The summary that Hive offers
 * hooks has nothing for UPDATE, ALTER VIEW AS and partition keys, and only one branch of a MERGE.
 */
final class ColumnLineage {
  /** What one sink writes to. */
  private static final class Target {
    final String table;
    final List<String> columns;
    final List<String> partitionKeys;

    Target(String table, List<String> columns, List<String> partitionKeys) {
      this.table = table.toLowerCase(Locale.ROOT);
      this.columns = columns;
      this.partitionKeys = partitionKeys;
    }

    Target(Table table) {
      this(Subject.nameOf(table), names(table.getSd().getCols()), names(table.getPartitionKeys()));
    }
  }

  private ColumnLineage() {}

  /** In the order in which the sinks were compiled. Empty if Hive's switch for lineage is off. */
  static List<Derivation> of(HookContext context) throws ReflectiveOperationException {
    TreeMap<Integer, Operator<?>> operators = new TreeMap<>();
    for (Object key : dependenciesByOperator(context.getIndex()).keySet()) {
      Operator<?> operator = (Operator<?>) key;
      operators.put(Integer.valueOf(operator.getIdentifier()), operator);
    }
    List<Derivation> derivations = new ArrayList<>();
    for (Map.Entry<Integer, Operator<?>> entry : operators.entrySet()) {
      if (entry.getValue() instanceof FileSinkOperator) {
        FileSinkDesc sink = ((FileSinkOperator) entry.getValue()).getConf();
        // A sink lists no partition keys, and the optimizer has since changed its parent. The one
        // that it had is the operator that the compiler made just before it.
        Operator<?> parent = operators.lowerEntry(entry.getKey()).getValue();
        Map<ColumnInfo, Dependency> row = context.getIndex().getDependencies(parent);
        Target target = target(sink, context);
        if (target != null && sink.getWriteType() != AcidUtils.Operation.DELETE) {
          List<Dependency> values = new ArrayList<>(row.values());
          // An update starts with the id of the row.
          int first = sink.getWriteType() == AcidUtils.Operation.UPDATE ? 1 : 0;
          add(derivations, target, values.subList(first, values.size()));
        }
      }
    }
    return derivations;
  }

  /** The index has no public way to list its operators. The field is the same from 3.1 to 4.2. */
  private static Map<?, ?> dependenciesByOperator(LineageCtx.Index index)
      throws ReflectiveOperationException {
    Field field = LineageCtx.Index.class.getDeclaredField("depMap");
    field.setAccessible(true);
    return (Map<?, ?>) field.get(index);
  }

  /** Null for a directory, and for the statistics that an insert gathers. */
  private static Target target(FileSinkDesc sink, HookContext context) {
    if (context.getOperationName().matches("CREATEVIEW|ALTERVIEW_AS")) {
      return view(context);
    }
    if (sink.getTable() != null) {
      return new Target(
          Subject.nameOf(sink.getTable().getTTable()),
          names(sink.getTable().getCols()),
          names(sink.getTable().getPartitionKeys()));
    }
    Properties table = sink.getTableInfo().getProperties();
    if (table.getProperty("name") == null) {
      return null;
    }
    return new Target(
        table.getProperty("name"),
        split(table.getProperty("columns"), table.getProperty("column.name.delimiter", ",")),
        split(table.getProperty("partition_columns"), "/"));
  }

  /** A view's columns may have other names than those of its query. */
  private static Target view(HookContext context) {
    for (Map.Entry<LineageInfo.DependencyKey, ?> column : context.getLinfo().entrySet()) {
      return new Target(column.getKey().getDataContainer().getTable());
    }
    for (WriteEntity output : context.getOutputs()) {
      if (output.getType() == Entity.Type.TABLE) {
        return new Target(output.getTable().getTTable());
      }
    }
    return null;
  }

  /** A row holds the columns, then the dynamic partition keys, which are the last keys. */
  private static void add(List<Derivation> derivations, Target target, List<Dependency> row) {
    int keys = target.partitionKeys.size();
    int dynamicKeys = row.size() - target.columns.size();
    if (dynamicKeys < 0 || dynamicKeys > keys) {
      // Not the table's rows: Iceberg's record of deleted ones, for one.
      return;
    }
    List<String> columns = new ArrayList<>(target.columns);
    columns.addAll(target.partitionKeys.subList(keys - dynamicKeys, keys));
    for (int at = 0; at < row.size(); at++) {
      if (row.get(at) != null) {
        derivations.add(derivation(target.table, columns.get(at), row.get(at)));
      }
    }
  }

  private static Derivation derivation(String table, String column, Dependency dependency) {
    Derivation derivation =
        new Derivation(
            table, column.toLowerCase(Locale.ROOT), dependency.getType(), dependency.getExpr());
    for (LineageInfo.BaseColumnInfo source : dependency.getBaseCols()) {
      String name = source.getColumn() == null ? Derivation.ROWS : source.getColumn().getName();
      if (!VirtualColumn.VIRTUAL_COLUMN_NAMES.contains(name)) {
        derivation.addSource(
            Subject.nameOf(source.getTabAlias().getTable()), name.toLowerCase(Locale.ROOT));
      }
    }
    return derivation;
  }

  private static List<String> names(List<FieldSchema> columns) {
    return columns == null
        ? emptyList()
        : columns.stream().map(FieldSchema::getName).collect(Collectors.toList());
  }

  private static List<String> split(String names, String delimiter) {
    return names == null || names.isEmpty()
        ? emptyList()
        : Arrays.asList(names.split(Pattern.quote(delimiter)));
  }
}
