package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Scanner;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.hive.metastore.api.AllocateTableWriteIdsRequest;
import org.apache.hadoop.hive.metastore.api.CommitTxnRequest;
import org.apache.hadoop.hive.metastore.api.OpenTxnRequest;
import org.junit.jupiter.api.Test;

/** The command sees the snapshot of a transactional table that {@code SELECT *} sees. */
class AcidTablesTest extends BesideHive {
  private static final String INSERT_ONLY =
      " TBLPROPERTIES ('transactional'='true', 'transactional_properties'='insert_only')";

  @Test
  void changesAndCompactions() throws Exception {
    both.run(
        "CREATE TABLE changed (id int, s string) PARTITIONED BY (p int)"
            + " CLUSTERED BY (id) INTO 2 BUCKETS STORED AS ORC"
            + TRANSACTIONAL,
        "INSERT INTO changed PARTITION (p) SELECT id, s, id % 3 % 2 FROM " + numbers(0, 3000),
        "UPDATE changed SET s = 'updated' WHERE id % 7 = 0",
        "DELETE FROM changed WHERE id % 10 = 0",
        "MERGE INTO changed USING "
            + numbers(2990, 20)
            + " ON changed.id = n.id WHEN MATCHED AND n.id = 2999 THEN DELETE"
            + " WHEN MATCHED THEN UPDATE SET s = 'merged'"
            + " WHEN NOT MATCHED THEN INSERT VALUES (n.id, n.s, 0)");
    abort("UPDATE changed SET s = 'aborted' WHERE id < 100");
    assertTrue(names("changed").contains("delete_delta_0000005"), names("changed"));
    both.compare("changed", 2710);
    compact("changed PARTITION (p=0)", "minor");
    assertTrue(names("changed/p=0").contains("delete_delta_0000001_"), names("changed/p=0"));
    compact("changed PARTITION (p=1)", "major");
    assertTrue(names("changed/p=1").contains("base_"), names("changed/p=1"));
    both.compare("changed", 2710);
    both.run("ALTER TABLE changed ADD COLUMNS (added int)", "DELETE FROM changed WHERE id < 10");
    clean();
    assertFalse(names("changed").contains("delta_0000002_0000002"), names("changed"));
    both.compare("changed", 2701);
    both.compareWhere("changed", "id IN (7, 14, 20, 2998)", 2);
  }

  @Test
  void originalAndLoadedFilesAndAnOpenTransaction() throws Exception {
    both.run("CREATE TABLE converted (id int, s string) STORED AS ORC");
    both.run("INSERT INTO converted SELECT * FROM " + numbers(0, 100));
    Path loaded = Files.createDirectory(both.hive.home().resolve("loaded"));
    byte[] plain = Files.readAllBytes(both.directory("converted/000000_0"));
    both.write("converted/000000_0_copy_2", plain);
    both.write("converted/000001_0", plain);
    Files.write(loaded.resolve("000000_0"), plain);
    both.run(
        "INSERT INTO converted SELECT * FROM " + numbers(100, 50),
        "ALTER TABLE converted SET" + TRANSACTIONAL,
        "LOAD DATA LOCAL INPATH '" + loaded + "' INTO TABLE converted",
        "DELETE FROM converted WHERE id IN (3, 120)");
    try (Metastore metastore = new Metastore(both.hive)) {
      List<Long> open = metastore.client.open_txns(new OpenTxnRequest(1, "u", "h")).getTxn_ids();
      AllocateTableWriteIdsRequest request =
          new AllocateTableWriteIdsRequest("default", "converted");
      request.setTxnIds(open);
      long id =
          metastore.client.allocate_table_write_ids(request).getTxnToWriteIds().get(0).getWriteId();
      both.write(String.format("converted/delta_%07d_%1$07d_0000/000000_0", id), plain);
      both.run("INSERT INTO converted VALUES (-1, 'after')");
      both.compare("converted", 446);
      metastore.client.commit_txn(new CommitTxnRequest(open.get(0)));
    }
    both.compare("converted", 546);

    String directory = both.directory("converted").toString();
    Combwise bare = new Combwise(both.command("cat", directory));
    assertTrue(bare.status == 2 && bare.errors.contains("--assume-committed"), bare.toString());
    Combwise assumed = new Combwise(both.command("cat", directory, "--assume-committed"));
    assertEquals(1 + 546, assumed.output.split("\n").length, assumed.errors);
  }

