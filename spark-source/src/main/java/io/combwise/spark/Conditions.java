package io.combwise.spark;

import io.combwise.bindings.ScanTable;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.sources.And;
import org.apache.spark.sql.sources.EqualNullSafe;
import org.apache.spark.sql.sources.EqualTo;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.sources.GreaterThan;
import org.apache.spark.sql.sources.GreaterThanOrEqual;
import org.apache.spark.sql.sources.In;
import org.apache.spark.sql.sources.IsNotNull;
import org.apache.spark.sql.sources.IsNull;
import org.apache.spark.sql.sources.LessThan;
import org.apache.spark.sql.sources.LessThanOrEqual;
import org.apache.spark.sql.sources.Not;
import org.apache.spark.sql.sources.Or;
import org.apache.spark.sql.sources.StringStartsWith;

/** Writes Spark's filters as HiveQL that is true for exactly the same rows. */
final class Conditions {
  private static final DateTimeFormatter TIMESTAMP =
      DateTimeFormatter.ofPattern("'TIMESTAMP '''uuuu-MM-dd HH:mm:ss.SSSSSS''");

  /** By the name that a filter has for each. */
  private final Map<String, ScanTable.Column> columns = new HashMap<>();

  /** A filter that cannot be written. */
  private static final class Unwritable extends Exception {
    private static final long serialVersionUID = 1L;
  }

  Conditions(List<ScanTable.Column> all) {
    for (ScanTable.Column column : all) {
      columns.put(quoted(column.name), column);
      if (column.name.matches("\\w+")) {
        columns.put(column.name, column);
      }
    }
  }

  static String quoted(String name) {
    return "`" + name.replace("`", "``") + "`";
  }

  /** Null if there is no such condition. */
  String of(Filter filter) {
    try {
      return write(filter);
    } catch (Unwritable e) {
      return null;
    }
  }

  private String write(Filter filter) throws Unwritable {
    if (filter instanceof And) {
      return "(" + write(((And) filter).left()) + " AND " + write(((And) filter).right()) + ")";
    } else if (filter instanceof Or) {
      return "(" + write(((Or) filter).left()) + " OR " + write(((Or) filter).right()) + ")";
    } else if (filter instanceof Not) {
      return "(NOT (" + write(((Not) filter).child()) + "))";
    }
    String[] names = filter.references();
    ScanTable.Column column = names.length == 1 ? columns.get(names[0]) : null;
    // Hive ignores the spaces at the end of a constant that is compared with a char.
    if (column == null || column.hiveType.startsWith("char")) {
      throw new Unwritable();
    }
    return test(quoted(column.name), filter);
  }

  private static String test(String column, Filter filter) throws Unwritable {
    if (filter instanceof IsNull || filter instanceof IsNotNull) {
      return column + (filter instanceof IsNull ? " IS NULL" : " IS NOT NULL");
    } else if (filter instanceof EqualTo) {
      return compare(column, "=", ((EqualTo) filter).value());
    } else if (filter instanceof EqualNullSafe) {
      return column + " <=> " + constant(((EqualNullSafe) filter).value());
    } else if (filter instanceof LessThan) {
      return compare(column, "<", ((LessThan) filter).value());
    } else if (filter instanceof LessThanOrEqual) {
      return compare(column, "<=", ((LessThanOrEqual) filter).value());
    } else if (filter instanceof GreaterThan) {
      return compare(column, ">", ((GreaterThan) filter).value());
    } else if (filter instanceof GreaterThanOrEqual) {
      return compare(column, ">=", ((GreaterThanOrEqual) filter).value());
    } else if (filter instanceof In) {
      StringJoiner values = new StringJoiner(", ", column + " IN (", ")");
      for (Object value : ((In) filter).values()) {
        values.add(constant(value));
      }
      return values.toString();
    } else if (filter instanceof StringStartsWith
        && ((StringStartsWith) filter).value().matches("[^%_\\\\]*")) {
      return column + " LIKE " + constant(((StringStartsWith) filter).value() + "%");
    }
    throw new Unwritable();
  }

  /** Spark sees only whole microseconds, so one of its timestamps stands for a range of ours. */
  private static String compare(String column, String operator, Object value) throws Unwritable {
    if (!(value instanceof java.sql.Timestamp
        || value instanceof Instant
        || value instanceof LocalDateTime)) {
      return column + " " + operator + " " + constant(value);
    }
    Instant start = Instant.EPOCH.plus(DateTimeUtils.anyToMicros(value), ChronoUnit.MICROS);
    String from = TIMESTAMP.format(start.atOffset(ZoneOffset.UTC));
    String until = TIMESTAMP.format(start.plusNanos(1000).atOffset(ZoneOffset.UTC));
    switch (operator) {
      case "=":
        return "(" + column + " >= " + from + " AND " + column + " < " + until + ")";
      case "<=":
        return column + " < " + until;
      case ">":
        return column + " >= " + until;
      default:
        return column + " " + operator + " " + from;
    }
  }

  private static String constant(Object value) throws Unwritable {
    if (value == null) {
      return "NULL";
    } else if (value instanceof Float || value instanceof Double) {
      return "CAST('" + value + "' AS " + (value instanceof Float ? "FLOAT)" : "DOUBLE)");
    } else if (value instanceof BigDecimal) {
      return ((BigDecimal) value).toPlainString() + "BD";
    } else if (value instanceof Number || value instanceof Boolean) {
      return value.toString();
    } else if (value instanceof java.sql.Date || value instanceof LocalDate) {
      return "DATE '" + LocalDate.ofEpochDay(DateTimeUtils.anyToDays(value)) + "'";
    } else if (value instanceof String && !((String) value).contains("\ufffd")) {
      // That character may stand for bytes that are not UTF-8.
      return "'" + ((String) value).replace("\\", "\\\\").replace("'", "\\'") + "'";
    }
    throw new Unwritable();
  }
}
