//! Transactional tables: `directories` finds a snapshot's files, and `visibility` their rows.

mod deletes;
mod directories;
mod snapshot;
mod visibility;

use serde::{Deserialize, Serialize};

pub(super) use directories::list;
pub use snapshot::{Snapshot, ValidIds};
pub(super) use visibility::{Kept, kept_rows};

/// The columns of an event that come before those of its row.
pub(crate) const EVENT_COLUMNS: [&str; 5] =
    ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction"];

/// What names a row for as long as it lives.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct RowId {
    pub write_id: i64,
    /// Hive's packed value, with the statement in it.
    pub bucket: i64,
    pub row: i64,
}

/// What a file's place in a fully transactional table says about its rows.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct History {
    /// Its directory spans a write that is not in the snapshot.
    pub has_invalid_writes: bool,
    /// Some of its bucket's deletes are no older than it.
    pub has_deletes: bool,
    /// For a file that stores no ids: one from before the table was transactional, or loaded.
    pub first_row: RowId,
}
