package io.combwise.hive;

import io.combwise.bindings.CombwiseException;
import io.combwise.bindings.JobAccess;
import io.combwise.bindings.ScanRequest;
import io.combwise.bindings.ScanTable;
import io.combwise.bindings.SummaryScan;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.exec.MapredContext;
import org.apache.hadoop.hive.ql.exec.UDFArgumentException;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.UDFType;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDTF;
import org.apache.hadoop.hive.serde2.objectinspector.ConstantObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorUtils;

/**
 * Runs the tasks of a {@link PlannedScan}, and gives each summary with its column. The plan travels
 * in its fields, which Hive serialises and no statement can set.
 */
@UDFType(deterministic = false)
@Description(
    name = ScanTask.NAME,
    value = "_FUNC_ - A step of cw_scan_profile, and not for other use")
public final class ScanTask extends GenericUDTF {
  static final String NAME = "cw_scan_task";

  private byte[][] tasks;
  private int[] keys;
  private byte[] work;
  private String user;
  private String[] names;

  /** By a column's position in the table, its place in the result. */
  private HashMap<Integer, Integer> places;

  private transient PrimitiveObjectInspector key;

  @Override
  @SuppressWarnings("deprecation") // The planner calls only this form.
  public StructObjectInspector initialize(ObjectInspector[] arguments) throws UDFArgumentException {

    if (tasks == null) {
      ObjectInspector id = arguments.length == 2 ? arguments[0] : null;
      take(
          id instanceof ConstantObjectInspector
              ? ScanHook.planned(
                  String.valueOf(((ConstantObjectInspector) id).getWritableConstantValue()))
              : null);
    }
    key = (PrimitiveObjectInspector) arguments[1];
    return ObjectInspectorFactory.getStandardStructObjectInspector(
        Arrays.asList("merger", "place", "name", "summary"),
        Arrays.asList(
            PrimitiveObjectInspectorFactory.javaIntObjectInspector,
            PrimitiveObjectInspectorFactory.javaIntObjectInspector,
            PrimitiveObjectInspectorFactory.javaStringObjectInspector,
            PrimitiveObjectInspectorFactory.javaByteArrayObjectInspector));
  }

  private void take(PlannedScan scan) throws UDFArgumentException {
    if (scan == null) {
      throw new UDFArgumentException(NAME + " is only for cw_scan_profile to call");
    }
    tasks = scan.tasks;
    keys = scan.keys;
    work = scan.table.eachColumn();
    user = scan.user;
    names = scan.table.columns.stream().map(column -> column.name).toArray(String[]::new);
    places = new HashMap<>();
    for (ScanTable.Column column : scan.table.columns) {
      places.put(column.position, places.size());
    }
  }

  @Override
  public void process(Object[] arguments) throws HiveException {
    byte[] task = tasks[PrimitiveObjectInspectorUtils.getInt(arguments[1], key) % tasks.length];
    try {
      ScanRights.checkReadsAs(user);
      JobAccess access = new JobAccess(MapredContext.get().getJobConf());
      ScanRequest request = new ScanRequest(Collections.emptyMap(), access);
      try (SummaryScan scan = new SummaryScan(request, task, work, Budget.ofTask(), 1)) {
        for (byte[] summary; (summary = scan.next()) != null; ) {
          int place = places.get(scan.number());
          forward(new Object[] {keys[place % keys.length], place, names[place], summary});
        }
      }
    } catch (CombwiseException e) {
      throw Arguments.failure("the scan", e);
    }
  }

  @Override
  public void close() {}

  @Override
  public String toString() {
    return NAME;
  }
}
