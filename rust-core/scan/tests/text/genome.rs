//! Four public genome files, as spreadsheets saved them, against the csv crate.

use std::path::Path;
use std::process::Command;

use super::public::{public_file, say_skipped};
use super::*;

fn read_path(path: &Path, all_text: bool) -> Table {
    let options = TextOptions { all_text, ..TextOptions::default() };
    Table::read(&[StoredFile::at(path).unwrap()], &options).unwrap()
}

/// Compares every value with the csv crate's. `types` has a letter for each column.
fn check(path: &Path, encoding: &'static encoding_rs::Encoding, rows: usize, types: &str) -> Table {
    let bytes = std::fs::read(path).unwrap();
    let text = encoding.decode(&bytes).0;
    let mut oracle = csv::ReaderBuilder::new().delimiter(b';').from_reader(text.as_bytes());
    let table = read_path(path, false);
    let (names, hive_types): (Vec<_>, Vec<_>) =
        table.columns[0].iter().map(|column| column.rsplit_once(':').unwrap()).unzip();
    assert_eq!(oracle.headers().unwrap(), &names);
    let letter = |hive_type: &&str| match *hive_type {
        "string" => 's',
        "bigint" => 'i',
        "double" => 'f',
        "date" => 'D',
        other => other.strip_prefix("decimal").map_or('?', |_| 'd'),
    };
    assert_eq!(hive_types.iter().map(letter).collect::<String>(), types);

    let records = oracle.records().map(Result::unwrap);
    let records: Vec<_> = records.filter(|record| !record.as_slice().is_empty()).collect();
    let as_typed = read_path(path, true).rows;
    assert_eq!((records.len(), table.rows.len(), as_typed.len()), (rows, rows, rows));
    for ((record, row), as_typed) in records.iter().zip(&table.rows).zip(&as_typed) {
        for (at, (expected, letter)) in record.iter().zip(types.chars()).enumerate() {
            let expected = if expected.is_empty() { "~" } else { expected };
            assert_eq!(as_typed[at], expected);
            match letter {
                'f' | 'd' => assert_eq!(row[at].parse::<f64>(), expected.replace(',', ".").parse()),
                'D' => assert!(row[at].split('-').eq(expected.rsplit('-'))),
                _ => assert_eq!(row[at], expected),
            }
        }
    }
    table
}

#[test]
fn gwas_has_decimal_commas_and_day_first_dates() {
    let Some(path) = public_file("genome", "GWAS_dataset.csv") else { return };
    check(&path, encoding_rs::UTF_8, 1059, "DisDsssssssiisssssiissiisisffsisssssss").has_no_notes();
}

#[test]
fn disgenet_has_separators_in_quotes() {
    let Some(path) = public_file("genome", "DisGeNET_RAW.csv") else { return };
    check(&path, encoding_rs::UTF_8, 2946, "siiiisssssdfiiis").has_no_notes();
}

#[test]
fn alzforum_is_not_utf8() {
    let Some(path) = public_file("genome", "AlzForum_dataset.csv") else { return };
    check(&path, encoding_rs::WINDOWS_1252, 397, &"s".repeat(14)).notes(&["windows-1252"]);
}

#[test]
fn ensembl_ends_in_a_million_empty_rows() {
    let Some(archive) = public_file("genome", "Ensembl_dataset.7z") else { return };
    let folder = tempfile::tempdir().unwrap();
    if Command::new("7z")
        .arg("x")
        .arg(archive.canonicalize().unwrap())
        .current_dir(&folder)
        .output()
        .is_err()
    {
        return say_skipped("7z is not installed");
    }
    let path = folder.path().join("Ensembl_dataset.csv");
    let table = check(&path, encoding_rs::UTF_8, 32_855, "ssiiissssdisssssssssfississssiiiiiii");
    table.notes(&["1015720 rows"]);
    let packed = read_path(&archive.with_extension("csv.gz"), false);
    assert!(packed.columns == table.columns && packed.rows == table.rows);
}
