//! Processes, executions, writes and DDL statements, with the stock hook's attributes.

use std::collections::{BTreeMap, BTreeSet};

use super::query::{Action, Output, Query};
use crate::graph::types::{self, End, Relationship};
use crate::graph::{Entity, Reference};
use crate::names::local_name;
use crate::settings::Settings;

const NO_PLAN: &str = "Not Supported";

/// A process, or the lineage of a column, from `inputs` to `outputs`.
pub(super) fn flow(
    kind: &'static str,
    name: &str,
    inputs: Vec<Reference>,
    outputs: Vec<Reference>,
) -> Entity {
    named(kind, name)
        .link(End::Children(&types::PROCESS_INPUTS), inputs)
        .link(End::Children(&types::PROCESS_OUTPUTS), outputs)
}

pub(super) fn process(
    settings: &Settings,
    query: &Query,
    name: &str,
    inputs: Vec<Reference>,
    outputs: Vec<Reference>,
) -> Entity {
    let process = with_run(flow(types::PROCESS, name, inputs, outputs), query)
        .set("operationType", query.operation.as_str())
        .set("clusterName", settings.namespace.0.as_str());
    let process = match query.text.as_str() {
        "" => process,
        text => process.set("recentQueries", [text.to_lowercase()]),
    };
    if settings.populate_deprecated_attributes {
        return process;
    }
    // These are mandatory, but belong to each execution.
    process.set("userName", "").set("queryText", "").set("queryId", "")
}

/// The execution, then what it wrote to each table.
pub(super) fn execution<'a>(
    settings: &Settings,
    query: &Query,
    process: &Entity,
    targets: impl Iterator<Item = &'a Output>,
) -> Vec<Entity> {
    let name = format!("{}:{}:{}", process.name, query.started, query.ended);
    let execution = with_run(named(types::EXECUTION, &name), query)
        .set("hostName", query.host.as_str())
        .link(End::Parent(&types::PROCESS_EXECUTIONS), [process.reference()]);

    let mut written: BTreeMap<_, (BTreeSet<&str>, BTreeSet<&str>)> = BTreeMap::new();
    for output in targets {
        if let (Some(table), Some(kind)) = (output.object.table(), write_type(query, output)) {
            let names = (local_name(table), settings.namespace.table(table));
            let (kinds, partitions) = written.entry(names).or_default();
            kinds.insert(kind);
            partitions.extend(output.partitions.iter().map(String::as_str));
        }
    }
    let reference = execution.reference();
    let writes = written.into_iter().map(|((label, table), (kinds, partitions))| {
        Entity::new(types::WRITE, format!("{name}:{label}"))
            .set("name", label)
            .set("tableName", table)
            .set("writeType", Vec::from_iter(kinds).join(","))
            .set("partitionNames", Vec::from_iter(partitions))
            .link(End::Parent(&types::EXECUTION_WRITES), [reference.clone()])
    });
    [execution].into_iter().chain(writes).collect()
}

/// The statement as part of the history of a table or database, which is named `owner_name`.
pub(super) fn ddl(
    query: &Query,
    history: &'static Relationship,
    owner_name: &str,
    owner: Reference,
) -> Entity {
    Entity::new(history.child.0, format!("{owner_name}:{}", query.started))
        .set("serviceType", "hive")
        .set("execTime", query.started)
        .set("queryText", query.text.as_str())
        .set("userName", query.user.as_str())
        .link(End::Parent(history), [owner])
}

fn write_type<'a>(query: &Query, output: &'a Output) -> Option<&'a str> {
    match query.action() {
        Action::CreateAndFill => Some("CREATE"),
        // Hive 4 runs these as a delete and an insert, and Hive 3.1 does not.
        Action::Run if query.starts_with(&["update"]) => Some("UPDATE"),
        Action::Run if query.starts_with(&["merge"]) => Some("MERGE"),
        Action::Run | Action::Load if output.changes_rows() => Some(&output.kind),
        // IMPORT, which Hive lists by the lock that it takes.
        Action::Load => Some("INSERT"),
        _ => None,
    }
}

fn named(kind: &'static str, name: &str) -> Entity {
    Entity::new(kind, name).set("name", name)
}

fn with_run(entity: Entity, query: &Query) -> Entity {
    entity
        .set("startTime", query.started)
        .set("endTime", query.ended)
        .set("userName", query.user.as_str())
        .set("queryText", query.text.to_lowercase())
        .set("queryId", query.id.as_str())
        .set("queryPlan", NO_PLAN)
}
