//! The entities that stand for Hive's objects, and how stored ones differ from them.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::Target;
use crate::graph::types::{self, End, Relationship};
use crate::graph::{Entity, Expanded, Reference, Stored};
use crate::hive::{Column, Database, DatabaseName, Parameters, Partition, Storage, Table};
use crate::names::{local_name, other_catalog};
use crate::settings::Treatment;

/// Hive changes it without an event, and for each reader of a transactional table.
const UNSTABLE_PARAMETER: &str = "COLUMN_STATS_ACCURATE";
/// Hive's own mark for a statistic that it lacks. Atlas would read an unset number as zero.
const UNKNOWN: i64 = -1;

pub(crate) static TABLE_PARTS: [&Relationship; 3] =
    [&types::TABLE_COLUMNS, &types::TABLE_PARTITION_KEYS, &types::TABLE_STORAGE];

/// A table as it should be, each entity beside the stored one that it updates.
pub(crate) struct TablePlan<'a> {
    pub table: Entity,
    stored: Option<&'a Expanded>,
    parts: Vec<Parts<'a>>,
}

/// A table's columns, its partition keys or its storage.
struct Parts<'a> {
    wanted: Vec<(Entity, Option<&'a Stored>)>,
    unwanted: Vec<&'a Stored>,
}

impl Target<'_> {
    /// The least that Atlas takes.
    pub fn bare_database(&self, database: &DatabaseName) -> Entity {
        Entity::new(types::DATABASE, self.names().database(database))
            .set("name", database.name.to_lowercase())
            .set("clusterName", self.names().0.as_str())
    }

    pub fn database(&self, database: &Database) -> Entity {
        let entity = self
            .bare_database(&database.name)
            .set("location", database.location.clone())
            .set("managedLocation", database.managed_location.clone())
            .set("owner", database.owner.clone())
            .set("ownerType", database.owner_type.clone())
            .set("parameters", map(&database.parameters));
        // Without a comment in Hive, the description is for Atlas's users to write.
        match database.description.as_deref() {
            None | Some("") => entity,
            description => entity.set("description", description),
        }
    }

    pub fn database_details(&self, database: &DatabaseName) -> Entity {
        self.details_of(types::DATABASE_DETAILS, self.names().database(database), &database.name)
    }

    pub fn table_details(&self, table: &Table) -> Entity {
        let number = |name: &str| table.parameters.get(name)?.parse::<i64>().ok();
        let hash = (table.storage.buckets > 0).then(|| number("bucketing_version").unwrap_or(1));
        let name = self.names().details(&table.identity);
        let details = self
            .details_of(types::TABLE_DETAILS, name, &local_name(&table.identity))
            .set("tableName", self.names().table(&table.identity))
            .set("catalogName", other_catalog(&table.identity.catalog))
            .set("bucketingVersion", hash.and_then(|hash| i32::try_from(hash).ok()).unwrap_or(0));
        with_size(details, number("numRows"), number("totalSize"), number("numFiles"))
    }

    fn details_of(&self, kind: &'static str, name: String, shown: &str) -> Entity {
        let details =
            Entity::new(kind, name).set("name", shown.to_lowercase()).set("dropped", false);
        match &self.metastore {
            Some(metastore) => details.set("metastore", metastore.as_str()),
            None => details,
        }
    }

    /// `table` is the qualified name that the table has now.
    pub fn partition(&self, table: &str, partition: &Partition) -> Entity {
        let entity = Entity::new(types::PARTITION, self.names().partition(table, &partition.name))
            .set("name", partition.name.as_str())
            .set("tableName", table)
            .set("partitionValues", partition.values.clone())
            .set("createTime", partition.created * 1000)
            .set("location", partition.location.clone())
            .set("inputFormat", partition.input_format.clone())
            .set("outputFormat", partition.output_format.clone())
            .set("serializationLib", partition.serde_library.clone())
            .set("numBuckets", partition.buckets);
        with_size(entity, partition.rows, partition.bytes, partition.files)
    }

    /// `name` is its qualified name. `renamed` is the old and the new name of a column that keeps its entity.
    pub fn plan<'a>(
        &self,
        table: &Table,
        name: &str,
        stored: Option<&'a Expanded>,
        renamed: Option<(&str, &str)>,
    ) -> TablePlan<'a> {
        let database = self.names().database(&table.identity.database_name());
        let entity = table_entity(table, name).updating(stored.map(|stored| &stored.entity)).link(
            End::Parent(&types::DATABASE_TABLES),
            [Reference::Name(types::DATABASE, database)],
        );
        let columns = |columns: &[Column]| {
            let each = columns.iter().enumerate();
            each.map(|(position, column)| self.column(table, name, column, position)).collect()
        };
        let wanted: Vec<Vec<Entity>> = if self.settings.treatment(name) == Treatment::Keep {
            let storage = storage_entity(&table.storage, self.names().storage(name));
            vec![
                columns(&own_columns(table, stored)),
                columns(&table.partition_keys),
                vec![storage],
            ]
        } else if stored.is_some_and(|stored| stored.entity.name != name) {
            // Parts from before it was pruned must not keep names that another table may take.
            vec![Vec::new(); TABLE_PARTS.len()]
        } else {
            Vec::new()
        };
        let parts = TABLE_PARTS.iter().zip(wanted).map(|(relationship, wanted)| {
            let stored = stored.map_or_else(Vec::new, |stored| stored.parts_at(relationship));
            Parts::new(relationship, &entity, wanted, stored, renamed)
        });
        TablePlan { parts: parts.collect(), table: entity, stored }
    }

    fn column(&self, table: &Table, table_name: &str, column: &Column, position: usize) -> Entity {
        Entity::new(types::COLUMN, self.names().column(table_name, &column.name))
            .set("name", column.name.to_lowercase())
            .set("owner", table.owner.clone())
            .set("type", column.hive_type.as_str())
            .set("position", position)
            .set("comment", column.comment.clone())
    }
}

