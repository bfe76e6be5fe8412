//! When a table's data was last written, and how often it has been read.

use std::collections::BTreeMap;

use super::partitions::with_details;
use super::{Outcome, Step, Target};
use crate::change::Change;
use crate::clock::millis;
use crate::graph::types::{self, End};
use crate::graph::{Attempt, Entity, Reference, Stored};
use crate::settings::Treatment;

pub(super) fn note_writes(target: &Target, steps: &[Step<Change>]) -> Attempt<Vec<Outcome>> {
    let (outcomes, ready) = with_details(target, steps)?;
    let mut entities = Vec::new();
    for (step, details) in &ready {
        let Change::Write { kind, partitions, .. } = step.change else { continue };
        let table = details.text("tableName");
        let names: Vec<_> =
            partitions.iter().map(|it| target.names().partition(table, it)).collect();
        let partitions = target.graph.find(types::PARTITION, &names)?;
        let written = partitions.iter().flatten().map(|partition| (types::PARTITION, partition));
        for (entity_kind, stored) in written.chain([(types::TABLE_DETAILS, details)]) {
            let entity = Entity::renaming(entity_kind, stored, &stored.name, &["name"])
                .set("lastWriteTime", millis(step.at))
                .set("lastWriteKind", kind.name());
            if stored.number("lastWriteTime") <= millis(step.at)
                && entity.differs_from(Some(stored))
            {
                entities.push(entity);
            }
        }
    }
    target.write(entities)?;
    Ok(outcomes)
}

/// Each log has a counter of its own on each table, so that no two hosts write to one entity.
/// The counter notes the last change that it has counted, so that none is counted twice.
pub(super) fn count_reads(target: &Target, steps: &[Step<Change>]) -> Attempt<Vec<Outcome>> {
    let tables: Vec<_> = steps.iter().flat_map(|step| step.change.tables()).collect();
    let around = target.look_around(&tables)?;
    let mut counters: BTreeMap<String, Entity> = BTreeMap::new();
    let mut outcomes = Vec::new();
    for (step, table) in steps.iter().zip(&tables) {
        let found = around.find(&[table]);
        let ignored = target.settings.treatment(&target.names().table(table)) == Treatment::Ignore;
        let missing = found.own.is_none() && found.newest_details.is_none() && !ignored;
        outcomes.push(step.wait_for("its table").filter(|_| missing).unwrap_or(Outcome::Done));
        let Some(own) = found.own.filter(|_| !ignored) else { continue };

        let name = format!("{}:{}{}", own.entity.id, target.log, target.names().suffix());
        let stored = own.parts.iter().find(|part| part.name == name);
        let number = |attribute| stored.map_or(0, |stored: &Stored| stored.number(attribute));
        if step.sequence <= number("lastSequence") {
            continue;
        }
        let counted =
            counters.get(&name).and_then(|counter| counter.attributes["readCount"].as_i64());
        let table = Reference::Id(types::TABLE, own.entity.id.clone());
        let counter = Entity::new(types::READS, &name)
            .set("name", target.host)
            .set("readCount", counted.unwrap_or(number("readCount")) + 1)
            .set("lastReadTime", millis(step.at))
            .set("lastSequence", step.sequence)
            .link(End::Parent(&types::TABLE_READS), [table]);
        counters.insert(name, counter);
    }
    target.write(counters.into_values().collect())?;
    Ok(outcomes)
}
