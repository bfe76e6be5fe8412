//! Tables that were created, altered, renamed or dropped.

use std::collections::BTreeSet;

use super::entities::TablePlan;
use super::lookup::{ByName, Found, details_id, is_dropped};
use super::place::Place;
use super::{Outcome, Step, Target, partitions, writing};
use crate::change::{Before, Change};
use crate::graph::types::{self, End};
use crate::graph::{Attempt, Entity, Expanded, Id, Stored};
use crate::hive::{Column, Table, TableRef};
use crate::lineage;
use crate::names::local_name;
use crate::settings::Treatment;

/// Hive 3.1's and Hive 4's names for `ALTER TABLE ... CHANGE COLUMN`.
const RENAME_COLUMN: [&str; 2] = ["RENAMECOLUMN", "RENAME_COLUMN"];

const COLUMN_CHANGE: &str = "an earlier change to its columns";

/// Collects the writes of a wave, so that it takes few requests.
struct Wave<'a> {
    target: &'a Target<'a>,
    displaced: &'a mut Vec<TableRef>,
    databases: ByName<Stored>,
    entities: Vec<Entity>,
    /// The parts and details of each new table, if the wave is large. They link only to that table.
    fillings: Option<Vec<Vec<Entity>>>,
    /// Written last, because they take names that the other writes free.
    pointers: Vec<Entity>,
    deletions: Vec<Id>,
}

pub(super) fn apply(
    target: &Target,
    steps: &[Step<Change>],
    displaced: &mut Vec<TableRef>,
) -> Attempt<Vec<Outcome>> {
    let is_kept = |table: &&TableRef| {
        target.settings.treatment(&target.names().table(table)) != Treatment::Ignore
    };
    let identities: Vec<Vec<_>> = steps
        .iter()
        .map(|step| step.change.tables().into_iter().filter(is_kept).collect())
        .collect();
    let tables = identities.concat();
    let around = target.look_around(&tables)?;
    let found: Vec<_> = identities.iter().map(|identities| around.find(identities)).collect();
    // The table that holds a name may be another of this wave.
    if steps.len() > 1 && found.iter().any(|found| found.holder.is_some()) {
        let each = steps.chunks(1).map(|step| apply(target, step, displaced));
        return Ok(each.collect::<Attempt<Vec<_>>>()?.concat());
    }
    let databases = tables.iter().map(|table| target.names().database(&table.database_name()));
    let mut wave = Wave {
        target,
        displaced,
        databases: target.find(types::DATABASE, databases)?,
        entities: Vec::new(),
        fillings: (steps.len() >= 2 * writing::WRITERS).then(Vec::new),
        pointers: Vec::new(),
        deletions: Vec::new(),
    };
    let mut outcomes = Vec::new();
    for ((step, identities), found) in steps.iter().zip(&identities).zip(&found) {
        outcomes.push(match (step.change, identities.first()) {
            (_, None) => Outcome::Done,
            _ if found.has_changed_since(step.at) => Outcome::Done,
            (Change::Table { table, before }, _) if is_kept(&&table.identity) => {
                let before = before.as_ref().filter(|before| is_kept(&&before.identity));
                wave.put(&step.with(table.as_ref()), before, found)?
            }
            // A rename to an ignored name is a drop too.
            (_, Some(table)) => wave.drop(&step.with(*table), found)?,
        });
    }
    target.write(wave.entities)?;
    writing::side_by_side(target.graph, wave.fillings.unwrap_or_default())?;
    target.write(wave.pointers)?;
    target.delete(&wave.deletions)?;
    Ok(outcomes)
}

