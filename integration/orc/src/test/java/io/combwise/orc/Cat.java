package io.combwise.orc;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TimeZone;

/** A run of {@code combwise cat}, whose output is checked row by row. */
final class Cat implements AutoCloseable {
  private static final JsonFactory JSON = new JsonFactory();

  private final Path file;
  private final Process process;
  private final JsonParser output;
  private long row;

  Cat(Path file, String... options) throws IOException {
    this.file = file;
    this.process = command(file, options).start();
    this.output = JSON.createParser(process.inputReader(StandardCharsets.UTF_8));
  }

  static ProcessBuilder command(Path file, String... options) {
    List<String> command = new ArrayList<>();
    command.add(System.getProperty("combwise.binary"));
    command.addAll(List.of("cat", file.toString(), "--format", "jsonl"));
    command.addAll(List.of(options));
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().put("TZ", TimeZone.getDefault().getID());
    return builder;
  }

  void expectRow(Tokens expected) throws IOException {
    for (int at = 0; at < expected.items.size(); at++) {
      JsonToken token = output.nextToken();
      if (token == null) {
        fail(file + " ended in row " + row + ": " + messages());
      }
      Object item = expected.items.get(at);
      if (!item.equals(read(token, item))) {
        List<Object> before = expected.items.subList(Math.max(0, at - 5), at);
        assertEquals(item, output.getText(), file + ", row " + row + ", after " + before);
        fail(file + ", row " + row + ": a " + token + " is not " + item);
      }
    }
    row++;
  }

  void expectEnd() throws IOException {
    assertNull(output.nextToken(), file + " has more than " + row + " rows");
    assertEquals(0, process.onExit().join().exitValue(), messages());
  }

  /** Expects an error that names the file and has each of the phrases. */
  void expectRefusal(String... phrases) throws IOException {
    process.getInputStream().transferTo(OutputStream.nullOutputStream());
    String messages = messages();
    assertEquals(2, process.onExit().join().exitValue(), messages);
    assertTrue(messages.contains(file.getFileName().toString()), messages);
    for (String phrase : phrases) {
      assertTrue(messages.contains(phrase), messages);
    }
  }

  @Override
  public void close() {
    process.destroy();
  }

  private Object read(JsonToken token, Object like) throws IOException {
    if (token.isStructStart() || token.isStructEnd() || token == JsonToken.VALUE_NULL) {
      return token;
    } else if (like instanceof Tokens.Rounded rounded && rounded.admits(output.getText())) {
      return like;
    } else if (like instanceof Float) {
      return Float.valueOf(output.getText());
    } else if (like instanceof Double) {
      return Double.valueOf(output.getText());
    }
    return output.getText();
  }

  private String messages() throws IOException {
    return new String(process.getErrorStream().readAllBytes(), StandardCharsets.UTF_8);
  }
}
