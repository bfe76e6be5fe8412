package io.combwise.engines;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.TransactionalMetaStoreEventListener;
import org.apache.hadoop.hive.metastore.api.MetaException;
import org.apache.hadoop.hive.metastore.api.NotificationEvent;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.events.AddPartitionEvent;
import org.apache.hadoop.hive.metastore.events.AlterTableEvent;
import org.apache.hadoop.hive.metastore.events.CreateTableEvent;
import org.apache.hadoop.hive.metastore.events.DropPartitionEvent;
import org.apache.hadoop.hive.metastore.events.DropTableEvent;
import org.apache.hadoop.hive.metastore.events.ListenerEvent;

/**
 * Stands in for Hive's DbNotificationListener where that jar cannot be had. It writes the same rows
 * of NOTIFICATION_LOG for tables and partitions, in the same transaction, with empty messages.
 */
public final class SmallDbNotificationListener extends TransactionalMetaStoreEventListener {
  public SmallDbNotificationListener(Configuration conf) {
    super(conf);
  }

  @Override
  public void onCreateTable(CreateTableEvent event) throws MetaException {
    log(event, "CREATE_TABLE", event.getTable());
  }

  @Override
  public void onAlterTable(AlterTableEvent event) throws MetaException {
    log(event, "ALTER_TABLE", event.getNewTable());
  }

  @Override
  public void onDropTable(DropTableEvent event) throws MetaException {
    log(event, "DROP_TABLE", event.getTable());
  }

  @Override
  public void onAddPartition(AddPartitionEvent event) throws MetaException {
    log(event, "ADD_PARTITION", event.getTable());
  }

  @Override
  public void onDropPartition(DropPartitionEvent event) throws MetaException {
    log(event, "DROP_PARTITION", event.getTable());
  }

  private static void log(ListenerEvent event, String type, Table table) throws MetaException {
    int now = (int) (System.currentTimeMillis() / 1000);
    NotificationEvent row = new NotificationEvent(0, now, type, "{}");
    row.setCatName(table.getCatName());
    row.setDbName(table.getDbName());
    row.setTableName(table.getTableName());
    row.setMessageFormat("json-0.2");
    event.getIHMSHandler().getMS().addNotificationEvent(row);
  }
}
