//! The endpoints under `/api/atlas/v2`.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::query::Query;
use super::read::{Detail, View};
use super::refusal::{BAD_PARAMETERS, Outcome, STRICT, UNKNOWN_NAME, refuse};
use super::search::Search;
use super::stock;
use super::store::{Id, NAME, Operation, Store, guid};
use super::types::Types;
use super::values;
use super::write::{self, Bulk};

pub struct Api {
    types: Types,
    pub store: Store,
}

impl Api {
    pub fn new() -> Outcome<Self> {
        let (types, _) = Types::default().with(&stock::definitions(), false)?;
        Ok(Self { types, store: Store::default() })
    }

    /// Null stands for a reply without a body. What it changed stays in `store.changes`.
    pub fn call(
        &mut self,
        method: &str,
        path: &[&str],
        query: &str,
        body: &[u8],
    ) -> Outcome<Value> {
        let query = &mut Query::parse(query);
        if let ("POST" | "PUT", ["types", "typedefs"]) = (method, path) {
            query.finish()?;
            let (types, reply) =
                self.types.with(&serde_json::from_slice(body)?, method == "PUT")?;
            self.types = types;
            self.store.changes.clear();
            return Ok(reply);
        }
        let types = &self.types;
        self.store.transact(|store| {
            let reply = match (method, path) {
                ("GET", _) => get(View { types, store }, path, query),
                ("POST", ["search", "basic"]) => {
                    serde_json::from_slice::<Search>(body)?.basic(View { types, store })
                }
                ("POST", _) => post(types, store, path, body),
                ("DELETE", _) => delete(types, store, path, query),
                _ => not_implemented(method, path),
            }?;
            query.finish().map(|()| reply)
        })
    }
}

fn not_implemented<T>(method: &str, path: &[&str]) -> Outcome<T> {
    refuse(STRICT, format!("{method} {} is not implemented", path.join("/")))
}

fn get(view: View, path: &[&str], query: &mut Query) -> Outcome<Value> {
    let View { types, store } = view;
    match *path {
        ["types", "typedefs"] => {
            let name: Option<String> = query.optional("name")?;
            Ok(types
                .listing(|definition| name.as_ref().is_none_or(|name| *name == definition.name)))
        }
        ["types", "typedef" | "entitydef" | "relationshipdef", "name", name] => {
            Ok(json!(types.definition(name)?))
        }
        ["entity", "guid", guid] => one_entity(view, store.by_guid(guid)?, query),
        ["entity", "uniqueAttribute", "type", kind] => match named(view, kind, query)?.pop() {
            Some(id) => one_entity(view, id, query),
            None => refuse(UNKNOWN_NAME, format!("Instance {kind} of that name does not exist")),
        },
        ["entity", "bulk"] => {
            let ids: Outcome<Vec<_>> = query.all("guid").iter().map(|g| store.by_guid(g)).collect();
            entities(view, &ids?, query)
        }
        ["entity", "bulk", "uniqueAttribute", "type", kind] => {
            entities(view, &named(view, kind, query)?, query)
        }
        ["entity", "guid", guid, "classifications"] => {
            Ok(json!({"list": store.entities[store.by_guid(guid)?].classifications}))
        }
        ["search", "relationship"] => {
            let search = Search {
                exclude_deleted_entities: query.get("excludeDeletedEntities")?,
                attributes: query.all("attributes"),
                sort_by: query.optional("sortBy")?,
                sort_order: query.optional("sortOrder")?,
                limit: query.get("limit")?,
                offset: query.get("offset")?,
                ..Search::default()
            };
            let id = store.by_guid(&query.get::<String>("guid")?)?;
            search.related(view, id, &query.get::<String>("relation")?)
        }
        ["lineage", guid] => {
            let direction = query.optional("direction")?.unwrap_or("BOTH".to_owned());
            view.lineage(store.by_guid(guid)?, &direction, query.optional("depth")?.unwrap_or(3))
        }
        _ => not_implemented("GET", path),
    }
}

/// The live entities among those named by `attr:qualifiedName` or `attr_N:qualifiedName`.
fn named(view: View, kind: &str, query: &mut Query) -> Outcome<Vec<Id>> {
    view.types.entity(kind)?;
    let names = query.matching(|key| key.starts_with("attr") && key.ends_with(":qualifiedName"));
    Ok(names.iter().filter_map(|name| view.store.by_name(view.types, kind, name)).collect())
}

fn detail(query: &mut Query) -> Outcome<Detail> {
    let links = !query.get::<bool>("ignoreRelationships")?;
    Ok(Detail { links, minimal_parts: query.get("minExtInfo")? })
}

fn one_entity(view: View, id: Id, query: &mut Query) -> Outcome<Value> {
    let mut referred = Map::new();
    let entity = view.entity(id, detail(query)?, &mut referred)?;
    Ok(Value::from_iter([("entity", entity), ("referredEntities", referred.into())]))
}

