package io.combwise.hive;

import static io.combwise.bindings.StringPairs.Measure.LEVENSHTEIN;

import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedExpressions;

/** {@code cw_levenshtein}. */
@Description(
    name = "cw_levenshtein",
    value =
        "_FUNC_(a, b) - One minus the edit distance of two strings over the longer length, from 0 to 1",
    extended = "Example:\n  > SELECT _FUNC_('kitten', 'sitting');")
@VectorizedExpressions({
  Levenshtein.Columns.class,
  Levenshtein.LeftConstant.class,
  Levenshtein.RightConstant.class
})
@SuppressWarnings("serial") // Hive writes its plans with Kryo.
public final class Levenshtein extends Similarity {
  public Levenshtein() {
    super(LEVENSHTEIN);
  }

  public static final class Columns extends VectorSimilarity {
    public Columns() {
      this(0, 0, 0);
    }

    public Columns(int left, int right, int output) {
      super(LEVENSHTEIN, left, right, output);
    }
  }

  public static final class LeftConstant extends VectorSimilarity {
    public LeftConstant() {
      this(null, 0, 0);
    }

    public LeftConstant(Object left, int right, int output) {
      super(LEVENSHTEIN, left, right, output);
    }
  }

  public static final class RightConstant extends VectorSimilarity {
    public RightConstant() {
      this(0, null, 0);
    }

    public RightConstant(int left, Object right, int output) {
      super(LEVENSHTEIN, left, right, output);
    }
  }
}
