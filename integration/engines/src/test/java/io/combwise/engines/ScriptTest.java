package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import org.junit.jupiter.api.Test;

class ScriptTest {
  @Test
  void onlyASemicolonOutsideQuotesAndCommentsEndsAStatement() {
    StringBuilder typed = new StringBuilder("SELECT ';--', 'a\\'$1' -- it's;\n;; SELECT `x;");
    assertEquals(Arrays.asList("SELECT ';--', 'a\\'$1'"), Script.takeComplete(typed));
    assertEquals(" SELECT `x;", typed.toString());
  }
}
