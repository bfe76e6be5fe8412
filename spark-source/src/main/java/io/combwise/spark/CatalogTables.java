package io.combwise.spark;

import io.combwise.bindings.CombwiseException;
import io.combwise.bindings.ScanTable;
import io.combwise.bindings.TableDescription;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationTargetException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.SerDeInfo;
import org.apache.hadoop.hive.metastore.api.StorageDescriptor;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.spark.sql.catalyst.catalog.CatalogStorageFormat;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalog;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.internal.HiveSerDe;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.YearMonthIntervalType;
import scala.Option;
import scala.collection.JavaConverters;
import scala.collection.Seq;

/** Finds what {@code hive://} names in the session's catalogue, and describes it as Hive would. */
final class CatalogTables {
  private static final String SCHEME = "hive://";

  private final Inputs inputs;
  private final ExternalCatalog catalog;

  CatalogTables(Inputs inputs) {
    this.inputs = inputs;
    catalog = inputs.spark.sharedState().externalCatalog();
  }

  static boolean isNamedBy(String source) {
    return source.trim().toLowerCase(Locale.ROOT).startsWith(SCHEME);
  }

  /** One table, or all of a database's but its views. */
  List<ScanTable> find(String source) {
    String address = source.trim().toLowerCase(Locale.ROOT).replace("`", "");
    String[] names = address.substring(SCHEME.length()).replaceAll("/+$", "").split("[/.]", 2);
    if (names.length == 2) {
      return Collections.singletonList(describe(catalog.getTable(names[0], names[1])));
    }
    return this.<String>list("listTables", new Class<?>[] {String.class}, names[0]).stream()
        .sorted()
        .map(name -> catalog.getTable(names[0], name))
        .filter(table -> table.viewText().isEmpty())
        .map(this::describe)
        .collect(Collectors.toList());
  }

  private ScanTable describe(CatalogTable spark) {
    Table table = new Table();
    table.setDbName(spark.database());
    table.setTableName(spark.identifier().table());
    table.setTableType(spark.viewText().isDefined() ? "VIRTUAL_VIEW" : spark.tableType().name());
    table.setParameters(map(spark.properties()));
    table.putToParameters("spark.sql.sources.provider", provider(spark));
    table.setPartitionKeys(columns(spark.partitionSchema()));
    table.setSd(storage(spark, spark.storage()));
    if (TableDescription.isTransactional(table)) {
      throw refusal(
          spark,
          "is transactional, and Spark cannot tell which of its rows are committed; use cw_scan_profile in Hive, or the command line");
    }
    if (Arrays.stream(spark.schema().fields()).anyMatch(CatalogTables::hasDefault)) {
      throw refusal(
          spark, "has columns with defaults, which its files may lack; use cw_profile_table");
    }
    if (!provider(spark).equals("hive") && isStreamSink(table.getSd().getLocation())) {
      throw refusal(
          spark, "is a stream's sink, so not all of its files are data; use cw_profile_table");
    }
    ZoneId session =
        DateTimeUtils.getZoneId(inputs.spark.sessionState().conf().sessionLocalTimeZone());
    String zone = TimeZone.getTimeZone(session).getID();
    return ScanTable.described(
        inputs.request,
        new TableDescription(inputs.hadoop, table, partitions(spark)).inSpark(zone));
  }

  private List<Partition> partitions(CatalogTable table) {
    List<Partition> partitions = new ArrayList<>();
    String[] keys = table.partitionSchema().fieldNames();
    if (keys.length == 0) {
      return partitions;
    }
    if (!provider(table).equals("hive") && !table.tracksPartitionsInCatalog()) {
      throw refusal(table, "does not keep its partitions in the catalogue; give its path");
    }
    Class<?>[] types = {String.class, String.class, Option.class};
    List<CatalogTablePartition> listed =
        list("listPartitions", types, table.database(), table.identifier().table(), Option.empty());
    for (CatalogTablePartition spark : listed) {
      Partition partition = new Partition();
      partition.setValues(
          Arrays.stream(keys).map(map(spark.spec())::get).collect(Collectors.toList()));
      partition.setSd(storage(table, spark.storage()));
      partition.setParameters(map(spark.parameters()));
      partitions.add(partition);
    }
    return partitions;
  }

