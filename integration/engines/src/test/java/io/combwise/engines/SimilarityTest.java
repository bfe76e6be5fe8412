package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;

/** The similarity of strings, a batch and a row at a time. */
class SimilarityTest {
  private static final int ROWS = 6000;

  private static final String VECTORIZED = "hive.vectorized.execution.enabled";
  private static final String[] FUNCTIONS = {
    "cw_jaccard", "cw_cosine", "cw_jaro_winkler", "cw_levenshtein"
  };

  /** Columns, constants, an expression, and columns that repeat through whole batches. */
  private static final String[][] ARGUMENTS = {
    {"a", "b"},
    {"a", "'abé'"},
    {"'b a'", "b"},
    {"upper(a)", "b"},
    {"a", "runs"},
    {"runs", "runs"},
    {"padded", "bounded"},
    {"a", "CAST('ab' AS varchar(9))"},
    {"CAST('ab' AS char(2))", "b"}
  };

  @BeforeAll
  static void createTable() throws IOException, SQLException {
    for (Warehouse warehouse : Warehouse.all()) {
      Random random = new Random(3);
      warehouse.load(
          "pair_lines",
          "n int, a string, b string, runs string",
          IntStream.range(0, ROWS)
              .mapToObj(
                  n ->
                      n
                          + "|"
                          + text(random)
                          + "|"
                          + text(random)
                          + "|"
                          + (n < 1500 ? "ab a" : n < 4500 ? "\\N" : "bé")));
      warehouse.rows(
          "CREATE TABLE pairs STORED AS ORC AS SELECT *, CAST(a AS char(8)) AS padded, CAST(b AS varchar(6)) AS bounded FROM pair_lines");
    }
  }

  private static String text(Random random) {
    StringBuilder text = new StringBuilder();
    random
        .ints(random.nextInt(random.nextInt(10) == 0 ? 150 : 12), 0, 6)
        .forEach(at -> text.append("aab é日".charAt(at)));
    return random.nextInt(10) == 0 ? "\\N" : text.toString();
  }

  @OnEachEngine
  void knownPairs(Warehouse warehouse) throws SQLException {
    assertEquals(
        "0.7|0.8433|0.9611|0.75|0.5|1.0|0.0|null|null",
        warehouse.row(
            "SELECT cw_jaccard('p_promo_sk', 'ss_promo_sk'), round(cw_cosine('p_promo_sk', 'ss_promo_sk'), 4), round(cw_jaro_winkler('MARTHA', 'MARHTA'), 4),"
                + " cw_levenshtein('João', 'Joao'), cw_levenshtein('a😀', 'ab'), cw_jaccard('', ''), cw_cosine('', 'ab'), cw_jaccard('a', NULL), cw_cosine(CAST(NULL AS string), 'a')"));
  }

  /** The filter leaves batches with only some rows selected. */
  @OnEachEngine
  void levenshteinAgreesWithTheBuiltIn(Warehouse warehouse) throws SQLException {
    StringJoiner mismatches = new StringJoiner(", ");
    for (String[] pair : ARGUMENTS) {
      mismatches.add(
          countMismatches(
              String.format("cw_levenshtein(%s, %s)", pair[0], pair[1]),
              builtIn(pair[0], pair[1])));
    }
    for (String absent : new String[] {"NULL", "CAST(NULL AS string)"}) {
      mismatches.add("count(cw_levenshtein(a, " + absent + "))");
    }
    for (String filter : new String[] {"", " WHERE n % 3 = 1"}) {
      String counts = warehouse.row("SELECT " + mismatches + " FROM pairs" + filter);
      assertTrue(counts.matches("0(\\|0)+"), counts);
    }
  }

  private static String builtIn(String a, String b) {
    return String.format(
        "(1 - levenshtein(%1$s, %2$s) / greatest(length(%1$s), length(%2$s), 1))", a, b);
  }

  private static String countMismatches(String ours, String expected) {
    return String.format(
        "sum(if(abs(coalesce(%s, -1) - coalesce(%s, -1)) < 1e-12, 0, 1))", ours, expected);
  }

  @OnEachEngine
  void batchesAndRowsGiveTheSameScores(Warehouse warehouse) throws SQLException {
    List<String> sums = new ArrayList<>();
    // The engines differ on whether a constant's padding counts, but each must agree with itself.
    sums.add("sum(floor(cw_levenshtein(CAST('ab' AS char(9)), b) * 1000))");
    for (String function : FUNCTIONS) {
      for (String[] pair : ARGUMENTS) {
        sums.add(String.format("sum(floor(%s(%s, %s) * n * 1000))", function, pair[0], pair[1]));
      }
    }
    String sql =
        "SELECT " + String.join(", ", sums) + " FROM pairs WHERE cw_jaro_winkler(a, b) > 0.3";
    String scores = warehouse.row(sql);
    assertFalse(scores.contains("null"), scores);
    if (!warehouse.isSpark()) {
      String plan = warehouse.rows("EXPLAIN VECTORIZATION EXPRESSION " + sql).toString();
      assertTrue(plan.contains("Execution mode: vectorized"), plan);
      assertFalse(plan.contains("VectorUDFAdaptor(cw_"), plan);
      for (String function : FUNCTIONS) {
        assertTrue(plan.contains("Columns(" + function + ", col"), plan);
      }
      assertEquals(warehouse.rowWith(VECTORIZED, "false", "true", sql), scores);
    }
  }

  /** Hive 4 moves the columns of a vectorized window, and its own function then fails. */
  @OnEachEngine
  void scoresInsideAWindow(Warehouse warehouse) throws SQLException {
    String window = " OVER (PARTITION BY runs ORDER BY n ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)";
    String sql =
        "SELECT sum(round(best * n * 1000 + 0.123)) FROM (SELECT n, max(%s)"
            + window
            + " AS best FROM pairs) t";
    assertEquals(
        warehouse.rowWith(VECTORIZED, "false", "true", String.format(sql, builtIn("b", "a"))),
        warehouse.row(sql, "cw_levenshtein(b, a)"));
  }

  /** A batch of these takes several native calls. */
  @OnEachEngine
  void longStrings(Warehouse warehouse) throws IOException, SQLException {
    String text = "concat(repeat('x', 6000), n)";
    assertEquals(
        "0",
        warehouse.row(
            "SELECT %s FROM pairs WHERE n < 2000",
            countMismatches("cw_levenshtein(" + text + ", 'x')", "1 / length(" + text + ")")));
    warehouse.assertFails(
        "cw_levenshtein: strings of 400000 and 400000 bytes are too long",
        "SELECT cw_levenshtein(repeat('x', 400000 + n), repeat('y', 400000 + n)) FROM pairs WHERE n < 1");
  }
}
