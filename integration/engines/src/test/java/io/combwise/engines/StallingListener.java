package io.combwise.engines;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.MetaStoreEventListener;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.events.AddPartitionEvent;
import org.apache.hadoop.hive.metastore.events.AlterTableEvent;
import org.apache.hadoop.hive.metastore.events.CreateTableEvent;
import org.apache.hadoop.hive.metastore.events.DropPartitionEvent;
import org.apache.hadoop.hive.metastore.events.DropTableEvent;

/**
 * Listed before the hook, it widens the gap between a commit and its record, so that a kill or
 * another metastore's event can fall into it. A table's property gives the wait.
 */
public final class StallingListener extends MetaStoreEventListener {
  static final String MILLISECONDS = "stall";

  /** Lines of the log, by which a test can tell that a kill fell into the gap. */
  static final String BEGINS = "The stall begins";

  static final String ENDS = "The stall ends";

  public StallingListener(Configuration conf) {
    super(conf);
  }

  @Override
  public void onCreateTable(CreateTableEvent event) {
    stall(event.getTable());
  }

  @Override
  public void onAlterTable(AlterTableEvent event) {
    stall(event.getNewTable());
  }

  @Override
  public void onDropTable(DropTableEvent event) {
    stall(event.getTable());
  }

  @Override
  public void onAddPartition(AddPartitionEvent event) {
    stall(event.getTable());
  }

  @Override
  public void onDropPartition(DropPartitionEvent event) {
    stall(event.getTable());
  }

  private static void stall(Table table) {
    try {
      if (table != null) {
        System.err.println(BEGINS);
        Thread.sleep(Long.parseLong(table.getParameters().getOrDefault(MILLISECONDS, "0")));
        System.err.println(ENDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
