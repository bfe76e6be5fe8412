package io.combwise.hive;

import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.exec.UDFArgumentException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDTF;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;

/** A name that {@link ScanHook} replaces with a query. A call that is still there is refused. */
abstract class ScanFunction extends GenericUDTF {
  @Override
  @SuppressWarnings("deprecation") // The planner calls only this form.
  public final StructObjectInspector initialize(ObjectInspector[] arguments)
      throws UDFArgumentException {
    String function = getClass().getAnnotation(Description.class).name();
    if (Spark.IS_HOST) {
      throw new UDFArgumentException(function + " is for Hive; use the format combwise_profile");
    }
    throw new UDFArgumentException(
        ScanHook.isEnabled()
            ? String.format(
                "%1$s must be all of a query or subquery, as in SELECT %1$s('table'). It cannot be in a view, in a prepared statement, or beside a masked table",
                function)
            : ScanHook.off(function));
  }

  @Override
  public final void process(Object[] arguments) {
    throw new IllegalStateException("A refused function was run");
  }

  @Override
  public final void close() {}
}
