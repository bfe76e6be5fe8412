//! Compares what this host has just published. The cheap cases are repaired here.

use std::collections::{BTreeMap, BTreeSet};

use combwise_core::Result;

use super::orphans::by_database;
use super::tables::{PAGE, Placing};
use super::{Comparison, Depth, Scope};
use crate::follow::entities::TABLE_PARTS;
use crate::follow::lookup::{ByName, details_id, is_dropped};
use crate::graph::Stored;
use crate::graph::types::{self, End};
use crate::hive::TableRef;
use crate::settings::Treatment;
use crate::store::Suspect;

impl Comparison<'_, '_> {
    /// Returns, for each suspect, the qualified names that are in doubt: a table that only one side
    /// has, or two tables with one name. Another host may be about to send the change that explains
    /// it, and otherwise only a survey can.
    pub fn verify(&mut self, suspects: &[&Suspect]) -> Result<Vec<Vec<String>>> {
        let databases: Vec<String> = suspects
            .iter()
            .filter_map(|suspect| match suspect {
                Suspect::Database(database) => Some(database.name.clone()),
                _ => None,
            })
            .collect();
        if !databases.is_empty() {
            let scope = Scope { databases, ..Scope::default() };
            self.databases(&scope)?;
            self.drop_databases(&scope)?;
        }

        let identities: Vec<_> = suspects.iter().filter_map(|suspect| suspect.table()).collect();
        let mut found = self.target.details(&identities)?.into_iter();
        let details: Vec<_> =
            suspects.iter().map(|it| it.table().and_then(|_| found.next().flatten())).collect();
        let tables =
            suspects.iter().zip(&details).map(|(it, details)| self.names_of(it, details.as_ref()));
        let tables: Vec<_> = tables.collect();
        let mut wanted: BTreeMap<String, (TableRef, BTreeSet<String>)> = BTreeMap::new();
        let mut depth = BTreeMap::new();
        for (suspect, tables) in suspects.iter().zip(&tables) {
            for (name, table) in tables {
                let entry =
                    wanted.entry(name.clone()).or_insert_with(|| (table.clone(), BTreeSet::new()));
                *depth.entry(name.clone()).or_default() |=
                    matches!(suspect, Suspect::AllPartitions(_));
                if let Suspect::Partition(_, partition) = suspect {
                    entry.1.insert(partition.clone());
                }
            }
        }
        let depth = Depth::Changed(depth);
        let proper = wanted.iter().filter(|(name, _)| self.target.names().proper(name) == **name);
        for (database, names) in by_database(proper.map(|(_, (table, _))| table.clone()).collect())
        {
            for page in names.chunks(PAGE) {
                for table in self.tables(&database, page, Placing::Later, &depth)? {
                    let named = wanted.remove(&self.target.names().table(&table));
                    let named: Vec<_> = named.into_iter().flat_map(|(_, names)| names).collect();
                    if !named.is_empty() {
                        self.partitions(&table, Some(&named))?;
                    }
                }
            }
        }

        // What is left in `wanted` is not in the metastore, nor is a table that was not seen.
        let unseen = |details: &&Stored| !self.seen.contains(&details.name);
        let placed =
            details.iter().flatten().filter(unseen).map(|it| it.text("tableName").to_owned());
        let expand = |names: &[String]| self.target.graph.expand(types::TABLE, names);
        let left = ByName::read(wanted.keys().cloned().chain(placed), expand)?;
        let deferred: BTreeSet<_> =
            self.deferred.iter().map(|it| self.target.names().table(it)).collect();
        let (mut doubts, mut swept) = (Vec::new(), BTreeSet::new());
        for (tables, details) in tables.into_iter().zip(&details) {
            let mut names: Vec<_> = tables.into_iter().map(|(name, _)| name).collect();
            names.retain(|it| {
                deferred.contains(it) || wanted.contains_key(it) && left.get(it).is_some()
            });
            if let Some(details) = details.as_ref().filter(unseen) {
                let name = details.text("tableName");
                if left.get(name).is_some_and(|table| details_id(table) == Some(&details.id)) {
                    names.push(self.target.names().proper(name));
                } else if swept.insert(&details.id) {
                    self.sweep(details)?;
                }
            }
            doubts.push(names);
        }
        Ok(doubts)
    }

    /// Atlas lets one host add columns and partitions to a table that another has just deleted.
    fn sweep(&self, details: &Stored) -> Result<()> {
        let (target, graph) = (&self.target, self.target.graph);
        let table = Some(details.text("tableGuid").to_owned()).filter(|id| !id.is_empty());
        let Some(table) =
            table.map(|id| target.get(&id)).transpose()?.flatten().filter(|it| it.deleted)
        else {
            return Ok(());
        };
        // Without ids, these details may be a pointer from an earlier name.
        let last = target.names().identity(&table.name, None, table.created());
        let last =
            graph.find(types::TABLE_DETAILS, &[target.names().details(&last)])?.pop().flatten();
        let mut strays = Vec::new();
        for details in last
            .iter()
            .filter(|it| it.text("tableGuid") == table.id && it.id != details.id)
            .chain([details])
        {
            strays.extend(graph.related(&details.id, End::Children(&types::TABLE_PARTITIONS))?);
        }
        for relationship in TABLE_PARTS {
            strays.extend(graph.related(&table.id, End::Children(relationship))?);
        }
        // A part that a new table of the same name has taken over is no stray.
        let successor =
            graph.expand(types::TABLE, std::slice::from_ref(&table.name))?.pop().flatten();
        let taken: BTreeSet<_> =
            successor.iter().flat_map(|it| &it.parts).map(|it| &it.id).collect();
        let strays = strays.into_iter().map(|(id, _)| id).filter(|id| !taken.contains(id));
        Ok(target.delete(&strays.collect::<Vec<_>>())?)
    }

    /// A suspect's table under the name that it had, and under the one that it has in the graph.
    fn names_of(&self, suspect: &Suspect, details: Option<&Stored>) -> Vec<(String, TableRef)> {
        let Some(then) = suspect.table() else { return Vec::new() };
        let names = self.target.names();
        let now = details.filter(|details| !is_dropped(details)).map(|details| TableRef {
            catalog: then.catalog.clone(),
            ..names.identity(&names.proper(details.text("tableName")), None, then.created)
        });
        let named = [then.clone()].into_iter().chain(now).map(|table| (names.table(&table), table));
        named
            .filter(|(name, _)| self.target.settings.treatment(name) != Treatment::Ignore)
            .collect()
    }
}
