package io.combwise.hive;

import io.combwise.bindings.CombwiseException;
import io.combwise.bindings.JobAccess;
import io.combwise.bindings.ReadTransaction;
import io.combwise.bindings.ScanRequest;
import io.combwise.bindings.ScanTable;
import io.combwise.bindings.TableDescription;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.QueryState;
import org.apache.hadoop.hive.ql.hooks.ReadEntity;
import org.apache.hadoop.hive.ql.metadata.Hive;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.metadata.Partition;
import org.apache.hadoop.hive.ql.metadata.Table;
import org.apache.hadoop.hive.ql.parse.SemanticException;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.apache.thrift.TException;

/** A table that the user may read, divided into tasks. It is made while the query compiles. */
final class PlannedScan {
  private static final long DEFAULT_TASK_BYTES = 256_000_000;
  private static final int DEFAULT_MOST_TASKS = 1009;

  /** Stands for it in the query's text, where a plan could be forged. */
  final String id = UUID.randomUUID().toString();

  final String user;
  final ScanTable table;
  final byte[][] tasks;

  /** For each task, the key that sends a row to its reducer. */
  final int[] keys;

  private final Table source;

  /**
   * @param arguments the table, then optionally a condition and a list of columns
   */
  PlannedScan(HiveConf conf, List<String> arguments) throws HiveException {
    user = ScanRights.reader();
    source = find(arguments.get(0));
    ScanRights.checkPolicies(conf, source);
    ScanRequest request = new ScanRequest(options(arguments), new JobAccess(conf));
    // The query's own transaction opens later, so one of ours keeps the cleaner from the listing.
    try (ReadTransaction transaction = isTransactional() ? newTransaction(conf) : null) {
      table = ScanTable.described(request, describe(conf, transaction));
      long bytes = conf.getLong("hive.exec.reducers.bytes.per.reducer", DEFAULT_TASK_BYTES);
      int most = conf.getInt("hive.exec.reducers.max", DEFAULT_MOST_TASKS);
      tasks = table.plan(Collections.emptyList(), bytes, 1, most).tasks.toArray(new byte[0][]);
      if (transaction != null) {
        transaction.confirm();
      }
    } catch (IOException | TException e) {
      throw new HiveException(e);
    }
    keys = ScanQuery.keys(tasks.length);
  }

  /** The table, as an input of the query that has been analysed. */
  ReadEntity input(Configuration conf) throws SemanticException {
    if (isTransactional()) {
      openTransaction(conf);
    }
    return new ReadEntity(source);
  }

  private static Table find(String argument) throws HiveException {
    String name = argument.trim().replace("`", "").toLowerCase(Locale.ROOT);
    if (!name.matches("\\w+(\\.\\w+)?")) {
      throw new CombwiseException("give the name of a table, such as 'shop.orders', and no path");
    }
    return Hive.get().getTable(name);
  }

  private static Map<String, String> options(List<String> arguments) {
    Map<String, String> options = new HashMap<>();
    for (int at = 1; at < arguments.size(); at++) {
      if (!arguments.get(at).trim().isEmpty()) {
        options.put(at == 1 ? "where" : "columns", arguments.get(at));
      }
    }
    return options;
  }

  private boolean isTransactional() {
    return TableDescription.isTransactional(source.getTTable());
  }

  private ReadTransaction newTransaction(HiveConf conf)
      throws HiveException, IOException, TException {
    if (!SessionState.get().initTxnMgr(conf).supportsAcid()) {
      throw new CombwiseException(
          source.getFullyQualifiedName() + " is transactional, so it needs DbTxnManager");
    }
    return new ReadTransaction(conf);
  }

  /** Partitions are listed after the snapshot, so that none of its writes is missed. */
  private TableDescription describe(HiveConf conf, ReadTransaction transaction)
      throws HiveException, TException {
    // Waiting for a lock here would hold up every other compilation. The query takes one later.
    ReadTransaction.Snapshot snapshot =
        transaction == null ? null : transaction.snapshot(source.getTTable());
    List<Partition> partitions = new ArrayList<>();
    if (!source.isView()) {
      partitions.addAll(
          source.isPartitioned() ? Hive.get().getAllPartitionsOf(source) : Collections.emptySet());
      ScanRights.checkLocations(source, partitions);
    }
    TableDescription description =
        new TableDescription(
            conf,
            source.getTTable(),
            partitions.stream().map(Partition::getTPartition).collect(Collectors.toList()));
    return snapshot == null
        ? description
        : description.snapshot(snapshot.writeIds, snapshot.transactions);
  }

  /** The query's transaction keeps the cleaner away. Hive 4.1 opens it only when it is asked to. */
  private static void openTransaction(Configuration conf) throws SemanticException {
    try {
      Method open = QueryState.class.getMethod("getValidTxnList");
      open.invoke(
          SessionState.class
              .getMethod("getQueryState", String.class)
              .invoke(SessionState.get(), conf.get("hive.query.id")));
    } catch (NoSuchMethodException olderHive) {
      // It opens one for every query.
    } catch (ReflectiveOperationException e) {
      throw new SemanticException("no transaction could be opened", e);
    }
  }
}
