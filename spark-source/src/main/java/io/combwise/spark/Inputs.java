package io.combwise.spark;

import io.combwise.bindings.CombwiseException;
import io.combwise.bindings.JobAccess;
import io.combwise.bindings.JsonValue;
import io.combwise.bindings.ScanRequest;
import io.combwise.bindings.ScanTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** The sources and options of one {@code load}, in the session that made it. */
final class Inputs {
  final SparkSession spark = SparkSession.active();
  final JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
  final Configuration hadoop = spark.sessionState().newHadoopConf();
  final ScanRequest request;

  /** The directory for summary files, or null. */
  final String save;

  private final List<String> sources = new ArrayList<>();
  private final String warehouse;

  Inputs(CaseInsensitiveStringMap given) {
    Map<String, String> options = new HashMap<>(given);
    if (options.containsKey("path")) {
      sources.add(options.remove("path"));
    }
    if (options.containsKey("paths")) {
      sources.addAll(JsonValue.parse(options.remove("paths")).texts());
    }
    warehouse = options.remove("warehouse");
    save = options.remove("save");
    if (sources.isEmpty() && warehouse == null) {
      throw new CombwiseException("give load a path or hive://DATABASE/TABLE, or set warehouse");
    }
    request = new ScanRequest(options, new JobAccess(hadoop));
  }

  /** For the formats that save nothing. */
  void refuseSave() {
    if (save != null) {
      throw new CombwiseException("the option save is for the format combwise_profile");
    }
  }

  boolean usesCatalog() {
    return sources.stream().anyMatch(CatalogTables::isNamedBy);
  }

  /** Reads the footers of tables that are given by path. */
  List<ScanTable> tables() {
    List<ScanTable> tables = new ArrayList<>();
    sources.forEach(source -> tables.addAll(find(source, false)));
    if (warehouse != null) {
      tables.addAll(find(warehouse, true));
    }
    Set<String> names = new HashSet<>();
    for (ScanTable table : tables) {
      if (!names.add(table.name)) {
        throw new CombwiseException("two of the tables are named " + table.name);
      }
    }
    return tables;
  }

  /** Divides a table as Spark divides its own, but into about {@code most} tasks at the most. */
  ScanTable.Plan plan(ScanTable table, List<String> conditions, int most) {
    long bytes = spark.sessionState().conf().filesMaxPartitionBytes();
    return table.plan(conditions, bytes, context.defaultParallelism(), most);
  }

  /** As in Spark, an address without a scheme is on the default file system. */
  Path qualified(String address) {
    Path path = new Path(address);
    try {
      return path.toUri().getScheme() != null ? path : FileSystem.get(hadoop).makeQualified(path);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private List<ScanTable> find(String source, boolean isWarehouse) {
    return CatalogTables.isNamedBy(source)
        ? new CatalogTables(this).find(source)
        : ScanTable.at(request, qualified(source).toString(), isWarehouse);
  }
}
