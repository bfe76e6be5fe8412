package io.combwise.bindings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** The native functions that compare the values of two columns. */
public final class Overlaps {
  /** The fields of {@code Overlap} in Rust. Native code refuses a type that lacks one. */
  static final String FIELDS =
      String.format(
          "jaccard:double,dice:double,left_in_right:double,right_in_left:double,"
              + "shared:bigint,left_distinct:bigint,right_distinct:bigint,exact:boolean,"
              + "bounds:struct<jaccard:%1$s,dice:%1$s,left_in_right:%1$s,right_in_left:%1$s>",
          "struct<low:double,high:double>");

  static final String TYPE = "struct<" + FIELDS + ">";

  private Overlaps() {}

  /** The overlap of two summaries, in the shape {@link Summaries.Shape#OVERLAP}. */
  public static ByteBuffer between(byte[] left, byte[] right) {
    NativeLibrary.require();
    byte[] result = between(left, right, TYPE.getBytes(UTF_8));
    return Batch.reader(result);
  }

  private static native byte[] between(byte[] left, byte[] right, byte[] resultType);

  /** The overlap of the two fields of a struct. */
  static native byte[] ofFields(byte[] summary, byte[] resultType);
}
