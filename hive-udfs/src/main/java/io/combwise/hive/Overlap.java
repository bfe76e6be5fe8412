package io.combwise.hive;

import io.combwise.bindings.Summaries.Shape;
import java.util.Arrays;
import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.parse.SemanticException;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;

/** {@code cw_overlap}. */
@Description(
    name = "cw_overlap",
    value =
        "_FUNC_(a, b) - Measures how far two columns hold the same values, in any rows: Jaccard, Dice and the share of each side's rows found in the other, as a struct",
    extended = "Example:\n  > SELECT _FUNC_(total, total + 2).jaccard FROM orders;")
public final class Overlap extends Aggregate {
  @Override
  SummaryEvaluator evaluator(String function, ObjectInspector[] arguments)
      throws SemanticException {
    Arguments.two(
        function,
        "columns of primitive types",
        arguments,
        PrimitiveObjectInspector.class::isInstance);
    return new SummaryEvaluator(function, TypeNames.of(pair(arguments)), Shape.OVERLAP);
  }

  /** Reads the array of a row's two arguments as a struct. */
  static ObjectInspector pair(ObjectInspector[] arguments) {
    return ObjectInspectorFactory.getStandardStructObjectInspector(
        Arrays.asList("left", "right"), Arrays.asList(arguments.clone()));
  }
}
