package io.combwise.engines;

/** A SQL session inside an engine's own JVM. */
interface Session {
  Rows run(String sql) throws Exception;
}
