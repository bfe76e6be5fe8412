//! Lineage that the metastore alone can tell: from where a table's data is kept to the table.

use super::paths::{Directory, holding};
use super::query::Query;
use super::{entities, process_name};
use crate::graph::types::{End, Relationship};
use crate::graph::{Entity, Reference};
use crate::hive::Table;
use crate::settings::Settings;

const HBASE_HANDLER: &str = "org.apache.hadoop.hive.hbase.HBaseStorageHandler";

static HBASE_TABLES: Relationship =
    holding("hbase_table_namespace", ("hbase_namespace", "tables"), ("hbase_table", "namespace"));

/// The process from an external table's location, or its HBase table, to the table. It comes
/// last, after the entities of that source. Any other table gives nothing.
///
/// Write it only with a new table: CREATE TABLE AS SELECT has a process of the same name, which
/// then replaces this one.
pub(crate) fn of_external_table(
    settings: &Settings,
    table: &Table,
    entity: Reference,
) -> Vec<Entity> {
    let Some((mut all, source)) = source(settings, table) else {
        return Vec::new();
    };
    let created = table.identity.created * 1000;
    let name = process_name::of_creation(&settings.namespace.table(&table.identity), created);
    let creation = Query {
        operation: "CREATETABLE".to_owned(),
        started: created,
        ended: created,
        ..Query::default()
    };
    all.push(entities::process(settings, &creation, &name, vec![source], vec![entity]));
    all
}

fn source(settings: &Settings, table: &Table) -> Option<(Vec<Entity>, Reference)> {
    let parameter = |key| table.parameters.get(key).map(String::as_str);
    if table.kind != "EXTERNAL_TABLE" {
        None
    } else if parameter("storage_handler") == Some(HBASE_HANDLER) {
        Some(hbase_table(settings, parameter("hbase.table.name")?))
    } else {
        let location = table.storage.location.as_deref().filter(|l| !l.is_empty())?;
        Directory::new(settings, location).map(|found| (found.entities, found.reference))
    }
}

fn hbase_table(settings: &Settings, name: &str) -> (Vec<Entity>, Reference) {
    let (space, name) = name.split_once(':').unwrap_or(("default", name));
    let qualified = |local: &str| local.to_lowercase() + &settings.namespace.suffix();
    let namespace = Entity::new("hbase_namespace", qualified(space))
        .set("name", space)
        .set("clusterName", settings.namespace.0.as_str());
    let table = Entity::new("hbase_table", qualified(&format!("{space}:{name}")))
        .set("name", name)
        .set("uri", name)
        .link(End::Parent(&HBASE_TABLES), [namespace.reference()]);
    let reference = table.reference();
    (vec![namespace, table], reference)
}
