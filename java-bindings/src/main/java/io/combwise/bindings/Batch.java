package io.combwise.bindings;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Values on their way to native code, one after another.
 *
 * <p>A value is a marker byte, 0 for null, then its content in little-endian order. The reader, in
 * {@code rust-core/jni/src/batch.rs}, knows the type. Results come back in the same layout.
 */
public final class Batch {
  private static final byte NULL = 0;
  private static final byte PRESENT = 1;
  private static final byte WIDE_DECIMAL = 2;
  private static final int MAX_BYTES = 1 << 30;
  private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

  private ByteBuffer buffer = EMPTY;
  private int size;

  /** For reading a result. */
  public static ByteBuffer reader(byte[] result) {
    return ByteBuffer.wrap(result).order(ByteOrder.LITTLE_ENDIAN);
  }

  public void putNull() {
    start(NULL, 0);
  }

  /** Starts a struct. Its fields follow. */
  public void putStruct() {
    start(PRESENT, 0);
  }

  /**
   * An integer of up to 32 bits, a boolean as 0 or 1, a date in days, an interval in months or the
   * bits of a float. Also starts a list or map with its size, and a union with its tag.
   */
  public void putInt(int value) {
    int at = start(PRESENT, 4);
    buffer.putInt(at, value);
  }

  /** A bigint, or the bits of a double. */
  public void putLong(long value) {
    int at = start(PRESENT, 8);
    buffer.putLong(at, value);
  }

  /** A timestamp or a day-time interval: the sum of both parts. */
  public void putTime(long seconds, int nanos) {
    int at = start(PRESENT, 12);
    buffer.putLong(at, seconds).putInt(at + 8, nanos);
  }

  public void putDecimal(long unscaled, int scale) {
    int at = start(PRESENT, 9);
    buffer.put(at, (byte) scale).putLong(at + 1, unscaled);
  }

  public void putDecimal(BigInteger unscaled, int scale) {
    int at = start(WIDE_DECIMAL, 17);
    buffer.put(at, (byte) scale).putLong(at + 1, unscaled.longValue());
    buffer.putLong(at + 9, unscaled.shiftRight(64).longValue());
  }

  /** Text as UTF-8, or binary: the first {@code length} of {@code bytes}. */
  public void putBytes(byte[] bytes, int length) {
    putBytes(bytes, 0, length);
  }

  public void putBytes(byte[] bytes, int from, int length) {
    int at = start(PRESENT, 4L + length);
    buffer.putInt(at, length);
    System.arraycopy(bytes, from, buffer.array(), at + 4, length);
  }

  /** A {@code char} value, without the spaces at its end. */
  public void putUnpadded(byte[] utf8, int from, int length) {
    int end = from + length;
    while (end > from && utf8[end - 1] == ' ') {
      end--;
    }
    putBytes(utf8, from, end - from);
  }

  /** Writes the marker, makes room for the content, and returns where that goes. */
  private int start(byte marker, long contentBytes) {
    int at = size;
    long end = at + 1 + contentBytes;
    if (end > buffer.capacity()) {
      grow(end);
    }
    buffer.put(at, marker);
    size = (int) end;
    return at + 1;
  }

  private void grow(long needed) {
    if (needed > MAX_BYTES) {
      throw new CombwiseException("Combwise cannot profile a row of about 1 GiB or more");
    }
    int capacity = (int) Math.min(MAX_BYTES, needed + needed / 2 + 16);
    buffer = ByteBuffer.wrap(Arrays.copyOf(buffer.array(), capacity));
    buffer.order(ByteOrder.LITTLE_ENDIAN);
  }

  byte[] bytes() {
    return buffer.array();
  }

  int size() {
    return size;
  }

  /** Forgets the values, and the array too if it is longer than {@code keepBytes}. */
  void clear(long keepBytes) {
    size = 0;
    if (buffer.capacity() > keepBytes) {
      buffer = EMPTY;
    }
  }
}
