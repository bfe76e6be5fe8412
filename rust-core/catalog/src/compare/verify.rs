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

/// A suspect, and what the graph knows of it.
struct Case<'a> {
    suspect: &'a Suspect,
    details: Option<Stored>,
    /// Its table under each qualified name that it may have.
    tables: Vec<(String, TableRef)>,
}

impl Comparison<'_, '_> {
    /// Returns, for each suspect, the qualified names that are in doubt: a table that only one side
    /// has, or two tables with one name. Another host may be about to send the change that explains
    /// it, and otherwise only a survey can.
    pub fn verify(&mut self, suspects: &[&Suspect]) -> Result<Vec<Vec<String>>> {
        self.verify_databases(suspects)?;
        let cases = self.cases(suspects)?;
        let absent = self.verify_tables(&cases)?;
        self.doubts(&cases, &absent)
    }

    fn verify_databases(&mut self, suspects: &[&Suspect]) -> Result<()> {
        let databases = suspects.iter().filter_map(|suspect| match suspect {
            Suspect::Database(database) => Some(database.name.clone()),
            _ => None,
        });
        let scope = Scope { databases: databases.collect(), ..Scope::default() };
        if scope.databases.is_empty() {
            return Ok(());
        }
        self.databases(&scope)?;
        self.drop_databases(&scope)
    }

    fn cases<'s>(&self, suspects: &[&'s Suspect]) -> Result<Vec<Case<'s>>> {
        let identities: Vec<_> = suspects.iter().filter_map(|suspect| suspect.table()).collect();
        let mut found = self.target.details(&identities)?.into_iter();
        let case = |suspect: &&'s Suspect| {
            let details = suspect.table().and_then(|_| found.next().flatten());
            Case { suspect, tables: self.names_of(suspect, details.as_ref()), details }
        };
        Ok(suspects.iter().map(case).collect())
    }

    /// Returns the qualified names that the metastore lacks.
    fn verify_tables(&mut self, cases: &[Case]) -> Result<BTreeSet<String>> {
        let mut wanted: BTreeMap<String, (TableRef, BTreeSet<String>)> = BTreeMap::new();
        let mut depth = BTreeMap::new();
        for Case { suspect, tables, .. } in cases {
            for (name, table) in tables {
                let (_, partitions) =
                    wanted.entry(name.clone()).or_insert_with(|| (table.clone(), BTreeSet::new()));
                *depth.entry(name.clone()).or_default() |=
                    matches!(suspect, Suspect::AllPartitions(_));
                if let Suspect::Partition(_, partition) = suspect {
                    partitions.insert(partition.clone());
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
        Ok(wanted.into_keys().collect())
    }

    /// A table that neither side has any more is in no doubt, and is swept.
    fn doubts(&self, cases: &[Case], absent: &BTreeSet<String>) -> Result<Vec<Vec<String>>> {
        let unseen = |details: &&Stored| !self.seen.contains(&details.name);
        let placed = cases.iter().filter_map(|case| case.details.as_ref().filter(unseen));
        let placed = placed.map(|details| details.text("tableName").to_owned());
        let expand = |names: &[String]| self.target.graph.expand(types::TABLE, names);
        let in_graph = ByName::read(absent.iter().cloned().chain(placed), expand)?;
        let deferred: BTreeSet<_> =
            self.deferred.iter().map(|it| self.target.names().table(it)).collect();
        let (mut doubts, mut swept) = (Vec::new(), BTreeSet::new());
        for Case { tables, details, .. } in cases {
            let mut names: Vec<_> = tables.iter().map(|(name, _)| name.clone()).collect();
            names.retain(|it| {
                deferred.contains(it) || absent.contains(it) && in_graph.get(it).is_some()
            });
            if let Some(details) = details.as_ref().filter(unseen) {
                let name = details.text("tableName");
                if in_graph.get(name).is_some_and(|table| details_id(table) == Some(&details.id)) {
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
        let Some(table) = target.deleted_table(details)? else { return Ok(()) };
        // Without ids, these details may be a pointer from an earlier name.
        let last = target.names().identity(&table.name, None, table.created());
        let last =
            graph.find(types::TABLE_DETAILS, &[target.names().details(&last)])?.pop().flatten();
        let last = last.filter(|it| it.text("tableGuid") == table.id && it.id != details.id);
        let of_details = last.iter().chain([details]).map(|it| (&it.id, &types::TABLE_PARTITIONS));
        let mut strays = Vec::new();
        for (parent, relationship) in of_details.chain(TABLE_PARTS.map(|it| (&table.id, it))) {
            for (part, _) in graph.related(parent, End::Children(relationship))? {
                // Atlas still lists a part that a new table has taken over by its name.
                let owners = graph.related(&part, End::Parent(relationship))?;
                if owners.iter().all(|(owner, _)| owner == parent) {
                    strays.push(part);
                }
            }
        }
        Ok(target.delete(&strays)?)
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