/// In no useful order, so that a client cannot match them to its request by position.
fn entities(view: View, ids: &[Id], query: &mut Query) -> Outcome<Value> {
    let (detail, mut referred) = (detail(query)?, Map::new());
    if ids.is_empty() {
        return Ok(json!({}));
    }
    let shown = ids.iter().rev().map(|&id| view.entity(id, detail, &mut referred));
    let shown: Value = shown.collect::<Outcome<_>>()?;
    Ok(Value::from_iter([("entities", shown), ("referredEntities", referred.into())]))
}

fn post(types: &Types, store: &mut Store, path: &[&str], body: &[u8]) -> Outcome<Value> {
    if path == ["entity", "bulk"] {
        let placeholders = write::upsert(types, store, &serde_json::from_slice(body)?)?;
        let mut reply = mutations(View { types, store })?;
        reply["guidAssignments"] = placeholders.iter().map(|(key, &id)| (key, guid(id))).collect();
        return Ok(reply);
    }
    let body: Value = serde_json::from_slice(body)?;
    let items = body.as_array().into_iter().flatten();
    match *path {
        ["entity", "guid", guid, "classifications"] => {
            let id = store.by_guid(guid)?;
            items.into_iter().try_for_each(|tag| classify(types, store, id, tag))?;
            Ok(Value::Null)
        }
        ["glossary"] => {
            let attributes = json!({NAME: body["name"], "name": body["name"]});
            create(types, store, "AtlasGlossary", attributes)
        }
        ["glossary", "term"] => {
            let anchor = body["anchor"]["glossaryGuid"].as_str().unwrap_or_default();
            let glossary = store.entities[store.by_guid(anchor)?].name();
            let name = body["name"].as_str().unwrap_or_default();
            let attributes = json!({NAME: format!("{name}@{glossary}"), "name": name, "anchor": {"guid": anchor}});
            create(types, store, "AtlasGlossaryTerm", attributes)
        }
        ["glossary", "terms", term, "assignedEntities"] => {
            let term = store.by_guid(term)?;
            let ends = &types.entity(&store.entities[term].kind)?.ends;
            for end in ends.iter().filter(|end| end.attribute == "assignedEntities") {
                for entity in items.clone() {
                    store.link(
                        term,
                        end,
                        store.by_guid(entity["guid"].as_str().unwrap_or_default())?,
                    );
                }
            }
            Ok(Value::Null)
        }
        _ => not_implemented("POST", path),
    }
}

/// Creates a glossary or a term.
fn create(types: &Types, store: &mut Store, kind: &str, attributes: Value) -> Outcome<Value> {
    if store.by_name(types, kind, attributes[NAME].as_str().unwrap_or_default()).is_some() {
        return refuse("ATLAS-409-00-007", format!("{} already exists", attributes[NAME]));
    }
    let bulk = json!({"entities": [{"typeName": kind, "guid": "-1", "attributes": attributes}]});
    let ids = write::upsert(types, store, &Bulk::deserialize(bulk)?)?;
    Ok(json!({"guid": ids.into_values().next().map(guid), NAME: attributes[NAME]}))
}

fn classify(types: &Types, store: &mut Store, id: Id, tag: &Value) -> Outcome<()> {
    let name = tag["typeName"].as_str().unwrap_or_default();
    let kind = types.kind("CLASSIFICATION", name)?;
    let mut entity = store.entities[id].clone();
    if tag["propagate"] != false {
        return refuse(STRICT, "propagation is not implemented: send \"propagate\": false");
    }
    if entity.classifications.iter().any(|other| other["typeName"] == name) {
        return refuse(BAD_PARAMETERS, format!("already associated with classification: {name}"));
    }
    let (sent, mut attributes) = (tag["attributes"].as_object().cloned(), Map::new());
    values::merge(types, (name, kind), &mut attributes, &sent.unwrap_or_default())?;
    entity.classifications.push(json!({
        "typeName": name, "attributes": attributes, "entityGuid": guid(id), "propagate": false,
    }));
    store.put(id, entity)
}

fn delete(types: &Types, store: &mut Store, path: &[&str], query: &mut Query) -> Outcome<Value> {
    let ids = match *path {
        ["entity", "guid", guid] => store.by_guid(guid).into_iter().collect(),
        ["entity", "bulk"] => query.all("guid").iter().flat_map(|g| store.by_guid(g)).collect(),
        ["entity", "uniqueAttribute", "type", kind] => named(View { types, store }, kind, query)?,
        _ => return not_implemented("DELETE", path),
    };
    ids.into_iter().try_for_each(|id| store.delete(types, id))?;
    mutations(View { types, store })
}

fn mutations(view: View) -> Outcome<Value> {
    let store = view.store;
    let changed: HashSet<Id> = store.changes.iter().map(|&(_, id)| id).collect();
    let touched =
        store.touched.iter().filter(|&&id| !changed.contains(&id) && !store.entities[id].deleted);
    let mut mutated = BTreeMap::<Operation, Vec<Value>>::new();
    for (operation, id) in
        store.changes.iter().copied().chain(touched.map(|&id| (Operation::Update, id)))
    {
        mutated.entry(operation).or_default().push(view.header(id, &[])?);
    }
    let mut reply = json!({});
    if !mutated.is_empty() {
        reply["mutatedEntities"] = json!(mutated);
    }
    Ok(reply)
}
