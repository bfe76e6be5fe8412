use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::Folder;

fn rows(header: &str, count: u64, row: impl Fn(u64) -> String) -> String {
    (1..=count).map(row).fold(header.to_owned(), |rows, row| rows + "\n" + &row)
}

fn name(side: &Value) -> String {
    let columns = side["columns"]
        .as_array()
        .map_or(vec![&side["column"]], |columns| columns.iter().collect());
    let columns: Vec<&str> = columns.iter().map(|column| column.as_str().unwrap()).collect();
    format!("{}.{}", side["table"].as_str().unwrap(), columns.join("+"))
}

fn foreign_keys(report: &Value) -> BTreeSet<String> {
    let keys =
        report["joins"].as_array().unwrap().iter().filter(|join| join["foreign_key"] == true);
    keys.map(|join| format!("{} > {}", name(&join["left"]), name(&join["right"]))).collect()
}

fn keys<const N: usize>(expected: [&str; N]) -> BTreeSet<String> {
    expected.map(str::to_owned).into()
}

fn shop() -> Folder {
    Folder::with(&[
        (
            "w/Users.csv",
            &rows("id,managerId,age", 40, |n| format!("{n},{},{}", n / 8 + 1, 18 + n % 20)),
        ),
        ("w/shippers.csv", &rows("id,name", 3, |n| format!("{n},carrier {n}"))),
        ("w/dim_country.csv", "iso,label\nBR,Brazil\nPT,Portugal\nAO,Angola\nMZ,Mozambique"),
        (
            "w/orders.csv",
            &rows("OrderNo,ShipVia,CreatedBy,origin,items", 90, |n| {
                format!(
                    "{n},{},{},{},{}",
                    n % 3 + 1,
                    n % 30 + 1,
                    ["BR", "PT", "AO"][n as usize % 3],
                    n % 4 + 1
                )
            }),
        ),
        (
            "w/lines.csv",
            &rows("order_no,line_no,amount", 150, |n| {
                format!("{},{},{n}.5", n.div_ceil(3) + n / 100, n % 7 + 1)
            }),
        ),
        (
            "returns.csv",
            &rows("order_no,line_no", 20, |n| format!("{},{}", (n * 2).div_ceil(3), n * 2 % 7 + 1)),
        ),
    ])
}

#[test]
fn keys_are_found_by_role_by_text_and_within_a_table_but_not_among_measures() {
    let expected = [
        "Users.managerId > Users.id",
        "lines.order_no > orders.OrderNo",
        "orders.CreatedBy > Users.id",
        "orders.ShipVia > shippers.id",
        "orders.origin > dim_country.iso",
    ];
    assert_eq!(foreign_keys(&shop().json("joins --warehouse w")), keys(expected));
}

#[test]
fn a_new_table_is_placed_in_the_warehouse_also_by_a_composite_key() {
    let report = shop().json("joins returns.csv --warehouse w");
    assert_eq!(
        foreign_keys(&report),
        keys([
            "returns.order_no > orders.OrderNo",
            "returns.order_no+line_no > lines.order_no+line_no"
        ])
    );
    let joins = report["joins"].as_array().unwrap();
    assert!(
        joins
            .iter()
            .all(|join| join["left"]["table"] == "returns" || join["right"]["table"] == "returns")
    );
    let composite = joins.iter().find(|join| join["left"]["columns"].is_array()).unwrap();
    assert_eq!(
        composite["sql"],
        "FROM `returns` a JOIN `lines` b ON a.`order_no` = b.`order_no` AND a.`line_no` = b.`line_no`"
    );
    assert_eq!(
        (&composite["cardinality"], &composite["left_in_right"]),
        (&json!("one-to-one"), &json!(1.0))
    );
}

