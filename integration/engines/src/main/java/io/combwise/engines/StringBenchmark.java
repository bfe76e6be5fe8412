package io.combwise.engines;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;

/**
 * Times {@code cw_levenshtein} against Hive's {@code levenshtein}, as whole queries, and checks
 * that they agree. Its argument is an ORC file with the strings a and b.
 */
public final class StringBenchmark {
  /** Enough rows to outweigh the start of a query. */
  private static final int COPIES = 10;

  private static final int RUNS = 3;
  private static final String OURS = "cw_levenshtein(a, b)";
  private static final String BUILT_IN = "levenshtein(a, b)";

  private StringBenchmark() {}

  public static void main(String[] arguments) throws IOException, SQLException {
    try (EngineProcess hive =
        new EngineProcess(Engine.HIVE_4_1, "-Xmx3g", "-D" + HiveLauncher.TASKS_PROPERTY + "=2")) {
      Path folder = Files.createDirectory(hive.home().resolve("pairs"));
      Files.copy(Paths.get(arguments[0]), folder.resolve("0"));
      hive.run(
          "CREATE EXTERNAL TABLE pairs (a string, b string) STORED AS ORC LOCATION '"
              + folder.toUri()
              + "'");
      String difference =
          String.format("abs(1 - %s / greatest(length(a), length(b)) - %s)", BUILT_IN, OURS);
      List<String> check =
          hive.run("SELECT count(*), sum(if(" + difference + " < 1e-12, 0, 1)) FROM pairs")
              .values()
              .get(0);
      if (!check.get(1).equals("0")) {
        throw new IllegalStateException(check.get(1) + " scores differ from the built-in's");
      }
      for (int copy = 1; copy < COPIES; copy++) {
        Files.createLink(folder.resolve(String.valueOf(copy)), folder.resolve("0"));
      }
      double ours = Double.MAX_VALUE;
      double builtIn = Double.MAX_VALUE;
      for (int run = 0; run < RUNS; run++) {
        ours = Math.min(ours, seconds(hive, OURS));
        builtIn = Math.min(builtIn, seconds(hive, BUILT_IN));
      }
      System.out.printf(
          Locale.ROOT,
          "%n| Engine | Pairs | cw_levenshtein | levenshtein | Ratio |%n|---|--:|--:|--:|--:|%n"
              + "| %s | %,d | %.2f s | %.2f s | %.1fx |%n",
          hive.engine(),
          Long.parseLong(check.get(0)) * COPIES,
          ours,
          builtIn,
          builtIn / ours);
    }
  }

  private static double seconds(EngineProcess hive, String call) throws SQLException {
    long start = System.nanoTime();
    hive.run("SELECT sum(" + call + ") FROM pairs");
    return (System.nanoTime() - start) / 1e9;
  }
}
