//! Writing, reading, renaming and deleting entities.

use serde_json::{Value, json};

use crate::scene::{Scene, by_name, guid, mutated, names, part_types, text};

#[test]
fn a_write_upserts_by_name_and_leaves_out_what_did_not_change() {
    let scene = Scene::new();
    let [mut table, a, b, storage] = scene.table("d.t");
    let first = scene.write(&[&table, &a, &b, &storage]).ok();
    assert_eq!(mutated(&first, "CREATE"), ["d.t", "d.t.a", "d.t.b", "d.t_sd"]);
    assert_eq!(mutated(&first, "UPDATE"), ["d"]);

    let again = scene.write(&[&table, &a, &b, &storage]).ok();
    assert_eq!(again, json!({"guidAssignments": first["guidAssignments"]}));

    table["attributes"]["comment"] = json!("new");
    assert_eq!(mutated(&scene.write(&[&table, &a, &b, &storage]).ok(), "UPDATE"), ["d.t"]);
}

#[test]
fn two_entities_of_one_name_in_a_request_become_one() {
    let scene = Scene::new();
    let [one, two] = scene.create([1, 2].map(|_| scene.bare_table("d.t", json!({}))));
    assert_eq!(guid(&one), guid(&two));
}

#[test]
fn referred_entities_are_written_only_when_something_leads_to_them() {
    let scene = Scene::new();
    let [table, a, b, storage] = scene.table("d.t");
    let parts = [a, b, storage, scene.bare_table("d.stray", json!({}))];
    let referred: Value = parts.iter().map(|part| (guid(part), part.clone())).collect();
    let body = json!({"entities": [table], "referredEntities": referred});
    let reply = scene.post("entity/bulk", &body).ok();
    assert_eq!(mutated(&reply, "CREATE"), ["d.t", "d.t.a", "d.t.b", "d.t_sd"]);
}

#[test]
fn unset_and_empty_values_read_back_in_their_own_ways() {
    let scene = Scene::new();
    let [mut table, a, b, storage] = scene.table("d.t");
    let sent = json!({"comment": "", "parameters": {}, "aliases": [], "createTime": 1_700_000_000_123_i64});
    table["attributes"].as_object_mut().unwrap().extend(sent.as_object().unwrap().clone());
    let [table, _, _, storage] = scene.create([table, a, b, storage]);
    let unset = json!({"owner": null, "retention": 0, "lastAccessTime": 0, "temporary": false});
    let unset_in_storage =
        json!({"bucketCols": null, "sortCols": [], "serdeInfo": null, "parameters": null});
    for (entity, expected) in [(&table, sent), (&table, unset), (&storage, unset_in_storage)] {
        let read = scene.read(entity);
        for (name, value) in expected.as_object().unwrap() {
            assert_eq!(read["attributes"].get(name), Some(value), "{name}");
        }
    }
}

#[test]
fn null_clears_a_value_a_map_is_replaced_and_what_is_left_out_stays() {
    let scene = Scene::new();
    let set = json!({"owner": "o", "comment": "c", "retention": 5, "aliases": ["x"], "parameters": {"a": "1"}});
    let table = scene.create_one(scene.bare_table("d.t", set));
    let update =
        json!({"comment": null, "retention": null, "aliases": null, "parameters": {"b": ""}});
    scene.write(&[&scene.bare_table("d.t", update)]).ok();
    let read = scene.read(&table);
    let values = ["owner", "comment", "retention", "aliases", "parameters"];
    let values = values.map(|name| &read["attributes"][name]);
    assert_eq!(json!(values), json!(["o", null, 0, null, {"b": ""}]));
}

#[test]
fn a_struct_is_merged_and_null_does_not_clear_it() {
    let scene = Scene::new();
    let [.., mut storage] = scene.create(scene.table("d.t"));
    let serde = |fields: Value| json!({"typeName": "hive_serde", "attributes": fields});
    let first = serde(json!({"name": "n", "serializationLib": "x", "parameters": {"k": "v"}}));
    for value in [first, serde(json!({"serializationLib": "y", "parameters": null})), Value::Null] {
        storage["attributes"]["serdeInfo"] = value;
        scene.write(&[&storage]).ok();
    }
    let expected = serde(json!({"name": "n", "serializationLib": "y", "parameters": null}));
    assert_eq!(scene.read(&storage)["attributes"]["serdeInfo"], expected);
}

