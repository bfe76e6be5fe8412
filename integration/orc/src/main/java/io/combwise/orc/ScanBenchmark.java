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
import org.apache.hadoop.hive.ql.exec.vector.VectorizedRowBatch;
import org.apache.orc.Reader;
import org.apache.orc.RecordReader;

/**
 * Times full scans on one thread, by Java ORC and by the Rust reader, and prints a Markdown table.
 * Both are warmed up, and then take turns.
 *
 * <p>Arguments: the orc_scan program, a directory of orc-CODEC/TABLE directories, and table names.
 */
public final class ScanBenchmark {
  private static final List<String> CODECS = List.of("none", "zlib", "snappy", "zstd", "lz4");
  private static final long WARM_UP_NANOS = 2_000_000_000L;
  private static final long MEASURE_NANOS = 1_000_000_000L;
  private static final int MIN_WARM_UP_ROUNDS = 2;
  private static final int MIN_ROUNDS = 5;

  private record Scan(long rows, long nanos) {}

  private record Round(Scan java, Scan rust) {}

  private ScanBenchmark() {}

  public static void main(String[] arguments) throws IOException {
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
        List<Path> files = dataFiles(Path.of(arguments[1], "orc-" + codec, table));
        print(table, codec, measure(arguments[0], files));
      }
    }
  }

  private static List<Path> dataFiles(Path directory) throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files.filter(file -> !file.getFileName().toString().matches("[._].*")).toList();
    }
  }

  private static List<Round> measure(String program, List<Path> files) throws IOException {
    List<String> command = new ArrayList<>(List.of(program));
    files.forEach(file -> command.add(file.toString()));
    Process rust =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    try {
      rounds(files, rust, MIN_WARM_UP_ROUNDS, WARM_UP_NANOS);
      return rounds(files, rust, MIN_ROUNDS, MEASURE_NANOS);
    } finally {
      rust.destroy();
    }
  }

  private static List<Round> rounds(List<Path> files, Process rust, int count, long nanos)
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

  private static Scan scanInJava(List<Path> files) throws IOException {
    long start = System.nanoTime();
    long rows = 0;
    for (Path file : files) {
      try (Reader reader = JavaOrc.open(file);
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
