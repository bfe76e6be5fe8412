package io.combwise.engines;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Times DDL in four Hives that take turns: two without the hooks, whose difference is the noise,
 * and one each with Atlas up and down. Atlas is the fake, as a real one would take Hive's cores.
 */
final class DdlBenchmark {
  private static final int ROUNDS = Integer.getInteger("combwise.rounds", 200);
  private static final int WARM_UP_ROUNDS = ROUNDS / 2;
  private static final String COLUMNS =
      IntStream.range(0, 20).mapToObj(at -> "c" + at + " string").collect(Collectors.joining(", "));

  /** Each label with its statement, in which {@code %1$s} is a new name. */
  private static final String[][] STATEMENTS = {
    {"CREATE TABLE", "CREATE EXTERNAL TABLE %1$s (" + COLUMNS + ") PARTITIONED BY (p int)"},
    {"ADD PARTITION", "ALTER TABLE %1$s ADD PARTITION (p=1)"},
    {"ADD COLUMNS", "ALTER TABLE %1$s ADD COLUMNS (extra int)"},
    {"SET TBLPROPERTIES", "ALTER TABLE %1$s SET TBLPROPERTIES ('comment'='new')"},
    {"CREATE VIEW", "CREATE VIEW %1$s_view AS SELECT c0, c1 FROM %1$s"},
    {"DROP VIEW", "DROP VIEW %1$s_view"},
    {"RENAME", "ALTER TABLE %1$s RENAME TO %1$s_new"},
    {"DROP PARTITION", "ALTER TABLE %1$s_new DROP PARTITION (p=1)"},
    {"DROP TABLE", "DROP TABLE %1$s_new"}
  };

  private DdlBenchmark() {}

  /** One Hive, and its times by statement and round. */
  private static final class Contestant {
    final double[][] millis = new double[STATEMENTS.length][ROUNDS];
    final EngineProcess hive;

    Contestant(Engine engine, Site site, String name, boolean hooks) throws Exception {
      // On disk, so that a commit of Hive's is as durable as one of ours.
      String database = "jdbc:derby:" + site.directory.resolve("derby") + ";create=true";
      HiveOptions options = site.options(name).database(database);
      hive = site.start(engine, hooks ? options.hooks(site.catalog) : options);
    }

    void play(int round) throws Exception {
      for (int at = 0; at < STATEMENTS.length; at++) {
        String sql = String.format(STATEMENTS[at][1], "t" + (round + WARM_UP_ROUNDS));
        long start = System.nanoTime();
        hive.run(sql);
        if (round >= 0) {
          millis[at][round] = (System.nanoTime() - start) / 1e6;
        }
      }
    }

    double median(int from, int to) {
      return HookBenchmark.median(Arrays.stream(millis, from, to).flatMapToDouble(Arrays::stream));
    }
  }

  static void run(Engine engine) throws Exception {
    try (Site first = new Site(Atlas.fake());
        Site second = new Site(Atlas.fake());
        Site up = new Site(Atlas.fake());
        Site down = new Site(Atlas.fake())) {
      down.atlas.setFaults("{'down': 'refuse'}");
      Contestant publishing = new Contestant(engine, up, "up", true);
      Contestant waiting = new Contestant(engine, down, "down", true);
      List<Contestant> all =
          Arrays.asList(
              new Contestant(engine, first, "plain", false),
              new Contestant(engine, second, "control", false),
              publishing,
              waiting);
      List<Contestant> order = new ArrayList<>(all);
      Random random = new Random(1);
      for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
        Collections.shuffle(order, random);
        for (Contestant contestant : order) {
          contestant.play(round);
          if (contestant == publishing) {
            // Or its publisher would slow the next Hive, and flatter the hook.
            up.awaitPublished(publishing.hive);
          }
        }
      }
      long changes = (long) (WARM_UP_ROUNDS + ROUNDS) * STATEMENTS.length;
      HookBenchmark.require(
          Long.parseLong(publishing.hive.hookStatus().get("Published")) >= changes
              && Long.parseLong(waiting.hive.hookStatus().get("Backlog")) >= changes,
          "the hooks to record every statement");
      print(engine, all);
    }
  }

  private static void print(Engine engine, List<Contestant> all) {
    HookBenchmark.printHeader(
        "Median on " + engine, "No hook", "No hook, again", "Hook, Atlas up", "Hook, Atlas down");
    for (int at = 0; at < STATEMENTS.length; at++) {
      printMedians(STATEMENTS[at][0], all, at, at + 1);
    }
    printMedians("All", all, 0, STATEMENTS.length);
  }

  private static void printMedians(String label, List<Contestant> all, int from, int to) {
    double plain = (all.get(0).median(from, to) + all.get(1).median(from, to)) / 2;
    List<String> cells = new ArrayList<>(Collections.singleton(label));
    for (Contestant contestant : all) {
      double median = contestant.median(from, to);
      cells.add(
          String.format(Locale.ROOT, "%.1f ms (%+.1f%%)", median, 100 * median / plain - 100));
    }
    HookBenchmark.printRow(cells.toArray(new String[0]));
  }
}
