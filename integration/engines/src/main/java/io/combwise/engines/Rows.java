package io.combwise.engines;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/** The result of a statement, with every value as text or null. */
public final class Rows implements Serializable {
  private static final long serialVersionUID = 1L;

  private final ArrayList<String> columns;
  private final ArrayList<List<String>> values = new ArrayList<>();

  Rows(String... columns) {
    this.columns = new ArrayList<>(Arrays.asList(columns));
  }

  void add(Object[] row) {
    values.add(
        Arrays.stream(row)
            .map(value -> Objects.toString(value, null))
            .collect(Collectors.toList()));
  }

  public List<String> columns() {
    return columns;
  }

  public List<List<String>> values() {
    return values;
  }
}
