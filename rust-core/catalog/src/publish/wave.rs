//! Picks changes that can share requests, without letting one overtake another of its table.

use std::collections::{HashSet, VecDeque};

use crate::change::{Change, Class};
use crate::hive::Partition;
use crate::names::local_name;
use crate::store::{Pending, State};

/// About this many entities make a wave.
const WAVE_ENTITIES: usize = 1000;
const WAVE_CHANGES: usize = 100;
/// What a statement is taken to weigh: its process, execution and column lineage.
const QUERY_ENTITIES: usize = 20;

pub(super) struct Item {
    pub pending: Pending,
    pub change: Change,
    /// It was in a wave that was refused, or has broken more than once: it may be the cause.
    pub alone: bool,
}

impl Item {
    pub fn new(pending: Pending, change: Change) -> Self {
        let alone = pending.state == State::Refused
            || pending.state == State::Failing && pending.attempts > 1;
        Self { pending, change, alone }
    }

    fn is_about_database(&self) -> bool {
        matches!(self.pending.class, Class::Database | Class::DropDatabase)
    }

    fn weight(&self) -> usize {
        match &self.change {
            Change::Table { table, .. } => 3 + table.all_columns().count(),
            Change::Partitions { partitions, .. } => partitions.len(),
            Change::DropPartitions { names, .. } => names.len(),
            Change::Query { .. } => QUERY_ENTITIES,
            _ => 1,
        }
    }

    /// What no other change of the same wave may touch.
    fn claims(&self) -> Vec<String> {
        let tables = self.change.tables().into_iter();
        let identities =
            tables.map(|table| table.id.map_or_else(|| local_name(table), |id| id.to_string()));
        let partitions: Vec<&String> = match &self.change {
            Change::Read { .. } | Change::Query { .. } => return Vec::new(),
            Change::Partitions { partitions, .. } => {
                partitions.iter().flat_map(Partition::names).collect()
            }
            Change::DropPartitions { names, .. } => names.iter().collect(),
            _ => return identities.chain(self.pending.subjects.iter().cloned()).collect(),
        };
        let table: String = identities.collect();
        partitions.into_iter().map(|partition| format!("{table}/{partition}")).collect()
    }
}

/// Takes the oldest change, and later ones of its class whose tables nothing in between touches.
pub(super) fn take(queue: &mut VecDeque<Item>) -> Vec<Item> {
    let Some(first) = queue.pop_front() else { return Vec::new() };
    if first.alone || first.is_about_database() {
        return vec![first];
    }
    let (class, mut weight) = (first.pending.class, first.weight());
    let mut claimed: HashSet<String> = first.claims().into_iter().collect();
    let mut passed_over: HashSet<String> = HashSet::new();
    let (mut wave, mut left) = (vec![first], VecDeque::new());
    while weight < WAVE_ENTITIES
        && wave.len() < WAVE_CHANGES
        && let Some(item) = queue.pop_front_if(|item| !item.is_about_database())
    {
        let is_free = !item.pending.subjects.iter().any(|subject| passed_over.contains(subject));
        let claims = (item.pending.class == class && !item.alone && is_free).then(|| item.claims());
        match claims.filter(|claims| !claims.iter().any(|claim| claimed.contains(claim))) {
            Some(claims) => {
                claimed.extend(claims);
                weight += item.weight();
                wave.push(item);
            }
            None => {
                // A statement and its reads alternate in the log, and neither builds on the other.
                let pair = [class, item.pending.class];
                if !(pair.contains(&Class::Query) && pair.contains(&Class::Read)) {
                    passed_over.extend(item.pending.subjects.iter().cloned());
                }
                left.push_back(item);
            }
        }
    }
    left.append(queue);
    *queue = left;
    wave
}
