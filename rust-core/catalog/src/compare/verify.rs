//! Compares what this host has just published. The cheap cases are repaired here.

use std::collections::{BTreeMap, BTreeSet};

use combwise_core::Result;

use super::orphans::by_database;
use super::tables::{PAGE, Placing};
use super::{Comparison, Depth, Scope};
use crate::follow::lookup::is_dropped;
use crate::graph::types;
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

        let tables = self.names_now(suspects)?;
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
        for (database, names) in
            by_database(wanted.values().map(|(table, _)| table.clone()).collect())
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

        // What is left in `wanted` is not in the metastore.
        let left = self.target.find(types::TABLE, wanted.into_keys())?;
        let deferred: BTreeSet<_> =
            self.deferred.iter().map(|it| self.target.names().table(it)).collect();
        let in_doubt = |name: &String| left.get(name).is_some() || deferred.contains(name);
        let doubts =
            |tables: Vec<(String, _)>| tables.into_iter().map(|it| it.0).filter(in_doubt).collect();
        Ok(tables.into_iter().map(doubts).collect())
    }

    /// For each suspect, its table under the name that it had and the one that it has in the graph.
    fn names_now(&self, suspects: &[&Suspect]) -> Result<Vec<Vec<(String, TableRef)>>> {
        let names = self.target.names();
        let tables: Vec<_> = suspects.iter().filter_map(|suspect| suspect.table()).collect();
        let mut details = self.target.details(&tables)?.into_iter();
        let both = |then: &TableRef| {
            let live = details.next().flatten().filter(|details| !is_dropped(details));
            let now = live.map(|details| TableRef {
                catalog: then.catalog.clone(),
                ..names.identity(&names.proper(details.text("tableName")), None, then.created)
            });
            let named =
                [then.clone()].into_iter().chain(now).map(|table| (names.table(&table), table));
            named
                .filter(|(name, _)| self.target.settings.treatment(name) != Treatment::Ignore)
                .collect()
        };
        let mut named = tables.into_iter().map(both);
        Ok(suspects
            .iter()
            .map(|it| it.table().and_then(|_| named.next()).unwrap_or_default())
            .collect())
    }
}
