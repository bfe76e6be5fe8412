//! Types, logins and limits.

use std::collections::BTreeSet;

use combwise_test_atlas::{TestAtlas, stock_types};
use reqwest::Method;
use reqwest::blocking::Client;
use serde_json::{Value, json};

use crate::scene::{part_types, text};

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn pick(value: &Value, keys: &[&str]) -> String {
    json!(keys.iter().map(|&key| &value[key]).collect::<Vec<_>>()).to_string()
}

#[test]
fn the_stock_types_of_the_fake_are_those_of_the_server() {
    let atlas = TestAtlas::start();
    for ours in stock_types().as_object().unwrap().values().flat_map(items) {
        let name = text(&ours["name"]);
        let theirs = atlas.get(&format!("types/typedef/name/{name}"), &[]).ok();
        let set = |definition: &Value, list: &str, keys: &[&str]| -> BTreeSet<String> {
            let members = items(&definition[list]);
            members.map(|m| if keys.is_empty() { m.to_string() } else { pick(m, keys) }).collect()
        };
        let keys = ["name", "typeName", "cardinality", "isOptional"];
        let (declared, real) =
            (set(ours, "attributeDefs", &keys), set(&theirs, "attributeDefs", &keys));
        assert!(declared.is_subset(&real), "{name}: {declared:?} in {real:?}");
        for left_out in real.difference(&declared) {
            assert!(
                left_out.ends_with("true]") && !name.starts_with("hive_"),
                "{name}: {left_out}"
            );
        }
        assert_eq!(set(ours, "elementDefs", &["value"]), set(&theirs, "elementDefs", &["value"]));
        if !name.starts_with("AtlasGlossary") {
            assert_eq!(set(ours, "superTypes", &[]), set(&theirs, "superTypes", &[]), "{name}");
        }
        assert_eq!(ours["relationshipCategory"], theirs["relationshipCategory"], "{name}");
        for end in ["endDef1", "endDef2"] {
            let keys = ["type", "name", "cardinality", "isContainer", "isLegacyAttribute"];
            assert_eq!(pick(&ours[end], &keys), pick(&theirs[end], &keys), "{name}");
        }
    }
}

#[test]
fn types_are_created_once_and_can_only_grow() {
    let atlas = TestAtlas::start();
    atlas.ensure_types("contract_part", &part_types());
    assert_eq!(atlas.post("types/typedefs", &part_types()).status, 409);
    assert_eq!(atlas.get("types/typedef/name/no_such", &[]).error_code(), "ATLAS-404-00-001");

    let put = |definition: &Value| {
        atlas.call(Method::PUT, "types/typedefs", &[], &json!({"entityDefs": [definition]}))
    };
    assert_eq!(put(&json!({"name": "no_such"})).error_code(), "ATLAS-404-00-001");
    let emptied = json!({"name": "contract_part", "superTypes": ["DataSet"]});
    assert_eq!(put(&emptied).error_code(), "ATLAS-400-00-00D");

    let read = || atlas.get("types/typedef/name/contract_whole", &[]).ok();
    let mut added =
        json!({"name": "added", "typeName": "int", "cardinality": "SINGLE", "isOptional": true});
    let mut definition = read();
    definition["attributeDefs"] = json!([added]);
    put(&definition).ok();
    assert_eq!(read()["attributeDefs"][0]["name"], "added");

    (added["name"], added["isOptional"]) = (json!("needed"), json!(false));
    definition["attributeDefs"].as_array_mut().unwrap().push(added);
    assert_eq!(put(&definition).status, 400);
}

#[test]
fn a_login_opens_a_session_and_only_the_status_needs_none() {
    let atlas = TestAtlas::start();
    let client = Client::builder().cookie_store(true).build().unwrap();
    let get = |path: &str| client.get(format!("{}/api/atlas/{path}", atlas.url));
    let status: Value = get("admin/status").send().unwrap().json().unwrap();
    assert_eq!(status, json!({"Status": "ACTIVE"}));

    let guarded = || get("v2/types/typedef/name/hive_db");
    let attempts = [
        guarded(),
        guarded().basic_auth("nobody", Some("nothing")),
        guarded().basic_auth(&atlas.user, Some(&atlas.password)),
        guarded(),
    ];
    assert_eq!(attempts.map(|request| request.send().unwrap().status()), [401, 401, 200, 200]);
}

#[test]
fn long_urls_are_refused() {
    let atlas = TestAtlas::start();
    let by_name = |length| {
        let name = "x".repeat(length);
        atlas.get("entity/uniqueAttribute/type/hive_db", &[("attr:qualifiedName", &name)]).status
    };
    assert_eq!([15_000, 17_000].map(by_name), [404, 414]);
    assert_eq!(atlas.get("search/relationship", &[("guid", &"x".repeat(5000))]).status, 400);
}
