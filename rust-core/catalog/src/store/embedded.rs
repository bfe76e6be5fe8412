//! The embedded graph. It behaves as Atlas does, down to keeping deleted entities for lineage.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use combwise_core::Result;
use rusqlite::{OptionalExtension, Row};

use super::Catalog;
use crate::clock::{Micros, micros, now};
use crate::graph::types::{self, Category, End, Relationship};
use crate::graph::{Attempt, Entity, Expanded, Failure, Graph, Id, Reference, Stored};

/// How long deleted entities and the record of single statements are kept.
const HISTORY: Duration = Duration::from_secs(90 * 24 * 3600);

const SELECT: &str = "SELECT e.id, e.kind, e.name, e.deleted, e.attributes FROM entities e";

type Key = i64;

impl Graph for Catalog {
    fn find(&self, kind: &str, names: &[String]) -> Attempt<Vec<Option<Stored>>> {
        let sql = format!("{SELECT} WHERE kind = ? AND name = ? AND deleted IS NULL");
        names.iter().map(|name| Ok(self.rows(&sql, (kind, name), stored)?.pop())).collect()
    }

    fn expand(&self, kind: &str, names: &[String]) -> Attempt<Vec<Option<Expanded>>> {
        let found = self.find(kind, names)?.into_iter();
        found.map(|entity| entity.map(|entity| self.with_links(entity)).transpose()).collect()
    }

    fn get(&self, ids: &[Id]) -> Attempt<Vec<Option<Stored>>> {
        let sql = format!("{SELECT} WHERE id = ?");
        ids.iter().map(|id| Ok(self.rows(&sql, [id], stored)?.pop())).collect()
    }

    fn expand_by_id(&self, id: &Id) -> Attempt<Option<Expanded>> {
        let entity = self.get(std::slice::from_ref(id))?.pop().flatten();
        entity.map(|entity| self.with_links(entity)).transpose()
    }

    fn related(&self, id: &Id, end: End) -> Attempt<Vec<(Id, String)>> {
        let (near, far) = sides(end);
        let sql = format!(
            "SELECT e.id, e.name FROM links JOIN entities e ON e.id = {far}
             WHERE {near} = ? AND relationship = (SELECT id FROM relationships WHERE name = ?)
               AND deleted IS NULL"
        );
        let read = |row: &Row| Ok((row.get::<_, Key>(0)?.to_string(), row.get(1)?));
        Ok(self.rows(&sql, (id, end.relationship().name), read)?)
    }

    fn names(&self, kind: &str, suffix: &str) -> Attempt<Vec<String>> {
        let sql = "SELECT name FROM entities WHERE kind = ?1 AND deleted IS NULL
                   AND substr(name, length(name) - length(?2) + 1) = ?2";
        Ok(self.rows(sql, (kind, suffix), |row| row.get(0))?)
    }

    fn write(&self, entities: &[Entity]) -> Attempt<()> {
        let (transaction, time) = (self.begin()?, now());
        let mut written = HashMap::new();
        for entity in entities {
            written.insert((entity.kind, entity.name.as_str()), self.put(entity, time)?);
        }
        for entity in entities {
            for (end, targets) in &entity.links {
                let targets = targets.iter().map(|target| self.resolve(target));
                let targets = targets.collect::<Attempt<_>>()?;
                self.relink(written[&(entity.kind, entity.name.as_str())], *end, &targets, time)?;
            }
        }
        Ok(transaction.commit()?)
    }

    fn delete(&self, ids: &[Id]) -> Attempt<()> {
        let (transaction, time) = (self.begin()?, now());
        ids.iter().try_for_each(|id| self.delete_with_parts(id, time))?;
        Ok(transaction.commit()?)
    }
}

