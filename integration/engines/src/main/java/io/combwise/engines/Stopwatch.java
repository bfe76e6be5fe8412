package io.combwise.engines;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;

/** An engine that runs two tasks at once, for timing statements on ORC tables. */
final class Stopwatch implements AutoCloseable {
  /** Statements are repeated until their runs add up to this. The fastest run counts. */
  private static final double ENOUGH_SECONDS = 25;

  private static final int MAX_RUNS = 10;

  final EngineProcess engine;

  /** The rows of the last statement. */
  List<List<String>> result;

  Stopwatch(Engine engine, HiveOptions options) throws IOException {
    this.engine =
        new EngineProcess(engine, options.jvm("-Xmx6g", "-D" + HiveLauncher.TASKS_PROPERTY + "=2"));
  }

  /** Returns the name and type of each column. */
  List<List<String>> createTable(String table, Path folder) throws IOException, SQLException {
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, "[!._]*")) {
      engine.run(
          engine.engine().isSpark()
              ? String.format("CREATE TABLE %s USING orc LOCATION '%s'", table, folder.toUri())
              : String.format(
                  "CREATE EXTERNAL TABLE %s LIKE FILE ORC '%s' STORED AS ORC LOCATION '%s'",
                  table, files.iterator().next().toUri(), folder.toUri()));
    }
    return engine.run("DESCRIBE " + table).values();
  }

  /** The seconds that the statements take together. */
  double time(String... statements) throws SQLException {
    double best = Double.MAX_VALUE;
    double total = 0;
    for (int run = 0; run < MAX_RUNS && total < ENOUGH_SECONDS; run++) {
      long start = System.nanoTime();
      for (String sql : statements) {
        result = engine.run(sql).values();
      }
      double seconds = (System.nanoTime() - start) / 1e9;
      best = Math.min(best, seconds);
      total += seconds;
    }
    return best;
  }

  @Override
  public void close() {
    engine.close();
  }
}