#[test]
fn a_small_column_inside_a_huge_one_is_found_and_confirmed() {
    let token = |n: u64| format!("t{:x}", n.wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let folder = Folder::with(&[
        ("huge.csv", &rows("token", 200_000, token)),
        ("small.csv", &rows("seen", 40, |n| token(if n == 1 { 0 } else { n % 20 * 999 + 1 }))),
    ]);
    let join = folder.json("joins huge.csv small.csv --memory 1MiB")["joins"][0].take();
    assert_eq!(
        (name(&join["left"]), &join["foreign_key"], &join["shared"]),
        ("small.seen".into(), &json!(true), &json!(20))
    );
    assert_eq!(
        (&join["exact"], &join["bounds"]["left_in_right"]),
        (&json!(false), &json!({"low": 0.975, "high": 0.975}))
    );
}

#[test]
fn a_sample_that_misses_a_heavy_value_makes_no_foreign_key() {
    let child =
        rows(
            "item_id",
            120_000,
            |n| if n % 2 == 0 { "-1".to_owned() } else { (n * 7919).to_string() },
        );
    let folder = Folder::with(&[
        ("item.csv", &rows("id", 120_000, |n| (n * 7919).to_string())),
        ("sale.csv", &child),
    ]);
    assert_eq!(foreign_keys(&folder.json("joins item.csv sale.csv --memory 1MiB")), keys([]));
}

#[test]
fn a_full_grid_beside_a_surrogate_id_is_a_composite_key() {
    let folder = Folder::with(&[
        (
            "order_lines.csv",
            &rows("id,order_id,line_no", 90, |n| format!("{n},{},{}", n.div_ceil(3), n % 3 + 1)),
        ),
        ("returns.csv", &rows("order_id,line_no", 20, |n| format!("{},{}", n / 2 + 1, n % 3 + 1))),
    ]);
    let found = foreign_keys(&folder.json("joins returns.csv order_lines.csv"));
    assert_eq!(found, keys(["returns.order_id+line_no > order_lines.order_id+line_no"]));
}

#[test]
fn the_clause_runs_for_namesake_tables_and_for_whole_decimals_against_text() {
    let folder = Folder::with(&[
        ("new/users.v2.csv", &rows("user", 9, |n| format!("{}.0", n % 4 + 1))),
        ("w/users.v2.csv", "x\ny"),
        (
            "w/crm.db/users.csv",
            &rows("id", 5, |n| if n == 5 { "none".to_owned() } else { n.to_string() }),
        ),
    ]);
    let sql = "FROM `users.v2` a JOIN `crm`.`users` b ON CAST(CAST(a.`user` AS bigint) AS string) = b.`id`";
    assert_eq!(folder.json("joins new/users.v2.csv --warehouse w")["joins"][0]["sql"], sql);
}

#[test]
fn namesakes_are_stacked_whatever_their_values_and_strangers_are_not() {
    let folder = Folder::with(&[
        ("a.csv", &rows("q1,q2,day,height", 30, |n| format!("{n},{},2024-01-02,{n}", n + 900))),
        (
            "b.csv",
            &rows("q1,q2,day,discount", 30, |n| format!("{},{n},2024-01-02 10:00,{n}", n + 900)),
        ),
    ]);
    let union = folder.json("unions a.csv b.csv")["unions"][0].take();
    assert!(
        union["sql"].as_str().unwrap().starts_with(
            "SELECT `q1`, `q2`, CAST(`day` AS timestamp) AS `day`, `height`, CAST(NULL"
        )
    );
    assert!(union["columns"].as_array().unwrap().iter().all(|pair| pair["left"] == pair["right"]));
}

#[test]
fn the_header_threshold_keeps_pairs_whatever_their_values() {
    let folder = Folder::with(&[
        ("a.csv", "p_item_sk,car\n1,x"),
        ("b.csv", "ss_item_sk,automobile\n2,x"),
        ("net/data.noun", "1 03 n 02 car 0 automobile 0 000 | \n"),
    ]);
    let count = |options: &str| {
        folder.json(&format!("joins a.csv b.csv {options}"))["joins"].as_array().unwrap().len()
    };
    assert_eq!(
        ["--all-pairs", "--header-threshold 0.5", "--header-threshold 0.5 --wordnet net"]
            .map(count),
        [4, 1, 2]
    );
    folder.assert_fails("joins a.csv --wordnet absent", "absent/data.noun");
}

#[test]
fn odd_names_stay_names_in_every_format() {
    let folder = Folder::with(&[
        ("a\"<b>`.csv", &rows("thing_id", 9, |n| (n % 3 + 1).to_string())),
        ("thing.csv", "id\n1\n2\n3"),
    ]);
    let output =
        |format: &str| folder.run(&format!("joins a\"<b>`.csv thing.csv --format {format}")).out;
    assert!(
        output("dot").contains(r#"t0 [label="a\"<b>`"];"#)
            && output("dot").contains(r#"t0 -> t1 [label="thing_id"]"#)
    );
    assert!(output("mermaid").contains(r#"t0["a#34;#60;b#62;#96;"]"#));
    assert!(output("table").contains("FROM `a\"<b>``` a JOIN"));
    assert!(output("html").contains("<img alt") && !output("html").contains("<b>"));
}

#[test]
fn tables_that_can_be_stacked_get_their_mapping() {
    let folder = Folder::with(&[
        (
            "north.csv",
            &rows("cust_id,state,total", 50, |n| {
                format!("{n},{},{n}.5", ["SP", "RJ"][n as usize % 2])
            }),
        ),
        (
            "south.csv",
            &rows("Total,region,CustomerId,note", 50, |n| {
                format!("{n},{},{n},n{n}", ["SP", "RJ"][n as usize % 2])
            }),
        ),
        ("other.csv", &rows("day,remark,flag", 9, |n| format!("2024-01-0{n},all is well,true"))),
    ]);
    let unions = folder.json("unions north.csv south.csv other.csv")["unions"].take();
    let sql = "SELECT `cust_id`, `state`, CAST(`total` AS decimal(20,1)) AS `total`, CAST(NULL AS string) AS `note` FROM `north` UNION ALL \
               SELECT `CustomerId` AS `cust_id`, `region` AS `state`, CAST(`Total` AS decimal(20,1)) AS `total`, `note` FROM `south`";
    assert_eq!(
        (unions.as_array().unwrap().len(), &unions[0]["sql"], &unions[0]["right_only"]),
        (1, &json!(sql), &json!(["note"]))
    );
}

/// A folder of public data, or `None` after saying that the test is skipped.
fn public_data(name: &str) -> Option<PathBuf> {
    let beside_checkout = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data");
    let folder = std::env::var_os("COMBWISE_TEST_DATA")
        .map_or_else(beside_checkout, PathBuf::from)
        .join(name);
    if !folder.is_dir() {
        // The test runner would swallow `eprintln!`.
        std::io::stderr()
            .write_all(format!("SKIPPED: {} is absent\n", folder.display()).as_bytes())
            .unwrap();
    }
    folder.is_dir().then_some(folder)
}

fn tsv(path: &Path) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    text.lines().skip(1).map(|line| line.split('\t').map(str::to_owned).collect()).collect()
}

/// Links the files of a folder that `keep` gives a name into a warehouse `w`.
fn linked(source: &Path, keep: impl Fn(&str) -> Option<String>) -> Folder {
    let folder = Folder::with(&[("w/_SUCCESS", "")]);
    for file in source.read_dir().unwrap().map(Result::unwrap) {
        if let Some(name) = keep(file.file_name().to_str().unwrap()) {
            std::os::unix::fs::symlink(file.path(), folder.0.path().join("w").join(name)).unwrap();
        }
    }
    folder
}

#[test]
fn declared_foreign_keys_of_sample_databases_are_found() {
    let Some(data) = public_data("foreign-keys") else { return };
    let f1 = |database: &str| {
        let database = data.join(database);
        let listed = |file: &str| {
            tsv(&database.join(file))
                .iter()
                .map(|key| format!("{}.{} > {}.{}", key[0], key[1], key[2], key[3]))
                .collect::<BTreeSet<_>>()
        };
        let report = linked(&database, |name| name.ends_with(".csv").then(|| name.to_owned()))
            .json("joins --warehouse w");
        let (found, declared) =
            (&foreign_keys(&report) - &listed("ignored_keys.tsv"), listed("foreign_keys.tsv"));
        2.0 * found.intersection(&declared).count() as f64 / (found.len() + declared.len()) as f64
    };
    let scores = ["chinook", "sakila", "oracle_hr"].map(f1);
    assert!(scores.iter().sum::<f64>() / 3.0 >= 0.95, "{scores:?}");
}

#[test]
fn the_genome_overlaps_equal_those_computed_independently() {
    let Some(data) = public_data("genome") else { return };
    let table =
        |file: &str| file.contains(".csv").then(|| file.split('_').next().unwrap().to_owned());
    let report = linked(&data, table).json("joins --warehouse w --all-pairs --all-text");
    let (pairs, expected) = (report["joins"].as_array().unwrap(), tsv(&data.join("expected.tsv")));
    assert_eq!(
        (pairs.len(), pairs.iter().filter(|pair| pair["shared"] != 0).count()),
        (3812, expected.len())
    );
    for row in expected {
        let ends = [format!("{}.{}", row[0], row[1]), format!("{}.{}", row[2], row[3])];
        let pair = pairs
            .iter()
            .find(|pair| {
                ends.contains(&name(&pair["left"])) && ends.contains(&name(&pair["right"]))
            })
            .unwrap();
        let shares = if name(&pair["left"]) == ends[0] {
            ["left_in_right", "right_in_left"]
        } else {
            ["right_in_left", "left_in_right"]
        };
        for (field, percent) in ["jaccard", "dice"].iter().chain(&shares).zip(&row[11..15]) {
            assert!(
                (100.0 * pair[field].as_f64().unwrap() - percent.parse::<f64>().unwrap()).abs()
                    < 1e-5,
                "{ends:?} {field}"
            );
        }
    }
}
