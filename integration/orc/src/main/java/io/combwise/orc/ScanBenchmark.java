package io.combwise.orc;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedRowBatch;
import org.apache.orc.Reader;
import org.apache.orc.RecordReader;

/**
 * Times full scans on one thread, by Java ORC and by the Rust reader, and prints a Markdown table.
 * Both are warmed up, and then take turns.
 *
 * <p>Arguments: the orc_scan program, a directory of orc-CODEC/TABLE directories, and table names.
 * If the property combwise.hdfs gives a class path for MiniHdfs, both read copies on that cluster.
 */
public final class ScanBenchmark {
  private static final List<String> CODECS = List.of("none", "zlib", "snappy", "zstd", "lz4");
  private static final long WARM_UP_NANOS = 2_000_000_000L;
  private static final long MEASURE_NANOS = 1_000_000_000L;
  private static final int MIN_WARM_UP_ROUNDS = 2;
  private static final int MIN_ROUNDS = 5;

  private record Scan(long rows, long nanos) {}

  private record Round(Scan java, Scan rust) {}

  /** Null for local files. */
  private final Cluster cluster;

  private ScanBenchmark(Cluster cluster) {
    this.cluster = cluster;
  }

  public static void main(String[] arguments) throws IOException {
    String classPath = System.getProperty("combwise.hdfs");
    try (Cluster cluster = classPath == null ? null : new Cluster(classPath)) {
      new ScanBenchmark(cluster).run(arguments);
    }
  }

  private void run(String[] arguments) throws IOException {
    System.out.println("| Table | Codec | Rows | Java ORC (ms) | Combwise (ms) | Speed-up |");
    System.out.println("|---|---|--:|--:|--:|--:|");
    for (String table : List.of(arguments).subList(2, arguments.length)) {
      List<String> codecs =
          CODECS.stream()
              .filter(codec -> Files.isDirectory(Path.of(arguments[1], "orc-" + codec, table)))
              .toList();
      if (codecs.isEmpty()) {
        throw new IOException("no directory " + Path.of(arguments[1], "orc-CODEC", table));
      }
      for (String codec : codecs) {
        List<String> files = dataFiles(Path.of(arguments[1], "orc-" + codec, table));
        print(table, codec, measure(arguments[0], files));
      }
    }
  }

  private List<String> dataFiles(Path directory) throws IOException {
    String place = cluster == null ? directory.toAbsolutePath().toString() : cluster.put(directory);
    try (Stream<Path> files = Files.list(directory)) {
      return files
          .map(file -> file.getFileName().toString())
          .filter(name -> !name.matches("[._].*"))
          .map(name -> place + "/" + name)
          .toList();
    }
  }

  private List<Round> measure(String program, List<String> files) throws IOException {
    ProcessBuilder command = new ProcessBuilder(program);
    command.command().addAll(files);
    if (cluster != null) {
      command.environment().put("HADOOP_CONF_DIR", cluster.directory.toString());
    }
    Process rust = command.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    try {
      rounds(files, rust, MIN_WARM_UP_ROUNDS, WARM_UP_NANOS);
      return rounds(files, rust, MIN_ROUNDS, MEASURE_NANOS);
    } finally {
      rust.destroy();
    }
  }

  private List<Round> rounds(List<String> files, Process rust, int count, long nanos)
      throws IOException {
    List<Round> rounds = new ArrayList<>();
    long start = System.nanoTime();
    while (rounds.size() < count || System.nanoTime() - start < nanos) {
      Round round = new Round(scanInJava(files), scanInRust(rust));
      if (round.java.rows != round.rust.rows) {
        throw new IOException("the readers disagree: " + round);
      }
      rounds.add(round);
    }
    return rounds;
  }

  private Scan scanInJava(List<String> files) throws IOException {
    FileSystem system = cluster == null ? JavaOrc.FILES : cluster.files;
    long start = System.nanoTime();
    long rows = 0;
    for (String file : files) {
      try (Reader reader = JavaOrc.open(system, new org.apache.hadoop.fs.Path(file));
          RecordReader records = reader.rows()) {
        // These batches hold short decimals as longs, which is Java ORC at its fastest.
        VectorizedRowBatch batch = reader.getSchema().createRowBatchV2();
        while (records.nextBatch(batch)) {
          rows += batch.size;
        }
      }
    }
    return new Scan(rows, System.nanoTime() - start);
  }

  private static Scan scanInRust(Process rust) throws IOException {
    Writer requests = rust.outputWriter();
    BufferedReader answers = rust.inputReader();
    requests.write('\n');
    requests.flush();
    String answer = answers.readLine();
    if (answer == null) {
      throw new IOException("orc_scan stopped");
    }
    String[] fields = answer.split(" ");
    return new Scan(Long.parseLong(fields[0]), Long.parseLong(fields[1]));
  }

  private static void print(String table, String codec, List<Round> rounds) {
    double java = medianMillis(rounds.stream().map(Round::java).toList());
    double rust = medianMillis(rounds.stream().map(Round::rust).toList());
    long rows = rounds.get(0).java.rows;
    String format = "| %s | %s | %,d | %.1f | %.1f | %.1fx |%n";
    System.out.printf(Locale.ROOT, format, table, codec, rows, java, rust, java / rust);
  }

  private static double medianMillis(List<Scan> scans) {
    return scans.stream().mapToLong(Scan::nanos).sorted().toArray()[scans.size() / 2] / 1e6;
  }
}
