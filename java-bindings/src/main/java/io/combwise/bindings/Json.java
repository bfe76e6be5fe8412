package io.combwise.bindings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Writes one JSON object, field by field. A field whose value is null is left out. */
public final class Json {
  private final StringBuilder text = new StringBuilder(1024);
  private boolean empty = true;

  public Json put(String name, String value) {
    if (value != null) {
      name(name);
      quote(value);
    }
    return this;
  }

  public Json put(String name, long value) {
    name(name).append(value);
    return this;
  }

  public Json put(String name, boolean value) {
    name(name).append(value);
    return this;
  }

  public Json putNull(String name) {
    name(name).append("null");
    return this;
  }

  /** A nested object, whose fields the consumer writes. */
  public Json object(String name, Consumer<Json> fields) {
    name(name);
    nest(fields);
    return this;
  }

  public Json map(String name, Map<String, String> entries) {
    return entries == null ? this : object(name, json -> entries.forEach(json::put));
  }

  /** An array with one object for each item. */
  public <T> Json objects(String name, Iterable<? extends T> items, BiConsumer<Json, T> fields) {
    return array(name, items, item -> nest(json -> fields.accept(json, item)));
  }

  /** An array of strings, in which null is written as the empty string. */
  public Json strings(String name, Iterable<String> items) {
    return array(name, items, item -> quote(item == null ? "" : item));
  }

  public Json nullableStrings(String name, Iterable<String> items) {
    return array(
        name,
        items,
        item -> {
          if (item == null) {
            text.append("null");
          } else {
            quote(item);
          }
        });
  }

  public Json numbers(String name, long[] items) {
    name(name).append(Arrays.toString(items));
    return this;
  }

  public byte[] bytes() {
    return toString().getBytes(UTF_8);
  }

  @Override
  public String toString() {
    return "{" + text + "}";
  }

  private <T> Json array(String name, Iterable<T> items, Consumer<T> write) {
    if (items != null) {
      name(name).append('[');
      String separator = "";
      for (T item : items) {
        text.append(separator);
        write.accept(item);
        separator = ",";
      }
      text.append(']');
    }
    return this;
  }

  private void nest(Consumer<Json> fields) {
    text.append('{');
    empty = true;
    fields.accept(this);
    empty = false;
    text.append('}');
  }

  private StringBuilder name(String name) {
    if (!empty) {
      text.append(',');
    }
    empty = false;
    quote(name);
    return text.append(':');
  }

  private void quote(String value) {
    text.append('"');
    int copied = 0;
    for (int at = 0; at < value.length(); at++) {
      char unit = value.charAt(at);
      if (unit < ' ' || unit == '"' || unit == '\\') {
        text.append(value, copied, at).append(unit < 16 ? "\\u000" : "\\u00");
        text.append(Integer.toHexString(unit));
        copied = at + 1;
      }
    }
    text.append(value, copied, value.length()).append('"');
  }
}
