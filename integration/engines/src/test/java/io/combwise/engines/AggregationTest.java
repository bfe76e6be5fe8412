package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.sql.SQLException;

/** The ways in which the engines run an aggregate. */
class AggregationTest {
  private static final String VALUE = "if(n % 7 = 0, NULL, n % 1013)";

  /** Counts the groups, and those whose profile equals the built-in figures beside it. */
  private static String agreement(String from, String window) {
    return String.format(
        "SELECT count(*), sum(if(p.nulls = missing AND p.`distinct` = kinds AND CAST(p.max AS int)"
            + " <=> most AND coalesce(abs(p.mean - average), 0) < 1e-9, 1, 0)) FROM (SELECT"
            + " cw_profile(v) %2$s AS p, sum(if(v IS NULL, 1, 0)) %2$s AS missing,"
            + " size(collect_set(v) %2$s) AS kinds, max(v) %2$s AS most, avg(v) %2$s AS average"
            + " FROM %1$s) t",
        from, window);
  }

  private static String groups(int count) {
    return agreement(
        "(SELECT n % " + count + " AS g, " + VALUE + " AS v FROM numbers) s GROUP BY g", "");
  }

  @OnEachEngine
  void aHundredThousandGroupsFitASmallHeap(Warehouse warehouse) throws SQLException {
    assertEquals("100000|100000", warehouse.row(groups(100_000)));
  }

  @OnEachEngine
  void everyEvaluatorModeAgrees(Warehouse warehouse) throws SQLException {
    assertEquals("11|11", warehouse.row(groups(11)));
    if (warehouse.isSpark()) {
      assertEquals(
          "11|11",
          warehouse.rowWith(
              "spark.sql.execution.useObjectHashAggregateExec", "false", "true", groups(11)));
    } else {
      // COMPLETE, then PARTIAL2 between PARTIAL1 and FINAL.
      assertEquals("11|11", warehouse.rowWith("hive.map.aggr", "false", "true", groups(11)));
      assertEquals(
          "11|11", warehouse.rowWith("hive.groupby.skewindata", "true", "false", groups(11)));
    }
  }

  @OnEachEngine
  void aProfileCanStandBesideADistinctAggregate(Warehouse warehouse) throws SQLException {
    assertEquals(
        "1013|1013",
        warehouse.row(
            "SELECT p.`distinct`, d FROM (SELECT cw_profile(n % 1013) AS p, count(DISTINCT n %"
                + " 1013) AS d FROM numbers) t"));
  }

  @OnEachEngine
  void windowsAgree(Warehouse warehouse) throws SQLException {
    String from = "(SELECT n, " + VALUE + " AS v FROM numbers WHERE n < 200) s";
    for (String frame :
        new String[] {"", "ORDER BY n", "ORDER BY n ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING"}) {
      assertEquals(
          "200|200",
          warehouse.row(agreement(from, "OVER (PARTITION BY n % 3 " + frame + ")")),
          frame);
    }
  }

  @OnEachEngine
  void emptyInputGivesAProfileOfNoRows(Warehouse warehouse) throws SQLException {
    warehouse.rows("CREATE TABLE nothing (n int, s binary) STORED AS ORC");
    for (String from : new String[] {"nothing", "numbers WHERE n < 0"}) {
      assertEquals(
          "int|0|0|null|a|0",
          warehouse.row(
              "SELECT p.type, p.`rows`, p.`distinct`, p.min, ps[0].name, cw_describe(s).`rows` FROM"
                  + " (SELECT cw_profile(n) AS p, cw_profile_table(named_struct('a', n)) AS ps,"
                  + " cw_summary(n) AS s FROM %s) t",
              from));
    }
    assertEquals(
        "null|null", warehouse.row("SELECT cw_merge(s), cw_describe(cw_merge(s)) FROM nothing"));
  }

  @OnEachEngine
  void pastItsBudgetAProfileIsAnEstimate(Warehouse warehouse) throws IOException, SQLException {
    String sql =
        "SELECT p.exact, p.`rows`, p.`distinct`, p.bounds.rank_error > 0 FROM (SELECT"
            + " cw_profile(concat('id-', n)) AS p FROM numbers) t";
    assertEquals("true|300000|300000|null", warehouse.row(sql));

    String setting = (warehouse.isSpark() ? "spark." : "") + "combwise.buffer.mib";
    String estimate = warehouse.rowWith(setting, "1", "64", sql);
    assertTrue(estimate.matches("false\\|300000\\|\\d+\\|true"), estimate);
    assertEquals(
        Warehouse.NUMBERS, Double.parseDouble(estimate.split("\\|")[2]), Warehouse.NUMBERS * 0.02);

    warehouse.assertFails(
        setting + " must be a whole number", () -> warehouse.rowWith(setting, "lots", "64", sql));
  }
}
