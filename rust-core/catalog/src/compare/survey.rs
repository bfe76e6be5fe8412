//! Compares the whole metastore, or a part of it, page by page.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use combwise_core::{Result, bail};

use super::tables::{PAGE, Placing};
use super::{Comparison, Kind, Object, Scope};
use crate::change::Change;
use crate::clock::{micros, now};
use crate::follow::lookup::is_dropped;
use crate::follow::{BATCH, has_changed_since};
use crate::graph::types;
use crate::hive::{Database, DatabaseName, TableRef};
use crate::settings::Treatment;

/// How long a dropped table's details stay, for changes and lineage that come late.
const DROPS_REMEMBERED: Duration = Duration::from_secs(30 * 24 * 3600);

pub(crate) enum Depth {
    Whole,
    /// All names, but of the tables that the graph has only these, by qualified name. The flag
    /// asks for a table's partitions too.
    Changed(BTreeMap<String, bool>),
}

/// The tables of each database.
type Listing = Vec<(DatabaseName, Vec<String>)>;

impl Comparison<'_, '_> {
    pub fn survey(&mut self, scope: &Scope, depth: &Depth) -> Result<()> {
        let started = now();
        // The graph is read first: what it had and the metastore then lacks is not just new.
        let in_graph: BTreeSet<String> = self
            .target
            .graph
            .names(types::TABLE, &self.target.names().suffix())?
            .into_iter()
            .collect();
        let databases = self.databases(scope)?;
        let mut listing = self.list(databases.iter().filter(|it| scope.has_database(&it.name)))?;
        let listed = self.qualified(&listing);
        let unlisted = in_graph.iter().filter(|name| !listed.contains(*name)).filter(|name| {
            let (database, table) =
                self.target.names().local(name).split_once('.').unwrap_or_default();
            scope.has_table(database, table)
                && self.target.settings.treatment(name) != Treatment::Ignore
        });
        let unlisted: Vec<String> = unlisted.cloned().collect();
        self.orphans.read(&self.target, &unlisted)?;

        let displaced: HashSet<_> =
            unlisted.iter().map(|it| self.target.names().proper(it)).collect();
        self.retain(&mut listing, |table, name| {
            scope.has_table(&table.database, &table.name)
                && (depth.partitions_of(name).is_some()
                    || !in_graph.contains(name)
                    || displaced.contains(name))
        });
        self.check_scope(scope, &databases, &listing)?;
        self.observer.start(listing.iter().map(|(_, tables)| tables.len() as u64).sum());
        for (database, tables) in &listing {
            for page in tables.chunks(PAGE) {
                self.tables(database, page, Placing::Careful, depth)?;
            }
        }
        if self.orphans.any_unseen(&self.seen) {
            self.search_elsewhere(&in_graph, &self.qualified(&listing))?;
        }
        self.settle_orphans(scope, started)?;
        if scope.tables.is_empty() {
            self.drop_databases(scope)?;
        }
        Ok(())
    }

    /// Brings in the databases of the scope, and returns the names of all.
    pub(super) fn databases(&mut self, scope: &Scope) -> Result<Vec<DatabaseName>> {
        let read_at = now();
        let databases = self.metastore.databases()?;
        let name = |database: &Database| self.target.names().database(&database.name);
        let wanted: Vec<_> = databases
            .iter()
            .filter(|it| {
                scope.has_database(&it.name.name) && !self.target.settings.ignores(&name(it))
            })
            .collect();
        let stored = self.target.find(types::DATABASE, wanted.iter().map(|it| name(it)))?;
        let details =
            self.target.find(types::DATABASE_DETAILS, wanted.iter().map(|it| name(it)))?;
        let mut changes = Vec::new();
        for database in wanted {
            self.summary.databases += 1;
            let entity = self.target.database(database);
            let old_details = details.get(&entity.name);
            if old_details.is_some_and(|details| has_changed_since(details, read_at)) {
                continue;
            }
            let is_claimed =
                !self.target.database_details(&database.name).differs_from(old_details);
            let (kind, detail) = match stored.get(&entity.name).map(|it| entity.differences(it)) {
                None => (Kind::Missing, String::new()),
                Some(attributes) if !attributes.is_empty() => {
                    (Kind::Changed, attributes.join(", "))
                }
                Some(_) if is_claimed => continue,
                Some(_) => (Kind::Changed, types::DATABASE_DETAILS.to_owned()),
            };
            self.report(kind, Object::Database, &entity.name, detail);
            changes.push(Change::Database { database: database.clone() });
        }
        self.repair(changes, read_at)?;
        Ok(databases.into_iter().map(|database| database.name).collect())
    }

