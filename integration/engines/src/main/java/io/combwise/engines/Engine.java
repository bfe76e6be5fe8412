package io.combwise.engines;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Arrays;

/** The engines that can be launched. Each has a profile of its name in class-paths.xml. */
public enum Engine {
  HIVE_3_1("hive-3.1", 8),
  HIVE_4_0("hive-4.0", 8),
  HIVE_4_1("hive-4.1", 17),
  HIVE_4_2("hive-4.2", 21),
  SPARK_3_5("spark-3.5", 17),
  SPARK_4("spark-4", 17);

  private final String label;
  private final int jdk;

  Engine(String label, int jdk) {
    this.label = label;
    this.jdk = jdk;
  }

  public static Engine named(String label) {
    return Arrays.stream(values())
        .filter(engine -> engine.label.equals(label))
        .findAny()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "No engine " + label + " among " + Arrays.toString(values())));
  }

  public boolean isSpark() {
    return label.startsWith("spark");
  }

  int jdk() {
    return jdk;
  }

  /** Starts the engine in this JVM, which must have its class path. */
  Session start(Path home) throws IOException, InterruptedException, SQLException {
    return isSpark() ? SparkLauncher.start(home) : HiveLauncher.start(this);
  }

  /** The script that makes the metastore's tables. */
  String schema() {
    return "hive-schema-" + label.substring("hive-".length()) + ".0.derby.sql";
  }

  @Override
  public String toString() {
    return label;
  }
}
