package io.combwise.engines;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Tests that compare the command with each Hive. A test fails if a comparison found a difference.
 */
@Tag("tables")
@ParameterizedClass(name = "{0}")
@MethodSource("io.combwise.engines.Site#hives")
abstract class BesideHive {
  static final String TRANSACTIONAL = " TBLPROPERTIES ('transactional'='true')";

  static Differential both;

  @Parameter Engine engine;

  @BeforeParameterizedClassInvocation
  static void start(Engine engine) throws Exception {
    both = Differential.of(engine);
  }

  @AfterEach
  void check() {
    both.assertNoDifference();
  }

  /** A subquery {@code n} with the columns {@code id} and {@code s}. */
  static String numbers(int first, int count) {
    return String.format(
        "(SELECT at + %d AS id, concat('row ', at) AS s"
            + " FROM (SELECT posexplode(split(space(%d), ' ')) AS (at, blank)) e) n",
        first, count - 1);
  }
}
