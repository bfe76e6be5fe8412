package io.combwise.engines;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.IHMSHandler;
import org.apache.hadoop.hive.metastore.RetryingHMSHandler;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.hadoop.hive.metastore.security.HadoopThriftAuthBridge;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** Starts the metastore that hive-site.xml asks for, in this JVM. */
final class MetastoreLauncher {
  private MetastoreLauncher() {}

  static void start(Engine engine) throws IOException, InterruptedException, SQLException {
    HiveConf conf = new HiveConf();
    int port = conf.getInt(HiveOptions.PORT, 0);
    boolean remote = port == 0 && !conf.get(HiveOptions.URIS, "").isEmpty();
    if (!remote && conf.get(HiveOptions.SCHEMA) != null) {
      createSchema(conf.get(HiveOptions.DATABASE), conf.get(HiveOptions.SCHEMA));
    }
    if (port != 0) {
      Thread server = new Thread(() -> serve(engine, port, conf), "metastore");
      server.start();
      Ports.await(port, server);
    }
  }

  private static void createSchema(String url, String script) throws IOException, SQLException {
    try (Connection database = DriverManager.getConnection(url, "APP", "mine");
        Statement statement = database.createStatement()) {
      if (!database.getMetaData().getTables(null, "APP", "VERSION", null).next()) {
        database.setAutoCommit(false);
        String text = new String(Files.readAllBytes(Paths.get(script)), UTF_8);
        for (String sql : Script.statements(text)) {
          statement.execute(sql);
        }
        database.commit();
      }
    }
  }

  private static void serve(Engine engine, int port, HiveConf conf) {
    try {
      if (engine == Engine.HIVE_3_1) {
        serveHandler(port, conf);
      } else {
        HiveMetaStore.startMetaStore(port, HadoopThriftAuthBridge.getBridge(), conf);
      }
    } catch (Throwable e) {
      throw new IllegalStateException("The metastore stopped", e);
    }
  }

  /** Hive 3.1's own server listens on every interface, so its handler gets a socket of ours. */
  private static void serveHandler(int port, Configuration conf) throws Exception {
    Object base =
        Class.forName(HiveMetaStore.class.getName() + "$HMSHandler")
            .getConstructor(String.class, Configuration.class, boolean.class)
            .newInstance("metastore", conf, false);
    Object handler =
        RetryingHMSHandler.class
            .getMethod("getProxy", Configuration.class, IHMSHandler.class, boolean.class)
            .invoke(null, conf, base, false);
    TServerSocket socket = new TServerSocket(new InetSocketAddress(Ports.LOOPBACK, port));
    new TThreadPoolServer(
            new TThreadPoolServer.Args(socket)
                .processor(new ThriftHiveMetastore.Processor<>((IHMSHandler) handler)))
        .serve();
  }
}
