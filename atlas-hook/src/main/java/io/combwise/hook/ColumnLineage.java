package io.combwise.hook;

import static java.util.Collections.emptyList;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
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
  private static final Set<String> VIRTUAL_COLUMNS =
      Arrays.stream(VirtualColumn.values()).map(VirtualColumn::getName).collect(Collectors.toSet());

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
  }

  private final HookContext context;

  /** By id, which is the order in which they were compiled. None if Hive's switch is off. */
  private final TreeMap<Integer, Operator<?>> operators = new TreeMap<>();

  private final TreeMap<Integer, FileSinkDesc> sinks = new TreeMap<>();

  ColumnLineage(HookContext context) throws ReflectiveOperationException {
    this.context = context;
    for (Object key : dependenciesByOperator(context.getIndex()).keySet()) {
      Operator<?> operator = (Operator<?>) key;
      Integer id = Integer.valueOf(operator.getIdentifier());
      if (operator instanceof FileSinkOperator) {
        sinks.put(id, ((FileSinkOperator) operator).getConf());
      } else {
        operators.put(id, operator);
      }
    }
  }

  List<FileSinkDesc> sinks() {
    return new ArrayList<>(sinks.values());
  }

  /** A table's come before those of the tables that it feeds. */
  List<Derivation> derivations() throws ReflectiveOperationException {
    List<Derivation> derivations = new ArrayList<>();
    String operation = context.getOperationName();
    if (operation.equals("CREATEVIEW") || operation.equals("ALTERVIEW_AS")) {
      // In Hive 3.1 a view has no sink.
      add(derivations, view(), rowBefore(Integer.MAX_VALUE));
      return derivations;
    }
    sinks.forEach(
        (id, sink) -> {
          List<Dependency> row = rowBefore(id);
          if (sink.getWriteType() == AcidUtils.Operation.UPDATE) {
            // It starts with the id of the row.
            add(derivations, target(sink), row.subList(1, row.size()));
          } else if (sink.getWriteType() != AcidUtils.Operation.DELETE) {
            add(derivations, target(sink), row);
          }
        });
    return derivations;
  }

  /**
   * A sink's own row has no partition keys, and the optimizer has since changed its parent. The
   * parent that it had is the operator that the compiler made just before it.
   */
  private List<Dependency> rowBefore(int id) {
    Map.Entry<Integer, Operator<?>> parent = operators.lowerEntry(id);
    return parent == null
        ? emptyList()
        : new ArrayList<>(context.getIndex().getDependencies(parent.getValue()).values());
  }

  /** The index has no public way to list its operators. The field is the same from 3.1 to 4.2. */
  private static Map<?, ?> dependenciesByOperator(LineageCtx.Index index)
      throws ReflectiveOperationException {
    Field field = LineageCtx.Index.class.getDeclaredField("depMap");
    field.setAccessible(true);
    return (Map<?, ?>) field.get(index);
  }

  /** Null for a directory, and for the statistics that an insert gathers. */
  private static Target target(FileSinkDesc sink) {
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
  private Target view() throws ReflectiveOperationException {
    for (WriteEntity output : context.getOutputs()) {
      if (output.getType() == Entity.Type.TABLE) {
        List<String> columns = names(Plans.viewColumns(context.getQueryPlan()));
        return new Target(Subject.nameOf(output.getTable().getTTable()), columns, emptyList());
      }
    }
    return null;
  }

  /** A row holds the columns, then the dynamic partition keys, which are the last keys. */
  private static void add(List<Derivation> derivations, Target target, List<Dependency> row) {
    if (target == null) {
      return;
    }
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
      if (!VIRTUAL_COLUMNS.contains(name)) {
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
