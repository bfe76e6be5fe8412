package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** A real metastore, while the fake Atlas fails. A call that failed would fail its test. */
@Tag("hook")
@ParameterizedClass(name = "{0}")
@MethodSource("io.combwise.engines.Site#hives")
class DeliveryTest {
  private static final int STEPS = 30;

  private static Site site;
  private static EngineProcess hive;
  private static Workload workload;

  @Parameter Engine engine;

  @BeforeParameterizedClassInvocation
  static void start(Engine engine) throws Exception {
    // A comparison must not make up for a lost event.
    site = new Site(Atlas.fake(), "combwise.compare.interval=0s");
    hive = site.start(engine, site.metastore("delivery"));
    workload = new Workload(4, 0, true);
    site.awaitMirror(hive);
    site.awaitPublished(hive);
  }

  @AfterParameterizedClassInvocation
  static void stop() throws Exception {
    site.close();
  }

  @AfterEach
  void everythingArrivesOnceAndInOrder() throws Exception {
    site.atlas.setFaults("{}");
    site.awaitPublished(hive);
    workload.assertDelivered(site.atlas);
    site.awaitMirror(hive);
    site.assertEmptyDiff(hive);
  }

  @Test
  void atlasIsDownAndHiveIsTold() throws Exception {
    under("{'down': 'refuse'}");
    Site.eventually(() -> assertNotNull(hive.hookStatus().get("Trouble")));
    Map<String, String> status = hive.hookStatus();
    assertEquals(STEPS, Integer.parseInt(status.get("Backlog")), "" + status);
    // Rust's log, in Hive's.
    Site.eventually(
        () -> assertTrue(hive.log().matches("(?s).* WARN Hook: [^\n]*127\\.0\\.0\\.1.*")));
    under("{'down': 'drop'}");
  }

  @Test
  void atlasIsSlowAndNobodyWaitsForIt() throws Exception {
    under("{'delayMillis': 3000}");
    assertTrue(Integer.parseInt(hive.hookStatus().get("Backlog")) > STEPS / 2);
  }

  @Test
  void atlasAnswers500() throws Exception {
    under("{'errorRate': 0.1, 'seed': 1}");
    site.awaitPublished(hive);
  }

  @Test
  void atlasAnswers500AfterApplying() throws Exception {
    under("{'errorRate': 0.15, 'errorAfterWrite': true, 'seed': 2}");
    site.awaitPublished(hive);
  }

  @Test
  void atlasFailsOver() throws Exception {
    under("{'active': 'neither'}");
    under("{'active': 'second'}");
    site.awaitPublished(hive);
    under("{'active': 'first'}");
  }

  @Test
  void aRefusedChangeIsSetAsideShownAndReplayed() throws Exception {
    site.atlas.setFaults("{'refuseText': 'unwelcome'}");
    try (Metastore metastore = new Metastore(hive)) {
      metastore.client.create_database(Metastore.newDatabase("side"));
      metastore.create(Metastore.newTable("side", "refused"));
      metastore.setProperty("side", "refused", "note", "unwelcome");
      metastore.create(Metastore.newTable("side", "later"));
    }
    Site.eventually(() -> assertEquals("1", hive.hookStatus().get("Refused")));
    Site.eventually(() -> assertFalse(site.entity("hive_table", "side.later").isMissingNode()));
    Combwise status = site.combwise(hive, "atlas", "status");
    assertTrue(status.output.contains("side.refused"), "" + status);
    assertTrue(status.output.contains("injected refusal"), "" + status);
    assertEquals(1, site.combwise(hive, "atlas", "diff").status);

    site.atlas.setFaults("{}");
    Combwise replay = site.combwise(hive, "atlas", "publish", "--replay");
    assertEquals(0, replay.status, "" + replay);
  }

  private static void under(String faults) throws Exception {
    site.atlas.setFaults(faults);
    workload.run(hive, STEPS);
  }
}
