package io.combwise.hive;

import io.combwise.bindings.CombwiseException;
import java.lang.reflect.Method;
import java.sql.Date;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.ZoneId;
import java.time.zone.ZoneRules;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;

/** What differs when Spark is the host. Reflection keeps one jar good for every Spark and Scala. */
final class Spark {
  private static final String SETTINGS = "org.apache.spark.sql.internal.SQLConf";
  private static final String TIMES = "org.apache.spark.sql.catalyst.util.DateTimeUtils";
  private static final int MICROS_PER_SECOND = 1_000_000;

  static final boolean IS_HOST =
      exists(SETTINGS) && !exists("org.apache.hadoop.hive.serde2.io.TimestampWritableV2");

  private Spark() {}

  /** A setting of the session that the current task belongs to, or null. */
  static String setting(String name) {
    Method get = method(SETTINGS, "getConfString", String.class, String.class);
    return (String) call(get, session(), name, null);
  }

  /** Spark hands over dates in the JVM's zone and the Julian calendar; its own code undoes that. */
  static ValueWriter dates(PrimitiveObjectInspector inspector) {
    Method toDays = method(TIMES, "fromJavaDate", Date.class);
    return (value, batch) ->
        batch.putInt((Integer) call(toDays, null, inspector.getPrimitiveJavaObject(value)));
  }

  /** A Spark timestamp is an instant. It is profiled as the session shows it: on a wall clock. */
  static ValueWriter timestamps(PrimitiveObjectInspector inspector) {
    Method toMicros = method(TIMES, "fromJavaTimestamp", Timestamp.class);
    Object zoneName = call(method(SETTINGS, "sessionLocalTimeZone"), session());
    ZoneRules zone =
        ((ZoneId) call(method(TIMES, "getZoneId", String.class), null, zoneName)).getRules();
    return (value, batch) -> {
      long micros = (Long) call(toMicros, null, inspector.getPrimitiveJavaObject(value));
      long seconds = Math.floorDiv(micros, (long) MICROS_PER_SECOND);
      int offset = zone.getOffset(Instant.ofEpochSecond(seconds)).getTotalSeconds();
      batch.putTime(seconds + offset, (int) (micros - seconds * MICROS_PER_SECOND) * 1000);
    };
  }

  private static Object session() {
    return call(method(SETTINGS, "get"), null);
  }

  private static boolean exists(String className) {
    try {
      Class.forName(className, false, Spark.class.getClassLoader());
      return true;
    } catch (ClassNotFoundException e) {
      return false;
    }
  }

  private static Method method(String className, String name, Class<?>... parameters) {
    try {
      return Class.forName(className).getMethod(name, parameters);
    } catch (ReflectiveOperationException e) {
      throw new CombwiseException("Combwise does not support this version of Spark: " + e, e);
    }
  }

  private static Object call(Method method, Object target, Object... arguments) {
    try {
      return method.invoke(target, arguments);
    } catch (ReflectiveOperationException e) {
      throw new CombwiseException("Spark failed in " + method.getName(), e);
    }
  }
}
