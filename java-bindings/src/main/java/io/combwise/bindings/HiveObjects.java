package io.combwise.bindings;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.hadoop.hive.metastore.api.Database;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.NotificationEvent;
import org.apache.hadoop.hive.metastore.api.Order;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.SerDeInfo;
import org.apache.hadoop.hive.metastore.api.StorageDescriptor;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.utils.FileUtils;

/**
 * Writes the metastore's objects as the fields that hive.rs reads. An event holds names as its
 * client typed them, so they are lower-cased here as the metastore does when it stores them.
 */
public final class HiveObjects {
  public static final String DEFAULT_CATALOG = "hive";

  /** Hive 3.1 tells neither. */
  public static final boolean TABLES_HAVE_IDS = Table._Fields.findByName("id") != null;

  private static final boolean HAS_MANAGED_LOCATION =
      Database._Fields.findByName("managedLocationUri") != null;

  private static volatile NameServices nameServices;

  private HiveObjects() {}

  /** A location as Atlas names it. Null stays null. */
  public static String location(String location) {
    if (nameServices == null) {
      nameServices = NameServices.ofClassPath();
    }
    return nameServices.resolve(location);
  }

  public static void databaseName(Json json, Database database) {
    json.put("catalog", catalog(database.getCatalogName())).put("name", lower(database.getName()));
  }

  public static void database(Json json, Database database) {
    databaseName(json, database);
    json.put("description", database.getDescription())
        .put("location", location(database.getLocationUri()))
        .put("owner", database.getOwnerName())
        .put("owner_type", Objects.toString(database.getOwnerType(), "USER"))
        .map("parameters", database.getParameters());
    if (HAS_MANAGED_LOCATION) {
      json.put("managed_location", location(database.getManagedLocationUri()));
    }
  }

  /** A {@code TableRef}. */
  public static void reference(Json json, Table table) {
    json.put("catalog", catalog(table.getCatName()))
        .put("database", lower(table.getDbName()))
        .put("name", lower(table.getTableName()))
        .put("created", table.getCreateTime());
    if (TABLES_HAVE_IDS && table.getId() > 0) {
      json.put("id", table.getId());
    }
  }

  public static void table(Json json, Table table) {
    referenceAndColumns(json, table);
    json.put("kind", kind(table))
        .put("owner", table.getOwner())
        .put("last_access", table.getLastAccessTime())
        .put("retention", table.getRetention())
        .map("parameters", table.getParameters());
    if (kind(table).endsWith("_VIEW")) {
      json.put("view_original_text", table.getViewOriginalText())
          .put("view_expanded_text", table.getViewExpandedText());
    }
    if (table.isSetSd()) {
      json.object("storage", storage -> storage(storage, table.getSd(), hidesDetails(table)));
    }
  }

  /** What a table and the {@code Before} of an alter share. */
  public static void referenceAndColumns(Json json, Table table) {
    reference(json, table);
    json.objects("columns", table.isSetSd() ? table.getSd().getCols() : null, HiveObjects::column)
        .objects("partition_keys", table.getPartitionKeys(), HiveObjects::column);
  }

  /** As Hive spells it: {@code dt=2024-01-01/hour=03%3A00}. */
  public static String partitionName(Table table, List<String> values) {
    List<String> keys =
        table.getPartitionKeys().stream().map(FieldSchema::getName).collect(Collectors.toList());
    return FileUtils.makePartName(keys, values);
  }

  public static void partition(Json json, Table table, Partition partition) {
    json.put("name", partitionName(table, partition.getValues()))
        .strings("values", partition.getValues())
        .put("created", partition.getCreateTime());
    if (partition.isSetSd()) {
      files(json, partition.getSd());
    }
    statistic(json, "rows", partition.getParameters(), "numRows");
    statistic(json, "bytes", partition.getParameters(), "totalSize");
    statistic(json, "files", partition.getParameters(), "numFiles");
  }

  static void notification(Json json, NotificationEvent event) {
    json.put("id", event.getEventId())
        .put("kind", event.getEventType())
        .put("catalog", catalog(event.getCatName()))
        .put("database", lower(event.getDbName()))
        .put("table", lower(event.getTableName()));
  }

  static String catalog(String name) {
    return name == null || name.isEmpty() ? DEFAULT_CATALOG : lower(name);
  }

  /** The metastore stores a table as external if this property says so, and not otherwise. */
  private static String kind(Table table) {
    String given = table.getTableType();
    if (!"MANAGED_TABLE".equals(given) && !"EXTERNAL_TABLE".equals(given) && given != null) {
      return given;
    }
    return Boolean.parseBoolean(property(table, "EXTERNAL")) ? "EXTERNAL_TABLE" : "MANAGED_TABLE";
  }

  private static void column(Json json, FieldSchema column) {
    json.put("name", lower(column.getName()))
        .put("type", column.getType())
        .put("comment", column.getComment());
  }

  /** Hive 4 stores some details of a fully transactional table that it never reads back. */
  private static boolean hidesDetails(Table table) {
    return TABLES_HAVE_IDS
        && Boolean.parseBoolean(property(table, "transactional"))
        && "default".equalsIgnoreCase(property(table, "transactional_properties"));
  }

  private static String property(Table table, String key) {
    return table.isSetParameters() ? table.getParameters().get(key) : null;
  }

  private static void storage(Json json, StorageDescriptor storage, boolean withoutDetails) {
    files(json, storage);
    SerDeInfo serde = storage.isSetSerdeInfo() ? storage.getSerdeInfo() : new SerDeInfo();
    json.put("compressed", storage.isCompressed())
        .put("stored_as_subdirectories", storage.isStoredAsSubDirectories())
        .strings("bucket_columns", storage.getBucketCols())
        .put("serde_name", serde.getName());
    if (!withoutDetails) {
      json.objects("sort_columns", storage.getSortCols(), HiveObjects::sortColumn)
          .map("parameters", storage.getParameters())
          .map("serde_parameters", serde.getParameters());
    }
  }

  /** What a table's storage and a partition share. */
  private static void files(Json json, StorageDescriptor storage) {
    json.put("location", location(storage.getLocation()))
        .put("input_format", storage.getInputFormat())
        .put("output_format", storage.getOutputFormat())
        .put("buckets", storage.getNumBuckets());
    if (storage.isSetSerdeInfo()) {
      json.put("serde_library", storage.getSerdeInfo().getSerializationLib());
    }
  }

  private static void sortColumn(Json json, Order order) {
    json.put("name", lower(order.getCol())).put("order", order.getOrder());
  }

  private static void statistic(Json json, String name, Map<String, String> all, String key) {
    String value = all == null ? null : all.get(key);
    if (value != null) {
      try {
        json.put(name, Long.parseLong(value));
      } catch (NumberFormatException e) {
        // Any client can set these to any text. The figure is then unknown.
      }
    }
  }

  static String lower(String name) {
    return name == null ? null : name.trim().toLowerCase(Locale.ROOT);
  }
}