impl<'a> Parts<'a> {
    fn new(
        relationship: &'static Relationship,
        table: &Entity,
        wanted: Vec<Entity>,
        stored: Vec<&'a Stored>,
        renamed: Option<(&str, &str)>,
    ) -> Self {
        // Storage has no name, so the one stored matches the one wanted.
        let mut by_name: HashMap<String, &Stored> =
            stored.iter().map(|part| (part.text("name").to_lowercase(), *part)).collect();
        let pair = |entity: Entity| {
            let name = entity.attributes.get("name").and_then(Value::as_str).unwrap_or_default();
            let former = renamed.filter(|(_, new)| new.to_lowercase() == name);
            let stored = by_name.remove(name).or_else(|| by_name.remove(&former?.0.to_lowercase()));
            (entity.updating(stored).link(End::Parent(relationship), [table.reference()]), stored)
        };
        let wanted: Vec<_> = wanted.into_iter().map(pair).collect();
        let kept: HashSet<_> = wanted.iter().filter_map(|(entity, _)| entity.id.as_ref()).collect();
        let unwanted = stored.into_iter().filter(|part| !kept.contains(&part.id)).collect();
        Self { wanted, unwanted }
    }
}

impl<'a> TablePlan<'a> {
    /// In words, one for each entity.
    pub fn differences(&self) -> Vec<String> {
        let own = self.stored.map(|stored| self.table.differences(&stored.entity).join(", "));
        let mut differences: Vec<String> = own.into_iter().filter(|own| !own.is_empty()).collect();
        for parts in &self.parts {
            for (entity, stored) in &parts.wanted {
                match stored.map(|stored| entity.differences(stored)) {
                    None => differences.push(format!("{} is missing", entity.name)),
                    Some(attributes) if attributes.is_empty() => {}
                    Some(attributes) => {
                        differences.push(format!("{} of {}", attributes.join(", "), entity.name));
                    }
                }
            }
            differences.extend(parts.unwanted.iter().map(|part| format!("{} is extra", part.name)));
        }
        differences
    }