impl Wave<'_> {
    fn put(
        &mut self,
        step: &Step<Table>,
        before: Option<&Before>,
        found: &Found,
    ) -> Attempt<Outcome> {
        let (target, table) = (self.target, step.change);
        // A write that races with a drop takes the drop's time off the details.
        if before.is_some() && !step.repair && is_deleted(target, found)? {
            return Ok(Outcome::Done);
        }
        let renamed =
            before.filter(|_| !step.repair).and_then(|before| renamed_column(before, table));
        let place = Place::new(target, step, found);
        let mut plan = target.plan(table, &place.name, found.own, renamed);
        let gap = missing_predecessor(target, step, before, found, &plan)
            .or((place.is_taken() && !step.repair).then_some("another table to give up the name"));
        // A change that this one overtakes is sure to come, so there is no giving up on it.
        let overdue = step.overdue && !(step.overtakes && gap == Some(COLUMN_CHANGE));
        if let Some(outcome) = gap.and_then(|it| Step { overdue, ..*step }.wait_for(it)) {
            return Ok(outcome);
        }
        if !self.ensure_database(step)? {
            return Ok(Outcome::Done);
        }
        place.clear(target, &plan, step.at, self.displaced)?;

        if let Some(own) = found.own.filter(|own| own.entity.name != place.name) {
            let moved =
                before.and_then(|it| it.location.as_deref().zip(table.storage.location.as_deref()));
            partitions::carry(target, found.details, &place.name, moved)?;
            plan.table = plan.table.set("aliases", vec![own.entity.text("name")]);
        }
        // Without ids, only the pointer stops the changes that this one overtakes.
        if let Some(before) = before.filter(|it| it.is_renamed_to(table))
            && (found.own.is_some() || step.overtakes && table.identity.id.is_none())
        {
            self.pointers.push(self.left_behind(step, &before.identity.without_id(), found.own));
        }
        self.add(step, found.own, &place, plan)?;
        Ok(Outcome::Done)
    }

    /// Adds what differs of the table, its parts and its details.
    fn add(
        &mut self,
        step: &Step<Table>,
        own: Option<&Expanded>,
        place: &Place,
        plan: TablePlan,
    ) -> Attempt<()> {
        let (target, table, reference) = (self.target, step.change, plan.table.reference());
        let mut changes = plan.into_changes();
        if own.is_some_and(|own| own.entity.name != place.name) {
            target.clear_names(types::COLUMN, changes.iter())?;
        }
        let is_new = own.is_none() && place.details.is_none();
        let mut filling = changes.split_off(if is_new { 1 } else { changes.len() });
        self.entities.extend(changes);

        let is_linked = own.and_then(details_id).is_some();
        // The stock hook's process for a table that it saw filled has the same name.
        let processes = End::Parent(&types::PROCESS_OUTPUTS);
        if !is_linked && own.is_none_or(|own| own.linked(processes).is_empty()) {
            let process = lineage::of_external_table(target.settings, table, reference.clone());
            self.entities.extend(process);
        }
        // The details come last, so that they vouch for the rest.
        let mut details = target
            .table_details(table)
            .set("tableName", place.name.as_str())
            .set("changedAt", step.at)
            .updating(place.details);
        if place.details.is_some_and(|it| !is_dropped(it)) {
            // Or it would undo a drop that another host has published since they were read.
            details.attributes.remove("dropped");
        }
        if details.differs_from(place.details) || !is_linked {
            filling.push(details.link(End::Parent(&types::DETAILS_OF_TABLE), [reference]));
        }
        match &mut self.fillings {
            Some(fillings) if is_new => fillings.push(filling),
            _ => self.entities.extend(filling),
        }
        Ok(())
    }

    fn drop(&mut self, step: &Step<TableRef>, found: &Found) -> Attempt<Outcome> {
        let (target, table) = (self.target, step.change);
        if let Some(left) = found.newest_details.filter(|details| is_dropped(details)) {
            // Only the last step of this very drop can be left to do.
            let id = left.text("tableGuid");
            if left.number("changedAt") == step.at && !id.is_empty() {
                self.deletions.push(id.to_owned());
            }
            if found.own.is_none() || !step.repair {
                return Ok(Outcome::Done);
            }
        }
        if found.own.is_none()
            && found.details.is_none()
            && let Some(outcome) = step.wait_for("the table to be created")
        {
            return Ok(outcome);
        }
        partitions::drop_all(target, found.details.or(found.newest_details))?;
        self.entities.push(self.left_behind(step, table, found.own));
        if let Some(own) = found.own {
            self.entities.push(self.left_behind(step, &table.without_id(), Some(own)));
            self.deletions.push(own.entity.id.clone());
        }
        Ok(Outcome::Done)
    }

    /// For late changes, and for lineage, which may know the table only by its name.
    fn left_behind<T>(
        &self,
        step: &Step<T>,
        identity: &TableRef,
        own: Option<&Expanded>,
    ) -> Entity {
        Entity::new(types::TABLE_DETAILS, self.target.names().details(identity))
            .set("name", local_name(identity))
            .set("dropped", true)
            .set("changedAt", step.at)
            .set("tableGuid", own.map(|own| own.entity.id.as_str()))
    }

    /// False if the database was dropped after this change.
    fn ensure_database(&mut self, step: &Step<Table>) -> Attempt<bool> {
        let database = self.target.bare_database(&step.change.identity.database_name());
        if self.databases.get(&database.name).is_some() {
            return Ok(true);
        }
        let details = self.target.find(types::DATABASE_DETAILS, [database.name.clone()])?;
        if details.get(&database.name).is_some_and(|it| is_dropped(it) && step.is_older_than(it)) {
            return Ok(false);
        }
        self.entities.push(database);
        Ok(true)
    }
}

