//! What has been published and is still to be compared with the metastore.
//!
//! Hosts publish in no common order, so the last write to a table may be an old one. Each host
//! therefore compares what it wrote afterwards: whoever writes last finds any difference.

use std::time::Duration;

use combwise_core::Result;
use serde::{Deserialize, Serialize};

use super::Catalog;
use crate::change::Change;
use crate::clock::{Micros, micros, now};
use crate::hive::{DatabaseName, Partition, TableRef};

/// A suspect is compared once it has been left alone this long, or else after [`LONGEST_WAIT`].
const QUIET: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const PAGE_ROWS: usize = 2000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Suspect {
    Database(DatabaseName),
    Table(TableRef),
    Partition(TableRef, String),
    AllPartitions(TableRef),
}

impl Suspect {
    pub fn of(change: &Change) -> Vec<Self> {
        let each = |table: &TableRef, name: &String| Self::Partition(table.clone(), name.clone());
        match change {
            Change::Database { database } => vec![Self::Database(database.name.clone())],
            Change::DropDatabase { database } => vec![Self::Database(database.clone())],
            // Hive moves the partitions of a renamed table without telling.
            Change::Table { table, before: Some(before) } if before.is_renamed_to(table) => {
                let table = table.identity.clone();
                vec![Self::Table(before.identity.clone()), Self::AllPartitions(table)]
            }
            Change::Table { table, .. } => vec![Self::Table(table.identity.clone())],
            Change::DropTable { table } => vec![Self::Table(table.clone())],
            Change::Partitions { table, partitions } => {
                partitions.iter().flat_map(Partition::names).map(|name| each(table, name)).collect()
            }
            Change::DropPartitions { table, names } => {
                names.iter().map(|name| each(table, name)).collect()
            }
            Change::Write { .. } | Change::Read { .. } | Change::Query { .. } => Vec::new(),
        }
    }

    pub fn table(&self) -> Option<&TableRef> {
        match self {
            Self::Database(_) => None,
            Self::Table(table) | Self::Partition(table, _) | Self::AllPartitions(table) => {
                Some(table)
            }
        }
    }

    fn key(&self) -> rusqlite::Result<String> {
        serde_json::to_string(self).map_err(|e| rusqlite::Error::ToSqlConversionFailure(e.into()))
    }
}

impl Catalog {
    pub(crate) fn suspect(&self, suspects: &[Suspect]) -> Result<()> {
        if suspects.is_empty() { Ok(()) } else { self.transaction(|| self.mark(suspects)) }
    }

    pub(super) fn mark(&self, suspects: &[Suspect]) -> rusqlite::Result<()> {
        suspects.iter().try_for_each(|suspect| {
            self.run(
                "INSERT INTO suspects VALUES (?1, ?2, ?2)
                 ON CONFLICT DO UPDATE SET last_marked = max(?2, last_marked + 1)",
                (suspect.key()?, now()),
            )
        })
    }

    /// Some suspects that are due, each with the mark that [`Catalog::clear`] takes.
    pub(crate) fn due_suspects(&self) -> Result<Vec<(Suspect, Micros)>> {
        let rows = self.named(self.rows(
            "SELECT suspect, last_marked FROM suspects
             WHERE last_marked NOT BETWEEN ?1 - ?2 AND ?1 + ?2 OR first_marked < ?1 - ?3 LIMIT ?4",
            (now(), micros(QUIET), micros(LONGEST_WAIT), PAGE_ROWS),
            |row| Ok((row.get::<_, String>(0)?, row.get(1)?)),
        ))?;
        let read = |(key, mark): (String, Micros)| Ok((serde_json::from_str(&key)?, mark));
        self.named(rows.into_iter().map(read).collect::<serde_json::Result<_>>())
    }

    /// Clears those that have not been marked again. The others start their wait anew.
    pub(crate) fn clear(&self, suspects: &[(Suspect, Micros)]) -> Result<()> {
        self.transaction(|| {
            suspects.iter().try_for_each(|(suspect, mark)| {
                let key = suspect.key()?;
                self.run(
                    "DELETE FROM suspects WHERE suspect = ? AND last_marked = ?",
                    (&key, mark),
                )?;
                self.run("UPDATE suspects SET first_marked = last_marked WHERE suspect = ?", [&key])
            })
        })
    }
}
