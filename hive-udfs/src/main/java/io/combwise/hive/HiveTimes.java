package io.combwise.hive;

import org.apache.hadoop.hive.serde2.io.DateWritableV2;
import org.apache.hadoop.hive.serde2.io.TimestampLocalTZWritable;
import org.apache.hadoop.hive.serde2.io.TimestampWritableV2;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;

/** Dates and times of Hive 3.1 and later. Spark lacks these classes, and never loads this one. */
final class HiveTimes {
  private HiveTimes() {}

  static ValueWriter dates(PrimitiveObjectInspector inspector) {
    return (value, batch) ->
        batch.putInt(((DateWritableV2) inspector.getPrimitiveWritableObject(value)).getDays());
  }

  static ValueWriter timestamps(PrimitiveObjectInspector inspector) {
    return (value, batch) -> {
      TimestampWritableV2 time = (TimestampWritableV2) inspector.getPrimitiveWritableObject(value);
      batch.putTime(time.getSeconds(), time.getNanos());
    };
  }

  static ValueWriter instants(PrimitiveObjectInspector inspector) {
    return (value, batch) -> {
      TimestampLocalTZWritable time =
          (TimestampLocalTZWritable) inspector.getPrimitiveWritableObject(value);
      batch.putTime(time.getSeconds(), time.getNanos());
    };
  }
}
