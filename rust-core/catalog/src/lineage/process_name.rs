//! The stock hook's names for processes, so that we update those that it made.

use std::collections::HashSet;

use xxhash_rust::xxh3::xxh3_128;

use super::paths;
use super::query::{Object, Output, Query};
use crate::hive::TableRef;
use crate::settings::Settings;

/// Atlas's index takes no term of 32 KiB, and the names of a process's parts are longer still.
const MAX_BYTES: usize = 30_000;

/// The process that made a table, a view or an external table. `created` is in milliseconds.
pub(super) fn of_creation(table: &str, created: i64) -> String {
    format!("{table}:{created}")
}

/// Any other process, such as `QUERY:a.src@ns:1700000000000->:INSERT:a.dst@ns:1700000100000`.
pub(super) fn of_statement(
    settings: &Settings,
    query: &Query,
    created: impl Fn(&TableRef) -> i64,
) -> String {
    let without_paths = match query.operation.as_str() {
        "LOAD" | "IMPORT" => query.outputs.iter().any(|output| !output.partitions.is_empty()),
        "EXPORT" => query.inputs.iter().any(|input| input.partitioned),
        operation => operation == "QUERY",
    };
    let side = |mut items: Vec<(String, &Object, Option<&str>)>| {
        items.retain(|(_, object, _)| !without_paths || object.path().is_none());
        items.sort_by(|left, right| left.0.cmp(&right.0));
        let mut seen = HashSet::new();
        let mut text = String::new();
        for (_, object, write_type) in items {
            let item = item(settings, object, &created);
            if seen.insert(item.clone()) {
                text.extend(write_type.into_iter().chain([item.as_str()]).flat_map(|p| [":", p]));
            }
        }
        text
    };
    let inputs = query.inputs.iter().map(|input| (hive_name(&input.object), &input.object, None));
    let outputs = query.outputs.iter().map(|output| {
        let is_named = query.operation == "QUERY" && output.changes_rows();
        (first_hive_name(output), &output.object, is_named.then_some(output.kind.as_str()))
    });
    bounded(format!("{}{}->{}", query.operation, side(inputs.collect()), side(outputs.collect())))
}

fn item(settings: &Settings, object: &Object, created: impl Fn(&TableRef) -> i64) -> String {
    let name = match object {
        Object::Table(table) => format!("{}:{}", settings.namespace.table(table), created(table)),
        Object::Database(database) => settings.namespace.database(database),
        Object::Path(path) => paths::plain_name(settings, path),
    };
    name.to_lowercase().replace('/', "")
}

/// What each side is sorted by.
fn hive_name(object: &Object) -> String {
    let name = match object {
        Object::Table(table) => format!("{}@{}", table.database, table.name),
        Object::Database(database) => format!("database:{}", database.name),
        Object::Path(path) => path.clone(),
    };
    name.to_lowercase()
}

fn first_hive_name(output: &Output) -> String {
    let name = hive_name(&output.object);
    match output.partitions.iter().map(|partition| partition.to_lowercase()).min() {
        Some(partition) if !output.whole => format!("{name}@{partition}"),
        _ => name,
    }
}

fn bounded(name: String) -> String {
    if name.len() <= MAX_BYTES {
        return name;
    }
    format!("{}#{:032x}", &name[..name.floor_char_boundary(MAX_BYTES)], xxh3_128(name.as_bytes()))
}
