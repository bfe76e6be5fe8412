package io.combwise.engines;

import org.apache.hadoop.hive.ql.hooks.ExecuteWithHookContext;
import org.apache.hadoop.hive.ql.hooks.HookContext;

/** As a post hook, fails a statement after its files are in place and before it commits. */
public final class FailingHook implements ExecuteWithHookContext {
  @Override
  public void run(HookContext context) {
    throw new IllegalStateException("This statement is not to commit");
  }
}
