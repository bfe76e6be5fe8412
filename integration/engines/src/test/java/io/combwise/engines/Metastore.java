package io.combwise.engines;

import java.net.URI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.hive.metastore.api.AlterTableRequest;
import org.apache.hadoop.hive.metastore.api.ClientCapabilities;
import org.apache.hadoop.hive.metastore.api.ClientCapability;
import org.apache.hadoop.hive.metastore.api.CreateTableRequest;
import org.apache.hadoop.hive.metastore.api.Database;
import org.apache.hadoop.hive.metastore.api.EnvironmentContext;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.GetDatabaseRequest;
import org.apache.hadoop.hive.metastore.api.GetTableRequest;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.SerDeInfo;
import org.apache.hadoop.hive.metastore.api.StorageDescriptor;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.thrift.TException;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.transport.TSocket;

/** Hive's own Thrift client. It never retries, so a test knows which calls were accepted. */
final class Metastore implements AutoCloseable {
  final ThriftHiveMetastore.Client client;

  private final TSocket socket;
  private final boolean hive3;

  Metastore(EngineProcess hive) throws TException {
    hive3 = hive.engine() == Engine.HIVE_3_1;
    socket = new TSocket(Ports.LOOPBACK, URI.create(hive.metastoreUri()).getPort());
    socket.open();
    client = new ThriftHiveMetastore.Client(new TBinaryProtocol(socket));
  }

  /** As it is stored, and not as Hive 4 rewrites it for most clients. */
  Database database(String name) throws TException {
    if (hive3) {
      return client.get_database(name);
    }
    GetDatabaseRequest request = new GetDatabaseRequest();
    request.setName(name);
    request.setCatalogName("hive");
    request.setProcessorCapabilities(Collections.singletonList("MANAGERAWMETADATA"));
    return client.get_database_req(request);
  }

  Table table(String database, String name) throws TException {
    GetTableRequest request = new GetTableRequest(database, name);
    request.setCapabilities(
        new ClientCapabilities(Collections.singletonList(ClientCapability.INSERT_ONLY_TABLES)));
    return client.get_table_req(request).getTable();
  }

  List<String> partitionNames(Table table) throws TException {
    return client.get_partition_names(table.getDbName(), table.getTableName(), (short) -1);
  }

  /** An external text table with one column, partitioned by {@code p}. It is not created yet. */
  static Table newTable(String database, String name) {
    StorageDescriptor storage = new StorageDescriptor();
    storage.addToCols(new FieldSchema("a", "int", null));
    storage.setInputFormat("org.apache.hadoop.mapred.TextInputFormat");
    storage.setOutputFormat("org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat");
    String serde = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
    storage.setSerdeInfo(new SerDeInfo(null, serde, Collections.emptyMap()));
    Table table = new Table();
    table.setCatName("hive");
    table.setDbName(database);
    table.setTableName(name);
    table.setTableType("EXTERNAL_TABLE");
    table.putToParameters("EXTERNAL", "TRUE");
    table.addToPartitionKeys(new FieldSchema("p", "string", null));
    table.setSd(storage);
    return table;
  }

  static Database newDatabase(String name) {
    Database database = new Database();
    database.setCatalogName("hive");
    database.setName(name);
    return database;
  }

  void create(Table table) throws TException {
    if (hive3) {
      client.create_table_with_environment_context(table, new EnvironmentContext());
    } else {
      client.create_table_req(new CreateTableRequest(table));
    }
  }

  /** Makes the table that has the given name into this one. */
  void alter(String database, String name, Table table) throws TException {
    if (hive3) {
      client.alter_table(database, name, table);
    } else {
      AlterTableRequest request = new AlterTableRequest(database, name, table);
      request.setEnvironmentContext(new EnvironmentContext(Collections.emptyMap()));
      client.alter_table_req(request);
    }
  }

  void setProperty(String database, String name, String key, Object value) throws TException {
    Table table = table(database, name);
    table.putToParameters(key, value.toString());
    alter(database, name, table);
  }

  void addPartitions(Table table, List<String> values) throws TException {
    List<Partition> partitions = new ArrayList<>();
    for (String value : values) {
      Partition partition = new Partition();
      partition.setCatName(table.getCatName());
      partition.setDbName(table.getDbName());
      partition.setTableName(table.getTableName());
      partition.addToValues(value);
      partition.setSd(table.getSd().deepCopy());
      partition.getSd().unsetLocation();
      partitions.add(partition);
    }
    client.add_partitions(partitions);
  }

  @Override
  public void close() {
    socket.close();
  }
}
