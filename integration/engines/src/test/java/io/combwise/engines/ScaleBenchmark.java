package io.combwise.engines;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.hive.metastore.api.Table;

/** Syncs a very wide table and one of very many partitions into the fake, and watches memory. */
final class ScaleBenchmark {
  private static final int COLUMNS = 2000;
  private static final int PARTITIONS = Integer.getInteger("combwise.partitions", 100_000);
  private static final int PARTITIONS_PER_CALL = 1000;

  private final Site site;
  private final EngineProcess hive;

  private ScaleBenchmark(Site site, EngineProcess hive) {
    this.site = site;
    this.hive = hive;
  }

  static void run(Engine engine) throws Exception {
    try (Site site = new Site(Atlas.fake())) {
      site.atlas.stopRecording();
      // The metastore's tables are in this heap too.
      HiveOptions options = site.options("scale").metastoreOnly().jvm("-Xmx3g");
      // The schema's script has indexes that the tables made on demand lack.
      options.database("jdbc:derby:memory:metastore;create=true");
      options.set("hive.stats.autogather", false);
      new ScaleBenchmark(site, site.start(engine, options)).measure();
    }
  }

  private void measure() throws Exception {
    HookBenchmark.printHeader(
        "Table", "Command", "Time", "Peak of combwise", "Peak of its reader", "Write requests");
    try (Metastore metastore = new Metastore(hive)) {
      metastore.create(HookBenchmark.newTable("default", "wide", COLUMNS));
      measure(COLUMNS + " columns", "wide", COLUMNS);

      metastore.create(HookBenchmark.newTable("default", "tall", 20));
      Table table = metastore.table("default", "tall");
      for (int from = 0; from < PARTITIONS; from += PARTITIONS_PER_CALL) {
        IntStream numbers = IntStream.range(from, Math.min(from + PARTITIONS_PER_CALL, PARTITIONS));
        List<String> values = numbers.mapToObj(String::valueOf).collect(Collectors.toList());
        // Hadoop would start a chmod for each directory that it had to make.
        for (String value : values) {
          Files.createDirectory(Paths.get(URI.create(table.getSd().getLocation() + "/p=" + value)));
        }
        metastore.addPartitions(table, values);
      }
      measure(PARTITIONS + " partitions", "tall", PARTITIONS);
    }
  }

  private void measure(String label, String table, int entities) throws Exception {
    long before = count("mutations");
    command(label, "sync", table);
    HookBenchmark.require(count("mutations") - before > entities, "all of " + label + " in Atlas");
    HookBenchmark.require(
        command(label + ", unchanged", "sync", table) == 0, "no write in a second sync");
    command(label + ", unchanged", "diff", table);
  }

  /** Prints its row, and returns how many write requests it made. */
  private long command(String label, String command, String table) throws Exception {
    long before = count("writes");
    long start = System.nanoTime();
    try (MemoryWatch memory = new MemoryWatch()) {
      HookBenchmark.requireSuccess(
          site.combwise(hive, "atlas", command, "--table", "default." + table));
      String time = HookBenchmark.seconds(HookBenchmark.secondsSince(start));
      long writes = count("writes") - before;
      HookBenchmark.printRow(
          label, command, time, memory.peak("combwise"), memory.peak("java"), "" + writes);
      return writes;
    }
  }

  private long count(String name) throws Exception {
    return site.atlas.record("counts").get(name).asLong();
  }
}
