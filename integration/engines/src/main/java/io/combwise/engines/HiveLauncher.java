package io.combwise.engines;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.llap.io.api.LlapProxy;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.security.HadoopThriftAuthBridge;

/** Configures a Hive that keeps everything in one directory, and starts its metastore. */
final class HiveLauncher {
  static final String LOOPBACK = "127.0.0.1";

  /** How many Tez tasks run at once. With more than one, Hive can query but not write ORC. */
  static final String TASKS_PROPERTY = "combwise.tasks";

  private static final long START_SECONDS = 120;

  private HiveLauncher() {}

  /**
   * Hive 4: a Thrift metastore, and Tez as in tez-site.xml. Settings are system properties, because
   * Hive's parts each build their own configuration.
   */
  static HiveConf onTez(Path home) throws IOException, InterruptedException {
    configure(home);
    set("hive.execution.engine", "tez");
    set("hive.rpc.query.plan", "true");
    set("hive.jar.directory", home.resolve("jars"));
    set("hive.user.install.directory", home.resolve("users"));
    set("hive.tez.container.size", Runtime.getRuntime().maxMemory() / 2 >> 20);
    int port = startMetastore();
    set("hive.metastore.uris", "thrift://" + LOOPBACK + ":" + port);

    HiveConf conf = new HiveConf();
    conf.set("tez.staging-dir", home.resolve("tez").toString());
    int tasks = Integer.getInteger(TASKS_PROPERTY, 1);
    conf.setInt("tez.am.inline.task.execution.max-tasks", tasks);
    if (tasks > 1) {
      // Tasks in one JVM share an operator tree, unless Hive takes the JVM for an LLAP daemon.
      LlapProxy.setDaemon(true);
    }
    return conf;
  }

  /**
   * Hive 3.1: an embedded metastore and MapReduce in process, because its servers and its Tez
   * listen on every interface. Returns the settings for a session.
   */
  static Map<String, String> onMapReduce(Path home) throws IOException {
    configure(home);
    set("hive.execution.engine", "mr");
    set("hive.exec.submit.local.task.via.child", "false");
    Map<String, String> conf = new TreeMap<>();
    conf.put("mapreduce.framework.name", "local");
    conf.put("mapreduce.task.io.sort.mb", "32");
    conf.put("mapreduce.client.completion.pollinterval", "50");
    conf.put("hive.exec.counters.pull.interval", "50");
    conf.put("hadoop.tmp.dir", home.resolve("hadoop").toString());
    conf.put("mapreduce.jobtracker.staging.root.dir", home.resolve("staging").toString());
    return conf;
  }

  private static void configure(Path home) throws IOException {
    set("javax.jdo.option.ConnectionURL", "jdbc:derby:memory:metastore;create=true");
    set("datanucleus.schema.autoCreateAll", "true");
    set("hive.metastore.schema.verification", "false");
    set("hive.metastore.warehouse.dir", Files.createDirectory(home.resolve("warehouse")).toUri());
    set("hive.exec.scratchdir", home.resolve("scratch"));
    set("hive.notification.event.poll.interval", "0");
    set("hive.scheduled.queries.executor.enabled", "false");
    set("hive.query.results.cache.enabled", "false");
    set("hive.server2.materializedviews.registry.impl", "DUMMY");
    set("hive.materializedview.rewriting", "false");
    set("hive.server2.enable.doAs", "false");
    set("hive.server2.logging.operation.enabled", "false");
    set("hive.stats.column.autogather", "false");
    // Otherwise some queries are answered without running a task.
    set("hive.compute.query.using.stats", "false");
    set("hive.resultset.use.unique.column.names", "false");
  }

  private static int startMetastore() throws IOException, InterruptedException {
    int port = freePort();
    HiveConf conf = new HiveConf();
    // Not a system property: HiveConf takes only those that it knows.
    conf.set("metastore.thrift.bind.host", LOOPBACK);
    Thread server =
        new Thread(
            () -> {
              try {
                HiveMetaStore.startMetaStore(port, HadoopThriftAuthBridge.getBridge(), conf);
              } catch (Throwable e) {
                throw new IllegalStateException("The metastore stopped", e);
              }
            },
            "metastore");
    server.start();
    awaitPort(port, server);
    return port;
  }

  static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getByName(LOOPBACK))) {
      return socket.getLocalPort();
    }
  }

  /** Waits until a server listens, for as long as the thread that starts it lives. */
  static void awaitPort(int port, Thread starter) throws IOException, InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(START_SECONDS);
    while (true) {
      try {
        new Socket(LOOPBACK, port).close();
        return;
      } catch (IOException e) {
        if (!starter.isAlive() || System.nanoTime() > deadline) {
          throw new IOException("No server started on port " + port, e);
        }
        Thread.sleep(100);
      }
    }
  }

  static void set(String name, Object value) {
    System.setProperty(name, value.toString());
  }
}
