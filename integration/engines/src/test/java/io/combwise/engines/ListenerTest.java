package io.combwise.engines;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** What the listener makes of real statements, on the fake or on the Atlas of ATLAS_URL. */
@Tag("hook")
@ParameterizedClass(name = "{0}")
@MethodSource("io.combwise.engines.Site#hives")
class ListenerTest {
  private static final String TABLE = "hive_table";
  private static final String COLUMN = "hive_column";
  private static final String PARTITION = "combwise_partition";
  private static final String TAG = "TestPersonal";

  private static HookedHive hive;
  private static Site site;
  private static Atlas atlas;

  @Parameter Engine engine;

  @BeforeParameterizedClassInvocation
  static void start(Engine engine) throws Exception {
    hive = new HookedHive(engine);
    site = hive.site;
    atlas = site.atlas;
    // The first comparison could otherwise repair what the listener gets wrong.
    site.awaitMirror(hive.process);
    hive.run();
  }

  @AfterParameterizedClassInvocation
  static void stop() throws Exception {
    hive.close();
  }

  @Test
  void atlasFollowsEveryKindOfStatement() throws Exception {
    String script = Combwise.text(getClass().getResourceAsStream("/metastore-statements.sql"));
    for (String sql : Script.statements(script.replace("$DIR", "file:" + site.directory))) {
      if (sql.equals("CHECK")) {
        hive.run();
        site.awaitMirror(hive.process);
        site.assertEmptyDiff(hive.process);
      } else {
        hive.process.run(sql);
      }
    }
    assertFalse(hive.process.log().contains("could not record"));
  }

  @Test
  void aRenameKeepsIdentityTagsAndTermsAndCarriesColumnsAndPartitions() throws Exception {
    hive.run(
        "CREATE DATABASE here",
        "CREATE DATABASE there",
        "CREATE TABLE here.first (a int) PARTITIONED BY (p string)",
        "ALTER TABLE here.first ADD PARTITION (p = 'x')");
    List<String> guids = guidsOfParts("here.first");
    for (String guid : guids) {
      atlas.tag(guid, TAG);
    }
    atlas.assignTerm(guids.get(0), site.namespace);

    String name = "here.first";
    for (String next : new String[] {"here.second", "there.second", "here.third"}) {
      hive.run("ALTER TABLE " + name + " RENAME TO " + next);
      assertEquals(guids, guidsOfParts(next), next);
      assertTrue(site.entity(TABLE, name).isMissingNode());
      name = next;
    }
    hive.run("ALTER TABLE here.third PARTITION (p = 'x') RENAME TO PARTITION (p = 'y')");
    assertEquals(guids.get(3), hive.guid(PARTITION, "here.third/p=y"));
    for (String guid : guids) {
      assertEquals(singletonList(TAG), Atlas.tags(atlas.entity(guid)));
    }
    assertEquals(1, Atlas.linked(hive.entity(TABLE, name), "meanings").size());
    site.awaitMirror(hive.process);
  }

  @Test
  void aChangedColumnKeepsItsTagsAndAReplacedOneDoesNot() throws Exception {
    hive.run("CREATE EXTERNAL TABLE people (id int, mail string)");
    String guid = hive.guid(COLUMN, "default.people.mail");
    atlas.tag(guid, TAG);

    hive.run("ALTER TABLE people CHANGE COLUMN mail address string");
    assertEquals(guid, hive.guid(COLUMN, "default.people.address"));
    assertEquals(singletonList(TAG), Atlas.tags(atlas.entity(guid)));

    hive.run("ALTER TABLE people REPLACE COLUMNS (id int, colour string)");
    assertNotEquals(guid, hive.guid(COLUMN, "default.people.colour"));
    assertEquals(emptyList(), Atlas.tags(hive.entity(COLUMN, "default.people.colour")));
    assertEquals("DELETED", atlas.entity(guid).get("status").asText());
  }

  @Test
  void aDropTakesColumnsAndPartitionsAndANewTableStartsClean() throws Exception {
    String create = "CREATE TABLE doomed (a int) PARTITIONED BY (p string)";
    hive.run(create, "ALTER TABLE doomed ADD PARTITION (p = 'x')");
    List<String> guids = guidsOfParts("default.doomed");
    atlas.tag(guids.get(0), TAG);

    hive.run("DROP TABLE doomed", create);
    for (String guid : guids) {
      assertEquals("DELETED", atlas.entity(guid).get("status").asText());
    }
    assertEquals(emptyList(), Atlas.tags(hive.entity(TABLE, "default.doomed")));
  }

