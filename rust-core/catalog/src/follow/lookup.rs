//! Finds a table's entities by its identity, whatever its name is now.

use std::collections::{HashMap, HashSet};

use super::{Target, has_changed_since};
use crate::clock::Micros;
use crate::graph::types::{self, End};
use crate::graph::{Attempt, Expanded, Id, Stored};
use crate::hive::TableRef;
use crate::names::{Namespace, other_catalog};

/// Entities of one kind, read together.
pub(crate) struct ByName<T>(HashMap<String, T>);

/// What the graph holds under the identities and names of some tables.
pub(crate) struct Neighbourhood<'a> {
    target: &'a Target<'a>,
    details: ByName<Stored>,
    /// The details of the tables that have those names and are other tables, by id.
    others: HashMap<Id, Stored>,
    tables: ByName<Expanded>,
}

/// What the graph holds for one table.
pub(crate) struct Found<'a> {
    /// Its details, unless they say that it was dropped.
    pub details: Option<&'a Stored>,
    /// The details under its newest identity, which may be left from a drop or a rename.
    pub newest_details: Option<&'a Stored>,
    /// The table that those belong to.
    pub newest_table: Option<&'a Expanded>,
    all_details: Vec<&'a Stored>,
    pub own: Option<&'a Expanded>,
    /// Another table that has its name.
    pub holder: Option<&'a Expanded>,
    pub holder_details: Option<&'a Stored>,
}

impl Found<'_> {
    /// The name for the table. Tables of different catalogs can have the same, as with the stock
    /// hook: the default catalog's gets it, else the first to come.
    pub fn name_for(&self, table: &TableRef, names: &Namespace) -> String {
        let is_rival = |catalog: String| {
            self.holder_details.is_some_and(|it| it.text("catalogName") != catalog)
        };
        if other_catalog(&table.catalog).is_some_and(is_rival) {
            names.spare(&names.table(table), table.id.unwrap_or(table.created))
        } else {
            names.table(table)
        }
    }

    pub fn has_changed_since(&self, time: Micros) -> bool {
        self.all_details.iter().any(|details| has_changed_since(details, time))
    }
}

impl<T> ByName<T> {
    pub fn read(
        names: impl IntoIterator<Item = String>,
        read: impl FnOnce(&[String]) -> Attempt<Vec<Option<T>>>,
    ) -> Attempt<Self> {
        let mut names: Vec<String> = names.into_iter().collect();
        names.sort_unstable();
        names.dedup();
        let found = read(&names)?;
        Ok(Self(names.into_iter().zip(found).filter_map(|(name, it)| Some((name, it?))).collect()))
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.0.get(name)
    }
}

pub(crate) fn is_dropped(details: &Stored) -> bool {
    details.get("dropped") == true
}

/// Without any, the table is the stock hook's, or the stock importer's.
pub(crate) fn details_id(table: &Expanded) -> Option<&Id> {
    table.linked(End::Children(&types::DETAILS_OF_TABLE)).first()
}

