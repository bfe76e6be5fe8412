package io.combwise.spark;

import io.combwise.bindings.ScanTable;
import io.combwise.bindings.Scans;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.spark.sql.types.StructType;

/** {@code spark.read.format("combwise_joins")}: a row for each join, the best first. */
public final class JoinsSource extends Source {
  /** Outside the heap, for the values of all columns. It is the command line's default. */
  private static final long SEARCH_BYTES = 1 << 30;

  @Override
  public String shortName() {
    return "combwise_joins";
  }

  @Override
  ReadTable load(Inputs inputs) {
    inputs.refuseSave();
    StructType join = Results.rowType(Scans.JOINS_TYPE);
    return new Results(join, () -> Results.read(join, search(inputs))).table(shortName());
  }

  private static ByteBuffer search(Inputs inputs) {
    List<ScanTable> tables = inputs.tables();
    List<SummaryJob> jobs =
        tables.stream().map(table -> new SummaryJob(inputs, table)).collect(Collectors.toList());
    return Scans.joins(
        inputs.request,
        tables,
        SEARCH_BYTES,
        (table, work, count, exact) -> {
          SummaryJob job = jobs.get(table);
          long share = exact ? SEARCH_BYTES : SummaryJob.DRIVER_BYTES / Math.max(count, 1);
          return job.run(
                  work,
                  count,
                  exact ? SEARCH_BYTES : job.budget,
                  (number, merged) -> Scans.within(merged.toBytes(), share))
              .values()
              .toArray(new byte[0][]);
        });
  }
}
