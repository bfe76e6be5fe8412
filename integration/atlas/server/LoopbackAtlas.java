import java.io.File;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import org.apache.atlas.ApplicationProperties;
import org.apache.atlas.Atlas;
import org.apache.commons.configuration.Configuration;
import org.apache.solr.client.solrj.embedded.JettyConfig;
import org.apache.solr.cloud.MiniSolrCloudCluster;
import org.apache.solr.cloud.ZkTestServer;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/**
 * Runs ZooKeeper, Solr and Atlas in one JVM. Atlas can embed the first two itself, but its
 * ZooKeeper then listens on every interface.
 */
public final class LoopbackAtlas {
  private static final String HOST = "127.0.0.1";
  private static final String[] COLLECTIONS = {"vertex_index", "edge_index", "fulltext_index"};
  private static final int TICK_MILLIS = 6000;
  private static final int UNLIMITED = 0;

  private LoopbackAtlas() {}

  public static void main(String[] args) {
    try {
      Path home = Paths.get(System.getProperty("atlas.home"));
      String zooKeeper = startSolr(home, startZooKeeper(home));
      Configuration settings = ApplicationProperties.get();
      settings.setProperty("atlas.graph.index.search.solr.zookeeper-url", zooKeeper);
      // Atlas wants this address even without high availability.
      settings.setProperty("atlas.server.ha.zookeeper.connect", zooKeeper);
      Atlas.main(args);
    } catch (Throwable failure) {
      failure.printStackTrace();
    }
    // Solr's threads would keep a JVM without Atlas alive.
    Runtime.getRuntime().halt(1);
  }

  private static String startZooKeeper(Path home) throws Exception {
    File data = Files.createDirectories(home.resolve("data/zookeeper")).toFile();
    ServerCnxnFactory listener =
        ServerCnxnFactory.createFactory(new InetSocketAddress(HOST, 0), UNLIMITED);
    listener.startup(new ZooKeeperServer(data, data, TICK_MILLIS));
    return HOST + ":" + listener.getLocalPort();
  }

  private static String startSolr(Path home, String zooKeeper) throws Exception {
    ZkTestServer running =
        new ZkTestServer(home.resolve("data/zookeeper")) {
          @Override
          public String getZkHost() {
            return zooKeeper;
          }
        };
    byte[] settings = Files.readAllBytes(home.resolve("solr/solr.xml"));
    MiniSolrCloudCluster solr =
        new MiniSolrCloudCluster(
            1,
            home.resolve("data/solr"),
            new String(settings, StandardCharsets.UTF_8),
            JettyConfig.builder().build(),
            running);
    for (String collection : COLLECTIONS) {
      solr.uploadConfigSet(home.resolve("solr/core-template"), collection);
    }
    return running.getZkAddress();
  }
}
