package io.combwise.engines;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A real Hive or Spark in a JVM of its own, with the Combwise functions registered. */
public final class EngineProcess implements AutoCloseable {
  /** The checkout. */
  public static final Path ROOT =
      Paths.get(System.getProperty("combwise.root", "")).toAbsolutePath();

  public static final Path HOOK_JAR = ROOT.resolve("atlas-hook/target/combwise-hook.jar");

  private static final Path JAR = ROOT.resolve("hive-udfs/target/combwise.jar");

  static final Path BUILD = ROOT.resolve("integration/engines/target");
  private static final String OPENED_PACKAGES =
      "java.io java.lang java.lang.invoke java.lang.reflect java.net java.nio java.time java.util"
          + " java.util.concurrent java.util.concurrent.atomic java.util.regex sun.nio.ch"
          + " sun.nio.cs sun.security.action sun.util.calendar";

  private final Engine engine;
  private final Path home;
  private final Path log;
  private final Map<String, String> settings;
  private final boolean registersFunctions;
  private final Process process;
  private final Thread cleanUp = new Thread(this::stop);
  private ObjectOutputStream statements;
  private ObjectInputStream answers;

  public EngineProcess(Engine engine, String... jvmOptions) throws IOException {
    this(engine, new HiveOptions().jvm(jvmOptions));
  }

  /** Starts the JVM and returns at once. The first statement waits until the engine is ready. */
  public EngineProcess(Engine engine, HiveOptions options) throws IOException {
    this.engine = engine;
    home = Files.createTempDirectory("combwise-" + engine + "-");
    log = BUILD.resolve(engine + options.name + ".log");
    settings = engine.isSpark() ? new TreeMap<>() : options.write(engine, home);
    registersFunctions = options.runsQueries();
    List<String> command = new ArrayList<>(options.wrapper);
    command.addAll(java());
    command.add("-Djava.io.tmpdir=" + Files.createDirectory(home.resolve("tmp")));
    command.add("-Dfile.encoding=UTF-8");
    command.add("-Dlog4j.configurationFile=engine-log4j2.properties");
    // Standard output carries the answers.
    command.add("-XX:+DisplayVMOutputToStderr");
    // A full code cache is reported on standard output even so, and Spark fills a small one.
    command.add("-XX:ReservedCodeCacheSize=512m");
    command.addAll(options.jvmOptions);
    command.add(EngineMain.class.getName());
    command.add(engine.toString());
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(home.toFile()).redirectError(log.toFile());
    String hook = options.hasHook() ? File.pathSeparator + HOOK_JAR : "";
    String scans = options.hasScans() ? File.pathSeparator + JAR : "";
    builder.environment().put("CLASSPATH", classPath() + hook + scans);
    builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    process = builder.start();
    Runtime.getRuntime().addShutdownHook(cleanUp);
  }

  public Engine engine() {
    return engine;
  }

  /** A directory that is deleted with the engine. */
  public Path home() {
    return home;
  }

  /** Empty if the metastore is embedded. */
  public String metastoreUri() {
    return setting(HiveOptions.URIS);
  }

  /** As in its hive-site.xml. */
  public String setting(String key) {
    return settings.get(key);
  }

  /** The engine's jars and its hive-site.xml, without the hook. */
  public String classPath() throws IOException {
    return String.join(
        File.pathSeparator,
        home.resolve("conf").toString(),
        BUILD.resolve("classes").toString(),
        // The plug-ins that tests give a metastore.
        BUILD.resolve("test-classes").toString(),
        read(BUILD.resolve(engine + ".classpath")).trim());
  }

  /** JDK 17 is the one that runs this code; {@code make test-matrix} installs the others. */
  public Path javaHome() {
    return engine.jdk() == 17
        ? Paths.get(System.getProperty("java.home"))
        : Paths.get(System.getProperty("combwise.jdks"), "jdk-" + engine.jdk());
  }

  public EngineProcess awaitReady() throws SQLException {
    run(EngineMain.READY);
    return this;
  }

  /** The attributes of the hook's MXBean, such as {@code Backlog}. */
  public Map<String, String> hookStatus() throws SQLException {
    Map<String, String> status = new TreeMap<>();
    run(EngineMain.HOOK_STATUS).values().forEach(row -> status.put(row.get(0), row.get(1)));
    return status;
  }

  /** All that the engine has logged. */
  public String log() throws IOException {
    return read(log);
  }

  /** Runs one statement. If it fails, the exception has the engine's own message. */
  public Rows run(String sql) throws SQLException {
    Object answer;
    try {
      if (statements == null) {
        connect();
      }
      statements.writeObject(sql);
      statements.flush();
      answer = answers.readObject();
    } catch (IOException | ClassNotFoundException e) {
      throw new IllegalStateException(engine + " has stopped; see " + log, e);
    }
    if (answer instanceof String) {
      throw new SQLException((String) answer);
    }
    return (Rows) answer;
  }

  private void connect() throws IOException, SQLException {
    answers = new ObjectInputStream(process.getInputStream());
    statements = new ObjectOutputStream(process.getOutputStream());
    if (!registersFunctions) {
      return;
    }
    // Not in the working directory, where Tez links and unlinks a file of that name.
    Path jar = home.resolve("tmp/combwise.jar");
    run("ADD JAR " + Files.copy(JAR, jar));
    for (String sql : Script.statements(read(ROOT.resolve("hive-udfs/register.sql")))) {
      run(sql);
    }
  }

  /** Asks the JVM to end, as a service manager does, and waits until it has. */
  public void shutDown() throws IOException, InterruptedException, SQLException {
    // Process.destroy would also close the JVM's input, at whose end it halts.
    new ProcessBuilder("sh", "-c", "kill " + pid()).start().waitFor();
    process.waitFor();
  }

  public String pid() throws SQLException {
    return run(EngineMain.READY).values().get(0).get(0);
  }

  /** Kills the JVM, as {@code kill -9} does, and deletes its home. */
  @Override
  public void close() {
    Runtime.getRuntime().removeShutdownHook(cleanUp);
    stop();
  }

  private void stop() {
    try {
      process.destroyForcibly().waitFor();
      deleteTree(home);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  static void deleteTree(Path directory) throws IOException {
    if (Files.exists(directory)) {
      try (Stream<Path> files = Files.walk(directory)) {
        files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
      }
    }
  }

  /** The start of a command that runs this engine's classes. */
  List<String> java() {
    List<String> options = new ArrayList<>();
    options.add(javaHome().resolve("bin/java").toString());
    for (String name : engine.jdk() > 8 ? OPENED_PACKAGES.split(" ") : new String[0]) {
      options.add("--add-opens=java.base/" + name + "=ALL-UNNAMED");
    }
    return options;
  }

  private static String read(Path file) throws IOException {
    return new String(Files.readAllBytes(file), UTF_8);
  }
}
