package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** {@code cw_scan_profile} shows what a SELECT would, or nothing. */
@ParameterizedClass(name = "{0}", allowZeroInvocations = true)
@MethodSource("hives")
class ScanRouteTest {
  private static final String USER = System.getProperty("user.name");

  private static EngineProcess hive;

  @Parameter Engine engine;

  static Stream<Engine> hives() {
    return Warehouse.engines().filter(engine -> !engine.isSpark());
  }

  @BeforeParameterizedClassInvocation
  static void start(Engine engine) throws Exception {
    HiveOptions options = new HiveOptions().named("scans").scans().acid();
    options.jvm("-Xmx1g", "-XX:TieredStopAtLevel=1");
    options
        .set("hive.exec.dynamic.partition.mode", "nonstrict")
        .set("hive.stats.autogather", false);
    // Small files count as a MiB each, so a table of many gets several tasks.
    options.set("hive.exec.reducers.bytes.per.reducer", 3 << 20);
    options.set("hive.security.authorization.enabled", true);
    options.set("hive.security.authorization.manager", PolicyAuthorizer.class.getName());
    options.set(
        "hive.security.authenticator.manager",
        "org.apache.hadoop.hive.ql.security.SessionStateConfigUserAuthenticator");
    hive = new EngineProcess(engine, options);
    hive.run("SET user.name=" + USER);
    table("plain", "n int, s string", "1\u0001a", "2\u0001b", "2\u0001\\N");
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    hive.close();
  }

  @Test
  void aTransactionalTableIsProfiledAsHiveReadsIt() throws SQLException {
    hive.run(
        "CREATE TABLE changed (id int, s string, a array<int>) PARTITIONED BY (p int) STORED AS ORC"
            + " TBLPROPERTIES ('transactional'='true')");
    hive.run(
        "INSERT INTO changed PARTITION (p) SELECT id, concat('s', id % 50), array(id, 1), id % 9"
            + " FROM (SELECT posexplode(split(space(2999), ' ')) AS (id, gap)) n");
    hive.run("DELETE FROM changed WHERE id % 10 = 0");
    String figures = "SELECT name, type, `rows`, `distinct`, min, max, top, quantiles FROM ";
    assertEquals(
        rows(
            figures
                + "(SELECT inline(cw_profile_table(struct(id, s, a, p), 'changed')) FROM changed) t ORDER BY name"),
        rows(figures + "(SELECT cw_scan_profile('default.changed')) t ORDER BY name"));
    assertEquals(
        rows("SELECT 'id', count(*), max(id) FROM changed WHERE p = 3 AND s <> 's3'"),
        rows(
            "SELECT name, `rows`, max FROM (SELECT cw_scan_profile('changed', \"p = 3 AND s <> 's3'\", 'id')) t"));
    hive.run("CREATE MATERIALIZED VIEW copied STORED AS ORC AS SELECT id FROM changed");
    assertRefused("is a materialised view", "SELECT cw_scan_profile('copied')");
  }

  @Test
  void theQueryLocksTheTable() throws SQLException {
    assumeTrue(engine != Engine.HIVE_3_1, "Hive 3.1 cannot explain locks");
    hive.run("CREATE TABLE locked (n int) STORED AS ORC TBLPROPERTIES ('transactional'='true')");
    String locks = rows("EXPLAIN LOCKS SELECT cw_scan_profile('locked')").toString();
    assertTrue(locks.contains("default.locked -> SHARED_READ"), locks);
  }

  @Test
  void summariesCanBeStoredAndDescribed() throws SQLException {
    hive.run("CREATE TABLE stored_summaries AS SELECT cw_scan_summaries('`PLAIN`')");
    assertEquals(
        "[[n, 2, 0], [s, 2, 1]]",
        rows("SELECT name, cw_describe(summary).`distinct`, cw_describe(summary).nulls FROM stored_summaries ORDER BY name")
            .toString());
  }

  @Test
  void theRouteForRefusedTablesTakesPartitionedOnes() throws SQLException {
    hive.run("CREATE EXTERNAL TABLE parted (n int) PARTITIONED BY (p int)");
    assertEquals(
        "[[n]]",
        rows("SELECT cw_profile_table(struct(*), 'parted')[0].name FROM parted").toString());
  }

