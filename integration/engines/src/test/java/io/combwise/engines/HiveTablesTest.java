package io.combwise.engines;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.OutputStream;
import java.nio.file.Files;
import java.util.Collections;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;

/** The command's rows for {@code hive://} are those of {@code SELECT *}. */
class HiveTablesTest extends BesideHive {
  private static final String SCALARS =
      "b boolean, t tinyint, i int, l bigint, f float, d double, m decimal(9,2), w decimal(30,4),"
          + " s string, v varchar(3), c char(4), dt date, ts timestamp";
  private static final String NESTED =
      "a array<int>, mp map<string,array<string>>, st struct<x:int,y:struct<z:string>>";

  @Test
  void partitionsDifferInFormatAndPlaceAndOnlyRegisteredFilesCount() throws Exception {
    both.run(
        "CREATE TABLE mixed (" + SCALARS + ", " + NESTED + ") PARTITIONED BY (p string, n int)");
    String row =
        "true, 1, 2, 3, 1.1, 2.5e10, 12.34, -12345678901234567890.5, 'é \"x\"', 'abcd', 'a ',"
            + " '0001-01-01', '2021-07-01 01:02:03.123456789', array(1, 2),"
            + " map('k', array('', 'v')), named_struct('x', 1, 'y', named_struct('z', 'q'))";
    for (String format : new String[] {"TEXTFILE", "ORC", "PARQUET"}) {
      alter("mixed SET FILEFORMAT " + format);
      both.run(
          "INSERT INTO mixed PARTITION (p, n) SELECT "
              + row
              + ", concat('"
              + format
              + "', x), n FROM (SELECT stack(2, ' a/b:c%20+=', 7, '', cast(NULL AS int)) AS (x, n)) s");
    }
    both.write("elsewhere/deep/data", "false\u00011\n".getBytes(UTF_8));
    alter("mixed SET FILEFORMAT TEXTFILE");
    both.run(
        "ALTER TABLE mixed ADD PARTITION (p='_out', n=1) LOCATION '"
            + both.directory("elsewhere/deep")
            + "'");
    for (String ignored :
        new String[] {
          "mixed/p=unregistered/n=1/0", "elsewhere/deep/_SUCCESS", "elsewhere/deep/.hive-staging/0"
        }) {
      both.write(ignored, "true\n".getBytes(UTF_8));
    }
    // Hive fails on an ORC partition of a text table.
    alter("mixed SET FILEFORMAT ORC");
    both.compare("mixed", 7);
    both.compareWhere("mixed", "n = 7 AND p <> 'ORC'", 3);
  }

  @Test
  void partitionValuesAreCastToTheirKeysTypes() throws Exception {
    both.run(
        "CREATE EXTERNAL TABLE keyed (a int) PARTITIONED BY"
            + " (b boolean, i int, m decimal(5,2), f double, d date, ts timestamp, c char(3))");
    for (String partition :
        new String[] {
          "b=true/i=7/m=1.5/f=1.0E10/d=2024-02-29/ts=2024-02-29 01%3A02%3A03.5/c=a",
          "b=1/i=007/m=1.005/f=-2/d=2024-2-9/ts=2024-02-29 00%3A00%3A00/c=abcd",
          "b=No/i=-1/m=-0/f=.5/d=0001-01-01/ts=1969-12-31 23%3A59%3A59.999999999/c=e"
        }) {
      both.write("keyed/" + partition + "/0", "1\n".getBytes(UTF_8));
    }
    both.run("SET hive.msck.path.validation=ignore", "MSCK REPAIR TABLE keyed");
    both.compare("keyed", 3);
  }

  @Test
  void columnsChangedWithoutCascadeAndAUnionsDirectories() throws Exception {
    for (String format : new String[] {"textfile", "orc", "parquet"}) {
      String table = "grown_" + format;
      String insert = "INSERT INTO " + table + " PARTITION (p=1) ";
      both.run(
          "CREATE TABLE " + table + " (a int, b int) PARTITIONED BY (p int) STORED AS " + format,
          insert + "SELECT 1, 1 UNION ALL SELECT id, -id FROM " + numbers(2, 2),
          "ALTER TABLE " + table + " ADD COLUMNS (added string)",
          "ALTER TABLE " + table + " CHANGE b renamed int",
          insert + "VALUES (4, 4, 'stored')");
      both.compare(table, 4);
    }
  }

