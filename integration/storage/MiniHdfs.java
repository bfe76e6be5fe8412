import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.security.PrivilegedExceptionAction;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * A real HDFS on loopback, named hdfs://mini, with two NameNodes and two DataNodes.
 *
 * <p>Run it from source, on the class path of the profile {@code hdfs} in class-paths.xml.
 * Arguments: a directory, then Hadoop settings as KEY=VALUE. It writes the clients' core-site.xml to
 * that directory and prints "ok". Then it answers each command on standard input with "ok", and
 * stops when the input ends. A command's words are separated by tabs; see {@link #run}.
 */
public final class MiniHdfs {
  private static final String NAME = "mini";

  private final Configuration client = new Configuration(false);
  private final MiniDFSCluster cluster;
  private final FileSystem files;

  private MiniHdfs(String directory, String[] settings) throws IOException {
    for (String setting : settings) {
      client.set(setting.split("=", 2)[0], setting.split("=", 2)[1]);
    }
    Configuration server = withDefaults();
    UserGroupInformation.setConfiguration(server);
    MiniDFSNNTopology.NSConf nameNodes =
        new MiniDFSNNTopology.NSConf(NAME)
            .addNN(new MiniDFSNNTopology.NNConf("nn0"))
            .addNN(new MiniDFSNNTopology.NNConf("nn1"));
    cluster =
        new MiniDFSCluster.Builder(server, Paths.get(directory, "data").toFile())
            .nnTopology(new MiniDFSNNTopology().addNameservice(nameNodes))
            .numDataNodes(2)
            .build();
    cluster.transitionToActive(0);
    client.set("fs.defaultFS", "hdfs://" + NAME);
    client.set("dfs.nameservices", NAME);
    client.set("dfs.ha.namenodes." + NAME, "nn0,nn1");
    client.set(
        "dfs.client.failover.proxy.provider." + NAME,
        "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider");
    for (int node = 0; node < 2; node++) {
      String address = "127.0.0.1:" + cluster.getNameNodePort(node);
      client.set("dfs.namenode.rpc-address." + NAME + ".nn" + node, address);
    }
    try (OutputStream out = Files.newOutputStream(Paths.get(directory, "core-site.xml"))) {
      client.writeXml(out);
    }
    files = FileSystem.newInstance(withDefaults());
  }

  public static void main(String[] arguments) {
    System.getProperties().putIfAbsent("org.slf4j.simpleLogger.defaultLogLevel", "off");
    try {
      MiniHdfs hdfs =
          new MiniHdfs(arguments[0], Arrays.copyOfRange(arguments, 1, arguments.length));
      BufferedReader commands =
          new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      System.out.println("ok");
      for (String line; (line = commands.readLine()) != null; ) {
        hdfs.run(line.split("\t"));
        System.out.println("ok");
      }
    } catch (Exception | Error e) {
      e.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
    Runtime.getRuntime().halt(0);
  }

  private Configuration withDefaults() {
    Configuration all = new HdfsConfiguration();
    all.set("dfs.replication", "2");
    all.set("dfs.heartbeat.interval", "1");
    all.set("dfs.ha.tail-edits.period", "1");
    all.set("dfs.namenode.safemode.extension", "0");
    client.forEach(setting -> all.set(setting.getKey(), setting.getValue()));
    return all;
  }

  private void run(String[] words) throws IOException, InterruptedException {
    switch (words[0]) {
      case "put" -> // LOCAL PATH
          files.copyFromLocalFile(new Path(words[1]), new Path(words[2]));
      case "reserve" -> { // PATH USER, who alone may read it
        files.setOwner(new Path(words[1]), words[2], null);
        files.setPermission(new Path(words[1]), new FsPermission("700"));
      }
      case "stream" -> // LOCAL PATH
          stream(Files.readAllBytes(Paths.get(words[1])), words[2]);
      case "token" -> // USER LOCAL
          writeToken(words[1], words[2]);
      case "fail-over" -> {
        cluster.shutdownNameNode(0);
        cluster.transitionToActive(1);
      }
      case "stop-datanode" -> cluster.stopDataNode(0);
      case "move-datanodes" -> { // To other ports, so that clients must ask where the blocks are.
        cluster.restartDataNodes(false);
        cluster.waitActive();
        cluster.triggerBlockReports();
      }
      default -> throw new IllegalArgumentException("unknown command " + words[0]);
    }
  }

  /** Leaves a file and its companion open, as Hive's streaming writer does after a commit. */
  private void stream(byte[] content, String path) throws IOException {
    FSDataOutputStream lengths = files.create(new Path(path + "_flush_length"));
    lengths.writeLong(0);
    lengths.hflush();
    FSDataOutputStream data = files.create(new Path(path));
    data.write(content);
    data.hflush();
    lengths.writeLong(content.length);
    lengths.hflush();
  }

  /** The cluster's own principal must be allowed to act for the user. */
  private void writeToken(String user, String file) throws IOException, InterruptedException {
    Credentials credentials = new Credentials();
    PrivilegedExceptionAction<?> fetch =
        () -> FileSystem.newInstance(withDefaults()).addDelegationTokens(user, credentials);
    UserGroupInformation.createProxyUser(user, UserGroupInformation.getLoginUser()).doAs(fetch);
    credentials.writeTokenStorageFile(new Path("file:" + file), withDefaults());
  }
}
