package io.combwise.hive;

import java.util.Arrays;
import java.util.Map;
import org.apache.hadoop.hive.serde2.objectinspector.ListObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.MapObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.StructField;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.UnionObjectInspector;

/** Writers of lists, maps, structs and unions. */
final class NestedWriters {
  private NestedWriters() {}

  static ValueWriter list(ListObjectInspector inspector) {
    ValueWriter elements = ValueWriter.of(inspector.getListElementObjectInspector());
    return (value, batch) -> {
      int size = inspector.getListLength(value);
      if (size < 0) {
        batch.putNull();
        return;
      }
      batch.putInt(size);
      for (int at = 0; at < size; at++) {
        ValueWriter.write(elements, inspector.getListElement(value, at), batch);
      }
    };
  }

  static ValueWriter map(MapObjectInspector inspector) {
    ValueWriter keys = ValueWriter.of(inspector.getMapKeyObjectInspector());
    ValueWriter values = ValueWriter.of(inspector.getMapValueObjectInspector());
    return (value, batch) -> {
      Map<?, ?> map = inspector.getMap(value);
      if (map == null) {
        batch.putNull();
        return;
      }
      batch.putInt(map.size());
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        ValueWriter.write(keys, entry.getKey(), batch);
        ValueWriter.write(values, entry.getValue(), batch);
      }
    };
  }

  static ValueWriter struct(StructObjectInspector inspector) {
    StructField[] fields = inspector.getAllStructFieldRefs().toArray(new StructField[0]);
    ValueWriter[] writers =
        Arrays.stream(fields)
            .map(field -> ValueWriter.of(field.getFieldObjectInspector()))
            .toArray(ValueWriter[]::new);
    return (value, batch) -> {
      batch.putStruct();
      for (int at = 0; at < fields.length; at++) {
        ValueWriter.write(writers[at], inspector.getStructFieldData(value, fields[at]), batch);
      }
    };
  }

  static ValueWriter union(UnionObjectInspector inspector) {
    ValueWriter[] variants =
        inspector.getObjectInspectors().stream().map(ValueWriter::of).toArray(ValueWriter[]::new);
    return (value, batch) -> {
      int tag = inspector.getTag(value);
      if (tag < 0 || tag >= variants.length) {
        batch.putNull();
        return;
      }
      batch.putInt(tag);
      ValueWriter.write(variants[tag], inspector.getField(value), batch);
    };
  }
}
