package io.combwise.engines;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * How to launch a Hive. By default it has a Thrift metastore of its own, in memory, and no hook.
 */
public final class HiveOptions {
  static final String DATABASE = "javax.jdo.option.ConnectionURL";
  static final String URIS = "hive.metastore.uris";

  private static final String SCAN_HOOK = "hive.semantic.analyzer.hook";

  /** Keys that only the launcher reads. */
  static final String PORT = "launcher.metastore.port";

  static final String SCHEMA = "launcher.schema";
  static final String METASTORE_ONLY = "launcher.metastore.only";

  final List<String> jvmOptions = new ArrayList<>();
  final List<String> wrapper = new ArrayList<>();
  String name = "";

  private final Map<String, String> settings = new TreeMap<>();
  private boolean queryHook;
  private boolean acid;
  private boolean notificationLog;

  /** Any setting of hive-site.xml. It wins over the launcher's own. */
  public HiveOptions set(String key, Object value) {
    settings.put(key, value.toString());
    return this;
  }

  public HiveOptions jvm(String... options) {
    jvmOptions.addAll(Arrays.asList(options));
    return this;
  }

  /** A command that ends by running its further arguments, which start the JVM. */
  public HiveOptions under(String... command) {
    wrapper.addAll(Arrays.asList(command));
    return this;
  }

  /** Gives the process a log file of its own, {@code target/ENGINE-NAME.log}. */
  public HiveOptions named(String name) {
    this.name = "-" + name;
    return this;
  }

  /** Both hooks, writing to the given catalogue file. */
  public HiveOptions hooks(Path catalog) {
    return listener(catalog).queryHook(catalog);
  }

  public HiveOptions listener(Path catalog) {
    set("hive.metastore.event.listeners", "io.combwise.hook.MetastoreListener");
    return set("hive.metastore.dml.events", true).set("combwise.catalog", catalog);
  }

  /** The query hook, with the switch for column lineage that this Hive needs. */
  public HiveOptions queryHook(Path catalog) {
    queryHook = true;
    return set("combwise.catalog", catalog);
  }

  /** Enables cw_scan_profile, as an admin does. */
  public HiveOptions scans() {
    return set(SCAN_HOOK, "io.combwise.hive.ScanHook");
  }

  /** The directory that holds atlas-application.properties. */
  public HiveOptions atlas(Path directory) {
    return jvm("-Datlas.conf=" + directory);
  }

  /** Transactions, for MERGE, UPDATE, DELETE and materialised views. */
  public HiveOptions acid() {
    acid = true;
    return this;
  }

  /** Keeps the metastore's tables in this Derby database, and creates them if they are missing. */
  public HiveOptions database(String jdbcUrl) {
    return set(DATABASE, jdbcUrl);
  }

  /** Lets a second metastore use that database, at {@code jdbc:derby://127.0.0.1:PORT/PATH}. */
  public HiveOptions serveDatabase(int port) {
    jvm("-Dderby.drda.startNetworkServer=true", "-Dderby.drda.portNumber=" + port);
    return jvm("-Dderby.drda.host=" + Ports.LOOPBACK);
  }

  /** Has the metastore write NOTIFICATION_LOG. */
  public HiveOptions notificationLog() {
    notificationLog = true;
    return this;
  }

  /** Keeps the tables' files in a directory that outlives the process. */
  public HiveOptions warehouse(Path directory) {
    return set("hive.metastore.warehouse.dir", directory.toUri());
  }

  /** Starts no metastore, and uses this one. */
  public HiveOptions remoteMetastore(String uris) {
    return set(URIS, uris);
  }

  /** Calls the metastore in process, with no socket. */
  public HiveOptions embeddedMetastore() {
    return set(URIS, "");
  }

  /** Starts only the metastore. Every process made from these options takes the same port. */
  public HiveOptions metastoreOnly() throws IOException {
    return set(METASTORE_ONLY, true).set(PORT, Ports.free());
  }

  boolean runsQueries() {
    return !settings.containsKey(METASTORE_ONLY);
  }

  boolean hasScans() {
    return settings.containsKey(SCAN_HOOK);
  }

  boolean hasHook() {
    return settings.containsKey("combwise.catalog");
  }

