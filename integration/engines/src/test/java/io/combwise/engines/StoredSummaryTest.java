package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Summaries that are stored, read back and merged. */
class StoredSummaryTest {
  @OnEachEngine
  void storedSummariesMergeIntoTheProfileOfTheWhole(Warehouse warehouse) throws SQLException {
    // The groups differ in size, so the engine's reused arrays hold stale bytes.
    warehouse.rows(
        "CREATE TABLE parts STORED AS ORC AS SELECT cw_summary(n % 5000) AS s FROM numbers GROUP BY"
            + " length(CAST(n AS string))");
    assertEquals(
        warehouse.row("SELECT cw_profile(n % 5000) FROM numbers"),
        warehouse.row(
            "SELECT cw_describe(cw_merge(s)) FROM (SELECT s FROM parts UNION ALL SELECT CAST(NULL"
                + " AS binary) AS s) t"));
  }

  /**
   * Equal values must meet as equal: merging adds rows, but no distinct value and no new extreme.
   */
  @Test
  void aSummaryFromAnyEngineMergesInEveryOther() throws IOException, SQLException {
    List<String> summaries = new ArrayList<>();
    for (Warehouse warehouse : Warehouse.all()) {
      summaries.add(
          warehouse.row(
              "SELECT hex(cw_summary(named_struct(%s))) FROM typed",
              TypedColumn.each(column -> String.format("'%s', %1$s", column.column()))));
    }
    String figures =
        "SELECT c.name, c.`rows` DIV %d, c.nulls DIV %1$d, c.`distinct`, c.min, c.max FROM (SELECT"
            + " inline(%s.nested) FROM %s) c";
    for (Warehouse warehouse : Warehouse.all()) {
      warehouse.load("exchanged", "s string", summaries.stream());
      List<List<String>> merged =
          warehouse.rows(figures, summaries.size(), "cw_describe(cw_merge(unhex(s)))", "exchanged");
      assertEquals(TypedColumn.values().length, merged.size());
      warehouse.load("first_only", "s string", summaries.stream().limit(1));
      assertEquals(
          warehouse.rows(figures, 1, "cw_describe(unhex(s))", "first_only"),
          merged,
          warehouse.toString());
    }
  }

  @OnEachEngine
  void badSummariesAreRefusedAndTheEngineLives(Warehouse warehouse)
      throws IOException, SQLException {
    String whole = warehouse.row("SELECT hex(cw_summary(n)) FROM numbers WHERE n < 50");
    for (String bad : new String[] {"68656C6C6F", whole.substring(0, whole.length() - 6)}) {
      String from = "(unhex(if(n = 0, '" + whole + "', '" + bad + "'))) FROM numbers WHERE n < 2";
      warehouse.assertFails("cw_describe: ", "SELECT cw_describe" + from);
      warehouse.assertFails("cw_merge: ", "SELECT cw_merge" + from);
    }
    warehouse.assertFails(
        "cw_merge: ", "SELECT cw_merge(unhex(concat('00', n))) FROM numbers WHERE n = 10");
    String dates = warehouse.row("SELECT hex(cw_summary(dates)) FROM typed WHERE ints < 0");
    warehouse.assertFails(
        "no type holds both",
        "SELECT cw_merge(unhex(if(n = 0, '"
            + whole
            + "', '"
            + dates
            + "'))) FROM numbers WHERE n < 2");
    assertEquals("50", warehouse.row("SELECT cw_describe(unhex('%s')).`distinct`", whole));
  }
}
