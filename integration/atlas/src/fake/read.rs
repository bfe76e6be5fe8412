//! Entities, headers and lineage as Atlas shows them.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Map, Value, json};

use super::refusal::{Outcome, refuse};
use super::store::{Id, NAME, Store, guid};
use super::types::{End, Types};
use super::values::{self, Attributes};

const INPUTS: &str = "dataset_process_inputs";
const OUTPUTS: &str = "process_dataset_outputs";
/// What `minExtInfo` leaves of a referred entity.
const MINIMAL: [&str; 7] = [NAME, "name", "description", "owner", "type", "comment", "position"];

#[derive(Clone, Copy)]
pub struct Detail {
    pub links: bool,
    pub minimal_parts: bool,
}

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub types: &'a Types,
    pub store: &'a Store,
}

fn status(deleted: bool) -> &'static str {
    if deleted { "DELETED" } else { "ACTIVE" }
}

impl<'a> View<'a> {
    /// The entity. All that it owns or ever owned goes into `referred`.
    pub fn entity(self, id: Id, detail: Detail, referred: &mut Attributes) -> Outcome<Value> {
        let entity = &self.store.entities[id];
        let kind = self.types.entity(&entity.kind)?;
        let mut shown = self.shell(id, values::filled(self.types, kind, &entity.attributes));
        if !detail.links {
            return Ok(shown);
        }
        for end in &kind.ends {
            let links = self.shown_links(id, end);
            let shape = |mut items: Vec<Value>| match end.many {
                true => Value::Array(items),
                false => items.pop().unwrap_or_default(),
            };
            // Two relationships may share an attribute.
            if links.is_empty() && !shown["relationshipAttributes"][&end.attribute].is_null() {
                continue;
            }
            shown["relationshipAttributes"][&end.attribute] =
                shape(links.iter().map(|&(link, far)| self.related(link, far)).collect());
            if end.legacy {
                shown["attributes"][&end.attribute] =
                    shape(links.iter().map(|&(_, far)| self.reference(far)).collect());
            }
            for &(_, part) in links.iter().filter(|_| end.owns) {
                let shown = if detail.minimal_parts {
                    self.minimal(part)?
                } else {
                    self.entity(part, detail, referred)?
                };
                referred.insert(guid(part), shown);
            }
        }
        Ok(shown)
    }

    /// All links of a list, in no useful order. Of a single end, a live one if there is one.
    fn shown_links(self, id: Id, end: &End) -> Vec<(usize, Id)> {
        let mut links = self.store.links_at(id, end);
        if end.many {
            links.sort_by_cached_key(|&(_, far)| guid(far));
            return links;
        }
        links
            .into_iter()
            .max_by_key(|&(link, _)| !self.store.links[link].deleted)
            .into_iter()
            .collect()
    }

    fn shell(self, id: Id, attributes: Attributes) -> Value {
        let entity = &self.store.entities[id];
        let mut shown = json!({
            "typeName": entity.kind, "guid": guid(id), "status": status(entity.deleted),
            "createTime": entity.created_at, "updateTime": entity.updated_at,
        });
        shown["attributes"] = Value::Object(attributes);
        if !entity.classifications.is_empty() {
            shown["classifications"] = json!(entity.classifications);
        }
        shown
    }

    fn minimal(self, id: Id) -> Outcome<Value> {
        Ok(self.shell(id, self.some_attributes(id, &MINIMAL)?))
    }

    /// Those of the named attributes that the entity has, and that are not null.
    fn some_attributes(self, id: Id, names: &[&str]) -> Outcome<Attributes> {
        let entity = &self.store.entities[id];
        let kind = self.types.entity(&entity.kind)?;
        let known = names.iter().filter_map(|&name| kind.attributes.get(name));
        let read = known.map(|a| (a.name.clone(), values::read(self.types, a, &entity.attributes)));
        Ok(read.filter(|(_, value)| !value.is_null()).collect())
    }

    fn reference(self, id: Id) -> Value {
        json!({"guid": guid(id), "typeName": self.store.entities[id].kind})
    }