  @Test
  void evolvedColumnsAreMatchedAndConverted() throws Exception {
    both.run(
        "CREATE TABLE evolved (old int, t tinyint, i int, f float, g float, d double, m decimal(9,2),"
            + " n decimal(9,3), s string, u string, c char(5), dt date, ts timestamp, l bigint,"
            + " st struct<x:int>, a array<int>) PARTITIONED BY (p string)");
    for (String format : new String[] {"TEXTFILE", "ORC"}) {
      alter("evolved SET FILEFORMAT " + format);
      both.run(
          "INSERT INTO evolved PARTITION (p='"
              + format
              + "') SELECT 1, 2, 300, 1.1, 1.1, 1e7, 12.30, 999.995, '1.5', 'abcdef', 'ab',"
              + " '2024-02-29', '2021-07-01 01:02:03.5', 16777217, named_struct('x', 1), array(4)");
    }
    both.run(
        "ALTER TABLE evolved REPLACE COLUMNS (renamed int, t bigint, i decimal(12,2), f double,"
            + " g float, d double, m decimal(12,4), n decimal(9,3), s string, u varchar(2),"
            + " c string, dt date, ts timestamp, l float, st struct<x:int>, a array<int>,"
            + " added string)");
    both.compare("evolved", 2);
    // Hive 3.1's ORC reader shifts these by the zone of its JVM.
    String times = both.isHive3() ? "dt date, ts timestamp" : "dt timestamp, ts string";
    both.run(
        "ALTER TABLE evolved REPLACE COLUMNS (old string, t double, i tinyint, f int, g string,"
            + " d string, m string, n decimal(5,2), s double, u int, c varchar(1), "
            + times
            + ", l smallint, st struct<x:bigint,y:int>, a array<string>,"
            + " added string)");
    both.compare("evolved", 2);
  }

  /** Hive itself fails if a Parquet partition keeps its old types. */
  @Test
  void parquetColumnsAreMatchedByNameAndWidened() throws Exception {
    both.run(
        "CREATE TABLE widened (old int, t tinyint, i int, f float, m decimal(9,2), u string,"
            + " c char(5), ts timestamp, l bigint, st struct<x:int,y:int>) STORED AS PARQUET",
        "INSERT INTO widened SELECT 1, 2, 300, 1.1, 12.30, 'abcdef', 'ab',"
            + " '1500-07-01 01:02:03.5', 16777217, named_struct('x', 1, 'y', 2)",
        "ALTER TABLE widened REPLACE COLUMNS (renamed int, i decimal(12,2), t bigint, f double,"
            + " m decimal(12,4), u varchar(2), c string, ts timestamp, l float,"
            + " st struct<y:int,x:int>, added string)");
    both.compare("widened", 1);
  }

  /** Hive refuses to change an ORC table's format while it evolves schemas. */
  private static void alter(String change) throws Exception {
    String setting = "SET hive.exec.schema.evolution=";
    both.run(setting + false, "ALTER TABLE " + change, setting + true);
  }

  @Test
  void renamedColumnsFollowTheSettings() throws Exception {
    both.run(
        "CREATE TABLE by_index (a int, b int) STORED AS PARQUET"
            + " TBLPROPERTIES ('parquet.column.index.access'='true')",
        "CREATE TABLE by_name (a int, b int, s struct<x:int,y:int>) STORED AS ORC"
            + " TBLPROPERTIES ('orc.force.positional.evolution'='false')",
        "INSERT INTO by_index VALUES (1, 2)",
        "INSERT INTO by_name SELECT 1, 2, named_struct('x', 3, 'y', 4)",
        "ALTER TABLE by_index CHANGE a c int",
        "ALTER TABLE by_name CHANGE a c int");
    both.compare("by_index", 1);
    both.compare("by_name", 1);
    String other = "orc.force.positional.evolution=" + both.isHive3();
    both.run("SET " + other);
    both.compare("by_name", 1, "--hiveconf", other);
    both.run("SET orc.force.positional.evolution=" + !both.isHive3());
  }

