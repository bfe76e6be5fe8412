package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.junit.jupiter.api.function.Executable;

/** A real Hive with transactions, and the comparison of its rows with the command's. */
final class Differential {
  /** Hive does not quote a map's keys unless they are text. */
  private static final ObjectMapper JSON =
      JsonMapper.builder().enable(JsonReadFeature.ALLOW_UNQUOTED_FIELD_NAMES).build();

  private static final String QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";
  private static final String ZONE = "-Duser.timezone=America/Los_Angeles";

  private static Differential running;

  final EngineProcess hive;

  private final List<Executable> checks = new ArrayList<>();

  /** Tests share a Hive, which ends with this JVM or when another version is asked for. */
  static Differential of(Engine engine) throws IOException {
    if (running != null && running.hive.engine() != engine) {
      running.hive.close();
      running = null;
    }
    if (running == null) {
      running = new Differential(engine);
    }
    return running;
  }

  private Differential(Engine engine) throws IOException {
    HiveOptions options = new HiveOptions().named("tables").acid();
    options.jvm(QUICK_JVM.split(" ")).jvm("-Xmx1g", ZONE);
    options.set("hive.exec.dynamic.partition.mode", "nonstrict");
    options.set("hive.stats.autogather", false).set("hive.compactor.gather.stats", false);
    options.set("hive.auto.convert.join", false);
    options.set("metastore.metadata.transformer.class", " ");
    options.set("hive.metastore.disallow.incompatible.col.type.changes", false);
    options.set("metastore.compactor.initiator.on", false);
    options.set("metastore.compactor.cleaner.on", false);
    options.set("metastore.txn.opentxn.timeout", "100ms");
    options.set("hive.compactor.cleaner.retention.time.seconds", "0s");
    // Vectorised, Hive ignores a partition's own SerDe properties, and fails on mixed formats.
    options.set("hive.vectorized.execution.enabled", false);
    hive = new EngineProcess(engine, options);
  }

  boolean isHive3() {
    return hive.engine() == Engine.HIVE_3_1;
  }

  void run(String... statements) throws SQLException {
    for (String sql : statements) {
      hive.run(sql);
    }
  }

  /** The directory of a table of the default database. */
  Path directory(String table) {
    return Paths.get(URI.create(hive.setting("hive.metastore.warehouse.dir"))).resolve(table);
  }

  /** The path starts with a table's name. */
  Path write(String path, byte[] content) throws IOException {
    Files.createDirectories(directory(path).getParent());
    return Files.write(directory(path), content);
  }

  ProcessBuilder command(String... arguments) throws IOException {
    List<String> command = new ArrayList<>(Arrays.asList(arguments));
    command.add(0, Combwise.BINARIES.resolve("combwise").toString());
    ProcessBuilder builder = new ProcessBuilder(command);
    Map<String, String> environment = builder.environment();
    environment.put("JAVA_HOME", hive.javaHome().toString());
    environment.put("JAVA_TOOL_OPTIONS", QUICK_JVM + " " + ZONE);
    environment.put("COMBWISE_JAR", EngineProcess.HOOK_JAR.toString());
    environment.put("COMBWISE_HIVE_CLASSPATH", hive.classPath());
    return builder;
  }

  /** Fails with all that the comparisons since the last call have found. */
  void assertNoDifference() {
    List<Executable> due = new ArrayList<>(checks);
    checks.clear();
    assertAll(due);
  }

  /** Both are to give the same rows, and this many. */
  void compare(String table, int rows, String... options) throws Exception {
    compare(table, "", rows, options);
  }

  void compareWhere(String table, String condition, int rows) throws Exception {
    compare(table, " WHERE " + condition, rows, "--where", condition);
  }

  private void compare(String table, String clause, int rows, String... options) throws Exception {
    ProcessBuilder cat = command("cat", "hive://default/" + table, "--format", "jsonl");
    cat.command().addAll(Arrays.asList(options));
    Combwise ours = new Combwise(cat);
    List<List<String>> columns = hive.run("DESCRIBE " + table).values();
    // Without a task, Hive can fail on a partition whose format is not the table's.
    boolean isPartitioned = columns.toString().contains("# Partition Information");
    run("SET hive.fetch.task.conversion=" + (isPartitioned ? "none" : "more"));
    Rows theirs = hive.run("SELECT * FROM " + table + clause);
    List<String> expected = new ArrayList<>();
    for (List<String> row : theirs.values()) {
      StringJoiner line = new StringJoiner(" | ");
      for (int at = 0; at < row.size(); at++) {
        String type = columns.get(at).get(1).trim();
        boolean isNested = type.contains("<") && row.get(at) != null;
        line.add(isNested ? nested(theirJson(row.get(at), type)) : scalar(row.get(at), type));
      }
      expected.add(line.toString());
    }
    List<String> actual = new ArrayList<>();
    for (String text : ours.output.isEmpty() ? new String[0] : ours.output.split("\n")) {
      StringJoiner line = new StringJoiner(" | ");
      JsonNode row = JSON.readTree(text);
      assertEquals(theirs.columns().size(), row.size(), text);
      for (int at = 0; at < row.size(); at++) {
        JsonNode value = row.get(theirs.columns().get(at));
        String type = columns.get(at).get(1).trim();
        line.add(value.isContainerNode() ? nested(value) : scalar(value.textValue(), type));
      }
      actual.add(line.toString());
    }
    checks.add(() -> assertEquals(0, ours.status, ours.errors));
    checks.add(() -> assertEquals("", differences(expected, actual), table));
    checks.add(() -> assertEquals(rows, actual.size(), table));
  }

  private static String differences(List<String> expected, List<String> actual) {
    Map<String, Integer> surplus = new TreeMap<>();
    expected.forEach(row -> surplus.merge(row, -1, Integer::sum));
    actual.forEach(row -> surplus.merge(row, 1, Integer::sum));
    surplus.values().removeAll(Collections.singleton(0));
    StringBuilder text = new StringBuilder();
    surplus.entrySet().stream()
        .limit(60)
        .forEach(
            row -> text.append(row.getValue() < 0 ? "\nHive: " : "\nours: ").append(row.getKey()));
    return text.toString();
  }

  /** Hive prints a union as {@code {TAG:VALUE}}. */
  private static JsonNode theirJson(String text, String type) throws IOException {
    boolean isUnion = type.startsWith("uniontype");
    return JSON.readTree(isUnion ? text.replaceFirst("(\\d+):", "tag:$1,value:") : text);
  }

  private static String nested(JsonNode node) {
    StringJoiner items = new StringJoiner(",", "[", "]");
    Map<String, String> members = new TreeMap<>();
    node.properties().forEach(member -> members.put(member.getKey(), nested(member.getValue())));
    node.forEach(item -> items.add(nested(item)));
    if (node.isContainerNode()) {
      return node.isArray() ? items.toString() : members.toString();
    }
    return node.isNull() ? "NULL" : "'" + node.asText() + "'";
  }

  /** Removes only the differences in how the two print one value. */
  private static String scalar(String text, String type) {
    if (text == null) {
      return "NULL";
    }
    switch (type.replaceAll("\\(.*", "")) {
      case "float":
        return Float.valueOf(text).toString();
      case "double":
        return Double.valueOf(text).toString();
      case "decimal":
        return new BigDecimal(text).stripTrailingZeros().toPlainString();
      case "timestamp":
        return text.contains(".") ? text.replaceAll("\\.?0*$", "") : text;
      case "char":
        return "'" + text.replaceAll(" +$", "") + "'";
      default:
        return "'" + text.replace("\n", "<LF>").replace("\r", "<CR>") + "'";
    }
  }
}
