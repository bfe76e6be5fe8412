package io.combwise.engines;

import static io.combwise.engines.Lineage.text;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Arrays.asList;
import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** The query hook and the listener in two processes, each with its own log and way to Atlas. */
@Tag("hook")
@ParameterizedClass(name = "{0}")
@MethodSource("io.combwise.engines.Site#hives")
class LineageTest {
  private static final String ACID = "STORED AS ORC TBLPROPERTIES ('transactional'='true')";
  private static final String OUR_HOOK = "io.combwise.hook.QueryHook";
  private static final Pattern EXPECTED = Pattern.compile("(?m)^-- =>.*(\n--    .*)*");

  private static Site site;
  private static Gate metastoreGate;
  private static Gate serverGate;
  private static EngineProcess metastore;
  private static EngineProcess server;

  @Parameter Engine engine;

  @BeforeParameterizedClassInvocation
  static void start(Engine engine) throws Exception {
    site = new Site(Atlas.any());
    metastoreGate = new Gate(site.atlas.addresses.get(0));
    serverGate = new Gate(site.atlas.addresses.get(0));
    HiveOptions listening = options("lineage-metastore", metastoreGate).listener(site.catalog);
    metastore = site.start(engine, listening.metastoreOnly());
    server =
        site.start(
            engine,
            options("lineage-server", serverGate)
                .queryHook(site.directory.resolve("server.db"))
                .remoteMetastore(metastore.metastoreUri())
                .set("hive.exec.dynamic.partition.mode", "nonstrict")
                .set("hive.auto.convert.join", false)
                // Hive 4 would export only the definition of an external table.
                .set("hive.repl.dump.metadata.only.for.external.table", false)
                .set("hive.conf.validation", false));
  }

  private static HiveOptions options(String name, Gate gate) throws IOException {
    Path directory = Files.createDirectory(site.directory.resolve(name));
    List<String> settings = Files.readAllLines(site.properties);
    settings.replaceAll(line -> line.replaceFirst("(rest.address=).*", "$1" + gate.address()));
    Files.write(directory.resolve(site.properties.getFileName()), settings);
    return site.options(name)
        .atlas(directory)
        .acid()
        .set("fs.hdfs.impl", StandInFileSystem.class.getName())
        .set("fs.s3a.impl", StandInFileSystem.class.getName());
  }

  @AfterParameterizedClassInvocation
  static void stop() throws IOException {
    site.close();
    metastoreGate.close();
    serverGate.close();
  }

  @AfterEach
  void nothingIsLostOrSetAside() throws Exception {
    metastoreGate.release();
    serverGate.release();
    site.awaitPublished(metastore, server);
    assertEquals("0", server.hookStatus().get("LostLineage"));
    site.assertEmptyDiff(metastore);
  }

  @Test
  void everyKindOfStatementGivesItsLineageAndNoLiteralOrSecret() throws Exception {
    Files.write(
        Files.createDirectory(site.directory.resolve("rows")).resolve("a"), asList("a,thu"));
    String script =
        Combwise.text(getClass().getResourceAsStream("/lineage.sql"))
            .replace("${acid}", ACID)
            .replace("${files}", "file:" + site.directory);
    long began = System.currentTimeMillis();
    // Comments are kept, for the hook to remove.
    run(script.replaceAll("(?m)^--.*\n", "").split(";\n"));
    if (engine != Engine.HIVE_3_1) {
      // It does nothing, and Hive 3.1 fails it.
      run("CREATE VIEW IF NOT EXISTS big AS SELECT id AS order_id FROM customers");
    }
    site.awaitPublished(metastore, server);

    Lineage lineage = new Lineage(site, "lin");
    assertEquals(String.join("\n", expected(script)), String.join("\n", withoutWarehouse(lineage)));
    checkExecutions(lineage, began);
    checkNamesAndTexts(lineage);
    assertEquals(
        "{big=2, by_region=1, copied=1, customers=4, loaded=1, one=1, orders=11, people=1}",
        reads(lineage).toString());
    checkNoMarkerIsKept();
  }