  @Test
  void oddTextIsReadAsLazySimpleSerDeReadsIt() throws Exception {
    both.run("CREATE TABLE odd (" + SCALARS + ") ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'");
    String[] values = {
      "",
      " ",
      "\\N",
      "NULL",
      "TRUE",
      "t",
      "0",
      "+7",
      "-128",
      "128",
      "007",
      " 1",
      "1 ",
      "1.9",
      ".5",
      "5.",
      "-",
      ".",
      "1e2",
      "1E-2",
      "1.5d",
      "NaN",
      "-Infinity",
      "inf",
      "2147483648",
      "1,000",
      "9223372036854775808",
      "9999999.995",
      "0.005",
      "-0.00004",
      "é漢字ü!",
      "a   b",
      "2024-2-9",
      "2024-02-29 23:59:59.5",
      "1969-12-31 23:59:59.999999999",
      "1500-03-01",
      "\"q\""
    };
    String[] hive4Values = {
      "2023-02-29",
      "2024-02-29T01:02",
      "2024-02-29 01:02",
      "2024-02-29 24:00:00",
      "2024-01-011",
      " 2024-02-29 ",
      "2024-02-29 01:02:03.1234567891",
      "2024-02-29 01:02:03Z"
    };
    StringBuilder text = new StringBuilder("\uFEFFtrue|1\r\n\n");
    Stream.concat(Stream.of(values), both.isHive3() ? Stream.empty() : Stream.of(hive4Values))
        .forEach(value -> text.append(String.join("|", Collections.nCopies(14, value)) + "\n"));
    both.write("odd/0", text.append("false|2\rtrue").toString().getBytes(UTF_8));
    both.compare("odd", values.length + (both.isHive3() ? 0 : hive4Values.length) + 4);
  }

  @Test
  void eachPartitionHasItsOwnSerDeProperties() throws Exception {
    both.run(
        "CREATE TABLE props (s string, ts timestamp, "
            + NESTED
            + ", u uniontype<int,string>, last string) PARTITIONED BY (p string)"
            + " TBLPROPERTIES ('skip.header.line.count'='1', 'skip.footer.line.count'='1')");
    partition(
        "escaped",
        "'field.delim'=',', 'collection.delim'=':', 'mapkey.delim'='=', 'escape.delim'='\\\\',"
            + " 'serialization.null.format'='-'",
        "a\\,b\\\\\\n,-,1::-:x,k=v\u0004w:k=again:-=1:bare:e=,1:z:extra,1:t,\\N\n-,,,,,0:5,end\\");
    partition(
        "latin",
        "'serialization.format'='9', 'serialization.encoding'='ISO-8859-1',"
            + " 'serialization.last.column.takes.rest'='true',"
            + " 'timestamp.formats'=\"dd/MM/yyyy'T'HH:mm:ss,millis\"",
        "é\u0080\t27/02/2024T01:02:03\t\t\t\t\\N\ta\tb\nx\t1700000000123\ny\t2020-01-01 00:00:00");
    both.run("ALTER TABLE props ADD PARTITION (p='packed')");
    try (OutputStream out =
        new GZIPOutputStream(Files.newOutputStream(both.directory("props/p=packed/0.gz")))) {
      out.write("header\npacked\nfooter\n".getBytes(UTF_8));
    }
    both.compare("props", 6);
  }

  @Test
  void textIsDecompressedAsHadoopCompressedIt() throws Exception {
    // Hadoop 3.1 has Snappy only in a native library.
    String[] codecs = (both.isHive3() ? "Default BZip2" : "Default BZip2 Snappy").split(" ");
    both.run("CREATE TABLE packed (s string)", "SET hive.exec.compress.output=true");
    for (String codec : codecs) {
      both.run(
          "SET mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress."
              + codec
              + "Codec",
          "INSERT INTO packed SELECT repeat('" + codec + "', 60000)");
    }
    both.run("SET hive.exec.compress.output=false");
    assertTrue(Files.exists(both.directory("packed/000000_0.bz2")));
    both.compare("packed", codecs.length);
  }