impl Catalog {
    /// Keeps the embedded graph from growing for ever.
    pub(crate) fn forget_old_entities(&self) -> Result<()> {
        let before = now() - micros(HISTORY);
        self.transaction(|| {
            let expired = self.rows(
                "SELECT id FROM entities e WHERE deleted IS NULL AND written < ?1 AND (
                   kind IN (?2, ?3, ?4) OR kind = ?5 AND NOT EXISTS (
                     SELECT 1 FROM links JOIN relationships r ON r.id = relationship
                     JOIN entities output ON output.id = child
                     WHERE parent = e.id AND r.name = ?6 AND output.deleted IS NULL))",
                (
                    before,
                    types::EXECUTION,
                    types::TABLE_DDL,
                    types::DATABASE_DDL,
                    types::PROCESS,
                    types::PROCESS_OUTPUTS.name,
                ),
                |row| row.get::<_, Key>(0),
            )?;
            expired.iter().try_for_each(|id| self.delete_with_parts(id, before))?;
            self.run("DELETE FROM entities WHERE deleted <= ?", [before])
        })
    }

    fn with_links(&self, entity: Stored) -> Attempt<Expanded> {
        let mut expanded = Expanded { entity, ..Expanded::default() };
        for (near, far) in [("parent", "child"), ("child", "parent")] {
            let sql = format!(
                "SELECT e.id, e.kind, e.name, e.deleted, iif(owns AND ?2, e.attributes, '{{}}'),
                        {near}_attribute, owns AND ?2
                 FROM links JOIN relationships r ON r.id = relationship JOIN entities e ON e.id = {far}
                 WHERE {near} = ?1 AND (e.deleted IS NULL
                   OR e.deleted = (SELECT deleted FROM entities WHERE id = ?1))"
            );
            let read = |row: &Row| Ok((stored(row)?, row.get(5)?, row.get(6)?));
            let linked = self.rows(&sql, (&expanded.entity.id, near == "parent"), read)?;
            for (other, attribute, owned) in linked {
                expanded.links.entry(attribute).or_default().push(other.id.clone());
                if owned {
                    expanded.parts.push(other);
                }
            }
        }
        Ok(expanded)
    }

    fn put(&self, entity: &Entity, time: Micros) -> Attempt<Key> {
        let old = match &entity.id {
            Some(id) => {
                let old = self.get(std::slice::from_ref(id))?.pop().flatten();
                Some(old.filter(|old| !old.deleted).ok_or_else(|| missing(entity.kind, id))?)
            }
            None => self.find(entity.kind, std::slice::from_ref(&entity.name))?.pop().flatten(),
        };
        let (id, mut attributes) =
            old.map(|old| (Some(old.id), old.attributes)).unwrap_or_default();
        attributes.extend(entity.attributes.clone());
        attributes.retain(|_, value| !value.is_null());
        let attributes = serde_json::Value::Object(attributes).to_string();
        Ok(self.value(
            "INSERT INTO entities (id, kind, name, attributes, written) VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT (id) DO UPDATE SET name = ?3, attributes = ?4, written = ?5 RETURNING id",
            (id, entity.kind, &entity.name, attributes, time),
        )?)
    }

    fn resolve(&self, reference: &Reference) -> Attempt<Key> {
        let (Reference::Id(kind, which) | Reference::Name(kind, which)) = reference;
        let key = match reference {
            Reference::Id(..) => self.value("SELECT id FROM entities WHERE id = ?", [which]),
            Reference::Name(..) => self.value(
                "SELECT id FROM entities WHERE kind = ? AND name = ? AND deleted IS NULL",
                (kind, which),
            ),
        };
        key.optional()?.ok_or_else(|| missing(kind, which))
    }

    fn relink(&self, key: Key, end: End, targets: &HashSet<Key>, time: Micros) -> Attempt<()> {
        let (near, far) = sides(end);
        let relationship = self.relationship_key(end.relationship())?;
        let sql = format!("SELECT {far} FROM links WHERE {near} = ? AND relationship = ?");
        let linked: HashSet<Key> =
            self.rows(&sql, (key, relationship), |row| row.get(0))?.into_iter().collect();
        for dropped in linked.difference(targets) {
            if matches!(end, End::Children(owning) if owning.category == Category::Composition) {
                self.delete_with_parts(dropped, time)?;
            }
            let sql =
                format!("DELETE FROM links WHERE {near} = ? AND relationship = ? AND {far} = ?");
            self.run(&sql, (key, relationship, dropped))?;
        }
        for added in targets.difference(&linked) {
            if !end.opposite().is_list() {
                let sql = format!("DELETE FROM links WHERE {far} = ? AND relationship = ?");
                self.run(&sql, (added, relationship))?;
            }
            let sql = format!("INSERT INTO links ({near}, relationship, {far}) VALUES (?, ?, ?)");
            self.run(&sql, (key, relationship, added))?;
        }
        Ok(())
    }

    fn relationship_key(&self, relationship: &Relationship) -> rusqlite::Result<Key> {
        let Relationship { name, parent, child, category, .. } = relationship;
        match self.value("SELECT id FROM relationships WHERE name = ?", [name]).optional()? {
            Some(key) => Ok(key),
            None => self.value(
                "INSERT INTO relationships VALUES (NULL, ?, ?, ?, ?) RETURNING id",
                (name, parent.1, child.1, *category == Category::Composition),
            ),
        }
    }

    fn delete_with_parts(&self, id: impl rusqlite::ToSql, time: Micros) -> rusqlite::Result<()> {
        self.run(
            "WITH RECURSIVE doomed (id) AS (
               VALUES (CAST(?1 AS INTEGER)) UNION
               SELECT child FROM doomed JOIN links ON parent = doomed.id
               JOIN relationships r ON r.id = relationship WHERE owns)
             UPDATE entities SET deleted = ?2 WHERE id IN doomed AND deleted IS NULL",
            (id, time),
        )
    }
}

/// The columns of `links` that hold this end's entity and the other's.
fn sides(end: End) -> (&'static str, &'static str) {
    match end {
        End::Children(_) => ("parent", "child"),
        End::Parent(_) => ("child", "parent"),
    }
}

fn stored(row: &Row) -> rusqlite::Result<Stored> {
    let attributes = serde_json::from_str(row.get_ref(4)?.as_str()?).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(4, rusqlite::types::Type::Text, error.into())
    })?;
    Ok(Stored {
        id: row.get::<_, Key>(0)?.to_string(),
        kind: row.get(1)?,
        name: row.get(2)?,
        deleted: row.get::<_, Option<Micros>>(3)?.is_some(),
        attributes,
    })
}

fn missing(kind: &str, which: &str) -> Failure {
    Failure::Failed(format!("the catalogue has no {kind} {which}"))
}

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        let reason = format!("the embedded catalogue: {error}");
        match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::ConstraintViolation) => Self::Failed(reason),
            _ => Self::Away(reason),
        }
    }
}
