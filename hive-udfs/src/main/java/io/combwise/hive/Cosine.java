package io.combwise.hive;

import static io.combwise.bindings.StringPairs.Measure.COSINE;

import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedExpressions;

/** {@code cw_cosine}. */
@Description(
    name = "cw_cosine",
    value =
        "_FUNC_(a, b) - The cosine between the counts of runs of two characters in two strings, from 0 to 1",
    extended = "Example:\n  > SELECT _FUNC_('date_sold', 'sold_date');")
@VectorizedExpressions({
  Cosine.Columns.class,
  Cosine.LeftConstant.class,
  Cosine.RightConstant.class
})
@SuppressWarnings("serial") // Hive writes its plans with Kryo.
public final class Cosine extends Similarity {
  public Cosine() {
    super(COSINE);
  }

  public static final class Columns extends VectorSimilarity {
    public Columns() {
      this(0, 0, 0);
    }

    public Columns(int left, int right, int output) {
      super(COSINE, left, right, output);
    }
  }

  public static final class LeftConstant extends VectorSimilarity {
    public LeftConstant() {
      this(null, 0, 0);
    }

    public LeftConstant(Object left, int right, int output) {
      super(COSINE, left, right, output);
    }
  }

  public static final class RightConstant extends VectorSimilarity {
    public RightConstant() {
      this(0, null, 0);
    }

    public RightConstant(int left, Object right, int output) {
      super(COSINE, left, right, output);
    }
  }
}
