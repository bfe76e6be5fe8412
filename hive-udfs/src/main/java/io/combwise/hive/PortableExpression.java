package io.combwise.hive;

import java.lang.reflect.Field;
import org.apache.hadoop.hive.ql.exec.vector.expressions.VectorExpression;

/**
 * A vectorized expression for Hive 3 and 4, which share no constructor that takes columns.
 *
 * <p>The columns go into Hive's own fields, because Hive 4 renumbers them there inside a window.
 */
abstract class PortableExpression extends VectorExpression {
  static final int NO_COLUMN = -1;

  private static final long serialVersionUID = 1L;
  private static final Field OUTPUT = field("outputColumnNum");

  /** Null in Hive 3. */
  private static final Field INPUTS = field("inputColumnNum");

  private final int[] plannedInputs;

  PortableExpression(int[] inputs, int output) {
    plannedInputs = inputs;
    try {
      OUTPUT.setInt(this, output);
      if (INPUTS != null) {
        INPUTS.set(this, inputs);
      }
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }

  final int[] inputColumns() {
    try {
      return INPUTS == null ? plannedInputs : (int[]) INPUTS.get(this);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Field field(String name) {
    try {
      Field field = VectorExpression.class.getDeclaredField(name);
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException e) {
      return null;
    }
  }
}
