//! Entities and the links between them, with transactions.

use std::collections::{BTreeSet, HashMap};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::refusal::{Outcome, Refusal, UNKNOWN_GUID};
use super::types::{End, Types};
use super::values::Attributes;

pub const NAME: &str = "qualifiedName";

/// A position in [`Store::entities`].
pub type Id = usize;

#[derive(Clone, Default, PartialEq)]
pub struct Entity {
    pub kind: String,
    pub attributes: Attributes,
    pub classifications: Vec<Value>,
    pub deleted: bool,
    pub created_at: u64,
    pub updated_at: u64,
}

pub struct Link {
    pub relationship: String,
    /// The entities at `endDef1` and `endDef2`.
    pub sides: [Id; 2],
    pub deleted: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Operation {
    Create,
    Update,
    Delete,
}

#[derive(Default)]
pub struct Store {
    pub entities: Vec<Entity>,
    pub links: Vec<Link>,
    /// The links of each entity, by relationship and side.
    adjacent: Vec<HashMap<String, [Vec<usize>; 2]>>,
    /// The live entities of each qualified name, one for each type.
    named: HashMap<String, Vec<Id>>,
    replaced: Vec<(Id, Entity)>,
    retired: Vec<usize>,
    /// What the open transaction did, in order.
    pub changes: Vec<(Operation, Id)>,
    /// The far sides of its new links, which Atlas reports as updated.
    pub touched: BTreeSet<Id>,
}

impl Entity {
    pub fn name(&self) -> &str {
        self.attributes.get(NAME).and_then(Value::as_str).unwrap_or_default()
    }
}

/// Starts with a hash, so that no client can take the order of GUIDs for that of creation.
pub fn guid(id: Id) -> String {
    format!("{:08x}-0000-4000-8000-{id:012x}", (id as u32 + 1).wrapping_mul(0x9e37_79b9))
}

pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64)
}

impl Store {
    pub fn by_guid(&self, text: &str) -> Outcome<Id> {
        let id = text.rsplit('-').next().and_then(|digits| Id::from_str_radix(digits, 16).ok());
        id.filter(|&id| id < self.entities.len() && guid(id) == text).ok_or_else(|| {
            Refusal::new(UNKNOWN_GUID, format!("Given instance guid {text} is invalid/not found"))
        })
    }

    /// The live entity of this name whose type is `kind` or a subtype.
    pub fn by_name(&self, types: &Types, kind: &str, name: &str) -> Option<Id> {
        self.named.get(name)?.iter().copied().find(|&id| types.is_a(&self.entities[id].kind, kind))
    }

    /// The number of each link at this end, deleted or not, with the entity at its far side.
    pub fn links_at(&self, id: Id, end: &End) -> Vec<(usize, Id)> {
        self.links_of(id, &end.relationship, end.side)
    }

    pub fn links_of(&self, id: Id, relationship: &str, side: usize) -> Vec<(usize, Id)> {
        let links = self.adjacent[id].get(relationship).map_or(&[][..], |sides| &sides[side]);
        links.iter().map(|&link| (link, self.links[link].sides[1 - side])).collect()
    }

    pub fn live_links_at(&self, id: Id, end: &End) -> Vec<(usize, Id)> {
        let mut links = self.links_at(id, end);
        links.retain(|&(link, _)| !self.links[link].deleted);
        links
    }

    /// Runs `work`, and undoes all of it if it fails.
    pub fn transact<T>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let (entities, links) = (self.entities.len(), self.links.len());
        self.replaced.clear();
        self.retired.clear();
        self.changes.clear();
        self.touched.clear();
        work(self).inspect_err(|_| self.roll_back(entities, links))
    }

    fn roll_back(&mut self, entities: usize, links: usize) {
        while let Some((id, old)) = self.replaced.pop() {
            self.swap(id, old);
        }
        for link in self.retired.drain(..) {
            self.links[link].deleted = false;
        }
        for link in self.links.drain(links..) {
            for (side, id) in link.sides.into_iter().enumerate() {
                self.adjacent[id].entry(link.relationship.clone()).or_default()[side].pop();
            }
        }
        self.entities.truncate(entities);
        self.adjacent.truncate(entities);
        self.changes.clear();
    }

    /// A place for an entity, which [`Self::put`] fills.
    pub fn reserve(&mut self, kind: &str) -> Id {
        self.entities.push(Entity {
            kind: kind.to_owned(),
            created_at: now(),
            ..Entity::default()
        });
        self.adjacent.push(HashMap::new());
        self.entities.len() - 1
    }

    pub fn put(&mut self, id: Id, entity: Entity) -> Outcome<()> {
        let mut namesakes = self.named.get(entity.name()).into_iter().flatten();
        if !entity.deleted && namesakes.any(|&o| o != id && self.entities[o].kind == entity.kind) {
            return Err(Refusal::Broken(format!("{} is taken", entity.name())));
        }
        let old = self.swap(id, Entity { updated_at: now(), ..entity });
        self.replaced.push((id, old));
        Ok(())
    }

    fn swap(&mut self, id: Id, entity: Entity) -> Entity {
        if let Some(namesakes) = self.named.get_mut(self.entities[id].name()) {
            namesakes.retain(|&other| other != id);
        }
        if !entity.deleted && entity.attributes.contains_key(NAME) {
            self.named.entry(entity.name().to_owned()).or_default().push(id);
        }
        std::mem::replace(&mut self.entities[id], entity)
    }

    pub fn link(&mut self, near: Id, end: &End, far: Id) {
        let sides = if end.side == 0 { [near, far] } else { [far, near] };
        for (side, id) in sides.into_iter().enumerate() {
            let adjacent = self.adjacent[id].entry(end.relationship.clone()).or_default();
            adjacent[side].push(self.links.len());
        }
        self.links.push(Link { relationship: end.relationship.clone(), sides, deleted: false });
        self.touched.insert(far);
    }

    pub fn retire(&mut self, link: usize) {
        if !std::mem::replace(&mut self.links[link].deleted, true) {
            self.retired.push(link);
        }
    }

    /// A soft delete, of what it owns too. Only links that point at the entity are retired.
    pub fn delete(&mut self, types: &Types, id: Id) -> Outcome<()> {
        let entity = self.entities[id].clone();
        if entity.deleted {
            return Ok(());
        }
        let kind = types.entity(&entity.kind)?;
        self.put(id, Entity { deleted: true, ..entity })?;
        self.changes.push((Operation::Delete, id));
        for end in &kind.ends {
            for (link, far) in self.live_links_at(id, end) {
                if end.owns {
                    self.delete(types, far)?;
                }
                if end.side == 1 {
                    self.retire(link);
                }
            }
        }
        Ok(())
    }
}
