//! Compares a table's partitions, page by page.

use std::collections::{BTreeSet, HashMap, HashSet};

use combwise_core::{Context, Result};

use super::{Comparison, Kind, Object, ROUNDS};
use crate::change::Change;
use crate::clock::now;
use crate::follow::BATCH;
use crate::follow::lookup::is_dropped;
use crate::graph::Id;
use crate::graph::types::{self, End};
use crate::hive::{Partition, TableRef};
use crate::names::local_name;
use crate::settings::Treatment;

impl Comparison<'_, '_> {
    /// Those named, else all. One table with a damaged partition must not stop the comparison.
    pub(super) fn partitions(&mut self, table: &TableRef, named: Option<&[String]>) -> Result<()> {
        let place = || format!("the partitions of {}", local_name(table));
        let Err(failure) = self.try_partitions(table, named).context(place) else { return Ok(()) };
        // It is this table's fault only if both sides still answer.
        if self.metastore.identity().is_err() || self.target.details(&[table]).is_err() {
            return Err(failure);
        }
        self.failure.get_or_insert(failure);
        self.leave_for_later(table)
    }

    /// A table that the graph lacks under this name has been reported whole.
    fn try_partitions(&mut self, table: &TableRef, named: Option<&[String]>) -> Result<()> {
        let details = self.target.details(&[table])?.pop().flatten();
        let Some(details) = details.filter(|details| !is_dropped(details)) else { return Ok(()) };
        let (table_name, names) = (details.text("tableName"), self.target.names());
        if ![table_name, &names.proper(table_name)].contains(&names.table(table).as_str()) {
            return Ok(());
        }
        if self.target.settings.treatment(table_name) != Treatment::Keep {
            return Ok(());
        }
        if let Some(names) = named {
            return names
                .chunks(BATCH)
                .try_for_each(|page| self.partition_page(table, table_name, page, None));
        }
        let related =
            self.target.graph.related(&details.id, End::Children(&types::TABLE_PARTITIONS))?;
        let in_graph: HashSet<String> = related
            .iter()
            .filter_map(|(_, name)| Some(names.partition_within(table_name, name)?.to_owned()))
            .collect();
        let mut strays = related;
        strays.retain(|(_, name)| names.partition_within(table_name, name).is_none());
        self.delete_strays(table, strays)?;
        let mut names: BTreeSet<String> =
            self.metastore.partition_names(table)?.into_iter().collect();
        names.extend(in_graph.iter().cloned());
        let names: Vec<String> = names.into_iter().collect();
        for page in names.chunks(BATCH) {
            self.partition_page(table, table_name, page, Some(&in_graph))?;
            self.observer.progress(&self.summary);
        }
        Ok(())
    }

    /// Partitions that one host wrote under a name that another was taking from their table.
    fn delete_strays(&mut self, table: &TableRef, strays: Vec<(Id, String)>) -> Result<()> {
        // If the table has just been renamed, they are only ahead of it.
        if strays.is_empty() || !self.still_exists(table)? {
            return Ok(());
        }
        for (_, name) in &strays {
            self.report(Kind::Extra, Object::Partition, name, String::new());
        }
        if self.publisher.is_some() {
            self.target.delete(&strays.into_iter().map(|(id, _)| id).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// `in_graph`, if it is known, spares asking the graph for partitions that it lacks.
    fn partition_page(
        &mut self,
        table: &TableRef,
        table_name: &str,
        names: &[String],
        mut in_graph: Option<&HashSet<String>>,
    ) -> Result<()> {
        let mut names = names.to_vec();
        let mut partitions = self.read_partitions(table, &names)?;
        self.summary.partitions += partitions.len() as u64;
        for _ in 0..ROUNDS {
            let (changed, gone) =
                self.partition_changes(table_name, &names, &partitions, in_graph.take())?;
            names = changed.iter().map(|it| it.name.clone()).chain(gone.iter().cloned()).collect();
            let mut changes = Vec::new();
            if !changed.is_empty() {
                changes.push(Change::Partitions { table: table.clone(), partitions: changed });
            }
            // A table that has just been renamed seems to have no partitions.
            if !gone.is_empty() && self.still_exists(table)? {
                changes.push(Change::DropPartitions { table: table.clone(), names: gone });
            }
            if !self.repair(changes, now())? {
                return Ok(());
            }
            // If the metastore has moved on meanwhile, the repair may have undone a newer change.
            let again = self.read_partitions(table, &names)?;
            names.retain(|name| again.get(name) != partitions.get(name));
            if names.is_empty() {
                return Ok(());
            }
            partitions = again;
        }
        self.leave_for_later(table)
    }

    /// The partitions to write, and the names of those to drop.
    fn partition_changes(
        &mut self,
        table_name: &str,
        names: &[String],
        partitions: &HashMap<String, Partition>,
        in_graph: Option<&HashSet<String>>,
    ) -> Result<(Vec<Partition>, Vec<String>)> {
        let target = self.target.clone();

        let qualified = |name: &String| target.names().partition(table_name, name);
        let asked = names.iter().filter(|name| in_graph.is_none_or(|known| known.contains(*name)));
        let stored = target.find(types::PARTITION, asked.map(qualified))?;
        let (mut changed, mut gone) = (Vec::new(), Vec::new());
        for name in names {
            let (kind, detail) = match (partitions.get(name), stored.get(&qualified(name))) {
                (None, None) => continue,
                (None, Some(_)) => (Kind::Extra, String::new()),
                (Some(_), None) => (Kind::Missing, String::new()),
                (Some(partition), Some(stored)) => {
                    match target.partition(table_name, partition).differences(stored).join(", ") {
                        attributes if attributes.is_empty() => continue,
                        attributes => (Kind::Changed, attributes),
                    }
                }
            };
            self.report(kind, Object::Partition, &qualified(name), detail);
            match partitions.get(name) {
                Some(partition) => changed.push(partition.clone()),
                None => gone.push(name.clone()),
            }
        }
        Ok((changed, gone))
    }

    fn read_partitions(
        &mut self,
        table: &TableRef,
        names: &[String],
    ) -> Result<HashMap<String, Partition>> {
        let partitions = self.metastore.partitions(table, names)?;
        Ok(partitions.into_iter().map(|partition| (partition.name.clone(), partition)).collect())
    }

    fn still_exists(&mut self, table: &TableRef) -> Result<bool> {
        let tables =
            self.metastore.tables(&table.database_name(), std::slice::from_ref(&table.name))?;
        Ok(tables.iter().any(|found| found.identity == *table))
    }
}
