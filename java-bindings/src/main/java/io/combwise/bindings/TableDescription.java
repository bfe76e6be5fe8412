package io.combwise.bindings;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TimeZone;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.common.ValidTxnList;
import org.apache.hadoop.hive.common.ValidWriteIdList;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.StorageDescriptor;
import org.apache.hadoop.hive.metastore.api.Table;

/** Writes what the native reader must know of a table: the {@code Description} of scan's hive. */
public final class TableDescription {
  /** Only these are passed on, since others may hold secrets or differ in every partition. */
  private static final List<String> SERDE_KEYS =
      Arrays.asList(
          "field.delim",
          "collection.delim",
          "colelction.delim",
          "mapkey.delim",
          "escape.delim",
          "serialization.format",
          "serialization.null.format",
          "serialization.encoding",
          "serialization.last.column.takes.rest",
          "hive.serialization.decode.binary.as.base64",
          "timestamp.formats",
          "separatorChar",
          "quoteChar",
          "escapeChar",
          "json.binary.format",
          "text.null.empty.line");

  private static final List<String> TABLE_KEYS =
      Arrays.asList("skip.header.line.count", "skip.footer.line.count");
  private static final List<String> SETTING_KEYS =
      Arrays.asList("hive.lazysimple.extended_boolean_literal", "textinputformat.record.delimiter");

  private final Configuration conf;
  private final Table table;
  private final Map<String, String> tableProperties;
  private final List<Partition> partitions;
  private ValidWriteIdList writeIds;
  private ValidTxnList transactions;

  /** Null unless the table is read as Spark reads it. */
  private String sparkZone;

  /**
   * @param conf Hive's settings, as the reading session has them
   * @param partitions those that are to be read; ignored if the table has no partition keys
   */
  public TableDescription(Configuration conf, Table table, List<Partition> partitions) {
    this.conf = conf;
    this.table = table;
    this.partitions = partitions;
    tableProperties = properties(table.getSd(), table.getParameters());
  }

  public static boolean isTransactional(Table table) {
    Map<String, String> parameters = properties(null, table.getParameters());
    return Boolean.parseBoolean(
        parameters.getOrDefault("transactional", parameters.get("TRANSACTIONAL")));
  }

  /** A transactional table needs this. Its lock must be held until the last row has been read. */
  public TableDescription snapshot(ValidWriteIdList writeIds, ValidTxnList transactions) {
    this.writeIds = writeIds;
    this.transactions = transactions;
    return this;
  }

  /** Spark matches columns by name, and shows instants in its session's zone. */
  public TableDescription inSpark(String zone) {
    sparkZone = zone;
    return this;
  }

  void write(Json json) {
    json.put("database", table.getDbName())
        .put("name", table.getTableName())
        .put("kind", table.getTableType())
        .put("handler", handler())
        .objects("partition_keys", table.getPartitionKeys(), TableDescription::column);
    if (!table.isSetSd()) {
      return;
    }
    json.objects("columns", table.getSd().getCols(), TableDescription::column);
    List<Partition> described = partitions;
    Partition own = new Partition();
    own.setSd(table.getSd());
    own.setParameters(table.getParameters());
    if (table.getPartitionKeysSize() == 0) {
      described = Collections.singletonList(own);
    }
    Map<String, Integer> positions = new LinkedHashMap<>();
    List<Partition> examples = new ArrayList<>();
    position(own, positions, examples);
    json.objects(
        "partitions",
        described,
        (fields, partition) ->
            partition(fields, partition).put("storage", position(partition, positions, examples)));
    json.objects("storages", examples, this::storage);
    if (isTransactional(table)) {
      json.object("snapshot", this::snapshot);
    }
  }

  /** Where the partition's storage is among the distinct ones, each of which has an example. */
  private int position(
      Partition partition, Map<String, Integer> positions, List<Partition> examples) {
    Json storage = new Json();
    storage(storage, partition);
    return positions.computeIfAbsent(
        storage.toString(),
        unseen -> {
          examples.add(partition);
          return examples.size() - 1;
        });
  }

  private String handler() {
    String format = tableProperties.getOrDefault("table_type", "");
    String provider = tableProperties.getOrDefault("spark.sql.sources.provider", "hive");
    if (tableProperties.containsKey("storage_handler")) {
      return tableProperties.get("storage_handler");
    }
    if (format.matches("(?i)iceberg|delta|hudi|paimon")) {
      return format;
    }
    return provider.matches("(?i)hive|orc|parquet") ? null : "Spark's source " + provider;
  }

  private Json partition(Json json, Partition partition) {
    String absent = conf.get("hive.exec.default.partition.name", "__HIVE_DEFAULT_PARTITION__");
    List<String> values = new ArrayList<>();
    if (partition.isSetValues()) {
      partition.getValues().forEach(value -> values.add(absent.equals(value) ? null : value));
    }
    String location = partition.isSetSd() ? partition.getSd().getLocation() : null;
    return json.nullableStrings("values", values).put("location", Objects.toString(location, ""));
  }

