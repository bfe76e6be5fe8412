package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** Every type, against the engine's own aggregates. */
class TypesTest {
  @OnEachEngine
  void scalarsAgreeWithBuiltInAggregates(Warehouse warehouse) throws SQLException {
    assertAgrees(warehouse, "typed");
    // Hive reads each format into objects of its own.
    for (String format : warehouse.isSpark() ? new String[0] : new String[] {"orc", "textfile"}) {
      warehouse.rows("CREATE TABLE typed_%s STORED AS %1$s AS SELECT * FROM typed", format);
      assertAgrees(warehouse, "typed_" + format);
    }
  }

  private static void assertAgrees(Warehouse warehouse, String table) throws SQLException {
    List<String> builtIn =
        warehouse
            .rows("SELECT %s FROM %s", TypedColumn.each(TypesTest::builtInFigures), table)
            .get(0);
    List<String> ours =
        warehouse
            .rows(
                "SELECT %s FROM (SELECT %s FROM %s) t",
                TypedColumn.each(TypesTest::ourFigures),
                TypedColumn.each(
                    column -> String.format("cw_profile(%s) AS %1$s", column.column())),
                table)
            .get(0);
    int figures = 6;
    for (TypedColumn column : TypedColumn.values()) {
      int at = column.ordinal() * figures;
      String place = table + "." + column.column();
      assertEquals(builtIn.subList(at, at + 4), ours.subList(at, at + 4), place);
      for (int moment = at + 4; moment < at + figures; moment++) {
        double expected = Double.parseDouble(builtIn.get(moment));
        assertEquals(
            expected, Double.parseDouble(ours.get(moment)), Math.abs(expected) * 1e-6, place);
      }
    }
  }

  private static String builtInFigures(TypedColumn column) {
    // Through concat, because Hive 3.1 casts a decimal of over 20 whole digits to null.
    String moments =
        column.isNumeric()
            ? "avg(CAST(concat(%1$s, '') AS double)), stddev_samp(CAST(concat(%1$s, '') AS double))"
            : "0, 0";
    return String.format(
        "count(*) - count(%1$s), count(DISTINCT %1$s), concat(min(%1$s), ''), concat(max(%1$s),"
            + " ''), "
            + moments,
        column.column());
  }

  private static String ourFigures(TypedColumn column) {
    String moments = column.isNumeric() ? "%1$s.mean, %1$s.stddev" : "0, 0";
    return String.format(
        "%1$s.nulls, %1$s.`distinct`, concat(CAST(%1$s.min AS %2$s), ''), concat(CAST(%1$s.max AS"
            + " %2$s), ''), "
            + moments,
        column.column(),
        column.type);
  }

  @OnEachEngine
  void timesAreAsWrittenWhateverTheZone(Warehouse warehouse) throws SQLException {
    for (String[] time :
        new String[][] {
          {"date", "0001-01-01", "1582-10-04"},
          {"date", "1582-10-15", "2018-11-04"},
          {"timestamp", "0001-01-01 00:00:00", "1582-10-04 23:59:59.5"},
          {"timestamp", "1969-12-31 23:59:59.5", "9999-12-31 23:59:59.999999"}
        }) {
      String column = String.format("CAST(if(n = 0, '%2$s', '%3$s') AS %1$s)", (Object[]) time);
      assertEquals(String.join("|", time), range(warehouse, column));
    }
  }

  @OnEachEngine
  void binaryVoidAndIntervals(Warehouse warehouse) throws SQLException {
    assertEquals("binary|00ff|7a", range(warehouse, "unhex(if(n = 0, '00FF', '7A'))"));
    assertEquals("void|null|null", range(warehouse, "NULL"));
    assertEquals(
        "interval_year_month|-1-2|3-0",
        range(warehouse, "if(n = 0, INTERVAL '-1-2' YEAR TO MONTH, INTERVAL '3-0' YEAR TO MONTH)"));
    assertEquals(
        "interval_day_time|-0 00:00:01.5|2 03:04:05",
        range(
            warehouse,
            "if(n = 0, INTERVAL '-0 0:0:1.5' DAY TO SECOND, INTERVAL '2 3:4:5' DAY TO SECOND)"));
  }

  @OnEachEngine
  void whatOnlyOneHostHas(Warehouse warehouse) throws SQLException {
    if (warehouse.isSpark()) {
      assertEquals(
          "2020-06-01 12:00:00",
          warehouse.rowWith(
              "spark.sql.session.timeZone",
              "Asia/Tokyo",
              "America/Sao_Paulo",
              "SELECT cw_profile(CAST(concat('2020-06-01 12:00:0', n) AS timestamp)).min FROM"
                  + " numbers WHERE n < 2"));
      return;
    }
    assertEquals("char(5)|a|b c", range(warehouse, "CAST(if(n = 0, 'a', 'b c') AS char(5))"));
    assertEquals(
        "timestamp with local time zone|2020-06-01 10:00:00 UTC|2020-06-01 10:00:01 UTC",
        range(
            warehouse,
            "CAST(concat('2020-06-01 12:00:0', n, ' +02:00') AS timestamp with local time zone)"));
    assertEquals(
        "timestamp|2020-01-01 00:00:00.000000001|2020-01-01 00:00:01.000000001",
        range(warehouse, "CAST(concat('2020-01-01 00:00:0', n, '.000000001') AS timestamp)"));
    assertEquals(
        "value[tag 0] 5 5 8; value[tag 1] 5 1 x", paths(warehouse, "create_union(n % 2, n, 'x')"));
  }

  @OnEachEngine
  void nestedValuesAreProfiledByPath(Warehouse warehouse) throws SQLException {
    assertEquals("value[] 4 11 100", paths(warehouse, "array(n, if(n < 4, NULL, 100))"));
    assertEquals(
        "value[key] 0 3 k2; value[value] 0 null null; value[value][] 0 10 4.5",
        paths(warehouse, "map(concat('k', n % 3), array(n * 0.5))"));
    assertEquals(
        "value.a 0 10 9; value.`b c` 0 null null; value.`b c`.d 3 1 x",
        paths(warehouse, "named_struct('a', n, 'b c', named_struct('d', if(n < 3, NULL, 'x')))"));
  }

  @OnEachEngine
  void aTableProfileHasEveryColumnUnderItsName(Warehouse warehouse) throws SQLException {
    List<List<String>> profiles =
        warehouse.rows(
            "SELECT c.name, c.`rows` - c.nulls FROM (SELECT inline(cw_profile_table(struct(*),"
                + " 'typed')) FROM typed) c");
    List<String> counts =
        warehouse
            .rows(
                "SELECT %s FROM typed",
                TypedColumn.each(column -> "count(" + column.column() + ")"))
            .get(0);
    assertEquals(
        Arrays.stream(TypedColumn.values())
            .map(column -> Arrays.asList(column.column(), counts.get(column.ordinal())))
            .collect(Collectors.toList()),
        profiles);
  }

  private static String range(Warehouse warehouse, String column) throws SQLException {
    return warehouse.row(
        "SELECT p.type, p.min, p.max FROM (SELECT cw_profile(%s) AS p FROM numbers WHERE n < 2) t",
        column);
  }

  /** The name, nulls, distinct count and maximum of each path, over ten rows. */
  private static String paths(Warehouse warehouse, String column) throws SQLException {
    return warehouse
        .rows(
            "SELECT c.name, c.nulls, c.`distinct`, c.max FROM (SELECT inline(cw_profile(%s).nested)"
                + " FROM numbers WHERE n < 10) c",
            column)
        .stream()
        .map(row -> String.join(" ", row))
        .collect(Collectors.joining("; "));
  }
}
