package io.combwise.engines;

import static java.util.Collections.singletonList;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.thrift.transport.TTransportException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The metastore dies by {@code kill -9}, and its next start repairs what the hook missed. */
@Tag("hook")
@ParameterizedClass(name = "{0}")
@MethodSource("io.combwise.engines.Site#hives")
class KillTest {
  private static final int KILLS = Integer.getInteger("combwise.kills", 2);
  private static final long SEED = Long.getLong("combwise.seed", 9);
  private static final int STALL_MILLIS = 60;
  private static final int LONGEST_LIFE_MILLIS = 2500;

  @Parameter Engine engine;

  enum Repair {
    BY_COMPARISON,
    FROM_NOTIFICATIONS
  }

  static Stream<Repair> chosenRepairs() {
    String chosen = System.getProperty("combwise.repair", "");
    return chosen.isEmpty() ? Stream.of(Repair.values()) : Stream.of(Repair.valueOf(chosen));
  }

  @ParameterizedTest
  @MethodSource("chosenRepairs")
  void atRandomPoints(Repair repair) throws Exception {
    Random random = new Random(SEED);
    // Without ids, a rename that was missed cannot be told from a drop and a create.
    Workload workload = new Workload(SEED, STALL_MILLIS, engine != Engine.HIVE_3_1);
    try (Site site = new Site(Atlas.fake())) {
      HiveOptions options = options(site, repair);
      EngineProcess hive = site.start(engine, options);
      int unrecorded = 0;
      double longestRepair = 0;
      for (int kill = 1; kill <= KILLS; kill++) {
        // Most kills come while the last one is still being repaired.
        if (kill == 1 || random.nextInt(5) == 0) {
          long start = System.nanoTime();
          site.awaitMirror(hive);
          longestRepair = Math.max(longestRepair, HookBenchmark.secondsSince(start));
        }
        workload.run(hive, 1 + random.nextInt(5));
        EngineProcess doomed = hive;
        FutureTask<?> work = inBackground(() -> runUntilKilled(workload, doomed));
        Thread.sleep(random.nextInt(LONGEST_LIFE_MILLIS));
        kill(hive, work);
        String log = hive.log();
        if (log.lastIndexOf(StallingListener.BEGINS) > log.lastIndexOf(StallingListener.ENDS)) {
          unrecorded++;
        }
        hive = site.start(engine, options);
      }
      site.awaitMirror(hive);
      site.awaitPublished(hive);
      workload.assertDelivered(site.atlas);
      site.assertEmptyDiff(hive);
      System.out.printf(
          "%s, %s: %d kills in %d changes, %d of them between a commit and its record;"
              + " the longest repair took %.0f s%n",
          engine, repair, KILLS, workload.steps(), unrecorded, longestRepair);
    }
  }

  @ParameterizedTest
  @EnumSource
  void betweenTheCommitOfARenameAndItsRecord(Repair repair) throws Exception {
    try (Site site = new Site(Atlas.fake())) {
      HiveOptions options = options(site, repair);
      EngineProcess doomed = site.start(engine, options);
      String guid;
      try (Metastore metastore = new Metastore(doomed);
          Metastore watcher = new Metastore(doomed)) {
        metastore.create(Metastore.newTable("default", "before"));
        Table table = metastore.table("default", "before");
        metastore.addPartitions(table, singletonList("x"));
        site.awaitMirror(doomed);
        site.awaitPublished(doomed);
        guid = site.entity("hive_table", "default.before").get("guid").asText();

        table.setTableName("after");
        table.putToParameters(StallingListener.MILLISECONDS, "600000");
        FutureTask<?> rename =
            inBackground(
                () -> {
                  metastore.alter("default", "before", table);
                  return null;
                });
        Site.eventually(() -> watcher.table("default", "after"));
        kill(doomed, rename);
      }
      EngineProcess hive = site.start(engine, options);
      site.awaitMirror(hive);
      site.assertEmptyDiff(hive);
      // Hive 3.1 has no ids to recognise the table by.
      if (engine != Engine.HIVE_3_1) {
        assertEquals(guid, site.entity("hive_table", "default.after").get("guid").asText());
      }
    }
  }

  private HiveOptions options(Site site, Repair repair) throws Exception {
    String listeners = "io.combwise.engines.StallingListener,io.combwise.hook.MetastoreListener";
    HiveOptions options =
        site.metastore("kills-" + repair).set("hive.metastore.event.listeners", listeners);
    if (repair == Repair.FROM_NOTIFICATIONS) {
      options.notificationLog();
    }
    return options;
  }

  private static Void runUntilKilled(Workload workload, EngineProcess hive) throws Exception {
    workload.run(hive, Integer.MAX_VALUE);
    return null;
  }

  /** The work must end by losing its connection, and by no other failure. */
  private static void kill(EngineProcess hive, FutureTask<?> work) {
    hive.close();
    Throwable end = assertThrows(ExecutionException.class, work::get).getCause();
    assertInstanceOf(TTransportException.class, end);
  }

  private static FutureTask<?> inBackground(Callable<?> work) {
    FutureTask<?> task = new FutureTask<>(work);
    new Thread(task).start();
    return task;
  }
}
