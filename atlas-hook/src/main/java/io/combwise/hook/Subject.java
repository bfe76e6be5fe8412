package io.combwise.hook;

import io.combwise.bindings.HiveObjects;
import io.combwise.bindings.Json;
import java.util.Locale;
import java.util.function.Consumer;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.metastore.api.Database;
import org.apache.hadoop.hive.metastore.api.Table;

/** A table, database or directory that a statement uses: the {@code Object} of query.rs. */
final class Subject {
  /** Tells it from the statement's other subjects. For a table, {@code database.table}. */
  final String name;

  final boolean temporary;
  final Consumer<Json> fields;

  private Subject(String name, boolean temporary, Consumer<Json> fields) {
    this.name = name;
    this.temporary = temporary;
    this.fields = fields;
  }

  static Subject table(Table table) {
    return new Subject(
        nameOf(table),
        table.isTemporary(),
        json -> json.object("table", fields -> HiveObjects.reference(fields, table)));
  }

  /** For a table that Hive made up before the metastore had it, with a guess as its create time. */
  static Subject tableByName(Table table) {
    Table name = new Table();
    name.setCatName(table.getCatName());
    name.setDbName(table.getDbName());
    name.setTableName(table.getTableName());
    name.setTemporary(table.isTemporary());
    return table(name);
  }

  static Subject database(Database database) {
    return new Subject(
        "database:" + database.getName(),
        false,
        json -> json.object("database", fields -> HiveObjects.databaseName(fields, database)));
  }

  static Subject directory(Path path) {
    String location = HiveObjects.location(path.toString());
    return new Subject(location, false, json -> json.put("path", location));
  }

  static String nameOf(Table table) {
    return (table.getDbName() + "." + table.getTableName()).toLowerCase(Locale.ROOT);
  }
}
