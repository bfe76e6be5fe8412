package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The format {@code combwise} gives the rows that Spark's own readers give. */
class SparkSourceTest {
  private static final String NESTED =
      "array(ints, NULL) AS list, if(booleans, map(ifnull(strings, ''), array(prices)), NULL) AS"
          + " map, if(ints > 9, named_struct('a b', dates, 'c', array(named_struct('d',"
          + " fine_decimals))), NULL) AS struct, CAST(strings AS binary) AS bytes,"
          + " CAST(timestamps AS timestamp_ntz) AS ntz, make_ym_interval(0, ints % 99) AS months,"
          + " make_dt_interval(0, 0, 0, prices) AS span";

  private static final String[] CONDITIONS = {
    "ints BETWEEN 100 AND 200 OR NOT (smallints < 400)",
    "bigints = 9223372036854775807 OR tinyints IN (-128, 5, NULL)",
    "NOT (ints <=> 7) AND booleans AND prices >= 50.5",
    "floats = -1.5E30F OR doubles > 2.5D OR doubles = double('NaN')",
    "fine_decimals < 0.5 OR whole_decimals = 12345678901234567890123456789012345678",
    "strings LIKE 'S\u00e3o 1%' OR strings IN ('', 'it\\'s \\\\')",
    "varchars = 'z ' OR varchars IS NULL",
    "dates < DATE '1582-10-10'",
    "ntz = TIMESTAMP_NTZ '9999-12-31 23:59:59.999999' OR ntz <= TIMESTAMP_NTZ '1300-01-01 00:00:00'",
    "struct.`a b` > DATE '2000-01-01' AND list[0] > 10",
  };

  @OnEachSpark
  void everyTypeInOrcAndParquet(Warehouse spark) throws SQLException {
    spark.rows("SET spark.sql.parquet.datetimeRebaseModeInWrite=CORRECTED");
    spark.rows("SET spark.sql.parquet.int96RebaseModeInWrite=CORRECTED");
    // Spark's own skipping is not the oracle, and fails on some of the conditions.
    spark.rows("SET spark.sql.orc.filterPushdown=false");
    spark.rows("SET spark.sql.parquet.filterPushdown=false");
    for (String format : Arrays.asList("orc", "parquet")) {
      String table = "every_" + format;
      spark.rows("CREATE TABLE %s USING %s AS SELECT *, %s FROM typed", table, format, NESTED);
      view(spark, "by_path", "combwise", "path '" + spark.path("warehouse/" + table) + "'");
      view(spark, "by_name", "combwise", "path 'hive://default/" + table + "'");
      assertSame(spark, table, "by_path", "true");
      assertSame(spark, table, "by_name", "true");
      for (String condition : CONDITIONS) {
        assertSame(spark, table, "by_path", condition);
      }
    }
    assertSame(
        spark, "every_parquet", "by_path", "timestamps > TIMESTAMP '2000-12-31 23:59:54.25'");
  }

  @OnEachSpark
  void partitionsAndColumnsThatAreNotNeededAreNotRead(Warehouse spark) throws Exception {
    spark.rows(
        "CREATE TABLE parted USING orc PARTITIONED BY (p) AS SELECT n, 'x' || n AS s,"
            + " CASE n % 3 WHEN 0 THEN 'a/b' WHEN 1 THEN 'c' END AS p FROM numbers WHERE n < 900");
    view(spark, "ours", "combwise", "path 'hive://default.parted'");
    assertSame(spark, "parted", "ours", "p IS NULL OR p = 'a/b'");
    spark.rows("INSERT INTO parted VALUES (-1, 'late', 'new')");
    assertEquals("late", spark.row("SELECT s FROM ours WHERE p = 'new'"));
    try (Stream<Path> files = Files.list(spark.path("warehouse/parted/p=c"))) {
      Files.write(files.filter(it -> it.toString().endsWith(".orc")).findAny().get(), new byte[9]);
    }
    assertEquals("300", spark.row("SELECT count(*) FROM ours WHERE p = 'a/b'"));
    spark.assertFails("p=c", "SELECT count(*) FROM ours");
    String plan = spark.row("EXPLAIN SELECT s FROM ours WHERE p = 'a/b' AND n + 1 > 5");
    assertTrue(plan.contains("`p` = 'a/b'") && plan.contains("ColumnarToRow"), plan);
    assertFalse(spark.row("EXPLAIN SELECT s FROM ours").contains("n#"));
  }