  private List<String> expected(String script) {
    List<String> blocks = new ArrayList<>();
    for (Matcher block = EXPECTED.matcher(script); block.find(); ) {
      blocks.add(block.group().replaceAll("(?m)^-- +", ""));
    }
    // Hive 3.1 tells only which partitions a DELETE looked at.
    String deleted = "DELETE by_region day=mon/region=due%3Aeast";
    if (engine == Engine.HIVE_3_1) {
      blocks.replaceAll(block -> block.replace(deleted, deleted + " day=mon/region=west"));
    }
    return blocks.stream().sorted().collect(toList());
  }

  /**
   * Hive 4 makes external tables of those without transactions, so their directories are inputs.
   */
  private static List<String> withoutWarehouse(Lineage lineage) throws IOException {
    List<String> blocks = lineage.describe();
    blocks.removeIf(block -> block.startsWith("=> file:" + site.directory.resolve("external")));
    return blocks;
  }

  private static void checkExecutions(Lineage lineage, long began) throws IOException {
    for (JsonNode process : lineage.processes) {
      for (JsonNode execution : lineage.linked(process, "processExecutions")) {
        long start = execution.at("/attributes/startTime").asLong();
        long end = execution.at("/attributes/endTime").asLong();
        assertTrue(began <= start && start <= end && end <= System.currentTimeMillis());
        assertEquals(System.getProperty("user.name"), text(execution, "userName"));
        assertEquals(InetAddress.getLocalHost().getHostName(), text(execution, "hostName"));
        assertTrue(text(execution, "queryId").matches(".+_\\d{14}_.+"), execution::toString);
      }
    }
  }

  private static void checkNamesAndTexts(Lineage lineage) throws IOException {
    String insert =
        String.format(
            "QUERY:%s:%s->:INSERT:%s", stamped("big"), stamped("orders"), stamped("copied"));
    JsonNode amount = site.atlas.entity("hive_column_lineage", insert + ":amount");
    assertEquals("(orders.amount * ?)", text(amount, "expression"));
    JsonNode label = site.atlas.entity("hive_column_lineage", stamped("totals") + ":label");
    assertEquals("concat(label, ?)", text(label, "expression"));

    List<String> history = new ArrayList<>();
    for (JsonNode ddl : lineage.linked(site.entity("hive_table", "lin.customers"), "ddlQueries")) {
      history.add(text(ddl, "queryText"));
    }
    history.sort(null);
    assertEquals(
        asList(
            "ALTER TABLE customers SET TBLPROPERTIES (?=?)",
            "CREATE TABLE customers (id int, name string) STORED AS ORC TBLPROPERTIES (?=?)"),
        history);
    JsonNode creation = lineage.linked(site.entity("hive_db", "lin"), "ddlQueries").get(0);
    assertEquals("CREATE DATABASE lin COMMENT ?", text(creation, "queryText"));
    assertFalse(site.entity("hdfs_path", "hdfs://localhost:8020/data/Events").isMissingNode());
    assertFalse(site.entity("aws_s3_v2_bucket", "s3a://lake").isMissingNode());
  }

  /** A table as the names of processes have it. */
  private static String stamped(String table) throws IOException {
    JsonNode entity = site.entity("hive_table", "lin." + table);
    return text(entity, "qualifiedName") + ":" + text(entity, "createTime");
  }

  private static Map<String, Long> reads(Lineage lineage) throws IOException {
    Map<String, Long> reads = new TreeMap<>();
    for (JsonNode table : lineage.linked(site.entity("hive_db", "lin"), "tables")) {
      for (JsonNode counter : lineage.linked(table, "combwiseReads")) {
        reads.merge(text(table, "name"), counter.at("/attributes/readCount").asLong(), Long::sum);
      }
    }
    return reads;
  }

  private static void checkNoMarkerIsKept() throws IOException {
    StringBuilder logs = new StringBuilder();
    // With SQLite's write-ahead files.
    try (DirectoryStream<Path> files = Files.newDirectoryStream(site.directory, "*.db*")) {
      for (Path file : files) {
        if (Files.isRegularFile(file)) {
          logs.append(new String(Files.readAllBytes(file), ISO_8859_1));
        }
      }
    }
    assertTrue(logs.indexOf("SELECT name FROM people WHERE name <> ?") >= 0);
    for (String bytes : asList(logs.toString(), metastoreGate.sent() + serverGate.sent())) {
      assertTrue(
          bytes.contains("shop?password=***") && bytes.contains("ALTER TABLE customers SET"));
      assertFalse(bytes.contains("zq7marker") || bytes.contains("7654321"));
    }
  }

