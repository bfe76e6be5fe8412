//! Applies changes to a graph. Each function is safe to repeat after a failure at any point.

use crate::graph::{Attempt, Expanded, Graph};
use crate::hive::TableRef;
use crate::settings::Settings;

pub(crate) struct Target<'a> {
    pub graph: &'a dyn Graph,
    pub settings: &'a Settings,
}

/// One change on its way to a graph.
pub(crate) struct Step<'a, T> {
    pub change: &'a T,
    /// It has waited long enough for earlier changes from other hosts.
    pub overdue: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Outcome {
    Done,
    /// To be tried again, for this reason.
    Waiting(String),
    /// Lineage that can never be published, for this reason.
    Lost(String),
}

impl Target<'_> {
    /// Each table's entity under whatever name it has now, and deleted if it was dropped since.
    /// `None` if it has not reached the graph.
    pub fn locate(&self, _tables: &[&TableRef]) -> Attempt<Vec<Option<Expanded>>> {
        Ok(Vec::new())
    }
}
