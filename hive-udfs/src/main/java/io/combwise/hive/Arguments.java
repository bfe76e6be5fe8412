package io.combwise.hive;

import io.combwise.bindings.CombwiseException;
import java.util.Arrays;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.hadoop.hive.ql.exec.UDFArgumentException;
import org.apache.hadoop.hive.ql.exec.UDFArgumentLengthException;
import org.apache.hadoop.hive.ql.exec.UDFArgumentTypeException;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;
import org.apache.hadoop.io.BytesWritable;

/** Checks arguments when a query is compiled, and reads those that hold summaries. */
final class Arguments {
  private Arguments() {}

  static ObjectInspector only(String function, ObjectInspector[] arguments)
      throws UDFArgumentException {
    if (arguments.length != 1) {
      throw new UDFArgumentLengthException(
          function + " takes one argument, not " + arguments.length);
    }
    return arguments[0];
  }

  static void two(
      String function, String kinds, ObjectInspector[] arguments, Predicate<ObjectInspector> fits)
      throws UDFArgumentException {
    if (arguments.length != 2 || !Arrays.stream(arguments).allMatch(fits)) {
      throw new UDFArgumentException(
          function + " takes two " + kinds + ", not " + types(arguments));
    }
  }

  static String types(ObjectInspector[] arguments) {
    return Arrays.stream(arguments)
        .map(ObjectInspector::getTypeName)
        .collect(Collectors.joining(", ", "(", ")"));
  }

  static boolean isSummary(ObjectInspector argument) {
    return argument.getTypeName().matches("binary|void");
  }

  static PrimitiveObjectInspector summary(String function, ObjectInspector argument)
      throws UDFArgumentException {
    String type = argument.getTypeName();
    if (!isSummary(argument)) {
      throw new UDFArgumentTypeException(
          0, "The argument of " + function + " must be a binary from cw_summary, not " + type);
    }
    return (PrimitiveObjectInspector) argument;
  }

  /** A copy, because hosts reuse their arrays and leave old bytes beyond the length. */
  static byte[] copyBytes(PrimitiveObjectInspector binary, Object value) {
    if (value instanceof byte[]) {
      return ((byte[]) value).clone();
    }
    // Two stages of a plan may share an evaluator, which then knows only one's inspector.
    Object writable =
        value instanceof BytesWritable ? value : binary.getPrimitiveWritableObject(value);
    return ((BytesWritable) writable).copyBytes();
  }

  /** Names the function, and leaves out our exception: Spark's driver may be unable to load it. */
  static HiveException failure(String function, CombwiseException failure) {
    return new HiveException(function + ": " + failure.getMessage(), failure.getCause());
  }
}
