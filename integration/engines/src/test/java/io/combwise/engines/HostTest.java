package io.combwise.engines;

import static java.util.Collections.singletonList;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** The hook on hosts that are broken, unusual or many. */
@Tag("hook")
@ParameterizedClass(name = "{0}")
@MethodSource("io.combwise.engines.Site#hives")
class HostTest {
  @Parameter Engine engine;

  private Site site;

  @BeforeEach
  void makeSite() throws IOException {
    site = new Site(Atlas.fake());
  }

  @AfterEach
  void removeSite() throws IOException {
    site.close();
  }

  @Test
  void aLibraryThatWillNotLoadIsReportedOnceAndFailsNoStatement() throws Exception {
    String missing = "-Dcombwise.library=" + site.directory.resolve("missing.so");
    HiveOptions options = site.options("no-library").hooks(site.catalog).jvm(missing);
    EngineProcess hive = site.start(engine, options);
    hive.run("CREATE TABLE a (x int)");
    hive.run("CREATE VIEW b AS SELECT x FROM a");
    hive.run("DROP VIEW b");

    Map<String, String> status = hive.hookStatus();
    assertTrue(status.get("Trouble").contains("cannot load its native library"), "" + status);
    assertEquals("-1", status.get("Backlog"));
    assertEquals(2, hive.log().split(" (ERROR|WARN) Hook: ").length, hive.log());
  }

  @Test
  void anEmbeddedMetastoreIsComparedAndPublishesBeforeItExits() throws Exception {
    HiveOptions options = site.options("embedded").hooks(site.catalog).embeddedMetastore();
    EngineProcess hive = site.start(engine, options);
    hive.run("SHOW TABLES");
    // The default database has no event, so only the reader can have found it.
    Site.eventually(() -> assertFalse(site.entity("hive_db", "default").isMissingNode()));

    site.atlas.setFaults("{'delayMillis': 100}");
    hive.run("CREATE TABLE last_words (x int)");
    hive.shutDown();
    assertFalse(site.entity("hive_table", "default.last_words").isMissingNode());
  }

  @Test
  void aSessionCannotMoveTheCatalogue() throws Exception {
    EngineProcess hive = site.start(engine, site.options("session").queryHook(site.catalog));
    Path chosen = site.directory.resolve("chosen.db");
    hive.run("SET combwise.catalog=" + chosen);
    hive.run("CREATE VIEW v AS SELECT 1 x");
    Site.eventually(() -> assertTrue(Files.exists(site.catalog)));
    assertFalse(Files.exists(chosen));
  }

  @Test
  void aFullDiskFailsNoCallAndIsMadeUpFor() throws Exception {
    Path disk = Files.createDirectory(site.directory.resolve("disk"));
    // A file system that only the metastore's process has, and that ends with it.
    String mount = "mount -t tmpfs -o size=16m none '" + disk + "' && exec \"$@\"";
    String[] wrapper = {"unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"};
    assumeTrue(canRun(wrapper), "Skipped: unshare cannot mount a tmpfs here");
    HiveOptions options = site.metastore("full-disk").listener(disk.resolve("catalog.db"));
    EngineProcess hive = site.start(engine, options.under(wrapper));
    Workload workload = new Workload(5, 0, true);
    workload.run(hive, 10);
    site.awaitMirror(hive);
    site.awaitPublished(hive);

    Path filler = Paths.get("/proc", hive.pid(), "root", disk.toString(), "filler");
    try (OutputStream out = Files.newOutputStream(filler)) {
      assertThrows(IOException.class, () -> out.write(new byte[32 << 20]));
    }
    for (int round = 0; round < 20 && hive.hookStatus().get("Trouble") == null; round++) {
      workload.run(hive, 20);
    }
    assertNotNull(hive.hookStatus().get("Trouble"));
    workload.run(hive, 30);

    Files.delete(filler);
    site.awaitMirror(hive);
    site.awaitPublished(hive);
    workload.assertDelivered(site.atlas);
    site.assertEmptyDiff(hive);
  }

  @Test
  void twoMetastoresAndAQueryServerConvergeOnOneTable() throws Exception {
    int port = Ports.free();
    Path derby = site.directory.resolve("derby");
    EngineProcess first = site.start(engine, host("first").serveDatabase(port));
    String shared = "jdbc:derby://" + Ports.LOOPBACK + ":" + port + "/" + derby;
    HiveOptions overNetwork = host("second").database(shared);
    overNetwork.set("javax.jdo.option.ConnectionDriverName", "org.apache.derby.jdbc.ClientDriver");
    // Hive's hand-written SQL loses its savepoints in Derby's network driver.
    EngineProcess second =
        site.start(engine, overNetwork.set("hive.metastore.try.direct.sql", false));
    HiveOptions queries = site.options("queries").queryHook(site.directory.resolve("queries.db"));
    EngineProcess server = site.start(engine, queries.remoteMetastore(second.metastoreUri()));
    Sockets.assertLoopbackOnly(first);

    try (Metastore one = new Metastore(first);
        Metastore two = new Metastore(second)) {
      one.create(Metastore.newTable("default", "shared"));
      site.awaitMirror(first);
      String guid = site.entity("hive_table", "default.shared").get("guid").asText();

      // With Atlas away, each log holds its own part, and they then race.
      site.atlas.setFaults("{'down': 'refuse'}");
      String name = "shared";
      for (int number = 1; number <= 12; number++) {
        Metastore next = number % 2 == 0 ? one : two;
        next.setProperty("default", name, "number", number);
        next.addPartitions(next.table("default", name), singletonList("" + number));
        if (number % 3 == 0) {
          next.client.drop_partition_by_name("default", name, "p=" + (number - 1), false);
        }
        if (number % 4 == 0) {
          server.run("ALTER TABLE " + name + " RENAME TO shared" + number);
          name = "shared" + number;
        }
      }
      server.run("INSERT INTO " + name + " PARTITION (p = '1') VALUES (1)");
      server.run("CREATE VIEW over_shared AS SELECT a FROM " + name);
      one.setProperty("default", name, "number", "last");
      site.atlas.setFaults("{}");

      site.awaitPublished(first, second, server);
      site.awaitMirror(first);
      site.assertEmptyDiff(first);
      assertEquals(guid, site.entity("hive_table", "default." + name).get("guid").asText());
      assertEquals(1, Atlas.linked(site.atlas.entity(guid), "inputToProcesses").size());
    }
  }

  /** A metastore with a log of its own. */
  private HiveOptions host(String name) throws IOException {
    return site.metastore(name).listener(site.directory.resolve(name + ".db"));
  }

  private static boolean canRun(String[] wrapper) throws InterruptedException {
    String[] command = Arrays.copyOf(wrapper, wrapper.length + 1);
    command[wrapper.length] = "true";
    try {
      return new Combwise(new ProcessBuilder(command)).status == 0;
    } catch (IOException e) {
      return false;
    }
  }
}
