package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a user is told before a query runs. */
class ArgumentsTest {
  @OnEachEngine
  void wrongArgumentsAreNamed(Warehouse warehouse) throws IOException {
    for (String[] call :
        new String[][] {
          {"cw_profile(n, n)", "cw_profile takes one argument, not 2"},
          {"cw_summary(n, 1)", "cw_summary takes one argument, not 2"},
          {"cw_profile_table(n)", "cw_profile_table takes a struct, such as struct(*)"},
          {"cw_profile_table(*)", "struct(*)"},
          {"cw_overlap(n)", "cw_overlap takes two columns of primitive types, not (int)"},
          {"cw_overlap(n, array(n))", "primitive types, not (int, array<int>)"},
          {
            "cw_compare(n, 'x')", "cw_compare takes two binaries from cw_summary, not (int, string)"
          },
          {"cw_jaro_winkler('x', n)", "cw_jaro_winkler takes two strings, not (string, int)"},
          {"cw_cosine('x')", "cw_cosine takes two strings, not (string)"},
          {"cw_merge(n)", "cw_merge must be a binary from cw_summary, not int"},
          {"cw_describe('x')", "cw_describe must be a binary from cw_summary, not string"}
        }) {
      warehouse.assertFails(call[1], "SELECT " + call[0] + " FROM numbers");
    }
    if (!warehouse.isSpark()) {
      warehouse.assertFails(
          "does not have the columns of typed",
          "SELECT cw_profile_table(struct(*), 'typed') FROM numbers");
      warehouse.assertFails(
          "cannot read the columns of absent",
          "SELECT cw_profile_table(struct(*), 'absent') FROM numbers");
    }
  }

  /** Spark shows no description for any Hive function, so its part is only to run the examples. */
  @Test
  void theExamplesOfDescribeFunctionRun() throws IOException, SQLException {
    Warehouse hive =
        Warehouse.all().stream().filter(each -> !each.isSpark()).findAny().orElse(null);
    assumeTrue(hive != null, "Skipped: no Hive among the engines");
    List<String> examples = new ArrayList<>();
    for (String function :
        "cw_profile cw_profile_table cw_summary cw_merge cw_describe cw_overlap cw_compare cw_jaccard cw_cosine cw_jaro_winkler cw_levenshtein"
            .split(" ")) {
      String text =
          hive.rows("DESCRIBE FUNCTION EXTENDED " + function).stream()
              .map(row -> row.get(0))
              .collect(Collectors.joining("\n"));
      examples.add(text.substring(text.indexOf("  > ") + 4, text.lastIndexOf(';')));
    }
    for (Warehouse warehouse : Warehouse.all()) {
      warehouse.load(
          "orders", "order_date date, total int", Stream.of("2024-01-01|5", "2024-01-02|7"));
      for (String example : examples) {
        assertEquals(example.startsWith("CREATE"), warehouse.rows(example).isEmpty(), example);
      }
    }
  }

  @OnEachEngine
  void theScanOfFilesIsOffUntilAnAdminEnablesIt(Warehouse warehouse) throws Exception {
    String scan = "SELECT cw_scan_profile('numbers')";
    if (warehouse.isSpark()) {
      warehouse.assertFails("use the format combwise_profile", scan);
      return;
    }
    // Before the first call, which is when the server's settings are read.
    warehouse.rows("SET system:hive.semantic.analyzer.hook=io.combwise.hive.ScanHook");
    warehouse.assertFails("off until an admin", scan);
    warehouse.rows("SET system:hive.semantic.analyzer.hook=");
    warehouse.assertFails(
        "off until an admin",
        () ->
            warehouse.rowWith(
                "hive.semantic.analyzer.hook", "io.combwise.hive.ScanHook", "", scan));
  }
}
