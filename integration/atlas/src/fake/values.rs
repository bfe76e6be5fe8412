//! Attribute values: what is accepted, how it joins the stored value, and how it reads back.

use serde_json::{Map, Value, json};

use super::refusal::{INVALID_ENTITY, Outcome, STRICT, refuse};
use super::types::{Attribute, Kind, Types};

pub type Attributes = Map<String, Value>;

pub const PRIMITIVES: [&str; 7] = ["string", "boolean", "int", "long", "float", "double", "date"];
/// The longest term of Lucene. BerkeleyDB takes more, but HBase does not.
const MAX_STRING_BYTES: usize = 32_766;

/// The type of an array's elements, or of a map's values.
pub fn element_of(type_name: &str) -> Option<&str> {
    let inner = type_name.strip_prefix("array<").or(type_name.strip_prefix("map<string,"));
    inner?.strip_suffix('>')
}

/// Lays `sent` over `stored`, as Atlas does: what is left out stays, in structs too.
pub fn merge(
    types: &Types,
    (name, kind): (&str, &Kind),
    stored: &mut Attributes,
    sent: &Attributes,
) -> Outcome<()> {
    for attribute in kind.attributes.values().filter(|attribute| !attribute.is_optional) {
        if sent.get(&attribute.name).is_none_or(Value::is_null) {
            return missing(name, &attribute.name);
        }
    }
    for (key, value) in sent {
        let Some(attribute) = kind.attributes.get(key) else {
            return refuse(STRICT, format!("{name} has no attribute {key}"));
        };
        if value.as_str().is_some_and(|text| text.len() > MAX_STRING_BYTES) {
            return refuse(STRICT, format!("{name}.{key} is over {MAX_STRING_BYTES} bytes"));
        }
        if value.is_null() {
            if types.kind("STRUCT", &attribute.type_name).is_err() {
                stored.shift_remove(key);
            }
            continue;
        }
        let old = stored.get(key).unwrap_or(&Value::Null);
        let mut new = convert(types, &format!("{name}.{key}"), &attribute.type_name, old, value)?;
        if let (Value::Array(items), "SET") = (&mut new, attribute.cardinality.as_str()) {
            let all = std::mem::take(items);
            for item in all {
                if !items.contains(&item) {
                    items.push(item);
                }
            }
        }
        stored.insert(key.clone(), new);
    }
    Ok(())
}

pub fn missing<T>(name: &str, attribute: &str) -> Outcome<T> {
    let message = format!("{name}.{attribute}: mandatory attribute value missing in type {name}");
    refuse(INVALID_ENTITY, message)
}

/// Unlike Atlas, this does not turn text into numbers or numbers into text.
fn convert(types: &Types, path: &str, kind: &str, old: &Value, value: &Value) -> Outcome<Value> {
    let element = |old, value| convert(types, path, element_of(kind).unwrap_or(kind), old, value);
    let is_listed = |member: &Value| member["value"] == *value;
    match (kind, value) {
        ("string", Value::String(_)) | ("boolean", Value::Bool(_)) => Ok(value.clone()),
        ("long" | "date", _) if value.is_i64() => Ok(value.clone()),
        ("int", _) if value.as_i64().is_some_and(|n| i32::try_from(n).is_ok()) => Ok(value.clone()),
        ("float" | "double", Value::Number(number)) => Ok(json!(number.as_f64())),
        (_, Value::Array(items)) if kind.starts_with("array<") => {
            items.iter().enumerate().map(|(index, item)| element(&old[index], item)).collect()
        }
        (_, Value::Object(entries)) if kind.starts_with("map<") => {
            entries.iter().map(|(key, item)| Ok((key, element(&old[key], item)?))).collect()
        }
        (_, Value::Object(sent)) if let Ok(structure) = types.kind("STRUCT", kind) => {
            let sent = sent.get("attributes").and_then(Value::as_object).unwrap_or(sent);
            let mut fields = old["attributes"].as_object().cloned().unwrap_or_default();
            merge(types, (kind, structure), &mut fields, sent)?;
            Ok(json!({"typeName": kind, "attributes": filled(types, structure, &fields)}))
        }
        _ if types.definition(kind).is_ok_and(|d| d.element_defs.iter().any(is_listed)) => {
            Ok(value.clone())
        }
        _ => refuse(INVALID_ENTITY, format!("{path}={value}: invalid value for type {kind}")),
    }
}

/// Every attribute of the kind, set or not.
pub fn filled(types: &Types, kind: &Kind, stored: &Attributes) -> Attributes {
    kind.attributes.values().map(|a| (a.name.clone(), read(types, a, stored))).collect()
}

pub fn read(types: &Types, attribute: &Attribute, stored: &Attributes) -> Value {
    let is_struct = |name| types.kind("STRUCT", name).is_ok();
    stored.get(&attribute.name).cloned().unwrap_or_else(|| match attribute.type_name.as_str() {
        "int" | "long" | "date" => json!(0),
        "float" | "double" => json!(0.0),
        "boolean" => json!(false),
        array if array.starts_with("array<") && element_of(array).is_some_and(is_struct) => {
            json!([])
        }
        _ => Value::Null,
    })
}
