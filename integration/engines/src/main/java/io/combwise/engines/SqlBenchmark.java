package io.combwise.engines;

import java.io.IOException;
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
  /** Twice the default. The built-in query is exact, so the profile must be too. */
  private static final int BUFFER_MIB = 128;

  private SqlBenchmark() {}

  public static void main(String[] arguments) throws IOException, SQLException {
    Path data = Paths.get(arguments[0]).toAbsolutePath();
    System.out.println("| Engine | Table | cw_profile_table | Built-in aggregates | Ratio |");
    System.out.println("|---|---|--:|--:|--:|");
    for (String name : arguments[1].split(" +")) {
      try (Stopwatch watch = new Stopwatch(Engine.named(name), new HiveOptions())) {
        EngineProcess engine = watch.engine;
        String prefix = engine.engine().isSpark() ? "spark." : "";
        engine.run("SET " + prefix + "combwise.buffer.mib=" + BUFFER_MIB);
        for (String table : Arrays.copyOfRange(arguments, 2, arguments.length)) {
          compare(watch, table, data.resolve(table));
        }
      }
    }
  }

  private static void compare(Stopwatch watch, String table, Path folder)
      throws IOException, SQLException {
    List<List<String>> columns = watch.createTable(table, folder);
    double ours = watch.time(ProfileQueries.combwise(table));
    List<List<String>> profiles = watch.result;
    double builtIn = watch.time(ProfileQueries.builtIn(table, columns));
    List<List<String>> result = watch.result;
    if (profiles.size() != columns.size() || result.size() != columns.size()) {
      throw new IllegalStateException("A query left out some columns of " + table);
    }
    result.forEach(expected -> check(expected, profiles.get(Integer.parseInt(expected.get(0)))));
    System.out.printf(
        Locale.ROOT,
        "| %s | %s | %.2f s | %.2f s | %.1fx |%n",
        watch.engine.engine(),
        table,
        ours,
        builtIn,
        builtIn / ours);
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
