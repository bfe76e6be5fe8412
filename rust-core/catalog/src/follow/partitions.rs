//! Partitions that were added, altered or dropped, and those that follow their table.

use super::lookup::is_dropped;
use super::{BATCH, Outcome, Step, Target};
use crate::change::Change;
use crate::graph::types::{self, End};
use crate::graph::{Attempt, Entity, Id, Reference, Stored};
use crate::settings::Treatment;

pub(super) fn apply(target: &Target, steps: &[Step<Change>]) -> Attempt<Vec<Outcome>> {
    let (outcomes, ready) = with_details(target, steps)?;
    // Each partition's name in the graph, what it becomes, and the name that it had.
    let mut wanted: Vec<(String, Option<Entity>, Option<String>)> = Vec::new();
    for (step, details) in &ready {
        let table = details.text("tableName");
        let qualified = |name: &String| target.names().partition(table, name);
        match step.change {
            _ if target.settings.treatment(table) != Treatment::Keep => {}
            Change::Partitions { partitions, .. } => wanted.extend(partitions.iter().map(|it| {
                let entity = attached(target.partition(table, it), details);
                (entity.name.clone(), Some(entity), it.previous_name.as_ref().map(qualified))
            })),
            Change::DropPartitions { names, .. } => {
                wanted.extend(names.iter().map(|name| (qualified(name), None, None)));
            }
            _ => {}
        }
    }
    for batch in wanted.chunks(BATCH) {
        let names = batch.iter().flat_map(|(name, _, previous)| previous.iter().chain([name]));
        let stored = target.find(types::PARTITION, names.cloned())?;
        let (mut entities, mut deletions) = (Vec::new(), Vec::new());
        for (name, entity, previous) in batch {
            let present = stored.get(name);
            let renamed = previous.as_ref().filter(|it| *it != name).and_then(|it| stored.get(it));
            if entity.is_none() || renamed.is_some() {
                deletions.extend(present.map(|present| present.id.clone()));
            }
            let old = renamed.or(present);
            entities.extend(
                entity.iter().filter(|it| it.differs_from(old)).map(|it| it.clone().updating(old)),
            );
        }
        target.delete(&deletions)?;
        target.write(entities)?;
    }
    Ok(outcomes)
}

/// Each step beside its table's details.
type Ready<'a> = Vec<(&'a Step<'a, Change>, Stored)>;

/// The outcome of each step, and the steps whose table is in the graph. One whose table never
/// comes is passed over: the comparison that follows brings in the table as it is.
pub(super) fn with_details<'a>(
    target: &Target,
    steps: &'a [Step<Change>],
) -> Attempt<(Vec<Outcome>, Ready<'a>)> {
    let tables: Vec<_> = steps.iter().flat_map(|step| step.change.tables()).collect();
    let (mut outcomes, mut ready) = (Vec::new(), Vec::new());
    for ((step, table), details) in steps.iter().zip(&tables).zip(target.details(&tables)?) {
        let ignored = target.settings.treatment(&target.names().table(table)) == Treatment::Ignore;
        let missing = details.is_none() && !ignored;
        outcomes.push(step.wait_for("its table").filter(|_| missing).unwrap_or(Outcome::Done));
        ready.extend(details.filter(|details| !is_dropped(details)).map(|details| (step, details)));
    }
    Ok((outcomes, ready))
}

/// Gives a table's partitions its new name. `moved` is the table's old and new location: Hive
/// moves the partitions that lie under it.
pub(super) fn carry(
    target: &Target,
    details: Option<&Stored>,
    table: &str,
    moved: Option<(&str, &str)>,
) -> Attempt<()> {
    let Some(details) = details else { return Ok(()) };
    for batch in ids(target, details)?.chunks(BATCH) {
        let stored = target.graph.get(batch)?.into_iter().flatten();
        let behind = stored.filter(|partition| partition.text("tableName") != table);
        let carried = behind.map(|partition| {
            let name = target.names().partition(table, partition.text("name"));
            let location = moved.and_then(|(from, to)| {
                let rest = partition.text("location").strip_prefix(from)?;
                rest.starts_with('/').then(|| format!("{to}{rest}"))
            });
            let entity =
                Entity::renaming(types::PARTITION, &partition, name, &["name", "location"]);
            let entity = entity.set("tableName", table);
            location.into_iter().fold(entity, |entity, location| entity.set("location", location))
        });
        let carried: Vec<_> = carried.collect();
        target.clear_names(types::PARTITION, carried.iter())?;
        target.write(carried)?;
    }
    Ok(())
}

pub(super) fn drop_all(target: &Target, details: Option<&Stored>) -> Attempt<()> {
    details.map_or(Ok(()), |details| target.delete(&ids(target, details)?))
}

fn ids(target: &Target, details: &Stored) -> Attempt<Vec<Id>> {
    let related = target.graph.related(&details.id, End::Children(&types::TABLE_PARTITIONS))?;
    Ok(related.into_iter().map(|(id, _)| id).collect())
}

fn attached(partition: Entity, details: &Stored) -> Entity {
    let details = Reference::Id(types::TABLE_DETAILS, details.id.clone());
    partition.link(End::Parent(&types::TABLE_PARTITIONS), [details])
}
