package io.combwise.engines;

import java.io.IOException;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Times the routes that read files natively against each engine's own, and checks that they agree.
 * Its arguments are a directory of ORC tables, the engines, and the tables.
 */
public final class ScansBenchmark {
  private final Stopwatch watch;
  private final String table;
  private final List<List<String>> columns;

  private ScansBenchmark(Stopwatch watch, String table, Path folder)
      throws IOException, SQLException {
    this.watch = watch;
    this.table = table;
    columns = watch.createTable(table, folder);
  }

  public static void main(String[] arguments) throws IOException, SQLException {
    Path data = Paths.get(arguments[0]).toAbsolutePath();
    System.out.println("| Engine | Table | Job | Combwise | The engine's own | Ratio |");
    System.out.println("|---|---|---|--:|--:|--:|");
    for (String name : arguments[1].split(" +")) {
      Engine engine = Engine.named(name);
      HiveOptions options = engine.isSpark() ? new HiveOptions() : new HiveOptions().scans();
      try (Stopwatch watch = new Stopwatch(engine, options)) {
        for (String table : Arrays.copyOfRange(arguments, 2, arguments.length)) {
          ScansBenchmark benchmark = new ScansBenchmark(watch, table, data.resolve(table));
          if (engine.isSpark()) {
            benchmark.inSpark();
          } else {
            benchmark.inHive();
          }
        }
      }
    }
  }

  private void inSpark() throws SQLException {
    double ours = watch.time(view("combwise_profile"), "SELECT * FROM ours");
    List<List<String>> nulls = watch.engine.run("SELECT name, nulls FROM ours").values();
    report("Profile", ours, "ANALYZE TABLE " + table + " COMPUTE STATISTICS FOR ALL COLUMNS");
    checkNulls(nulls);
    watch.engine.run(view("combwise"));
    compareScans("Maximum of each column", "SELECT " + each(it -> "max(" + it + ")") + " FROM %s");
    compareScans("Hash of all columns", "SELECT sum(hash(" + each(it -> it) + ")) FROM %s");
  }

  /** Hive never vectorises the scan of ANALYZE itself, so its aggregates are also timed alone. */
  private void inHive() throws SQLException {
    String scan = "SELECT cw_scan_profile('" + table + "')";
    double ours = watch.time(scan);
    report("Profile", ours, "ANALYZE TABLE " + table + " COMPUTE STATISTICS FOR COLUMNS");
    String figures = "min(%1$s), max(%1$s), count(%1$s), compute_bit_vector_hll(%1$s)";
    String aggregates = "SELECT " + each(it -> String.format(figures, it)) + " FROM " + table;
    String plan =
        watch.engine.run("EXPLAIN VECTORIZATION ONLY SUMMARY " + aggregates).values().toString();
    boolean isVectorized = plan.contains("vectorized: true") && !plan.contains("vectorized: false");
    report(
        "Profile, against its aggregates " + (isVectorized ? "vectorised" : "by row"),
        ours,
        aggregates);
    checkNulls(watch.engine.run("SELECT name, nulls FROM (" + scan + ") p").values());
  }

  private void compareScans(String job, String query) throws SQLException {
    double ours = watch.time(String.format(query, "ours"));
    List<List<String>> rows = watch.result;
    report(job, ours, String.format(query, table));
    check(watch.result, rows);
  }

  private void checkNulls(List<List<String>> profiled) throws SQLException {
    String counts = "SELECT " + each(it -> "count(*) - count(" + it + ")") + " FROM " + table;
    Map<String, String> nulls =
        profiled.stream().collect(Collectors.toMap(row -> row.get(0), row -> row.get(1)));
    check(
        watch.engine.run(counts).values().get(0),
        columns.stream().map(it -> nulls.get(it.get(0))).collect(Collectors.toList()));
  }

  private void report(String job, double ours, String theirStatement) throws SQLException {
    double theirs = watch.time(theirStatement);
    System.out.printf(
        Locale.ROOT,
        "| %s | %s | %s | %.2f s | %.2f s | %.1fx |%n",
        watch.engine.engine(),
        table,
        job,
        ours,
        theirs,
        theirs / ours);
  }

  private String view(String format) {
    return String.format(
        "CREATE OR REPLACE TEMPORARY VIEW ours USING %s OPTIONS (path 'hive://default/%s')",
        format, table);
  }

  /** Timestamps differ in type between the two readers, and so in their text and their hash. */
  private String each(Function<String, String> expression) {
    return columns.stream()
        .map(
            it ->
                it.get(1).equals("timestamp") ? "CAST(" + it.get(0) + " AS timestamp)" : it.get(0))
        .map(expression)
        .collect(Collectors.joining(", "));
  }

  private static void check(Object expected, Object found) {
    if (!expected.equals(found)) {
      throw new IllegalStateException("Combwise gave " + found + " and not " + expected);
    }
  }
}
