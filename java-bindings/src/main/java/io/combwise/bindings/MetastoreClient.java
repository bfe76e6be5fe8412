package io.combwise.bindings;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.HiveMetaStoreClient;
import org.apache.hadoop.hive.metastore.IMetaStoreClient;
import org.apache.hadoop.hive.metastore.api.Database;
import org.apache.hadoop.hive.metastore.api.MetaException;
import org.apache.hadoop.hive.metastore.api.NotificationEvent;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.thrift.TException;
import org.apache.thrift.transport.TTransportException;

/**
 * Hive's client, with one meaning for "not there". Hive answers some failures as it answers a
 * missing object, so an object counts as missing only when a listing succeeds and lacks it.
 */
final class MetastoreClient {
  private static final int TABLES_PER_CALL = 100;
  private static final int PARTITIONS_PER_CALL = 500;

  private final Configuration conf;

  /** Not every Hive has a call for each object that takes a catalog, but each has a default. */
  private final Map<String, IMetaStoreClient> byCatalog = new HashMap<>();

  private interface Call<T> {
    T run() throws TException;
  }

  private interface Fetch<T> {
    List<T> named(List<String> names) throws TException;
  }

  MetastoreClient(Configuration conf) {
    this.conf = conf;
  }

  String identity() throws TException {
    return client().getMetastoreDbUuid();
  }

  /** A setting of the server. */
  String setting(String key) throws TException {
    return client().getConfigValue(key, "");
  }

  List<Database> databases() throws TException {
    List<Database> databases = new ArrayList<>();
    for (String catalog : client().getCatalogs()) {
      IMetaStoreClient client = client(catalog);
      for (String name : client.getAllDatabases()) {
        databases.addAll(
            orNone(
                () -> Collections.singletonList(client.getDatabase(name)),
                () -> client.getAllDatabases().contains(name)));
      }
    }
    return databases;
  }

  List<String> tableNames(String catalog, String database) throws TException {
    return orNone(
        () ->
            isConnector(client(catalog).getDatabase(database))
                ? Collections.emptyList()
                : client(catalog).getAllTables(database),
        () -> client(catalog).getAllDatabases().contains(database));
  }

  List<Table> tables(String catalog, String database, List<String> names) throws TException {
    return fetchAll(
        names,
        TABLES_PER_CALL,
        batch -> client(catalog).getTableObjectsByName(database, batch),
        Table::getTableName,
        () -> tableNames(catalog, database));
  }

  List<String> partitionNames(String catalog, String database, String table) throws TException {
    return orNone(
        () -> client(catalog).listPartitionNames(catalog, database, table, -1),
        () -> tableNames(catalog, database).contains(table));
  }

  @SuppressWarnings("deprecation") // The only call for this that every Hive has.
  List<Partition> partitions(Table table, List<String> names) throws TException {
    String catalog = HiveObjects.catalog(table.getCatName());
    String database = table.getDbName();
    if (table.getPartitionKeysSize() == 0) {
      return Collections.emptyList();
    }
    return fetchAll(
        names,
        PARTITIONS_PER_CALL,
        batch -> client(catalog).getPartitionsByNames(database, table.getTableName(), batch),
        partition -> HiveObjects.partitionName(table, partition.getValues()),
        () -> partitionNames(catalog, database, table.getTableName()));
  }

  long lastNotification() throws TException {
    return client().getCurrentNotificationEventId().getEventId();
  }

  /** Null if the log no longer has every event after the given one. */
  List<NotificationEvent> notifications(long after, int limit) throws TException {
    long last = lastNotification();
    if (last <= after) {
      return last == after ? Collections.emptyList() : null;
    }
    try {
      List<NotificationEvent> events = client().getNextNotification(after, limit, null).getEvents();
      boolean whole =
          events != null && !events.isEmpty() && events.get(0).getEventId() == after + 1;
      return whole ? events : null;
    } catch (IllegalStateException gap) {
      return null;
    }
  }

  /** The next call connects again. */
  void disconnect() {
    List<IMetaStoreClient> clients = new ArrayList<>(byCatalog.values());
    byCatalog.clear();
    clients.forEach(IMetaStoreClient::close);
  }

  /** Its tables are another system's, which the metastore only passes on and has no events for. */
  private static boolean isConnector(Database database) {
    Database._Fields type = Database._Fields.findByName("type");
    return type != null && String.valueOf(database.getFieldValue(type)).equals("REMOTE");
  }

  private static <T> List<T> fetchAll(
      List<String> names,
      int batchSize,
      Fetch<T> fetch,
      Function<T, String> nameOf,
      Call<List<String>> listing)
      throws TException {
    List<T> found = new ArrayList<>();
    TException failure = null;
    for (int start = 0; start < names.size(); start += batchSize) {
      try {
        List<String> batch = names.subList(start, Math.min(start + batchSize, names.size()));
        found.addAll(fetch.named(new ArrayList<>(batch)));
      } catch (TTransportException e) {
        throw e;
      } catch (TException e) {
        failure = e;
      }
    }
    Set<String> missing = new HashSet<>(names);
    found.forEach(object -> missing.remove(nameOf.apply(object)));
    if (!missing.isEmpty()) {
      for (String name : listing.run()) {
        if (missing.contains(name)) {
          throw failure != null ? failure : new MetaException(name + " is listed but not given");
        }
      }
    }
    return found;
  }

  private static <T> List<T> orNone(Call<List<T>> call, Call<Boolean> ownerIsListed)
      throws TException {
    try {
      return call.run();
    } catch (TException e) {
      if (e instanceof TTransportException || ownerIsListed.run()) {
        throw e;
      }
      return Collections.emptyList();
    }
  }

  private IMetaStoreClient client() throws MetaException {
    return client(HiveObjects.DEFAULT_CATALOG);
  }

  private IMetaStoreClient client(String catalog) throws MetaException {
    IMetaStoreClient client = byCatalog.get(catalog);
    if (client == null) {
      Configuration own = new Configuration(conf);
      own.set("metastore.catalog.default", catalog);
      client = new HiveMetaStoreClient(own);
      byCatalog.put(catalog, client);
    }
    return client;
  }
}
