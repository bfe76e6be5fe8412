package io.combwise.engines;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.MetaStoreEventListener;
import org.apache.hadoop.hive.metastore.api.MetaException;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.events.AddPartitionEvent;
import org.apache.hadoop.hive.metastore.events.AlterTableEvent;
import org.apache.hadoop.hive.metastore.events.CreateTableEvent;
import org.apache.hadoop.hive.metastore.events.DropPartitionEvent;
import org.apache.hadoop.hive.metastore.events.DropTableEvent;

/** Lets the hook hear only of some tables, so that one Hive can be timed with it and without. */
public final class SwitchedListener extends MetaStoreEventListener {
  /** How the names of those tables start. */
  static final String HEARD = "h";

  private final MetaStoreEventListener hook;

  public SwitchedListener(Configuration conf) throws ReflectiveOperationException {
    super(conf);
    hook =
        Class.forName("io.combwise.hook.MetastoreListener")
            .asSubclass(MetaStoreEventListener.class)
            .getConstructor(Configuration.class)
            .newInstance(conf);
  }

  @Override
  public void onCreateTable(CreateTableEvent event) throws MetaException {
    if (isHeard(event.getTable())) {
      hook.onCreateTable(event);
    }
  }

  @Override
  public void onAlterTable(AlterTableEvent event) throws MetaException {
    if (isHeard(event.getNewTable())) {
      hook.onAlterTable(event);
    }
  }

  @Override
  public void onDropTable(DropTableEvent event) throws MetaException {
    if (isHeard(event.getTable())) {
      hook.onDropTable(event);
    }
  }

  @Override
  public void onAddPartition(AddPartitionEvent event) throws MetaException {
    if (isHeard(event.getTable())) {
      hook.onAddPartition(event);
    }
  }

  @Override
  public void onDropPartition(DropPartitionEvent event) throws MetaException {
    if (isHeard(event.getTable())) {
      hook.onDropPartition(event);
    }
  }

  private static boolean isHeard(Table table) {
    return table.getTableName().startsWith(HEARD);
  }
}
