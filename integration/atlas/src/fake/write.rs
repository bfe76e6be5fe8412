//! `POST entity/bulk`.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

use super::refusal::{BAD_PARAMETERS, Outcome, Refusal, STRICT, UNKNOWN_REFERENCE, refuse};
use super::store::{Id, NAME, Operation, Store};
use super::types::{End, Kind, Types};
use super::values::{self, Attributes};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Bulk {
    entities: Vec<Sent>,
    #[serde(default)]
    referred_entities: HashMap<String, Sent>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Sent {
    type_name: String,
    guid: Option<String>,
    attributes: Attributes,
    #[serde(default)]
    relationship_attributes: Attributes,
}

/// An entity of the request, with its links taken out of its attributes.
struct Parsed<'a> {
    kind: (&'a str, &'a Kind),
    guid: &'a str,
    attributes: Attributes,
    links: Vec<(&'a End, Vec<Target<'a>>)>,
}

#[derive(Clone, Copy)]
enum Target<'a> {
    Stored(Id),
    Placeholder(&'a str),
}

/// Applies the request, and returns the entity that each placeholder became.
pub fn upsert(types: &Types, store: &mut Store, bulk: &Bulk) -> Outcome<BTreeMap<String, Id>> {
    let entities = parse_all(types, store, bulk)?;

    // As in Atlas, every name is resolved before any entity is renamed.
    let first_new = store.entities.len();
    let mut placeholders = BTreeMap::new();
    let mut created = HashMap::new();
    let mut ids = Vec::new();
    for entity in &entities {
        if !entity.guid.starts_with('-') {
            ids.push(store.by_guid(entity.guid).map_err(|_| not_found(entity.guid))?);
            continue;
        }
        let kind = entity.kind.0;
        let name = entity.attributes.get(NAME).and_then(Value::as_str).unwrap_or_default();
        let id = store
            .by_name(types, kind, name)
            .unwrap_or_else(|| *created.entry((kind, name)).or_insert_with(|| store.reserve(kind)));
        placeholders.insert(entity.guid.to_owned(), id);
        ids.push(id);
    }

    let mut order: Vec<_> = ids.into_iter().zip(&entities).collect();
    order.sort_by_key(|&(id, _)| id < first_new);
    let mut seen = HashSet::new();
    for (id, entity) in order {
        let is_new = id >= first_new && seen.insert(id);
        let position = store.changes.len();
        let mut changed = write_attributes(types, store, id, entity)?;
        for (end, targets) in &entity.links {
            let resolve = |target: &Target| match *target {
                Target::Stored(id) => Ok(id),
                Target::Placeholder(guid) => placeholders.get(guid).copied().ok_or(not_found(guid)),
            };
            let targets: Vec<Id> = targets.iter().map(resolve).collect::<Outcome<_>>()?;
            changed |= replace_links(types, store, id, end, &targets)?;
        }
        if changed {
            let operation = if is_new { Operation::Create } else { Operation::Update };
            store.changes.insert(position, (operation, id));
        }
    }
    Ok(placeholders)
}

/// The entities of the request, then those of `referredEntities` that they lead to.
fn parse_all<'a>(types: &'a Types, store: &Store, bulk: &'a Bulk) -> Outcome<Vec<Parsed<'a>>> {
    if bulk.entities.is_empty() {
        return refuse(BAD_PARAMETERS, "invalid parameters: no entities to create/update.");
    }
    let mut pending: Vec<&Sent> = bulk.entities.iter().collect();
    let mut referred: HashMap<_, _> =
        bulk.referred_entities.iter().map(|(k, v)| (&**k, v)).collect();
    let mut guids = HashSet::new();
    let mut entities = Vec::new();
    while let Some(&sent) = pending.get(entities.len()) {
        let entity = parse(types, store, sent)?;
        if !guids.insert(entity.guid) {
            return refuse(STRICT, format!("Atlas would ignore the second {}", entity.guid));
        }
        for target in entity.links.iter().flat_map(|(_, targets)| targets) {
            pending.extend(match *target {
                Target::Stored(id) => referred.remove(super::store::guid(id).as_str()),
                Target::Placeholder(guid) => referred.remove(guid),
            });
        }
        entities.push(entity);
    }
    Ok(entities)
}

