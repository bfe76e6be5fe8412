package io.combwise.bindings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The state of one aggregation, all on the Java heap: a batch of values and serialised summaries,
 * called runs.
 *
 * <p>A full batch becomes a run. Runs are merged only when the newer ones outweigh the oldest, so
 * the cost of a batch does not grow with the state. The merged run may take three quarters of the
 * budget; the batch and the newer runs share the rest.
 */
public final class SummaryBuffer {
  /** Less than this is not worth a native call. */
  public static final int MIN_BATCH_BYTES = 2048;

  private static final int DEFAULT_MIB = 64;
  private static final int MAX_MIB = 1024;
  private static final int MAX_BATCH_BYTES = 32 << 20;
  private static final int OWN_BYTES = 192;
  private static final int ARRAY_BYTES = 24;
  private static final byte[][] NO_RUNS = {};

  private final byte[] hiveType;
  private final long budget;
  private final Batch batch = new Batch();
  private final List<byte[]> runs = new ArrayList<>();
  private long runBytes;

  /**
   * @param hiveType the type of the values in Hive's spelling, as UTF-8; {@code void} if there will
   *     be only summaries
   */
  public SummaryBuffer(byte[] hiveType, long budget) {
    this.hiveType = hiveType;
    this.budget = budget;
  }

  /** A buffer that will take only summaries. */
  public static SummaryBuffer ofSummaries(long budget) {
    return new SummaryBuffer("void".getBytes(UTF_8), budget);
  }

  /** The budget in bytes that a setting gives in MiB. Its value is null if it is not set. */
  public static long budget(String setting, String value) {
    if (value == null) {
      return (long) DEFAULT_MIB << 20;
    }
    long mib = value.trim().matches("[0-9]{1,9}") ? Long.parseLong(value.trim()) : 0;
    if (mib < 1 || mib > MAX_MIB) {
      throw new CombwiseException(
          setting + " must be a whole number from 1 to " + MAX_MIB + ", not " + value);
    }
    return mib << 20;
  }

  /** Where to write a value. Call {@link #endRow} after each. */
  public Batch batch() {
    return batch;
  }

  /**
   * Summarises the batch if it is full.
   *
   * @param buffers how many buffers may be filling at once. They share one allowance for batches,
   *     or many groups of few distinct values would hold all their rows.
   */
  public void endRow(long buffers) {
    long size = batch.size();
    boolean hasOutgrownShare = size >= runBytes && size * buffers >= batchAllowance();
    if (size >= MIN_BATCH_BYTES && (hasOutgrownShare || size >= batchAllowance())) {
      byte[] run = Summaries.fold(hiveType, batch, NO_RUNS, budget);
      clearBatch();
      add(run);
    }
  }

  /** Takes a summary, and keeps the array. It is validated when it is next merged. */
  public void add(byte[] summary) {
    append(summary);
    if (isMergeDue() || heapBytes() > budget) {
      merge();
    }
  }

  /**
   * As {@link #add}, for a task's only buffer: it may fill its budget, and so merges less often.
   */
  public void addToLoneBuffer(byte[] summary) {
    append(summary);
    if (heapBytes() > budget) {
      merge();
    }
  }

  /** The profile of the summaries so far, in the shape {@link Summaries.Shape#TABLE}. */
  public ByteBuffer describe(String column) {
    return Summaries.describeAll(column, runs.toArray(NO_RUNS), budget);
  }

  /** A summary of everything so far. The buffer stays usable; do not change the array. */
  public byte[] toBytes() {
    if (runs.size() != 1 || batch.size() > 0) {
      merge();
    }
    return runs.get(0);
  }

  /** As {@link #toBytes}, but even a lone summary is validated and held to the budget. */
  public byte[] toCheckedBytes() {
    merge();
    return runs.get(0);
  }

  public boolean isEmpty() {
    return runs.isEmpty() && batch.size() == 0;
  }

  public long heapBytes() {
    return OWN_BYTES + batch.bytes().length + runBytes;
  }

  private boolean isMergeDue() {
    return runs.size() > 1 && runBytes > Math.max(2L * runs.get(0).length, MIN_BATCH_BYTES);
  }

  private long batchAllowance() {
    return Math.min(budget / 12, MAX_BATCH_BYTES);
  }

  private void clearBatch() {
    batch.clear(2 * batchAllowance());
  }

  private void append(byte[] run) {
    runs.add(run);
    runBytes += ARRAY_BYTES + run.length;
  }

  private void merge() {
    byte[] merged = Summaries.fold(hiveType, batch, runs.toArray(NO_RUNS), budget);
    clearBatch();
    runs.clear();
    runBytes = 0;
    append(merged);
  }
}
