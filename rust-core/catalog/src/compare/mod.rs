//! Compares a graph with the metastore, and repairs it through the log.

mod orphans;
mod partitions;
mod survey;
mod tables;
mod verify;

use std::collections::HashSet;

use combwise_core::{Error, Result};
use serde::Serialize;

use crate::Publisher;
use crate::change::Change;
use crate::clock::Micros;
use crate::follow::Target;
use crate::graph::Graph;
use crate::hive::TableRef;
use crate::metastore::Metastore;
use crate::settings::Settings;
use crate::store::{Fact, Record, Suspect};
use orphans::Orphans;
pub(crate) use survey::Depth;

/// How often something is read and repaired while it keeps changing, before it is left for later.
const ROUNDS: usize = 3;

/// What to compare. An empty list selects everything.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub databases: Vec<String>,
    /// Each is `table` or `database.table`.
    pub tables: Vec<String>,
    /// Also delete what the metastore lacks and Combwise has not published from it.
    pub delete_unknown: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    pub kind: Kind,
    pub object: Object,
    /// Its qualified name.
    pub name: String,
    /// What differs, if it is changed; its name in the graph, if it is renamed.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Only the metastore has it.
    Missing,
    Changed,
    Renamed,
    /// It came from this metastore, which has dropped it.
    Extra,
    /// Only the graph has it, and it may be another cluster's: see [`Scope::delete_unknown`].
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Object {
    Database,
    Table,
    Partition,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Summary {
    /// How many of each were compared.
    pub databases: u64,
    pub tables: u64,
    pub partitions: u64,
    pub differences: u64,
    /// Those of them that are [`Kind::Unknown`], and so were left alone.
    pub unknown: u64,
    /// Tables whose repair is not confirmed: it is held in the log, or the table kept changing.
    pub unsettled: u64,
}

/// Hears of a comparison while it runs.
pub trait Observer {
    /// `tables` is how many are to be compared.
    fn start(&mut self, _tables: u64) {}
    fn progress(&mut self, _so_far: &Summary) {}
    fn difference(&mut self, difference: Difference);
}

impl Observer for Vec<Difference> {
    fn difference(&mut self, difference: Difference) {
        self.push(difference);
    }
}

/// Changes nothing.
pub fn diff(
    graph: &dyn Graph,
    settings: &Settings,
    mut metastore: Metastore,
    scope: &Scope,
    observer: &mut dyn Observer,
) -> Result<Summary> {
    let target =
        Target { graph, settings, log: "", host: "", metastore: Some(metastore.identity()?) };
    let mut comparison = Comparison::new(target, None, metastore, observer);
    comparison.survey(scope, &Depth::Whole)?;
    comparison.finish()
}

/// Publishes the log's backlog, then repairs every difference.
pub fn sync(
    publisher: &Publisher,
    mut metastore: Metastore,
    scope: &Scope,
    observer: &mut dyn Observer,
) -> Result<Summary> {
    publisher.catalog.set_fact(Fact::Metastore, metastore.identity()?)?;
    publisher.hurry_repairs();
    let mut comparison = Comparison::repairing(publisher, metastore, observer)?;
    comparison.survey(scope, &Depth::Whole)?;
    comparison.finish()
}

pub(crate) struct Comparison<'a, 'm> {
    target: Target<'a>,
    /// Without one, differences are only reported.
    publisher: Option<&'a Publisher<'a>>,
    metastore: Metastore<'m>,
    observer: &'a mut dyn Observer,
    /// The name of the details of each table that has been read from the metastore.
    seen: HashSet<String>,
    orphans: Orphans,
    /// Tables that cannot be placed until it is known what became of the orphans.
    deferred: Vec<TableRef>,
    unsettled: HashSet<String>,
    /// Why some table, or its partitions, could not be compared. The other tables go on.
    failure: Option<Error>,
    pub summary: Summary,
}

impl<'a, 'm> Comparison<'a, 'm> {
    pub fn repairing(
        publisher: &'a Publisher<'a>,
        metastore: Metastore<'m>,
        observer: &'a mut dyn Observer,
    ) -> Result<Self> {
        publisher.drain()?;
        Ok(Self::new(publisher.target()?, Some(publisher), metastore, observer))
    }

    fn new(
        target: Target<'a>,
        publisher: Option<&'a Publisher<'a>>,
        metastore: Metastore<'m>,
        observer: &'a mut dyn Observer,
    ) -> Self {
        Self {
            target,
            publisher,
            metastore,
            observer,
            seen: HashSet::new(),
            orphans: Orphans::default(),
            deferred: Vec::new(),
            unsettled: HashSet::new(),
            failure: None,
            summary: Summary::default(),
        }
    }

    /// Fails if a table had to be passed over.
    pub fn finish(self) -> Result<Summary> {
        self.failure.map_or(Ok(self.summary), Err)
    }

    fn report(&mut self, kind: Kind, object: Object, name: &str, detail: String) {
        self.summary.differences += 1;
        self.summary.unknown += u64::from(kind == Kind::Unknown);
        self.observer.difference(Difference { kind, object, name: name.to_owned(), detail });
    }

    /// Publishes changes that state what the metastore held at `read_at`, and returns whether there
    /// were any. A table with changes of its own on the way is left for later.
    fn repair(&mut self, changes: Vec<Change>, read_at: Micros) -> Result<bool> {
        let Some(publisher) = self.publisher.filter(|_| !changes.is_empty()) else {
            return Ok(false);
        };
        // A repair must not overtake changes that wait in memory.
        publisher.catalog.await_hooks()?;
        let changes = self.without_busy(publisher, changes)?;
        let records = changes.iter().map(|change| Record::repair(change, read_at));
        let records = records.collect::<Result<Vec<_>>>()?;
        publisher.catalog.append(&records, publisher.settings.log_limit)?;
        publisher.drain()?;
        Ok(!self.without_busy(publisher, changes)?.is_empty())
    }

    fn without_busy(&mut self, publisher: &Publisher, changes: Vec<Change>) -> Result<Vec<Change>> {
        let busy = publisher.catalog.busy_tables(publisher.follower())?;
        let is_busy = |change: &Change| change.subjects().iter().any(|it| busy.contains(it));
        let (later, now): (Vec<_>, Vec<_>) = changes.into_iter().partition(is_busy);
        for table in later.iter().flat_map(|change| change.tables().into_iter().next()) {
            self.leave_for_later(table)?;
        }
        Ok(now)
    }

    fn leave_for_later(&mut self, table: &TableRef) -> Result<()> {
        let Some(publisher) = self.publisher else { return Ok(()) };
        if self.unsettled.insert(self.target.names().table(table)) {
            self.summary.unsettled += 1;
            publisher.catalog.suspect(&[Suspect::AllPartitions(table.clone())])?;
        }
        Ok(())
    }
}

impl Scope {
    fn has_database(&self, database: &str) -> bool {
        let in_tables = |table: &String| {
            table.split_once('.').is_none_or(|(name, _)| name.eq_ignore_ascii_case(database))
        };
        (self.databases.is_empty()
            || self.databases.iter().any(|it| it.eq_ignore_ascii_case(database)))
            && (self.tables.is_empty() || self.tables.iter().any(in_tables))
    }

    fn has_table(&self, database: &str, table: &str) -> bool {
        let is_it = |name: &String| match name.split_once('.') {
            Some((of, name)) => {
                of.eq_ignore_ascii_case(database) && name.eq_ignore_ascii_case(table)
            }
            None => name.eq_ignore_ascii_case(table),
        };
        self.has_database(database) && (self.tables.is_empty() || self.tables.iter().any(is_it))
    }
}
