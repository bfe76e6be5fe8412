package io.combwise.engines;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** Reads statements from standard input, runs them and prints their results. */
final class Prompt {
  private Prompt() {}

  static void serve(EngineProcess engine) throws IOException {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    StringBuilder typed = new StringBuilder();
    while (true) {
      System.err.print(typed.toString().trim().isEmpty() ? "sql> " : "  -> ");
      String line = input.readLine();
      typed.append(line == null ? ";" : line).append('\n');
      for (String sql : Script.takeComplete(typed)) {
        if (sql.matches("(?i)quit|exit")) {
          return;
        }
        try {
          long start = System.nanoTime();
          print(engine.run(sql));
          System.err.printf("(%.1f s)%n", (System.nanoTime() - start) / 1e9);
        } catch (SQLException e) {
          System.err.println(e.getMessage());
        }
      }
      if (line == null) {
        System.err.println();
        return;
      }
    }
  }

  static void print(Rows rows) {
    if (rows.columns().isEmpty()) {
      return;
    }
    List<List<String>> lines = new ArrayList<>();
    lines.add(rows.columns());
    for (List<String> row : rows.values()) {
      // A control character in a value must not drive the terminal.
      lines.add(
          row.stream()
              .map(value -> value == null ? "NULL" : value.replaceAll("\\p{Cc}", " "))
              .collect(Collectors.toList()));
    }
    StringJoiner format = new StringJoiner("  ", "", "%n");
    for (int at = 0; at < rows.columns().size() - 1; at++) {
      int column = at;
      format.add(
          "%-"
              + lines.stream().mapToInt(line -> line.get(column).length()).reduce(1, Math::max)
              + "s");
    }
    format.add("%s");
    lines.forEach(line -> System.out.printf(format.toString(), line.toArray()));
  }
}
