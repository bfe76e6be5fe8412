package io.combwise.hive;

import org.apache.hadoop.hive.ql.exec.Description;

/** {@code cw_scan_profile}. */
@Description(
    name = "cw_scan_profile",
    value =
        "_FUNC_(table[, condition[, columns]]) - Profiles a table straight from its files, with a"
            + " row for each column. An admin must enable it",
    extended = "Example:\n  > SELECT name, nulls FROM (SELECT _FUNC_('shop.orders')) p;")
public final class ScanProfile extends ScanFunction {}
