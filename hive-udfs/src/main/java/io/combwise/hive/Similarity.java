package io.combwise.hive;

import io.combwise.bindings.CombwiseException;
import io.combwise.bindings.StringPairs;
import io.combwise.bindings.StringPairs.Measure;
import java.util.Locale;
import org.apache.hadoop.hive.ql.exec.UDFArgumentException;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.serde2.io.DoubleWritable;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;

/** A similarity of two strings, a row at a time. {@link VectorSimilarity} takes whole batches. */
abstract class Similarity extends GenericUDF {
  private final Measure measure;

  private transient ValueWriter[] writers;
  private transient StringPairs pair;
  private transient double[] score;
  private transient DoubleWritable result;

  Similarity(Measure measure) {
    this.measure = measure;
  }

  static String name(Measure measure) {
    return "cw_" + measure.name().toLowerCase(Locale.ROOT);
  }

  @Override
  public ObjectInspector initialize(ObjectInspector[] arguments) throws UDFArgumentException {
    Arguments.two(
        name(measure),
        "strings",
        arguments,
        argument -> argument.getTypeName().matches("string|void|(var)?char.*"));
    writers = new ValueWriter[] {ValueWriter.of(arguments[0]), ValueWriter.of(arguments[1])};
    pair = new StringPairs();
    score = new double[1];
    result = new DoubleWritable();
    return PrimitiveObjectInspectorFactory.writableDoubleObjectInspector;
  }

  @Override
  public Object evaluate(DeferredObject[] arguments) throws HiveException {
    // Both come first, so that a failure in the second leaves no half of a pair behind.
    Object left = arguments[0].get();
    Object right = arguments[1].get();
    try {
      ValueWriter.write(writers[0], left, pair.batch());
      ValueWriter.write(writers[1], right, pair.batch());
      pair.score(measure, score);
    } catch (CombwiseException e) {
      throw Arguments.failure(name(measure), e);
    }
    result.set(score[0]);
    return Double.isNaN(score[0]) ? null : result;
  }

  @Override
  public String getDisplayString(String[] arguments) {
    return getStandardDisplayString(name(measure), arguments);
  }
}