  /** Writes {@code conf/hive-site.xml} under the home, and returns its settings. */
  Map<String, String> write(Engine engine, Path home) throws IOException {
    HiveOptions site = new HiveOptions();
    site.addBasics(engine, home);
    if (!settings.containsKey(URIS)) {
      String port = settings.getOrDefault(PORT, String.valueOf(Ports.free()));
      site.set(PORT, port).set(URIS, "thrift://" + Ports.LOOPBACK + ":" + port);
    }
    if (queryHook) {
      site.addQueryHook(engine);
    }
    if (notificationLog) {
      site.set(
          "hive.metastore.transactional.event.listeners",
          engine == Engine.HIVE_3_1
              ? "org.apache.hive.hcatalog.listener.DbNotificationListener"
              : "io.combwise.engines.SmallDbNotificationListener");
    }
    if (acid) {
      site.set("hive.support.concurrency", true);
      site.set("hive.txn.manager", "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager");
    }
    if (acid || settings.containsKey(DATABASE)) {
      // DataNucleus would not make the tables of transactions, and checks the others slowly.
      site.set(SCHEMA, EngineProcess.BUILD.resolve("schemas").resolve(engine.schema()));
      site.set("datanucleus.schema.autoCreateAll", false);
    }
    site.settings.putAll(settings);

    StringBuilder xml = new StringBuilder("<configuration>\n");
    site.settings.forEach(
        (key, value) ->
            xml.append(
                String.format(
                    "<property><name>%s</name><value>%s</value></property>%n",
                    key, value.replace("&", "&amp;").replace("<", "&lt;"))));
    Path file = Files.createDirectory(home.resolve("conf")).resolve("hive-site.xml");
    Files.write(file, xml.append("</configuration>\n").toString().getBytes(UTF_8));
    return site.settings;
  }

  private void addQueryHook(Engine engine) {
    String hooks = "io.combwise.hook.QueryHook";
    if (engine == Engine.HIVE_3_1 || engine == Engine.HIVE_4_0) {
      hooks += ",org.apache.hadoop.hive.ql.hooks.LineageLogger";
    } else {
      set("hive.lineage.statement.filter", "ALL");
    }
    set("hive.exec.post.hooks", hooks);
  }

  private void addBasics(Engine engine, Path home) throws IOException {
    database("jdbc:derby:memory:metastore;create=true");
    warehouse(Files.createDirectory(home.resolve("warehouse")));
    set("datanucleus.schema.autoCreateAll", true);
    set("metastore.thrift.bind.host", Ports.LOOPBACK);
    set("hive.metastore.schema.verification", false);
    set("hive.metastore.event.db.notification.api.auth", false);
    set("hive.exec.scratchdir", home.resolve("scratch"));
    set("hive.notification.event.poll.interval", 0);
    set("hive.scheduled.queries.executor.enabled", false);
    set("hive.query.results.cache.enabled", false);
    set("hive.server2.materializedviews.registry.impl", "DUMMY");
    set("hive.materializedview.rewriting", false);
    set("hive.server2.enable.doAs", false);
    set("hive.server2.logging.operation.enabled", false);
    set("hive.stats.column.autogather", false);
    // Otherwise some queries are answered without running a task.
    set("hive.compute.query.using.stats", false);
    set("hive.resultset.use.unique.column.names", false);
    if (engine == Engine.HIVE_3_1) {
      // Its Tez listens on every interface.
      set("hive.execution.engine", "mr");
      set("hive.exec.submit.local.task.via.child", false);
      set("hive.exec.counters.pull.interval", 50);
      set("mapreduce.framework.name", "local");
      set("mapreduce.task.io.sort.mb", 32);
      set("mapreduce.client.completion.pollinterval", 50);
      set("mapreduce.jobtracker.staging.root.dir", home.resolve("staging"));
      set("hadoop.tmp.dir", home.resolve("hadoop"));
    } else {
      // The rest of Tez's settings are in tez-site.xml.
      set("hive.execution.engine", "tez");
      set("hive.rpc.query.plan", true);
      set("hive.jar.directory", home.resolve("jars"));
      set("hive.user.install.directory", home.resolve("users"));
      // What HiveServer2 tells the metastore that it can do. A bare driver tells nothing.
      set(
          "hive.metastore.client.capabilities",
          "EXTREAD,EXTWRITE,HIVEBUCKET2,HIVECACHEINVALIDATE,HIVEFULLACIDREAD,HIVEFULLACIDWRITE,"
              + "HIVEMANAGEDINSERTREAD,HIVEMANAGEDINSERTWRITE,HIVEMANAGESTATS,HIVEMQT,"
              + "HIVEONLYMQTWRITE,HIVESQL");
      set("tez.staging-dir", home.resolve("tez"));
    }
  }
}
