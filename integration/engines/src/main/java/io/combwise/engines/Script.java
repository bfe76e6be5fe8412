package io.combwise.engines;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits SQL text into statements. */
final class Script {
  /** Quoted text, a comment or a semicolon. An open quote runs to the end. */
  private static final Pattern TOKEN =
      Pattern.compile("(['\"`])(?:\\\\.|(?!\\1).)*+\\1?|--[^\n]*|;", Pattern.DOTALL);

  private Script() {}

  /** The statements of a whole script. */
  static List<String> statements(String script) {
    return takeComplete(new StringBuilder(script).append("\n;"));
  }

  /** Removes and returns the statements that a semicolon has ended, without their comments. */
  static List<String> takeComplete(StringBuilder text) {
    List<String> statements = new ArrayList<>();
    StringBuffer statement = new StringBuffer();
    Matcher token = TOKEN.matcher(text.toString());
    int taken = 0;
    while (token.find()) {
      token.appendReplacement(statement, token.group(1) == null ? "" : "$0");
      if (token.group().equals(";")) {
        statements.add(statement.toString().trim());
        statement.setLength(0);
        taken = token.end();
      }
    }
    text.delete(0, taken);
    statements.removeIf(String::isEmpty);
    return statements;
  }
}