impl Target<'_> {
    pub fn find(
        &self,
        kind: &str,
        names: impl IntoIterator<Item = String>,
    ) -> Attempt<ByName<Stored>> {
        ByName::read(names, |names| self.graph.find(kind, names))
    }

    pub fn get(&self, id: &Id) -> Attempt<Option<Stored>> {
        Ok(self.graph.get(std::slice::from_ref(id))?.pop().flatten())
    }

    pub fn details_by_id<'i>(
        &self,
        ids: impl Iterator<Item = &'i Id>,
    ) -> Attempt<HashMap<Id, Stored>> {
        let details = self.graph.get(&ids.cloned().collect::<Vec<_>>())?.into_iter().flatten();
        Ok(details.map(|details| (details.id.clone(), details)).collect())
    }

    pub fn look_around(&self, tables: &[&TableRef]) -> Attempt<Neighbourhood<'_>> {
        let keys = tables.iter().map(|table| self.names().details(table));
        let details = self.find(types::TABLE_DETAILS, keys)?;
        let names =
            details.0.values().filter_map(|it| it.get("tableName").as_str().map(str::to_owned));
        let names = names.chain(tables.iter().map(|table| self.names().table(table)));
        let expand = |names: &[String]| self.graph.expand(types::TABLE, names);
        let mut tables = ByName::read(names, expand)?;
        // Another host may have renamed a table between the two reads.
        let linked: HashSet<&Id> = tables.0.values().filter_map(details_id).collect();
        let mut moved = Vec::new();
        for details in details.0.values().filter(|it| !is_dropped(it) && !linked.contains(&it.id)) {
            moved.extend(self.graph.related(&details.id, End::Parent(&types::DETAILS_OF_TABLE))?);
        }
        tables.0.extend(ByName::read(moved.into_iter().map(|(_, name)| name), expand)?.0);
        let known: HashSet<&Id> = details.0.values().map(|details| &details.id).collect();
        let others = tables.0.values().filter_map(details_id).filter(|id| !known.contains(id));
        let others = self.details_by_id(others)?;
        Ok(Neighbourhood { target: self, details, others, tables })
    }

    /// Each table's details, which say so if it has been dropped.
    pub fn details(&self, tables: &[&TableRef]) -> Attempt<Vec<Option<Stored>>> {
        let key = |table: &&TableRef| self.names().details(table);
        let mut found = self.find(types::TABLE_DETAILS, tables.iter().map(key))?;
        // Without an id, a rename changes the identity, and leaves a pointer behind.
        let without_id: HashSet<_> = tables.iter().filter(|it| it.id.is_none()).map(key).collect();
        for (name, left) in &mut found.0 {
            if is_dropped(left)
                && without_id.contains(name)
                && let Some(successor) = self.former_owner(left)?.filter(|it| !it.entity.deleted)
                && let Some(id) = details_id(&successor)
                && let Some(details) = self.get(id)?
            {
                *left = details;
            }
        }
        Ok(tables.iter().map(|table| found.get(&key(table)).cloned()).collect())
    }

    /// Each table's entity under whatever name it has now, and deleted if it was dropped since.
    /// `None` if it has not reached the graph.
    pub fn locate(&self, tables: &[&TableRef]) -> Attempt<Vec<Option<Expanded>>> {
        let around = self.look_around(tables)?;
        let locate = |table: &&TableRef| {
            let found = around.find(&[table]);
            match found.newest_details.filter(|details| is_dropped(details)) {
                Some(left) => self.former_owner(left),
                // A reference without an id still matches by its name and time of creation.
                None => Ok(found
                    .own
                    .or(found.holder.filter(|holder| {
                        let created = holder.entity.created();
                        table.id.is_none() && table.created == created
                    }))
                    .cloned()),
            }
        };
        tables.iter().map(locate).collect()
    }

    /// The table that left these details behind, if it has been deleted.
    pub fn deleted_table(&self, details: &Stored) -> Attempt<Option<Stored>> {
        match details.text("tableGuid") {
            "" => Ok(None),
            id => Ok(self.get(&id.to_owned())?.filter(|table| table.deleted)),
        }
    }

    fn former_owner(&self, details: &Stored) -> Attempt<Option<Expanded>> {
        match details.text("tableGuid") {
            "" => Ok(None),
            id => self.graph.expand_by_id(&id.to_owned()),
        }
    }
}

impl Neighbourhood<'_> {
    /// `identities` are those of one table, the newest first.
    pub fn find(&self, identities: &[&TableRef]) -> Found<'_> {
        let names = self.target.names();
        let details_of = |table: &&TableRef| self.details.get(&names.details(table));
        let named = |table: &&TableRef| self.tables.get(&names.table(table));
        let mut details = identities.iter().rev().filter_map(details_of).find(|it| !is_dropped(it));
        let newest_details = identities.first().and_then(details_of);
        let table_of = |details: &Stored| {
            self.tables.0.values().find(|table| details_id(table) == Some(&details.id))
        };
        // A drop may have marked the details and not deleted the table.
        let mut own = details.or(newest_details).and_then(table_of);
        for identity in identities.iter().rev() {
            if let (None, Some(table)) = (own, named(identity)) {
                let theirs = self.details_of(table);
                if theirs
                    .is_none_or(|theirs| details.is_none() && self.is_inherited(theirs, identity))
                {
                    (own, details) = (Some(table), details.or(theirs));
                }
            }
        }
        let is_another =
            |holder: &&Expanded| own.is_none_or(|own| own.entity.id != holder.entity.id);
        let holder = identities.first().and_then(named).filter(is_another);
        Found {
            details,
            newest_details,
            newest_table: newest_details.and_then(table_of),
            all_details: identities.iter().filter_map(details_of).chain(details).collect(),
            own,
            holder,
            holder_details: holder.and_then(|holder| self.details_of(holder)),
        }
    }

    fn details_of(&self, table: &Expanded) -> Option<&Stored> {
        let id = details_id(table)?;
        self.others.get(id).or_else(|| self.details.0.values().find(|details| details.id == *id))
    }

    /// Whether these details are the table's from before an upgrade that gave it an id, or from
    /// before a move to this metastore.
    fn is_inherited(&self, details: &Stored, table: &TableRef) -> bool {
        let is_foreign = !details.text("metastore").is_empty() && !self.target.owns(details);
        details.name == self.target.names().details(&table.without_id())
            || is_foreign && self.target.metastore.is_some()
    }
}
