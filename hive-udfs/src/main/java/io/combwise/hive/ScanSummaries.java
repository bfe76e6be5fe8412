package io.combwise.hive;

import org.apache.hadoop.hive.ql.exec.Description;

/** {@code cw_scan_summaries}. */
@Description(
    name = "cw_scan_summaries",
    value =
        "_FUNC_(table[, condition[, columns]]) - Summarises a table straight from its files, with"
            + " the name and summary of each column. An admin must enable it",
    extended = "Example:\n  > CREATE TABLE stored AS SELECT _FUNC_('shop.orders');")
public final class ScanSummaries extends ScanFunction {}
