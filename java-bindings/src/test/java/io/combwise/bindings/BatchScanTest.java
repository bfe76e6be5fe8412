package io.combwise.bindings;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.arrow.c.ArrowArray;
import org.apache.arrow.c.ArrowSchema;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Arrow's own Java library imports the batches. */
class BatchScanTest {
  private static final int MANY = 200_000;

  @TempDir Path directory;

  @Test
  void typesValuesAndPartitionKeysArrive() throws IOException {
    write(
        "t/day=2024-01-31/a.jsonl",
        "{\"n\":1,\"s\":\"b\u00e9e\",\"price\":1.25,\"tags\":[\"x\",null],\"o\":{\"ok\":true}}",
        "{\"n\":null,\"s\":null,\"price\":null,\"tags\":null,\"o\":null}");
    assertEquals(
        Arrays.asList(
            "n\ts\tprice\ttags\to\tday",
            "1\tb\u00e9e\t1.25\t[\"x\",null]\t{\"ok\":true}\t19753",
            "null\tnull\tnull\tnull\tnull\t19753"),
        read("t", Collections.emptyMap()));
  }

  @Test
  void optionsChooseRowsAndColumns() throws IOException {
    writeMany();
    Map<String, String> options = new HashMap<>();
    options.put("columns", "twice");
    options.put("where", "n IN (7, 199999)");
    assertEquals(Arrays.asList("twice", "14", "twice", "399998"), read("many", options));
  }

  @Test
  void aClosedScanIsAnErrorAndNoCrash() throws IOException {
    writeMany();
    BatchScan scan = BatchScan.open(directory.resolve("many").toString());
    assertNotEquals(0, scan.next());
    scan.close();
    scan.close();
    assertEquals(
        "the scan is closed", assertThrows(CombwiseException.class, scan::next).getMessage());
  }

  @Test
  void aFailureNamesItsCauseAndIsNeverTakenForTheEnd() throws IOException {
    String missing = directory.resolve("missing").toString();
    String message =
        assertThrows(CombwiseException.class, () -> BatchScan.open(missing)).getMessage();
    assertTrue(message.startsWith(missing + ": No such file"), message);

    writeMany();
    try (BatchScan scan = BatchScan.open(directory.resolve("many").toString())) {
      Files.delete(directory.resolve("many/9.csv"));
      assertThrows(
          CombwiseException.class, () -> IntStream.range(0, MANY).forEach(at -> scan.next()));
      assertThrows(CombwiseException.class, scan::next);
    }
  }

  private List<String> read(String source, Map<String, String> options) {
    List<String> lines = new ArrayList<>();
    try (BufferAllocator allocator = new RootAllocator();
        BatchScan scan = BatchScan.open(directory.resolve(source).toString(), options);
        VectorSchemaRoot batch =
            Data.importVectorSchemaRoot(allocator, ArrowSchema.wrap(scan.schema()), null)) {
      for (long array; (array = scan.next()) != 0; ) {
        Data.importIntoVectorSchemaRoot(allocator, ArrowArray.wrap(array), batch, null);
        lines.addAll(Arrays.asList(batch.contentToTSVString().split("\n")));
      }
    }
    return lines;
  }

  /** In several files, so that the scan cannot have read them all ahead. */
  private void writeMany() throws IOException {
    for (int file = 0; file < 10; file++) {
      List<String> lines =
          IntStream.range(file * MANY / 10, (file + 1) * MANY / 10)
              .mapToObj(n -> n + "," + 2 * n)
              .collect(Collectors.toList());
      lines.add(0, "n,twice");
      write("many/" + file + ".csv", lines.toArray(new String[0]));
    }
  }

  private void write(String name, String... lines) throws IOException {
    Files.createDirectories(directory.resolve(name).getParent());
    Files.write(directory.resolve(name), Arrays.asList(lines));
  }
}
