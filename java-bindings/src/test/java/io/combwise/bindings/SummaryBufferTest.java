package io.combwise.bindings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.combwise.bindings.Summaries.Shape;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SummaryBufferTest {
  private static final long MIB = 1 << 20;

  private static SummaryBuffer buffer(String type, long budget) {
    return new SummaryBuffer(type.getBytes(UTF_8), budget);
  }

  @Test
  void aBufferOfFewRowsIsTiny() {
    SummaryBuffer buffer = buffer("bigint", 64 * MIB);
    buffer.batch().putLong(7);
    buffer.endRow(1);
    assertTrue(buffer.heapBytes() < 300, () -> buffer.heapBytes() + " bytes");
    assertTrue(buffer.toBytes().length < 100, () -> buffer.toBytes().length + " bytes");
  }

  @Test
  void oneOfManyBuffersDoesNotHoardRepeatedValues() {
    SummaryBuffer buffer = buffer("int", 64 * MIB);
    for (int row = 0; row < 200_000; row++) {
      buffer.batch().putInt(row % 10);
      buffer.endRow(5_000);
      assertTrue(buffer.heapBytes() < 8192);
    }
  }

  @Test
  void aBufferStaysWithinItsBudget() {
    SummaryBuffer buffer = buffer("binary", MIB);
    Random random = new Random(1);
    byte[] value = new byte[200];
    for (int row = 0; row < 100_000; row++) {
      random.nextBytes(value);
      buffer.batch().putBytes(value, value.length);
      buffer.endRow(1);
      assertTrue(buffer.heapBytes() <= MIB, () -> buffer.heapBytes() + " bytes");
    }
  }

  @Test
  void everyCutOrChangedSummaryIsRefused() {
    SummaryBuffer buffer = buffer("struct<a:int,b:string>", MIB);
    buffer.batch().putStruct();
    buffer.batch().putInt(3);
    buffer.batch().putBytes(new byte[] {'x'}, 1);
    byte[] summary = buffer.toBytes();
    assertEquals(1, Summaries.describe(summary, Shape.TABLE).get());
    for (int at = 0; at < summary.length; at++) {
      byte[] cut = Arrays.copyOf(summary, at);
      byte[] changed = summary.clone();
      changed[at] ^= 0x55;
      assertThrows(CombwiseException.class, () -> Summaries.describe(cut, Shape.COLUMN));
      assertThrows(CombwiseException.class, () -> Summaries.describe(changed, Shape.COLUMN));
    }
  }
}