    /// The stored parts that the table no longer has.
    pub fn unwanted(&self) -> impl Iterator<Item = &'a Stored> {
        self.parts.iter().flat_map(|parts| parts.unwanted.iter().copied())
    }

    /// Only what differs, so that Atlas's audit shows real changes. The table comes first.
    pub fn into_changes(self) -> Vec<Entity> {
        let table = (self.table, self.stored.map(|stored| &stored.entity));
        let all = [table].into_iter().chain(self.parts.into_iter().flat_map(|parts| parts.wanted));
        all.filter(|(entity, old)| entity.differs_from(*old)).map(|(entity, _)| entity).collect()
    }
}

/// Where a schema file decides, the metastore has only the columns from when it was last told. The
/// stock hook asks the SerDe, so the later ones that it has published stay.
fn own_columns<'a>(table: &'a Table, stored: Option<&Expanded>) -> Cow<'a, [Column]> {
    let has_file = |parameters: &Parameters| parameters.contains_key("avro.schema.url");
    let mut columns = Cow::Borrowed(table.columns.as_slice());
    if let Some(stored) = stored
        && (has_file(&table.parameters) || has_file(&table.storage.serde_parameters))
    {
        let known: HashSet<_> = table.all_columns().map(|it| it.name.to_lowercase()).collect();
        let mut later = stored.parts_at(&types::TABLE_COLUMNS);
        later.retain(|column| !known.contains(&column.text("name").to_lowercase()));
        later.sort_by_key(|column| column.number("position"));
        columns.to_mut().extend(later.into_iter().map(|column| Column {
            name: column.text("name").to_owned(),
            hive_type: column.text("type").to_owned(),
            comment: column.get("comment").as_str().map(str::to_owned),
        }));
    }
    columns
}

fn table_entity(table: &Table, name: &str) -> Entity {
    let created = table.identity.created;
    let last_access = if table.last_access > 0 { table.last_access } else { created };
    let mut parameters = table.parameters.clone();
    parameters.remove(UNSTABLE_PARAMETER);
    Entity::new(types::TABLE, name)
        .set("name", table.identity.name.to_lowercase())
        .set("owner", table.owner.clone())
        .set("createTime", created * 1000)
        .set("lastAccessTime", last_access * 1000)
        .set("retention", table.retention)
        .set("parameters", map(&parameters))
        .set("comment", parameters.get("comment").cloned())
        .set("tableType", table.kind.as_str())
        .set("temporary", false)
        .set("viewOriginalText", table.view_original_text.clone())
        .set("viewExpandedText", table.view_expanded_text.clone())
}

fn storage_entity(storage: &Storage, name: String) -> Entity {
    let sort_columns = storage.sort_columns.iter().map(|column| {
        json!({"typeName": "hive_order", "attributes": {"col": column.name, "order": column.order}})
    });
    let serde = json!({"typeName": "hive_serde", "attributes": {
        "name": storage.serde_name,
        "serializationLib": storage.serde_library,
        "parameters": storage.serde_parameters,
    }});
    Entity::new(types::STORAGE, name)
        .set("location", storage.location.clone())
        .set("inputFormat", storage.input_format.clone())
        .set("outputFormat", storage.output_format.clone())
        .set("compressed", storage.compressed)
        .set("storedAsSubDirectories", storage.stored_as_subdirectories)
        .set("numBuckets", storage.buckets)
        .set("bucketCols", storage.bucket_columns.clone())
        .set("sortCols", sort_columns.collect::<Value>())
        .set("serdeInfo", serde)
        .set("parameters", map(&storage.parameters))
}

fn with_size(entity: Entity, rows: Option<i64>, bytes: Option<i64>, files: Option<i64>) -> Entity {
    let known = |statistic: Option<i64>| statistic.unwrap_or(UNKNOWN).max(UNKNOWN);
    entity
        .set("rowCount", known(rows))
        .set("sizeBytes", known(bytes))
        .set("fileCount", known(files))
}

fn map(parameters: &Parameters) -> Value {
    json!(parameters)
}
