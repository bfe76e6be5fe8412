package io.combwise.hive;

import io.combwise.bindings.CombwiseException;
import org.apache.hadoop.hive.ql.exec.MapredContext;

/** The memory that one aggregation buffer may take. */
final class Budget {
  /** Spark sends a setting to its tasks only if the name starts with its own. */
  private static final String SETTING = (Spark.IS_HOST ? "spark." : "") + "combwise.buffer.mib";

  private static final int DEFAULT_MIB = 64;
  private static final int MAX_MIB = 1024;

  private Budget() {}

  /** The budget of the running task, in bytes. */
  static long ofTask() {
    String setting = Spark.IS_HOST ? Spark.setting(SETTING) : hiveSetting();
    if (setting == null) {
      return (long) DEFAULT_MIB << 20;
    }
    long mib = setting.trim().matches("[0-9]{1,9}") ? Long.parseLong(setting.trim()) : 0;
    if (mib < 1 || mib > MAX_MIB) {
      throw new CombwiseException(
          SETTING + " must be a whole number from 1 to " + MAX_MIB + ", not " + setting);
    }
    return mib << 20;
  }

  /** Hive configures an evaluator for GROUP BY only, but windows have this context too. */
  private static String hiveSetting() {
    MapredContext task = MapredContext.get();
    return task == null ? null : task.getJobConf().get(SETTING);
  }
}
