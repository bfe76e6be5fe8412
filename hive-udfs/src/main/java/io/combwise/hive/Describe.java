package io.combwise.hive;

import io.combwise.bindings.CombwiseException;
import io.combwise.bindings.Summaries.Shape;
import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.exec.UDFArgumentException;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;

/** {@code cw_describe}. */
@Description(
    name = Describe.NAME,
    value =
        "_FUNC_(summary) - Reads the profile of a summary from cw_summary or cw_merge, as the"
            + " struct that cw_profile gives",
    extended = "Example:\n" + "  > SELECT order_date, _FUNC_(summary).mean FROM daily;")
public final class Describe extends GenericUDF {
  static final String NAME = "cw_describe";

  private transient PrimitiveObjectInspector input;
  private transient Profiles profiles;

  @Override
  public ObjectInspector initialize(ObjectInspector[] arguments) throws UDFArgumentException {
    input = Arguments.summary(NAME, Arguments.only(NAME, arguments));
    profiles = new Profiles(Shape.COLUMN);
    return profiles.inspector();
  }

  @Override
  public Object evaluate(DeferredObject[] arguments) throws HiveException {
    Object summary = arguments[0].get();
    try {
      return summary == null ? null : profiles.describe(Arguments.copyBytes(input, summary));
    } catch (CombwiseException e) {
      throw Arguments.failure(NAME, e);
    }
  }

  @Override
  public String getDisplayString(String[] arguments) {
    return getStandardDisplayString(NAME, arguments);
  }
}
