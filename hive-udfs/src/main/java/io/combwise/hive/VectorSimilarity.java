package io.combwise.hive;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.combwise.bindings.Batch;
import io.combwise.bindings.CombwiseException;
import io.combwise.bindings.StringPairs;
import io.combwise.bindings.StringPairs.Measure;
import java.util.Arrays;
import org.apache.hadoop.hive.common.type.HiveBaseChar;
import org.apache.hadoop.hive.ql.exec.vector.BytesColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.DoubleColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.VectorExpressionDescriptor;
import org.apache.hadoop.hive.ql.exec.vector.VectorExpressionDescriptor.ArgumentType;
import org.apache.hadoop.hive.ql.exec.vector.VectorExpressionDescriptor.InputExpressionType;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedRowBatch;
import org.apache.hadoop.hive.ql.exec.vector.expressions.VectorExpression;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.serde2.typeinfo.CharTypeInfo;

/**
 * A similarity of two strings in Hive's vectorized mode, with one native call for a batch.
 *
 * <p>Hive tells an expression nothing of its function, and asks it for one layout of arguments. So
 * each function has three subclasses: for two columns, and for a constant on either side.
 */
abstract class VectorSimilarity extends PortableExpression {
  private static final long serialVersionUID = 1L;

  private final Measure measure;

  /** The UTF-8 of each argument that is a constant and not null. */
  private final byte[][] constants;

  private transient StringPairs pairs;
  private transient double[] scores;

  /** Hive passes a column as its number and a constant as its value and null as an expression. */
  VectorSimilarity(Measure measure, Object left, Object right, int output) {
    super(new int[] {column(left), column(right)}, output);
    this.measure = measure;
    this.constants = new byte[][] {constant(left), constant(right)};
  }

  private static int column(Object argument) {
    return argument instanceof Integer ? (Integer) argument : NO_COLUMN;
  }

  private static byte[] constant(Object argument) {
    if (argument instanceof HiveBaseChar) {
      return ((HiveBaseChar) argument).getValue().getBytes(UTF_8);
    }
    return argument instanceof Integer || argument instanceof VectorExpression
        ? null
        : (byte[]) argument;
  }

  @Override
  public void evaluate(VectorizedRowBatch batch) throws HiveException {
    if (batch.size == 0) {
      return;
    }
    evaluateChildren(batch);
    if (scores == null || scores.length < batch.size) {
      pairs = new StringPairs();
      scores = new double[batch.size];
    }
    try {
      score(batch, new Argument(batch, 0), new Argument(batch, 1));
    } catch (CombwiseException e) {
      throw Arguments.failure(Similarity.name(measure), e);
    }
  }

  private void score(VectorizedRowBatch batch, Argument left, Argument right) {
    DoubleColumnVector output = (DoubleColumnVector) batch.cols[getOutputColumnNum()];
    output.isRepeating = left.vector.isRepeating && right.vector.isRepeating;
    int size = output.isRepeating ? 1 : batch.size;
    int[] selected = batch.selectedInUse && !output.isRepeating ? batch.selected : null;
    for (int written = 0, scored = 0; written < size; ) {
      do {
        int row = selected == null ? written : selected[written];
        left.write(row, pairs.batch());
        right.write(row, pairs.batch());
      } while (++written < size && !pairs.isFull());
      pairs.score(measure, scores);
      for (int at = 0; scored < written; at++, scored++) {
        int row = selected == null ? scored : selected[scored];
        output.vector[row] = scores[at];
        output.isNull[row] = Double.isNaN(scores[at]);
        output.noNulls &= !output.isNull[row];
      }
    }
  }

  /** One side of the pairs of a batch. A constant is a vector that repeats. */
  private final class Argument {
    private final BytesColumnVector vector;
    private final boolean isPadded;

    Argument(VectorizedRowBatch batch, int side) {
      int column = inputColumns()[side];
      isPadded = getInputTypeInfos()[side] instanceof CharTypeInfo;
      vector =
          column == NO_COLUMN ? repeat(constants[side]) : (BytesColumnVector) batch.cols[column];
    }

    void write(int row, Batch batch) {
      int at = vector.isRepeating ? 0 : row;
      if (!vector.noNulls && vector.isNull[at]) {
        batch.putNull();
      } else if (isPadded) {
        batch.putUnpadded(vector.vector[at], vector.start[at], vector.length[at]);
      } else {
        batch.putBytes(vector.vector[at], vector.start[at], vector.length[at]);
      }
    }
  }

  private static BytesColumnVector repeat(byte[] constant) {
    BytesColumnVector vector = new BytesColumnVector(1);
    vector.isRepeating = true;
    vector.noNulls = constant != null;
    vector.isNull[0] = constant == null;
    vector.setRef(0, constant, 0, constant == null ? 0 : constant.length);
    return vector;
  }

  @Override
  public VectorExpressionDescriptor.Descriptor getDescriptor() {
    return new VectorExpressionDescriptor.Builder()
        .setMode(VectorExpressionDescriptor.Mode.PROJECTION)
        .setNumArguments(2)
        .setArgumentTypes(ArgumentType.STRING_FAMILY, ArgumentType.STRING_FAMILY)
        .setInputExpressionTypes(
            Arrays.stream(inputColumns())
                .mapToObj(
                    column ->
                        column == NO_COLUMN
                            ? InputExpressionType.SCALAR
                            : InputExpressionType.COLUMN)
                .toArray(InputExpressionType[]::new))
        .build();
  }

  @Override
  public String vectorExpressionParameters() {
    return Similarity.name(measure) + ", " + parameter(0) + ", " + parameter(1);
  }

  private String parameter(int side) {
    if (inputColumns()[side] != NO_COLUMN) {
      return getColumnParamString(side, inputColumns()[side]);
    }
    return constants[side] == null ? "null" : "val " + new String(constants[side], UTF_8);
  }
}