fn parse<'a>(types: &'a Types, store: &Store, sent: &'a Sent) -> Outcome<Parsed<'a>> {
    let name = sent.type_name.as_str();
    let kind = types.entity(name)?;
    let Some(guid) = sent.guid.as_deref() else {
        return refuse("ATLAS-400-00-021", "ObjectId is not valid invalid guid null");
    };
    let is_link = |key: &str| kind.ends.iter().any(|end| end.attribute == key);
    let (legacy, plain): (Vec<_>, Vec<_>) = sent.attributes.iter().partition(|(k, _)| is_link(k));
    let mut links = Vec::new();
    for (attribute, value) in legacy.into_iter().chain(&sent.relationship_attributes) {
        let end = find_end((name, kind), attribute, value)?;
        let references = match value {
            Value::Null => &[],
            Value::Array(references) if end.many => references.as_slice(),
            Value::Object(_) if !end.many => std::slice::from_ref(value),
            _ => return refuse(STRICT, format!("{name}.{attribute} has the wrong cardinality")),
        };
        let targets = references.iter().map(|reference| target(types, store, reference));
        links.push((end, targets.collect::<Outcome<Vec<_>>>()?));
    }
    for parent in kind.ends.iter().filter(|end| end.owned) {
        if !links.iter().any(|(end, to)| end.attribute == parent.attribute && !to.is_empty()) {
            return values::missing(name, &parent.attribute);
        }
    }
    let attributes = plain.into_iter().map(|(key, value)| (key.clone(), value.clone())).collect();
    Ok(Parsed { kind: (name, kind), guid, attributes, links })
}

fn find_end<'a>(
    (name, kind): (&str, &'a Kind),
    attribute: &str,
    value: &Value,
) -> Outcome<&'a End> {
    let relationship = value.get(0).unwrap_or(value)["relationshipType"].as_str();
    let mut ends = kind.ends.iter().filter(|end| {
        end.attribute == attribute && relationship.is_none_or(|name| name == end.relationship)
    });
    match (ends.next(), ends.next()) {
        (Some(end), None) => Ok(end),
        (None, _) => refuse(STRICT, format!("{name} has no link {attribute} of {relationship:?}")),
        _ => refuse(STRICT, format!("{name}.{attribute} needs a relationshipType")),
    }
}

fn target<'a>(types: &Types, store: &Store, reference: &'a Value) -> Outcome<Target<'a>> {
    let id = match (reference["guid"].as_str(), reference["uniqueAttributes"][NAME].as_str()) {
        (Some(guid), _) if guid.starts_with('-') => return Ok(Target::Placeholder(guid)),
        (Some(guid), _) => store.by_guid(guid).ok(),
        (None, Some(name)) => {
            store.by_name(types, reference["typeName"].as_str().unwrap_or_default(), name)
        }
        (None, None) => return refuse(STRICT, format!("{reference} is no reference")),
    };
    id.map(Target::Stored).ok_or_else(|| not_found(&reference.to_string()))
}

fn not_found(reference: &str) -> Refusal {
    Refusal::new(UNKNOWN_REFERENCE, format!("Referenced entity {reference} is not found"))
}

fn write_attributes(types: &Types, store: &mut Store, id: Id, sent: &Parsed) -> Outcome<bool> {
    let mut entity = store.entities[id].clone();
    if !types.is_a(&entity.kind, sent.kind.0) {
        return refuse(STRICT, format!("{} is a {}", sent.guid, entity.kind));
    }
    values::merge(types, sent.kind, &mut entity.attributes, &sent.attributes)?;
    let changed = entity != store.entities[id];
    if changed {
        store.put(id, entity)?;
    }
    Ok(changed)
}

fn replace_links(types: &Types, store: &mut Store, id: Id, end: &End, to: &[Id]) -> Outcome<bool> {
    let mut old = store.live_links_at(id, end);
    let mut linked: HashSet<Id> = old.iter().map(|&(_, far)| far).collect();
    if !end.many {
        // Atlas looks at one link of a single end, though the far side may have added a second.
        if to.iter().any(|far| linked.contains(far)) {
            return Ok(false);
        }
        old.drain(..old.len().saturating_sub(1));
    }
    let mut changed = false;
    for &far in to.iter().filter(|&&far| linked.insert(far)) {
        if !types.is_a(&store.entities[far].kind, &end.far_type) {
            let message = format!("{} leads to a {}", end.attribute, end.far_type);
            return refuse("ATLAS-400-00-036", message);
        }
        store.link(id, end, far);
        changed = true;
    }
    let wanted: HashSet<_> = to.iter().collect();
    for (link, far) in old.into_iter().filter(|(_, far)| !wanted.contains(far)) {
        store.retire(link);
        if end.owns {
            store.delete(types, far)?;
        }
        changed = true;
    }
    Ok(changed)
}
