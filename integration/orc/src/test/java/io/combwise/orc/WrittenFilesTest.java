package io.combwise.orc;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.TimeZone;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.ql.exec.vector.BytesColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.DecimalColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.ListColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedRowBatch;
import org.apache.hadoop.hive.serde2.io.HiveDecimalWritable;
import org.apache.orc.CompressionKind;
import org.apache.orc.EncryptionAlgorithm;
import org.apache.orc.InMemoryKeystore;
import org.apache.orc.OrcConf;
import org.apache.orc.OrcFile;
import org.apache.orc.TypeDescription;
import org.apache.orc.Writer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Files that Java ORC writes here, with each of its options. */
class WrittenFilesTest {
  static final String EVERY_TYPE =
      """
      struct<flag:boolean,tiny:tinyint,small:smallint,whole:int,big:bigint,real:float,wide:double,\
      price:decimal(7,2),long:decimal(18,17),huge:decimal(38,10),count:decimal(38,0),text:string,\
      short:varchar(5),padded:char(6),bytes:binary,day:date,time:timestamp,\
      instant:timestamp with local time zone,list:array<array<int>>,\
      map:map<string,struct<x:double,y:array<string>>>,\
      nest:struct<a:boolean,b:struct<c:decimal(9,3),d:timestamp,e:char(2)>,none:struct<>>,\
      either:uniontype<int,string,array<date>>>""";
  private static final String TIMES =
      "struct<day:date,time:timestamp,instant:timestamp with local time zone>";

  @TempDir Path directory;
  private final Configuration settings = new Configuration(false);

  /** Small blocks make runs and values cross from one to the next. */
  @ParameterizedTest
  @EnumSource(CompressionKind.class)
  void everyTypeWithEachCodec(CompressionKind codec) throws IOException {
    int blockBytes = codec.ordinal() % 2 == 0 ? 1000 : 16_384;
    OrcFile.WriterOptions options = options(EVERY_TYPE).compress(codec);
    assertRandomRows(codec.name(), options.bufferSize(blockBytes).enforceBufferSize(), 2, 9000);
  }

  @ParameterizedTest
  @CsvSource({"V_0_11,1", "V_0_12,0", "V_0_12,1", "UNSTABLE_PRE_2_0,0.8"})
  void everyTypeInEachVersion(OrcFile.Version version, double dictionaryThreshold)
      throws IOException {
    OrcConf.DICTIONARY_KEY_SIZE_THRESHOLD.setDouble(settings, dictionaryThreshold);
    assertRandomRows(version.name(), options(EVERY_TYPE).version(version), 3, 9000);
  }

