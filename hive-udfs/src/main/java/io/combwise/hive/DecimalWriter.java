package io.combwise.hive;

import io.combwise.bindings.Batch;
import java.math.BigDecimal;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.serde2.io.HiveDecimalWritable;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.HiveDecimalObjectInspector;

/** Writes decimals, each with its own scale. Those of up to 18 digits allocate nothing. */
final class DecimalWriter implements ValueWriter {
  private static final int LONG_DIGITS = 18;

  private final HiveDecimalObjectInspector inspector;
  private final int integerDigits;
  private final int scale;
  private final HiveDecimalWritable scratch = new HiveDecimalWritable();

  DecimalWriter(HiveDecimalObjectInspector inspector) {
    boolean isUnbounded = isUndeclared(inspector);
    this.inspector = inspector;
    this.scale = isUnbounded ? HiveDecimal.MAX_SCALE : inspector.scale();
    this.integerDigits = isUnbounded ? HiveDecimal.MAX_PRECISION : inspector.precision() - scale;
  }

  /** Spark 3.5 calls every decimal a decimal(38,18), even when its values do not fit that. */
  static boolean isUndeclared(PrimitiveObjectInspector inspector) {
    return Spark.IS_HOST && inspector.getTypeName().equals("decimal(38,18)");
  }

  @Override
  public void writePresent(Object value, Batch batch) {
    HiveDecimalWritable decimal = read(value);
    if (decimal == null || !decimal.isSet()) {
      batch.putNull();
    } else if (decimal.precision() <= LONG_DIGITS) {
      batch.putDecimal(decimal.serialize64(decimal.scale()), decimal.scale());
    } else {
      BigDecimal wide = decimal.getHiveDecimal().bigDecimalValue();
      batch.putDecimal(wide.unscaledValue(), wide.scale());
    }
  }

  /** The inspector copies a value to fit it to the type, so ask it only when that is needed. */
  private HiveDecimalWritable read(Object value) {
    HiveDecimalWritable plain = null;
    if (value instanceof HiveDecimalWritable) {
      plain = (HiveDecimalWritable) value;
    } else if (value instanceof HiveDecimal) {
      scratch.set((HiveDecimal) value);
      plain = scratch;
    }
    return plain != null && fits(plain) ? plain : inspector.getPrimitiveWritableObject(value);
  }

  private boolean fits(HiveDecimalWritable decimal) {
    return decimal.isSet()
        && decimal.scale() <= scale
        && decimal.precision() - decimal.scale() <= integerDigits;
  }
}
