package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.function.Executable;

/** An installation under test: an Atlas, a namespace of its own in it, and the Hives that write. */
final class Site implements AutoCloseable {
  /** After a lost drop, a rename to its name and then the repair each wait a minute or more. */
  private static final long PATIENCE_SECONDS = Long.getLong("combwise.patience", 300);

  final Atlas atlas;
  final Path directory = Files.createTempDirectory("combwise-site-");
  final Path catalog = directory.resolve("catalog.db");
  final Path properties = directory.resolve("atlas-application.properties");
  final String namespace = "t" + UUID.randomUUID().toString().substring(0, 8);

  private final List<EngineProcess> processes = new ArrayList<>();

  /** The settings are further lines of atlas-application.properties. */
  Site(Atlas atlas, String... settings) throws IOException {
    this.atlas = atlas;
    List<String> lines = new ArrayList<>(Arrays.asList(settings));
    lines.add("atlas.rest.address=" + String.join(",", atlas.addresses));
    lines.add("atlas.metadata.namespace=" + namespace);
    lines.add("combwise.atlas.user=" + atlas.user);
    lines.add("combwise.atlas.password=" + atlas.password);
    Files.write(properties, lines);
  }

  /** The Hives among {@code -Dcombwise.engines}. */
  static Stream<Engine> hives() {
    return Arrays.stream(System.getProperty("combwise.engines", "hive-4.1").split(" +"))
        .map(Engine::named)
        .filter(engine -> !engine.isSpark());
  }

  /** A small, quick Hive that knows this site's Atlas and warehouse. It has no hook yet. */
  HiveOptions options(String name) {
    return new HiveOptions()
        .named(name)
        .atlas(directory)
        .warehouse(directory.resolve("managed"))
        .set("hive.metastore.warehouse.external.dir", directory.resolve("external").toUri())
        .jvm("-Dcombwise.hook.log=debug")
        .jvm("-Xmx700m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData");
  }

  /** A metastore alone, with the listener, on a database that outlives it. */
  HiveOptions metastore(String name) throws IOException {
    String database = "jdbc:derby:" + directory.resolve("derby") + ";create=true";
    return options(name).listener(catalog).metastoreOnly().database(database);
  }

  /** It is killed with the site, if not before. */
  EngineProcess start(Engine engine, HiveOptions options) throws Exception {
    EngineProcess process = new EngineProcess(engine, options);
    processes.add(process);
    return process.awaitReady();
  }

  /** Adds the namespace to a name such as {@code db.table.column}. */
  String qualified(String name) {
    return name + "@" + namespace;
  }

  /** The live entity, or a missing node. */
  JsonNode entity(String type, String name) throws IOException {
    return atlas.entity(type, qualified(name));
  }

  /** Runs {@code combwise} as an admin would on the host of this Hive. */
  Combwise combwise(EngineProcess hive, String... arguments) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Combwise.BINARIES.resolve("combwise").toString());
    command.addAll(Arrays.asList(arguments));
    command.addAll(Arrays.asList("--catalog", "" + catalog, "--properties", "" + properties));
    ProcessBuilder builder = new ProcessBuilder(command);
    Map<String, String> environment = builder.environment();
    environment.put("JAVA_HOME", hive.javaHome().toString());
    environment.put("COMBWISE_JAR", EngineProcess.HOOK_JAR.toString());
    environment.put("COMBWISE_HIVE_CLASSPATH", hive.classPath());
    return new Combwise(builder);
  }

  /** Waits until the hooks have nothing left to publish or to compare. */
  void awaitPublished(EngineProcess... hives) {
    for (EngineProcess hive : hives) {
      eventually(
          () -> {
            Map<String, String> status = hive.hookStatus();
            assertEquals(
                "0 0", status.get("Backlog") + " " + status.get("Unverified"), "" + status);
          });
    }
  }

  /** Atlas comes to hold what Hive's own client reads. */
  void awaitMirror(EngineProcess hive) {
    eventually(
        () -> {
          try (Metastore metastore = new Metastore(hive)) {
            new Mirror(this, metastore).check();
          }
        });
  }

  void assertEmptyDiff(EngineProcess hive) throws Exception {
    Combwise diff = combwise(hive, "atlas", "diff");
    assertEquals(0, diff.status, diff.toString());
  }

  /** Repeats a check until it passes, or for too long. */
  static void eventually(Executable check) {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
    for (long pause = 20; ; pause = Math.min(2 * pause, 1000)) {
      try {
        check.execute();
        return;
      } catch (Throwable e) {
        if (System.nanoTime() > deadline || !slept(pause)) {
          throw new AssertionError("Still after " + PATIENCE_SECONDS + " s: " + e.getMessage(), e);
        }
      }
    }
  }

  private static boolean slept(long milliseconds) {
    try {
      Thread.sleep(milliseconds);
      return true;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  @Override
  public void close() throws IOException {
    processes.forEach(EngineProcess::close);
    atlas.close();
    EngineProcess.deleteTree(directory);
  }
}
