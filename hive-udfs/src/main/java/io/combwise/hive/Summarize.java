package io.combwise.hive;

import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.parse.SemanticException;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;

/** {@code cw_summary}. */
@Description(
    name = "cw_summary",
    value =
        "_FUNC_(column) - Summarises a column as a binary for cw_merge and cw_describe. It holds"
            + " the values, so it is as sensitive as the column",
    extended =
        "Example:\n"
            + "  > CREATE TABLE daily STORED AS ORC AS\n"
            + "    SELECT order_date, _FUNC_(total) AS summary FROM orders GROUP BY order_date;")
public final class Summarize extends Aggregate {
  @Override
  SummaryEvaluator evaluator(String function, ObjectInspector[] arguments)
      throws SemanticException {
    return new SummaryEvaluator(function, TypeNames.of(Arguments.only(function, arguments)), null);
  }
}
