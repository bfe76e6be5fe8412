//! A database in a fresh namespace, and short ways to write about it.

use std::cell::Cell;
use std::ops::Deref;

use combwise_test_atlas::{Reply, TestAtlas};
use serde_json::{Value, json};

pub const COLUMNS: &str = "hive_table_columns";

pub struct Scene {
    atlas: TestAtlas,
    placeholders: Cell<u32>,
    pub database: Value,
}

impl Deref for Scene {
    type Target = TestAtlas;

    fn deref(&self) -> &TestAtlas {
        &self.atlas
    }
}

impl Scene {
    pub fn new() -> Self {
        let atlas = TestAtlas::start();
        let mut scene = Self { atlas, placeholders: Cell::new(0), database: Value::Null };
        scene.database = scene.create_database("d");
        scene
    }

    pub fn name(&self, name: &str) -> String {
        format!("{name}@{}", self.namespace)
    }

    /// An entity that has not been written.
    pub fn draft(&self, kind: &str, name: &str, mut attributes: Value, links: Value) -> Value {
        self.placeholders.set(self.placeholders.get() + 1);
        attributes["qualifiedName"] = json!(self.name(name));
        if kind != "hive_storagedesc" {
            attributes["name"] = json!(name.rsplit('.').next());
        }
        json!({
            "typeName": kind, "guid": format!("-{}", self.placeholders.get()),
            "attributes": attributes, "relationshipAttributes": links,
        })
    }

    pub fn create_database(&self, name: &str) -> Value {
        self.create_one(self.draft("hive_db", name, json!({"clusterName": "c"}), json!({})))
    }

    pub fn bare_table(&self, name: &str, attributes: Value) -> Value {
        self.draft("hive_table", name, attributes, json!({}))
    }

    pub fn column(&self, table: &Value, name: &str) -> Value {
        let links = json!({"table": typed(table, COLUMNS)});
        self.draft("hive_column", name, json!({"type": "int"}), links)
    }

    /// A table, its columns `a` and `b`, and its storage.
    pub fn table(&self, name: &str) -> [Value; 4] {
        let mut table = self.bare_table(name, json!({}));
        let [a, b] = ["a", "b"].map(|column| self.column(&table, &format!("{name}.{column}")));
        let (attributes, links) = (json!({"compressed": false}), json!({"table": to(&table)}));
        let storage = self.draft("hive_storagedesc", &format!("{name}_sd"), attributes, links);
        table["relationshipAttributes"] = json!({
            "db": to(&self.database), "sd": to(&storage),
            "columns": [typed(&a, COLUMNS), typed(&b, COLUMNS)],
        });
        [table, a, b, storage]
    }

    pub fn process(&self, name: &str, input: Value, output: Value) -> Value {
        let attributes = json!({
            "startTime": 1, "endTime": 2, "userName": "", "operationType": "QUERY",
            "queryText": "", "queryPlan": "", "queryId": "",
        });
        self.draft(
            "hive_process",
            name,
            attributes,
            json!({"inputs": [input], "outputs": [output]}),
        )
    }

    pub fn write(&self, entities: &[&Value]) -> Reply {
        self.post("entity/bulk", &json!({"entities": entities}))
    }

    /// Writes these, and returns them with their real GUIDs.
    pub fn create<const N: usize>(&self, entities: [Value; N]) -> [Value; N] {
        let reply = self.write(&entities.each_ref()).ok();
        entities.map(|entity| {
            let mut text = entity.to_string();
            for (placeholder, guid) in reply["guidAssignments"].as_object().unwrap() {
                text = text.replace(&format!("\"{placeholder}\""), &guid.to_string());
            }
            serde_json::from_str(&text).unwrap()
        })
    }

    pub fn create_one(&self, entity: Value) -> Value {
        let [entity] = self.create([entity]);
        entity
    }

    pub fn remove(&self, entity: &Value) -> Value {
        self.delete(&format!("entity/guid/{}", guid(entity)), &[]).ok()
    }

    pub fn read(&self, entity: &Value) -> Value {
        self.entity(guid(entity))
    }

    pub fn rename(&self, entity: &mut Value, name: &str) {
        entity["attributes"]["qualifiedName"] = json!(self.name(name));
    }

    /// Each link of an attribute as `name ENTITY_STATUS LINK_STATUS`, sorted.
    pub fn links(&self, entity: &Value, attribute: &str) -> Vec<String> {
        let value = &self.read(entity)["relationshipAttributes"][attribute];
        let links = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        sorted(links.iter().map(|link| {
            let [entity, status] =
                ["entityStatus", "relationshipStatus"].map(|key| text(&link[key]));
            format!("{} {entity} {status}", short(&link["qualifiedName"]))
        }))
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}

pub fn guid(entity: &Value) -> &str {
    text(&entity["guid"])
}

/// A qualified name without its namespace.
pub fn short(name: &Value) -> String {
    text(name).split('@').next().unwrap().to_owned()
}

pub fn to(entity: &Value) -> Value {
    json!({"guid": entity["guid"], "typeName": entity["typeName"]})
}

pub fn typed(entity: &Value, relationship: &str) -> Value {
    let mut reference = to(entity);
    reference["relationshipType"] = json!(relationship);
    reference
}

pub fn by_name(entity: &Value) -> Value {
    let name = &entity["attributes"]["qualifiedName"];
    json!({"typeName": entity["typeName"], "uniqueAttributes": {"qualifiedName": name}})
}

pub fn sorted(items: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort();
    items
}

/// The short names in a list or map of entities, in its order.
pub fn names_in_order(entities: &Value) -> Vec<String> {
    let listed = entities.as_array().into_iter().flatten();
    let mapped = entities.as_object().into_iter().flat_map(|map| map.values());
    listed.chain(mapped).map(|entity| short(&entity["attributes"]["qualifiedName"])).collect()
}

pub fn names(entities: &Value) -> Vec<String> {
    sorted(names_in_order(entities))
}

pub fn mutated(reply: &Value, operation: &str) -> Vec<String> {
    names(&reply["mutatedEntities"][operation])
}

/// Like a table's partitions: a type of our own, aggregated by another.
pub fn part_types() -> Value {
    let attribute = |name, kind, cardinality| json!({"name": name, "typeName": kind, "cardinality": cardinality, "isOptional": true});
    json!({
        "entityDefs": [
            {"name": "contract_whole", "superTypes": ["Asset"]},
            {"name": "contract_part", "superTypes": ["DataSet"], "attributeDefs": [
                attribute("keys", "array<string>", "LIST"), attribute("rowCount", "long", "SINGLE"),
            ]},
        ],
        "relationshipDefs": [{
            "name": "contract_parts", "relationshipCategory": "AGGREGATION", "propagateTags": "NONE",
            "endDef1": {
                "type": "contract_whole", "name": "parts", "cardinality": "SET", "isContainer": true,
            },
            "endDef2": {"type": "contract_part", "name": "whole", "cardinality": "SINGLE"},
        }],
    })
}
