//! Databases that were created, altered or dropped.

use super::{Outcome, Step, Target};
use crate::change::Change;
use crate::graph::{Attempt, types};
use crate::lineage;

pub(super) fn apply(target: &Target, step: &Step<Change>) -> Attempt<Outcome> {
    let (name, database) = match step.change {
        Change::Database { database } => (&database.name, Some(database)),
        Change::DropDatabase { database } => (database, None),
        _ => return Ok(Outcome::Done),
    };
    let qualified = target.names().database(name);
    if target.settings.ignores(&qualified) {
        return Ok(Outcome::Done);
    }
    let find = |kind| target.graph.find(kind, std::slice::from_ref(&qualified));
    let old_details = find(types::DATABASE_DETAILS)?.pop().flatten();
    if old_details.as_ref().is_some_and(|details| step.is_older_than(details)) {
        return Ok(Outcome::Done);
    }
    let stored = find(types::DATABASE)?.pop().flatten();
    let details =
        target.database_details(name).set("changedAt", step.at).set("dropped", database.is_none());
    let entity = database.map(|database| target.database(database));
    let changed = entity.filter(|entity| entity.differs_from(stored.as_ref()));
    let changed = changed.map(|entity| lineage::with_location(target.settings, entity));
    let details = Some(details).filter(|details| details.differs_from(old_details.as_ref()));
    target.write(changed.into_iter().flatten().chain(details).collect())?;
    if let (None, Some(stored)) = (database, stored) {
        target.delete(&[stored.id])?;
    }
    Ok(Outcome::Done)
}