  @Test
  void insertOnly() throws Exception {
    both.run(
        "CREATE TABLE appended (id int, s string) STORED AS TEXTFILE" + INSERT_ONLY,
        "INSERT INTO appended VALUES (1, 'replaced')",
        "INSERT OVERWRITE TABLE appended VALUES (2, 'b')",
        "INSERT INTO appended SELECT 3, 'c' UNION ALL SELECT 4, 'd'");
    abort("INSERT INTO appended VALUES (5, 'aborted')");
    abort("INSERT OVERWRITE TABLE appended VALUES (6, 'aborted')");
    assertTrue(names("appended").contains("base_0000005"), names("appended"));
    both.compare("appended", 3);
  }

  @Test
  void insertOnlyInEachColumnarFormatWithOriginalFiles() throws Exception {
    for (String format : new String[] {"orc", "parquet"}) {
      String table = "appended_" + format;
      both.run(
          "CREATE TABLE " + table + " (id int, s string) STORED AS " + format,
          "INSERT INTO " + table + " VALUES (1, 'before')");
      byte[] plain = Files.readAllBytes(both.directory(table + "/000000_0"));
      both.run(
          "ALTER TABLE " + table + " SET" + INSERT_ONLY,
          "INSERT INTO " + table + " VALUES (2, 'after')");
      both.write(table + "/000001_0", plain);
      both.compare(table, 2);
    }
    both.run("SET hive.mm.allow.originals=true");
    both.compare("appended_orc", 3, "--hiveconf", "hive.mm.allow.originals=true");
    both.run("SET hive.mm.allow.originals=false");
  }

  @Test
  void severalWritersARenameAnOverwriteAndATruncation() throws Exception {
    both.run(
        "CREATE TABLE unbucketed (id int, s string) STORED AS ORC" + TRANSACTIONAL,
        "SET mapreduce.job.reduces=3",
        "INSERT INTO unbucketed SELECT * FROM " + numbers(0, 90) + " DISTRIBUTE BY id",
        "SET mapreduce.job.reduces=-1",
        "INSERT INTO unbucketed SELECT * FROM " + numbers(90, 9) + " UNION ALL SELECT 99, 'last'",
        "DELETE FROM unbucketed WHERE id % 4 = 0",
        "ALTER TABLE unbucketed CHANGE s renamed string",
        "ALTER TABLE unbucketed CHANGE id id bigint");
    assertTrue(names("unbucketed").contains("bucket_00002"), names("unbucketed"));
    both.compare("unbucketed", 75);
    both.run("INSERT OVERWRITE TABLE unbucketed SELECT * FROM " + numbers(0, 5));
    both.run("DELETE FROM unbucketed WHERE id = 2");
    both.compare("unbucketed", 4);
    both.run("TRUNCATE TABLE unbucketed", "INSERT INTO unbucketed VALUES (1, 'new')");
    both.compare("unbucketed", 1);
  }

