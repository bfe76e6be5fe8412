package io.combwise.hive;

import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.parse.SemanticException;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;

/** {@code cw_merge}. */
@Description(
    name = "cw_merge",
    value = "_FUNC_(summary) - Merges summaries from cw_summary into one; NULL if there are none",
    extended = "Example:\n" + "  > SELECT cw_describe(_FUNC_(summary)) FROM daily;")
public final class Merge extends Aggregate {
  @Override
  SummaryEvaluator evaluator(String function, ObjectInspector[] arguments)
      throws SemanticException {
    Arguments.summary(function, Arguments.only(function, arguments));
    return new SummaryEvaluator(function, null, null);
  }
}
