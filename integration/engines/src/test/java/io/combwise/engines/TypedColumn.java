package io.combwise.engines;

import java.io.IOException;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.Locale;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A column of each scalar type: its extremes, then seeded random values, with nulls between. */
enum TypedColumn {
  BOOLEANS("boolean", "false", "true", random -> random.nextBoolean()),
  TINYINTS("tinyint", "-128", "127", random -> random.nextInt(100)),
  SMALLINTS("smallint", "-32768", "32767", random -> random.nextInt(900) - 400),
  INTS("int", "-2147483648", "2147483647", random -> random.nextInt(5000)),
  BIGINTS("bigint", "-9223372036854775807", "9223372036854775807", random -> random.nextLong() / 2),
  FLOATS("float", "-1.5E30", "3.25E31", random -> random.nextFloat()),
  DOUBLES("double", "-1.0E100", "7.5E101", random -> random.nextGaussian()),
  PRICES(
      "decimal(7,2)",
      "-99999.99",
      "99999.99",
      random -> BigDecimal.valueOf(random.nextInt(900), 1)),
  LONG_DECIMALS(
      "decimal(18,4)",
      "-99999999999999.9999",
      "10000000000000",
      random -> BigDecimal.valueOf(random.nextInt(), 4)),
  WHOLE_DECIMALS(
      "decimal(38,0)",
      "-99999999999999999999999999999999999999",
      "12345678901234567890123456789012345678",
      random -> random.nextLong()),
  FINE_DECIMALS(
      "decimal(38,30)",
      "-0.000000000000000000000000000001",
      "99999999.999999999999999999999999999999",
      random -> BigDecimal.valueOf(random.nextInt(99999), 3)),
  STRINGS("string", "", "\ud83d\udc1d", random -> "S\u00e3o " + random.nextInt(50)),
  VARCHARS("varchar(9)", " a", "z ", random -> "k" + random.nextInt(70)),
  DATES(
      "date",
      "0001-01-01",
      "9999-12-31",
      random -> LocalDate.of(1200 + random.nextInt(900), 11, 4)),
  TIMESTAMPS(
      "timestamp",
      "0001-01-01 00:00:00",
      "9999-12-31 23:59:59.999999",
      random -> (1200 + random.nextInt(900)) + "-12-31 23:59:5" + random.nextInt(10) + ".25");

  static final int ROWS = 2000;

  final String type;
  private final String least;
  private final String greatest;
  private final Function<Random, Object> values;

  TypedColumn(String type, String least, String greatest, Function<Random, Object> values) {
    this.type = type;
    this.least = least;
    this.greatest = greatest;
    this.values = values;
  }

  String column() {
    return name().toLowerCase(Locale.ROOT);
  }

  boolean isNumeric() {
    return type.matches(".*int|float|double|decimal.*");
  }

  private String value(int row, Random random) {
    if (row < 2) {
      return row == 0 ? least : greatest;
    }
    return random.nextInt(10) == 0 ? "\\N" : values.apply(random).toString();
  }

  static String each(Function<TypedColumn, String> sql) {
    return Arrays.stream(values()).map(sql).collect(Collectors.joining(", "));
  }

  /** Makes the view {@code typed}. Casts from text give every engine the same values. */
  static void createTables(Warehouse warehouse) throws IOException, SQLException {
    Random random = new Random(7);
    warehouse.load(
        "spelled",
        each(column -> column.column() + " string"),
        IntStream.range(0, ROWS)
            .mapToObj(
                row ->
                    Arrays.stream(values())
                        .map(column -> column.value(row, random))
                        .collect(Collectors.joining("|"))));
    warehouse.rows(
        "CREATE VIEW typed AS SELECT %s FROM spelled",
        each(column -> String.format("CAST(%s AS %s) AS %1$s", column.column(), column.type)));
  }
}
