package io.combwise.engines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** {@code --where} keeps the rows that Hive's WHERE keeps, in the tables that Hive writes. */
class WhereTest extends BesideHive {
  private static final Path RESOURCES =
      EngineProcess.ROOT.resolve("integration/engines/src/test/resources");
  private static final int BUCKETS = 7;

  @Test
  void conditions() throws Exception {
    assumeFalse(both.isHive3(), "the rules are those of Hive 4");
    both.run("SET hive.fetch.task.conversion=more", "SET hive.optimize.index.filter=false");
    both.run(
        "CREATE TABLE where_text (id int, y tinyint, i int, b bigint, f float, d double,"
            + " n decimal(9,2), w decimal(38,10), s string, num string, c char(4), v varchar(5),"
            + " day date, ts timestamp, txt string, ok boolean, st struct<a:int,b:string>)"
            + " ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' COLLECTION ITEMS TERMINATED BY '~'");
    both.write("where_text/rows", Files.readAllBytes(RESOURCES.resolve("where-rows.txt")));
    both.run("CREATE TABLE where_orc STORED AS ORC AS SELECT * FROM where_text");
    StringJoiner differences = new StringJoiner("\n");
    for (String condition : Files.readAllLines(RESOURCES.resolve("where-conditions.txt"), UTF_8)) {
      Set<String> theirs = new TreeSet<>();
      try {
        Rows rows = both.hive.run("SELECT id FROM where_orc WHERE " + condition);
        rows.values().forEach(row -> theirs.add(row.get(0)));
      } catch (SQLException refused) {
        theirs.add(refused.getMessage());
      }
      String table = both.directory("where_orc").toString();
      Combwise cat =
          new Combwise(both.command("cat", table, "--columns", "id", "--where", ascii(condition)));
      Set<String> ours = new TreeSet<>(Arrays.asList(cat.output.split("\n")));
      if (!ours.remove("id") || !ours.equals(theirs)) {
        differences.add(
            condition + ": Hive " + theirs + ", ours " + ours + " " + cat.errors.trim());
      }
    }
    both.run("SET hive.optimize.index.filter=true");
    assertEquals("", differences.toString());
  }

  /** With trusted buckets, the row is found only if our hash is Hive's. */
  @Test
  void bucketsInBothHashes() throws Exception {
    String keys =
        "SELECT cast(pos * 997 - 30000 AS smallint) k0, (pos - 30) * 98765432109L k1,"
            + " if(pos = 7, NULL, concat(pos, substr('a\\u00e9\\u65e5bc\\u00fc', 1, pos % 7))) k2, pos % 2 = 0 flag,"
            + " cast(pos - 30 AS tinyint) tiny, pos - 30 whole FROM (SELECT posexplode(split(space(59), ' '))) t";
    both.run("CREATE DATABASE buckets");
    List<String> tables = new ArrayList<>();
    // Hive 3.1 does not place rows by the first hash, even in a table that asks for it.
    for (int version = both.isHive3() ? 2 : 1; version <= 2; version++) {
      for (String key : new String[] {"k0", "k1", "k2", "flag, tiny, whole"}) {
        String table = "buckets.v" + version + "_" + key.replaceAll("\\W", "");
        both.run(
            "CREATE TABLE "
                + table
                + " (k0 smallint, k1 bigint, k2 string, flag boolean, tiny tinyint, whole int)"
                + " CLUSTERED BY ("
                + key
                + ") INTO "
                + BUCKETS
                + " BUCKETS"
                + " TBLPROPERTIES ('bucketing_version'='"
                + version
                + "')");
        both.run("INSERT INTO " + table + " " + keys);
        tables.add(table);
      }
    }
    String condition =
        "k0 = -27009 AND k1 = -2666666666943 AND k2 = '3a\\u00e9\\u65e5' AND NOT flag AND tiny = -27 AND whole = -27";
    ProcessBuilder command =
        both.command("profile", "hive://buckets", "--format", "json", "--where", condition);
    Collections.addAll(command.command(), "--hiveconf", "combwise.trust.buckets=true");
    Combwise profile = new Combwise(command);
    JsonNode profiles = new ObjectMapper().readTree(profile.output).get("tables");
    assertEquals(tables.size(), profiles.size(), profile.errors);
    for (JsonNode table : profiles) {
      String name = table.get("name").asText();
      File[] files = both.directory(name.replace(".", ".db/")).toFile().listFiles();
      long filled =
          Stream.of(files).filter(f -> f.getName().startsWith("0") && f.length() > 0).count();
      assertTrue(filled > 3, name);
      assertEquals(1, table.get("rows").asInt(), name);
      assertEquals(filled - 1, table.at("/skipped/files").asLong(), name);
    }
  }

  /** Hive lets even a transactional table's buckets change under its files. */
  @Test
  void rowsThatAreLeftInTheWrongBucket() throws Exception {
    both.run(
        "CREATE TABLE rebucketed (id int, s string) CLUSTERED BY (id) INTO 2 BUCKETS STORED AS ORC"
            + TRANSACTIONAL,
        "INSERT INTO rebucketed SELECT * FROM " + numbers(0, 100),
        "ALTER TABLE rebucketed CLUSTERED BY (s) INTO 11 BUCKETS");
    String condition = "s IN ('row 5', 'row 6', 'row 7')";
    Combwise cat =
        new Combwise(
            both.command(
                "cat", "hive://default/rebucketed", "--columns", "id", "--where", condition));
    assertEquals("[5, 6, 7, id]", new TreeSet<>(Arrays.asList(cat.output.split("\n"))).toString());
  }

  @Test
  void partitionsAndTransactions() throws Exception {
    both.run(
        "CREATE TABLE thinned (id int, s string) PARTITIONED BY (p string) STORED AS ORC"
            + " TBLPROPERTIES ('transactional'='true', 'orc.row.index.stride'='1000')",
        "INSERT INTO thinned PARTITION (p) SELECT pos, concat('s', pos), if(pos < 9000, NULL, 'x')"
            + " FROM (SELECT posexplode(split(space(9999), ' '))) t",
        "DELETE FROM thinned WHERE id % 3 = 0");
    both.write("thinned/p=x/delta_0000001_0000001_0000/bucket_00009", "not ORC".getBytes(UTF_8));
    String condition = "p IS NULL AND (id BETWEEN 1999 AND 2003 OR id IN (7500, 7501))";
    Combwise cat =
        new Combwise(
            both.command("cat", "hive://default/thinned", "--columns", "s", "--where", condition));
    assertEquals("s\ns1999\ns2000\ns2002\ns2003\ns7501\n", cat.output, cat.errors);
    assertTrue(cat.errors.contains("skipped 1 partition, 6 row groups"), cat.errors);
  }

  /** A JVM passes other characters to a child only in some locales. */
  private static String ascii(String condition) {
    StringBuilder escaped = new StringBuilder();
    condition
        .chars()
        .forEach(unit -> escaped.append(String.format(unit < 128 ? "%c" : "\\u%04x", unit)));
    return escaped.toString();
  }
}
