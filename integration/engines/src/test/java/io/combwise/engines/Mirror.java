package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.hadoop.hive.metastore.api.Database;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.StorageDescriptor;
import org.apache.hadoop.hive.metastore.api.Table;

/** The oracle: compares Atlas with what Hive's own client reads, without the product's code. */
final class Mirror {
  /** Properties that hold this are expected to be hidden, and have a test of their own. */
  static final String SECRET = "hunter2";

  private final Site site;
  private final Metastore metastore;
  private final Map<String, Set<String>> expectedNames = new TreeMap<>();

  Mirror(Site site, Metastore metastore) {
    this.site = site;
    this.metastore = metastore;
    for (String type : "hive_db hive_table hive_column combwise_partition".split(" ")) {
      expectedNames.put(type, new TreeSet<>());
    }
  }

  void check() throws Exception {
    for (String name : metastore.client.get_all_databases()) {
      Database database = metastore.database(name);
      JsonNode entity = find("hive_db", name);
      same(entity, "description", database.getDescription());
      same(entity, "owner", database.getOwnerName());
      same(entity, "location", database.getLocationUri());
      same(entity, "managedLocation", database.getManagedLocationUri());
      sameProperties(entity, "parameters", database.getParameters());
      for (String table : metastore.client.get_all_tables(name)) {
        checkTable(metastore.table(name, table), entity);
      }
    }
    for (Map.Entry<String, Set<String>> names : expectedNames.entrySet()) {
      Set<String> extra = site.atlas.names(names.getKey(), site.qualified(""));
      extra.removeAll(names.getValue());
      assertEquals(Collections.emptySet(), extra, "only in Atlas");
    }
  }

  private void checkTable(Table table, JsonNode database) throws Exception {
    String name = table.getDbName() + "." + table.getTableName();
    JsonNode entity = find("hive_table", name);
    same(entity, "name", table.getTableName());
    same(entity, "owner", table.getOwner());
    same(entity, "tableType", table.getTableType());
    same(entity, "createTime", table.getCreateTime() * 1000L);
    same(entity, "comment", table.getParameters().get("comment"));
    sameProperties(entity, "parameters", table.getParameters());
    assertEquals(guids(database), Atlas.linked(entity, "db"), name);
    checkColumns(name, table.getSd().getCols(), Atlas.linked(entity, "columns"));
    checkColumns(name, table.getPartitionKeys(), Atlas.linked(entity, "partitionKeys"));

    JsonNode storage = site.atlas.entity("hive_storagedesc", site.qualified(name) + "_storage");
    assertEquals(guids(storage), Atlas.linked(entity, "sd"), name);
    StorageDescriptor stored = table.getSd();
    sameFiles(storage, stored);
    sameProperties(
        storage, "serdeInfo/attributes/parameters", stored.getSerdeInfo().getParameters());
    assertEquals(stored.getBucketCols(), texts(storage.at("/attributes/bucketCols")), name);
    assertEquals(
        stored.getSortCols().stream().map(by -> by.getCol()).collect(Collectors.toList()),
        storage.at("/attributes/sortCols").findValuesAsText("col"));

    Set<String> details = Atlas.linked(entity, "combwiseDetails");
    assertEquals(1, details.size(), "details of " + name);
    Set<String> partitions = new TreeSet<>();
    for (String partition : metastore.partitionNames(table)) {
      partitions.addAll(guids(checkPartition(table, name, partition)));
    }
    JsonNode detail = site.atlas.entity(details.iterator().next());
    assertEquals(partitions, Atlas.linked(detail, "partitions"), "partitions of " + name);
  }

  private void checkColumns(String table, List<FieldSchema> columns, Set<String> linked)
      throws Exception {
    Set<String> found = new TreeSet<>();
    for (FieldSchema column : columns) {
      JsonNode entity = find("hive_column", table + "." + column.getName());
      same(entity, "type", column.getType());
      same(entity, "comment", column.getComment());
      same(entity, "position", found.size());
      found.addAll(guids(entity));
    }
    assertEquals(found, linked, "columns of " + table);
  }

  private JsonNode checkPartition(Table table, String tableName, String name) throws Exception {
    Partition partition =
        metastore.client.get_partition_by_name(table.getDbName(), table.getTableName(), name);
    JsonNode entity = find("combwise_partition", tableName + "/" + name);
    assertEquals(partition.getValues(), texts(entity.at("/attributes/partitionValues")));
    if (partition.isSetSd()) {
      sameFiles(entity, partition.getSd());
    }
    sameStatistic(entity, "rowCount", partition.getParameters().get("numRows"));
    sameStatistic(entity, "sizeBytes", partition.getParameters().get("totalSize"));
    sameStatistic(entity, "fileCount", partition.getParameters().get("numFiles"));
    return entity;
  }

  private JsonNode find(String type, String name) throws Exception {
    JsonNode entity = site.entity(type, name);
    assertFalse(entity.isMissingNode(), "Atlas lacks the " + type + " " + name);
    expectedNames.get(type).add(site.qualified(name));
    return entity;
  }

  private static void sameFiles(JsonNode entity, StorageDescriptor storage) {
    same(entity, "location", storage.getLocation());
    same(entity, "inputFormat", storage.getInputFormat());
    same(entity, "outputFormat", storage.getOutputFormat());
    if (storage.getNumBuckets() > 0) {
      same(entity, "numBuckets", storage.getNumBuckets());
    }
  }

  private static void sameStatistic(JsonNode entity, String attribute, String value) {
    if (value != null && !value.startsWith("-")) {
      same(entity, attribute, value);
    }
  }

  private static void same(JsonNode entity, String attribute, Object expected) {
    String found = entity.path("attributes").path(attribute).asText("");
    assertEquals(Objects.toString(expected, ""), found, attribute + " of " + name(entity));
  }

  private static void sameProperties(JsonNode entity, String path, Map<String, String> properties) {
    Map<String, String> expected = new TreeMap<>(properties);
    Map<String, String> found = new TreeMap<>();
    entity
        .at("/attributes/" + path)
        .properties()
        .forEach(field -> found.put(field.getKey(), field.getValue().asText()));
    properties.forEach(
        (key, value) -> {
          // Hive changes the first without an event.
          if (key.equals("COLUMN_STATS_ACCURATE") || value.contains(SECRET)) {
            expected.remove(key);
            found.remove(key);
          }
        });
    assertEquals(expected, found, "properties of " + name(entity));
  }

  private static String name(JsonNode entity) {
    return entity.at("/attributes/qualifiedName").asText();
  }

  private static Set<String> guids(JsonNode entity) {
    return Collections.singleton(entity.path("guid").asText());
  }

  private static List<String> texts(JsonNode array) {
    List<String> texts = new ArrayList<>();
    array.forEach(item -> texts.add(item.asText()));
    return texts;
  }
}