  private static void partition(String name, String properties, String lines) throws Exception {
    String partition = " PARTITION (p='" + name + "')";
    both.run(
        "ALTER TABLE props ADD" + partition,
        "ALTER TABLE props" + partition + " SET SERDEPROPERTIES (" + properties + ")");
    both.write("props/p=" + name + "/0", ("header\n" + lines + "\nfooter").getBytes(ISO_8859_1));
  }

  @Test
  void openCsvGivesStrings() throws Exception {
    both.run(
        "CREATE TABLE csv (a int, b string, c string) ROW FORMAT SERDE"
            + " 'org.apache.hadoop.hive.serde2.OpenCSVSerde'");
    String lines =
        "1,\"a,b\",\"say \"\"hi\"\"\"\n,,\n\n2\n3,bc\"d\"ef,g,extra\n4, \"lead\" ,\"x\\\"y\"\n"
            + "5,c:\\dir\\\\f,\\N\n\"\",\"\"\"\",é";
    both.write("csv/0", lines.getBytes(UTF_8));
    both.compare("csv", 8);
  }

  @Test
  void jsonIsReadByName() throws Exception {
    both.run(
        "CREATE TABLE docs ("
            + SCALARS
            + ", "
            + NESTED
            + ") ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.JsonSerDe'");
    String lines =
        "{'b':true,'t':1,'I':2,'l':9007199254740993,'f':1.1,'d':1e-3,'m':1.25,'s':'\\u00e9\\n',"
            + "'w':12345678901234567890.5,'v':'abc','c':'a','dt':'2024-02-29','other':{'x':[1]},"
            + "'ts':'2024-02-29 01:02:03.5','a':[1,null],'mp':{'k':['v']},'st':{'y':{'z':'q'}}}\n"
            + "{}\n{'s':null,'a':[],'st':{}}\n";
    String coerced =
        "{'b':'no','t':300,'i':'12','l':1.9,'d':'x','m':'1.005','s':{'k':[1, 2]},'v':12345}\n"
            + "{'b':0,'i':true,'s':1.50,'_col3':4,'v':10.0} trailing\n{'s':-0.00120e1,'v':0.0}\n";
    // Older versions coerce by other rules, and 4.0 passes each decimal through a double.
    boolean isOlder = engine == Engine.HIVE_3_1 || engine == Engine.HIVE_4_0;
    String text =
        isOlder ? lines.replace("12345678901234567890.5", "1234567890.5") : lines + coerced;
    both.write("docs/0", text.replace('\'', '"').getBytes(UTF_8));
    both.compare("docs", isOlder ? 3 : 6);
  }

  @Test
  void aDatabaseIsReadWithoutWhatOnlyHiveCanRead() throws Exception {
    both.run(
        "CREATE DATABASE shop",
        "CREATE TABLE shop.empty (a int) PARTITIONED BY (p int) STORED AS ORC",
        "CREATE TABLE shop.sequence (a int) STORED AS SEQUENCEFILE",
        "CREATE TABLE shop.handled (a int)"
            + " STORED BY 'org.apache.hadoop.hive.ql.metadata.DefaultStorageHandler'",
        "CREATE VIEW shop.seen AS SELECT 1 AS a");
    Combwise all = new Combwise(both.command("profile", "--warehouse", "hive://shop"));
    assertEquals(0, all.status, all.toString());
    assertTrue(all.output.contains("shop.empty"), all.output);
    for (String skipped :
        new String[] {"SequenceFileInputFormat", "StorageHandler", "seen is a view"}) {
      assertTrue(all.errors.contains(skipped), all.errors);
    }
    Combwise named =
        new Combwise(both.command("profile", "hive://shop/seen", "hive://shop/absent"));
    assertEquals(2, named.status);
    assertTrue(named.errors.contains("use cw_profile_table"), named.errors);
    assertTrue(named.errors.contains("has no table shop.absent"), named.errors);
    assertFalse(named.errors.contains("skipped"), named.errors);
  }
}
