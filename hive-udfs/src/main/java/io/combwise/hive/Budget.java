package io.combwise.hive;

import io.combwise.bindings.SummaryBuffer;
import org.apache.hadoop.hive.ql.exec.MapredContext;

/** The memory that one aggregation buffer may take. */
final class Budget {
  /** Spark sends a setting to its tasks only if the name starts with its own. */
  private static final String SETTING = (Spark.IS_HOST ? "spark." : "") + "combwise.buffer.mib";

  private Budget() {}

  /** The budget of the running task, in bytes. */
  static long ofTask() {
    return SummaryBuffer.budget(SETTING, Spark.IS_HOST ? Spark.setting(SETTING) : hiveSetting());
  }

  /** Hive configures an evaluator for GROUP BY only, but windows have this context too. */
  private static String hiveSetting() {
    MapredContext task = MapredContext.get();
    return task == null ? null : task.getJobConf().get(SETTING);
  }
}
