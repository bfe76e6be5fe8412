//! The changes that a follower has taken from the log and not yet accepted.

use std::collections::{HashMap, HashSet};

use combwise_core::Result;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{OptionalExtension, Row};
use serde::Serialize;

use super::{Catalog, Fact, Suspect};
use crate::change::{Class, names_among};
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

/// A change that states or drops a table.
#[derive(Clone, Copy)]
pub(crate) struct Restatement {
    pub sequence: i64,
    pub drops: bool,
    pub renames: bool,
}

/// For each table, those on their way, oldest first.
pub(crate) type Restatements = HashMap<String, Vec<Restatement>>;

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
        let name = follower.name();
        self.transaction(|| {
            if self.value("SELECT count(*) = 0 FROM followers WHERE name = ?", [name])? {
                self.start_following(name)?;
            }
            self.run("UPDATE followers SET active_at = ? WHERE name = ?", (now(), name))
        })
    }

    /// Of what another graph has taken, this one gets only the statements; a whole comparison
    /// brings the rest. Old states would destroy entities that the stock hook has kept current.
    fn start_following(&self, name: &str) -> rusqlite::Result<()> {
        let cursor: i64 = self.value("SELECT coalesce(max(cursor), 0) FROM followers", [])?;
        self.run(
            "INSERT INTO followers (name, cursor, active_at) VALUES (?, ?, 0)",
            (name, cursor),
        )?;
        self.run(
            "INSERT INTO outbox (follower, sequence)
             SELECT ?, sequence FROM changes WHERE sequence <= ? AND class IN (?, ?)",
            (name, cursor, Class::Query.name(), Class::Read.name()),
        )?;
        self.run("DELETE FROM facts WHERE name = ?", [Fact::Notification.name()])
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

    /// When the `count`th is due of the changes that [linger](Pending::lingers), if there are so many.
    pub(crate) fn lingering_due(&self, follower: Follower, count: usize) -> Result<Option<Micros>> {
        let (refused, waiting) = (State::Refused.name(), State::Waiting.name());
        let due = self.value(
            "SELECT due FROM outbox JOIN changes USING (sequence)
             WHERE follower = ? AND (state = ? OR state = ? AND class = ?)
             ORDER BY due LIMIT 1 OFFSET ?",
            (follower.name(), refused, waiting, Class::Query.name(), count - 1),
        );
        self.named(due.optional())
    }

    pub(crate) fn restatements(&self, follower: Follower) -> Result<Restatements> {
        let rows = self.rows(
            "SELECT subjects, sequence, class FROM outbox JOIN changes USING (sequence)
             WHERE follower = ?1 AND class IN (?2, ?3)
             UNION ALL SELECT subjects, sequence, class FROM changes
             WHERE sequence > (SELECT cursor FROM followers WHERE name = ?1) AND class IN (?2, ?3)
             ORDER BY sequence",
            [follower.name(), Class::Table.name(), Class::DropTable.name()],
            |row| Ok((lines(&row.get::<_, String>(0)?), row.get(1)?, row.get::<_, Class>(2)?)),
        );
        let mut restatements = Restatements::new();
        for (tables, sequence, class) in self.named(rows)? {
            let (drops, renames) = (class == Class::DropTable, names_among(&tables).len() > 1);
            let change = Restatement { sequence, drops, renames };
            tables.into_iter().for_each(|it| restatements.entry(it).or_default().push(change));
        }
        Ok(restatements)
    }

    /// The tables whose state in the graph is known to be behind the log.
    pub(crate) fn busy_tables(&self, follower: Follower) -> Result<HashSet<String>> {
        let stuck = self.rows(
            "SELECT DISTINCT subjects FROM outbox JOIN changes USING (sequence)
             WHERE follower = ? AND class <> ? AND state IN (?, ?)",
            [follower.name(), Class::Query.name(), State::Failing.name(), State::Refused.name()],
            |row| Ok(lines(&row.get::<_, String>(0)?)),
        );
        let stuck = self.named(stuck)?.into_iter().flatten();
        Ok(stuck.chain(self.restatements(follower)?.into_keys()).collect())
    }
}

impl Pending {
    /// It may stay for hours, and thousands like it.
    pub fn lingers(&self) -> bool {
        self.state == State::Refused || self.state == State::Waiting && self.class == Class::Query
    }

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

pub(super) fn lines(text: &str) -> Vec<String> {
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
