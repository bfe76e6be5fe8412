//! Which directories a snapshot reads, and the rows that other projects state for Hive's files.

use std::path::Path;

use combwise_scan::hive::Piece;
use combwise_scan::{Source, Table, TextOptions};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::public::public_file;
use crate::{describe, lazy_simple, list, orc, read, read_pieces, write};

/// Transactions up to 100 are committed, but for 50.
fn snapshot(highest: i64, open: &[i64], aborted: &[i64]) -> Value {
    json!({
        "write_ids": {"highest": highest, "invalid": ([open, aborted].concat())},
        "first_open_write_id": open.first(),
        "transactions": {"highest": 100, "invalid": [50]},
    })
}

fn transactional(directory: &Path, columns: &[&str], snapshot: Value) -> Value {
    let mut description = describe(directory, columns, orc());
    description["snapshot"] = snapshot;
    description
}

/// A table made of public files: each pair is a place in the table, and the file to put there.
fn assemble(files: &[(&str, &str)]) -> Option<TempDir> {
    let directory = tempdir().unwrap();
    for (place, file) in files {
        write(directory.path(), place, std::fs::read(public_file("hive-tables", file)?).unwrap());
    }
    Some(directory)
}

/// In an insert-only table where each file holds the name of its directory.
fn chosen(directories: &str, mut snapshot: Value) -> String {
    let table = tempdir().unwrap();
    for name in directories.split(' ') {
        let plain = name.trim_end_matches('*');
        write(table.path(), &format!("{plain}/000000_0"), plain);
        if name != plain {
            write(
                table.path(),
                &format!("{plain}/_metadata_acid"),
                r#"{"dataFormat":"compacted"}"#,
            );
        }
    }
    let mut description = describe(table.path(), &["name string"], lazy_simple(json!({})));
    snapshot["insert_only"] = true.into();
    description["snapshot"] = snapshot;
    read(&description).map_or_else(|error| error.to_string(), |rows| rows.join(" "))
}

#[test]
fn open_aborted_and_later_writes_are_left_out() {
    let all = "old delta_1_1_0 delta_1_1_1 delta_2_2_0 delta_3_3_0 delta_4_4_0 delta_5_5_0 base_3";
    assert_eq!(chosen(all, snapshot(4, &[2], &[3])), "old delta_1_1_0 delta_1_1_1 delta_4_4_0");
}

#[test]
fn a_compaction_replaces_its_inputs_once_it_is_committed() {
    let inputs = "base_1 delta_2_2_0 delta_3_3_0";
    let with = |more: &str| chosen(&format!("{inputs} {more}"), snapshot(9, &[], &[]));
    assert_eq!(with("old base_3_v50 delta_2_3_v101"), inputs);
    assert_eq!(with("delta_2_3_v7 delta_2_3_v8"), "base_1 delta_2_3_v8");
    assert_eq!(with("base_3_v7 base_3_v9 delta_4_4_0"), "base_3_v9 delta_4_4_0");
}

#[test]
fn a_base_past_an_open_write_counts_only_if_it_is_an_overwrite() {
    let open = || snapshot(9, &[2], &[]);
    assert_eq!(chosen("base_1 base_3", open()), "base_3");
    assert_eq!(chosen("base_1 base_2", open()), "base_1");
    assert_eq!(chosen("base_1 base_3*", open()), "base_1");
    assert_eq!(chosen("base_1 base_3*", snapshot(9, &[], &[3])), "base_3");
    assert!(chosen("base_3*", open()).contains("base_3 is newer than the snapshot"));
    assert!(chosen("delta_x", open()).contains("delta_x: this is not named as Hive names"));
}

const NATION: [(&str, &str); 3] = [
    (
        "delta_0000002_0000002_0000/bucket_00000",
        "hetu/nationFile25kRowsSortedOnNationKey/bucket_00000",
    ),
    (
        "delete_delta_0000003_0000003_0000/bucket_00000",
        "hetu/nation_delete_deltas/delete_delta_0000003_0000003_0000/bucket_00000",
    ),
    (
        "delete_delta_0000004_0000004_0000/bucket_00000_1",
        "hetu/nation_delete_deltas/delete_delta_0000004_0000004_0000/bucket_00000",
    ),
];

fn nations_without(deleted: &[i32]) -> Vec<String> {
    let kept = (0..25).filter(|key| !deleted.contains(key));
    kept.flat_map(|key| vec![key.to_string(); 1000]).collect()
}

#[test]
fn committed_deletes_remove_the_stated_nations_from_every_piece() {
    let Some(table) = assemble(&NATION) else { return };
    for (aborted, deleted) in [(&[][..], &[5, 19][..]), (&[3], &[19]), (&[3, 4], &[])] {
        let description =
            transactional(table.path(), &["n_nationkey int"], snapshot(4, &[], aborted));
        assert_eq!(read(&description).unwrap(), nations_without(deleted));
        let pieces = list(&description).unwrap().divide(2000);
        assert!(pieces.len() > 4);
        assert_eq!(read_pieces(&pieces), nations_without(deleted));
    }
}

