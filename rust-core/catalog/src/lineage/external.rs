//! Lineage that the metastore alone can tell: where the data of a table or database is kept.

use super::paths::Directory;
use super::query::Query;
use super::{entities, process_name};
use crate::graph::types::{Category, DATABASE, End, Relationship};
use crate::graph::{Entity, Reference};
use crate::hive::Table;
use crate::settings::Settings;

const HBASE_HANDLER: &str = "org.apache.hadoop.hive.hbase.HBaseStorageHandler";

static HBASE_TABLES: Relationship = Relationship::owning(
    "hbase_table_namespace",
    ("hbase_namespace", "tables"),
    ("hbase_table", "namespace"),
);

static DATABASE_LOCATION: Relationship = Relationship::one_to_one(
    "hive_db_location",
    Category::Association,
    (DATABASE, "locationPath"),
    ("Path", "hiveDb"),
);
/// The subtypes of `Path`. A bucket is none.
const PATH_KINDS: &[&str] = &[
    "adls_gen2_directory",
    "aws_s3_pseudo_dir",
    "aws_s3_v2_directory",
    "gcp_storage_virtual_directory",
    "hdfs_path",
];

/// The entities of a database's directory, and then the database with a link to it.
pub(crate) fn with_location(settings: &Settings, database: Entity) -> Vec<Entity> {
    let location = database.attributes.get("location").and_then(|location| location.as_str());
    let directory = location.and_then(|location| Directory::new(settings, location));
    let is_path = |found: &Directory| {
        found.entities.last().is_some_and(|last| PATH_KINDS.contains(&last.kind))
    };
    let (mut all, link) = directory
        .filter(is_path)
        .map(|found| (found.entities, Some(found.reference)))
        .unwrap_or_default();
    all.push(database.link(End::Children(&DATABASE_LOCATION), link));
    all
}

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
        Directory::new(settings, table.storage.location.as_deref()?)
            .map(|found| (found.entities, found.reference))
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
