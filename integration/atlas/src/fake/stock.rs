//! Reads `stock.txt`.

use serde_json::{Value, json};

/// The stock types, as the body of a request that would create them.
pub fn definitions() -> Value {
    let mut lists =
        json!({"enumDefs": [], "structDefs": [], "entityDefs": [], "relationshipDefs": []});
    for line in include_str!("stock.txt").lines().filter(|line| !line.starts_with('#')) {
        let words: Vec<&str> = line.split_whitespace().collect();
        let (list, definition) = match words.as_slice() {
            ["enum", name, values @ ..] => {
                let values: Vec<_> = values.iter().map(|value| json!({"value": value})).collect();
                ("enumDefs", json!({"name": name, "elementDefs": values}))
            }
            ["struct", name, rest @ ..] => ("structDefs", with_attributes(name, rest)),
            ["entity", name, rest @ ..] => ("entityDefs", with_attributes(name, rest)),
            [category, name, first, second] => (
                "relationshipDefs",
                json!({
                    "name": name, "relationshipCategory": category.to_uppercase(),
                    "endDef1": end(first), "endDef2": end(second),
                }),
            ),
            _ => continue,
        };
        if let Some(list) = lists[list].as_array_mut() {
            list.push(definition);
        }
    }
    lists
}

fn with_attributes(name: &str, words: &[&str]) -> Value {
    let supertypes: Vec<_> = words.iter().filter_map(|word| word.strip_prefix('<')).collect();
    let attributes: Vec<_> = words[supertypes.len()..].iter().map(|word| attribute(word)).collect();
    json!({"name": name, "superTypes": supertypes, "attributeDefs": attributes})
}

fn attribute(word: &str) -> Value {
    let (name, kind) = word.split_once(':').unwrap_or((word, "string"));
    let array = format!("array<{}>", kind.trim_matches(['[', ']', '{', '}']));
    let (kind, cardinality) = match kind {
        "map" => ("map<string,string>", "SINGLE"),
        _ if kind.starts_with('[') => (array.as_str(), "LIST"),
        _ if kind.starts_with('{') => (array.as_str(), "SET"),
        _ => (kind, "SINGLE"),
    };
    json!({
        "name": name.trim_end_matches('!'), "typeName": kind,
        "isOptional": !name.ends_with('!'), "cardinality": cardinality,
    })
}

fn end(word: &str) -> Value {
    let (kind, name) = word.trim_end_matches(['*', '^', '~']).split_once('.').unwrap_or_default();
    json!({
        "type": kind, "name": name,
        "cardinality": if word.contains('*') { "SET" } else { "SINGLE" },
        "isContainer": word.contains('^'), "isLegacyAttribute": word.contains('~'),
    })
}
