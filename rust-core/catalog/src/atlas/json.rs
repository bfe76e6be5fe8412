//! Entities in Atlas's JSON, both ways.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::graph::types::End;
use crate::graph::{Entity, Expanded, Id, Reference, Stored};

const NAME: &str = "qualifiedName";
const DELETED: &str = "DELETED";

/// The body of a write. An entity that is given twice is sent once, with the later values.
pub(super) fn bulk(entities: &[Entity]) -> Value {
    let mut guids: HashMap<(&str, &str), String> = HashMap::new();
    for (index, entity) in entities.iter().enumerate() {
        let guid = guids.entry((entity.kind, &entity.name)).or_insert(format!("-{}", index + 1));
        entity.id.iter().for_each(|id| guid.clone_from(id));
    }
    let mut bodies: Vec<Value> = Vec::new();
    let mut places = HashMap::new();
    for entity in entities {
        let guid = entity.id.as_ref().unwrap_or(&guids[&(entity.kind, entity.name.as_str())]);
        let place = *places.entry(guid).or_insert_with(|| {
            bodies.push(json!({"typeName": entity.kind, "guid": guid}));
            bodies.len() - 1
        });
        let body = &mut bodies[place];
        for (attribute, value) in &entity.attributes {
            body["attributes"][attribute] = value.clone();
        }
        body["attributes"][NAME] = entity.name.as_str().into();
        for (end, targets) in &entity.links {
            let mut targets = targets.iter().map(|target| reference(target, *end, &guids));
            body["relationshipAttributes"][end.attribute()] =
                if end.is_list() { targets.collect() } else { targets.next().into() };
        }
    }
    Value::Object(Map::from_iter([("entities".to_owned(), bodies.into())]))
}

/// It names its relationship, because two of them share a column's `table`.
fn reference(target: &Reference, end: End, guids: &HashMap<(&str, &str), String>) -> Value {
    let mut reference = match target {
        Reference::Id(kind, id) => json!({"typeName": kind, "guid": id}),
        Reference::Name(kind, name) => match guids.get(&(*kind, name.as_str())) {
            Some(guid) => json!({"typeName": kind, "guid": guid}),
            None => json!({"typeName": kind, "uniqueAttributes": {NAME: name}}),
        },
    };
    reference["relationshipType"] = end.relationship().name.into();
    reference
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Found {
    entities: Vec<Body>,
    /// What those own, at any depth.
    referred_entities: HashMap<Id, Body>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Page {
    pub entities: Vec<Body>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Body {
    guid: Id,
    type_name: String,
    status: String,
    update_time: i64,
    attributes: Map<String, Value>,
    relationship_attributes: BTreeMap<String, Option<Links>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Links {
    Many(Vec<Link>),
    One(Link),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Link {
    guid: Id,
    qualified_name: Option<String>,
    entity_status: String,
    relationship_type: String,
    relationship_status: String,
}

impl Links {
    fn as_slice(&self) -> &[Link] {
        match self {
            Self::Many(links) => links,
            Self::One(link) => std::slice::from_ref(link),
        }
    }
}

impl Link {
    /// Deleting an entity marks only some of its links.
    fn is_live(&self) -> bool {
        self.relationship_status != DELETED && self.entity_status != DELETED
    }
}

impl Found {
    pub fn stored(self) -> impl Iterator<Item = Stored> {
        self.entities.into_iter().map(|body| body.stored())
    }

    pub fn expanded(&self) -> impl Iterator<Item = Expanded> {
        self.entities.iter().map(|body| {
            let mut whole = Expanded { entity: body.stored(), ..Expanded::default() };
            let deleted_at = whole.entity.deleted.then(|| self.deletion_time(body));
            for (attribute, links) in &body.relationship_attributes {
                for link in links.iter().flat_map(Links::as_slice) {
                    let part = self.referred_entities.get(&link.guid);
                    let went_along =
                        part.zip(deleted_at).is_some_and(|(p, at)| p.update_time >= at);
                    if link.is_live() || went_along {
                        whole.links.entry(attribute.clone()).or_default().push(link.guid.clone());
                        whole.parts.extend(part.map(Body::stored));
                    }
                }
            }
            whole
        })
    }

    /// Only the time tells the parts that went with an entity from those dropped earlier. Lineage
    /// that arrives late touches a deleted table and its columns again, but not its storage.
    fn deletion_time(&self, body: &Body) -> i64 {
        let single_parts = body.relationship_attributes.values().filter_map(|links| match links {
            Some(Links::One(link)) => self.referred_entities.get(&link.guid),
            _ => None,
        });
        single_parts.map(|part| part.update_time).fold(body.update_time, i64::min)
    }

    pub fn related(&self, end: End) -> Vec<(Id, String)> {
        (self.entities.iter())
            .filter_map(|body| body.relationship_attributes.get(end.attribute())?.as_ref())
            .flat_map(Links::as_slice)
            .filter(|link| link.is_live() && link.relationship_type == end.relationship().name)
            .filter_map(|link| Some((link.guid.clone(), link.qualified_name.clone()?)))
            .collect()
    }
}

impl Body {
    /// `None` for a search result that this account may not see.
    pub fn id_and_name(self) -> Option<(Id, String)> {
        Some((self.guid, self.attributes.get(NAME)?.as_str()?.to_owned()))
    }

    /// In a search result, the entity that this attribute refers to.
    pub fn target(&self, attribute: &str) -> Option<&str> {
        self.attributes.get(attribute)?["guid"].as_str()
    }

    /// Atlas lists every attribute that is not set, and repeats some links among them.
    fn stored(&self) -> Stored {
        let is_links = |items: &Vec<Value>| items.iter().all(|item| item.get("guid").is_some());
        let attributes = self.attributes.iter().filter(|(name, value)| {
            let linked = self.relationship_attributes.contains_key(*name)
                || value.as_array().is_some_and(is_links);
            !(value.is_null() || *name == NAME || linked)
        });
        Stored {
            id: self.guid.clone(),
            kind: self.type_name.clone(),
            name: self.attributes.get(NAME).and_then(Value::as_str).unwrap_or_default().to_owned(),
            deleted: self.status == DELETED,
            attributes: attributes.map(|(name, value)| (name.clone(), value.clone())).collect(),
        }
    }
}