  /** The command asks for this once it has listed the files, which the cleaner may have thinned. */
  @Test
  void anAbortedSnapshotIsNotConfirmed() throws Exception {
    both.run("CREATE TABLE lost (id int) STORED AS ORC" + TRANSACTIONAL);
    ProcessBuilder command = new ProcessBuilder(both.hive.java());
    command.command().add("io.combwise.bindings.MetastoreReader");
    String classPath = EngineProcess.HOOK_JAR + File.pathSeparator + both.hive.classPath();
    command.environment().put("CLASSPATH", classPath);
    Process reader = command.redirectError(both.hive.home().resolve("reader.log").toFile()).start();
    try (PrintStream requests = new PrintStream(reader.getOutputStream(), true, "UTF-8");
        Scanner replies = new Scanner(reader.getInputStream(), "UTF-8")) {
      String request = "{\"ask\":\"source_%s\",\"database\":\"default\",\"table\":\"lost\"}%n";
      requests.printf(request, "description").printf(request, "confirmation");
      assertTrue(replies.nextLine().contains("snapshot"));
      assertEquals("{\"answer\":null}", replies.nextLine());
      both.run("ABORT TRANSACTIONS " + openTransaction().get(0));
      requests.printf(request, "confirmation");
      String reply = replies.nextLine();
      assertTrue(reply.contains("was aborted while"), reply);
    } finally {
      reader.destroyForcibly().waitFor();
    }
  }

  @Test
  void theLockIsHeldWhileRowsAreReadAndGoesWithTheCommand() throws Exception {
    both.run(
        "CREATE TABLE locked (id int, s string) STORED AS ORC" + TRANSACTIONAL,
        "INSERT INTO locked SELECT * FROM " + numbers(0, 50_000));
    for (boolean isKilled : new boolean[] {false, true}) {
      // It cannot end until its rows have been taken from the pipe.
      Process cat = both.command("cat", "hive://default/locked").start();
      try {
        assertEquals('i', cat.getInputStream().read());
        List<String> lock = locks().get(0);
        assertTrue(lock.contains("SHARED_READ") && lock.contains("ACQUIRED"), lock.toString());
        if (isKilled) {
          List<String> before = openTransaction();
          Site.eventually(() -> assertNotEquals(before, openTransaction(), "no heartbeat"));
          assertEquals(1, locks().size());
          cat.destroyForcibly();
          Site.eventually(() -> assertEquals(Collections.emptyList(), locks()));
        } else {
          assertEquals(50_001, Combwise.text(cat.getInputStream()).split("\n").length);
          assertEquals(0, cat.waitFor());
          assertEquals(Collections.emptyList(), locks());
        }
      } finally {
        cat.destroyForcibly();
      }
    }
    Combwise failed = new Combwise(both.command("cat", "hive://default/locked", "--columns", "no"));
    assertEquals(2, failed.status);
    assertEquals(Collections.emptyList(), locks());
  }

  private static List<List<String>> locks() throws Exception {
    return both.hive.run("SHOW LOCKS locked").values().stream()
        .filter(row -> row.contains("combwise"))
        .collect(Collectors.toList());
  }

  /** The oldest, with the time of its last heartbeat. */
  private static List<String> openTransaction() throws Exception {
    return both.hive.run("SHOW TRANSACTIONS").values().stream()
        .filter(row -> row.contains("OPEN"))
        .min(Comparator.comparing(row -> Long.valueOf(row.get(0))))
        .orElseThrow(AssertionError::new);
  }

  /** Hive writes the statement's files, and then rolls its transaction back. */
  private static void abort(String sql) throws Exception {
    both.run("SET hive.exec.post.hooks=" + FailingHook.class.getName());
    String failure = assertThrows(SQLException.class, () -> both.run(sql)).getMessage();
    both.run("SET hive.exec.post.hooks=");
    assertTrue(failure.contains("not to commit"), failure);
  }

  private static void compact(String target, String kind) throws Exception {
    both.run("ALTER TABLE " + target + " COMPACT '" + kind + "'", Compactor.RUN + "Worker");
  }

  private static void clean() throws Exception {
    both.run(Compactor.RUN + "Cleaner");
  }

  private static String names(String directory) throws Exception {
    try (Stream<Path> paths = Files.walk(both.directory(directory), 2)) {
      return paths.map(path -> path.getFileName().toString()).collect(Collectors.joining(" "));
    }
  }
}
