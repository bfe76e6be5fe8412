package io.combwise.spark;

import io.combwise.bindings.CombwiseException;
import java.util.function.Supplier;

/** Keeps the cause of a task's failure: the driver may be unable to load our exception's class. */
final class OnExecutor {
  private OnExecutor() {}

  static <T> T call(Supplier<T> work) {
    try {
      return work.get();
    } catch (CombwiseException e) {
      throw new RuntimeException("Combwise: " + e.getMessage(), e.getCause());
    }
  }
}
