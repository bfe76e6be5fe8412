use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::Folder;

const SALES: &str = "id,state,price\n1,SP,1.50\n2,sp,2.50\n3,,3.50\n";

#[test]
fn json_has_the_documented_fields() {
    let table = Folder::with(&[("sales.csv", SALES)]).tables("sales.csv")[0].take();
    assert_eq!(
        (&table["name"], &table["rows"], &table["column_kinds"]["numeric"]),
        (&json!("sales"), &json!(3), &json!(2))
    );
    let expected = json!({"name": "price", "nulls": 0, "distinct": 3, "exact": true, "min": "1.50", "max": "3.50", "mean": 2.5, "stddev": 1.0});
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&table["columns"][2][field], value, "{field}");
    }
    assert_eq!(
        table["columns"][1]["top"],
        json!([{"value": "SP", "count": 1}, {"value": "sp", "count": 1}])
    );
}

#[test]
fn the_example_warehouse_shows_its_planted_faults() {
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/warehouse");
    let output = Command::new(env!("CARGO_BIN_EXE_combwise"))
        .args(["profile", "--format", "json", "--warehouse", examples])
        .output();
    let report: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let findings = report["tables"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|table| table["findings"].as_array().unwrap());
    let warnings: Vec<_> = findings
        .filter(|finding| finding["severity"] == "warning")
        .map(|finding| (finding["column"].as_str().unwrap(), finding["kind"].as_str().unwrap()))
        .collect();
    let planted = [
        ("email", "personal_data"),
        ("state", "spellings"),
        ("postcode", "odd_shapes"),
        ("joined", "outliers"),
        ("order_id", "repeated_key"),
        ("grams", "mixed_types"),
    ];
    assert_eq!(warnings, planted);
}

#[test]
fn partitions_become_columns() {
    let folder = Folder::with(&[
        ("t/day=2024-01-02/town=a%2Fb+c/000000_0", "n,m\n1,x\n"),
        ("t/day=2024-01-02/town=a%2Fb+c/empty", ""),
        (
            "t/day=2024-01-03/town=__HIVE_DEFAULT_PARTITION__/HIVE_UNION_SUBDIR_1/f.jsonl",
            "{\"N\":2}\n",
        ),
        ("t/day=2024-01-03/.hive-staging/f", "n\n9\n"),
        ("t/_SUCCESS", "done"),
    ]);
    assert_eq!(folder.run("cat t").out, "n,m,day,town\n1,x,2024-01-02,a/b+c\n2,,2024-01-03,\n");
    let table = folder.tables("t --columns DAY")[0].take();
    assert_eq!(
        (&table["rows"], &table["columns"][0]["type"], &table["partition_keys"]),
        (&json!(2), &json!("date"), &json!(["day", "town"]))
    );
}

#[test]
fn partitions_that_are_one_number_stay_apart() {
    let folder = Folder::with(&[("t/v=1.1/f.csv", "n\n1\n"), ("t/v=1.10/f.csv", "n\n2\n")]);
    assert_eq!(folder.run("cat t").out, "n,v\n1,1.1\n2,1.10\n");
}