#[test]
fn a_bare_directory_is_read_only_as_committed() {
    let Some(table) = assemble(&NATION) else { return };
    let (source, options) = (Source::at(table.path()), TextOptions::default());
    let refusal = Table::open(&source, &options).err().unwrap().to_string();
    assert!(refusal.contains("--assume-committed"), "{refusal}");
    let piece = Piece::of_committed(&source, &options).unwrap().unwrap();
    let keys =
        read_pieces(&[piece]).into_iter().map(|row| row.split(',').next().unwrap().to_owned());
    assert_eq!(keys.collect::<Vec<_>>(), nations_without(&[5, 19]));
}

#[test]
fn a_streamed_file_gives_its_committed_and_flushed_rows() {
    let Some(table) = assemble(&[("delta_1_2/bucket_00000", "impala/streaming.orc")]) else {
        return;
    };
    let rows = |open: &[i64]| {
        read(&transactional(table.path(), &["a string", "b string"], snapshot(2, open, &[])))
            .unwrap()
    };
    assert!(rows(&[1, 2]).is_empty());
    assert_eq!(rows(&[2]), ["a1,b2", "a3,b4"]);
    assert_eq!(rows(&[]), ["a1,b2", "a3,b4", "a5,b6", "a7,b8"]);
    // The first footer ends at byte 410. The last length is half written.
    let lengths = [&0_u64.to_be_bytes()[..], &410_u64.to_be_bytes(), &[0, 0, 0]].concat();
    write(table.path(), "delta_1_2/bucket_00000_flush_length", lengths);
    assert_eq!(rows(&[]), ["a1,b2", "a3,b4"]);
}

#[test]
fn events_are_known_by_their_columns_in_any_case() {
    let file = "impala/full_acid_schema_but_no_acid_version.orc";
    let Some(table) = assemble(&[("base_1_v7/bucket_00000", file)]) else { return };
    let rows = read(&transactional(table.path(), &["i int"], snapshot(1, &[], &[])));
    assert_eq!(rows.unwrap(), ["1", "2", "3"]);
}

/// The deletes are of rows 5000 to 5999 and 19000 to 19999 of write 2.
#[test]
fn loaded_rows_are_numbered_through_the_files_of_their_bucket() {
    let names = ["000000_0", "000000_0_copy_1", "000000_0_copy_2", "000001_0"];
    let places = names.map(|name| format!("delta_0000002_0000002_0000/{name}"));
    let loaded = places.iter().map(|place| (&**place, "impala/alltypes_non_acid.orc"));
    let files: Vec<_> = loaded.chain(NATION[1..].iter().copied()).collect();
    let Some(table) = assemble(&files) else { return };
    let at = |highest| transactional(table.path(), &["id int"], snapshot(highest, &[], &[]));
    let mut expected = read(&at(2)).unwrap();
    assert_eq!(expected.len(), 4 * 7300);
    expected.drain(19_000..20_000);
    expected.drain(5000..6000);
    assert_eq!(read_pieces(&list(&at(4)).unwrap().divide(10_000)), expected);
}

/// They delete the first rows of writes 2 and 6.
#[test]
fn the_stated_deletes_remove_one_row_each() {
    let names = ["delete_delta_0000004_0000004_0000", "delete_delta_0000007_0000007_0000"];
    let places = names.map(|name| format!("{name}/bucket_00000"));
    let sources = places.each_ref().map(|place| format!("hetu/fullacid_delete_delta_test/{place}"));
    let mut files = vec![NATION[0], ("delta_6_6_0/000000_0", "impala/alltypes_non_acid.orc")];
    files.extend(places.iter().zip(&sources).map(|(place, source)| (&**place, &**source)));
    let Some(table) = assemble(&files) else { return };
    let rows = |aborted: &[i64]| {
        let mut description = transactional(table.path(), &["n int"], snapshot(7, &[], aborted));
        description["storages"][0]["by_position"] = true.into();
        read(&description).unwrap()
    };
    let mut expected = rows(&[4, 7]);
    assert_eq!(expected.len(), 25_000 + 7300);
    expected.remove(25_000);
    assert_eq!(rows(&[4]), expected);
    assert_eq!(rows(&[]), expected[1..]);
}

#[test]
fn old_dates_are_as_stated() {
    // It was given 5 and 6 October, which never were, and stored them as the 15th and the 16th.
    let dates = "1582-10-04 1582-10-15 1582-10-16 1582-10-15 1582-10-16";
    for (file, column, stated) in [
        ("hive2_pre_gregorian.orc", "d date", dates),
        ("out_of_range_date.orc", "d date", "2019-10-04 1582-10-15 0001-01-01 9999-12-31"),
        ("out_of_range_timestamp.orc", "ts timestamp", "1300-01-01 00:00:00"),
    ] {
        let Some(table) = assemble(&[("0", &format!("impala/{file}"))]) else { return };
        let mut storage = orc();
        // Only Hive 2 wrote the dates.
        storage["hybrid_calendar"] = column.ends_with("date").into();
        assert_eq!(read(&describe(table.path(), &[column], storage)).unwrap().join(" "), stated);
    }
}
