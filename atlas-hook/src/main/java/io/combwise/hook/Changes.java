package io.combwise.hook;

import io.combwise.bindings.HiveObjects;
import io.combwise.bindings.Json;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.hadoop.hive.metastore.api.Database;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.Table;

/** The metastore's variants of {@code Change}, as change.rs reads them. */
final class Changes {
  private Changes() {}

  static Json database(Database database) {
    return change("database").object("database", json -> HiveObjects.database(json, database));
  }

  /** The metastore keeps the old value of these fields when an alter leaves them blank. */
  static Json alteredDatabase(Database before, Database given) {
    Database stored = given.deepCopy();
    stored.setName(before.getName());
    stored.setCatalogName(before.getCatalogName());
    for (String name :
        new String[] {"description", "locationUri", "managedLocationUri", "ownerType"}) {
      Database._Fields field = Database._Fields.findByName(name);
      if (field != null && isBlank(given.getFieldValue(field))) {
        stored.setFieldValue(field, before.getFieldValue(field));
      }
    }
    return database(stored);
  }

  static Json dropDatabase(Database database) {
    return change("drop_database")
        .object("database", json -> HiveObjects.databaseName(json, database));
  }

  static Json table(Table table) {
    return change("table").object("table", json -> HiveObjects.table(json, table));
  }

  static Json alteredTable(Table before, Table given, String operation) {
    return table(withIdentityOf(before, given))
        .object(
            "before",
            json -> {
              HiveObjects.referenceAndColumns(json, before);
              String location = before.isSetSd() ? before.getSd().getLocation() : null;
              json.put("location", HiveObjects.location(location)).put("operation", operation);
            });
  }

  static Json dropTable(Table table) {
    return about("drop_table", table);
  }

  static Json partitions(Table table, List<Partition> partitions) {
    return about("partitions", table)
        .objects(
            "partitions", partitions, (json, each) -> HiveObjects.partition(json, table, each));
  }

  static Json alteredPartition(Table table, Partition before, Partition after) {
    return about("partitions", table)
        .objects(
            "partitions",
            Collections.singleton(after),
            (json, partition) -> {
              HiveObjects.partition(json, table, partition);
              if (before != null && !before.getValues().equals(partition.getValues())) {
                json.put("previous_name", HiveObjects.partitionName(table, before.getValues()));
              }
            });
  }

  static Json dropPartitions(Table table, List<Partition> partitions) {
    return about("drop_partitions", table).strings("names", names(table, partitions));
  }

  /** The kind is a {@code WriteKind}. */
  static Json write(Table table, String kind, List<Partition> partitions) {
    return about("write", table).put("kind", kind).strings("partitions", names(table, partitions));
  }

  /** An alter changes neither the id nor the time of creation, whatever its client sends. */
  private static Table withIdentityOf(Table before, Table given) {
    boolean sameId = !HiveObjects.TABLES_HAVE_IDS || given.getId() == before.getId();
    if (sameId && given.getCreateTime() == before.getCreateTime()) {
      return given;
    }
    // The listeners after this one get the same object.
    Table stored = given.deepCopy();
    stored.setCreateTime(before.getCreateTime());
    if (!sameId) {
      stored.setId(before.getId());
    }
    return stored;
  }

  private static List<String> names(Table table, List<Partition> partitions) {
    return partitions.stream()
        .map(partition -> HiveObjects.partitionName(table, partition.getValues()))
        .collect(Collectors.toList());
  }

  private static boolean isBlank(Object value) {
    return value == null || value.toString().trim().isEmpty();
  }

  private static Json about(String change, Table table) {
    return change(change).object("table", json -> HiveObjects.reference(json, table));
  }

  private static Json change(String change) {
    return new Json().put("change", change);
  }
}
