//! An entity as it is written, and as it is read back.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Map, Value};

use super::types::{End, Relationship};

/// Atlas sends every string to its index, which takes no term of 32 KiB.
const MAX_STRING_BYTES: usize = 32_000;
const CUT_MARK: &str = "…";

/// A GUID in Atlas, a row number in the embedded catalogue.
pub type Id = String;

#[derive(Clone, Debug, PartialEq)]
pub struct Entity {
    pub kind: &'static str,
    /// The qualified name.
    pub name: String,
    /// Updates this entity, and renames it if its name is another. Without it, the name decides.
    pub id: Option<Id>,
    /// In Atlas's JSON: dates in milliseconds, a struct as `{typeName, attributes}`. Null clears.
    pub attributes: Map<String, Value>,
    /// Each list replaces the stored one. An owned entity that it leaves out is deleted.
    pub links: Vec<(End, Vec<Reference>)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reference {
    /// A kind and an id.
    Id(&'static str, Id),
    /// A kind and a name: an entity of the same write, else a live one.
    Name(&'static str, String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stored {
    pub id: Id,
    pub kind: String,
    pub name: String,
    pub deleted: bool,
    pub attributes: Map<String, Value>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expanded {
    pub entity: Stored,
    /// The far side of each live link, by the attribute of this end.
    pub links: BTreeMap<String, Vec<Id>>,
    /// The entities that it owns.
    pub parts: Vec<Stored>,
}

impl Entity {
    pub fn new(kind: &'static str, name: impl Into<String>) -> Self {
        Self { kind, name: name.into(), id: None, attributes: Map::new(), links: Vec::new() }
    }

    /// Text that is too long for Atlas is cut.
    pub fn set(mut self, attribute: &str, value: impl Into<Value>) -> Self {
        let mut value = value.into();
        if let Value::String(text) = &mut value
            && text.len() > MAX_STRING_BYTES
        {
            text.truncate(text.floor_char_boundary(MAX_STRING_BYTES - CUT_MARK.len()));
            text.push_str(CUT_MARK);
        }
        self.attributes.insert(attribute.to_owned(), value);
        self
    }

    pub fn link(mut self, end: End, targets: impl IntoIterator<Item = Reference>) -> Self {
        self.links.push((end, targets.into_iter().collect()));
        self
    }

    /// Gives a stored entity this name. `mandatory` are the attributes that every update needs.
    pub fn renaming(
        kind: &'static str,
        stored: &Stored,
        name: impl Into<String>,
        mandatory: &[&str],
    ) -> Self {
        let entity = Self::new(kind, name).updating(Some(stored));
        mandatory.iter().fold(entity, |entity, name| entity.set(name, stored.get(name).clone()))
    }

    pub fn updating(self, stored: Option<&Stored>) -> Self {
        Self { id: stored.map(|stored| stored.id.clone()), ..self }
    }

    pub fn reference(&self) -> Reference {
        match &self.id {
            Some(id) => Reference::Id(self.kind, id.clone()),
            None => Reference::Name(self.kind, self.name.clone()),
        }
    }

    pub fn differs_from(&self, stored: Option<&Stored>) -> bool {
        stored.is_none_or(|stored| !self.differences(stored).is_empty())
    }

    /// The attributes that writing this would change.
    pub fn differences(&self, stored: &Stored) -> Vec<&str> {
        let changed = self.attributes.iter().filter(|(name, value)| !same(value, stored.get(name)));
        let renamed = (self.name != stored.name).then_some("qualifiedName");
        renamed.into_iter().chain(changed.map(|(name, _)| name.as_str())).collect()
    }
}

impl Stored {
    pub fn get(&self, attribute: &str) -> &Value {
        self.attributes.get(attribute).unwrap_or(&Value::Null)
    }

    pub fn text(&self, attribute: &str) -> &str {
        self.get(attribute).as_str().unwrap_or_default()
    }

    /// A table's time of creation, in seconds as the metastore gives it.
    pub fn created(&self) -> i64 {
        self.number("createTime") / 1000
    }

    pub fn number(&self, attribute: &str) -> i64 {
        self.get(attribute).as_i64().unwrap_or_default()
    }
}

impl Expanded {
    pub fn parts_at(&self, relationship: &'static Relationship) -> Vec<&Stored> {
        let linked: HashSet<&Id> = self.linked(End::Children(relationship)).iter().collect();
        self.parts.iter().filter(|part| linked.contains(&part.id)).collect()
    }

    pub fn linked(&self, end: End) -> &[Id] {
        self.links.get(end.attribute()).map_or(&[], Vec::as_slice)
    }
}

/// Atlas reads an empty value back as null, and a null number as zero.
fn same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Object(left), Value::Object(right)) => {
            let field = |map: &Map<_, _>, key| map.get(key).cloned().unwrap_or_default();
            left.keys().chain(right.keys()).all(|key| same(&field(left, key), &field(right, key)))
        }
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(l, r)| same(l, r))
        }
        (Value::Null, other) | (other, Value::Null) => is_empty(other),
        _ => left == right,
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_i64() == Some(0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}
