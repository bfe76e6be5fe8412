package io.combwise.bindings;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Parsed JSON. A field that is absent reads as null, and null as an empty array or object. */
public final class JsonValue {
  private static final JsonValue NULL = new JsonValue(null);
  private static final int MAX_DEPTH = 64;

  /** A map, a list, null, or the text of a string, number or boolean. */
  private final Object value;

  private JsonValue(Object value) {
    this.value = value;
  }

  public static JsonValue parse(String text) {
    Parser parser = new Parser(text);
    JsonValue parsed = parser.value(0);
    parser.require(parser.atEnd(), "the end");
    return parsed;
  }

  public boolean isNull() {
    return value == null;
  }

  public JsonValue get(String field) {
    return fields().getOrDefault(field, NULL);
  }

  @SuppressWarnings("unchecked")
  public Map<String, JsonValue> fields() {
    return isNull() ? Collections.emptyMap() : as(Map.class, "an object");
  }

  @SuppressWarnings("unchecked")
  public List<JsonValue> items() {
    return isNull() ? Collections.emptyList() : as(List.class, "an array");
  }

  public String text() {
    return isNull() ? null : as(String.class, "a string");
  }

  public List<String> texts() {
    return items().stream().map(JsonValue::text).collect(Collectors.toList());
  }

  public long number() {
    return Long.parseLong(as(String.class, "a number"));
  }

  @Override
  public String toString() {
    return String.valueOf(value);
  }

  private <T> T as(Class<T> type, String expected) {
    if (!type.isInstance(value)) {
      throw new CombwiseException("expected " + expected + " in the JSON");
    }
    return type.cast(value);
  }

  private static final class Parser {
    private final String text;
    private int at;

    Parser(String text) {
      this.text = text;
    }

    JsonValue value(int depth) {
      require(depth < MAX_DEPTH, "less nesting");
      if (take('{')) {
        Map<String, JsonValue> fields = new LinkedHashMap<>();
        while (!take('}')) {
          require(fields.isEmpty() || take(','), "a comma");
          require(take('"'), "a name");
          String name = string();
          require(take(':'), "a colon");
          fields.put(name, value(depth + 1));
        }
        return new JsonValue(fields);
      }
      if (take('[')) {
        List<JsonValue> items = new ArrayList<>();
        while (!take(']')) {
          require(items.isEmpty() || take(','), "a comma");
          items.add(value(depth + 1));
        }
        return new JsonValue(items);
      }
      return take('"') ? new JsonValue(string()) : word();
    }

    private JsonValue word() {
      int start = at;
      while (at < text.length() && ",]} \t\r\n".indexOf(text.charAt(at)) < 0) {
        at++;
      }
      String word = text.substring(start, at);
      require(word.matches("null|true|false|-?\\d[-+.\\deE]*"), "a value");
      return word.equals("null") ? NULL : new JsonValue(word);
    }

    private String string() {
      StringBuilder string = new StringBuilder();
      for (char unit = next(); unit != '"'; unit = next()) {
        string.append(unit == '\\' ? escaped(next()) : unit);
      }
      return string.toString();
    }

    private char escaped(char letter) {
      if (letter != 'u') {
        int known = "\"\\/bfnrt".indexOf(letter);
        require(known >= 0, "an escape");
        return "\"\\/\b\f\n\r\t".charAt(known);
      }
      int unit = 0;
      for (int digits = 0; digits < 4; digits++) {
        int digit = Character.digit(next(), 16);
        require(digit >= 0, "a hexadecimal digit");
        unit = unit * 16 + digit;
      }
      return (char) unit;
    }

    private char next() {
      require(at < text.length(), "a closing quote");
      return text.charAt(at++);
    }

    private boolean take(char wanted) {
      boolean found = !atEnd() && text.charAt(at) == wanted;
      at += found ? 1 : 0;
      return found;
    }

    boolean atEnd() {
      while (at < text.length() && text.charAt(at) <= ' ') {
        at++;
      }
      return at == text.length();
    }

    void require(boolean met, String expected) {
      if (!met) {
        throw new CombwiseException(
            "expected " + expected + " at character " + at + " of the JSON");
      }
    }
  }
}
