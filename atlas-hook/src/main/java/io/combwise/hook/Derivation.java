package io.combwise.hook;

import io.combwise.bindings.Json;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.hadoop.hive.ql.hooks.LineageInfo.DependencyType;

/** Where one column's values come from. Tables are named {@code database.table}. */
final class Derivation {
  /** Stands for a table's rows as such, as in {@code count(*)}. */
  static final String ROWS = "";

  final String table;
  final String column;
  final Map<String, Set<String>> sources = new TreeMap<>();
  DependencyType dependency;
  String expression;

  Derivation(String table, String column, DependencyType dependency, String expression) {
    this.table = table;
    this.column = column;
    this.dependency = dependency;
    this.expression = expression;
  }

  void addSource(String sourceTable, String sourceColumn) {
    sources.computeIfAbsent(sourceTable, name -> new TreeSet<>()).add(sourceColumn);
  }

  /** Takes on the sources of another, and its expression if this has none. */
  void absorb(Derivation other) {
    other.sources.forEach((name, columns) -> columns.forEach(source -> addSource(name, source)));
    if (other.dependency.compareTo(dependency) > 0) {
      dependency = other.dependency;
    }
    if (expression == null) {
      expression = other.expression;
    }
  }

  void write(Json json) {
    json.put("table", table)
        .put("column", column)
        .put("dependency", dependency.name())
        .put("expression", expression)
        .object("sources", tables -> sources.forEach(tables::strings));
  }
}
