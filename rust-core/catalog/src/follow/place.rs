//! The name that a table takes in the graph, and what has to give way to it.

use super::entities::{TABLE_PARTS, TablePlan};
use super::lookup::Found;
use super::{Step, Target, partitions};
use crate::clock::Micros;
use crate::graph::types::{self, End};
use crate::graph::{Attempt, Entity, Expanded, Reference, Stored};
use crate::hive::{Table, TableRef};

pub(super) struct Place<'a> {
    pub name: String,
    /// The details to update.
    pub details: Option<&'a Stored>,
    /// Another table that has the name, and its details.
    holder: Option<(&'a Expanded, Option<&'a Stored>)>,
    /// Without ids, a rename may find details under the new name: a pointer, or those of a twin.
    leftover: Option<&'a Stored>,
    /// A second entity that an earlier or later change made for the same table.
    twin: Option<&'a Expanded>,
}

impl<'a> Place<'a> {
    pub fn new(target: &Target, step: &Step<Table>, found: &Found<'a>) -> Self {
        let details = found.details.or(found.newest_details);
        let leftover = found.newest_details.filter(|newest| Some(*newest) != details);
        let twin = found.newest_table.filter(|it| leftover.is_some() && Some(*it) != found.own);
        let mut name = found.name_for(&step.change.identity, target.names());
        let mut holder = found.holder.filter(|it| Some(*it) != twin && it.entity.name == name);
        if holder.and(found.holder_details).is_some_and(|theirs| step.is_older_than(theirs)) {
            // The name has passed to another table since, so this one's next change is on its way.
            (name, holder) = (target.names().spare(&name, step.at), None);
        }
        Self { name, details, holder: holder.map(|it| (it, found.holder_details)), leftover, twin }
    }

    /// Whether a table that a hook has published has the name.
    pub fn is_taken(&self) -> bool {
        matches!(self.holder, Some((_, Some(_))))
    }

    /// Frees every name that the plan needs.
    pub fn clear(
        &self,
        target: &Target,
        plan: &TablePlan,
        at: Micros,
        displaced: &mut Vec<TableRef>,
    ) -> Attempt<()> {
        if let Some((holder, details)) = self.holder {
            move_aside(target, holder, details, at, displaced)?;
        }
        partitions::drop_all(target, self.leftover)?;
        let unwanted = plan.unwanted().chain(self.twin.map(|it| &it.entity)).chain(self.leftover);
        target.delete(&unwanted.map(|entity| entity.id.clone()).collect::<Vec<_>>())
    }
}

/// Frees the name of a table whose drop or rename is late or lost. It keeps its tags under a spare
/// name until it is known which.
fn move_aside(
    target: &Target,
    holder: &Expanded,
    details: Option<&Stored>,
    at: Micros,
    displaced: &mut Vec<TableRef>,
) -> Attempt<()> {
    let name = target.names().spare(&holder.entity.name, at);
    let created = holder.entity.created();
    let identity = target.names().identity(&name, details.map(|it| it.name.as_str()), created);
    displaced.push(identity);
    partitions::carry(target, details, &name, None)?;
    let table = Entity::renaming(types::TABLE, &holder.entity, &name, &["name"]);
    let mut entities = Vec::new();
    for relationship in TABLE_PARTS {
        entities.extend(holder.parts_at(relationship).into_iter().map(|part| {
            let entity = if part.kind == types::STORAGE {
                Entity::renaming(
                    types::STORAGE,
                    part,
                    target.names().storage(&name),
                    &["compressed"],
                )
            } else {
                let name = target.names().column(&name, part.text("name"));
                Entity::renaming(types::COLUMN, part, name, &["name", "type"])
            };
            entity.link(End::Parent(relationship), [table.reference()])
        }));
    }
    entities.extend(details.map(|details| {
        Entity::renaming(types::TABLE_DETAILS, details, &details.name, &["name"])
            .set("tableName", name.as_str())
    }));
    let end = End::Parent(&types::DATABASE_TABLES);
    let database = holder.linked(end).iter().map(|id| Reference::Id(types::DATABASE, id.clone()));
    entities.insert(0, table.link(end, database));
    target.write(entities)
}
