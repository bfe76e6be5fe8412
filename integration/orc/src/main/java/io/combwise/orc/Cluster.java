package io.combwise.orc;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;

/** MiniHdfs in a process of its own, so that neither reader shares a JVM with the servers. */
final class Cluster implements AutoCloseable {
  final Path directory = Files.createTempDirectory("combwise-hdfs");
  final FileSystem files;

  private final Process process;
  private int copies;

  Cluster(String classPath) throws IOException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String source = "integration/storage/MiniHdfs.java";
    process =
        new ProcessBuilder(java, "-cp", classPath, source, directory.toString())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    if (process.inputReader().lines().noneMatch("ok"::equals)) {
      throw new IOException("the cluster did not start");
    }
    Configuration settings = new Configuration();
    settings.addResource(JavaOrc.hadoopPath(directory.resolve("core-site.xml")));
    files = FileSystem.get(settings);
  }

  /** Returns the address of the copy. */
  String put(Path local) throws IOException {
    var copy = files.makeQualified(new org.apache.hadoop.fs.Path("/" + ++copies));
    files.copyFromLocalFile(JavaOrc.hadoopPath(local), copy);
    return copy.toString();
  }

  @Override
  public void close() throws IOException {
    files.close();
    process.destroyForcibly().onExit().join();
    FileUtil.fullyDelete(directory.toFile());
  }
}
