//! Paging through children, and through a type.

use serde_json::{Value, json};

use crate::scene::{Scene, guid, names, names_in_order, part_types, to};

fn related(scene: &Scene, entity: &Value, relation: &str, more: &[(&str, &str)]) -> Value {
    let query =
        [("guid", guid(entity)), ("relation", relation), ("excludeDeletedEntities", "true")];
    scene.get("search/relationship", &[&query, more].concat()).ok()["entities"].take()
}

#[test]
fn children_come_in_sorted_pages_with_the_attributes_asked_for() {
    let scene = Scene::new();
    scene.ensure_types("contract_part", &part_types());
    let whole = scene.create_one(scene.draft("contract_whole", "w", json!({}), json!({})));
    let parts = scene.create::<25>(std::array::from_fn(|n| {
        let name = format!("p{:02}", 24 - n);
        scene.draft(
            "contract_part",
            &name,
            json!({"rowCount": 24 - n}),
            json!({"whole": to(&whole)}),
        )
    }));
    scene.remove(&parts[0]);
    let page = |offset| {
        let query = [("sortBy", "qualifiedName"), ("attributes", "rowCount"), ("limit", "10")];
        related(&scene, &whole, "parts", &[&query[..], &[("offset", offset)]].concat())
    };
    let pages = ["0", "10", "20", "30"].map(page);
    let expected: Vec<_> = (0..24).map(|n| format!("p{n:02}")).collect();
    assert_eq!(pages.iter().flat_map(names_in_order).collect::<Vec<_>>(), expected);
    let header = json!({
        "qualifiedName": scene.name("p13"), "name": "p13", "owner": "", "description": "", "rowCount": 13,
    });
    assert_eq!(pages[1][3]["attributes"], header);
    assert_eq!(related(&scene, &whole, "parts", &[]), json!([]), "the default limit is zero");
}

#[test]
fn a_search_of_children_follows_deleted_links_too() {
    let scene = Scene::new();
    let [mut table, ..] = scene.create(scene.table("d.t"));
    for (database, listed) in [(&scene.create_database("e"), 1), (&scene.database, 2)] {
        table["relationshipAttributes"]["db"] = to(database);
        scene.write(&[&table]).ok();
        let found = related(&scene, &scene.database, "tables", &[("limit", "9")]);
        assert_eq!(names(&found), vec!["d.t"; listed]);
    }
}

#[test]
fn a_basic_search_pages_through_a_namespace() {
    let scene = Scene::new();
    let tables = scene.create(["d", "b", "c", "a"].map(|name| scene.bare_table(name, json!({}))));
    scene.remove(&tables[1]);
    let search = |offset, live| {
        let filter = json!({
            "attributeName": "qualifiedName", "operator": "endsWith", "attributeValue": scene.name(""),
        });
        let search = json!({
            "typeName": "hive_table", "entityFilters": filter, "sortBy": "qualifiedName",
            "excludeDeletedEntities": live, "limit": 2, "offset": offset,
        });
        scene.post("search/basic", &search).ok()
    };
    assert_eq!(names_in_order(&search(0, false)["entities"]), ["a", "b"]);
    assert_eq!(names_in_order(&search(0, true)["entities"]), ["a", "c"]);
    assert_eq!(names_in_order(&search(2, true)["entities"]), ["d"]);
    assert_eq!(search(4, true).get("entities"), None);
}
