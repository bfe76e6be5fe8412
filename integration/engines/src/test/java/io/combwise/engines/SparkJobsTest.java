package io.combwise.engines;

import static io.combwise.engines.SparkSourceTest.view;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The formats {@code combwise_profile} and {@code combwise_joins}. */
class SparkJobsTest {
  @OnEachSpark
  void theProfileAgreesWithSparksAggregates(Warehouse spark) throws SQLException {
    spark.rows("CREATE TABLE profiled USING orc AS SELECT /*+ REPARTITION(9) */ * FROM typed");
    view(spark, "profile", "combwise_profile", "path 'hive://default/profiled'");
    assertEquals(
        spark.row(
            "SELECT %s FROM profiled",
            TypedColumn.each(
                it ->
                    String.format(
                        "'%s', count(*), count(%1$s), size(collect_set(%1$s))", it.column()))),
        spark.rows("SELECT name, rows, rows - nulls, `distinct` FROM profile").stream()
            .map(row -> String.join("|", row))
            .reduce((a, b) -> a + "|" + b)
            .get());
    String figures = "name, type, min, max, quantiles, histogram, top, shapes, exact";
    assertEquals(
        spark.rows(
            "SELECT %s FROM (SELECT inline(cw_profile_table(struct(*))) FROM profiled) WHERE name"
                + " <> 'varchars'",
            figures),
        spark.rows("SELECT %s FROM profile WHERE name <> 'varchars'", figures));
  }

  @OnEachSpark
  void columnsAndRowsCanBeChosen(Warehouse spark) throws SQLException {
    spark.rows("CREATE TABLE chosen USING parquet AS SELECT n, array(n, 1) AS a FROM numbers");
    String path = "path '" + spark.path("warehouse/chosen") + "'";
    view(spark, "profile", "combwise_profile", path + ", columns 'A, n', `where` 'n < 10'");
    assertEquals(
        "[[chosen, a, 10], [chosen, a[], 20], [chosen, n, 10]]",
        spark.rows("SELECT `table`, name, rows FROM profile").toString());
    view(spark, "profile", "combwise_profile", path + ", columns 'n', `where` 'n < 0'");
    assertEquals("0|0", spark.row("SELECT rows, `distinct` FROM profile"));
  }

  @OnEachSpark
  void joinsAreFoundOnTheClusterAndFromSavedSummaries(Warehouse spark) throws Exception {
    spark.rows("CREATE DATABASE shop");
    table(spark, "customers", "n AS customer_id, 'c' || n AS name FROM numbers");
    table(spark, "lines", "n DIV 4 AS order_no, n % 4 AS line_no FROM numbers WHERE n < 4000");
    table(
        spark,
        "returns",
        "n % 500 * 577 AS customer_id, n % 700 AS order_no, n % 3 AS line_no FROM numbers WHERE"
            + " n < 1500");
    String keys =
        "SELECT left.columns, right.table, shared FROM joins WHERE foreign_key ORDER BY 2";
    String expected =
        "[[[customer_id], shop.customers, 500], [[order_no, line_no], shop.lines, 1500]]";
    // The smaller budget makes a sketch of the customers, so that the tasks must search them again.
    for (String mib : Arrays.asList("1", "64")) {
      spark.rows("SET spark.combwise.buffer.mib=" + mib);
      view(spark, "joins", "combwise_joins", "path 'hive://shop'");
      assertEquals(
          expected,
          spark.rows(keys.replace("left.columns", "CAST(left.columns AS string)")).toString());
    }

    Path saved = spark.path("saved here");
    view(spark, "profile", "combwise_profile", "path 'hive://shop', save '" + saved + "'");
    assertEquals(
        PosixFilePermissions.fromString("rw-------"),
        Files.getPosixFilePermissions(saved.resolve("shop.db/customers.cws")));
    JsonNode best = command("joins", "--warehouse", saved.toString()).get("joins").get(0);
    assertEquals(
        spark.row("SELECT sql, jaccard FROM joins WHERE right.table = 'shop.customers' LIMIT 1"),
        best.get("sql").asText() + "|" + best.get("jaccard").asDouble());
    assertTrue(best.get("exact").asBoolean());
  }

  private static void table(Warehouse spark, String name, String select) throws SQLException {
    spark.rows("CREATE TABLE shop.%s USING orc AS SELECT /*+ REPARTITION(6) */ %s", name, select);
  }

  private static JsonNode command(String... arguments) throws Exception {
    List<String> command = new ArrayList<>(Arrays.asList(arguments));
    command.add(0, Combwise.BINARIES.resolve("combwise").toString());
    command.addAll(Arrays.asList("--format", "json"));
    Combwise run = new Combwise(new ProcessBuilder(command));
    assertEquals(0, run.status, run.errors);
    return new ObjectMapper().readTree(run.output);
  }
}