  private void storage(Json json, Partition partition) {
    StorageDescriptor storage = partition.isSetSd() ? partition.getSd() : table.getSd();
    String serde = storage.isSetSerdeInfo() ? storage.getSerdeInfo().getSerializationLib() : null;
    json.put("input_format", storage.getInputFormat()).put("serde", serde);
    json.put("is_hive_3", sparkZone == null && !HiveObjects.TABLES_HAVE_IDS);
    String format = Objects.toString(storage.getInputFormat(), "");
    boolean isOrc = format.endsWith(".OrcInputFormat");
    boolean isParquet = format.endsWith(".MapredParquetInputFormat");
    if (sparkZone != null && (isOrc || isParquet)) {
      json.put("time_zone", sparkZone);
    } else if (isOrc) {
      // Hive 4, which is the one that gives tables ids, changed the default.
      json.put(
          "by_position",
          conf.getBoolean("hive.exec.schema.evolution", true)
              && conf.getBoolean(
                  "orc.force.positional.evolution",
                  HiveObjects.TABLES_HAVE_IDS || isSet("orc.force.positional.evolution")));
      calendar(json, "orc.proleptic.gregorian.default");
    } else if (isParquet) {
      calendar(json, "hive.parquet.date.proleptic.gregorian.default");
      String byIndex = "parquet.column.index.access";
      json.put("by_position", conf.getBoolean(byIndex, isSet(byIndex)))
          .put("time_zone", TimeZone.getDefault().getID());
    } else {
      json.map("properties", textProperties(properties(storage, partition.getParameters())));
    }
    // Only ORC is read with the table's columns alone.
    if (!isOrc && !Objects.equals(storage.getCols(), table.getSd().getCols())) {
      json.objects("columns", storage.getCols(), TableDescription::column);
    }
    if (storage.getNumBuckets() > 0 && storage.getBucketColsSize() > 0) {
      json.object(
          "buckets",
          buckets ->
              buckets
                  .put("count", storage.getNumBuckets())
                  .strings("columns", storage.getBucketCols())
                  .put("is_trusted", conf.getBoolean("combwise.trust.buckets", false))
                  .put("version", "2".equals(tableProperties.get("bucketing_version")) ? 2 : 1));
    }
  }

  /** Hive 3.1 knows only the proleptic calendar, and says so in none of its files. */
  private void calendar(Json json, String key) {
    json.put("hybrid_calendar", HiveObjects.TABLES_HAVE_IDS && !conf.getBoolean(key, isSet(key)));
  }

  private Map<String, String> textProperties(Map<String, String> own) {
    Map<String, String> chosen = new TreeMap<>();
    SERDE_KEYS.forEach(key -> chosen.put(key, own.getOrDefault(key, tableProperties.get(key))));
    TABLE_KEYS.forEach(key -> chosen.put(key, tableProperties.get(key)));
    SETTING_KEYS.forEach(key -> chosen.put(key, conf.get(key, tableProperties.get(key))));
    return chosen;
  }

  private void snapshot(Json json) {
    if (writeIds == null || transactions == null) {
      throw new CombwiseException(table.getTableName() + " is transactional, but has no snapshot");
    }
    boolean isInsertOnly =
        "insert_only".equalsIgnoreCase(tableProperties.get("transactional_properties"));
    json.put("insert_only", isInsertOnly);
    json.put(
        "ignores_originals", isInsertOnly && !conf.getBoolean("hive.mm.allow.originals", false));
    ids(json, "write_ids", writeIds.getHighWatermark(), writeIds.getInvalidWriteIds());
    ids(
        json,
        "transactions",
        transactions.getHighWatermark(),
        transactions.getInvalidTransactions());
    if (writeIds.getMinOpenWriteId() != null) {
      json.put("first_open_write_id", writeIds.getMinOpenWriteId());
    }
  }

  private boolean isSet(String key) {
    return Boolean.parseBoolean(tableProperties.get(key));
  }

  private static void ids(Json json, String name, long highest, long[] invalid) {
    json.object(name, ids -> ids.put("highest", highest).numbers("invalid", invalid));
  }

  /** As in Hive, an object's parameters override those of its SerDe. */
  private static Map<String, String> properties(
      StorageDescriptor storage, Map<String, String> parameters) {
    Map<String, String> all = new TreeMap<>();
    if (storage != null && storage.isSetSerdeInfo() && storage.getSerdeInfo().isSetParameters()) {
      all.putAll(storage.getSerdeInfo().getParameters());
    }
    if (parameters != null) {
      all.putAll(parameters);
    }
    return all;
  }

  private static void column(Json json, FieldSchema column) {
    json.put("name", column.getName()).put("type", column.getType());
  }
}
