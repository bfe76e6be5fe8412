package io.combwise.spark;

import io.combwise.bindings.ScanTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsPushDownFilters;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** One query's reading of a table: its columns, its conditions and its tasks. */
final class RowsScan implements Batch, SupportsReportStatistics {
  private final Inputs inputs;
  private final ScanTable table;
  private final List<ScanTable.Column> columns;
  private final List<String> conditions;
  private ScanTable.Plan plan;

  static final class Builder implements SupportsPushDownFilters, SupportsPushDownRequiredColumns {
    private final Inputs inputs;
    private final ScanTable table;
    private final List<Filter> pushed = new ArrayList<>();
    private final List<String> conditions = new ArrayList<>();
    private final List<ScanTable.Column> columns;

    Builder(Inputs inputs, ScanTable table) {
      this.inputs = inputs;
      this.table = table;
      columns = new ArrayList<>(table.columns);
    }

    /** Spark tests every filter again, so that native code is free to leave one out. */
    @Override
    public Filter[] pushFilters(Filter[] filters) {
      Conditions writer = new Conditions(table.columns);
      for (Filter filter : filters) {
        String condition = writer.of(filter);
        if (condition != null) {
          pushed.add(filter);
          conditions.add(condition);
        }
      }
      return filters;
    }

    @Override
    public Filter[] pushedFilters() {
      return pushed.toArray(new Filter[0]);
    }

    @Override
    public void pruneColumns(StructType required) {
      Set<String> names = new HashSet<>(Arrays.asList(required.fieldNames()));
      columns.removeIf(column -> !names.contains(column.name));
    }

    @Override
    public Scan build() {
      return new RowsScan(this);
    }
  }

  private RowsScan(Builder builder) {
    inputs = builder.inputs;
    table = builder.table;
    columns = builder.columns;
    conditions = builder.conditions;
  }

  static StructType schema(List<ScanTable.Column> columns) {
    return new StructType(
        columns.stream()
            .map(
                it ->
                    new StructField(
                        it.name, DataType.fromDDL(it.sparkType), true, Metadata.empty()))
            .toArray(StructField[]::new));
  }

  @Override
  public StructType readSchema() {
    return schema(columns);
  }

  @Override
  public String description() {
    return "Combwise, Conditions: "
        + conditions.stream().collect(Collectors.joining(", ", "[", "]"));
  }

  @Override
  public Batch toBatch() {
    return this;
  }

  @Override
  public InputPartition[] planInputPartitions() {
    return plan().tasks.stream().map(RowsReader.Task::new).toArray(InputPartition[]::new);
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return new RowsReader.Factory(inputs.request, ScanTable.positions(columns), readSchema());
  }

  /** The size of the files, as Spark's own sources report, so that small tables are broadcast. */
  @Override
  public Statistics estimateStatistics() {
    return new Statistics() {
      @Override
      public OptionalLong sizeInBytes() {
        return OptionalLong.of(plan().bytes);
      }

      @Override
      public OptionalLong numRows() {
        return OptionalLong.empty();
      }
    };
  }

  private synchronized ScanTable.Plan plan() {
    if (plan == null) {
      plan = inputs.plan(table, conditions, Integer.MAX_VALUE);
    }
    return plan;
  }
}
