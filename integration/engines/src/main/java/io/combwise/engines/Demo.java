package io.combwise.engines;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Starts Hive with both hooks, loads a directory of CSV files as tables, and gives a prompt. The
 * arguments are that directory and the path of the {@code combwise} command.
 */
public final class Demo {
  /** A column gets the first of these that keeps all its values as they are written. */
  private static final String[] TYPES = {
    "bigint", "decimal(18,2)", "double", "date", "timestamp", "boolean", "string"
  };

  private Demo() {}

  public static void main(String[] arguments)
      throws IOException, InterruptedException, SQLException {
    System.err.println("Starting Hive 4.1 ...");
    // It outlives Hive, so that it can be read afterwards. The next demo replaces it.
    Path catalog = EngineProcess.BUILD.resolve("demo/catalog.db");
    EngineProcess.deleteTree(catalog.getParent());
    HiveOptions options = new HiveOptions().named("demo").hooks(catalog);
    options.jvm("-Xmx2g", "-XX:TieredStopAtLevel=1");
    try (EngineProcess hive = new EngineProcess(Engine.HIVE_4_1, options);
        DirectoryStream<Path> files = Files.newDirectoryStream(Paths.get(arguments[0]), "*.csv")) {
      Set<String> tables = new TreeSet<>();
      for (Path file : files) {
        String table = file.getFileName().toString().replaceFirst("\\.csv$", "");
        System.err.println("Loading " + table + " ...");
        load(hive, table, file);
        tables.add(table);
      }
      String example =
          String.format(
              "SELECT name, type, c.nulls, `distinct`, min, max%n"
                  + "FROM (SELECT inline(cw_profile_table(struct(*), '%s')) FROM %1$s) c",
              tables.iterator().next());
      System.out.printf("%n%s;%n%n", example);
      Prompt.print(hive.run(example));
      System.err.printf(
          "%nTables: %s. End a statement with a semicolon; quit; leaves.%n",
          String.join(", ", tables));
      System.err.printf(
          "The hooks record every change in %s. To look, in another terminal:%n"
              + "  '%s' catalog show default.orders --catalog '%1$s'%n",
          catalog, arguments[1]);
      Prompt.serve(hive);
      // Lets the hook publish the last statement.
      hive.shutDown();
    }
  }

  private static void load(EngineProcess hive, String table, Path file)
      throws IOException, SQLException {
    Path folder = Files.createDirectory(hive.home().resolve(table));
    List<String> lines = Files.readAllLines(file);
    Files.write(folder.resolve("rows"), lines.subList(1, lines.size()));
    List<String> columns =
        Arrays.stream(lines.get(0).split(","))
            .map(name -> "`" + name + "`")
            .collect(Collectors.toList());
    hive.run(
        String.format(
            "CREATE EXTERNAL TABLE csv (%s string) ROW FORMAT SERDE"
                + " 'org.apache.hadoop.hive.serde2.OpenCSVSerde' LOCATION '%s'",
            String.join(" string, ", columns), folder.toUri()));

    StringJoiner checks = new StringJoiner(", ", "SELECT ", " FROM csv");
    for (String column : columns) {
      for (String type : TYPES) {
        checks.add(
            String.format(
                "min(%s = '' OR lower(CAST(CAST(%1$s AS %s) AS string)) <=> lower(%1$s))",
                column, type));
      }
    }
    List<String> fits = hive.run(checks.toString()).values().get(0);
    StringJoiner casts = new StringJoiner(", ");
    for (int at = 0; at < columns.size(); at++) {
      String type = TYPES[fits.subList(at * TYPES.length, fits.size()).indexOf("true")];
      casts.add(String.format("CAST(nullif(%s, '') AS %s) AS %1$s", columns.get(at), type));
    }
    hive.run(String.format("CREATE TABLE `%s` STORED AS ORC AS SELECT %s FROM csv", table, casts));
    hive.run("DROP TABLE csv");
  }
}
