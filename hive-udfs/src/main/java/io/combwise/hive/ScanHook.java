package io.combwise.hive;

import io.combwise.bindings.CombwiseException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.exec.FunctionInfo;
import org.apache.hadoop.hive.ql.exec.FunctionRegistry;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.parse.ASTNode;
import org.apache.hadoop.hive.ql.parse.AbstractSemanticAnalyzerHook;
import org.apache.hadoop.hive.ql.parse.BaseSemanticAnalyzer;
import org.apache.hadoop.hive.ql.parse.HiveSemanticAnalyzerHookContext;
import org.apache.hadoop.hive.ql.parse.SemanticException;

/**
 * Turns {@code SELECT cw_scan_profile('table')} into a query whose tasks read the table's files.
 * Naming it in the server's {@code hive.semantic.analyzer.hook} is what enables that.
 */
public final class ScanHook extends AbstractSemanticAnalyzerHook {
  private static final String SETTING = "hive.semantic.analyzer.hook";

  /** A view is expanded after this hook, and a prepared plan would keep its list of files. */
  private static final List<String> STORED_STATEMENTS =
      Arrays.asList(
          "TOK_CREATEVIEW", "TOK_ALTERVIEW", "TOK_CREATE_MATERIALIZED_VIEW", "TOK_PREPARE");

  /**
   * The scans of each statement that this thread is compiling; EXPLAIN ANALYZE nests two. The keys
   * are weak, since no hook hears of a failed analysis.
   */
  private static final ThreadLocal<Map<HiveSemanticAnalyzerHookContext, List<PlannedScan>>>
      PLANNED = ThreadLocal.withInitial(WeakHashMap::new);

  /** The server's own file. A session can set its own settings, and system properties too. */
  private static final class Server {
    static final boolean HAS_HOOK = hasHook(new HiveConf());

    private static boolean hasHook(HiveConf site) {
      return site.getTrimmedStringCollection(SETTING).contains(ScanHook.class.getName())
          && Arrays.stream(site.getPropertySources(SETTING)).allMatch(it -> it.endsWith(".xml"));
    }
  }

  static boolean isEnabled() {
    return Server.HAS_HOOK;
  }

  static String off(String function) {
    return String.format(
        "%s reads files directly, so it is off until an admin adds %s to %s in hive-site.xml."
            + " cw_profile_table needs no such step",
        function, ScanHook.class.getName(), SETTING);
  }

  /** Null unless this thread is compiling the statement that planned it. */
  static PlannedScan planned(String id) {
    return PLANNED.get().values().stream()
        .flatMap(List::stream)
        .filter(scan -> scan.id.equals(id))
        .findAny()
        .orElse(null);
  }

  @Override
  public ASTNode preAnalyze(HiveSemanticAnalyzerHookContext context, ASTNode statement)
      throws SemanticException {
    if (!isEnabled()) {
      return statement;
    }
    List<PlannedScan> scans = replaceCalls((HiveConf) context.getConf(), statement);
    int tasks = scans.stream().mapToInt(scan -> scan.tasks.length).max().orElse(0);
    if (tasks > 0) {
      PLANNED.get().put(context, scans);
      ScanQuery.configure(context.getConf(), tasks);
    }
    return statement;
  }

  /** As inputs, the tables are locked while the query runs, and the other hooks see them read. */
  @Override
  @SuppressWarnings("rawtypes") // The type of the tasks differs between versions.
  public void postAnalyze(HiveSemanticAnalyzerHookContext context, List tasks)
      throws SemanticException {
    for (PlannedScan scan : PLANNED.get().getOrDefault(context, Collections.emptyList())) {
      context.getInputs().add(scan.input(context.getConf()));
    }
    PLANNED.get().remove(context);
  }

  /** Without recursion, since a statement may nest very deeply. */
  private static List<PlannedScan> replaceCalls(HiveConf conf, ASTNode statement)
      throws SemanticException {
    List<PlannedScan> scans = new ArrayList<>();
    Deque<ASTNode> waiting = new ArrayDeque<>(Collections.singleton(statement));
    while (!waiting.isEmpty()) {
      ASTNode node = waiting.pop();
      PlannedScan scan = replaceCall(conf, node);
      if (scan != null) {
        scans.add(scan);
      } else if (!STORED_STATEMENTS.contains(node.getText())) {
        for (int at = 0; at < node.getChildCount(); at++) {
          waiting.push((ASTNode) node.getChild(at));
        }
      }
    }
    return scans;
  }

  /** Null if this is not a scan. */
  private static PlannedScan replaceCall(HiveConf conf, ASTNode query) throws SemanticException {
    ASTNode call = loneCall(query);
    String function = call == null ? "" : className(call);
    boolean profiles = function.equals(ScanProfile.class.getName());
    if (!profiles && !function.equals(ScanSummaries.class.getName())) {
      return null;
    }
    try {
      PlannedScan scan = new PlannedScan(conf, constants(call));

      ScanQuery.replace(query, call, scan, profiles);
      return scan;
    } catch (CombwiseException | HiveException e) {
      throw new SemanticException(name(call) + ": " + e.getMessage(), e);
    } catch (LinkageError e) {
      throw new SemanticException(name(call) + " does not support this version of Hive: " + e, e);
    }
  }

  /** The function, if this is a query that selects one call from no table. */
  private static ASTNode loneCall(ASTNode query) {
    if (!is(query, "TOK_QUERY") || query.getChildCount() != 1) {
      return null;
    }
    ASTNode node = (ASTNode) query.getChild(0);
    if (!is(node, "TOK_INSERT") || node.getChildCount() != 2) {
      return null;
    }
    node = (ASTNode) node.getChild(1);
    for (String token : new String[] {"TOK_SELECT", "TOK_SELEXPR"}) {
      if (!is(node, token) || node.getChildCount() != 1) {
        return null;
      }
      node = (ASTNode) node.getChild(0);
    }
    return is(node, "TOK_FUNCTION") ? node : null;
  }

  private static String className(ASTNode call) {
    try {
      FunctionInfo function = FunctionRegistry.getFunctionInfo(name(call));
      return function == null || !function.isGenericUDTF()
          ? ""
          : function.getFunctionClass().getName();
    } catch (SemanticException e) {
      // Hive will say what is wrong with it.
      return "";
    }
  }

  private static String name(ASTNode call) {
    return BaseSemanticAnalyzer.unescapeIdentifier(call.getChild(0).getText());
  }

  private static List<String> constants(ASTNode call) {
    List<String> arguments = new ArrayList<>();
    for (int at = 1; at < call.getChildCount(); at++) {
      ASTNode argument = (ASTNode) call.getChild(at);
      boolean isText = argument.getText().matches("(?s)['\"].*") && argument.getChildCount() == 0;
      arguments.add(isText ? BaseSemanticAnalyzer.unescapeSQLString(argument.getText()) : null);
    }
    if (arguments.isEmpty() || arguments.size() > 3 || arguments.contains(null)) {
      throw new CombwiseException(
          "give a table's name in quotes, then optionally a condition and a list of columns");
    }
    return arguments;
  }

  /** By name, since the numbers of tokens differ between versions. */
  private static boolean is(ASTNode node, String token) {
    return token.equals(node.getText());
  }
}
