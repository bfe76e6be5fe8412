//! Compares a page of tables.

use std::collections::HashMap;

use combwise_core::{Context, Result};

use super::{Comparison, Depth, Kind, Object, ROUNDS};
use crate::change::{Before, Change};
use crate::clock::{Micros, now};
use crate::follow::Target;
use crate::follow::lookup::{Found, details_id};
use crate::graph::types;
use crate::hive::{DatabaseName, Table, TableRef};
use crate::names::local_name;

pub(super) const PAGE: usize = 100;
/// A table's differences beyond these are only counted.
const SHOWN: usize = 5;

/// What to do about a table that the graph lacks, or whose name another table has there.
#[derive(Clone, Copy)]
pub(super) enum Placing<'a> {
    /// Defer it.
    Later,
    /// Defer it only if its name is taken, or if it may be an orphan renamed.
    Careful,
    /// Put it in. The map has the former identity of renamed tables, by their local name.
    Now(&'a HashMap<String, TableRef>),
}

impl Comparison<'_, '_> {
    /// Returns the tables that the metastore has, of those named.
    pub(super) fn tables(
        &mut self,
        database: &DatabaseName,
        names: &[String],
        placing: Placing,
        depth: &Depth,
    ) -> Result<Vec<TableRef>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let mut read_at = now();
        let mut tables = self.read_tables(database, names)?;
        let present: Vec<_> = tables.iter().map(|table| table.identity.clone()).collect();
        let mut partitioned: Vec<_> =
            tables.iter().map(|it| !it.partition_keys.is_empty()).collect();
        let (deferred_before, mut arrivals) = (self.deferred.len(), Vec::new());
        for round in 1..=ROUNDS {
            let changes = self.table_changes(&tables, read_at, placing, &mut arrivals)?;
            let names: Vec<_> =
                changes.iter().map(|change| change.tables()[0].name.clone()).collect();
            if !self.repair(changes, read_at)? {
                break;
            }
            // If the metastore has moved on meanwhile, the repair may have undone a newer change.
            read_at = now();
            let mut again = self.metastore.tables(database, &names)?;
            again.retain(|table| !tables.contains(table));
            tables = again;
            if round == ROUNDS {
                tables.iter().try_for_each(|table| self.leave_for_later(&table.identity))?;
            }
        }
        for (table, is_wanted) in present.iter().zip(&mut partitioned) {
            let asked = depth.partitions_of(&self.target.names().table(table)) == Some(true);
            *is_wanted &= (asked || arrivals.contains(table))
                && !self.deferred[deferred_before..].contains(table);
        }
        self.summary.tables +=
            present.len().saturating_sub(self.deferred.len() - deferred_before) as u64;
        for (table, _) in present.iter().zip(partitioned).filter(|(_, is_wanted)| *is_wanted) {
            self.partitions(table, None)?;
        }
        self.observer.progress(&self.summary);
        Ok(present)
    }

    /// One damaged table must not stop the comparison, so it is passed over.
    pub(super) fn read_tables(
        &mut self,
        database: &DatabaseName,
        names: &[String],
    ) -> Result<Vec<Table>> {
        if let Ok(tables) = self.metastore.tables(database, names) {
            return Ok(tables);
        }
        let mut tables = Vec::new();
        for name in names.chunks(1) {
            let place = || format!("the table {}", local_name(&database.table(&name[0])));
            match self.metastore.tables(database, name).context(place) {
                Ok(table) => tables.extend(table),
                // It is this table's fault only if the metastore still answers.
                Err(failure) if self.metastore.identity().is_err() => return Err(failure),
                Err(failure) => _ = self.failure.get_or_insert(failure),
            }
        }
        Ok(tables)
    }

    /// Adds to `arrivals` the tables that are new to the graph, or to their name.
    fn table_changes(
        &mut self,
        tables: &[Table],
        read_at: Micros,
        placing: Placing,
        arrivals: &mut Vec<TableRef>,
    ) -> Result<Vec<Change>> {
        let former = |table: &Table| match placing {
            Placing::Now(renames) => renames.get(&local_name(&table.identity)),
            _ => None,
        };
        let identities: Vec<Vec<_>> = tables
            .iter()
            .map(|table| [&table.identity].into_iter().chain(former(table)).collect())
            .collect();
        let target = self.target.clone();
        let around = target.look_around(&identities.concat())?;
        let mut changes = Vec::new();
        for (table, identities) in tables.iter().zip(&identities) {
            let found = around.find(identities);
            self.seen.insert(target.names().details(&table.identity));
            self.seen.extend(found.details.map(|details| details.name.clone()));
            let Some((kind, detail)) = difference(&target, table, &found) else { continue };
            let defers = match placing {
                Placing::Later => found.own.is_none() || found.holder.is_some(),
                Placing::Careful => {
                    found.holder.is_some() || found.own.is_none() && self.orphans.resemble(table)
                }
                Placing::Now(_) => false,
            };
            if defers {
                self.orphans.extend(&target, found.holder, found.holder_details);
                self.deferred.push(table.identity.clone());
                continue;
            }

            if self.publisher.is_some() && found.has_changed_since(read_at) {
                self.leave_for_later(&table.identity)?;
                continue;
            }
            if kind != Kind::Changed || found.details.is_none() {
                arrivals.push(table.identity.clone());
            }
            self.report(kind, Object::Table, &target.names().table(&table.identity), detail);
            let before =
                former(table).map(|it| Before { identity: it.clone(), ..Before::default() });
            changes.push(Change::Table { table: Box::new(table.clone()), before });
        }
        Ok(changes)
    }
}

fn difference(target: &Target, table: &Table, found: &Found) -> Option<(Kind, String)> {
    let Some(own) = found.own else { return Some((Kind::Missing, String::new())) };
    let name = found.name_for(&table.identity, target.names());
    let plan = target.plan(table, &name, Some(own), None);
    if plan.table.name != own.entity.name {
        return Some((Kind::Renamed, own.entity.name.clone()));
    }
    let mut differences = plan.differences();
    match found.details.filter(|_| details_id(own).is_some()) {
        None => differences.push(format!("{} is missing", types::TABLE_DETAILS)),
        Some(stored) => {
            let details = target.table_details(table).set("tableName", name);
            let attributes = details.differences(stored).join(", ");
            differences
                .extend((!attributes.is_empty()).then(|| format!("{attributes} of its details")));
        }
    }
    if differences.len() > SHOWN {
        let more = differences.split_off(SHOWN).len();
        differences.push(format!("and {more} more"));
    }
    (!differences.is_empty()).then(|| (Kind::Changed, differences.join("; ")))
}