  @Test
  void lineageThatArrivesBeforeItsTablesWaitsForThem() throws Exception {
    run("CREATE DATABASE early", "USE early", "CREATE TABLE source (a int) " + ACID);
    site.awaitPublished(metastore, server);
    metastoreGate.hold();
    run("CREATE VIEW target AS SELECT a FROM source");
    Site.eventually(() -> assertNotEquals("0", server.hookStatus().get("Waiting")));
    assertEquals(0, new Lineage(site, "early").processes.size());
    metastoreGate.release();
    site.awaitPublished(metastore, server);
    assertEquals(
        singletonList("=> source -> target\nran:\ntarget.a <- source.a"),
        new Lineage(site, "early").describe());
  }

  @Test
  void lateLineageFindsRenamedAndDroppedTables() throws Exception {
    serverGate.hold();
    run(
        "CREATE DATABASE late",
        "USE late",
        "CREATE TABLE source (a int) " + ACID,
        "CREATE TABLE staging " + ACID + " AS SELECT a FROM source",
        "CREATE TABLE target (a int) " + ACID,
        "INSERT INTO target SELECT a FROM staging",
        "CREATE VIEW gone AS SELECT a FROM source",
        "CREATE VIEW seen AS SELECT a FROM source",
        "DROP VIEW gone",
        "DROP TABLE staging",
        "ALTER VIEW seen RENAME TO shown",
        "ALTER TABLE target RENAME TO final");
    site.awaitPublished(metastore);
    serverGate.release();
    site.awaitPublished(server);
    assertEquals(
        asList(
            "=> source -> gone (dropped)\nran:\ngone.a (dropped) <- source.a",
            "=> source -> shown\nran:\nshown.a <- source.a",
            "=> source -> staging (dropped)\nran: CREATE staging\nstaging.a (dropped) <- source.a",
            "=> staging (dropped) -> final\nran: INSERT target\nfinal.a <- staging.a (dropped)"),
        new Lineage(site, "late").describe());
  }

  @Test
  void eachVersionHasItsOwnSwitchForColumnLineage() throws Exception {
    String logger =
        "hive.exec.post.hooks=" + OUR_HOOK + ",org.apache.hadoop.hive.ql.hooks.LineageLogger";
    String filter = "hive.lineage.statement.filter=ALL";
    Map<String, String> switches = new TreeMap<>();
    switches.put("logger", logger);
    switches.put("enabled", "hive.lineage.hook.info.enabled=true");
    switches.put("filter", filter);
    switches.put("type", "hive.lineage.hook.info.query.type=ALL");
    switches.put("nothing", "hive.lineage.statement.filter=NONE");
    run("CREATE DATABASE switches", "USE switches", "CREATE TABLE source (a int) " + ACID);
    for (Map.Entry<String, String> setting : switches.entrySet()) {
      run(
          "SET hive.exec.post.hooks=" + OUR_HOOK,
          "SET hive.lineage.hook.info.enabled=false",
          "SET hive.lineage.statement.filter=NONE",
          "SET hive.lineage.hook.info.query.type=NONE",
          "SET " + setting.getValue(),
          "CREATE VIEW view_" + setting.getKey() + " AS SELECT a FROM source",
          "CREATE TABLE table_" + setting.getKey() + " " + ACID + " AS SELECT a FROM source");
    }
    run("SET " + logger, "SET " + filter);
    site.awaitPublished(metastore, server);

    List<String> blocks = new Lineage(site, "switches").describe();
    assertEquals(2 * switches.size(), blocks.size(), "table lineage needs no switch");
    List<String> withColumns =
        blocks.stream()
            .filter(block -> block.contains("<-"))
            .map(block -> block.split("-> |\n")[1])
            .collect(toList());
    assertEquals(
        engine == Engine.HIVE_3_1
            ? asList("table_logger", "view_logger")
            : engine == Engine.HIVE_4_0
                ? asList("table_enabled", "table_logger", "view_logger")
                : asList("table_filter", "view_filter"),
        withColumns);
  }

  private static void run(String... statements) throws SQLException {
    for (String sql : statements) {
      server.run(sql.trim());
    }
  }
}
