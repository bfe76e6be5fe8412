//! Applies changes to a graph. Each function is safe to repeat after a failure at any point.
//!
//! Hosts publish in no common order. So each database and table has a second entity, its details,
//! which says when it last changed and outlives it: an older change is then known, and skipped.

mod activity;
mod databases;
pub(crate) mod entities;
pub(crate) mod lookup;
mod partitions;
mod place;
mod tables;
mod writing;

use crate::change::Change;
use crate::clock::{Micros, is_far_ahead};
use crate::graph::{Attempt, Entity, Graph, Id, Stored};
use crate::hive::TableRef;
use crate::lineage;
use crate::names::Namespace;
use crate::settings::Settings;
use writing::WRITE_BATCH;

/// How many small entities are read at once.
pub(crate) const BATCH: usize = 500;

#[derive(Clone)]
pub(crate) struct Target<'a> {
    pub graph: &'a dyn Graph,
    pub settings: &'a Settings,
    /// The id of the log, and the name of its host.
    pub log: &'a str,
    pub host: &'a str,
    /// The UUID of the metastore, once it has been read.
    pub metastore: Option<String>,
}

pub(crate) struct Applied {
    /// One for each step.
    pub outcomes: Attempt<Vec<Outcome>>,
    /// Tables that were moved aside, even if a later write failed. No change of this host may be
    /// about them.
    pub displaced: Vec<TableRef>,
}

/// One change on its way to a graph.
pub(crate) struct Step<'a, T> {
    pub change: &'a T,
    pub sequence: i64,
    pub at: Micros,
    /// It comes from a comparison, not from Hive.
    pub repair: bool,
    /// It has waited long enough for earlier changes from other hosts.
    pub overdue: bool,
    /// It is tried ahead of earlier changes of this log, which wait behind a refused one.
    pub overtakes: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Outcome {
    Done,
    /// To be tried again, for this reason.
    Waiting(String),
}

impl<T> Step<'_, T> {
    pub fn with<'b, U>(&self, change: &'b U) -> Step<'b, U> {
        let Self { sequence, at, repair, overdue, overtakes, .. } = *self;
        Step { change, sequence, at, repair, overdue, overtakes }
    }

    fn is_older_than(&self, details: &Stored) -> bool {
        has_changed_since(details, self.at)
    }

    /// `None` once it is overdue.
    fn wait_for(&self, what: impl std::fmt::Display) -> Option<Outcome> {
        (!self.overdue).then(|| Outcome::Waiting(format!("waiting for {what}")))
    }
}

pub(crate) fn has_changed_since(details: &Stored, time: Micros) -> bool {
    let changed_at = details.number("changedAt");
    changed_at > time && !is_far_ahead(changed_at)
}

impl Target<'_> {
    /// Applies changes of one class that do not depend on each other.
    pub fn apply(&self, steps: &[Step<Change>]) -> Applied {
        let mut displaced = Vec::new();
        let outcomes = match steps.first().map(|step| step.change) {
            None => Ok(Vec::new()),
            Some(Change::Database { .. } | Change::DropDatabase { .. }) => {
                steps.iter().map(|step| databases::apply(self, step)).collect()
            }
            Some(Change::Table { .. } | Change::DropTable { .. }) => {
                tables::apply(self, steps, &mut displaced)
            }
            Some(Change::Partitions { .. } | Change::DropPartitions { .. }) => {
                partitions::apply(self, steps)
            }
            Some(Change::Write { .. }) => activity::note_writes(self, steps),
            Some(Change::Read { .. }) => activity::count_reads(self, steps),
            Some(Change::Query { .. }) => {
                let queries = steps.iter().filter_map(|step| match step.change {
                    Change::Query { query } => Some(step.with(query.as_ref())),
                    _ => None,
                });
                lineage::publish(self, &queries.collect::<Vec<_>>())
            }
        };
        Applied { outcomes, displaced }
    }

    pub fn names(&self) -> &Namespace {
        &self.settings.namespace
    }

    /// Whether these details came from our metastore.
    pub fn owns(&self, details: &Stored) -> bool {
        self.metastore.as_deref() == Some(details.text("metastore"))
    }

    pub fn write(&self, entities: Vec<Entity>) -> Attempt<()> {
        writing::in_order(self.graph, entities)
    }

    /// Deletes what holds a name that these entities are to be renamed to: a part that was written
    /// while its table was being dropped or renamed. Atlas would fail the rename for ever.
    fn clear_names<'e>(
        &self,
        kind: &str,
        renamed: impl Iterator<Item = &'e Entity>,
    ) -> Attempt<()> {
        let renamed: Vec<_> = renamed.filter(|it| it.kind == kind && it.id.is_some()).collect();
        let holders = self.find(kind, renamed.iter().map(|entity| entity.name.clone()))?;
        let others = renamed.iter().filter_map(|entity| {
            holders
                .get(&entity.name)
                .map(|it| it.id.clone())
                .filter(|id| Some(id) != entity.id.as_ref())
        });
        self.delete(&others.collect::<Vec<_>>())
    }

    pub fn delete(&self, ids: &[Id]) -> Attempt<()> {
        ids.chunks(WRITE_BATCH).try_for_each(|batch| self.graph.delete(batch))
    }
}