  @Test
  void twoScansShareAStatementAndExplainRunsOne() throws Exception {
    table("other", "n int", "9");
    assertEquals(
        "[[2, 9]]",
        rows("SELECT a.max, b.max FROM (SELECT cw_scan_profile('plain')) a JOIN (SELECT cw_scan_profile('other')) b ON a.name = b.name")
            .toString());
    assertTrue(
        rows("EXPLAIN ANALYZE SELECT cw_scan_profile('plain')")
            .toString()
            .contains("cw_scan_task"));
  }

  @Test
  void anEmptyTableHasAProfile() throws Exception {
    table("nothing", "n int");
    assertEquals(
        "[[n, 0]]",
        rows("SELECT name, `rows` FROM (SELECT cw_scan_profile('nothing')) t").toString());
  }

  @Test
  void aDeniedColumnDeniesTheScan() throws Exception {
    table("guarded", "n int, denied int", "1\u00012");
    assertEquals("[[1]]", rows("SELECT n FROM guarded").toString());
    assertRefused("Permission denied", "SELECT cw_scan_profile('guarded')");
    assertRefused("Permission denied", "SELECT cw_scan_summaries('guarded', 'denied > 1', 'n')");
  }

  @Test
  void masksAndRowFiltersAreNotBypassed() throws Exception {
    table("hidden", "masked int", "7");
    table("filtered", "n int", "1", "2");
    assertEquals("[[0]]", rows("SELECT masked FROM hidden").toString());
    assertEquals("[[2]]", rows("SELECT n FROM filtered").toString());
    assertRefused("a mask or a row filter applies", "SELECT cw_scan_profile('hidden')");
    assertRefused("a mask or a row filter applies", "SELECT cw_scan_summaries('filtered')");
  }

  @Test
  void aServerThatWouldReadAsItselfRefuses() throws SQLException {
    hive.run("SET user.name=analyst");
    try {
      assertRefused("and not as analyst who asked", "SELECT cw_scan_profile('plain')");
    } finally {
      hive.run("SET user.name=" + USER);
    }
  }

  @Test
  void onlyTheNameOfATableIsTaken() throws SQLException {
    hive.run("CREATE VIEW a_view AS SELECT n FROM plain");
    assertRefused("and no path", "SELECT cw_scan_profile('" + hive.home().resolve("plain") + "')");
    assertRefused("is a view", "SELECT cw_scan_profile('a_view')");
    assertRefused("missing", "SELECT cw_scan_profile('missing')");
    assertRefused("name in quotes", "SELECT cw_scan_profile(concat('pl', 'ain'))");
    assertRefused("has no column m", "SELECT cw_scan_profile('plain', '', 'm')");
    assertRefused("must be all of a query", "SELECT cw_scan_profile('plain') FROM plain");
    assertRefused("in a view", "CREATE VIEW v AS SELECT cw_scan_profile('plain')");
    if (engine != Engine.HIVE_3_1) {
      assertRefused("in a prepared statement", "PREPARE p FROM SELECT cw_scan_profile('plain')");
    }
    hive.run("CREATE TEMPORARY FUNCTION by_hand AS 'io.combwise.hive.ScanTask'");
    assertRefused("is only for cw_scan_profile", "SELECT by_hand('{}', 0)");
  }

  private static void table(String name, String columns, String... lines) throws Exception {
    Path folder = Files.createDirectory(hive.home().resolve(name));
    Files.write(folder.resolve("0"), Arrays.asList(lines));
    hive.run(
        String.format(
            "CREATE EXTERNAL TABLE %s (%s) LOCATION '%s'", name, columns, folder.toUri()));
  }

  private static List<List<String>> rows(String sql) throws SQLException {
    return hive.run(sql).values();
  }

  private static void assertRefused(String reason, String sql) {
    String message = assertThrows(SQLException.class, () -> hive.run(sql)).getMessage();
    assertTrue(message.contains(reason), message);
  }
}
