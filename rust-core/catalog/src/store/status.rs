//! How far the publisher has got, and what an admin can do about changes that it has set aside.

use combwise_core::{Result, bail};
use rusqlite::OptionalExtension;
use serde::Serialize;

use super::outbox::lines;
use super::{Catalog, Follower, Settled, State, Suspect};
use crate::change::{Class, names_among};
use crate::clock::{MICROS_PER_SECOND, Micros, now};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Status {
    /// Changes that the graph has not accepted yet, the waiting and refused ones included.
    pub backlog: u64,
    /// The age of the oldest of them.
    pub lag_seconds: u64,
    pub waiting: u64,
    pub refused: u64,
    pub published: u64,
    pub lost_lineage: u64,
    /// Databases, tables and partitions that are still to be compared with the metastore.
    pub unverified: u64,
    pub log_bytes: u64,
    /// Why changes are not being recorded, published or repaired, if they are not.
    pub trouble: Option<String>,
}

/// A change that has been tried and not accepted.
#[derive(Clone, Debug, Serialize)]
pub struct Held {
    pub sequence: i64,
    pub age_seconds: u64,
    pub state: State,
    /// Its kind, such as `drop_table`.
    pub change: &'static str,
    /// Its tables, or its database.
    pub subjects: Vec<String>,
    pub reason: String,
}

impl Catalog {
    /// Of the graph that was published to last.
    pub fn status(&self) -> Result<Status> {
        let pulse = self.pulse().read()?;
        let counts = self.connection.query_row(
            "WITH follower AS (SELECT coalesce(max(cursor), 0) AS cursor,
                                      coalesce(max(published), 0) AS published
                               FROM followers WHERE name = ?1),
                  backlog AS (SELECT sequence, state FROM outbox WHERE follower = ?1 UNION ALL
                              SELECT sequence, NULL FROM changes, follower WHERE sequence > cursor)
             SELECT count(*), count(*) FILTER (WHERE state = ?2), count(*) FILTER (WHERE state = ?3),
                    (SELECT at FROM changes WHERE sequence = (SELECT min(sequence) FROM backlog)),
                    (SELECT published FROM follower), (SELECT count(*) FROM suspects)
             FROM backlog",
            [self.last_follower()?.name(), State::Waiting.name(), State::Refused.name()],
            |row| {
                Ok(Status {
                    backlog: row.get(0)?,
                    waiting: row.get(1)?,
                    refused: row.get(2)?,
                    lag_seconds: row.get::<_, Option<Micros>>(3)?.map_or(0, age),
                    published: row.get(4)?,
                    unverified: row.get(5)?,
                    ..Status::default()
                })
            },
        );
        Ok(Status {
            lost_lineage: pulse.lost_lineage,
            log_bytes: self.log_bytes()?,
            trouble: pulse.recorder_trouble.or(pulse.publisher_trouble).or(pulse.repair_trouble),
            ..self.named(counts)?
        })
    }

    /// At most `limit` of them: the refused ones first, then the oldest.
    pub fn held(&self, limit: usize) -> Result<Vec<Held>> {
        self.named(self.rows(
            "SELECT sequence, at, state, class, subjects, reason
             FROM outbox JOIN changes USING (sequence) WHERE follower = ? AND state <> ?
             ORDER BY state <> ?, sequence LIMIT ?",
            (
                self.last_follower()?.name(),
                State::Ready.name(),
                State::Refused.name(),
                i64::try_from(limit).unwrap_or(i64::MAX),
            ),
            |row| {
                Ok(Held {
                    sequence: row.get(0)?,
                    age_seconds: age(row.get(1)?),
                    state: row.get(2)?,
                    change: row.get::<_, Class>(3)?.name(),
                    subjects: names_among(&lines(&row.get::<_, String>(4)?)).to_vec(),
                    reason: row.get(5)?,
                })
            },
        ))
    }

    /// Makes every held change due now.
    pub fn replay(&self) -> Result<()> {
        self.named(self.run("UPDATE outbox SET due = 0", []))
    }

    /// Gives up on a held change. The hook then compares its table with the metastore.
    pub fn discard(&self, sequence: i64) -> Result<()> {
        let _alone = self.lock()?;
        let follower = self.last_follower()?;
        let next = self.outbox(follower, sequence.saturating_sub(1))?.into_iter().next();
        let Some(held) =
            next.filter(|next| next.sequence == sequence && next.state != State::Ready)
        else {
            bail!("no change {sequence} is waiting or refused");
        };
        let suspects = self.change(sequence)?.iter().flat_map(Suspect::of).collect();
        self.settle(
            follower,
            &Settled { abandoned: vec![sequence], suspects, ..Settled::default() },
        )?;
        self.pulse().update(|pulse| pulse.lost_lineage += u64::from(held.class == Class::Query))
    }

    /// Whether its changes were last published to Atlas, and not to the embedded graph.
    pub fn feeds_atlas(&self) -> Result<bool> {
        Ok(self.last_follower()? == Follower::Atlas)
    }

    fn last_follower(&self) -> Result<Follower> {
        let last = self.value("SELECT name FROM followers ORDER BY active_at DESC LIMIT 1", []);
        Ok(self.named(last.optional())?.unwrap_or(Follower::Embedded))
    }
}

fn age(at: Micros) -> u64 {
    u64::try_from((now() - at) / MICROS_PER_SECOND).unwrap_or(0)
}
