package io.combwise.orc;

import com.fasterxml.jackson.core.JsonToken;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import org.apache.orc.TypeDescription;

/**
 * A row as the JSON tokens that {@code combwise cat} must print for it. Names and scalars are
 * strings, except floats and doubles: those have many spellings, and are compared as numbers.
 */
final class Tokens {
  private static final DateTimeFormatter DATE = DateTimeFormatter.ofPattern("uuuu-MM-dd");

  /** A number that is known only to within {@code error}, exclusive. */
  record Rounded(BigDecimal value, BigDecimal error) {
    boolean admits(String text) {
      return new BigDecimal(text).subtract(value).abs().compareTo(error) < 0;
    }
  }

  final List<Object> items = new ArrayList<>();

  void add(Object scalar) {
    items.add(scalar == null ? JsonToken.VALUE_NULL : scalar);
  }

  void array(Runnable content) {
    add(JsonToken.START_ARRAY);
    content.run();
    add(JsonToken.END_ARRAY);
  }

  void object(Runnable content) {
    add(JsonToken.START_OBJECT);
    content.run();
    add(JsonToken.END_OBJECT);
  }

  /** A JSON name cannot be null. */
  void mapKey(Runnable key) {
    key.run();
    if (items.get(items.size() - 1) == JsonToken.VALUE_NULL) {
      items.set(items.size() - 1, "null");
    }
  }

  void union(int tag, Runnable value) {
    object(
        () -> {
          items.addAll(List.of("tag", Integer.toString(tag), "value"));
          value.run();
        });
  }

  void date(LocalDate date) {
    add(DATE.format(date).replace("+", ""));
  }

  void timestamp(LocalDateTime time, TypeDescription type) {
    boolean isInstant = type.getCategory() == TypeDescription.Category.TIMESTAMP_INSTANT;
    String clock = DateTimeFormatter.ISO_LOCAL_TIME.format(time);
    add(DATE.format(time).replace("+", "") + " " + clock + (isInstant ? " UTC" : ""));
  }
}
