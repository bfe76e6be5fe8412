package io.combwise.engines;

import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Two queries that give the same figures for each column of a table, in the same order: name,
 * nulls, distinct values, minimum, maximum, three lengths, mean, standard deviation, quartiles, and
 * the counts and values of the ten most frequent.
 */
final class ProfileQueries {
  // Positions in a row.
  static final int MAXIMUM = 4;
  static final int TOP_COUNTS = 13;

  private ProfileQueries() {}

  static String combwise(String table) {
    return String.format(
        "SELECT c.name, c.nulls, c.`distinct`, c.min, c.max, c.min_length, c.mean_length,"
            + " c.max_length, c.mean, c.stddev, %s, array(%s), c.top, c.exact"
            + " FROM (SELECT inline(cw_profile_table(struct(*), '%s')) FROM %3$s) c",
        items("c.quantiles", 2, 5, "value"), items("c.top", 0, 10, "count"), table);
  }

  /** A field of some items of an array. Spark fails on an index past the end. */
  private static String items(String array, int from, int to, String field) {
    return IntStream.range(from, to)
        .mapToObj(at -> String.format("if(size(%s) > %d, %1$s[%2$d].%s, NULL)", array, at, field))
        .collect(Collectors.joining(", "));
  }

  /**
   * One scan counts every value of every column, and windows over the counts give the rest. This
   * beats a GROUP BY for each column, and a separate branch for quartiles or frequent values.
   *
   * @param columns the name and type of each
   */
  static String builtIn(String table, List<List<String>> columns) {
    StringJoiner cells = new StringJoiner(", ", "stack(" + columns.size() + ", ", ")");
    for (int at = 0; at < columns.size(); at++) {
      String name = "`" + columns.get(at).get(0) + "`";
      boolean isNumber = columns.get(at).get(1).matches(".*int|float|double|decimal.*");
      cells.add(
          String.format(
              "%d, CAST(%s AS double), CAST(%s AS string)",
              at, isNumber ? name : "NULL", isNumber ? "NULL" : name));
    }
    String counts =
        String.format(
            "SELECT pos, num, txt, count(*) AS n FROM %s LATERAL VIEW %s s AS pos, num, txt GROUP"
                + " BY pos, num, txt",
            table, cells);
    String ranked =
        "SELECT pos, num, txt, n, num IS NULL AND txt IS NULL AS missing, sum(if(num IS NULL, 0,"
            + " n)) OVER (PARTITION BY pos ORDER BY num ROWS UNBOUNDED PRECEDING) AS below,"
            + " sum(if(num IS NULL, 0, n)) OVER (PARTITION BY pos) AS total, row_number() OVER"
            + " (PARTITION BY pos ORDER BY if(num IS NULL AND txt IS NULL, 0, n) DESC) AS place"
            + " FROM ("
            + counts
            + ") counts";
    return "SELECT pos, sum(if(missing, n, 0)), count(num) + count(txt), coalesce(min(txt),"
        + " CAST(min(num) AS string)), coalesce(max(txt), CAST(max(num) AS string)),"
        + " min(length(txt)), sum(length(txt) * n) / sum(if(txt IS NULL, NULL, n)),"
        + " max(length(txt)), sum(num * n) / nullif(max(total), 0), sqrt((sum(num * num * n)"
        + " - pow(sum(num * n), 2) / nullif(max(total), 0)) / nullif(max(total) - 1, 0)),"
        + " min(if(below * 4 >= total, num, NULL)), min(if(below * 2 >= total, num, NULL)),"
        + " min(if(below * 4 >= total * 3, num, NULL)), collect_list(if(place <= 10 AND NOT"
        + " missing, n, NULL)), collect_list(if(place <= 10, coalesce(txt, CAST(num AS"
        + " string)), NULL)) FROM ("
        + ranked
        + ") ranked GROUP BY pos";
  }
}
