//! Summary files stand in for their tables.

use std::fs;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array};
use combwise_core::{HiveType, Summary};

use crate::Folder;

const PARENTS: i64 = 300_000;

fn column(values: impl Iterator<Item = i64>) -> Vec<u8> {
    let mut summary = Summary::new(&HiveType::BigInt);
    summary.add(&(Arc::new(Int64Array::from_iter_values(values)) as ArrayRef)).unwrap();
    summary.to_bytes()
}

/// The same two tables as text in `rows`, and as summaries in `saved`.
fn folder() -> Folder {
    let folder = Folder::with(&[("rows/shop.db/.keep", ""), ("saved/shop.db/.keep", "")]);
    let (parents, children) = (0..PARENTS, (0..2000).map(|n| n % 700 * 421));
    for (table, values) in [("customers", parents.collect()), ("orders", Vec::from_iter(children))]
    {
        let lines: String = values.iter().map(|value: &i64| format!("{value}\n")).collect();
        let fields = [("customer_id".to_owned(), column(values.into_iter()))];
        let write = |name: String, bytes: Vec<u8>| fs::write(folder.0.path().join(name), bytes);
        write(format!("rows/shop.db/{table}.csv"), format!("customer_id\n{lines}").into()).unwrap();
        let summary = Summary::stored_struct(fields.into_iter()).unwrap();
        write(format!("saved/shop.db/{table}.cws"), summary).unwrap();
    }
    folder
}

#[test]
fn profiles_and_joins_are_those_of_the_rows() {
    let folder = folder();
    let (rows, saved) = (folder.tables("--warehouse rows"), folder.tables("--warehouse saved"));
    for at in 0..2 {
        for field in ["name", "rows", "columns", "findings"] {
            assert_eq!(saved[at][field], rows[at][field]);
        }
    }
    let expected = folder.json("joins --warehouse rows");
    assert_eq!(expected["joins"][0]["foreign_key"], true);
    assert_eq!(folder.json("joins --warehouse saved"), expected);
    assert_eq!(
        folder.json("joins rows/shop.db/orders.csv saved/shop.db/customers.cws")["joins"][0]["shared"],
        700
    );
}

#[test]
fn what_needs_rows_is_refused() {
    let (folder, file) = (folder(), "saved/shop.db/orders.cws");
    folder.assert_fails(&format!("cat {file}"), "a summary holds no rows");
    folder.assert_fails("profile saved/shop.db", "its directory with --warehouse");
    folder.assert_fails(&format!("profile {file} --where customer_id=1"), "no rows for --where");
    folder.assert_fails(&format!("profile {file} --correlations"), "no rows to find correlations");
}

#[test]
fn a_file_that_is_no_tables_summary_is_named() {
    let folder = Folder::with(&[("text.cws", "a,b\n")]);
    fs::write(folder.0.path().join("column.cws"), column(0..3)).unwrap();
    folder.assert_fails("profile text.cws", "text.cws: these 4 bytes are not a Combwise summary");
    folder.assert_fails("joins column.cws", "the summary of one bigint column");
}
