package io.combwise.bindings;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.Collections;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonTest {
  @Test
  void writesNestedValuesAndLeavesOutNull() {
    Json json =
        new Json()
            .object("empty", inner -> inner.put("absent", null))
            .objects("items", Arrays.asList(1, 2), (item, number) -> item.put("n", number))
            .strings("texts", Arrays.asList("a\n\"", null))
            .map("map", Collections.singletonMap("k", "v"))
            .put("flag", true)
            .putNull("none");
    assertEquals(
        "{'empty':{},'items':[{'n':1},{'n':2}],'texts':['a\\u000a\\u0022',''],'map':{'k':'v'},"
            + "'flag':true,'none':null}",
        json.toString().replace('"', '\''));
  }

  @Test
  void everyCharacterIsReadBack() {
    StringBuilder all = new StringBuilder();
    for (int unit = 0; unit <= Character.MAX_VALUE; unit++) {
      all.append((char) unit);
    }
    String json = new Json().put("text", all.toString()).toString();
    assertTrue(json.chars().allMatch(unit -> unit >= ' '));
    assertEquals(all.toString(), JsonValue.parse(json).get("text").text());
  }

  @Test
  void readsWhatOtherWritersWrite() {
    JsonValue read = JsonValue.parse(" {\"a\": [\"\\t\\/\\\\\\u00E9\"], \"n\": -7, \"z\": null} ");
    assertEquals(Collections.singletonList("\t/\\é"), read.get("a").texts());
    assertEquals(-7, read.get("n").number());
    assertTrue(read.get("z").isNull() && read.get("absent").get("deeper").isNull());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "{", "[1 2]", "[1,]", "{\"a\" 1}", "\"\\x\"", "\"\\u12", "{} x", "no"})
  void brokenTextIsRefusedWithItsPlace(String text) {
    String message =
        assertThrows(CombwiseException.class, () -> JsonValue.parse(text)).getMessage();
    assertTrue(message.contains("at character"), message);
  }

  @Test
  void deepNestingIsRefused() {
    String deep = String.join("", Collections.nCopies(100_000, "["));
    assertThrows(CombwiseException.class, () -> JsonValue.parse(deep));
  }
}
