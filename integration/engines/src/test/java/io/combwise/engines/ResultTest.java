package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.sql.SQLException;
import java.util.stream.Stream;

/** The parts of a profile reach SQL under their names. */
class ResultTest {
  @OnEachEngine
  void figuresOfNumbers(Warehouse warehouse) throws SQLException {
    assertEquals(
        "1|0.5|49|0|100",
        warehouse.row(
            "SELECT p.nans, p.quantiles[3].rank, CAST(CAST(p.quantiles[3].value AS double) AS int),"
                + " CAST(CAST(p.histogram[0].low AS double) AS int), p.`rows` - p.nans FROM (SELECT"
                + " cw_profile(CAST(if(n = 100, 'NaN', CAST(n AS string)) AS double)) AS p FROM"
                + " numbers WHERE n <= 100) t"));
  }

  @OnEachEngine
  void figuresOfText(Warehouse warehouse) throws IOException, SQLException {
    warehouse.load(
        "notes", "note string", Stream.of("SP", "SP", "sp", "", "12", "bee@example.com"));
    assertEquals(
        "1|15|SP|2|integer|sp|0.2|true",
        warehouse.row(
            "SELECT p.empties, p.max_length, p.top[0].value, p.top[0].count, p.holds[0].kind,"
                + " p.spellings[0].`values`[1].value, p.personal[0].share, p.exact FROM"
                + " (SELECT cw_profile(note) AS p FROM notes) t"));
  }

  @OnEachEngine
  void aPermanentFunctionWorksFromAnotherDatabase(Warehouse warehouse) throws SQLException {
    warehouse.rows("CREATE DATABASE tools");
    warehouse.rows("CREATE FUNCTION tools.cw_profile AS 'io.combwise.hive.Profile'");
    assertEquals("9", warehouse.row("SELECT tools.cw_profile(n).max FROM numbers WHERE n < 10"));
  }
}