  /** Only the COMPRESSION strategy packs integers at every bit width. */
  @ParameterizedTest
  @EnumSource(OrcFile.EncodingStrategy.class)
  void integersInEveryEncoding(OrcFile.EncodingStrategy strategy) throws IOException {
    OrcFile.WriterOptions options = options("struct<a:tinyint,b:smallint,c:int,d:bigint,e:bigint>");
    assertRandomRows(strategy.name(), options.encodingStrategy(strategy), 1, 300_000);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UTC",
        "PST",
        "IST",
        "EST",
        "BET",
        "CTT",
        "GMT+08:00",
        "GMT-03:30",
        "Etc/GMT+5",
        "US/Eastern",
        "Europe/Dublin",
        "Europe/Moscow",
        "Europe/Amsterdam",
        "Asia/Kathmandu",
        "Australia/Lord_Howe",
        "Pacific/Apia"
      })
  void datesAndTimestampsInEachZoneAndCalendar(String zone) throws Exception {
    for (boolean proleptic : new boolean[] {false, true}) {
      OrcFile.WriterOptions options = options(TIMES).setProlepticGregorian(proleptic);
      Path file = directory.resolve(zone.replaceAll("\\W", "") + proleptic + ".orc");
      Zones.in(TimeZone.getTimeZone(zone), () -> RandomRows.write(file, options, 8, 1000));
      assertEquals(8000, Oracle.assertSameCells(file));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bigint", "array<string>", "uniontype<int,date>"})
  void aRootThatIsNotAStructIsOneColumn(String type) throws IOException {
    assertRandomRows("root", options(type), 2, 500);
  }

  @Test
  void aFileWithoutRows() throws IOException {
    assertRandomRows("empty", options(EVERY_TYPE), 0, 0);
  }

  @Test
  void columnsAreReadAloneAndInAnyOrder() throws IOException {
    Path file = RandomRows.write(directory.resolve("some.orc"), options(EVERY_TYPE), 2, 500);
    assertEquals(1000, Oracle.assertSameCells(file, "either", "flag", "map"));
  }

  @Test
  void aThousandColumns() throws IOException {
    String fields =
        IntStream.range(0, 1000)
            .mapToObj(column -> "c" + column + (column % 2 == 0 ? ":int" : ":string"))
            .collect(Collectors.joining(","));
    assertRandomRows("wide", options("struct<" + fields + ">"), 2, 100);
  }

  @Test
  void valuesLargerThanABatch() throws IOException {
    OrcConf.DICTIONARY_KEY_SIZE_THRESHOLD.setDouble(settings, 0);
    Path file =
        writeBatch(
            "struct<text:string,texts:array<string>>",
            50,
            batch -> {
              ListColumnVector lists = (ListColumnVector) batch.cols[1];
              lists.child.ensureSize(200_000, false);
              lists.lengths[31] = 200_000;
              for (int at = 0; at < 200_000; at++) {
                setText((BytesColumnVector) lists.child, at, "item " + at);
              }
              for (int row = 0; row < 50; row++) {
                String text = ("row " + row).repeat(row == 17 ? 500_000 : 100 * row);
                setText((BytesColumnVector) batch.cols[0], row, text);
              }
            });
    assertEquals(50, Oracle.assertSameCells(file));
  }

  @ParameterizedTest
  @ValueSource(ints = {9, 30})
  void decimalsWithMorePlacesThanTheirColumnAreRounded(int precision) throws IOException {
    OrcConf.COMPRESS.setString(settings, "NONE");
    String[] values = {"1.005", "-1.005", "1.00499", "-0.004", "0.000000000001", "12", "99.999"};
    Path file =
        writeBatch(
            "struct<price:decimal(30,2)>",
            values.length,
            batch -> {
              for (int row = 0; row < values.length; row++) {
                ((DecimalColumnVector) batch.cols[0]).vector[row] =
                    new HiveDecimalWritable(values[row]);
              }
            });
    // Java ORC cannot write such values to a short decimal, so the footer is changed instead.
    String type = "\050%c\060\002";
    String bytes = Files.readString(file, StandardCharsets.ISO_8859_1);
    assertTrue(bytes.contains(type.formatted(30)));
    bytes = bytes.replace(type.formatted(30), type.formatted(precision));
    Files.writeString(file, bytes, StandardCharsets.ISO_8859_1);
    assertEquals(values.length, Oracle.assertSameCells(file));
  }

  @Test
  void encryptedColumnsAreRefusedAndTheOthersRead() throws IOException {
    InMemoryKeystore keys = new InMemoryKeystore(new Random(1));
    keys.addKey("pii", EncryptionAlgorithm.AES_CTR_128, new byte[16]);
    OrcFile.WriterOptions options =
        options("struct<id:int,ssn:string,home:struct<street:string,city:string>,age:int>")
            .setKeyProvider(keys)
            .encrypt("pii:ssn,home.street")
            .masks("sha256:ssn");
    Path file = RandomRows.write(directory.resolve("secret.orc"), options, 2, 500);
    assertEquals(1000, Oracle.assertSameCells(file, "id", "age"));
    try (Cat whole = new Cat(file);
        Cat nested = new Cat(file, "--columns", "home")) {
      whole.expectRefusal("column ssn", "encrypted");
      nested.expectRefusal("column home", "field street", "encrypted");
    }
  }

  @Test
  void typesThatNestTooDeeplyAreRefused() throws IOException {
    String type = "struct<a:".repeat(150) + "int" + ">".repeat(150);
    try (Cat cat = new Cat(RandomRows.write(directory.resolve("deep.orc"), options(type), 0, 0))) {
      cat.expectRefusal("nest more than 100 deep");
    }
  }

  private OrcFile.WriterOptions options(String type) {
    return JavaOrc.writerOptions(settings).setSchema(TypeDescription.fromString(type));
  }

  private void assertRandomRows(
      String name, OrcFile.WriterOptions options, int stripes, int rowsPerStripe)
      throws IOException {
    Path file = RandomRows.write(directory.resolve(name + ".orc"), options, stripes, rowsPerStripe);
    assertEquals((long) stripes * rowsPerStripe, Oracle.assertSameCells(file));
  }

  private Path writeBatch(String type, int rows, Consumer<VectorizedRowBatch> fill)
      throws IOException {
    Path file = directory.resolve("batch.orc");
    try (Writer writer = OrcFile.createWriter(JavaOrc.hadoopPath(file), options(type))) {
      VectorizedRowBatch batch = writer.getSchema().createRowBatch();
      batch.size = rows;
      fill.accept(batch);
      writer.addRowBatch(batch);
    }
    return file;
  }

  private static void setText(BytesColumnVector vector, int row, String text) {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    vector.setRef(row, bytes, 0, bytes.length);
  }
}