  @OnEachSpark
  void aTextTableIsReadByItsSerDe(Warehouse spark) throws SQLException {
    view(spark, "ours", "combwise", "path 'hive://default/spelled'");
    assertSame(spark, "spelled", "ours", "true");
    view(spark, "ours", "combwise", "path 'hive://default/numbers', `where` 'n >= 10'");
    assertEquals(Warehouse.NUMBERS - 10 + "|10", spark.row("SELECT count(*), min(n) FROM ours"));
    assertEquals(1, spark.rows("SELECT * FROM ours LIMIT 1").size());
  }

  @OnEachSpark
  void textKeepsItsTypesWhenPartitionsAreRuledOut(Warehouse spark) throws Exception {
    for (String[] part : new String[][] {{"a", "x7"}, {"b", "12"}}) {
      Path folder = Files.createDirectories(spark.path("codes/p=" + part[0]));
      Files.write(folder.resolve("0.csv"), Arrays.asList("n,code", "1," + part[1]));
    }
    view(spark, "ours", "combwise", "path '" + spark.path("codes") + "'");
    assertEquals("12|string", spark.row("SELECT code, typeof(code) FROM ours WHERE p = 'b'"));
  }

  @OnEachSpark
  void whatCannotBeReadRightIsRefused(Warehouse spark) throws Exception {
    spark.rows("CREATE TABLE defaults (n int DEFAULT 5) USING orc");
    spark.rows(
        "CREATE TABLE acid (n int) CLUSTERED BY (n) INTO 1 BUCKETS STORED AS ORC TBLPROPERTIES ('transactional'='true')");
    spark.rows("CREATE TABLE sink (n int) USING parquet");
    Files.createDirectories(spark.path("warehouse/sink/_spark_metadata"));
    String[][] refusals = {
      {"path 'hive://default/sink'", "is a stream's sink"},
      {"path '" + spark.path("warehouse/sink") + "'", "a Spark streaming table"},
      {"path 'hive://default/typed'", "default.typed is a view"},
      {"path 'hive://default/defaults'", "has columns with defaults"},
      {"path 'hive://default/acid'", "is transactional"},
      {"path 'hive://default/numbers', columns 'm'", "has no column m"},
      {"path 'hive://default/numbers', colums 'n'", "the option colums: there is no such option"},
      {"path 'no/such'", "no/such: No such file or directory"},
    };
    for (String[] refusal : refusals) {
      spark.assertFails(refusal[1], () -> view(spark, "ours", "combwise", refusal[0]));
    }
  }

  static void view(Warehouse spark, String name, String format, String options)
      throws SQLException {
    spark.rows("CREATE OR REPLACE TEMPORARY VIEW %s USING %s OPTIONS (%s)", name, format, options);
  }

  private static void assertSame(Warehouse spark, String theirs, String ours, String condition)
      throws SQLException {
    String columns =
        spark.rows("SHOW COLUMNS IN " + theirs).stream()
            .map(column -> "CAST(" + column.get(0) + " AS string)")
            .collect(Collectors.joining(", "));
    String query = "SELECT %s FROM %s WHERE %s";
    List<String> expected = sorted(spark.rows(query, columns, theirs, condition));
    List<String> actual = sorted(spark.rows(query, columns, ours, condition));
    assertFalse(expected.isEmpty(), condition);
    assertEquals(expected.size(), actual.size(), ours + " where " + condition);
    for (int at = 0; at < expected.size(); at++) {
      assertEquals(expected.get(at), actual.get(at), theirs + " as " + ours);
    }
  }

  private static List<String> sorted(List<List<String>> rows) {
    return rows.stream().map(List::toString).sorted().collect(Collectors.toList());
  }
}
