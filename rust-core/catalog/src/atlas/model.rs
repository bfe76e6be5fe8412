//! Publishes our types. Atlas has no upsert, so they are read first.

use std::thread;
use std::time::Duration;

use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::connection::{Connection, Request};
use super::fault::{Answer, Fault, code};
use crate::graph::types::{self, Category, Kind, OUR_KINDS, OUR_RELATIONSHIPS, Relationship};
use crate::graph::{Attempt, Failure};

const PATH: &str = "v2/types/typedefs";
const SERVICE_TYPE: &str = "combwise";
const TRIES: u32 = 5;
const PAUSE: Duration = Duration::from_millis(200);

const STOCK_KINDS: [&str; 10] = [
    types::DATABASE,
    types::TABLE,
    types::COLUMN,
    types::STORAGE,
    types::PROCESS,
    types::EXECUTION,
    types::COLUMN_LINEAGE,
    types::TABLE_DDL,
    types::DATABASE_DDL,
    "hdfs_path",
];

#[derive(Debug, Default, PartialEq)]
pub struct MissingTypes {
    /// Of Atlas's own Hive model, which we cannot supply.
    pub stock: Vec<&'static str>,
    /// Absent, or without an attribute of this version. The next write publishes them.
    pub ours: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Definitions {
    entity_defs: Vec<Value>,
    relationship_defs: Vec<Value>,
}

struct Plan {
    missing_stock: Vec<&'static str>,
    create: Definitions,
    update: Vec<Value>,
}

pub(super) fn missing(connection: &Connection) -> Answer<MissingTypes> {
    let Plan { missing_stock, create, update } = Plan::read(connection)?;
    let ours = create.entity_defs.iter().chain(&create.relationship_defs).chain(&update);
    let ours = ours.filter_map(|definition| definition["name"].as_str()).map(str::to_owned);
    Ok(MissingTypes { stock: missing_stock, ours: ours.collect() })
}

/// No change is to blame if this fails, so the failure is always [`Failure::Away`].
pub(super) fn publish(connection: &Connection) -> Attempt<()> {
    let mut tries = 0;
    loop {
        let Err(fault) = Plan::read(connection).and_then(|plan| plan.apply(connection)) else {
            return Ok(());
        };
        tries += 1;
        let raced = fault.code == code::TYPE_EXISTS || matches!(fault.failure, Failure::Failed(_));
        let summary = match &fault.failure {
            Failure::Away(_) => return Err(fault.failure),
            _ if raced && tries < TRIES => {
                thread::sleep(PAUSE * tries);
                continue;
            }
            _ if fault.code == code::NOT_ALLOWED => {
                "this account may not create types; allow it to read, create and update the types \
                 combwise_*, or run `combwise atlas sync` once as an Atlas admin"
            }
            _ => "Atlas did not take the types combwise_*",
        };
        return Err(Failure::Away(format!("{summary}: {}", fault.failure)));
    }
}

impl Plan {
    fn read(connection: &Connection) -> Answer<Self> {
        let stored: Definitions = connection.call(&Request::new(Method::GET, PATH))?;
        let is_missing = |kind: &&str| named(&stored.entity_defs, kind).is_none();
        let missing_stock = STOCK_KINDS.into_iter().filter(is_missing).collect();
        let (mut create, mut update) = (Definitions::default(), Vec::new());
        for kind in OUR_KINDS {
            match named(&stored.entity_defs, kind.name) {
                None => create.entity_defs.push(entity_definition(kind)),
                Some(definition) => update.extend(extended(definition, kind)),
            }
        }
        let absent =
            OUR_RELATIONSHIPS.iter().filter(|r| named(&stored.relationship_defs, r.name).is_none());
        create.relationship_defs.extend(absent.copied().map(relationship_definition));
        Ok(Self { missing_stock, create, update })
    }

    fn apply(self, connection: &Connection) -> Answer<()> {
        let Definitions { entity_defs, relationship_defs } = self.create;
        if !entity_defs.is_empty() || !relationship_defs.is_empty() {
            if !self.missing_stock.is_empty() {
                let missing = self.missing_stock.join(", ");
                return Err(Fault::away(format!(
                    "Atlas lacks, or hides from this account, the stock types {missing}"
                )));
            }
            let body = json!({"entityDefs": entity_defs, "relationshipDefs": relationship_defs});
            connection.perform(&Request::new(Method::POST, PATH).with(&body))?;
            log::info!("published the types combwise_* to Atlas");
        }
        if !self.update.is_empty() {
            let body = json!({"entityDefs": self.update});
            connection.perform(&Request::new(Method::PUT, PATH).with(&body))?;
        }
        Ok(())
    }
}

fn named<'a>(definitions: &'a [Value], name: &str) -> Option<&'a Value> {
    definitions.iter().find(|definition| definition["name"] == name)
}

/// The stored definition with the attributes that it lacks, if any. A later version's stay.
fn extended(stored: &Value, kind: &Kind) -> Option<Value> {
    let present = stored["attributeDefs"].as_array().map_or(&[][..], Vec::as_slice);
    let absent = kind.attributes.iter().filter(|(name, _)| named(present, name).is_none());
    let absent: Vec<Value> = absent.map(attribute_definition).collect();
    (!absent.is_empty()).then(|| {
        let mut definition = stored.clone();
        definition["attributeDefs"] = [present, &absent].concat().into();
        definition
    })
}

fn entity_definition(kind: &Kind) -> Value {
    json!({
        "name": kind.name,
        "description": kind.description,
        "serviceType": SERVICE_TYPE,
        "typeVersion": "1.0",
        "superTypes": [kind.supertype],
        "attributeDefs": Value::from_iter(kind.attributes.iter().map(attribute_definition)),
    })
}

fn attribute_definition((name, type_name): &(&str, &str)) -> Value {
    json!({
        "name": name,
        "typeName": type_name,
        "cardinality": if type_name.starts_with("array<") { "LIST" } else { "SINGLE" },
        "isOptional": true,
        "isUnique": false,
        "isIndexable": false,
    })
}

fn relationship_definition(relationship: &Relationship) -> Value {
    let end = |(kind, attribute): (&str, &str), many: bool, is_container: bool| {
        let cardinality = if many { "SET" } else { "SINGLE" };
        json!({"type": kind, "name": attribute, "cardinality": cardinality, "isContainer": is_container})
    };
    let (category, contains) = match relationship.category {
        Category::Association => ("ASSOCIATION", false),
        Category::Aggregation => ("AGGREGATION", true),
        Category::Composition => ("COMPOSITION", true),
    };
    json!({
        "name": relationship.name,
        "serviceType": SERVICE_TYPE,
        "typeVersion": "1.0",
        "relationshipCategory": category,
        "propagateTags": "NONE",
        "endDef1": end(relationship.parent, relationship.many_children, contains),
        "endDef2": end(relationship.child, relationship.many_parents, false),
    })
}
