package io.combwise.hive;

import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.apache.hadoop.hive.serde2.objectinspector.ListObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.MapObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.StructField;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.UnionObjectInspector;

/** Spells types for native code. Hive's own spelling leaves odd field names unquoted. */
final class TypeNames {
  private TypeNames() {}

  static String of(ObjectInspector inspector) {
    switch (inspector.getCategory()) {
      case LIST:
        return "array<"
            + of(((ListObjectInspector) inspector).getListElementObjectInspector())
            + ">";
      case MAP:
        MapObjectInspector map = (MapObjectInspector) inspector;
        return "map<"
            + of(map.getMapKeyObjectInspector())
            + ","
            + of(map.getMapValueObjectInspector())
            + ">";
      case STRUCT:
        List<? extends StructField> fields =
            ((StructObjectInspector) inspector).getAllStructFieldRefs();
        return struct(
            fields, fields.stream().map(StructField::getFieldName).collect(Collectors.toList()));
      case UNION:
        return ((UnionObjectInspector) inspector)
            .getObjectInspectors().stream()
                .map(TypeNames::of)
                .collect(Collectors.joining(",", "uniontype<", ">"));
      default:
        // Native code widens a decimal type until the values fit.
        return DecimalWriter.isUndeclared((PrimitiveObjectInspector) inspector)
            ? "decimal(1,0)"
            : inspector.getTypeName();
    }
  }

  /** The struct of these fields, under the given names. */
  static String struct(List<? extends StructField> fields, List<String> names) {
    StringJoiner type = new StringJoiner(",", "struct<", ">");
    for (int at = 0; at < fields.size(); at++) {
      String name = names.get(at).replace("`", "``");
      type.add("`" + name + "`:" + of(fields.get(at).getFieldObjectInspector()));
    }
    return type.toString();
  }
}