  @Test
  void writesAndTruncationAreShownWithTheirKind() throws Exception {
    String acid = " STORED AS ORC TBLPROPERTIES ('transactional' = 'true')";
    hive.run(
        "CREATE EXTERNAL TABLE flat (a int) PARTITIONED BY (p string)",
        "ALTER TABLE flat ADD PARTITION (p = 'x') PARTITION (p = 'y')",
        "CREATE TABLE managed (a int)" + acid);
    // With the query hook off, only the listener can tell.
    String hooks = hive.process.setting("hive.exec.post.hooks");
    hive.run("SET hive.exec.post.hooks=");
    try {
      hive.run("INSERT INTO flat PARTITION (p = 'x') VALUES (1)", "INSERT INTO managed VALUES (1)");
      assertEquals("insert", lastWrite(hive.entity(PARTITION, "default.flat/p=x")));
      assertEquals("", lastWrite(hive.entity(PARTITION, "default.flat/p=y")));
      assertEquals("insert", lastWrite(details("default.managed")));

      hive.run(
          "INSERT OVERWRITE TABLE flat PARTITION (p = 'x') VALUES (2)",
          "INSERT OVERWRITE TABLE managed VALUES (2)");
      assertEquals("overwrite", lastWrite(hive.entity(PARTITION, "default.flat/p=x")));
      assertEquals("overwrite", lastWrite(details("default.managed")));

      hive.run("TRUNCATE TABLE managed");
      assertEquals("truncate", lastWrite(details("default.managed")));
      assertEquals(0, details("default.managed").at("/attributes/rowCount").asLong());
    } finally {
      hive.run("SET hive.exec.post.hooks=" + hooks);
    }
  }

  @Test
  void aFailedStatementChangesNothing() throws Exception {
    hive.run("CREATE EXTERNAL TABLE taken (a int)", "CREATE EXTERNAL TABLE taker (b int)");
    assertThrows(SQLException.class, () -> hive.run("ALTER TABLE taker RENAME TO taken"));
    try (Metastore metastore = new Metastore(hive.process)) {
      assertThrows(Exception.class, () -> metastore.create(Metastore.newTable("default", "taken")));
    }
    hive.run();
    site.awaitMirror(hive.process);
  }

  @Test
  void aClientThatSendsNoIdOrCreationTimeStillRenamesTheSameTable() throws Exception {
    try (Metastore metastore = new Metastore(hive.process)) {
      metastore.create(Metastore.newTable("DEFAULT", "Bare"));
      hive.run();
      String guid = hive.guid(TABLE, "default.bare");
      Table rebuilt = Metastore.newTable("default", "Barer");
      rebuilt.getSd().setLocation(metastore.table("default", "bare").getSd().getLocation());
      metastore.alter("default", "bare", rebuilt);
      hive.run();
      assertEquals(guid, hive.guid(TABLE, "default.barer"));
    }
    site.awaitMirror(hive.process);
    site.assertEmptyDiff(hive.process);
  }

  @Test
  void moreThanAThousandPartitionsInOneCallAllArrive() throws Exception {
    try (Metastore metastore = new Metastore(hive.process)) {
      metastore.create(Metastore.newTable("default", "many"));
      List<String> values =
          IntStream.range(0, 1001).mapToObj(String::valueOf).collect(Collectors.toList());
      metastore.addPartitions(metastore.table("default", "many"), values);
    }
    hive.run();
    assertEquals(1001, Atlas.linked(details("default.many"), "partitions").size());
    JsonNode last = hive.entity(PARTITION, "default.many/p=1000");
    hive.run("DROP TABLE many");
    assertEquals("DELETED", atlas.entity(last.get("guid").asText()).get("status").asText());
  }

  @Test
  void secretsReachNeitherTheCatalogueNorAtlas() throws Exception {
    hive.run(
        String.format(
            "CREATE DATABASE vault WITH DBPROPERTIES ('api.token' = '%s')", Mirror.SECRET),
        String.format(
            "CREATE EXTERNAL TABLE vault.remote (a int) ROW FORMAT SERDE"
                + " 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'"
                + " WITH SERDEPROPERTIES ('fs.s3a.secret.key' = '%s')"
                + " TBLPROPERTIES ('hive.sql.dbcp.password' = '%1$s', 'kept' = 'harmless',"
                + " 'source' = 'jdbc:mysql://reader:%1$s@db.invalid/a?password=%1$s')",
            Mirror.SECRET),
        "CREATE VIEW vault.filtered AS SELECT a FROM vault.remote WHERE a = '"
            + Mirror.SECRET
            + "'",
        "ALTER TABLE vault.remote RENAME TO vault.far");

    StringBuilder stored = new StringBuilder();
    try (DirectoryStream<Path> files = Files.newDirectoryStream(site.directory, "catalog.db*")) {
      for (Path file : files) {
        stored.append(new String(Files.readAllBytes(file), ISO_8859_1));
      }
    }
    StringBuilder sent = new StringBuilder(atlas.isFake() ? "" + atlas.record("requests") : "");
    sent.append(hive.entity("hive_db", "vault"));
    for (String table : new String[] {"vault.far", "vault.filtered"}) {
      sent.append(atlas.get("entity/guid/" + hive.guid(TABLE, table)));
    }
    for (StringBuilder text : new StringBuilder[] {stored, sent}) {
      assertTrue(text.indexOf("harmless") >= 0);
      assertEquals(-1, text.indexOf(Mirror.SECRET));
    }
  }

