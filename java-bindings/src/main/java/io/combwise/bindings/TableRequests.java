package io.combwise.bindings;

import java.io.IOException;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.thrift.TException;

/** Answers the requests of the command line's {@code hive://} sources, in the child process. */
final class TableRequests {
  /** The start of the name of each. */
  static final String PREFIX = "source_";

  private final Configuration conf;
  private final MetastoreClient client;
  private final String catalog;

  /** The transactional tables that are being read. They share one transaction. */
  private final Set<String> held = new HashSet<>();

  private volatile ReadTransaction transaction;

  TableRequests(Configuration site) {
    conf = MetastoreSettings.remote(site);
    client = new MetastoreClient(conf);
    catalog = HiveObjects.catalog(MetastoreSettings.get(conf, "metastore.catalog.default"));
    // This runs on a signal, and at the end of the input, which is how a killed command shows.
    Runtime.getRuntime().addShutdownHook(new Thread(this::endTransaction));
  }

  Json answer(String ask, String database, String table) throws IOException, TException {
    switch (ask) {
      case PREFIX + "tables":
        return new Json().strings("answer", client.tableNames(catalog, database));
      case PREFIX + "description":
        try {
          return new Json().object("answer", describe(database, table)::write);
        } catch (TException | RuntimeException e) {
          release(database, table);
          client.disconnect();
          throw e;
        }
      case PREFIX + "confirmation":
        if (held.contains(database + "." + table)) {
          transaction.confirm();
        }
        return new Json().putNull("answer");
      case PREFIX + "release":
        release(database, table);
        return new Json().putNull("answer");
      default:
        throw new CombwiseException("the jar does not know the request " + ask);
    }
  }

  private TableDescription describe(String database, String name) throws IOException, TException {
    Table table = table(database, name);
    if (!TableDescription.isTransactional(table)) {
      return new TableDescription(conf, table, partitions(table));
    }
    if (transaction == null) {
      transaction = new ReadTransaction(conf);
    }
    held.add(database + "." + name);
    transaction.lock(table);
    table = table(database, name);
    ReadTransaction.Snapshot snapshot = transaction.snapshot(table);
    return new TableDescription(conf, table, partitions(table))
        .snapshot(snapshot.writeIds, snapshot.transactions);
  }

  private void release(String database, String table) {
    held.remove(database + "." + table);
    if (held.isEmpty()) {
      endTransaction();
    }
  }

  private void endTransaction() {
    ReadTransaction open = transaction;
    if (open != null) {
      open.close();
      transaction = null;
    }
  }

  private Table table(String database, String name) throws TException {
    List<Table> found = client.tables(catalog, database, Collections.singletonList(name));
    if (found.isEmpty()) {
      throw new CombwiseException("the metastore has no table " + database + "." + name);
    }
    return found.get(0);
  }

  private List<Partition> partitions(Table table) throws TException {
    if (table.getPartitionKeysSize() == 0) {
      return Collections.emptyList();
    }
    return client.partitions(
        table, client.partitionNames(catalog, table.getDbName(), table.getTableName()));
  }
}
