package io.combwise.hook;

import io.combwise.bindings.Json;
import java.util.regex.Pattern;
import org.apache.hadoop.hive.ql.Context;
import org.apache.hadoop.hive.ql.QueryPlan;
import org.apache.hadoop.hive.ql.hooks.ExecuteWithHookContext;
import org.apache.hadoop.hive.ql.hooks.HookContext;
import org.apache.hadoop.hive.ql.hooks.PrivateHookContext;
import org.apache.hadoop.hive.ql.session.SessionState;

/**
 * Records what each statement read and wrote. Name it in {@code hive.exec.post.hooks}. It uses only
 * what Hive has in memory, and never fails a statement.
 */
public final class QueryHook implements ExecuteWithHookContext {
  /** Others tell nothing that the listener does not, and need not pay for a write to the log. */
  private static final Pattern RECORDED =
      Pattern.compile(
          "QUERY|LOAD|IMPORT|EXPORT|CREATE(DATABASE|TABLE|VIEW|_MATERIALIZED_VIEW).*"
              + "|ALTER(?!PARTITION|.*PARTS?$).*");

  private final Hook hook = Hook.ofQueryServer();

  @Override
  public void run(HookContext context) {
    hook.convert(true, () -> record(context));
  }

  private void record(HookContext context) throws Exception {
    if (context.getHookType() != HookContext.HookType.POST_EXEC_HOOK || isExplained(context)) {
      return;
    }
    String operation = String.valueOf(context.getOperationName());
    if (operation.equals("TRUNCATETABLE")) {
      TemporaryTables.of(SessionState.get()).forget(context.getOutputs());
    } else if (RECORDED.matcher(operation).matches()) {
      Statement statement = new Statement(context);
      TemporaryTables.of(SessionState.get()).seeThrough(statement);
      if (!statement.isEmpty()) {
        hook.record(
            new Json()
                .put("change", "query")
                .object("query", json -> statement.write(describe(json, context))));
      }
    }
  }

  /** EXPLAIN ANALYZE first runs its statement, with the hooks, and throws the result away. */
  private static boolean isExplained(HookContext context) {
    Context compiler =
        context instanceof PrivateHookContext ? ((PrivateHookContext) context).getContext() : null;
    return context.getQueryPlan().isExplain()
        || (compiler != null && compiler.getExplainAnalyze() != null);
  }

  private static Json describe(Json json, HookContext context) {
    QueryPlan plan = context.getQueryPlan();
    long ended = System.currentTimeMillis();
    String user = context.getUserName();
    return json.put("operation", context.getOperationName())
        .put("text", plan.getQueryStr())
        .put("id", plan.getQueryId())
        .put("user", user == null || user.isEmpty() ? context.getUgi().getShortUserName() : user)
        .put("host", HookOptions.HOST)
        .put("started", plan.getQueryStartTime() == null ? ended : plan.getQueryStartTime())
        .put("ended", ended);
  }
}
