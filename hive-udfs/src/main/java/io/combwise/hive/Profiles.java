package io.combwise.hive;

import io.combwise.bindings.Summaries;
import io.combwise.bindings.Summaries.Shape;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hive.serde2.io.DoubleWritable;
import org.apache.hadoop.hive.serde2.objectinspector.ListObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.StructField;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;
import org.apache.hadoop.io.BooleanWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;

/**
 * Turns summaries into writables. Spark expects those of a function that it folds to a constant.
 */
final class Profiles {
  private final Shape shape;
  private final ObjectInspector inspector;

  Profiles(Shape shape) {
    this.shape = shape;
    TypeInfo type = TypeInfoUtils.getTypeInfoFromTypeString(shape.hiveType());
    this.inspector = TypeInfoUtils.getStandardWritableObjectInspectorFromTypeInfo(type);
  }

  ObjectInspector inspector() {
    return inspector;
  }

  Object describe(byte[] summary) {
    return read(Summaries.describe(summary, shape));
  }

  Object read(ByteBuffer result) {
    return read(inspector, result);
  }

  private static Object read(ObjectInspector type, ByteBuffer result) {
    if (result.get() == 0) {
      return null;
    }
    if (type instanceof PrimitiveObjectInspector) {
      return readScalar((PrimitiveObjectInspector) type, result);
    }
    List<Object> parts = new ArrayList<>();
    if (type instanceof StructObjectInspector) {
      for (StructField field : ((StructObjectInspector) type).getAllStructFieldRefs()) {
        parts.add(read(field.getFieldObjectInspector(), result));
      }
    } else {
      for (int left = result.getInt(); left > 0; left--) {
        parts.add(read(((ListObjectInspector) type).getListElementObjectInspector(), result));
      }
    }
    return parts;
  }

  private static Object readScalar(PrimitiveObjectInspector type, ByteBuffer result) {
    switch (type.getPrimitiveCategory()) {
      case BOOLEAN:
        return new BooleanWritable(result.getInt() != 0);
      case LONG:
        return new LongWritable(result.getLong());
      case DOUBLE:
        return new DoubleWritable(result.getDouble());
      case STRING:
        byte[] utf8 = new byte[result.getInt()];
        result.get(utf8);
        return new Text(utf8);
      default:
        throw new IllegalArgumentException("A profile holds no " + type.getTypeName());
    }
  }
}
