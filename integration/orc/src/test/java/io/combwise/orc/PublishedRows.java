package io.combwise.orc;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.apache.orc.Reader;
import org.apache.orc.TypeDescription;

/** The rows that Apache ORC publishes, as gzipped JSON lines, beside its example files. */
final class PublishedRows {
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .configure(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES, false);

  private final Tokens tokens = new Tokens();

  private PublishedRows() {}

  static void assertSameCells(Path file, Path published) throws IOException {
    try (Reader reader = JavaOrc.open(file);
        InputStream lines = new GZIPInputStream(Files.newInputStream(published));
        MappingIterator<JsonNode> rows = JSON.readerFor(JsonNode.class).readValues(lines);
        Cat cat = new Cat(file)) {
      TypeDescription root = reader.getSchema();
      boolean isStruct = root.getCategory() == TypeDescription.Category.STRUCT;
      TypeDescription table =
          isStruct ? root : TypeDescription.createStruct().addField("_col0", root);
      while (rows.hasNext()) {
        JsonNode row = rows.next();
        PublishedRows expected = new PublishedRows();
        expected.value(table, isStruct ? row : JSON.createObjectNode().set("_col0", row));
        cat.expectRow(expected.tokens);
      }
      cat.expectEnd();
    }
  }

  private void value(TypeDescription type, JsonNode node) {
    if (node.isNull()) {
      tokens.add(null);
      return;
    }
    List<TypeDescription> children = type.getChildren();
    switch (type.getCategory()) {
      case FLOAT -> toSignificantDigits(node.decimalValue(), 7);
      case DOUBLE -> toSignificantDigits(node.decimalValue(), 14);
      // Exact, except for Hive 0.11 files, whose decimals were published to six places.
      case DECIMAL ->
          tokens.add(new Tokens.Rounded(node.decimalValue(), node.decimalValue().ulp()));
      case DATE -> tokens.date(LocalDate.parse(node.asText()));
      case TIMESTAMP ->
          tokens.timestamp(LocalDateTime.parse(node.asText().replace(' ', 'T')), type);
      case BINARY -> {
        StringBuilder hex = new StringBuilder();
        node.forEach(octet -> hex.append(HexFormat.of().toHexDigits((byte) octet.intValue())));
        tokens.add(hex.toString());
      }
      case LIST -> tokens.array(() -> node.forEach(element -> value(children.get(0), element)));
      case MAP -> tokens.object(() -> node.forEach(entry -> entry(children, entry)));
      case STRUCT -> tokens.object(() -> fields(type, node));
      case UNION -> {
        int tag = node.get("tag").intValue();
        tokens.union(tag, () -> value(children.get(tag), node.get("value")));
      }
      default -> tokens.add(node.asText());
    }
  }

  private void toSignificantDigits(BigDecimal value, int digits) {
    int places = value.signum() == 0 ? 400 : digits - value.precision() + value.scale();
    tokens.add(new Tokens.Rounded(value, BigDecimal.valueOf(2, places)));
  }

  private void entry(List<TypeDescription> types, JsonNode entry) {
    tokens.mapKey(() -> value(types.get(0), entry.get("key")));
    value(types.get(1), entry.get("value"));
  }

  private void fields(TypeDescription type, JsonNode node) {
    for (int field = 0; field < type.getChildren().size(); field++) {
      String name = type.getFieldNames().get(field);
      tokens.add(name);
      value(type.getChildren().get(field), node.get(name));
    }
  }
}