    fn display_text(self, id: Id) -> &'a str {
        let entity = &self.store.entities[id];
        entity.attributes.get("name").and_then(Value::as_str).unwrap_or(entity.name())
    }

    fn related(self, number: usize, far: Id) -> Value {
        let (link, entity) = (&self.store.links[number], &self.store.entities[far]);
        json!({
            "guid": guid(far), "typeName": entity.kind, NAME: entity.name(),
            "entityStatus": status(entity.deleted), "displayText": self.display_text(far),
            "relationshipType": link.relationship, "relationshipGuid": format!("link-{number}"),
            "relationshipStatus": status(link.deleted),
        })
    }

    /// The short form of search results, with the attributes that were asked for.
    pub fn header(self, id: Id, wanted: &[&str]) -> Outcome<Value> {
        let entity = &self.store.entities[id];
        let kind = self.types.entity(&entity.kind)?;
        let names = [&[NAME, "name", "description", "owner", "createTime"], wanted].concat();
        let mut attributes = self.some_attributes(id, &names)?;
        for name in
            ["description", "owner"].into_iter().filter(|&n| kind.attributes.contains_key(n))
        {
            attributes.entry(name).or_insert(json!(""));
        }
        for end in kind.ends.iter().filter(|end| wanted.contains(&end.attribute.as_str())) {
            let mut far = self.store.live_links_at(id, end).into_iter().map(|(_, far)| {
                let mut reference = self.reference(far);
                reference["uniqueAttributes"] = json!({NAME: self.store.entities[far].name()});
                reference
            });
            let value = if end.many { Some(far.collect()) } else { far.next_back() };
            attributes.extend(value.map(|value| (end.attribute.clone(), value)));
        }
        let tags: Vec<_> = entity.classifications.iter().map(|tag| &tag["typeName"]).collect();
        Ok(json!({
            "typeName": entity.kind, "guid": guid(id), "status": status(entity.deleted),
            "displayText": self.display_text(id), "classificationNames": tags,
            "attributes": attributes,
        }))
    }

    /// Follows deleted links too, as Atlas does. A depth counts processes.
    pub fn lineage(self, id: Id, direction: &str, depth: usize) -> Outcome<Value> {
        let kind = &self.store.entities[id].kind;
        let is_process = self.types.is_a(kind, "Process");
        if !is_process && !self.types.is_a(kind, "DataSet") {
            return refuse("ATLAS-404-00-017", format!("{kind} has no lineage"));
        }
        let mut followed = BTreeSet::new();
        // From a data set to a process along the first, and on to a data set along the second.
        for (way, to_process, to_data) in [("INPUT", OUTPUTS, INPUTS), ("OUTPUT", INPUTS, OUTPUTS)]
        {
            if direction != way && direction != "BOTH" {
                continue;
            }
            let (mut frontier, mut seen) = (vec![id], HashSet::from([id]));
            for step in usize::from(is_process)..depth.saturating_mul(2) {
                let (relationship, side) =
                    if step % 2 == 0 { (to_process, 1) } else { (to_data, 0) };
                let links =
                    frontier.iter().flat_map(|&id| self.store.links_of(id, relationship, side));
                let links: Vec<_> = links.collect();
                followed.extend(links.iter().map(|&(link, _)| link));
                frontier =
                    links.iter().map(|&(_, far)| far).filter(|&far| seen.insert(far)).collect();
                if frontier.is_empty() {
                    break;
                }
            }
        }
        let (mut entities, mut relations) = (Map::new(), Vec::new());
        for link in followed.into_iter().map(|link| &self.store.links[link]) {
            let [process, data] = link.sides;
            let [from, to] = if link.relationship == INPUTS { [data, process] } else { link.sides };
            relations.push(json!({"fromEntityId": guid(from), "toEntityId": guid(to)}));
            for id in link.sides {
                entities.insert(guid(id), self.header(id, &[])?);
            }
        }
        Ok(json!({"baseEntityGuid": guid(id), "guidEntityMap": entities, "relations": relations}))
    }
}
