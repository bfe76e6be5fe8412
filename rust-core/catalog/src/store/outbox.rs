//! The changes that a follower has taken from the log and not yet accepted.

use std::collections::HashSet;

use combwise_core::Result;
use rusqlite::Row;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use serde::Serialize;

use super::{Catalog, Suspect};
use crate::change::Class;
use crate::clock::{Micros, now};

const PAGE_ROWS: usize = 512;

/// A graph that follows the log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Follower {
    Atlas,
    Embedded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// Not tried yet.
    Ready,
    /// For its table, or for an earlier change from another host.
    Waiting,
    /// The last few tries broke.
    Failing,
    /// Set aside: refused, or broken on every try. It is still tried now and then.
    Refused,
}

pub(crate) struct Pending {
    pub sequence: i64,
    pub at: Micros,
    pub class: Class,
    pub repair: bool,
    pub subjects: Vec<String>,
    pub bytes: usize,
    pub state: State,
    pub reason: String,
    /// Tries in a row that ended in this state.
    pub attempts: u32,
    pub due: Micros,
}

/// What became of a wave of changes.
#[derive(Default)]
pub(crate) struct Settled {
    pub published: Vec<i64>,
    pub abandoned: Vec<i64>,
    pub held: Vec<Pending>,
    pub suspects: Vec<Suspect>,
}

impl Catalog {
    pub(crate) fn add_follower(&self, follower: Follower) -> Result<()> {
        self.named(self.run(
            "INSERT INTO followers (name, active_at) VALUES (?1, ?2)
             ON CONFLICT DO UPDATE SET active_at = ?2",
            (follower.name(), now()),
        ))
    }

    /// The next changes after `sequence` that the follower has not accepted, oldest first.
    pub(crate) fn pending(&self, follower: Follower, sequence: i64) -> Result<Vec<Pending>> {
        let page = self.outbox(follower, sequence)?;
        let unread = "SELECT cursor < (SELECT coalesce(max(sequence), 0) FROM changes)
                      FROM followers WHERE name = ?";
        if !page.is_empty() || !self.named(self.value::<bool>(unread, [follower.name()]))? {
            return Ok(page);
        }
        self.transaction(|| {
            self.run(
                "INSERT INTO outbox (follower, sequence) SELECT ?1, sequence FROM changes
                 WHERE sequence > (SELECT cursor FROM followers WHERE name = ?1)
                 ORDER BY sequence LIMIT ?2",
                (follower.name(), PAGE_ROWS),
            )?;
            self.run(
                "UPDATE followers SET cursor = (SELECT max(sequence) FROM outbox WHERE follower = ?1)
                 WHERE name = ?1",
                [follower.name()],
            )
        })?;
        self.outbox(follower, sequence)
    }

    pub(super) fn outbox(&self, follower: Follower, after: i64) -> Result<Vec<Pending>> {
        self.named(self.rows(
            "SELECT sequence, at, class, repair, subjects, octet_length(body), state, reason,
                    attempts, due
             FROM outbox JOIN changes USING (sequence)
             WHERE follower = ? AND sequence > ? ORDER BY sequence LIMIT ?",
            (follower.name(), after, PAGE_ROWS),
            Pending::from_row,
        ))
    }

    pub(crate) fn settle(&self, follower: Follower, settled: &Settled) -> Result<()> {
        let name = follower.name();
        self.transaction(|| {
            for sequence in settled.published.iter().chain(&settled.abandoned) {
                self.run(
                    "DELETE FROM outbox WHERE follower = ? AND sequence = ?",
                    (name, sequence),
                )?;
            }
            for held in &settled.held {
                self.run(
                    "UPDATE outbox SET state = ?, reason = ?, attempts = ?, due = ?
                     WHERE follower = ? AND sequence = ?",
                    (held.state.name(), &held.reason, held.attempts, held.due, name, held.sequence),
                )?;
            }
            self.run(
                "UPDATE followers SET published = published + ?, active_at = ? WHERE name = ?",
                (settled.published.len(), now(), name),
            )?;
            self.mark(&settled.suspects)
        })
    }

    /// The tables whose state in the graph is known to be behind the log.
    pub(crate) fn busy_tables(&self, follower: Follower) -> Result<HashSet<String>> {
        let subjects = self.rows(
            "SELECT subjects FROM outbox JOIN changes USING (sequence)
             WHERE follower = ?1 AND (class IN (?2, ?3) OR class <> ?4 AND state IN (?5, ?6))
             UNION SELECT subjects FROM changes
             WHERE sequence > (SELECT cursor FROM followers WHERE name = ?1) AND class IN (?2, ?3)",
            [
                follower.name(),
                Class::Table.name(),
                Class::DropTable.name(),
                Class::Query.name(),
                State::Failing.name(),
                State::Refused.name(),
            ],
            |row| row.get::<_, String>(0),
        );
        Ok(self.named(subjects)?.iter().flat_map(|names| lines(names)).collect())
    }
}

impl Pending {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            sequence: row.get(0)?,
            at: row.get(1)?,
            class: row.get(2)?,
            repair: row.get(3)?,
            subjects: lines(&row.get::<_, String>(4)?),
            bytes: row.get(5)?,
            state: row.get(6)?,
            reason: row.get(7)?,
            attempts: row.get(8)?,
            due: row.get(9)?,
        })
    }
}

fn lines(text: &str) -> Vec<String> {
    text.lines().map(str::to_owned).collect()
}

impl Follower {
    pub fn name(self) -> &'static str {
        match self {
            Self::Atlas => "atlas",
            Self::Embedded => "embedded",
        }
    }
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ready => "ready",
            Self::Waiting => "waiting",
            Self::Failing => "failing",
            Self::Refused => "refused",
        }
    }
}

impl FromSql for State {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        by_name(value, [Self::Ready, Self::Waiting, Self::Failing, Self::Refused], Self::name)
    }
}

impl FromSql for Follower {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        by_name(value, [Self::Atlas, Self::Embedded], Self::name)
    }
}

impl FromSql for Class {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        by_name(value, Self::ALL, Self::name)
    }
}

fn by_name<T: Copy>(
    value: ValueRef,
    all: impl IntoIterator<Item = T>,
    name: fn(T) -> &'static str,
) -> FromSqlResult<T> {
    let text = value.as_str()?;
    all.into_iter().find(|item| name(*item) == text).ok_or(FromSqlError::InvalidType)
}
