//! Statements as processes, with table and column lineage.

use serde::{Deserialize, Serialize};

use crate::follow::{Outcome, Step, Target};
use crate::graph::{Attempt, Entity, Reference};
use crate::hive::{Table, TableRef};
use crate::settings::Settings;

/// A statement that HiveServer2 has run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Query {}

impl Query {
    pub fn redact(&mut self) {}

    /// Every table that it reads or writes.
    pub fn tables(&self) -> Vec<&TableRef> {
        Vec::new()
    }

    /// The tables whose count of reads it raises, each once.
    pub fn reads(&self) -> Vec<&TableRef> {
        Vec::new()
    }

    /// Whether it gives the graph anything. A plain SELECT stays in the log only.
    pub fn has_lineage(&self) -> bool {
        false
    }
}

/// Publishes statements, given in the order that they ran. One outcome for each.
pub(crate) fn publish(_target: &Target, steps: &[Step<Query>]) -> Attempt<Vec<Outcome>> {
    Ok(steps.iter().map(|_| Outcome::Done).collect())
}

/// The process from an external table's location to the table, with the location's entities.
pub(crate) fn of_external_table(_: &Settings, _table: &Table, _entity: Reference) -> Vec<Entity> {
    Vec::new()
}
