package io.combwise.bindings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.List;

/** The native functions of a job's driver. They keep nothing between calls. */
public final class Scans {
  /** The fields of {@code Join} in Rust. Native code refuses a type that lacks one. */
  public static final String JOINS_TYPE =
      String.format(
          "array<struct<left:%1$s,right:%1$s,score:double,foreign_key:boolean,cardinality:string,"
              + "%2$s,names:double,header:%3$s,sql:string>>",
          "struct<table:string,columns:array<string>,uniqueness:double,null_share:double>",
          Overlaps.FIELDS,
          "struct<jaccard:double,cosine:double,jaro_winkler:double,levenshtein:double>");

  private Scans() {}

  /** Runs work on every task of a table, on the thread that asked for the joins. */
  public interface Cluster {
    /**
     * The {@code count} merged summaries, by rising number. If {@code exact}, none may become a
     * sketch.
     */
    byte[][] run(int table, byte[] work, int count, boolean exact);
  }

  /** One value of {@link #JOINS_TYPE}, laid out as in {@link Batch}. */
  public static ByteBuffer joins(
      ScanRequest request, List<ScanTable> tables, long memory, Cluster cluster) {
    byte[][] origins = tables.stream().map(table -> table.origin).toArray(byte[][]::new);
    byte[] json = request.json().put("budget", memory).bytes();
    byte[] result = joins(json, origins, cluster, JOINS_TYPE.getBytes(UTF_8));
    return Batch.reader(result);
  }

  /** The summary, with as much of it turned into sketches as it takes to fit. */
  public static byte[] within(byte[] summary, long bytes) {
    NativeLibrary.require();
    return summary.length <= bytes ? summary : shrink(summary, bytes);
  }

  /** The summary of a table, from those of its columns. */
  public static byte[] assemble(List<String> names, byte[][] summaries) {
    NativeLibrary.require();
    return assemble(names.stream().map(it -> it.getBytes(UTF_8)).toArray(byte[][]::new), summaries);
  }

  static native byte[][] find(byte[] request);

  static native byte[] outline(byte[] request, byte[] origin);

  /** The number of bytes to read, as text, then each task. */
  static native byte[][] plan(byte[] request, byte[] origin);

  private static native byte[] joins(
      byte[] request, byte[][] origins, Cluster cluster, byte[] resultType);

  private static native byte[] shrink(byte[] summary, long bytes);

  private static native byte[] assemble(byte[][] names, byte[][] summaries);
}
