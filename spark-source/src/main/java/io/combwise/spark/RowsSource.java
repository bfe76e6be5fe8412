package io.combwise.spark;

import io.combwise.bindings.CombwiseException;
import io.combwise.bindings.ScanTable;
import java.util.List;
import org.apache.spark.sql.types.StructType;

/** {@code spark.read.format("combwise")}: a table's rows, from the native readers. */
public final class RowsSource extends Source {
  @Override
  public String shortName() {
    return "combwise";
  }

  @Override
  ReadTable load(Inputs inputs) {
    inputs.refuseSave();
    ScanTable table = only(inputs);
    StructType schema = RowsScan.schema(table.columns);
    return new ReadTable(
        table.name,
        schema,
        () -> new RowsScan.Builder(inputs, inputs.usesCatalog() ? again(inputs, schema) : table));
  }

  /** Each query sees the catalogue's partitions of that moment, as with {@code spark.table}. */
  private static ScanTable again(Inputs inputs, StructType schema) {
    ScanTable table = only(inputs);
    if (!RowsScan.schema(table.columns).equals(schema)) {
      throw new CombwiseException("the columns of " + table.name + " have changed; load it again");
    }
    return table;
  }

  private static ScanTable only(Inputs inputs) {
    List<ScanTable> tables = inputs.tables();
    if (tables.size() != 1) {
      throw new CombwiseException("the format combwise reads one table, not " + tables.size());
    }
    return tables.get(0);
  }
}