  private static StorageDescriptor storage(CatalogTable table, CatalogStorageFormat spark) {
    // Spark may store a placeholder as the format of a table of its own.
    Option<HiveSerDe> own = HiveSerDe.sourceToSerDe(provider(table));
    SerDeInfo serde = new SerDeInfo();
    serde.setSerializationLib(orNull(own.isDefined() ? own.get().serde() : spark.serde()));
    serde.setParameters(map(spark.properties()));
    StorageDescriptor storage = new StorageDescriptor();
    storage.setSerdeInfo(serde);
    storage.setInputFormat(orNull(own.isDefined() ? own.get().inputFormat() : spark.inputFormat()));
    storage.setCols(columns(table.dataSchema()));
    if (spark.locationUri().isDefined()) {
      storage.setLocation(new Path(spark.locationUri().get()).toString());
    }
    return storage;
  }

  private static List<FieldSchema> columns(StructType schema) {
    return Arrays.stream(schema.fields())
        .map(field -> new FieldSchema(field.name(), hiveType(field.dataType()), null))
        .collect(Collectors.toList());
  }

  private static String hiveType(DataType type) {
    if (type instanceof ArrayType) {
      return "array<" + hiveType(((ArrayType) type).elementType()) + ">";
    }
    if (type instanceof MapType) {
      MapType map = (MapType) type;
      return "map<" + hiveType(map.keyType()) + "," + hiveType(map.valueType()) + ">";
    }
    if (type instanceof StructType) {
      return Arrays.stream(((StructType) type).fields())
          .map(field -> Conditions.quoted(field.name()) + ":" + hiveType(field.dataType()))
          .collect(Collectors.joining(",", "struct<", ">"));
    }
    if (type instanceof YearMonthIntervalType || type instanceof DayTimeIntervalType) {
      return type instanceof YearMonthIntervalType ? "interval_year_month" : "interval_day_time";
    }
    return type instanceof TimestampNTZType ? "timestamp" : type.catalogString();
  }

  private boolean isStreamSink(String location) {
    try {
      Path log = location == null ? null : new Path(location, "_spark_metadata");
      return log != null && log.getFileSystem(inputs.hadoop).exists(log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean hasDefault(StructField field) {
    return field.metadata().contains("EXISTS_DEFAULT");
  }

  private static String provider(CatalogTable table) {
    return table.provider().isDefined() ? table.provider().get().toLowerCase(Locale.ROOT) : "hive";
  }

  private static CombwiseException refusal(CatalogTable table, String why) {
    return new CombwiseException(table.database() + "." + table.identifier().table() + " " + why);
  }

  /**
   * Scala 2.13 changed the class that a method returns a {@code Seq} as, so it cannot be linked.
   */
  @SuppressWarnings("unchecked")
  private <T> List<T> list(String method, Class<?>[] types, Object... arguments) {
    try {
      Object items = ExternalCatalog.class.getMethod(method, types).invoke(catalog, arguments);
      return JavaConverters.seqAsJavaList((Seq<T>) items);
    } catch (InvocationTargetException e) {
      throw new CombwiseException(e.getCause().getMessage(), e.getCause());
    } catch (ReflectiveOperationException e) {
      throw new CombwiseException("Combwise does not support this version of Spark: " + e, e);
    }
  }

  private static Map<String, String> map(scala.collection.Map<String, String> entries) {
    return new HashMap<>(JavaConverters.mapAsJavaMap(entries));
  }

  private static String orNull(Option<String> value) {
    return value.isDefined() ? value.get() : null;
  }
}
