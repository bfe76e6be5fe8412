package io.combwise.engines;

import java.nio.file.Path;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Starts Spark on two local threads, with Hive support and a private metastore. */
final class SparkLauncher {
  private SparkLauncher() {}

  static Session start(Path home) {
    SparkSession spark =
        SparkSession.builder()
            .master("local[2]")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.ui.enabled", "false")
            .config("spark.sql.shuffle.partitions", "2")
            .config("spark.sql.warehouse.dir", home.resolve("warehouse").toString())
            .enableHiveSupport()
            .getOrCreate();
    return sql -> {
      Dataset<Row> result = spark.sql(sql);
      Rows rows = new Rows(result.columns());
      for (Row row : result.collectAsList()) {
        rows.add(IntStream.range(0, row.length()).mapToObj(row::get).toArray());
      }
      return rows;
    };
  }
}
