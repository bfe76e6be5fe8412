package io.combwise.bindings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** The native functions of summaries. They keep nothing between calls. */
public final class Summaries {
  private static final String COUNTS = "array<struct<value:string,count:bigint>>";
  private static final String MATCHES = "array<struct<kind:string,count:bigint,share:double>>";

  /** The fields of {@code ColumnProfile} in Rust. Native code refuses a type that lacks one. */
  private static final String COLUMN_FIELDS =
      String.join(
          ",",
          "name:string,path:array<string>,type:string,rows:bigint,nulls:bigint,empties:bigint",
          "trues:bigint,falses:bigint,filled:double,distinct:bigint,distinct_share:double",
          "exact:boolean,min:string,max:string,min_length:bigint,mean_length:double",
          "max_length:bigint,mean:double,stddev:double,nans:bigint,infinities:bigint",
          "quantiles:array<struct<rank:double,value:string>>",
          "histogram:array<struct<low:string,high:string,count:bigint>>",
          "top:" + COUNTS,
          "shapes:" + COUNTS,
          "holds:" + MATCHES,
          "spellings:array<struct<values:" + COUNTS + ">>",
          "personal:" + MATCHES,
          "bounds:struct<distinct_low:bigint,distinct_high:bigint,rank_error:double,count_error:bigint>");

  private static final String COLUMNS = "array<struct<" + COLUMN_FIELDS + ">>";

  /** A layout of results. A query is planned with its type before the library is loaded. */
  public enum Shape {
    /** The profile of a column, with those of the paths inside it in {@code nested}. */
    COLUMN("struct<" + COLUMN_FIELDS + ",nested:" + COLUMNS + ">"),
    /** A profile for each field of a struct, and for each path inside those. */
    TABLE(COLUMNS),
    /** How far the two fields of a struct hold the same values. */
    OVERLAP(Overlaps.TYPE);

    private final String hiveType;

    Shape(String hiveType) {
      this.hiveType = hiveType;
    }

    public String hiveType() {
      return hiveType;
    }
  }

  private Summaries() {}

  /** The profile of a summary: one value of the shape's type, laid out as in {@link Batch}. */
  public static ByteBuffer describe(byte[] summary, Shape shape) {
    NativeLibrary.require();
    byte[] type = shape.hiveType.getBytes(UTF_8);
    byte[] result =
        shape == Shape.OVERLAP ? Overlaps.ofFields(summary, type) : describe(summary, type);
    return Batch.reader(result);
  }

  /** The profile of a named column, from its summaries, in the shape {@link Shape#TABLE}. */
  static ByteBuffer describeAll(String name, byte[][] summaries, long budget) {
    NativeLibrary.require();
    byte[] result = describeAll(name.getBytes(UTF_8), summaries, budget, COLUMNS.getBytes(UTF_8));
    return Batch.reader(result);
  }

  /** One summary, within {@code budget} bytes, of the batch's values and the given summaries. */
  static byte[] fold(byte[] hiveType, Batch batch, byte[][] summaries, long budget) {
    NativeLibrary.require();
    return fold(hiveType, batch.bytes(), batch.size(), summaries, budget);
  }

  private static native byte[] describe(byte[] summary, byte[] resultType);

  private static native byte[] describeAll(
      byte[] name, byte[][] summaries, long budget, byte[] resultType);

  private static native byte[] fold(
      byte[] hiveType, byte[] batch, int length, byte[][] summaries, long budget);
}
