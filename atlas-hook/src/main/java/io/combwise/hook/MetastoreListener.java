package io.combwise.hook;

import io.combwise.bindings.Json;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.MetaStoreEventListener;
import org.apache.hadoop.hive.metastore.api.EnvironmentContext;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.events.AcidWriteEvent;
import org.apache.hadoop.hive.metastore.events.AddPartitionEvent;
import org.apache.hadoop.hive.metastore.events.AlterDatabaseEvent;
import org.apache.hadoop.hive.metastore.events.AlterPartitionEvent;
import org.apache.hadoop.hive.metastore.events.AlterPartitionsEvent;
import org.apache.hadoop.hive.metastore.events.AlterTableEvent;
import org.apache.hadoop.hive.metastore.events.BatchAcidWriteEvent;
import org.apache.hadoop.hive.metastore.events.CreateDatabaseEvent;
import org.apache.hadoop.hive.metastore.events.CreateTableEvent;
import org.apache.hadoop.hive.metastore.events.DropDatabaseEvent;
import org.apache.hadoop.hive.metastore.events.DropPartitionEvent;
import org.apache.hadoop.hive.metastore.events.DropTableEvent;
import org.apache.hadoop.hive.metastore.events.InsertEvent;
import org.apache.hadoop.hive.metastore.tools.SQLGenerator;

/**
 * Records what the metastore commits. Name it in {@code hive.metastore.event.listeners}.
 *
 * <p>Some of the events below are missing from older Hives. The JVM looks for such a class only if
 * it is assigned to another type, so an event is never passed on as a {@code ListenerEvent}.
 */
public final class MetastoreListener extends MetaStoreEventListener {
  private static final int PARTITIONS_PER_CHANGE = 1000;
  private static final String TRUNCATE = "truncate";

  /** A base directory, or a file in one. */
  private static final Pattern BASE = Pattern.compile("(^|/)base_\\d{7,}(_v\\d+)?(/[^/]*)?$");

  private final Hook hook;

  public MetastoreListener(Configuration conf) {
    super(conf);
    hook = Hook.ofMetastore(conf);
  }

  @Override
  public void onCreateDatabase(CreateDatabaseEvent event) {
    on(event.getStatus(), () -> hook.record(Changes.database(event.getDatabase())));
  }

  @Override
  public void onAlterDatabase(AlterDatabaseEvent event) {
    on(
        event.getStatus(),
        () -> hook.record(Changes.alteredDatabase(event.getOldDatabase(), event.getNewDatabase())));
  }

  @Override
  public void onDropDatabase(DropDatabaseEvent event) {
    on(event.getStatus(), () -> hook.record(Changes.dropDatabase(event.getDatabase())));
  }

  @Override
  public void onCreateTable(CreateTableEvent event) {
    on(event.getStatus(), () -> hook.record(Changes.table(event.getTable())));
  }

  @Override
  public void onAlterTable(AlterTableEvent event) {
    on(
        event.getStatus(),
        () -> {
          Table before = event.getOldTable();
          String operation = operation(event.getEnvironmentContext());
          hook.record(Changes.alteredTable(before, event.getNewTable(), operation));
          if (event.getIsTruncateOp()) {
            hook.record(Changes.write(before, TRUNCATE, Collections.emptyList()));
          }
        });
  }

  @Override
  public void onDropTable(DropTableEvent event) {
    on(event.getStatus(), () -> hook.record(Changes.dropTable(event.getTable())));
  }

  @Override
  public void onAddPartition(AddPartitionEvent event) {
    on(
        event.getStatus(),
        () ->
            inBatches(
                event.getPartitionIterator(),
                batch -> Changes.partitions(event.getTable(), batch)));
  }

  @Override
  public void onAlterPartition(AlterPartitionEvent event) {
    on(
        event.getStatus(),
        () -> {
          Table table = event.getTable();
          Partition after = event.getNewPartition();
          hook.record(Changes.alteredPartition(table, event.getOldPartition(), after));
          if (event.getIsTruncateOp()) {
            hook.record(Changes.write(table, TRUNCATE, listOf(after)));
          }
        });
  }

  /** Hive 4.1 and later. A batch cannot rename. */
  @Override
  public void onAlterPartitions(AlterPartitionsEvent event) {
    on(
        event.getStatus(),
        () -> {
          Iterator<List<Partition>> batches = event.getNewPartsIterator(PARTITIONS_PER_CHANGE);
          while (batches.hasNext()) {
            List<Partition> batch = batches.next();
            hook.record(Changes.partitions(event.getTable(), batch));
            if (event.getIsTruncateOp()) {
              hook.record(Changes.write(event.getTable(), TRUNCATE, batch));
            }
          }
        });
  }

  @Override
  public void onDropPartition(DropPartitionEvent event) {
    on(
        event.getStatus(),
        () ->
            inBatches(
                event.getPartitionIterator(),
                batch -> Changes.dropPartitions(event.getTable(), batch)));
  }

  @Override
  public void onInsert(InsertEvent event) {
    on(
        event.getStatus(),
        () -> {
          List<Partition> partitions = listOf(event.getPartitionObj());
          String kind = kind(event.isReplace() || isBase(event.getFiles()));
          hook.record(Changes.write(event.getTableObj(), kind, partitions));
        });
  }

  /** Hive 4. */
  @Override
  public void onAcidWrite(AcidWriteEvent event, Connection unused, SQLGenerator alsoUnused) {
    on(
        event.getStatus(),
        () -> {
          String kind = kind(isBase(event.getSubDirs()));
          hook.record(Changes.write(event.getTableObj(), kind, listOf(event.getPartitionObj())));
        });
  }

  /** Hive 4. A batch is one statement's write to one table. */
  @Override
  public void onBatchAcidWrite(
      BatchAcidWriteEvent event, Connection unused, SQLGenerator alsoUnused) {
    on(
        event.getStatus() && event.getNumRequest() > 0,
        () -> {
          List<Partition> partitions = new ArrayList<>();
          for (int at = 0; at < event.getNumRequest(); at++) {
            partitions.addAll(listOf(event.getPartitionObj(at)));
          }
          Table table = event.getTableObj(0);
          String kind = kind(isBase(event.getSubDirs(0)));
          if (partitions.isEmpty()) {
            hook.record(Changes.write(table, kind, partitions));
          }
          inBatches(partitions.iterator(), batch -> Changes.write(table, kind, batch));
        });
  }

  /** Listeners are also told of what failed. */
  private void on(boolean committed, Hook.Work conversion) {
    if (committed) {
      hook.convert(false, conversion);
    }
  }

  private void inBatches(Iterator<Partition> partitions, Function<List<Partition>, Json> change)
      throws Exception {
    List<Partition> batch = new ArrayList<>();
    while (partitions.hasNext()) {
      batch.add(partitions.next());
      if (batch.size() == PARTITIONS_PER_CHANGE || !partitions.hasNext()) {
        hook.record(change.apply(batch));
        batch.clear();
      }
    }
  }

  private static String operation(EnvironmentContext context) {
    boolean given = context != null && context.isSetProperties();
    return given ? context.getProperties().get("alterTableOpType") : null;
  }

  private static String kind(boolean replaces) {
    return replaces ? "overwrite" : "insert";
  }

  /** A transaction replaces the data by writing a new base, and its event does not say so. */
  private static boolean isBase(List<String> paths) {
    return paths != null && paths.stream().filter(Objects::nonNull).anyMatch(BASE.asPredicate());
  }

  private static List<Partition> listOf(Partition optional) {
    return optional == null ? Collections.emptyList() : Collections.singletonList(optional);
  }
}
