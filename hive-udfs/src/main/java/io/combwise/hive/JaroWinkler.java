package io.combwise.hive;

import static io.combwise.bindings.StringPairs.Measure.JARO_WINKLER;

import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedExpressions;

/** {@code cw_jaro_winkler}. */
@Description(
    name = "cw_jaro_winkler",
    value =
        "_FUNC_(a, b) - The Jaro-Winkler similarity of two strings, from 0 to 1. It favours a common start",
    extended = "Example:\n  > SELECT _FUNC_('Martha', 'Marhta');")
@VectorizedExpressions({
  JaroWinkler.Columns.class,
  JaroWinkler.LeftConstant.class,
  JaroWinkler.RightConstant.class
})
@SuppressWarnings("serial") // Hive writes its plans with Kryo.
public final class JaroWinkler extends Similarity {
  public JaroWinkler() {
    super(JARO_WINKLER);
  }

  public static final class Columns extends VectorSimilarity {
    public Columns() {
      this(0, 0, 0);
    }

    public Columns(int left, int right, int output) {
      super(JARO_WINKLER, left, right, output);
    }
  }

  public static final class LeftConstant extends VectorSimilarity {
    public LeftConstant() {
      this(null, 0, 0);
    }

    public LeftConstant(Object left, int right, int output) {
      super(JARO_WINKLER, left, right, output);
    }
  }

  public static final class RightConstant extends VectorSimilarity {
    public RightConstant() {
      this(0, null, 0);
    }

    public RightConstant(int left, Object right, int output) {
      super(JARO_WINKLER, left, right, output);
    }
  }
}
