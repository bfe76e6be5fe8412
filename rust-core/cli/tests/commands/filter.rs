//! `--where` and `--columns`.

use serde_json::json;

use crate::Folder;

fn warehouse() -> Folder {
    Folder::with(&[
        ("w/sales/day=2024-01-01/a.csv", "item_id,total\n1,5\n2,7\n"),
        ("w/sales/day=2024-01-02/a.csv", "item_id,total\n1,9\n3,\n"),
        ("w/sales/day=__HIVE_DEFAULT_PARTITION__/a.csv", "item_id,total\n2,1\n"),
        ("w/items.csv", "item_id,name\n1,saw\n2,axe\n3,awl\n"),
    ])
}

#[test]
fn cat_filters_on_columns_that_it_does_not_print() {
    let outcome =
        warehouse().run("cat w/sales --columns item_id --where (day<'2024-01-02')AND(total>5)");
    assert_eq!(outcome.out, "item_id\n2\n");
    assert!(
        outcome.messages.contains("--where skipped 2 partitions (39 B)"),
        "{}",
        outcome.messages
    );
    assert_eq!(warehouse().run("cat w/sales --columns total --where day<=>NULL").out, "total\n1\n");
}

#[test]
fn the_name_of_the_default_partition_gets_a_hint() {
    let folder =
        Folder::with(&[("t/k=__HIVE_DEFAULT_PARTITION__/0", "n\n1\n"), ("t/k=a/0", "n\n2\n")]);
    let outcome = folder.run("cat t --where k='__HIVE_DEFAULT_PARTITION__'");
    assert!(outcome.messages.contains("test it with IS NULL"), "{}", outcome.messages);
}

#[test]
fn a_profile_of_no_rows_keeps_its_columns() {
    let table = &warehouse().tables("w/sales --where day='2030-01-01'")[0];
    assert_eq!((&table["rows"], &table["skipped"]["partitions"]), (&json!(0), &json!(3)));
    assert_eq!(table["columns"].as_array().unwrap().len(), 3);
}

#[test]
fn each_part_applies_to_the_tables_that_have_its_columns() {
    let rows = |filter: &str| {
        let tables = warehouse().tables(&format!("--warehouse w --where {filter}"));
        [0, 1].map(|at| tables[at]["rows"].as_u64().unwrap())
    };
    assert_eq!(rows("item_id=1"), [1, 2]);
    assert_eq!(rows("total>5"), [3, 2]);
    assert_eq!(rows("(total>1)AND(name='saw')"), [1, 3]);
    let outcome = warehouse().run("profile --warehouse w --where total>5");
    assert!(outcome.messages.contains("items: --where does not apply"), "{}", outcome.messages);
    assert_eq!(warehouse().tables("--warehouse w --columns name").as_array().unwrap().len(), 1);
}

#[test]
fn joins_and_unions_see_only_the_chosen_rows_and_columns() {
    let found = warehouse()
        .json("joins --warehouse w --all-pairs --columns item_id --where day='2024-01-01'");
    assert_eq!(found["joins"].as_array().unwrap().len(), 1);
    assert_eq!(found["joins"][0]["jaccard"], json!(2.0 / 3.0));
    assert_eq!(found["skipped"][0]["table"], "sales");
    let found = warehouse().json("unions --warehouse w --columns item_id --where day='2024-01-01'");
    assert_eq!(
        (&found["unions"][0]["left_only"], &found["skipped"][0]["partitions"]),
        (&json!([]), &json!(2))
    );
}

#[test]
fn a_name_that_no_table_has_is_an_error() {
    let folder = warehouse();
    folder.assert_fails("cat w/sales --where totl>5", "--where: there is no column totl");
    folder.assert_fails("profile --warehouse w --where totl>5", "no table has a column totl");
    folder.assert_fails("joins --warehouse w --columns item_id,totl", "no table has a column totl");
    folder
        .assert_fails("unions --warehouse w --where total=name", "all of the columns name, total");
}
