//! The type registry.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::refusal::{BAD_TYPE, Outcome, Refusal, STRICT, UNKNOWN_TYPE, refuse};
use super::values::{PRIMITIVES, element_of};

/// Each list of a `typedefs` document, with the category of its members.
const LISTS: [(&str, &str); 6] = [
    ("enumDefs", "ENUM"),
    ("structDefs", "STRUCT"),
    ("classificationDefs", "CLASSIFICATION"),
    ("entityDefs", "ENTITY"),
    ("relationshipDefs", "RELATIONSHIP"),
    ("businessMetadataDefs", "BUSINESS_METADATA"),
];

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Definition {
    pub name: String,
    pub category: String,
    super_types: Vec<String>,
    attribute_defs: Vec<Attribute>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub element_defs: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    relationship_category: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    end_def1: Option<EndDefinition>,
    #[serde(skip_serializing_if = "Option::is_none")]
    end_def2: Option<EndDefinition>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Attribute {
    pub name: String,
    pub type_name: String,
    #[serde(default)]
    pub is_optional: bool,
    pub cardinality: String,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct EndDefinition {
    r#type: String,
    name: String,
    cardinality: String,
    is_container: bool,
    is_legacy_attribute: bool,
}

/// A relationship as one of its sides sees it.
#[derive(Clone)]
pub struct End {
    pub relationship: String,
    /// 0 for `endDef1`, 1 for `endDef2`.
    pub side: usize,
    pub attribute: String,
    pub far_type: String,
    pub many: bool,
    pub owns: bool,
    pub owned: bool,
    /// Shows among the plain attributes too.
    pub legacy: bool,
}

/// A type with all that it inherits.
#[derive(Default)]
pub struct Kind {
    /// Its own name too.
    pub ancestors: BTreeSet<String>,
    pub attributes: BTreeMap<String, Attribute>,
    pub ends: Vec<End>,
}

#[derive(Default)]
pub struct Types {
    definitions: BTreeMap<String, Definition>,
    kinds: BTreeMap<String, Kind>,
}

impl Types {
    pub fn definition(&self, name: &str) -> Outcome<&Definition> {
        let unknown = || Refusal::new(UNKNOWN_TYPE, format!("Given typename {name} was invalid"));
        self.definitions.get(name).ok_or_else(unknown)
    }

    pub fn kind(&self, category: &str, name: &str) -> Outcome<&Kind> {
        match (self.definitions.get(name), self.kinds.get(name)) {
            (Some(definition), Some(kind)) if definition.category == category => Ok(kind),
            _ => refuse(BAD_TYPE, format!("Type {category} with name {name} does not exist")),
        }
    }

    pub fn entity(&self, name: &str) -> Outcome<&Kind> {
        self.kind("ENTITY", name)
    }

    pub fn is_a(&self, name: &str, ancestor: &str) -> bool {
        self.kinds.get(name).is_some_and(|kind| kind.ancestors.contains(ancestor))
    }

    pub fn listing(&self, wanted: impl Fn(&Definition) -> bool) -> Value {
        let list = |category| {
            let members = self.definitions.values().filter(|d| d.category == category && wanted(d));
            json!(members.collect::<Vec<_>>())
        };
        LISTS.iter().map(|&(name, category)| (name, list(category))).collect()
    }

    /// The registry after a POST of these definitions, or a PUT if `update`, and the reply.
    pub fn with(&self, body: &Value, update: bool) -> Outcome<(Self, Value)> {
        let mut next = Self { definitions: self.definitions.clone(), kinds: BTreeMap::new() };
        let mut names = BTreeSet::new();
        for (list, category) in LISTS {
            for definition in body[list].as_array().into_iter().flatten() {
                let mut definition = Definition::deserialize(definition)?;
                category.clone_into(&mut definition.category);
                let name = definition.name.clone();
                if update {
                    check_update(self.definition(&name)?, &definition)?;
                } else if next.definitions.contains_key(&name) {
                    return refuse("ATLAS-409-00-001", format!("Given type {name} already exists"));
                }
                next.definitions.insert(name.clone(), definition);
                names.insert(name);
            }
        }
        next.resolve()?;
        let reply = next.listing(|definition| names.contains(&definition.name));
        Ok((next, reply))
    }

    fn resolve(&mut self) -> Outcome<()> {
        for (name, definition) in &self.definitions {
            self.check(definition)?;
            let mut kind = Kind::default();
            let mut pending = vec![definition];
            while let Some(ancestor) = pending.pop() {
                if kind.ancestors.insert(ancestor.name.clone()) {
                    let attributes = ancestor.attribute_defs.iter();
                    kind.attributes.extend(attributes.map(|a| (a.name.clone(), a.clone())));
                    for name in &ancestor.super_types {
                        pending.push(self.definition(name)?);
                    }
                }
            }
            let ends = self.definitions.values().flat_map(Definition::ends);
            let own = ends.filter(|(near_type, _)| kind.ancestors.contains(*near_type));
            kind.ends = own.map(|(_, end)| end).collect();
            self.kinds.insert(name.clone(), kind);
        }
        Ok(())
    }

    fn check(&self, definition: &Definition) -> Outcome<()> {
        let name = &definition.name;
        let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == ' ';
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) || !name.chars().all(allowed) {
            return refuse("ATLAS-400-00-019", format!("{name}: invalid name"));
        }
        for attribute in &definition.attribute_defs {
            let element = element_of(&attribute.type_name).unwrap_or(&attribute.type_name);
            if !PRIMITIVES.contains(&element) && self.definition(element)?.category == "ENTITY" {
                return refuse(STRICT, format!("{name}.{} needs a relationship", attribute.name));
            }
        }
        if definition.category == "RELATIONSHIP" {
            self.check_relationship(definition)?;
        }
        Ok(())
    }

    fn check_relationship(&self, definition: &Definition) -> Outcome<()> {
        let ends: Vec<_> = definition.end_def1.iter().chain(&definition.end_def2).collect();
        for end in &ends {
            self.definition(&end.r#type)?;
        }
        let containers = ends.iter().filter(|end| end.is_container).count();
        let one_parent = ends.iter().all(|end| end.is_container || end.cardinality == "SINGLE");
        let fits = match definition.relationship_category.as_deref() {
            Some("ASSOCIATION") => containers == 0,
            Some("AGGREGATION") => containers == 1,
            Some("COMPOSITION") => containers == 1 && one_parent,
            _ => false,
        };
        let known = ends.iter().filter(|end| matches!(&*end.cardinality, "SINGLE" | "SET"));
        if !fits || known.count() != 2 {
            return refuse(
                STRICT,
                format!("the ends of {} do not fit its category", definition.name),
            );
        }
        Ok(())
    }
}

impl Definition {
    /// Each end of a relationship, with the type that has it.
    fn ends(&self) -> Vec<(&String, End)> {
        let (Some(first), Some(second)) = (&self.end_def1, &self.end_def2) else {
            return Vec::new();
        };
        let composition = self.relationship_category.as_deref() == Some("COMPOSITION");
        let end = |side, near: &EndDefinition, far: &EndDefinition| End {
            relationship: self.name.clone(),
            side,
            attribute: near.name.clone(),
            far_type: far.r#type.clone(),
            many: near.cardinality == "SET",
            owns: composition && near.is_container,
            owned: composition && far.is_container,
            legacy: near.is_legacy_attribute,
        };
        vec![(&first.r#type, end(0, first, second)), (&second.r#type, end(1, second, first))]
    }
}

fn check_update(old: &Definition, new: &Definition) -> Outcome<()> {
    let name = &old.name;
    let find = |definition: &Definition, attribute: &Attribute| {
        definition.attribute_defs.iter().find(|other| other.name == attribute.name).cloned()
    };
    for attribute in &old.attribute_defs {
        if find(new, attribute).is_none_or(|new| new.type_name != attribute.type_name) {
            let message = format!("{name}.{}: cannot be deleted or retyped", attribute.name);
            return refuse("ATLAS-400-00-00D", message);
        }
    }
    let new_mandatory = new.attribute_defs.iter().any(|a| !a.is_optional && find(old, a).is_none());
    let lost_supertype = old.super_types.iter().any(|name| !new.super_types.contains(name));
    let same_shape = (&old.category, &old.relationship_category, &old.end_def1, &old.end_def2)
        == (&new.category, &new.relationship_category, &new.end_def1, &new.end_def2);
    if new_mandatory || lost_supertype || !same_shape {
        return refuse(STRICT, format!("{name} can only gain optional attributes and supertypes"));
    }
    Ok(())
}
