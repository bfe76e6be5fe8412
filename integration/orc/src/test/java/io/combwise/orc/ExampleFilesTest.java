package io.combwise.orc;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.TimeZone;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Public files from many writers: Apache ORC's examples, and tables that Hive wrote. */
class ExampleFilesTest {
  private static final String FUTURE_VERSION = "version1999.orc";

  @TestFactory
  Stream<DynamicTest> everyCellEqualsJavaOrcs() throws IOException {
    return Stream.of(files("orc-examples"), files("hive-tables"))
        .flatMap(List::stream)
        .filter(file -> file.getFileName().toString().matches(".*\\.orc|bucket_\\d+"))
        .filter(file -> !file.endsWith(FUTURE_VERSION))
        .map(file -> dynamicTest(file.toString(), () -> Oracle.assertSameCells(file)));
  }

  @TestFactory
  Stream<DynamicTest> everyCellEqualsThePublishedOne() throws IOException {
    return files("orc-examples/expected").stream()
        .map(rows -> dynamicTest(rows.toString(), () -> assertPublished(rows)));
  }

  @Test
  void aFileThatNamesNoZoneIsReadInTheLocalOne() throws Exception {
    Path file = data("orc-examples/java-resources/orc-file-dst-no-timezone.orc");
    Zones.in(TimeZone.getTimeZone("America/Los_Angeles"), () -> Oracle.assertSameCells(file));
  }

  @Test
  void aFutureVersionIsRefusedByBoth() throws IOException {
    Path file = data("orc-examples/" + FUTURE_VERSION);
    assertThrows(IOException.class, () -> JavaOrc.open(file));
    try (Cat cat = new Cat(file)) {
      cat.expectRefusal("version 19.99");
    }
  }

  /** The files that name no zone were published as read in UTC. */
  private static void assertPublished(Path rows) throws Exception {
    Path file = data("orc-examples/" + rows.getFileName().toString().replace(".jsn.gz", ".orc"));
    Zones.in(
        TimeZone.getTimeZone("UTC"),
        () -> {
          PublishedRows.assertSameCells(file, rows);
          return file;
        });
  }

  private static List<Path> files(String directory) throws IOException {
    try (Stream<Path> paths = Files.walk(data(directory))) {
      List<Path> files = paths.filter(Files::isRegularFile).sorted().toList();
      assertFalse(files.isEmpty(), directory + " is empty");
      return files;
    }
  }

  private static Path data(String name) {
    Path root =
        Optional.ofNullable(System.getenv("COMBWISE_TEST_DATA"))
            .map(Path::of)
            .orElse(Path.of(System.getProperty("combwise.root"), "..", "shared", "data"));
    Path path = root.resolve(name).normalize();
    if (!Files.exists(path)) {
      String message = "skipped: " + path + " is absent; set COMBWISE_TEST_DATA";
      System.err.println(message);
      abort(message);
    }
    return path;
  }
}
