package io.combwise.hive;

import io.combwise.bindings.Summaries.Shape;
import java.util.List;
import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.exec.UDFArgumentException;
import org.apache.hadoop.hive.ql.parse.SemanticException;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.StructField;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;

/** {@code cw_profile_table}. */
@Description(
    name = "cw_profile_table",
    value =
        "_FUNC_(struct[, table]) - Profiles every field of a struct in one pass, as an array of"
            + " structs. In Hive, the name of a table gives the fields the names of its columns",
    extended =
        "Example:\n"
            + "  > SELECT c.name, c.nulls, c.`distinct`\n"
            + "    FROM (SELECT inline(_FUNC_(struct(*), 'orders')) FROM orders) c;")
public final class ProfileTable extends Aggregate {
  @Override
  SummaryEvaluator evaluator(String function, ObjectInspector[] arguments)
      throws SemanticException {
    if (arguments.length == 0
        || arguments.length > 2
        || !(arguments[0] instanceof StructObjectInspector)) {

      throw new UDFArgumentException(
          function
              + " takes a struct, such as struct(*), and optionally a table name, not "
              + Arguments.types(arguments));
    }
    String type = TypeNames.of(arguments[0]);
    // Spark names the fields of struct(*) itself.
    if (arguments.length == 2 && !Spark.IS_HOST) {
      List<? extends StructField> fields =
          ((StructObjectInspector) arguments[0]).getAllStructFieldRefs();
      type = TypeNames.struct(fields, TableColumns.names(function, arguments[1], fields));
    }
    return new SummaryEvaluator(function, type, Shape.TABLE);
  }
}
