package io.combwise.hive;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.combwise.bindings.Batch;
import io.combwise.bindings.CombwiseException;
import org.apache.hadoop.hive.common.type.HiveIntervalDayTime;
import org.apache.hadoop.hive.common.type.HiveIntervalYearMonth;
import org.apache.hadoop.hive.serde2.io.HiveBaseCharWritable;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.BooleanObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.ByteObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.DoubleObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.FloatObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.HiveDecimalObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.IntObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.LongObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.ShortObjectInspector;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.Text;

/** Writers of the primitive types. They read writables in place where the host has them. */
final class ScalarWriters {
  private ScalarWriters() {}

  static ValueWriter of(PrimitiveObjectInspector inspector) {
    // By name, because Spark's copy of Hive lacks one of the constants.
    switch (inspector.getPrimitiveCategory().name()) {
      case "VOID":
        return (value, batch) -> batch.putNull();
      case "BOOLEAN":
        BooleanObjectInspector booleans = (BooleanObjectInspector) inspector;
        return (value, batch) -> batch.putInt(booleans.get(value) ? 1 : 0);
      case "BYTE":
        ByteObjectInspector bytes = (ByteObjectInspector) inspector;
        return (value, batch) -> batch.putInt(bytes.get(value));
      case "SHORT":
        ShortObjectInspector shorts = (ShortObjectInspector) inspector;
        return (value, batch) -> batch.putInt(shorts.get(value));
      case "INT":
        IntObjectInspector ints = (IntObjectInspector) inspector;
        return (value, batch) -> batch.putInt(ints.get(value));
      case "LONG":
        LongObjectInspector longs = (LongObjectInspector) inspector;
        return (value, batch) -> batch.putLong(longs.get(value));
      case "FLOAT":
        FloatObjectInspector floats = (FloatObjectInspector) inspector;
        return (value, batch) -> batch.putInt(Float.floatToIntBits(floats.get(value)));
      case "DOUBLE":
        DoubleObjectInspector doubles = (DoubleObjectInspector) inspector;
        return (value, batch) -> batch.putLong(Double.doubleToLongBits(doubles.get(value)));
      case "DECIMAL":
        return new DecimalWriter((HiveDecimalObjectInspector) inspector);
      case "STRING":
        return string(inspector);
      case "VARCHAR":
        return (value, batch) -> putText(boundedText(inspector, value), batch);
      case "CHAR":
        return (value, batch) -> putUnpadded(boundedText(inspector, value), batch);
      case "BINARY":
        return (value, batch) -> {
          BytesWritable binary = (BytesWritable) inspector.getPrimitiveWritableObject(value);
          batch.putBytes(binary.getBytes(), binary.getLength());
        };
      case "DATE":
        return Spark.IS_HOST ? Spark.dates(inspector) : HiveTimes.dates(inspector);
      case "TIMESTAMP":
        return Spark.IS_HOST ? Spark.timestamps(inspector) : HiveTimes.timestamps(inspector);
      case "TIMESTAMPLOCALTZ":
        return HiveTimes.instants(inspector);
      case "INTERVAL_YEAR_MONTH":
        return (value, batch) ->
            batch.putInt(
                ((HiveIntervalYearMonth) inspector.getPrimitiveJavaObject(value)).getTotalMonths());
      case "INTERVAL_DAY_TIME":
        return (value, batch) -> {
          HiveIntervalDayTime time = (HiveIntervalDayTime) inspector.getPrimitiveJavaObject(value);
          batch.putTime(time.getTotalSeconds(), time.getNanos());
        };
      default:
        throw new CombwiseException("Combwise cannot read the type " + inspector.getTypeName());
    }
  }

  private static ValueWriter string(PrimitiveObjectInspector inspector) {
    if (inspector.preferWritable()) {
      return (value, batch) -> putText((Text) inspector.getPrimitiveWritableObject(value), batch);
    }
    return (value, batch) -> {
      byte[] utf8 = ((String) inspector.getPrimitiveJavaObject(value)).getBytes(UTF_8);
      batch.putBytes(utf8, utf8.length);
    };
  }

  private static Text boundedText(PrimitiveObjectInspector inspector, Object value) {
    return ((HiveBaseCharWritable) inspector.getPrimitiveWritableObject(value)).getTextValue();
  }

  private static void putText(Text text, Batch batch) {
    batch.putBytes(text.getBytes(), text.getLength());
  }

  private static void putUnpadded(Text text, Batch batch) {
    batch.putUnpadded(text.getBytes(), 0, text.getLength());
  }
}