/// Whether a drop has deleted the table's entity.
fn is_deleted(target: &Target, found: &Found) -> Attempt<bool> {
    match (found.own, found.details, found.newest_details) {
        (None, None, Some(left)) => Ok(target.deleted_table(left)?.is_some()),
        _ => Ok(false),
    }
}

/// An earlier change, which another host may still send. Going ahead of a column's rename would
/// lose the column's tags.
fn missing_predecessor(
    target: &Target,
    step: &Step<Table>,
    before: Option<&Before>,
    found: &Found,
    plan: &TablePlan,
) -> Option<&'static str> {
    let Some(own) = found.own else {
        return (before.is_some() && !step.repair).then_some("the table to be created");
    };
    details_id(own)?;
    let before = before.filter(|_| !step.repair);
    let old_names = before.map(|it| names(it.columns.iter().chain(&it.partition_keys)));
    let is_explained = |part: &Stored| {
        part.kind != types::COLUMN
            || old_names.as_ref().is_some_and(|it| it.contains(part.text("name")))
    };
    if !plan.unwanted().all(is_explained) {
        return Some(COLUMN_CHANGE);
    }
    let has_other_name = target.names().proper(&own.entity.name) == own.entity.name
        && before.is_some_and(|before| {
            ![&plan.table.name, &target.names().table(&before.identity)].contains(&&own.entity.name)
        });
    has_other_name.then_some("an earlier rename of the table")
}

/// The old and the new name, if the change renames a column rather than replacing it.
fn renamed_column<'a>(before: &'a Before, table: &'a Table) -> Option<(&'a str, &'a str)> {
    let only_in = |columns: &'a [Column], others: &[Column]| {
        let others = names(others);
        let mut lone =
            columns.iter().enumerate().filter(|(_, it)| !others.contains(&it.name.to_lowercase()));
        lone.next().filter(|_| lone.next().is_none())
    };
    let (old_place, old) = only_in(&before.columns, &table.columns)?;
    let (new_place, new) = only_in(&table.columns, &before.columns)?;
    let is_rename = match before.operation.as_deref() {
        Some(operation) => RENAME_COLUMN.contains(&operation),
        // Other clients do not say, so nothing but the name may differ.
        None => {
            (old_place, &old.hive_type, &old.comment) == (new_place, &new.hive_type, &new.comment)
        }
    };
    is_rename.then_some((&old.name, &new.name))
}

fn names<'a>(columns: impl IntoIterator<Item = &'a Column>) -> BTreeSet<String> {
    columns.into_iter().map(|column| column.name.to_lowercase()).collect()
}
