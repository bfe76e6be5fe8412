//! Appending to the log, reading it, and forgetting its oldest published changes.

use combwise_core::{Context, Result, bail};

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

    /// Fails if the log holds `limit` bytes already.
    pub(crate) fn append(&self, records: &[Record], limit: u64) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        let transaction = self.named(self.begin())?;
        if self.log_bytes()? >= limit {
            bail!("the log has reached combwise.log.max.size, {limit} bytes");
        }
        for record in records {
            self.named(self.run(
                "INSERT INTO changes (at, class, repair, subjects, body) VALUES (?, ?, ?, ?, ?)",
                (record.at, record.class.name(), record.repair, &record.subjects, &record.body),
            ))?;
        }
        self.named(transaction.commit())
    }

    pub(crate) fn last_sequence(&self) -> Result<i64> {
        self.named(self.value("SELECT coalesce(max(sequence), 0) FROM changes", []))
    }

    /// The inner error is this change's own: it is damaged, or from a newer Combwise.
    pub(crate) fn change(&self, sequence: i64) -> Result<Result<Change>> {
        let body = self.value::<String>("SELECT body FROM changes WHERE sequence = ?", [sequence]);
        Ok(serde_json::from_str(&self.named(body)?).context(|| "it cannot be read"))
    }

    pub(crate) fn log_bytes(&self) -> Result<u64> {
        Ok(self.fact(Fact::LogBytes)?.unwrap_or_default())
    }

    /// Forgets the oldest changes that `follower` has accepted, down to a share of `limit` bytes.
    /// It looks only between `after` and `last`, and returns how far it got, so that a pass reads
    /// each held change once.
    pub(crate) fn prune(
        &self,
        follower: Follower,
        limit: u64,
        mut after: i64,
        last: i64,
    ) -> Result<i64> {
        let lagging = "SELECT count(*) > 0 FROM followers WHERE name = ?1 AND name <> ?2";
        let lagging = self.named(self.value(lagging, (Follower::Atlas.name(), follower.name())))?;
        let history = limit / if lagging { LAGGING_SHARE } else { HISTORY_SHARE };
        while after < last && self.log_bytes()? > history {
            let forgotten = self.rows(
                "DELETE FROM changes WHERE sequence IN (
                   SELECT sequence FROM changes c
                   WHERE sequence > ? AND sequence <= ? AND NOT EXISTS (
                     SELECT 1 FROM followers f JOIN outbox o
                     ON o.follower = f.name AND o.sequence = c.sequence)
                   ORDER BY sequence LIMIT ?)
                 RETURNING sequence",
                (after, last, PRUNE_ROWS),
                |row| row.get(0),
            );
            after = self.named(forgotten)?.into_iter().max().unwrap_or(last);
        }
        Ok(after)
    }
}
