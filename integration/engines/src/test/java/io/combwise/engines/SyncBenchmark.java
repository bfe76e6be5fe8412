package io.combwise.engines;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.DoubleStream;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.Table;

/**
 * Times a first import by {@code combwise atlas sync} and by Atlas's own importer, in turns, each
 * into a new namespace. Without that importer's jars, or a real Atlas, the peer is a baseline.
 */
final class SyncBenchmark {
  private static final String STOCK_CLASS_PATH = System.getenv("ATLAS_HIVE_BRIDGE");
  private static final int DATABASES = 4;
  private static final int TABLES = Integer.getInteger("combwise.tables", 200);
  private static final int COLUMNS = 20;
  private static final int ROUNDS = 3;

  private final EngineProcess hive;

  private SyncBenchmark(EngineProcess hive) {
    this.hive = hive;
  }

  private interface Import {
    void into(Site site) throws Exception;
  }

  static void run() throws Exception {
    try (Site home = new Site(Atlas.any())) {
      boolean stock = STOCK_CLASS_PATH != null && !home.atlas.isFake();
      // The stock importer is compiled for Hive 3.1.
      Engine engine = stock ? Engine.HIVE_3_1 : Engine.HIVE_4_1;
      SyncBenchmark benchmark =
          new SyncBenchmark(home.start(engine, home.options("sync").metastoreOnly()));
      benchmark.fillMetastore();
      String atlas = home.atlas.isFake() ? "the fake" : "a real Atlas";
      HookBenchmark.printHeader(
          TABLES + " tables of " + engine + " into " + atlas, "Median time", "Against sync");
      if (stock) {
        benchmark.compare(home, "Stock importer", benchmark::importStock);
      } else {
        benchmark.compare(home, "Its serial calls, without start-up", benchmark::importBaseline);
      }
    }
  }

  /** Half of the tables are external, for which both importers add lineage from the location. */
  private void fillMetastore() throws Exception {
    try (Metastore metastore = new Metastore(hive)) {
      for (int at = 0; at < DATABASES; at++) {
        metastore.client.create_database(Metastore.newDatabase("d" + at));
      }
      for (int at = 0; at < TABLES; at++) {
        Table table = HookBenchmark.newTable("d" + at * DATABASES / TABLES, "t" + at, COLUMNS);
        if (at % 2 == 0) {
          table.setTableType("MANAGED_TABLE");
          table.unsetParameters();
        }
        metastore.create(table);
      }
    }
  }

  private void compare(Site home, String peerName, Import peer) throws Exception {
    // Also warms Atlas up, and publishes our types.
    sync(home);
    double[][] seconds = new double[3][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
      try (Site ours = new Site(Atlas.any());
          Site theirs = new Site(Atlas.any())) {
        seconds[0][round] = time(this::sync, ours);
        seconds[1][round] = time(this::sync, ours);
        seconds[2][round] = time(peer, theirs);
      }
    }
    String[] names = {"combwise atlas sync", "The same again", peerName};
    double sync = HookBenchmark.median(DoubleStream.of(seconds[0]));
    for (int at = 0; at < names.length; at++) {
      double median = HookBenchmark.median(DoubleStream.of(seconds[at]));
      String ratio = String.format(Locale.ROOT, "%.2fx", median / sync);
      HookBenchmark.printRow(names[at], HookBenchmark.seconds(median), ratio);
    }
  }

  private static double time(Import tool, Site site) throws Exception {
    long start = System.nanoTime();
    tool.into(site);
    double seconds = HookBenchmark.secondsSince(start);
    Site.eventually(
        () -> {
          int tables = site.atlas.names("hive_table", site.qualified("")).size();
          HookBenchmark.require(tables == TABLES, TABLES + " tables, not " + tables);
        });
    return seconds;
  }

  private void sync(Site site) throws Exception {
    HookBenchmark.requireSuccess(site.combwise(hive, "atlas", "sync"));
  }

  private void importStock(Site site) throws Exception {
    String java = hive.javaHome().resolve("bin/java").toString();
    ProcessBuilder command =
        new ProcessBuilder(
            java,
            "-Datlas.conf=" + site.directory,
            "-Dlog4j.configurationFile=engine-log4j2.properties",
            StockImport.class.getName());
    command
        .environment()
        .put("CLASSPATH", hive.classPath() + File.pathSeparator + STOCK_CLASS_PATH);
    HookBenchmark.requireSuccess(new Combwise(command.directory(site.directory.toFile())));
  }

  /**
   * The stock importer's calls for a managed table: read it, look it up, write it, and read back
   * each entity that was created.
   */
  private void importBaseline(Site site) throws Exception {
    try (Metastore metastore = new Metastore(hive)) {
      for (String database : metastore.client.get_all_databases()) {
        String entity = entity(site, "hive_db", database, "'name': 'd', 'clusterName': 'c'");
        String guid = write(site, entity).path("-" + database).asText();
        for (String name : metastore.client.get_all_tables(database)) {
          Table table = metastore.table(database, name);
          site.entity("hive_table", database + "." + name);
          for (JsonNode created : write(site, entities(site, guid, table))) {
            site.atlas.entity(created.asText());
          }
        }
      }
    }
  }

  private static JsonNode write(Site site, String entities) throws Exception {
    return site.atlas.post("entity/bulk", "{'entities': [%s]}", entities).path("guidAssignments");
  }

  private static String entities(Site site, String database, Table table) {
    String name = table.getDbName() + "." + table.getTableName();
    String parent = ", 'table': {'guid': '-" + name + "', 'relationshipType': 'hive_table_%s'}";
    List<String> all = new ArrayList<>();
    all.add(entity(site, "hive_table", name, "'name': 't', 'db': {'guid': '" + database + "'}"));
    String storage = "'compressed': false" + String.format(parent, "storagedesc");
    all.add(entity(site, "hive_storagedesc", name + "_storage", storage));
    for (FieldSchema column : table.getSd().getCols()) {
      String attributes = "'name': 'c', 'type': 'int'" + String.format(parent, "columns");
      all.add(entity(site, "hive_column", name + "." + column.getName(), attributes));
    }
    return String.join(", ", all);
  }

  private static String entity(Site site, String type, String name, String attributes) {
    return String.format(
        "{'typeName': '%s', 'guid': '-%s', 'attributes': {'qualifiedName': '%s', %s}}",
        type, name, site.qualified(name), attributes);
  }
}
