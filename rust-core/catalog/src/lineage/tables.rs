//! The entities of the tables and columns that a batch of statements names.

use std::collections::HashMap;

use super::query::{ColumnName, Query, distinct_tables};
use crate::follow::Target;
use crate::graph::types::{COLUMN, TABLE};
use crate::graph::{Attempt, Expanded, Id, Reference};
use crate::hive::TableRef;
use crate::names::local_name;
use crate::settings::Treatment;

/// Which table, under which name.
type Key = (String, Option<i64>, i64);

/// Every table of a batch that is in the graph, each read once.
pub(super) struct Located(HashMap<Key, Table>);

pub(super) struct Table {
    pub expanded: Expanded,
    /// `None` for a pruned table.
    columns: Option<HashMap<String, Id>>,
}

/// The tables of one statement, by `database.table`, without the ignored ones.
pub(super) struct Tables<'a>(HashMap<String, &'a Table>);

pub(super) enum Lookup {
    Found(Reference),
    /// It never will be in the graph.
    LeftOut,
    Missing,
}

impl Located {
    pub fn read<'a>(target: &Target, queries: impl Iterator<Item = &'a Query>) -> Attempt<Self> {
        let wanted: HashMap<_, _> =
            queries.flat_map(|query| needed(target, query)).map(|t| (key(t), t)).collect();
        let tables: Vec<_> = wanted.into_values().collect();
        let found = tables.iter().zip(target.locate(&tables)?).filter_map(|(table, expanded)| {
            let pruned = treatment(target, table) == Treatment::Prune;
            Some((key(table), Table::new(expanded?, pruned)))
        });
        Ok(Self(found.collect()))
    }

    /// The error is the name of a table that has not reached the graph.
    pub fn of(&self, target: &Target, query: &Query) -> Result<Tables<'_>, String> {
        let found = needed(target, query).map(|table| match self.0.get(&key(table)) {
            Some(found) => Ok((local_name(table), found)),
            None => Err(local_name(table)),
        });
        found.collect::<Result<_, _>>().map(Tables)
    }
}

impl Table {
    fn new(expanded: Expanded, pruned: bool) -> Self {
        let mut columns: Vec<_> = expanded.parts.iter().filter(|p| p.kind == COLUMN).collect();
        // Of two with one name, the live one comes last and wins.
        columns.sort_by_key(|column| !column.deleted);
        let columns = columns.iter().map(|c| (c.text("name").to_lowercase(), c.id.clone()));
        Self { columns: (!pruned).then(|| columns.collect()), expanded }
    }

    pub fn reference(&self) -> Reference {
        Reference::Id(TABLE, self.expanded.entity.id.clone())
    }

    /// In milliseconds.
    pub fn created(&self) -> i64 {
        self.expanded.entity.number("createTime")
    }
}

impl<'a> Tables<'a> {
    pub fn get(&self, table: &TableRef) -> Option<&'a Table> {
        self.0.get(&local_name(table)).copied()
    }

    /// In milliseconds.
    pub fn created(&self, table: &TableRef) -> i64 {
        self.get(table).map_or(table.created * 1000, Table::created)
    }

    pub fn column(&self, name: &ColumnName) -> Lookup {
        let Some(table) = self.0.get(&name.table) else {
            return Lookup::LeftOut;
        };
        match table.columns.as_ref().map(|columns| columns.get(&name.column)) {
            None => Lookup::LeftOut,
            Some(_) if name.column.is_empty() => Lookup::Found(table.reference()),
            Some(Some(id)) => Lookup::Found(Reference::Id(COLUMN, id.clone())),
            Some(None) => Lookup::Missing,
        }
    }
}

/// Its targets, and its inputs if it has a process. Nothing, if every target is ignored.
fn needed<'a>(target: &Target, query: &'a Query) -> impl Iterator<Item = &'a TableRef> {
    let is_kept = |table: &TableRef| treatment(target, table) != Treatment::Ignore;
    let targets = || query.targets().map(|output| &output.object);
    let has_process =
        query.action().has_process() && targets().any(|o| o.table().is_none_or(is_kept));
    let inputs = query.inputs.iter().map(|input| &input.object).filter(|_| has_process);
    let mut tables = distinct_tables(targets().chain(inputs));
    tables.retain(|table| is_kept(table));
    tables.into_iter()
}

fn treatment(target: &Target, table: &TableRef) -> Treatment {
    target.settings.treatment(&target.settings.namespace.table(table))
}

fn key(table: &TableRef) -> Key {
    (local_name(table), table.id, table.created)
}
