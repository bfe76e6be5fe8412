package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.sql.SQLException;

/** A Hive with transactions and both hooks, at a site of its own. */
final class HookedHive implements AutoCloseable {
  final Site site;
  final EngineProcess process;

  HookedHive(Engine engine) throws Exception {
    site = new Site(Atlas.any());
    process = site.start(engine, site.options("hook").hooks(site.catalog).acid());
  }

  /** Runs statements, and waits until Atlas has what they changed. */
  void run(String... statements) throws SQLException {
    for (String sql : statements) {
      process.run(sql);
    }
    Site.eventually(() -> assertEquals("0", process.hookStatus().get("Backlog")));
  }

  /** The live entity, which must exist. */
  JsonNode entity(String type, String name) throws IOException {
    JsonNode entity = site.entity(type, name);
    assertFalse(entity.isMissingNode(), "Atlas lacks the " + type + " " + name);
    return entity;
  }

  String guid(String type, String name) throws IOException {
    return entity(type, name).get("guid").asText();
  }

  @Override
  public void close() throws IOException {
    site.close();
  }
}
