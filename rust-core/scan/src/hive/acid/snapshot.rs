//! Which writes to a transactional table a reader may see.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Snapshot {
    /// The table's files are plain ones, of any format, and nothing is ever deleted from them.
    #[serde(default)]
    pub insert_only: bool,
    /// Files outside the bases and deltas are not data.
    #[serde(default)]
    pub ignores_originals: bool,
    pub write_ids: ValidIds,
    /// The lowest write id that is neither committed nor aborted.
    pub first_open_write_id: Option<i64>,
    /// They decide whether a compaction has ended.
    pub transactions: ValidIds,
}

/// The ids that were committed when the snapshot was taken.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ValidIds {
    pub highest: i64,
    /// Those that were open or aborted.
    pub invalid: BTreeSet<i64>,
}

impl Snapshot {
    /// Takes every write for committed.
    pub fn of_everything() -> Self {
        let all = ValidIds { highest: i64::MAX, invalid: BTreeSet::new() };
        Self {
            insert_only: false,
            ignores_originals: false,
            write_ids: all.clone(),
            first_open_write_id: None,
            transactions: all,
        }
    }

    /// Whether a compaction of all writes up to this one holds nothing that is too new.
    pub(super) fn allows_compaction_to(&self, write_id: i64) -> bool {
        write_id <= self.write_ids.highest
            && self.first_open_write_id.is_none_or(|open| write_id < open)
    }
}

impl ValidIds {
    pub(super) fn contains(&self, id: i64) -> bool {
        id <= self.highest && !self.invalid.contains(&id)
    }

    pub(super) fn contains_all(&self, first: i64, last: i64) -> bool {
        last <= self.highest && self.invalid.range(first..).next().is_none_or(|&id| id > last)
    }

    pub(super) fn contains_any(&self, first: i64, last: i64) -> bool {
        let last = last.min(self.highest);
        first <= last && self.invalid.range(first..=last).count() as u64 <= last.abs_diff(first)
    }
}
