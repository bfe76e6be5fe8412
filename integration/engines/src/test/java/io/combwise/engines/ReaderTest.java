package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hive.metastore.api.Catalog;
import org.apache.hadoop.hive.metastore.api.CreateCatalogRequest;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** MetastoreReader as the command line runs it: a process that answers line by line. */
@Tag("hook")
@ParameterizedClass(name = "{0}")
@MethodSource("io.combwise.engines.Site#hives")
class ReaderTest {
  private static final String DATABASES = "{'ask': 'databases'}";

  private static Site site;
  private static EngineProcess hive;

  @Parameter Engine engine;

  @BeforeParameterizedClassInvocation
  static void start(Engine engine) throws Exception {
    site = new Site(Atlas.fake());
    HiveOptions options = site.metastore("reader").notificationLog();
    options.set("hive.metastore.pre.event.listeners", "io.combwise.engines.DenyingListener");
    hive = site.start(engine, options);
    try (Metastore metastore = new Metastore(hive)) {
      metastore.create(Metastore.newTable("default", "t"));
      metastore.addPartitions(metastore.table("default", "t"), Arrays.asList("é:1", "2"));
      metastore.create(Metastore.newTable("default", "denied"));
    }
  }

  @AfterParameterizedClassInvocation
  static void stop() throws Exception {
    site.close();
  }

  @Test
  void answersEachLineAndLeavesOutWhatIsNotThere() throws Exception {
    String table = "'table': {'database': 'default', 'name': 't'}";
    String absent = "'table': {'database': 'nowhere', 'name': 't'}";
    List<JsonNode> replies =
        ask(
            null,
            "{'ask': 'tables', 'database': {'name': 'default'}, 'names': ['t', 'gone']}",
            "{'ask': 'partitions', " + table + ", 'names': ['p=é%3A1', 'p=3']}",
            "{'ask': 'last_notification'}",
            "{'ask': 'notifications', 'after': 0, 'limit': 2}",
            "{'ask': 'notifications', 'after': 99, 'limit': 2}",
            "{'ask': 'partition_names', 'table': {'database': 'default', 'name': 'denied'}}",
            "{'ask': 'tables'}",
            "{'ask': 'table_names', 'database': {'name': 'nowhere'}}",
            "{'ask': 'tables', 'database': {'name': 'nowhere'}, 'names': ['t']}",
            "{'ask': 'partition_names', " + absent + "}",
            "{'ask': 'partitions', " + absent + ", 'names': ['p=2']}");

    assertEquals(1, replies.get(0).path("answer").size(), "" + replies);
    assertEquals(engine != Engine.HIVE_3_1, replies.get(0).at("/answer/0").has("id"));
    assertEquals("[[\"é:1\"]]", replies.get(1).findValues("values").toString());
    assertTrue(replies.get(2).get("answer").asInt() >= 3);
    assertEquals(
        Arrays.asList("CREATE_TABLE", "ADD_PARTITION"), replies.get(3).findValuesAsText("kind"));
    assertTrue(replies.get(4).get("answer").isNull());
    assertTrue(replies.get(5).path("error").asText().contains("denied"), "" + replies.get(5));
    assertEquals("the request lacks a name", replies.get(6).get("error").asText());
    replies.subList(7, 11).forEach(reply -> assertEquals("{\"answer\":[]}", reply.toString()));
  }

  @Test
  void readsEveryCatalog() throws Exception {
    try (Metastore metastore = new Metastore(hive)) {
      Catalog catalog = new Catalog("other", site.directory.resolve("other").toUri().toString());
      metastore.client.create_catalog(new CreateCatalogRequest(catalog));
      Table table = Metastore.newTable("default", "elsewhere");
      table.setCatName("other");
      metastore.create(table);
      metastore.addPartitions(table, Arrays.asList("1"));
    }
    String table = "'table': {'catalog': 'other', 'database': 'default', 'name': 'elsewhere'}";
    List<JsonNode> replies =
        ask(null, DATABASES, "{'ask': 'partitions', " + table + ", 'names': ['p=1']}");
    assertTrue(replies.get(0).findValuesAsText("catalog").contains("other"), "" + replies);
    assertEquals("p=1", replies.get(1).at("/answer/0/name").asText(), "" + replies);
  }

