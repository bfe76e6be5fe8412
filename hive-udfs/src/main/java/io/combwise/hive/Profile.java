package io.combwise.hive;

import io.combwise.bindings.Summaries.Shape;
import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.parse.SemanticException;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;

/** {@code cw_profile}. */
@Description(
    name = "cw_profile",
    value =
        "_FUNC_(column) - Profiles a column of any type: nulls, distinct values, range, quantiles,"
            + " frequent values and more, as a struct",
    extended =
        "Example:\n"
            + "  > SELECT p.nulls, p.`distinct`, p.max\n"
            + "    FROM (SELECT _FUNC_(total) AS p FROM orders) t;")
public final class Profile extends Aggregate {
  @Override
  SummaryEvaluator evaluator(String function, ObjectInspector[] arguments)
      throws SemanticException {
    return new SummaryEvaluator(
        function, TypeNames.of(Arguments.only(function, arguments)), Shape.COLUMN);
  }
}
