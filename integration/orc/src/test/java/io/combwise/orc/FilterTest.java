package io.combwise.orc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TimeZone;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.orc.CompressionKind;
import org.apache.orc.OrcConf;
import org.apache.orc.OrcFile;
import org.apache.orc.TypeDescription;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Skipping by Java ORC's statistics, Bloom filters and row index never changes a result. */
class FilterTest {
  private static final String TYPE =
      WrittenFilesTest.EVERY_TYPE.replaceFirst("<", "<" + RandomRows.ROW_NUMBER + ":bigint,");
  private static final String SCALARS =
      "flag,tiny,small,whole,big,real,wide,price,long,huge,count,text,short,padded,day,time,instant";
  private static final List<String> OPERATORS = List.of("<", "<=", ">", ">=", "<>", "<=>");

  @TempDir Path directory;
  private final Configuration settings = new Configuration(false);

  private record Output(List<String> rows, String notes) {}

  /** Small blocks put the starts of row groups inside chunks, runs and bytes. */
  @ParameterizedTest
  @CsvSource({
    "NONE,V_0_12,1",
    "ZLIB,V_0_11,1",
    "ZSTD,V_0_12,0",
    "SNAPPY,V_0_12,1",
    "LZ4,UNSTABLE_PRE_2_0,0.8"
  })
  void everyTypeIsReadFromAnyRowGroup(
      CompressionKind codec, OrcFile.Version version, double dictionaryThreshold)
      throws IOException {
    OrcConf.DICTIONARY_KEY_SIZE_THRESHOLD.setDouble(settings, dictionaryThreshold);
    OrcFile.WriterOptions options = options().compress(codec).version(version);
    options.bufferSize(codec.ordinal() % 2 == 0 ? 1000 : 16_384).enforceBufferSize();
    Path file =
        RandomRows.write(
            directory.resolve(codec + ".orc"), options.rowIndexStride(1003), 2, 10_000);
    List<String> all = cat(file).rows;
    for (int first = 0; first < 5000; first += 1003) {
      String condition = "row_number BETWEEN %d AND %d OR row_number IN (%d, %d)";
      Output some =
          cat(file, "--where", condition.formatted(first, first + 9, first + 5020, first + 11_005));
      List<String> expected = new ArrayList<>(all.subList(first, first + 10));
      expected.addAll(List.of(all.get(first + 5020), all.get(first + 11_005)));
      assertEquals(expected, some.rows);
      assertTrue(some.notes.contains("skipped 17 row groups"), some.notes);
    }
    assertTrue(cat(file, "--where", "row_number = 5").notes.contains("1 stripe, 9 row groups"));
    assertTrue(cat(file, "--where", "row_number < 0").notes.contains("skipped 1 file"));
  }

  @ParameterizedTest
  @CsvSource({"UTC,true,false", "America/Los_Angeles,false,false", "Pacific/Apia,false,true"})
  void conditionsOnEveryTypeKeepTheirRows(String zone, boolean proleptic, boolean blooms)
      throws Exception {
    OrcFile.WriterOptions options = options().setProlepticGregorian(proleptic);
    options.bloomFilterColumns(blooms ? SCALARS : "");
    Path file = directory.resolve(zone.replaceAll("\\W", "") + ".orc");
    Zones.in(TimeZone.getTimeZone(zone), () -> RandomRows.write(file, options, 12, 1500));
    Random random = new Random(zone.hashCode());
    int skips = 0;
    for (String column : SCALARS.split(",")) {
      List<String> values = literals(file, column);
      List<String> conditions = new ArrayList<>(List.of("IS NULL", "IS NOT NULL"));
      for (int round = 0; round < 3; round++) {
        String value = values.get(random.nextInt(values.size()));
        conditions.add("= " + value);
        conditions.add(OPERATORS.get(random.nextInt(OPERATORS.size())) + " " + value);
      }
      for (String condition : conditions) {
        skips += skipsAndKeepsItsRows(file, "`" + column + "` " + condition) ? 1 : 0;
      }
    }
    for (String condition :
        List.of(
            "nest.a",
            "nest.b.c > 1000",
            "nest.b.d IS NULL",
            "list IS NULL",
            "nest IS NOT NULL",
            "wide > 1e300",
            "text LIKE '日%'",
            "padded = 'a'",
            "bytes = 'a'",
            "day < '0002-01-01'")) {
      skips += skipsAndKeepsItsRows(file, condition) ? 1 : 0;
    }
    assertTrue(skips > 40, "only " + skips + " conditions skipped anything");
  }

  @Test
  void bloomFiltersSkipWhatBoundsCannot() throws IOException {
    Path without = RandomRows.write(directory.resolve("a/same.orc"), options(), 1, 9000);
    OrcFile.WriterOptions options = options().bloomFilterColumns(SCALARS).bloomFilterFpp(1e-6);
    Path with = RandomRows.write(directory.resolve("b/same.orc"), options, 1, 9000);
    for (String absent :
        List.of(
            "text = 'absent'",
            "big IN (987654321, -987654321)",
            "wide = 0.125",
            "day = '1900-01-02'")) {
      assertFalse(cat(without, "--where", absent).notes.contains("skipped 1 file"), absent);
      assertTrue(cat(with, "--where", absent).notes.contains("skipped 1 file"), absent);
    }
  }

  @Test
  void aFileWithoutARowIndexIsReadWhole() throws IOException {
    Path file =
        RandomRows.write(directory.resolve("bare.orc"), options().rowIndexStride(0), 3, 2000);
    Output one = cat(file, "--where", "row_number = 3000");
    assertEquals(cat(file).rows.subList(3000, 3001), one.rows);
    assertEquals("", one.notes);
  }

  /** No statistics can rule out a comparison of two columns, even one that is never true. */
  private boolean skipsAndKeepsItsRows(Path file, String condition) throws IOException {
    Output all =
        cat(file, "--columns", "row_number", "--where", condition + " OR row_number < row_number");
    Output some = cat(file, "--columns", "row_number", "--where", condition);
    assertEquals("", all.notes);
    assertTrue(
        all.rows.equals(some.rows),
        condition + ": " + some.rows.size() + " rows, not " + all.rows.size());
    return some.notes.contains("skipped");
  }

  /** Hive reads a string as the type of the column that it is compared with. */
  private List<String> literals(Path file, String column) throws IOException {
    List<String> literals = new ArrayList<>();
    String lines = String.join("\n", cat(file, "--columns", column).rows);
    try (JsonParser parser = new JsonFactory().createParser(lines)) {
      for (JsonToken token; (token = parser.nextToken()) != null; ) {
        if (token == JsonToken.VALUE_STRING) {
          literals.add(
              parser
                  .getText()
                  .chars()
                  .mapToObj("\\u%04x"::formatted)
                  .collect(Collectors.joining("", "'", "'")));
        }
      }
    }
    return literals;
  }

  private OrcFile.WriterOptions options() {
    return JavaOrc.writerOptions(settings)
        .setSchema(TypeDescription.fromString(TYPE))
        .rowIndexStride(1000);
  }

  private Output cat(Path file, String... options) throws IOException {
    Path notes = directory.resolve("notes.txt");
    Process process = Cat.command(file, options).redirectError(notes.toFile()).start();
    List<String> rows = process.inputReader(UTF_8).lines().toList();
    assertEquals(0, process.onExit().join().exitValue(), Files.readString(notes));
    return new Output(rows, Files.readString(notes));
  }
}