  @Test
  void refusesToMakeAMetastoreOfItsOwn() throws Exception {
    JsonNode reply = ask("hive.metastore.uris=", DATABASES).get(0);
    assertTrue(reply.get("error").asText().startsWith("hive.metastore.uris is not set"));
  }

  @Test
  void aMetastoreThatIsDownIsAnError() throws Exception {
    String nobody = "hive.metastore.uris=thrift://" + Ports.LOOPBACK + ":" + Ports.free();
    JsonNode reply = ask(nobody, DATABASES).get(0);
    assertTrue(reply.path("error").asText().contains("Could not connect"), "" + reply);
  }

  @Test
  void refusesAMetastoreThatFiltersItsAnswersUnlessToldThatItSeesAll() throws Exception {
    assumeTrue(engine != Engine.HIVE_3_1, "Hive 3.1 filters only in the client");
    HiveOptions options = site.options("filtered").metastoreOnly();
    options.set("hive.metastore.server.filter.enabled", true);
    options.set("hive.metastore.filter.hook", "io.combwise.engines.HidingFilter");
    try (EngineProcess filtered = site.start(engine, options)) {
      String uris = "hive.metastore.uris=" + filtered.metastoreUri();
      assertTrue(ask(uris, DATABASES).get(0).path("error").asText().contains("HidingFilter"));
      assertTrue(ask(uris + " combwise.metastore.sees.all=true", DATABASES).get(0).has("answer"));
    }
  }

  @Test
  void describesTheInstallationWithoutConnecting() throws Exception {
    String request = "{'ask': 'installation'}";
    JsonNode found = ask("hive.metastore.uris=", request).get(0).get("answer");
    assertTrue(("hive-" + found.get("hive_version").asText()).startsWith(engine.toString()));
    assertTrue(found.get("native_error").isNull());
    assertFalse(found.get("hook_on_class_path").asBoolean());
    assertEquals(
        engine == Engine.HIVE_3_1
            ? "hook_name"
            : engine == Engine.HIVE_4_0 ? "enabled_flag" : "statement_filter",
        found.get("lineage_switch").asText());
    assertEquals(site.catalog.toString(), found.get("settings").get("combwise.catalog").asText());

    JsonNode withJar = ask("hive.aux.jars.path=file://" + EngineProcess.HOOK_JAR, request).get(0);
    assertTrue(withJar.at("/answer/hook_on_class_path").asBoolean());
  }

  /** The arguments are separated by spaces, or null. */
  private static List<JsonNode> ask(String arguments, String... requests) throws Exception {
    List<String> lines = new ArrayList<>();
    for (String request : requests) {
      lines.add(Atlas.JSON.readTree(request).toString());
    }
    Path input = Files.write(site.directory.resolve("requests"), lines);
    List<String> command = hive.java();
    command.add("io.combwise.bindings.MetastoreReader");
    command.add("hive.metastore.connect.retries=1");
    if (arguments != null) {
      command.addAll(Arrays.asList(arguments.split(" ")));
    }
    ProcessBuilder builder = new ProcessBuilder(command).redirectInput(input.toFile());
    builder.directory(site.directory.toFile());
    builder
        .environment()
        .put("CLASSPATH", EngineProcess.HOOK_JAR + File.pathSeparator + hive.classPath());
    Combwise reader = new Combwise(builder);
    assertEquals(0, reader.status, "" + reader);
    List<JsonNode> replies = new ArrayList<>();
    for (String line : reader.output.split("\n")) {
      replies.add(Atlas.JSON.readTree(line));
    }
    assertEquals(requests.length, replies.size(), "" + reader);
    return replies;
  }
}
