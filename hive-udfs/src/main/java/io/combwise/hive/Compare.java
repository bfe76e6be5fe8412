package io.combwise.hive;

import io.combwise.bindings.CombwiseException;
import io.combwise.bindings.Overlaps;
import io.combwise.bindings.Summaries.Shape;
import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.exec.UDFArgumentException;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;

/** {@code cw_compare}. */
@Description(
    name = Compare.NAME,
    value =
        "_FUNC_(summary, summary) - Compares the values in two summaries from cw_summary or cw_merge, as the struct that cw_overlap gives",
    extended =
        "Example:\n"
            + "  > SELECT a.order_date, b.order_date, _FUNC_(a.summary, b.summary).jaccard\n"
            + "    FROM daily a JOIN daily b ON b.order_date = date_add(a.order_date, 1);")
public final class Compare extends GenericUDF {
  static final String NAME = "cw_compare";

  private transient PrimitiveObjectInspector leftInput;
  private transient PrimitiveObjectInspector rightInput;
  private transient Profiles results;

  @Override
  public ObjectInspector initialize(ObjectInspector[] arguments) throws UDFArgumentException {
    Arguments.two(NAME, "binaries from cw_summary", arguments, Arguments::isSummary);
    leftInput = (PrimitiveObjectInspector) arguments[0];
    rightInput = (PrimitiveObjectInspector) arguments[1];
    results = new Profiles(Shape.OVERLAP);
    return results.inspector();
  }

  @Override
  public Object evaluate(DeferredObject[] arguments) throws HiveException {
    Object left = arguments[0].get();
    Object right = arguments[1].get();
    if (left == null || right == null) {
      return null;
    }
    try {
      return results.read(
          Overlaps.between(
              Arguments.copyBytes(leftInput, left), Arguments.copyBytes(rightInput, right)));
    } catch (CombwiseException e) {
      throw Arguments.failure(NAME, e);
    }
  }

  @Override
  public String getDisplayString(String[] arguments) {
    return getStandardDisplayString(NAME, arguments);
  }
}
