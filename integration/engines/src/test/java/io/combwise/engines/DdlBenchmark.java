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
 * Times DDL in one Hive, in turns: twice without the hooks, whose difference is the noise, and with
 * them and Atlas up or down. Two JVMs would differ by more than the hooks cost. Atlas is the fake,
 * as a real one would take Hive's cores.
 */
final class DdlBenchmark {
  private static final int ROUNDS = Integer.getInteger("combwise.rounds", 200);

  /** Some seconds, so that the hook publishes and compares while statements are timed. */
  private static final int TURN_ROUNDS = 20;

  private static final int WARM_UP_ROUNDS = 2 * TURN_ROUNDS;

  /** Each with its value when the hooks are off. */
  private static final String[][] SWITCHES = {
    {"hive.exec.post.hooks", ""},
    {"hive.lineage.statement.filter", "NONE"},
    {"hive.metastore.dml.events", "false"}
  };

  /** Five of the statements have a query event besides the metastore's. */
  private static final int CHANGES_PER_ROUND = 14;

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

  private static final String UP = "{}";

  private static int tables;

  private DdlBenchmark() {}

  /** One way to run the statements, and its times by statement and round. */
  private static final class Contestant {
    final double[][] millis = new double[STATEMENTS.length][ROUNDS];
    final boolean hooks;
    final String faults;

    Contestant(boolean hooks, String faults) {
      this.hooks = hooks;
      this.faults = faults;
    }

    void takeTurn(Site site, EngineProcess hive, int from, int to) throws Exception {
      for (String[] each : SWITCHES) {
        hive.run("SET " + each[0] + "=" + (hooks ? hive.setting(each[0]) : each[1]));
      }
      site.atlas.setFaults(faults);
      long published = published(hive);
      for (int round = from; round < to; round++) {
        play(hive, round);
      }
      site.atlas.setFaults(UP);
      // Or the publisher would slow the next turn, and flatter the hook.
      site.awaitPublished(hive);
      long changes = published(hive) - published;
      HookBenchmark.require(
          hooks ? changes >= (long) CHANGES_PER_ROUND * (to - from) : changes == 0,
          "the hooks to record every statement when on and none when off, not " + changes);
    }

    private void play(EngineProcess hive, int round) throws Exception {
      String table = (hooks ? SwitchedListener.HEARD : "p") + tables++;
      for (int at = 0; at < STATEMENTS.length; at++) {
        String sql = String.format(STATEMENTS[at][1], table);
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
    try (Site site = new Site(Atlas.fake())) {
      // On disk, so that a commit of Hive's is as durable as one of ours.
      String database = "jdbc:derby:" + site.directory.resolve("derby") + ";create=true";
      HiveOptions options = site.options("ddl").database(database).hooks(site.catalog);
      options.set("hive.metastore.event.listeners", SwitchedListener.class.getName());
      EngineProcess hive = site.start(engine, options);
      site.awaitMirror(hive);
      site.awaitPublished(hive);
      List<Contestant> all =
          Arrays.asList(
              new Contestant(false, UP),
              new Contestant(false, UP),
              new Contestant(true, UP),
              new Contestant(true, "{'down': 'refuse'}"));
      List<Contestant> order = new ArrayList<>(all);
      Random random = new Random(1);
      for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round += TURN_ROUNDS) {
        Collections.shuffle(order, random);
        for (Contestant contestant : order) {
          contestant.takeTurn(site, hive, round, Math.min(round + TURN_ROUNDS, ROUNDS));
        }
      }
      print(engine, all);
    }
  }

  private static long published(EngineProcess hive) throws Exception {
    return Long.parseLong(hive.hookStatus().get("Published"));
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