  @Test
  void entitiesOfTheStockHookAreAdopted() throws Exception {
    hive.run("CREATE DATABASE stock");
    try (Metastore metastore = new Metastore(hive.process)) {
      JsonNode assigned =
          atlas
              .post(
                  "entity/bulk",
                  "{'entities': [{'typeName': 'hive_table', 'guid': '-1', 'attributes':"
                      + " {'qualifiedName': '%s', 'name': 'old'}, 'relationshipAttributes':"
                      + " {'db': {'guid': '%s', 'relationshipType': 'hive_table_db'}, 'columns':"
                      + " [{'guid': '-2', 'relationshipType': 'hive_table_columns'}]}},"
                      + " {'typeName': 'hive_column', 'guid': '-2', 'attributes':"
                      + " {'qualifiedName': '%s', 'name': 'a', 'type': 'int', 'position': 0},"
                      + " 'relationshipAttributes':"
                      + " {'table': {'guid': '-1', 'relationshipType': 'hive_table_columns'}}}]}",
                  site.qualified("stock.old"),
                  hive.guid("hive_db", "stock"),
                  site.qualified("stock.old.a"))
              .get("guidAssignments");
      atlas.tag(assigned.get("-2").asText(), TAG);
      metastore.create(Metastore.newTable("stock", "old"));
      hive.run();
      assertEquals(assigned.get("-1").asText(), hive.guid(TABLE, "stock.old"));
      assertEquals(singletonList(TAG), Atlas.tags(hive.entity(COLUMN, "stock.old.a")));
    }
    site.awaitMirror(hive.process);
  }

  @Test
  void aConnectorThatIsAwayHoldsUpNoComparison() throws Exception {
    assumeTrue(engine != Engine.HIVE_3_1, "Hive 3.1 has no connectors");
    hive.run(
        "CREATE CONNECTOR away TYPE 'derby' URL 'jdbc:derby:memory:absent'",
        "CREATE REMOTE DATABASE linked USING away WITH DBPROPERTIES ('connector.remoteDbName' = 'x')");
    try {
      hive.entity("hive_db", "linked");
      site.assertEmptyDiff(hive.process);
    } finally {
      hive.run("DROP DATABASE linked");
    }
  }

  @Test
  void jmxCountsWhatIsPublished() throws Exception {
    long before = Long.parseLong(hive.process.hookStatus().get("Published"));
    hive.run("CREATE DATABASE counted");
    Map<String, String> status = hive.process.hookStatus();
    assertTrue(Long.parseLong(status.get("Published")) > before, "" + status);
    assertTrue(Long.parseLong(status.get("LogBytes")) > 0, "" + status);
    assertEquals("0", status.get("Refused"));
    assertEquals(null, status.get("Trouble"));
  }

  @Test
  void hiveListensOnLoopbackOnly() throws Exception {
    hive.run("CREATE TABLE ports AS SELECT 1 a");
    Sockets.assertLoopbackOnly(hive.process);
  }

  /** The table, its column {@code a}, its partition key and its partition {@code p=x}. */
  private static List<String> guidsOfParts(String table) throws Exception {
    List<String> guids = new ArrayList<>();
    guids.add(hive.guid(TABLE, table));
    guids.add(hive.guid(COLUMN, table + ".a"));
    guids.add(hive.guid(COLUMN, table + ".p"));
    guids.add(hive.guid(PARTITION, table + "/p=x"));
    return guids;
  }

  private static JsonNode details(String table) throws Exception {
    return atlas.entity(
        Atlas.linked(hive.entity(TABLE, table), "combwiseDetails").iterator().next());
  }

  private static String lastWrite(JsonNode entity) {
    return entity.at("/attributes/lastWriteKind").asText("").toLowerCase();
  }
}
