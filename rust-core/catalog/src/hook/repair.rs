//! Finds what Hive committed and the log lacks: after a start, after a change was given up, after
//! each change that was published, and now and then in the whole metastore.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use combwise_core::Result;

use super::recorder::Recorder;
use crate::Publisher;
use crate::clock::{Micros, micros, now};
use crate::compare::{Comparison, Depth, Difference, Observer, Scope};
use crate::hive::TableRef;
use crate::metastore::{Metastore, Reader};
use crate::store::{Fact, Suspect};

/// A change is taken to be in our log this long after the metastore has noted it in its own.
const NOTIFICATION_LAG: Duration = Duration::from_secs(60);
const NOTIFICATION_PAGE: usize = 1000;

pub(super) struct Repair<'a> {
    publisher: &'a Publisher<'a>,
    recorder: &'a Recorder,
    /// Since when each table has been in doubt, by qualified name.
    doubts: HashMap<String, Instant>,
    /// The newest id of the notification log at some time.
    sample: Option<(Option<i64>, Instant)>,
}

struct Logged;

impl Observer for Logged {
    fn difference(&mut self, Difference { kind, name, detail, .. }: Difference) {
        log::debug!("{kind:?}: {name} {detail}");
    }
}

impl<'a> Repair<'a> {
    pub fn new(publisher: &'a Publisher<'a>, recorder: &'a Recorder) -> Self {
        // The process before this one may have died between a commit and its record.
        recorder.needs_repair.raise();
        Self { publisher, recorder, doubts: HashMap::new(), sample: None }
    }

    /// Returns whether there was anything to do.
    pub fn step(&mut self, reader: &mut dyn Reader) -> Result<bool> {
        // No repair could be written now.
        if self.recorder.unwritten().1.is_some() {
            return Ok(false);
        }
        let (catalog, needs_repair) = (self.publisher.catalog, &self.recorder.needs_repair);
        if needs_repair.take(Duration::ZERO) {
            catalog.count_up(Fact::Gaps).inspect_err(|_| needs_repair.raise())?;
        }
        // Metastores that share a log, as embedded ones do, share its repairs too.
        let Some(_alone) = catalog.lock_repairs()? else { return Ok(false) };
        let gaps: Option<i64> = catalog.fact(Fact::Gaps)?;
        if gaps != catalog.fact(Fact::GapsClosed)? {
            self.recover(reader)?;
            catalog.set_fact(Fact::GapsClosed, gaps)?;
            return Ok(true);
        }
        self.follow_notifications(reader)?;
        let interval = micros(self.publisher.settings.compare_interval);
        let compared_at: Micros = catalog.fact(Fact::ComparedAt)?.unwrap_or(0);
        if interval > 0 && (now() - compared_at).abs() >= interval {
            self.survey(reader, &Depth::Whole)?;
            return Ok(true);
        }
        self.verify(reader)
    }

    fn recover(&mut self, reader: &mut dyn Reader) -> Result<()> {
        let (catalog, mut metastore) = (self.publisher.catalog, Metastore(reader));
        let identity = metastore.identity()?;
        let is_same = catalog.fact(Fact::Metastore)?.as_ref() == Some(&identity);
        catalog.set_fact(Fact::Metastore, identity)?;
        let newest = metastore.last_notification()?;
        let depth = match catalog.fact::<Option<i64>>(Fact::Notification)?.flatten().zip(newest) {
            Some((cursor, newest)) if is_same && cursor <= newest => {
                self.notified(&mut metastore, cursor, newest)?
            }
            _ => Depth::Whole,
        };
        self.survey(reader, &depth)?;
        self.sample = Some((newest, Instant::now()));
        catalog.set_fact(Fact::Notification, newest)
    }

    /// The tables that the notification log names, or everything if it has forgotten some.
    fn notified(&self, metastore: &mut Metastore, mut cursor: i64, newest: i64) -> Result<Depth> {
        let mut tables = BTreeMap::new();
        while cursor < newest {
            let page = metastore.notifications(cursor, NOTIFICATION_PAGE)?.unwrap_or_default();
            let Some(last) = page.last().filter(|last| last.id > cursor) else {
                return Ok(Depth::Whole);
            };
            cursor = last.id;
            for notification in page {
                let Some((database, name)) = notification.database.zip(notification.table) else {
                    continue;
                };
                let table = TableRef { database, name, ..TableRef::default() };
                let name = self.publisher.settings.namespace.table(&table);
                *tables.entry(name).or_default() |= notification.kind.contains("PARTITION");
            }
        }
        Ok(Depth::Changed(tables))
    }

    /// Moves our place in the notification log, so that a recovery has little to read.
    fn follow_notifications(&mut self, reader: &mut dyn Reader) -> Result<()> {
        if let Some((Some(recorded), at)) = self.sample
            && at.elapsed() >= NOTIFICATION_LAG
        {
            self.publisher.catalog.set_fact(Fact::Notification, recorded)?;
            self.sample = Some((Metastore(reader).last_notification()?, Instant::now()));
        }
        Ok(())
    }

    fn survey(&self, reader: &mut dyn Reader, depth: &Depth) -> Result<()> {
        let mut observer = Logged;
        let mut comparison =
            Comparison::repairing(self.publisher, Metastore(reader), &mut observer)?;
        comparison.survey(&Scope::default(), depth)?;
        let extent = match depth {
            Depth::Whole => {
                comparison.forget_old_drops()?;
                self.publisher.catalog.set_fact(Fact::ComparedAt, now())?;
                "the whole metastore"
            }
            Depth::Changed(_) => "the tables that have changed",
        };
        // A table that it has passed over is a suspect now, so `verify` tells why.
        let summary = comparison.summary;
        log::info!(
            "compared {extent}: {} tables, {} partitions, {} differences repaired",
            summary.tables,
            summary.partitions,
            summary.differences - summary.unknown
        );
        Ok(())
    }

    fn verify(&mut self, reader: &mut dyn Reader) -> Result<bool> {
        let catalog = self.publisher.catalog;
        let due = catalog.due_suspects()?;
        if due.is_empty() {
            return Ok(false);
        }
        let suspects: Vec<&Suspect> = due.iter().map(|(suspect, _)| suspect).collect();
        let mut observer = Logged;
        let mut comparison =
            Comparison::repairing(self.publisher, Metastore(reader), &mut observer)?;
        let doubts = comparison.verify(&suspects)?;
        let outcome = comparison.finish();

        let patience = self.publisher.settings.order_wait;
        let (mut overdue, mut again) = (BTreeMap::new(), Vec::new());
        for (suspect, names) in suspects.into_iter().zip(doubts) {
            // All at once, or names whose waits end in turn would keep the suspect for ever.
            let since =
                |name: &String| *self.doubts.entry(name.clone()).or_insert_with(Instant::now);
            if names.iter().map(since).max().is_some_and(|latest| latest.elapsed() < patience) {
                again.push(suspect.clone());
            } else {
                overdue.extend(names.into_iter().map(|name| (name, true)));
            }
        }
        self.doubts.retain(|name, since| {
            !overdue.contains_key(name) && since.elapsed() < patience * 2 + NOTIFICATION_LAG
        });
        if !overdue.is_empty() {
            self.survey(reader, &Depth::Changed(overdue))?;
        }
        catalog.suspect(&again)?;
        catalog.clear(&due)?;
        outcome.map(|_| true)
    }
}
