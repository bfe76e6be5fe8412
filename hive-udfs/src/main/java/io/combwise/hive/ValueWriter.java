package io.combwise.hive;

import io.combwise.bindings.Batch;
import org.apache.hadoop.hive.serde2.objectinspector.ListObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.MapObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.UnionObjectInspector;

/** Copies the host's values of one type into batches. */
interface ValueWriter {
  void writePresent(Object value, Batch batch);

  static void write(ValueWriter writer, Object value, Batch batch) {
    if (value == null) {
      batch.putNull();
    } else {
      writer.writePresent(value, batch);
    }
  }

  static ValueWriter of(ObjectInspector inspector) {
    switch (inspector.getCategory()) {
      case LIST:
        return NestedWriters.list((ListObjectInspector) inspector);
      case MAP:
        return NestedWriters.map((MapObjectInspector) inspector);
      case STRUCT:
        return NestedWriters.struct((StructObjectInspector) inspector);
      case UNION:
        return NestedWriters.union((UnionObjectInspector) inspector);
      default:
        return ScalarWriters.of((PrimitiveObjectInspector) inspector);
    }
  }
}
