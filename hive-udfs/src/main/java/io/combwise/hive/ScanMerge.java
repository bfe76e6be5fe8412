package io.combwise.hive;

import io.combwise.bindings.CombwiseException;
import io.combwise.bindings.Summaries.Shape;
import io.combwise.bindings.SummaryBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.exec.UDFArgumentException;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.UDFType;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDTF;
import org.apache.hadoop.hive.serde2.objectinspector.ConstantObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ListObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorUtils;

/**
 * Merges what {@link ScanTask} gives, one column after another. Its arguments are a column's place,
 * name and summary, then whether profiles are wanted.
 */
@UDFType(deterministic = false)
@Description(
    name = ScanMerge.NAME,
    value = "_FUNC_ - A step of cw_scan_profile, and not for other use")
public final class ScanMerge extends GenericUDTF {
  static final String NAME = "cw_scan_merge";

  private transient PrimitiveObjectInspector[] inputs;

  /** Null if summaries are wanted. */
  private transient Profiles profiles;

  /** By place, the columns that are done, with their profiles. Those go out in order at the end. */
  private transient SortedMap<Integer, List<?>> done;

  private transient int place;
  private transient String name;
  private transient SummaryBuffer buffer;

  @Override
  @SuppressWarnings("deprecation") // The planner calls only this form.
  public StructObjectInspector initialize(ObjectInspector[] arguments) throws UDFArgumentException {
    if (arguments.length != 4 || !(arguments[3] instanceof ConstantObjectInspector)) {
      throw new UDFArgumentException(NAME + " is only for cw_scan_profile to call");
    }
    inputs = Arrays.copyOf(arguments, 3, PrimitiveObjectInspector[].class);
    done = new TreeMap<>();
    if (String.valueOf(((ConstantObjectInspector) arguments[3]).getWritableConstantValue())
        .equals("true")) {
      profiles = new Profiles(Shape.TABLE);
      return (StructObjectInspector)
          ((ListObjectInspector) profiles.inspector()).getListElementObjectInspector();
    }
    return ObjectInspectorFactory.getStandardStructObjectInspector(
        Arrays.asList("name", "summary"),
        Arrays.asList(
            PrimitiveObjectInspectorFactory.javaStringObjectInspector,
            PrimitiveObjectInspectorFactory.javaByteArrayObjectInspector));
  }

  @Override
  public void process(Object[] arguments) throws HiveException {
    int next = PrimitiveObjectInspectorUtils.getInt(arguments[0], inputs[0]);
    if (buffer == null || next != place) {
      finishColumn();
      if (done.containsKey(next)) {
        throw new HiveException(NAME + ": Hive did not sort the summaries by their column");
      }
      place = next;
      name = PrimitiveObjectInspectorUtils.getString(arguments[1], inputs[1]);
      buffer = SummaryBuffer.ofSummaries(Budget.ofTask());
    }
    try {
      buffer.addToLoneBuffer(Arguments.copyBytes(inputs[2], arguments[2]));
    } catch (CombwiseException e) {
      throw Arguments.failure(name, e);
    }
  }

  @Override
  public void close() throws HiveException {
    finishColumn();
    for (List<?> rows : done.values()) {
      for (Object row : rows) {
        forward(row);
      }
    }
    done.clear();
  }

  private void finishColumn() throws HiveException {
    if (buffer == null) {
      return;
    }
    try {
      if (profiles == null) {
        // A summary may be large, so it is not kept.
        forward(new Object[] {name, buffer.toBytes()});
      }
      done.put(
          place,
          profiles == null
              ? Collections.emptyList()
              : (List<?>) profiles.read(buffer.describe(name)));
    } catch (CombwiseException e) {
      throw Arguments.failure(name, e);
    }
    buffer = null;
  }

  @Override
  public String toString() {
    return NAME;
  }
}
