package io.combwise.hive;

import io.combwise.bindings.CombwiseException;
import io.combwise.bindings.Summaries.Shape;
import io.combwise.bindings.SummaryBuffer;
import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.exec.UDFArgumentException;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorUtils;

/** For {@link ScanQuery}: the profiles of a named column and of the paths inside it. */
@Description(
    name = ScanDescribe.NAME,
    value = "_FUNC_ - A step of cw_scan_profile, and not for other use")
public final class ScanDescribe extends GenericUDF {
  static final String NAME = "cw_scan_describe";

  private transient PrimitiveObjectInspector name;
  private transient PrimitiveObjectInspector summary;
  private transient Profiles profiles;

  @Override
  public ObjectInspector initialize(ObjectInspector[] arguments) throws UDFArgumentException {
    Arguments.two(NAME, "scalars", arguments, PrimitiveObjectInspector.class::isInstance);
    name = (PrimitiveObjectInspector) arguments[0];
    summary = Arguments.summary(NAME, arguments[1]);
    profiles = new Profiles(Shape.TABLE);
    return profiles.inspector();
  }

  @Override
  public Object evaluate(DeferredObject[] arguments) throws HiveException {
    try {
      SummaryBuffer buffer = SummaryBuffer.ofSummaries(Budget.ofTask());
      buffer.addToLoneBuffer(Arguments.copyBytes(summary, arguments[1].get()));
      return profiles.read(
          buffer.describe(PrimitiveObjectInspectorUtils.getString(arguments[0].get(), name)));
    } catch (CombwiseException e) {
      throw Arguments.failure(NAME, e);
    }
  }

  @Override
  public String getDisplayString(String[] arguments) {
    return getStandardDisplayString(NAME, arguments);
  }
}
