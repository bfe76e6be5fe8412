package io.combwise.hive;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.combwise.bindings.CombwiseException;
import io.combwise.bindings.Summaries.Shape;
import io.combwise.bindings.SummaryBuffer;
import java.io.Serializable;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;

/**
 * Runs every aggregate: values or summaries go in, and a summary or its profile comes out. The
 * partial result is always a summary.
 *
 * <p>It is serialisable so that Hive keeps its fields: later stages do not see the arguments.
 */
@SuppressWarnings("deprecation") // The abstract methods take a type that Hive has deprecated.
public final class SummaryEvaluator extends GenericUDAFEvaluator implements Serializable {
  private static final long serialVersionUID = 1L;

  private String function;

  /** The type of the values, or null if the function takes summaries. */
  private String valueType;

  /** The form of the profile, or null if the function gives a summary. */
  private Shape shape;

  private transient ObjectInspector input;
  private transient Profiles profiles;
  private transient ValueWriter writer;
  private transient byte[] typeBytes;
  private transient long budget;

  /** How many buffers may be filling. Hosts drop them without notice, so this is an upper bound. */
  private transient long buffers;

  /** For Hive's plan reader. */
  public SummaryEvaluator() {}

  SummaryEvaluator(String function, String valueType, Shape shape) {
    this.function = function;
    this.valueType = valueType;
    this.shape = shape;
  }

  /** One class for every mode, because Spark passes buffers between evaluators. */
  @AggregationType(estimable = true)
  static final class Buffer extends AbstractAggregationBuffer {
    private SummaryBuffer state;

    /** Hive mostly samples new buffers, so allow for the batch that each may soon hold. */
    @Override
    public int estimate() {
      long held = state == null ? 0 : state.heapBytes();
      return (int) Math.min(Integer.MAX_VALUE, held + SummaryBuffer.MIN_BATCH_BYTES);
    }
  }

  @Override
  public ObjectInspector init(Mode mode, ObjectInspector[] arguments) throws HiveException {
    super.init(mode, arguments);
    input =
        shape == Shape.OVERLAP && arguments.length == 2 ? Overlap.pair(arguments) : arguments[0];
    writer = null;
    if (shape == null || mode == Mode.PARTIAL1 || mode == Mode.PARTIAL2) {
      return PrimitiveObjectInspectorFactory.javaByteArrayObjectInspector;
    }
    profiles = new Profiles(shape);
    return profiles.inspector();
  }

  @Override
  public AbstractAggregationBuffer getNewAggregationBuffer() {
    return new Buffer();
  }

  @Override
  public void reset(AggregationBuffer buffer) {
    buffers -= ((Buffer) buffer).state == null ? 0 : 1;
    ((Buffer) buffer).state = null;
  }

  @Override
  public void iterate(AggregationBuffer buffer, Object[] arguments) throws HiveException {
    // Hive passes no arguments at all when it aggregates an empty input.
    if (arguments == null) {
      return;
    }
    if (valueType == null) {
      merge(buffer, arguments[0]);
      return;
    }
    try {
      if (writer == null) {
        writer = ValueWriter.of(input);
      }
      SummaryBuffer state = state((Buffer) buffer);
      ValueWriter.write(writer, shape == Shape.OVERLAP ? arguments : arguments[0], state.batch());
      state.endRow(buffers);
    } catch (CombwiseException e) {
      throw Arguments.failure(function, e);
    }
  }

  @Override
  public void merge(AggregationBuffer buffer, Object summary) throws HiveException {
    try {
      if (summary != null) {
        state((Buffer) buffer).add(Arguments.copyBytes((PrimitiveObjectInspector) input, summary));
      }
    } catch (CombwiseException e) {
      throw Arguments.failure(function, e);
    }
  }

  @Override
  public Object terminatePartial(AggregationBuffer buffer) throws HiveException {
    try {
      SummaryBuffer state = state((Buffer) buffer);
      return valueType == null && state.isEmpty() ? null : state.toBytes();
    } catch (CombwiseException e) {
      throw Arguments.failure(function, e);
    }
  }

  @Override
  public Object terminate(AggregationBuffer buffer) throws HiveException {
    try {
      SummaryBuffer state = state((Buffer) buffer);
      if (valueType == null) {
        return state.isEmpty() ? null : state.toCheckedBytes();
      }
      return shape == null ? state.toBytes() : profiles.describe(state.toBytes());
    } catch (CombwiseException e) {
      throw Arguments.failure(function, e);
    }
  }

  private SummaryBuffer state(Buffer buffer) {
    if (buffer.state == null) {
      if (typeBytes == null) {
        budget = Budget.ofTask();
        typeBytes = (valueType == null ? "void" : valueType).getBytes(UTF_8);
      }
      buffer.state = new SummaryBuffer(typeBytes, budget);
      buffers++;
    }
    return buffer.state;
  }
}
