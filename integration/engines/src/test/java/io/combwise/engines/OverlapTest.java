package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.sql.SQLException;

/** The overlap of two columns, and of two summaries. */
class OverlapTest {
  private static final String PAIRS =
      "(SELECT n % 2 AS part, if(n % 7 = 0, NULL, n % 500) AS a, if(n % 11 = 0, NULL, CAST(n % 600 * 3 AS string)) AS b FROM numbers WHERE n < 5000) pairs";

  @OnEachEngine
  void figuresAgreeWithAJoin(Warehouse warehouse) throws SQLException {
    String joined =
        warehouse.row(
            "SELECT round(count(x + y) / count(*), 9), round(2 * count(x + y) / (count(x) + count(y)), 9), round(sum(x + 0 * y) / sum(x), 9), round(sum(y + 0 * x) / sum(y), 9), count(x + y), count(x), count(y), true, true"
                + " FROM (SELECT CAST(a AS string) AS a, count(*) AS x FROM %1$s WHERE a IS NOT NULL GROUP BY a) l"
                + " FULL JOIN (SELECT b, count(*) AS y FROM %1$s WHERE b IS NOT NULL GROUP BY b) r ON a = b",
            PAIRS);
    for (String call :
        new String[] {"cw_overlap(a, b)", "cw_compare(cw_summary(a), cw_summary(b))"}) {
      assertEquals(
          joined,
          warehouse.row(
              "SELECT round(o.jaccard, 9), round(o.dice, 9), round(o.left_in_right, 9), round(o.right_in_left, 9), o.shared, o.left_distinct, o.right_distinct, o.exact, o.bounds.dice.low IS NULL FROM (SELECT %s AS o FROM %s) t",
              call, PAIRS));
    }
  }

  @OnEachEngine
  void groupsEmptyInputAndNulls(Warehouse warehouse) throws SQLException {
    assertEquals(
        "[[0, 0, 250], [1, 0, 250]]",
        warehouse
            .rows(
                "SELECT part, cw_overlap(a, a + 1).shared, cw_overlap(a, a).shared FROM %s GROUP BY part ORDER BY part",
                PAIRS)
            .toString());
    assertEquals(
        "0.0|0|true",
        warehouse.row(
            "SELECT cw_overlap(n, n).jaccard, cw_overlap(n, NULL).shared, cw_compare(cw_summary(n), NULL).dice IS NULL FROM numbers WHERE n < 0"));
  }

  @OnEachEngine
  void pastTheBudgetTheBoundsHoldTheTruth(Warehouse warehouse) throws SQLException {
    String budget = (warehouse.isSpark() ? "spark." : "") + "combwise.buffer.mib";
    assertEquals(
        "false|true|true",
        warehouse.rowWith(
            budget,
            "1",
            "64",
            "SELECT o.exact, 0.5 BETWEEN o.bounds.jaccard.low AND o.bounds.jaccard.high, abs(o.left_in_right - 2 / 3) < 0.05"
                + " FROM (SELECT cw_overlap(concat('key ', n), concat('key ', n + 100000)) AS o FROM numbers) t"));
  }

  @OnEachEngine
  void aSummaryThatCannotBeComparedIsNamed(Warehouse warehouse) throws IOException {
    String from = " FROM numbers WHERE n < 2";
    warehouse.assertFails(
        "cw_compare: the second argument: the values of array<int> cannot be compared",
        "SELECT cw_compare(cw_summary(n), cw_summary(array(n)))" + from);
    warehouse.assertFails(
        "cw_compare: the first argument: ", "SELECT cw_compare(unhex('00'), cw_summary(n))" + from);
  }
}
