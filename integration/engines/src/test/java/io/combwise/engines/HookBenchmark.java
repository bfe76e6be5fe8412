package io.combwise.engines;

import java.util.Collections;
import java.util.Locale;
import java.util.stream.DoubleStream;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.Table;

/**
 * Runs the benchmarks of the hook that its arguments name: {@code ddl}, {@code sync}, {@code
 * scale}.
 */
final class HookBenchmark {
  private HookBenchmark() {}

  public static void main(String[] arguments) throws Exception {
    for (String name : arguments) {
      switch (name) {
        case "ddl":
          DdlBenchmark.run(Engine.HIVE_4_1);
          break;
        case "sync":
          SyncBenchmark.run();
          break;
        case "scale":
          ScaleBenchmark.run(Engine.HIVE_4_1);
          break;
        default:
          throw new IllegalArgumentException("No benchmark " + name + " among ddl, sync and scale");
      }
    }
  }

  /** A time counts only if the work was done. */
  static void require(boolean condition, Object expectation) {
    if (!condition) {
      throw new IllegalStateException("Expected " + expectation);
    }
  }

  static void requireSuccess(Combwise run) {
    require(run.status == 0, "success, not " + run);
  }

  static Table newTable(String database, String name, int columns) {
    Table table = Metastore.newTable(database, name);
    for (int at = table.getSd().getColsSize(); at < columns; at++) {
      table.getSd().addToCols(new FieldSchema("c" + at, "string", null));
    }
    return table;
  }

  static double median(DoubleStream values) {
    double[] sorted = values.sorted().toArray();
    return sorted[sorted.length / 2];
  }

  static double secondsSince(long nanoTime) {
    return (System.nanoTime() - nanoTime) / 1e9;
  }

  static String seconds(double seconds) {
    return String.format(Locale.ROOT, "%.1f s", seconds);
  }

  static void printHeader(String... cells) {
    System.out.println();
    printRow(cells);
    printRow(Collections.nCopies(cells.length, "---").toArray(new String[0]));
  }

  static void printRow(String... cells) {
    System.out.println("| " + String.join(" | ", cells) + " |");
  }
}
