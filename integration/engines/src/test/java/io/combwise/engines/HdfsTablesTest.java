package io.combwise.engines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Hive writes tables to a real HDFS, and the command finds them there through the metastore. */
class HdfsTablesTest extends BesideHive {
  @Test
  void partitionsAndTransactions(@TempDir Path directory) throws Exception {
    Process cluster = startCluster(directory);
    try (BufferedReader answers =
        new BufferedReader(new InputStreamReader(cluster.getInputStream(), UTF_8))) {
      assertTrue(answers.lines().anyMatch("ok"::equals), "the cluster did not start");
      String hdfs = activeNameNode(directory);
      both.run(
          "CREATE TABLE far_acid (id int, s string) PARTITIONED BY (p string) STORED AS ORC"
              + (" LOCATION '" + hdfs + "/acid'" + TRANSACTIONAL),
          "INSERT INTO far_acid PARTITION (p) SELECT id, s, if(id < 50, 'a/b: é%41', 'c') FROM "
              + numbers(0, 200),
          "DELETE FROM far_acid WHERE id % 10 = 0",
          "CREATE EXTERNAL TABLE far (id int, s string) PARTITIONED BY (p string)"
              + (" LOCATION '" + hdfs + "/plain'"),
          "ALTER TABLE far ADD PARTITION (p='near') LOCATION '"
              + both.directory("near").toUri()
              + "'",
          "INSERT INTO far PARTITION (p) SELECT * FROM far_acid");
      both.write("near/0", "-1\u0001local\n".getBytes(UTF_8));
      both.compare("far_acid", 180);
      both.compareWhere("far_acid", "p <> 'c' AND id > 39", 9);
      both.compare("far", 181);
      both.run("DROP TABLE far_acid", "DROP TABLE far");
    } finally {
      cluster.destroyForcibly().waitFor();
    }
  }

  private static Process startCluster(Path directory) throws Exception {
    return new ProcessBuilder(
            Paths.get(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-cp",
            text(EngineProcess.BUILD.resolve("hdfs.classpath")).trim(),
            EngineProcess.ROOT.resolve("integration/storage/MiniHdfs.java").toString(),
            directory.toString())
        .redirectError(EngineProcess.BUILD.resolve("hdfs.log").toFile())
        .start();
  }

  /** The running Hive has no settings for the cluster's name service. */
  private static String activeNameNode(Path directory) throws Exception {
    String site = text(directory.resolve("core-site.xml"));
    Matcher address = Pattern.compile("\\.nn0</name><value>([^<]+)").matcher(site);
    assertTrue(address.find(), site);
    return "hdfs://" + address.group(1);
  }

  private static String text(Path file) throws Exception {
    return new String(Files.readAllBytes(file), UTF_8);
  }
}