#[test]
fn a_list_keeps_repeats_and_a_set_does_not() {
    let scene = Scene::new();
    scene.ensure_types("contract_part", &part_types());
    let (keys, large) = (json!(["b", "a", "b", ""]), (1_i64 << 60) + 1);
    let part =
        scene.draft("contract_part", "p", json!({"keys": keys, "rowCount": large}), json!({}));
    let [part, table] = scene.create([part, scene.bare_table("d.t", json!({"aliases": keys}))]);
    assert_eq!(scene.read(&part)["attributes"]["keys"], keys);
    assert_eq!(scene.read(&part)["attributes"]["rowCount"], large);
    assert_eq!(scene.read(&table)["attributes"]["aliases"], json!(["b", "a", ""]));
}

#[test]
fn one_bad_entity_fails_the_whole_request() {
    let scene = Scene::new();
    let table = scene.bare_table("d.t", json!({}));
    let with = |key: &str, value: Value| {
        let mut other = scene.bare_table("d.other", json!({}));
        other[key] = value;
        other
    };
    let in_database = |reference| with("relationshipAttributes", json!({"db": reference}));
    let unwritten = scene.draft("hive_db", "e", json!({"clusterName": "c"}), json!({}));
    let bad_enum = json!({"clusterName": "c", "ownerType": "ROBOT"});
    for (bad, code) in [
        (scene.draft("hive_db", "f", json!({}), json!({})), "ATLAS-404-00-007"),
        (scene.draft("hive_db", "f", bad_enum, json!({})), "ATLAS-404-00-007"),
        (
            scene.draft("hive_column", "d.t.c", json!({"type": "int"}), json!({})),
            "ATLAS-404-00-007",
        ),
        (scene.bare_table("d.other", json!({"retention": "long"})), "ATLAS-404-00-007"),
        (with("typeName", json!("no_such_type")), "ATLAS-400-00-014"),
        (with("guid", Value::Null), "ATLAS-400-00-021"),
        (with("guid", json!("unknown")), "ATLAS-404-00-00A"),
        (in_database(json!({"guid": "-999", "typeName": "hive_db"})), "ATLAS-404-00-00A"),
        // A name does not find an entity of the same request.
        (in_database(by_name(&unwritten)), "ATLAS-404-00-00A"),
        (in_database(crate::scene::to(&table)), "ATLAS-400-00-036"),
    ] {
        assert_eq!(scene.write(&[&table, &unwritten, &bad]).error_code(), code, "{bad}");
        assert_eq!(scene.find("hive_table", &scene.name("d.t")), None);
    }
    assert_eq!(scene.write(&[]).error_code(), "ATLAS-400-00-01A");
}

#[test]
fn a_write_by_guid_renames_and_keeps_tags_and_terms() {
    let scene = Scene::new();
    let mut entities = scene.create(scene.table("d.t"));
    let renamed = ["d.u", "d.u.a", "d.u.b", "d.u_sd"];
    for (entity, name) in entities.iter_mut().zip(renamed) {
        scene.tag(guid(entity), "contract_tag");
        scene.assign_term(guid(entity), "word");
        scene.rename(entity, name);
    }
    assert_eq!(mutated(&scene.write(&entities.each_ref()).ok(), "UPDATE"), renamed);
    assert_eq!(scene.find("hive_table", &scene.name("d.t")), None);
    for (entity, name) in entities.iter().zip(renamed) {
        let found = scene.find(text(&entity["typeName"]), &scene.name(name)).unwrap();
        assert_eq!(guid(&found), guid(entity));
        assert_eq!(scene.tags(guid(entity)), ["contract_tag"]);
        assert_eq!(scene.terms(guid(entity)), ["word"]);
    }
}

#[test]
fn renames_happen_in_order_and_a_taken_name_is_a_plain_500() {
    let scene = Scene::new();
    let [_, mut a, mut b, _] = scene.create(scene.table("d.t"));
    scene.rename(&mut a, "d.t.b");
    scene.rename(&mut b, "d.t.a");
    let swap = scene.write(&[&a, &b]);
    assert!(swap.status == 500 && swap.body.is_string(), "{swap:?}");

    scene.rename(&mut a, "d.t.z");
    assert_eq!(mutated(&scene.write(&[&a, &b]).ok(), "UPDATE"), ["d.t.a", "d.t.z"]);
}

