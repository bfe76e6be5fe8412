//! Tables in the graph whose name the metastore lacks, or gives to another table. Each was either
//! renamed, and must keep its entity, or dropped.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use combwise_core::Result;

use super::tables::{PAGE, Placing};
use super::{Comparison, Depth, Kind, Object, Scope};
use crate::change::Change;
use crate::clock::Micros;
use crate::follow::Target;
use crate::follow::lookup::details_id;
use crate::graph::{Expanded, Stored, types};
use crate::hive::{DatabaseName, Table, TableRef};
use crate::names::{Namespace, local_name};

#[derive(Default)]
pub(super) struct Orphans {
    /// By the name of their details, or the name that those would have.
    all: BTreeMap<String, Orphan>,
    /// Those without an id, by their [`looks`].
    by_looks: HashMap<u64, Vec<String>>,
}

struct Orphan {
    name: String,
    identity: TableRef,
    is_ours: bool,
}

impl Orphans {
    pub fn read(&mut self, target: &Target, names: &[String]) -> Result<()> {
        for page in names.chunks(PAGE) {
            let tables: Vec<_> =
                target.graph.expand(types::TABLE, page)?.into_iter().flatten().collect();
            let details = target.details_by_id(tables.iter().filter_map(details_id))?;
            for table in &tables {
                self.extend(target, Some(table), details_id(table).and_then(|id| details.get(id)));
            }
        }
        Ok(())
    }

    pub fn extend(&mut self, target: &Target, table: Option<&Expanded>, details: Option<&Stored>) {
        let Some(table) = table else { return };
        let (name, created) = (&table.entity.name, table.entity.created());
        let identity = target.names().identity(name, details.map(|it| it.name.as_str()), created);
        let key = target.names().details(&identity);
        if identity.id.is_none() && !self.all.contains_key(&key) {
            let columns = table.parts.iter().filter(|part| part.kind == types::COLUMN);
            let looks = looks(created, columns.map(|it| (it.text("name"), it.text("type"))));
            self.by_looks.entry(looks).or_default().push(key.clone());
        }
        // Only Combwise gives spare names, and only to a table whose name the metastore gave away.
        let is_unclaimed = details.is_none_or(|details| details.text("metastore").is_empty());
        let is_ours = details.is_some_and(|details| target.owns(details))
            || is_unclaimed && target.names().proper(name) != *name;
        self.all.insert(key, Orphan { name: name.clone(), identity, is_ours });
    }

    pub fn any_unseen(&self, seen: &HashSet<String>) -> bool {
        self.all.keys().any(|key| !seen.contains(key))
    }

    /// Whether an orphan without an id looks like this table.
    pub fn resemble(&self, table: &Table) -> bool {
        self.by_looks.contains_key(&looks_of(table))
    }

    pub fn may_include(&self, names: &Namespace, table: &Table) -> bool {
        self.all.contains_key(&names.details(&table.identity)) || self.resemble(table)
    }

    /// The database and the table of each.
    pub fn names(&self) -> impl Iterator<Item = (&String, &String)> + Clone {
        self.all.values().map(|orphan| (&orphan.identity.database, &orphan.identity.name))
    }
}

impl Comparison<'_, '_> {
    /// Drops the orphans that are nowhere in the metastore, then places the deferred tables.
    pub(super) fn settle_orphans(&mut self, scope: &Scope, listed_at: Micros) -> Result<()> {
        let deferred = by_database(std::mem::take(&mut self.deferred));
        let renames = self.recognise(&deferred)?;
        let mut drops = Vec::new();
        for (key, orphan) in std::mem::take(&mut self.orphans).all {
            if !self.seen.contains(&key) {
                let is_ours = orphan.is_ours || scope.delete_unknown;
                self.report(Kind::of_leftover(is_ours), Object::Table, &orphan.name, String::new());
                drops.extend(is_ours.then_some(Change::DropTable { table: orphan.identity }));
            }
        }
        self.repair(drops, listed_at)?;
        for (database, names) in &deferred {
            for page in names.chunks(PAGE) {
                self.tables(database, page, Placing::Now(&renames), &Depth::Whole)?;
            }
        }
        Ok(())
    }

    /// Without an id, a table is taken for an orphan renamed only if they alone share their time of
    /// creation and their columns. Returns the former identities, by the new local name.
    fn recognise(
        &mut self,
        deferred: &[(DatabaseName, Vec<String>)],
    ) -> Result<HashMap<String, TableRef>> {
        let mut candidates: HashMap<u64, Vec<String>> = HashMap::new();
        for (database, names) in deferred.iter().filter(|_| !self.orphans.by_looks.is_empty()) {
            for page in names.chunks(PAGE) {
                for table in self.metastore.tables(database, page)? {
                    candidates
                        .entry(looks_of(&table))
                        .or_default()
                        .push(local_name(&table.identity));
                }
            }
        }
        let mut renames = HashMap::new();
        for (looks, names) in candidates {
            let orphans = self.orphans.by_looks.get(&looks).map(Vec::as_slice);
            if let ([name], Some([key])) = (names.as_slice(), orphans)
                && self.seen.insert(key.clone())
            {
                renames.insert(name.clone(), self.orphans.all[key].identity.clone());
            }
        }
        Ok(renames)
    }
}

pub(super) fn by_database(tables: Vec<TableRef>) -> Vec<(DatabaseName, Vec<String>)> {
    let mut groups: BTreeMap<DatabaseName, Vec<String>> = BTreeMap::new();
    for table in tables {
        groups.entry(table.database_name()).or_default().push(table.name);
    }
    for names in groups.values_mut() {
        names.sort_unstable();
        names.dedup();
    }
    groups.into_iter().collect()
}

fn looks_of(table: &Table) -> u64 {
    let columns = table.all_columns().map(|it| (it.name.as_str(), it.hive_type.as_str()));
    looks(table.identity.created, columns)
}

fn looks<'a>(created: i64, columns: impl Iterator<Item = (&'a str, &'a str)>) -> u64 {
    let mut columns: Vec<_> =
        columns.map(|(name, of_type)| (name.to_lowercase(), of_type)).collect();
    columns.sort_unstable();
    let mut hasher = DefaultHasher::new();
    (created, columns).hash(&mut hasher);
    hasher.finish()
}
