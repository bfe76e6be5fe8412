-- Registers the Combwise functions for one session of Hive or Spark SQL.
-- Run it after ADD JAR, or with combwise.jar on the class path. See docs/sql.md.
CREATE TEMPORARY FUNCTION cw_profile AS 'io.combwise.hive.Profile';
CREATE TEMPORARY FUNCTION cw_profile_table AS 'io.combwise.hive.ProfileTable';
CREATE TEMPORARY FUNCTION cw_summary AS 'io.combwise.hive.Summarize';
CREATE TEMPORARY FUNCTION cw_merge AS 'io.combwise.hive.Merge';
CREATE TEMPORARY FUNCTION cw_describe AS 'io.combwise.hive.Describe';
CREATE TEMPORARY FUNCTION cw_overlap AS 'io.combwise.hive.Overlap';
CREATE TEMPORARY FUNCTION cw_compare AS 'io.combwise.hive.Compare';
CREATE TEMPORARY FUNCTION cw_jaccard AS 'io.combwise.hive.Jaccard';
CREATE TEMPORARY FUNCTION cw_cosine AS 'io.combwise.hive.Cosine';
CREATE TEMPORARY FUNCTION cw_jaro_winkler AS 'io.combwise.hive.JaroWinkler';
CREATE TEMPORARY FUNCTION cw_levenshtein AS 'io.combwise.hive.Levenshtein';
CREATE TEMPORARY FUNCTION cw_scan_profile AS 'io.combwise.hive.ScanProfile';
CREATE TEMPORARY FUNCTION cw_scan_summaries AS 'io.combwise.hive.ScanSummaries';
