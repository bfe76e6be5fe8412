//! One walk through the changes that a graph has not accepted.

use std::collections::{HashMap, HashSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use combwise_core::Result;

use super::Publisher;
use super::wave::{self, Item};
use crate::change::{Change, Class, names_among};
use crate::clock::{Micros, is_far_ahead, micros, now};
use crate::follow::{Applied, Outcome, Step, Target};
use crate::graph::Failure;
use crate::store::{Pending, Restatement, Restatements, Settled, State, Suspect};

/// The changes in memory at once take about this much in the log.
const QUEUE_BYTES: usize = 4 << 20;
/// A change that breaks this often in a row is shown as refused.
const TRIES: u32 = 6;
/// A pass tries only this many lingering changes again, so that thousands cannot delay new ones.
const RETRIES: usize = 100;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct Progress {
    pub published: u64,
    /// Why the pass ended early, if a request broke.
    pub failure: Option<String>,
    /// When to come back for changes that broke and have tries left.
    pub retry_in: Option<Duration>,
    /// A request broke again, so it was more than a passing conflict.
    pub is_unsteady: bool,
    pub tried: bool,
    pub is_empty: bool,
}

struct Pass<'a> {
    publisher: &'a Publisher<'a>,
    target: Target<'a>,
    present_since: Micros,
    /// Lingering changes that are due after this are left to a later pass.
    last_retry: Micros,
    /// For each table, the first change that holds up everything after it.
    held: HashMap<String, i64>,
    /// For each table that is not in the graph, the first change that waits for it.
    awaited: HashMap<String, i64>,
    /// For each table, the first read that is held. Only its later reads build on it.
    uncounted: HashMap<String, i64>,
    /// Changes that restate a table after one that was refused: they may be the cure.
    let_through: HashSet<i64>,
    /// Read at the first refusal.
    restatements: Option<Restatements>,
    progress: Progress,
}

pub(super) fn run(publisher: &Publisher, last: i64) -> Result<Progress> {
    let (catalog, follower) = (publisher.catalog, publisher.follower());
    let mut pass = Pass {
        publisher,
        target: publisher.target()?,
        present_since: publisher.present_since()?,
        last_retry: catalog.lingering_due(follower, RETRIES)?.unwrap_or(Micros::MAX),
        held: HashMap::new(),
        awaited: HashMap::new(),
        uncounted: HashMap::new(),
        let_through: HashSet::new(),
        restatements: None,
        progress: Progress::default(),
    };
    let (mut after, mut pruned) = (0, 0);
    while pass.progress.failure.is_none() {
        let mut page = catalog.pending(follower, after)?;
        page.retain(|pending| pending.sequence <= last);
        if page.is_empty() {
            // A discard or a lower limit leaves changes to forget, though none is pending.
            catalog.prune(follower, publisher.settings.log_limit, pruned, last)?;
            break;
        }
        let (mut queue, mut bytes) = (VecDeque::new(), 0);
        for pending in page {
            after = pending.sequence;
            if pass.admits(&pending) {
                bytes += pending.bytes;
                match catalog.change(after)? {
                    Ok(change) => queue.push_back(Item::new(pending, change)),
                    Err(damage) => pass.set_aside(pending, &damage.to_string())?,
                }
            }
            if bytes > QUEUE_BYTES {
                break;
            }
        }
        pass.work_through(queue)?;
        pruned = catalog.prune(follower, publisher.settings.log_limit, pruned, after)?;
    }
    Ok(Progress { is_empty: after == 0, ..pass.progress })
}