#[test]
fn a_name_is_resolved_before_the_rename_that_would_free_it() {
    let scene = Scene::new();
    let [table, mut a, ..] = scene.create(scene.table("d.t"));
    scene.rename(&mut a, "d.t.z");
    let [_, new] = scene.create([a.clone(), scene.column(&table, "d.t.a")]);
    assert_eq!(guid(&new), guid(&a));
}

#[test]
fn a_delete_is_soft_takes_owned_entities_and_frees_the_name() {
    let scene = Scene::new();
    let [mut table, ..] = scene.create(scene.table("d.t"));
    scene.tag(guid(&table), "contract_tag");
    assert_eq!(mutated(&scene.remove(&table), "DELETE"), ["d.t", "d.t.a", "d.t.b", "d.t_sd"]);
    assert_eq!(scene.remove(&table), json!({}));
    assert_eq!(scene.delete("entity/bulk", &[("guid", "unknown")]).ok(), json!({}));
    assert_eq!(scene.links(&table, "columns"), ["d.t.a DELETED DELETED", "d.t.b DELETED DELETED"]);
    assert_eq!(scene.links(&scene.database, "tables"), ["d.t DELETED ACTIVE"]);

    table["attributes"]["comment"] = json!("late");
    table["relationshipAttributes"] = json!({});
    scene.write(&[&table]).ok();
    let read = scene.read(&table);
    assert_eq!(json!([read["status"], read["attributes"]["comment"]]), json!(["DELETED", "late"]));

    let [new, ..] = scene.create(scene.table("d.t"));
    assert_ne!(guid(&new), guid(&table));
    assert_eq!(scene.tags(guid(&new)), [""; 0]);
}

#[test]
fn a_database_is_deleted_by_name_without_its_tables() {
    let scene = Scene::new();
    let [table, ..] = scene.create(scene.table("d.t"));
    let delete = || {
        let name = scene.name("d");
        scene.delete("entity/uniqueAttribute/type/hive_db", &[("attr:qualifiedName", &name)]).ok()
    };
    assert_eq!(mutated(&delete(), "DELETE"), ["d"]);
    assert_eq!(delete(), json!({}));
    assert_eq!(scene.read(&table)["status"], "ACTIVE");
    assert_eq!(scene.links(&table, "db"), ["d DELETED DELETED"]);
}

#[test]
fn a_bulk_read_skips_unknown_names_but_fails_on_an_unknown_guid() {
    let scene = Scene::new();
    let [table, a, ..] = scene.create(scene.table("d.t"));
    let (path, name) = ("entity/bulk/uniqueAttribute/type/hive_table", scene.name("d.t"));
    let query = [("attr_0:qualifiedName", "unknown"), ("attr_1:qualifiedName", &name)];
    let found = scene.get(path, &query).ok();
    assert_eq!(names(&found["entities"]), ["d.t"]);
    assert_eq!(names(&found["referredEntities"]), ["d.t.a", "d.t.b", "d.t_sd"]);
    assert_eq!(scene.get(path, &query[..1]).ok(), json!({}));

    let query = [("guid", guid(&table)), ("guid", guid(&a)), ("guid", "unknown")];
    assert_eq!(names(&scene.get("entity/bulk", &query[..2]).ok()["entities"]), ["d.t", "d.t.a"]);
    assert_eq!(scene.get("entity/bulk", &query).error_code(), "ATLAS-404-00-005");
}

#[test]
fn a_read_can_leave_out_links_or_shorten_the_parts() {
    let scene = Scene::new();
    let [table, a, ..] = scene.create(scene.table("d.t"));
    let read = |flag| scene.get(&format!("entity/guid/{}", guid(&table)), &[(flag, "true")]).ok();
    let alone = read("ignoreRelationships");
    assert_eq!(alone["referredEntities"], json!({}));
    assert_eq!(alone["entity"].get("relationshipAttributes"), None);
    assert_eq!(alone["entity"]["attributes"].get("columns"), None);

    let short =
        json!({"qualifiedName": scene.name("d.t.a"), "name": "a", "type": "int", "position": 0});
    assert_eq!(read("minExtInfo")["referredEntities"][guid(&a)]["attributes"], short);
}