#[test]
fn a_column_whose_files_disagree_fails_alone() {
    let folder =
        Folder::with(&[("t/k=1/f.csv", "a,b\n1,2\n"), ("t/k=2/f.jsonl", r#"{"a":2,"b":true}"#)]);
    let outcome = folder.run("profile t --format json");
    let table = serde_json::from_str::<Value>(&outcome.out).unwrap()["tables"][0].take();
    assert_eq!(
        (outcome.status, &table["columns"][0]["max"], &table["errors"][0]["column"]),
        (2, &json!("2"), &json!("b"))
    );
}

#[test]
fn findings_name_real_faults_only() {
    let row = |n: u32| {
        format!(
            "{},{:05},{}\n",
            if n.is_multiple_of(30) { -999 } else { n as i32 % 90 },
            n * 7 % 900 * 100,
            n.wrapping_mul(2_654_435_761) >> 2
        )
    };
    let rows: String = (0..1000).map(row).collect();
    let table = Folder::with(&[("t.csv", &format!("age,zip,id\n1,12345-6789,1\n{rows}"))])
        .tables("t.csv")[0]
        .take();
    let kinds: Vec<_> =
        table["findings"].as_array().unwrap().iter().map(|finding| &finding["kind"]).collect();
    assert_eq!(kinds, ["odd_shapes", "placeholder", "key"]);
}

#[test]
fn directories_whose_files_are_not_their_rows_are_refused() {
    for (path, cause) in [
        ("t/delta_0000001_0000001/bucket_00000", "transactional"),
        ("t/_delta_log/0.json", "Delta"),
        ("t/other/f.csv", "--warehouse"),
        ("t/k=1/f.csv", "same keys"),
        ("t/z.csv", "shares no column"),
    ] {
        Folder::with(&[("t/a.csv", SALES), (path, "x,y\n1,2\n")]).assert_fails("profile t", cause);
    }
}

#[test]
fn one_unreadable_table_does_not_stop_the_others() {
    let folder =
        Folder::with(&[("w/bad.orc", "ORC"), ("w/shop.db/sales/f", SALES), ("w/README.md", "# w")]);
    let outcome = folder.run("profile --warehouse w");
    assert_eq!(outcome.status, 2);
    assert!(outcome.out.starts_with("shop.sales: 3 rows, 3 columns"), "{}", outcome.out);
    assert!(
        outcome.messages.contains("error: w/bad.orc: ")
            && outcome.messages.contains("skipped w/README.md"),
        "{}",
        outcome.messages
    );
}

#[test]
fn mistakes_are_named() {
    let folder = Folder::with(&[("sales.csv", SALES)]);
    folder.assert_fails("profile absent.csv", "absent.csv: No such file");
    folder.assert_fails(
        "cat sales.csv --columns cost",
        "no column cost; its columns are id, state, price",
    );
    folder.assert_fails("profile sales.csv --memory 5", "at least");
    folder.assert_fails("profile sales.csv -o absent/out.html", "cannot write absent/out.html");
}

#[test]
fn output_is_private_and_never_replaces_the_input_or_half_a_file() {
    let folder =
        Folder::with(&[("sales.csv", SALES), ("bad.parquet", "PAR1"), ("out.json", "old")]);
    let (input, output) = (folder.0.path().join("sales.csv"), folder.0.path().join("out.json"));
    folder.assert_fails("cat sales.csv -o ./sales.csv", "part of the input");
    folder.assert_fails(&format!("cat file:{} -o sales.csv", input.display()), "part of the input");
    folder.assert_fails("profile --warehouse . -o new.json", "part of the input");
    folder.assert_fails("cat sales.csv -o x.parquet", "give --format csv|jsonl");
    folder.assert_fails("profile bad.parquet -o out.json", "bad.parquet");
    assert_eq!(
        (fs::read_to_string(input).unwrap(), fs::read_to_string(&output).unwrap()),
        (SALES.into(), "old".into())
    );
    assert_eq!(folder.run("profile sales.csv -o out.json").status, 0);
    assert!(fs::read_to_string(&output).unwrap().starts_with("{\n  \"tables\""));
    assert_eq!(fs::metadata(output).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn values_stay_text_in_pages_terminals_and_spreadsheets() {
    let rows = [
        r#"{"<b>":"<script>x</script>"}"#,
        r#"{"<b>":"=1+1"}"#,
        r#"{"<b>":"\u001b[2J"}"#,
        r#"{"<b>":"-5"}"#,
        r#"{"<b>":""}"#,
    ];
    let folder = Folder::with(&[("t.jsonl", &rows.join("\n"))]);
    let page = folder.run("profile t.jsonl --format html").out;
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("<b>"));
    assert!(!folder.run("profile t.jsonl").out.contains('\u{1b}'));
    let guarded = folder.run("cat t.jsonl");
    assert_eq!(guarded.out, "<b>\n<script>x</script>\n'=1+1\n\u{1b}[2J\n-5\n\"\"\n");
    assert!(
        guarded.messages.contains("--verbatim")
            && folder.run("cat t.jsonl --verbatim").out.contains("\n=1+1\n")
    );
}

#[test]
fn nested_rows_print_as_json() {
    let folder = Folder::with(&[("t.jsonl", r#"{"a":{"b":[9007199254740993,null]},"c":null}"#)]);
    assert_eq!(
        folder.run("cat t.jsonl --format jsonl").out,
        "{\"a\":{\"b\":[\"9007199254740993\",null]},\"c\":null}\n"
    );
}
