package io.combwise.engines;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;

/**
 * Times {@code cw_profile_table} against built-in aggregates, and checks that they agree. Its
 * arguments are a directory of ORC tables, the engines, and the tables.
 */
public final class SqlBenchmark {
  /** A query is repeated until its runs add up to this. The fastest run counts. */
  private static final double ENOUGH_SECONDS = 25;

  private static final int MAX_RUNS = 10;

  /** Twice the default. The built-in query is exact, so the profile must be too. */
  private static final int BUFFER_MIB = 128;

  private final EngineProcess engine;
  private List<List<String>> result;

  private SqlBenchmark(EngineProcess engine) {
    this.engine = engine;
  }

  public static void main(String[] arguments) throws IOException, SQLException {
    Path data = Paths.get(arguments[0]).toAbsolutePath();
    System.out.println("| Engine | Table | cw_profile_table | Built-in aggregates | Ratio |");
    System.out.println("|---|---|--:|--:|--:|");
    for (String name : arguments[1].split(" +")) {
      try (EngineProcess engine =
          new EngineProcess(
              Engine.named(name), "-Xmx6g", "-D" + HiveLauncher.TASKS_PROPERTY + "=2")) {
        String prefix = engine.engine().isSpark() ? "spark." : "";
        engine.run("SET " + prefix + "combwise.buffer.mib=" + BUFFER_MIB);
        for (String table : Arrays.copyOfRange(arguments, 2, arguments.length)) {
          new SqlBenchmark(engine).compare(table, data.resolve(table));
        }
      }
    }
  }

  private void compare(String table, Path folder) throws IOException, SQLException {
    engine.run(createTable(table, folder));
    List<List<String>> columns = engine.run("DESCRIBE " + table).values();
    double ours = time(ProfileQueries.combwise(table));
    List<List<String>> profiles = result;
    double builtIn = time(ProfileQueries.builtIn(table, columns));
    if (profiles.size() != columns.size() || result.size() != columns.size()) {
      throw new IllegalStateException("A query left out some columns of " + table);
    }
    result.forEach(expected -> check(expected, profiles.get(Integer.parseInt(expected.get(0)))));
    System.out.printf(
        Locale.ROOT,
        "| %s | %s | %.2f s | %.2f s | %.1fx |%n",
        engine.engine(),
        table,
        ours,
        builtIn,
        builtIn / ours);
  }

  private String createTable(String table, Path folder) throws IOException {
    if (engine.engine().isSpark()) {
      return String.format("CREATE TABLE %s USING orc LOCATION '%s'", table, folder.toUri());
    }
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, "[!._]*")) {
      return String.format(
          "CREATE EXTERNAL TABLE %s LIKE FILE ORC '%s' STORED AS ORC LOCATION '%s'",
          table, files.iterator().next().toUri(), folder.toUri());
    }
  }

  private double time(String sql) throws SQLException {
    double best = Double.MAX_VALUE;
    double total = 0;
    for (int run = 0; run < MAX_RUNS && total < ENOUGH_SECONDS; run++) {
      long start = System.nanoTime();
      result = engine.run(sql).values();
      double seconds = (System.nanoTime() - start) / 1e9;
      best = Math.min(best, seconds);
      total += seconds;
    }
    return best;
  }

  /** Frequent values that tie may differ, so their counts are compared. */
  private static void check(List<String> expected, List<String> profile) {
    boolean agrees = Boolean.parseBoolean(profile.get(profile.size() - 1));
    for (int at = 1; at < ProfileQueries.TOP_COUNTS; at++) {
      // Combwise gives more: lengths of numbers, and quartiles of dates.
      boolean isExtra = at > ProfileQueries.MAXIMUM && expected.get(at) == null;
      agrees &= isExtra || isSame(expected.get(at), profile.get(at));
    }
    agrees &= topCounts(expected).equals(topCounts(profile));
    if (!agrees) {
      throw new IllegalStateException("The profile " + profile + " is not exactly " + expected);
    }
  }

  private static List<String> topCounts(List<String> row) {
    String[] counts = row.get(ProfileQueries.TOP_COUNTS).split("\\D+");
    return Arrays.stream(counts)
        .filter(count -> !count.isEmpty())
        .sorted()
        .collect(Collectors.toList());
  }

  private static boolean isSame(String expected, String found) {
    if (expected == null || found == null || expected.equals(found)) {
      return Objects.equals(expected, found);
    }
    try {
      double number = Double.parseDouble(expected);
      return Math.abs(number - Double.parseDouble(found)) <= Math.abs(number) * 1e-7;
    } catch (NumberFormatException e) {
      return false;
    }
  }
}
