package io.combwise.spark;

import io.combwise.bindings.CombwiseException;
import io.combwise.bindings.ScanTable;
import java.util.List;

/** {@code spark.read.format("combwise")}: a table's rows, from the native readers. */
public final class RowsSource extends Source {
  @Override
  public String shortName() {
    return "combwise";
  }

  @Override
  ReadTable load(Inputs inputs) {
    inputs.refuseSave();
    List<ScanTable> tables = inputs.tables();
    if (tables.size() != 1) {
      throw new CombwiseException("the format combwise reads one table, not " + tables.size());
    }
    ScanTable table = tables.get(0);
    return new ReadTable(
        table.name, RowsScan.schema(table.columns), () -> new RowsScan.Builder(inputs, table));
  }
}
