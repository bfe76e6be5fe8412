package io.combwise.spark;

import java.util.Map;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** What the formats share. Spark makes one of these for each {@code load}. */
abstract class Source implements TableProvider, DataSourceRegister {
  private ReadTable table;

  abstract ReadTable load(Inputs inputs);

  @Override
  public final StructType inferSchema(CaseInsensitiveStringMap options) {
    return table(options).schema();
  }

  @Override
  public final Table getTable(StructType schema, Transform[] parts, Map<String, String> options) {
    return table(options);
  }

  private ReadTable table(Map<String, String> options) {
    if (table == null) {
      table = load(new Inputs(new CaseInsensitiveStringMap(options)));
    }
    return table;
  }
}
