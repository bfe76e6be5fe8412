package io.combwise.hive;

import java.util.List;
import java.util.stream.Collectors;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.ql.exec.UDFArgumentException;
import org.apache.hadoop.hive.ql.exec.UDFArgumentTypeException;
import org.apache.hadoop.hive.ql.metadata.Hive;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.metadata.Table;
import org.apache.hadoop.hive.serde2.objectinspector.ConstantObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.StructField;

/**
 * Finds the names that Hive drops: it calls the fields of {@code struct(*)} col1, col2 and so on.
 */
final class TableColumns {
  private TableColumns() {}

  /** The column names of a table or view, provided that its types are those of the fields. */
  static List<String> names(
      String function, ObjectInspector tableName, List<? extends StructField> fields)
      throws UDFArgumentException {
    if (!(tableName instanceof ConstantObjectInspector)
        || !tableName.getTypeName().equals("string")) {
      throw new UDFArgumentTypeException(
          1, "The second argument of " + function + " must be a table name in quotes");
    }
    String name = String.valueOf(((ConstantObjectInspector) tableName).getWritableConstantValue());
    List<FieldSchema> columns;
    try {
      Table table = Hive.get().getTable(name.trim());
      // Straight from a table, struct(*) leaves out the partition keys.
      columns = fields.size() == table.getCols().size() ? table.getCols() : table.getAllCols();
    } catch (HiveException e) {
      throw new UDFArgumentTypeException(
          1, function + " cannot read the columns of " + name + ": " + e.getMessage());
    }
    boolean matches = columns.size() == fields.size();
    for (int at = 0; matches && at < fields.size(); at++) {
      matches =
          kind(columns.get(at).getType())
              .equals(kind(fields.get(at).getFieldObjectInspector().getTypeName()));
    }
    if (!matches) {
      throw new UDFArgumentTypeException(
          0, "The struct given to " + function + " does not have the columns of " + name);
    }
    return columns.stream().map(FieldSchema::getName).collect(Collectors.toList());
  }

  /** A type without its parameters, which the metastore and the planner may spell differently. */
  private static String kind(String type) {
    return type.split("[(<]", 2)[0];
  }
}
