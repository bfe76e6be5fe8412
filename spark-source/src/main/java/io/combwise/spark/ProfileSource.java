package io.combwise.spark;

import io.combwise.bindings.Batch;
import io.combwise.bindings.ScanTable;
import io.combwise.bindings.Scans;
import io.combwise.bindings.Summaries.Shape;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;

/** {@code spark.read.format("combwise_profile")}: a row for each column of each table. */
public final class ProfileSource extends Source {
  @Override
  public String shortName() {
    return "combwise_profile";
  }

  @Override
  ReadTable load(Inputs inputs) {
    String type = Shape.TABLE.hiveType();
    StructType profile = Results.rowType(type);
    Results results =
        new Results(
            Results.rowType(type.replaceFirst("struct<", "struct<table:string,")),
            () -> {
              List<Object[]> rows = new ArrayList<>();
              inputs.tables().forEach(table -> addRows(inputs, table, profile, rows));
              return rows;
            });
    if (inputs.save != null) {
      // One who saves may never look at the rows.
      results.rows();
    }
    return results.table(shortName());
  }

  private static void addRows(
      Inputs inputs, ScanTable table, StructType profile, List<Object[]> rows) {
    Map<Integer, byte[][]> results = run(inputs, table);
    for (ScanTable.Column column : table.columns) {
      ByteBuffer result = Batch.reader(results.get(column.position)[0]);
      for (Object[] fields : Results.read(profile, result)) {
        Object[] row = new Object[1 + fields.length];
        row[0] = UTF8String.fromString(table.name);
        System.arraycopy(fields, 0, row, 1, fields.length);
        rows.add(row);
      }
    }
    if (inputs.save != null) {
      SummaryFile.save(
          inputs,
          table,
          table.columns.stream().map(it -> results.get(it.position)[1]).toArray(byte[][]::new));
    }
  }

  /** By position, each column's profile and, if it is to be saved, its summary. */
  private static Map<Integer, byte[][]> run(Inputs inputs, ScanTable table) {
    Map<Integer, String> names = new HashMap<>();
    table.columns.forEach(column -> names.put(column.position, column.name));
    boolean saves = inputs.save != null;
    long share = SummaryJob.DRIVER_BYTES / Math.max(names.size(), 1);
    SummaryJob job = new SummaryJob(inputs, table);
    return job.run(
        table.eachColumn(),
        names.size(),
        job.budget,
        (position, merged) ->
            new byte[][] {
              merged.describe(names.get(position)).array(),
              saves ? Scans.within(merged.toBytes(), share) : null
            });
  }
}
