//! Hive names a view or table that a statement has just created, but not its id or time of
//! creation. The name may have passed on since, so the time of the statement decides.

use std::borrow::Cow;

use super::query::{Object, Query};
use crate::clock::millis;
use crate::follow::lookup::{details_id, is_dropped};
use crate::follow::{Step, Target};
use crate::graph::{Attempt, types};
use crate::hive::TableRef;

/// How far the clocks of HiveServer2 and the metastore may differ before lineage is delayed.
const SKEW_SECONDS: i64 = 2;
/// A long statement creates its table near its end.
const WINDOW_SECONDS: i64 = 60;
/// A time of creation that no table has.
const NOT_YET: i64 = -1;

/// The statement with every table identified, as far as the graph has them.
pub(super) fn tables_of<'a>(target: &Target, step: &Step<'a, Query>) -> Attempt<Cow<'a, Query>> {
    let mut query = Cow::Borrowed(step.change);
    if !step.change.has_lineage() {
        return Ok(query);
    }
    for vague in step.change.tables().into_iter().filter(|table| table.created == 0) {
        let identified = identify(target, step, vague)?;
        let Query { inputs, outputs, .. } = query.to_mut();
        let objects = inputs.iter_mut().map(|input| &mut input.object);
        for object in objects.chain(outputs.iter_mut().map(|output| &mut output.object)) {
            if object.table() == Some(vague) {
                *object = Object::Table(identified.clone());
            }
        }
    }
    Ok(query)
}

fn identify(target: &Target, step: &Step<Query>, table: &TableRef) -> Attempt<TableRef> {
    let (query, names) = (step.change, target.names());
    let ended = query.ended / 1000;
    let began = (query.started / 1000).clamp(ended - WINDOW_SECONDS, ended);
    let distance = |table: &TableRef| (began - table.created).max(table.created - ended).max(0);
    let created_at = |created| TableRef { created, ..table.without_id() };

    // A table that is dropped or renamed leaves details under its name and time of creation.
    let window: Vec<_> = (began - SKEW_SECONDS..=ended + SKEW_SECONDS).map(created_at).collect();
    let left =
        target.find(types::TABLE_DETAILS, window.iter().map(|table| names.details(table)))?;
    let departed = window.into_iter().filter(|table| {
        let details = left.get(&names.details(table)).filter(|details| is_dropped(details));
        details.is_some_and(|details| millis(details.number("changedAt")) >= query.started)
    });

    let mut holder = None;
    if let Some(Some(live)) = target.graph.expand(types::TABLE, &[names.table(table)])?.pop() {
        let details = details_id(&live).map(|id| target.get(id)).transpose()?.flatten();
        let details = details.as_ref().map(|details| details.name.as_str());
        let id = names.identity(&live.entity.name, details, 0).id;
        holder = Some(TableRef { id, ..created_at(live.entity.created()) });
    }
    let may_be_older = !query.starts_with(&["create"])
        || query.starts_with(&["create", "or"])
        || query.is_conditional_view();
    let holder = holder.filter(|holder| {
        distance(holder) <= SKEW_SECONDS || may_be_older && holder.created < began || step.overdue
    });
    Ok(departed.chain(holder).min_by_key(distance).unwrap_or_else(|| created_at(NOT_YET)))
}
