package io.combwise.hive;

import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.exec.UDFArgumentException;
import org.apache.hadoop.hive.ql.parse.SemanticException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFParameterInfo;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;

/** What the aggregate functions share: the checks of a call. */
@SuppressWarnings("deprecation") // Spark accepts no other kind of resolver.
abstract class Aggregate extends org.apache.hadoop.hive.ql.udf.generic.AbstractGenericUDAFResolver {
  @Override
  public final GenericUDAFEvaluator getEvaluator(GenericUDAFParameterInfo call)
      throws SemanticException {
    String function = getClass().getAnnotation(Description.class).name();
    if (call.isAllColumns()) {
      throw new UDFArgumentException(function + " does not take *: pass all columns as struct(*)");
    }
    return evaluator(function, call.getParameterObjectInspectors());
  }

  abstract SummaryEvaluator evaluator(String function, ObjectInspector[] arguments)
      throws SemanticException;
}
