package io.combwise.hive;

import static io.combwise.bindings.StringPairs.Measure.JACCARD;

import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedExpressions;

/** {@code cw_jaccard}. */
@Description(
    name = "cw_jaccard",
    value =
        "_FUNC_(a, b) - The share of their runs of three characters that two strings have in common, from 0 to 1",
    extended = "Example:\n  > SELECT _FUNC_('p_promo_sk', 'ss_promo_sk');")
@VectorizedExpressions({
  Jaccard.Columns.class,
  Jaccard.LeftConstant.class,
  Jaccard.RightConstant.class
})
@SuppressWarnings("serial") // Hive writes its plans with Kryo.
public final class Jaccard extends Similarity {
  public Jaccard() {
    super(JACCARD);
  }

  public static final class Columns extends VectorSimilarity {
    public Columns() {
      this(0, 0, 0);
    }

    public Columns(int left, int right, int output) {
      super(JACCARD, left, right, output);
    }
  }

  public static final class LeftConstant extends VectorSimilarity {
    public LeftConstant() {
      this(null, 0, 0);
    }

    public LeftConstant(Object left, int right, int output) {
      super(JACCARD, left, right, output);
    }
  }

  public static final class RightConstant extends VectorSimilarity {
    public RightConstant() {
      this(0, null, 0);
    }

    public RightConstant(int left, Object right, int output) {
      super(JACCARD, left, right, output);
    }
  }
}
