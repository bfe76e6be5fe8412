package io.combwise.bindings;

/** Pairs of strings that one native call scores. */
public final class StringPairs {
  /** The order is that of {@code MEASURES} in {@code string_pairs.rs}. */
  public enum Measure {
    JACCARD,
    COSINE,
    JARO_WINKLER,
    LEVENSHTEIN
  }

  private static final int FULL_BYTES = 4 << 20;

  private final Batch batch = new Batch();

  /** Where to write the two strings of each pair. */
  public Batch batch() {
    return batch;
  }

  /** Whether to score before adding more. Only long strings fill it. */
  public boolean isFull() {
    return batch.size() >= FULL_BYTES;
  }

  /** Puts a score for each pair, or NaN if it has a null, at the start of the array. Empties it. */
  public void score(Measure measure, double[] scores) {
    try {
      NativeLibrary.require();
      score(measure.ordinal(), batch.bytes(), batch.size(), scores);
    } finally {
      batch.clear(2L * FULL_BYTES);
    }
  }

  private static native void score(int measure, byte[] batch, int length, double[] scores);
}