    pub(super) fn drop_databases(&mut self, scope: &Scope) -> Result<()> {
        let read_at = now();
        let mut gone = self.target.graph.names(types::DATABASE, &self.target.names().suffix())?;
        let databases = self.metastore.databases()?;
        let listed: HashSet<_> =
            databases.iter().map(|it| self.target.names().database(&it.name)).collect();
        gone.retain(|name| !listed.contains(name) && !self.target.settings.ignores(name));
        let stored = self.target.find(types::DATABASE, gone.iter().cloned())?;
        let details = self.target.find(types::DATABASE_DETAILS, gone.iter().cloned())?;
        let mut changes = Vec::new();
        for name in gone.iter().filter(|name| stored.get(name).is_some()) {
            let local = self.target.names().local(name);
            let (catalog, database) = local.split_once(':').unwrap_or(("", local));
            let database = DatabaseName { catalog: catalog.to_owned(), name: database.to_owned() };
            if !scope.has_database(&database.name) {
                continue;
            }
            let is_ours =
                scope.delete_unknown || details.get(name).is_some_and(|it| self.target.owns(it));
            self.report(Kind::of_leftover(is_ours), Object::Database, name, String::new());
            changes.extend(is_ours.then_some(Change::DropDatabase { database }));
        }
        self.repair(changes, read_at).map(drop)
    }

    /// After a whole survey: deletes the details of tables that were dropped long ago.
    pub fn forget_old_drops(&mut self) -> Result<()> {
        let graph = self.target.graph;
        let mut names = graph.names(types::TABLE_DETAILS, &self.target.names().suffix())?;
        names.retain(|name| !self.seen.contains(name));
        for batch in names.chunks(BATCH) {
            let old = graph.find(types::TABLE_DETAILS, batch)?.into_iter().flatten().filter(|it| {
                is_dropped(it) && it.number("changedAt") < now() - micros(DROPS_REMEMBERED)
            });
            graph.delete(&old.map(|details| details.id).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// An orphan may have been renamed out of the scope, or while the pages were read.
    fn search_elsewhere(
        &mut self,
        in_graph: &BTreeSet<String>,
        visited: &HashSet<String>,
    ) -> Result<()> {
        let databases = self.metastore.databases()?;
        let mut listing = self.list(databases.iter().map(|database| &database.name))?;
        self.retain(&mut listing, |_, name| !visited.contains(name) && !in_graph.contains(name));
        for (database, names) in &listing {
            for page in names.chunks(PAGE) {
                let mut tables = self.read_tables(database, page)?;
                tables.retain(|table| self.orphans.may_include(self.target.names(), table));
                let names: Vec<_> = tables.into_iter().map(|table| table.identity.name).collect();
                self.tables(database, &names, Placing::Careful, &Depth::Whole)?;
            }
        }
        Ok(())
    }

    /// A name that matches nothing is more likely a slip than an empty result.
    fn check_scope(
        &self,
        scope: &Scope,
        databases: &[DatabaseName],
        listing: &Listing,
    ) -> Result<()> {
        let tables =
            listing.iter().flat_map(|(of, names)| names.iter().map(move |name| (&of.name, name)));
        let known = || tables.clone().chain(self.orphans.names());
        for name in &scope.databases {
            let one = Scope { databases: vec![name.clone()], ..Scope::default() };
            let mut names = databases.iter().map(|it| &it.name).chain(known().map(|(of, _)| of));
            let qualified = self
                .target
                .names()
                .database(&DatabaseName { name: name.clone(), ..Default::default() });
            if !names.any(|it| one.has_database(it))
                && self.target.find(types::DATABASE, [qualified.clone()])?.get(&qualified).is_none()
            {
                bail!("there is no database {name}");
            }
        }
        for name in &scope.tables {
            let one = Scope { tables: vec![name.clone()], ..Scope::default() };
            if !known().any(|(database, table)| one.has_table(database, table)) {
                bail!("there is no table {name}, or the patterns ignore it");
            }
        }
        Ok(())
    }

    fn list<'d>(&mut self, databases: impl Iterator<Item = &'d DatabaseName>) -> Result<Listing> {
        databases
            .map(|database| Ok((database.clone(), self.metastore.table_names(database)?)))
            .collect()
    }

    /// `keep` gets each table that is not ignored, with its qualified name.
    fn retain(&self, listing: &mut Listing, keep: impl Fn(&TableRef, &String) -> bool) {
        for (database, tables) in listing {
            tables.retain(|name| {
                let table = database.table(name);
                let name = self.target.names().table(&table);
                self.target.settings.treatment(&name) != Treatment::Ignore && keep(&table, &name)
            });
        }
    }

    fn qualified(&self, listing: &Listing) -> HashSet<String> {
        let tables = listing.iter().flat_map(|(of, names)| names.iter().map(|name| of.table(name)));
        tables.map(|table| self.target.names().table(&table)).collect()
    }
}

impl Depth {
    /// `None` if the table need not be compared at all.
    pub(super) fn partitions_of(&self, table: &str) -> Option<bool> {
        match self {
            Self::Whole => Some(true),
            Self::Changed(tables) => tables.get(table).copied(),
        }
    }
}

impl Kind {
    pub(super) fn of_leftover(is_ours: bool) -> Self {
        if is_ours { Self::Extra } else { Self::Unknown }
    }
}
