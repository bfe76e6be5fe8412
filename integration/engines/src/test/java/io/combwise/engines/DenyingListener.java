package io.combwise.engines;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.MetaStorePreEventListener;
import org.apache.hadoop.hive.metastore.api.NoSuchObjectException;
import org.apache.hadoop.hive.metastore.events.PreEventContext;
import org.apache.hadoop.hive.metastore.events.PreReadTableEvent;

/** An authoriser that answers a read of the table {@code denied} as if it did not exist. */
public final class DenyingListener extends MetaStorePreEventListener {
  public DenyingListener(Configuration conf) {
    super(conf);
  }

  @Override
  public void onEvent(PreEventContext event) throws NoSuchObjectException {
    if (event instanceof PreReadTableEvent
        && ((PreReadTableEvent) event).getTable().getTableName().equals("denied")) {
      throw new NoSuchObjectException("denied");
    }
  }
}
