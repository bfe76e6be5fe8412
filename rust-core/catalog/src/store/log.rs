//! Appending to the log, reading it, and forgetting its oldest published changes.

use combwise_core::{Context, Result};
use rusqlite::OptionalExtension;

use super::{Catalog, Fact, Follower};
use crate::change::{Change, Class};
use crate::clock::Micros;

/// The share of the log's limit that published changes may keep, as an audit trail.
const HISTORY_SHARE: u64 = 16;
/// The same where a second follower, such as an Atlas that was configured once, still lacks them.
const LAGGING_SHARE: u64 = 2;
const PRUNE_ROWS: usize = 256;

/// A change as the log stores it.
pub(crate) struct Record {
    pub at: Micros,
    pub class: Class,
    /// It comes from a comparison, not from Hive.
    repair: bool,
    subjects: String,
    body: String,
}

impl Record {
    /// The change must be redacted.
    pub fn new(change: &Change, at: Micros) -> Result<Self> {
        let body = serde_json::to_string(change).context(|| "writing a change")?;
        let subjects = change.subjects().join("\n");
        Ok(Self { at, class: change.class(), repair: false, subjects, body })
    }

    pub fn repair(change: &Change, at: Micros) -> Result<Self> {
        Ok(Self { repair: true, ..Self::new(change, at)? })
    }

    pub fn bytes(&self) -> usize {
        self.body.len()
    }
}

impl Catalog {
    /// Makes each commit of this connection wait until it is on the disk.
    pub(crate) fn make_durable(&self) -> Result<()> {
        self.named(self.connection.execute_batch("PRAGMA synchronous = FULL"))
    }

    pub(crate) fn append(&self, records: &[Record]) -> Result<()> {
        self.transaction(|| {
            records.iter().try_for_each(|record| {
                self.run(
                    "INSERT INTO changes (at, class, repair, subjects, body) VALUES (?, ?, ?, ?, ?)",
                    (record.at, record.class.name(), record.repair, &record.subjects, &record.body),
                )
            })
        })
    }

    pub(crate) fn last_sequence(&self) -> Result<i64> {
        self.named(self.value("SELECT coalesce(max(sequence), 0) FROM changes", []))
    }

    pub(crate) fn change(&self, sequence: i64) -> Result<Change> {
        let body = self.value::<String>("SELECT body FROM changes WHERE sequence = ?", [sequence]);
        let change = serde_json::from_str(&self.named(body)?);
        self.named(change.context(|| format!("change {sequence}")))
    }

    /// The newest change after `sequence` that restates or drops a table of this name.
    pub(crate) fn last_word_on(&self, subject: &str, sequence: i64) -> Result<Option<i64>> {
        let newest = self.value(
            "SELECT sequence FROM changes WHERE sequence > ? AND class IN (?, ?)
               AND instr(char(10) || subjects || char(10), char(10) || ? || char(10))
             ORDER BY sequence DESC LIMIT 1",
            (sequence, Class::Table.name(), Class::DropTable.name(), subject),
        );
        self.named(newest.optional())
    }

    pub(crate) fn log_bytes(&self) -> Result<u64> {
        Ok(self.fact(Fact::LogBytes)?.unwrap_or_default())
    }

    /// Forgets the oldest changes that `follower` has accepted, down to a share of `limit` bytes.
    pub(crate) fn prune(&self, follower: Follower, limit: u64) -> Result<()> {
        let lagging = "SELECT count(*) > 0 FROM followers WHERE name = ?1 AND name <> ?2";
        let lagging = self.named(self.value(lagging, (Follower::Atlas.name(), follower.name())))?;
        let history = limit / if lagging { LAGGING_SHARE } else { HISTORY_SHARE };
        while self.log_bytes()? > history {
            self.named(self.run(
                "DELETE FROM changes WHERE sequence IN (
                   SELECT sequence FROM changes c
                   WHERE sequence <= (SELECT cursor FROM followers WHERE name = ?) AND NOT EXISTS (
                     SELECT 1 FROM followers f JOIN outbox o
                     ON o.follower = f.name AND o.sequence = c.sequence)
                   ORDER BY sequence LIMIT ?)",
                (follower.name(), PRUNE_ROWS),
            ))?;
            if self.connection.changes() == 0 {
                break;
            }
        }
        Ok(())
    }
}
