//! Relationships and lineage.

use serde_json::{Value, json};

use crate::scene::{COLUMNS, Scene, by_name, guid, mutated, names, short, sorted, text, to, typed};

#[test]
fn a_list_replaces_the_stored_one_and_a_dropped_child_is_deleted_but_still_shown() {
    let scene = Scene::new();
    let [mut table, a, b, _] = scene.create(scene.table("d.t"));
    table["relationshipAttributes"]["columns"] = json!([typed(&a, COLUMNS)]);
    assert_eq!(mutated(&scene.write(&[&table]).ok(), "DELETE"), ["d.t.b"]);
    assert_eq!(scene.links(&table, "columns"), ["d.t.a ACTIVE ACTIVE", "d.t.b DELETED DELETED"]);
    assert_eq!(scene.links(&b, "table"), ["d.t ACTIVE DELETED"]);

    let read = scene.get(&format!("entity/guid/{}", guid(&table)), &[]).ok();
    assert_eq!(read["referredEntities"][guid(&b)]["status"], "DELETED");
    assert_eq!(scene.write(&[&table]).ok(), json!({"guidAssignments": {}}));
}

#[test]
fn a_child_attaches_itself_without_the_parents_list() {
    let scene = Scene::new();
    let [table, ..] = scene.create(scene.table("d.t"));
    let mut key = scene.column(&table, "d.t.k");
    key["relationshipAttributes"]["table"] = by_name(&table);
    key["relationshipAttributes"]["table"]["relationshipType"] = json!("hive_table_partitionkeys");
    let key = scene.create_one(key);
    assert_eq!(scene.links(&table, "partitionKeys"), ["d.t.k ACTIVE ACTIVE"]);
    assert_eq!(scene.links(&table, "columns").len(), 2);
    assert_eq!(scene.links(&key, "table"), ["d.t ACTIVE ACTIVE"]);
}

#[test]
fn a_column_that_moves_to_the_partition_keys_is_deleted() {
    let scene = Scene::new();
    let [mut table, a, b, _] = scene.create(scene.table("d.t"));
    let keys = [typed(&b, "hive_table_partitionkeys")];
    table["relationshipAttributes"] =
        json!({"columns": [typed(&a, COLUMNS)], "partitionKeys": keys});
    assert_eq!(mutated(&scene.write(&[&table]).ok(), "DELETE"), ["d.t.b"]);
}

#[test]
fn a_table_moves_to_another_database_and_leaves_a_deleted_link() {
    let scene = Scene::new();
    let [mut table, ..] = scene.create(scene.table("d.t"));
    table["relationshipAttributes"]["db"] = by_name(&scene.create_database("e"));
    scene.write(&[&table]).ok();
    assert_eq!(scene.links(&table, "db"), ["e ACTIVE ACTIVE"]);
    assert_eq!(scene.links(&scene.database, "tables"), ["d.t ACTIVE DELETED"]);
}

/// Each relation as `from > to`, sorted.
fn lineage(scene: &Scene, entity: &Value, query: &[(&str, &str)]) -> Vec<String> {
    let lineage = scene.get(&format!("lineage/{}", guid(entity)), query).ok();
    let name = |id| short(&lineage["guidEntityMap"][text(id)]["attributes"]["qualifiedName"]);
    let relations = lineage["relations"].as_array().unwrap().iter();
    sorted(relations.map(|r| format!("{} > {}", name(&r["fromEntityId"]), name(&r["toEntityId"]))))
}

#[test]
fn lineage_follows_processes_to_a_depth_in_each_direction() {
    let scene = Scene::new();
    let [a, b, c] = scene.create(["a", "b", "c"].map(|name| scene.bare_table(name, json!({}))));
    let [p, _] =
        scene.create([scene.process("p", to(&a), to(&b)), scene.process("q", to(&b), to(&c))]);
    assert_eq!(lineage(&scene, &b, &[]), ["a > p", "b > q", "p > b", "q > c"]);
    assert_eq!(lineage(&scene, &b, &[("direction", "INPUT")]), ["a > p", "p > b"]);
    assert_eq!(lineage(&scene, &c, &[("depth", "1")]), ["b > q", "q > c"]);
    assert_eq!(lineage(&scene, &p, &[("depth", "1")]), ["a > p", "p > b"]);
    assert_eq!(scene.get(&format!("lineage/{}", guid(&scene.database)), &[]).status, 404);
}

#[test]
fn a_deleted_table_joins_lineage_by_guid_but_not_by_name() {
    let scene = Scene::new();
    let [source, from, ..] = scene.create(scene.table("d.source"));
    let [target, into, ..] = scene.create(scene.table("d.target"));
    scene.remove(&source);
    let named = scene.process("p", by_name(&source), to(&target));
    assert_eq!(scene.write(&[&named]).error_code(), "ATLAS-404-00-00A");

    let process = scene.process("p", to(&source), to(&target));
    let links = json!({"inputs": [to(&from)], "outputs": [to(&into)], "query": to(&process)});
    let column =
        scene.draft("hive_column_lineage", "c", json!({"depenendencyType": "SIMPLE"}), links);
    let [process, _] = scene.create([process, column]);
    assert_eq!(scene.links(&process, "inputs"), ["d.source DELETED ACTIVE"]);

    scene.remove(&target);
    assert_eq!(scene.links(&process, "outputs"), ["d.target DELETED DELETED"]);
    assert_eq!(lineage(&scene, &target, &[]), ["d.source > p", "p > d.target"]);
    assert_eq!(lineage(&scene, &into, &[]), ["c > d.target.a", "d.source.a > c"]);
    let read = scene.get(&format!("entity/guid/{}", guid(&process)), &[]).ok();
    assert_eq!(names(&read["referredEntities"]), ["c"]);
}