impl Pass<'_> {
    /// Whether to try this change now. If not, those behind it are held up too.
    fn admits(&mut self, pending: &Pending) -> bool {
        if self.let_through.contains(&pending.sequence) {
            return true;
        }
        let is_behind = |first: &HashMap<String, i64>| {
            let earlier = |subject| first.get(subject).is_some_and(|it| *it < pending.sequence);
            pending.subjects.iter().any(earlier)
        };
        let held =
            is_behind(&self.held) || pending.class == Class::Read && is_behind(&self.uncounted);
        // A state may bring the table that is awaited.
        let awaits =
            is_behind(&self.awaited) && !matches!(pending.class, Class::Table | Class::Query);
        // A time far ahead was set before the clock was put back.
        let rests = (now() + 1..=now() + micros(LONGEST_PAUSE)).contains(&pending.due)
            || pending.lingers() && pending.due > self.last_retry;
        if rests && !held && pending.state == State::Failing {
            self.retry_in(Duration::from_micros((pending.due - now()).max(0).unsigned_abs()));
        }
        if held || awaits || rests {
            self.hold_up_others(pending, !held && (awaits || pending.state == State::Waiting));
        }
        !(held || awaits || rests)
    }

    fn hold_up_others(&mut self, pending: &Pending, is_waiting: bool) {
        let first = match pending.class {
            // Nothing builds on lineage.
            Class::Query => return,
            Class::Read => &mut self.uncounted,
            class if is_waiting && !class.restates_table() => &mut self.awaited,
            _ => &mut self.held,
        };
        for subject in &pending.subjects {
            let sequence = first.entry(subject.clone()).or_insert(pending.sequence);
            *sequence = pending.sequence.min(*sequence);
        }
    }

    fn set_aside(&mut self, pending: Pending, reason: &str) -> Result<()> {
        let mut settled = Settled::default();
        self.hold(pending, State::Refused, reason, &mut settled);
        self.publisher.catalog.settle(self.publisher.follower(), &settled)
    }

    fn retry_in(&mut self, pause: Duration) {
        self.progress.retry_in = Some(self.progress.retry_in.map_or(pause, |it| it.min(pause)));
    }

    fn work_through(&mut self, mut queue: VecDeque<Item>) -> Result<()> {
        while !queue.is_empty() && self.progress.failure.is_none() {
            let wave = wave::take(&mut queue);
            self.progress.tried = true;
            let Applied { outcomes, displaced } = self.apply(&wave);
            let suspects = displaced.into_iter().map(Suspect::AllPartitions).collect();
            let mut settled = Settled { suspects, ..Settled::default() };
            match outcomes {
                Ok(outcomes) => {
                    for (item, outcome) in wave.into_iter().zip(outcomes) {
                        self.conclude(item, outcome, &mut settled)?;
                    }
                }
                Err(away @ Failure::Away(_)) => {
                    self.publisher.catalog.suspect(&settled.suspects)?;
                    return Err(away.into());
                }
                Err(Failure::Failed(reason)) => {
                    wave.into_iter()
                        .for_each(|item| self.fail(item.pending, &reason, &mut settled));
                }
                Err(Failure::Refused(_)) if wave.len() > 1 => {
                    queue.extend(wave.into_iter().map(|item| Item { alone: true, ..item }));
                    queue.make_contiguous().sort_by_key(|item| item.pending.sequence);
                }
                Err(Failure::Refused(reason)) => {
                    for item in wave {
                        self.refuse(item, &reason, &mut settled)?;
                    }
                }
            }
            self.progress.published += settled.published.len() as u64;
            self.publisher.catalog.settle(self.publisher.follower(), &settled)?;
            if !settled.held.is_empty() {
                queue.retain(|item| self.admits(&item.pending));
            }
        }
        Ok(())
    }

    fn apply(&self, wave: &[Item]) -> Applied {
        let steps: Vec<_> = wave.iter().map(|item| self.step(item)).collect();
        catch_unwind(AssertUnwindSafe(|| self.target.apply(&steps))).unwrap_or_else(|_| Applied {
            outcomes: Err(Failure::Refused("a fault in Combwise itself".into())),
            displaced: Vec::new(),
        })
    }

    fn step<'a>(&self, item: &'a Item) -> Step<'a, Change> {
        let Pending { sequence, at, repair, class, .. } = item.pending;
        // Partitions outwait a later state of their table, which brings the table once it is overdue.
        let waits = if class == Class::Partitions { 2 } else { 1 };
        let overdue = repair && self.publisher.hurried.get()
            || self.has_waited(at, self.publisher.settings.order_wait.saturating_mul(waits));
        let overtakes = self.let_through.contains(&sequence);
        Step { change: &item.change, sequence, at, repair, overdue, overtakes }
    }

    fn has_waited(&self, since: Micros, patience: Duration) -> bool {
        let since = if is_far_ahead(since) { 0 } else { since };
        (now() - since.max(self.present_since)).max(0) >= micros(patience)
    }

    /// Few days pass without a restart or an outage, so the rests between tries count too.
    fn has_expired(&self, lineage: &Pending) -> bool {
        let patience = self.publisher.settings.lineage_wait;
        let rested = || (1..=lineage.attempts).map(pause_after).sum::<Duration>();
        self.has_waited(lineage.at, patience)
            || lineage.state == State::Waiting && rested() >= patience
    }

    fn conclude(&mut self, item: Item, outcome: Outcome, settled: &mut Settled) -> Result<()> {
        let Item { pending, change, .. } = item;
        let expired = pending.class == Class::Query && self.has_expired(&pending);
        match outcome {
            Outcome::Done => {
                settled.published.push(pending.sequence);
                // A comparison checks its own repairs.
                if !pending.repair {
                    settled.suspects.extend(Suspect::of(&change));
                }
            }
            Outcome::Waiting(reason) if !expired => {
                // The table that it waits for may never have been imported.
                if pending.state != State::Waiting && pending.class == Class::Partitions {
                    settled
                        .suspects
                        .extend(change.tables().into_iter().cloned().map(Suspect::Table));
                }
                self.hold(pending, State::Waiting, &reason, settled);
            }
            Outcome::Waiting(reason) => {
                log::warn!("the lineage of change {} is lost: {reason}", pending.sequence);
                self.publisher.catalog.pulse().update(|pulse| pulse.lost_lineage += 1)?;
                settled.abandoned.push(pending.sequence);
            }
        }
        Ok(())
    }

    fn fail(&mut self, pending: Pending, reason: &str, settled: &mut Settled) {
        let is_spent = pending.state == State::Failing && pending.attempts + 1 >= TRIES;
        // The pass goes on, or a few changes that always break would starve all after them.
        if is_spent || pending.state == State::Refused {
            self.hold(pending, State::Refused, reason, settled);
            return;
        }
        self.progress.is_unsteady |= pending.state == State::Failing;
        self.progress.failure = Some(reason.to_owned());
        let pause = self.hold(pending, State::Failing, reason, settled);
        self.retry_in(pause);
    }

    fn refuse(&mut self, item: Item, reason: &str, settled: &mut Settled) -> Result<()> {
        let Item { pending, change, .. } = item;
        if pending.class.is_from_metastore() && pending.class != Class::DropTable {
            let restatements = match &mut self.restatements {
                Some(read) => read,
                none => {
                    none.insert(self.publisher.catalog.restatements(self.publisher.follower())?)
                }
            };
            self.let_through.extend(cure(&pending, &change, restatements));
        }
        self.hold(pending, State::Refused, reason, settled);
        Ok(())
    }

    /// Returns how long it rests.
    fn hold(
        &mut self,
        old: Pending,
        state: State,
        reason: &str,
        settled: &mut Settled,
    ) -> Duration {
        if state == State::Refused && old.state != state {
            let about = names_among(&old.subjects).join(", ");
            log::warn!("change {} to {about} is set aside: {reason}", old.sequence);
        }
        let attempts = if old.state == state { old.attempts.saturating_add(1) } else { 1 };
        let pause = if state == State::Refused { LONGEST_PAUSE } else { pause_after(attempts) };
        self.hold_up_others(&old, state == State::Waiting);
        let due = now() + micros(pause);
        settled.held.push(Pending { state, reason: reason.to_owned(), attempts, due, ..old });
        pause
    }
}

fn pause_after(attempts: u32) -> Duration {
    FIRST_PAUSE.saturating_mul(2u32.saturating_pow(attempts - 1)).min(LONGEST_PAUSE)
}

/// The later change that would make a refused one needless: its table's drop, else, if it states
/// the table, the newest that does.
fn cure(refused: &Pending, change: &Change, restatements: &Restatements) -> Option<i64> {
    let later = |name: Option<&String>| {
        let of_table = name.and_then(|name| restatements.get(name)).into_iter().flatten();
        of_table.filter(|it| it.sequence > refused.sequence)
    };
    let names = names_among(&refused.subjects);
    let (name, old_name) = (names.first(), names.last());
    let cure: &Restatement = match (later(name).find(|it| it.drops), change) {
        (Some(drop), _) => drop,
        (None, Change::Table { table, .. }) if table.identity.id.is_some() => {
            later(name).next_back()?
        }
        // Without an id, only a change under the name that the graph has finds the table's entity.
        // Any other would make a second.
        (None, Change::Table { .. }) => {
            let last = later(name).find(|it| it.renames).or_else(|| later(name).next_back())?;
            later(old_name).find(|it| it.sequence == last.sequence)?
        }
        (None, _) => return None,
    };
    Some(cure.sequence)
}
