package io.combwise.orc;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.TimeZone;
import org.apache.hadoop.conf.Configuration;
import org.apache.orc.CompressionKind;
import org.apache.orc.OrcFile;
import org.apache.orc.TypeDescription;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The small files that the Rust tests damage. Delete one to have it written again. */
class SamplesTest {
  private static final int ROWS = 100;

  @ParameterizedTest
  @CsvSource({
    "NONE,V_0_11",
    "NONE,V_0_12",
    "ZLIB,V_0_12",
    "SNAPPY,V_0_12",
    "LZO,V_0_12",
    "LZ4,V_0_12",
    "ZSTD,V_0_12",
    "BROTLI,V_0_12"
  })
  void eachSampleIsWhole(CompressionKind codec, OrcFile.Version version) throws Exception {
    String name = codec.name().toLowerCase(Locale.ROOT) + "-" + version.getName() + ".orc";
    Path file =
        Path.of(System.getProperty("combwise.root"), "rust-core/scan/tests/orc/samples", name);
    if (!Files.exists(file)) {
      OrcFile.WriterOptions options =
          JavaOrc.writerOptions(new Configuration(false))
              .setSchema(TypeDescription.fromString(WrittenFilesTest.EVERY_TYPE))
              .compress(codec)
              .version(version)
              .rowIndexStride(0)
              .bufferSize(1024)
              .enforceBufferSize();
      Zones.in(TimeZone.getTimeZone("PST"), () -> RandomRows.write(file, options, 1, ROWS));
    }
    assertEquals(ROWS, Oracle.assertSameCells(file));
  }
}
