package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.function.Executable;

/** An engine with the tables that the tests share. It lives until the tests' JVM ends. */
final class Warehouse {
  static final int NUMBERS = 300_000;

  /** Zones with odd offsets and, in the first, midnights that daylight saving skips. */
  private static final String[] ZONES = {"America/Sao_Paulo", "Asia/Kathmandu"};

  private static List<Warehouse> all;

  private final EngineProcess process;

  private Warehouse(Engine engine) throws IOException {
    String zone = "-Duser.timezone=" + ZONES[engine.isSpark() ? 0 : 1];
    process = new EngineProcess(engine, "-Xmx600m", "-XX:TieredStopAtLevel=1", zone);
  }

  static Stream<Engine> engines() {
    String names = System.getProperty("combwise.engines", "hive-4.1 spark-4");
    return Stream.of(names.split(" +")).map(Engine::named);
  }

  static synchronized List<Warehouse> all() throws IOException, SQLException {
    if (all == null) {
      List<Warehouse> started = new ArrayList<>();
      for (Engine engine : engines().collect(Collectors.toList())) {
        started.add(new Warehouse(engine));
      }
      for (Warehouse warehouse : started) {
        warehouse.load("numbers", "n int", IntStream.range(0, NUMBERS).mapToObj(String::valueOf));
        TypedColumn.createTables(warehouse);
      }
      all = started;
    }
    return all;
  }

  static Stream<Warehouse> sparks() throws IOException, SQLException {
    return all().stream().filter(Warehouse::isSpark);
  }

  /** A path that is deleted with the engine. */
  Path path(String name) {
    return process.home().resolve(name);
  }

  /** Makes a text table of two files, so that more than one task reads it. */
  void load(String table, String columns, Stream<String> rows) throws IOException, SQLException {
    Path folder = Files.createDirectory(process.home().resolve(table));
    List<String> lines = rows.collect(Collectors.toList());
    Files.write(folder.resolve("0"), lines.subList(0, lines.size() / 2));
    Files.write(folder.resolve("1"), lines.subList(lines.size() / 2, lines.size()));
    rows(
        "CREATE EXTERNAL TABLE %s (%s) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' STORED AS"
            + " TEXTFILE LOCATION '%s'",
        table, columns, folder.toUri());
  }

  Engine engine() {
    return process.engine();
  }

  boolean isSpark() {
    return engine().isSpark();
  }

  List<List<String>> rows(String sql, Object... arguments) throws SQLException {
    return process.run(arguments.length == 0 ? sql : String.format(sql, arguments)).values();
  }

  /** The only row of a query, with its values joined by {@code |}. */
  String row(String sql, Object... arguments) throws SQLException {
    List<List<String>> rows = rows(sql, arguments);
    assertEquals(1, rows.size(), sql);
    return String.join("|", rows.get(0));
  }

  /** The only row of a query that runs with a setting changed. */
  String rowWith(String setting, String value, String usual, String sql) throws SQLException {
    rows("SET %s=%s", setting, value);
    try {
      return row(sql);
    } finally {
      rows("SET %s=%s", setting, usual);
    }
  }

  void assertFails(String expected, String sql) throws IOException {
    assertFails(expected, () -> rows(sql));
  }

  void assertFails(String expected, Executable statements) throws IOException {
    int logged = process.log().length();
    String message = assertThrows(SQLException.class, statements).getMessage();
    // MapReduce leaves the reason for a task's failure in its log.
    String told = message.endsWith("MapRedTask") ? process.log().substring(logged) : message;
    assertTrue(told.contains(expected), message);
  }

  @Override
  public String toString() {
    return engine().toString();
  }
}
