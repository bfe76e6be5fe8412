//! `search/basic` and `search/relationship`.

use serde::Deserialize;
use serde_json::{Value, json};

use super::read::View;
use super::refusal::{Outcome, STRICT, refuse};
use super::store::{Entity, Id, guid};

const MAX_LIMIT: usize = 10_000;
/// What a basic search uses when its limit is zero or too high.
const DEFAULT_LIMIT: usize = 100;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Search {
    pub type_name: String,
    pub include_sub_types: Option<bool>,
    pub entity_filters: Option<Filter>,
    pub exclude_deleted_entities: bool,
    pub attributes: Vec<String>,
    pub sort_by: Option<String>,
    pub sort_order: Option<String>,
    pub limit: usize,
    pub offset: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Filter {
    attribute_name: String,
    operator: Operator,
    attribute_value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Operator {
    #[serde(alias = "=")]
    Eq,
    StartsWith,
    EndsWith,
    Contains,
}

fn text<'a>(entity: &'a Entity, attribute: &str) -> &'a str {
    entity.attributes.get(attribute).and_then(Value::as_str).unwrap_or_default()
}

impl Filter {
    fn accepts(&self, entity: &Entity) -> bool {
        let (value, wanted) = (text(entity, &self.attribute_name), self.attribute_value.as_str());
        match self.operator {
            Operator::Eq => value == wanted,
            Operator::StartsWith => value.starts_with(wanted),
            Operator::EndsWith => value.ends_with(wanted),
            Operator::Contains => value.contains(wanted),
        }
    }
}

impl Search {
    pub fn basic(mut self, view: View) -> Outcome<Value> {
        view.types.entity(&self.type_name)?;
        if !(1..=MAX_LIMIT).contains(&self.limit) {
            self.limit = DEFAULT_LIMIT;
        }
        let subtypes = self.include_sub_types.unwrap_or(true);
        let found = view.store.entities.iter().enumerate().filter(|(_, entity)| {
            (entity.kind == self.type_name
                || subtypes && view.types.is_a(&entity.kind, &self.type_name))
                && self.entity_filters.as_ref().is_none_or(|filter| filter.accepts(entity))
        });
        let page = self.page(view, found.map(|(id, _)| id).collect())?;
        let mut result = json!({"queryType": "BASIC"});
        if !page.is_empty() {
            result["entities"] = Value::Array(page);
        }
        Ok(result)
    }

    /// Like Atlas, this follows deleted links too: an entity may be listed wrongly, or twice.
    pub fn related(mut self, view: View, id: Id, relation: &str) -> Outcome<Value> {
        let kind = &view.store.entities[id].kind;
        let Some(end) = view.types.entity(kind)?.ends.iter().find(|end| end.attribute == relation)
        else {
            return refuse(STRICT, format!("{kind} has no link {relation}"));
        };
        self.sort_by.get_or_insert("name".to_owned());
        let far = view.store.links_at(id, end).into_iter().map(|(_, far)| far).collect();
        Ok(json!({"queryType": "RELATIONSHIP", "entities": self.page(view, far)?}))
    }

    /// Sorts by text attributes only.
    fn page(&self, view: View, mut ids: Vec<Id>) -> Outcome<Vec<Value>> {
        let entities = &view.store.entities;
        ids.retain(|&id| !(self.exclude_deleted_entities && entities[id].deleted));
        let attribute = self.sort_by.as_deref().unwrap_or_default();
        ids.sort_by_cached_key(|&id| (text(&entities[id], attribute), guid(id)));
        if self.sort_order.as_deref() == Some("DESCENDING") {
            ids.reverse();
        }
        let wanted: Vec<&str> = self.attributes.iter().map(String::as_str).collect();
        ids.iter().skip(self.offset).take(self.limit).map(|&id| view.header(id, &wanted)).collect()
    }
}
