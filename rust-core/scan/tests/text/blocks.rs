//! Files of many blocks, where a cut can fall anywhere.

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use combwise_scan::Batch;
use rand::prelude::*;

use super::*;

/// Text made of all that is special in CSV, including what looks like whole rows.
fn awkward_rows(seed: u64, rows: usize) -> Vec<Vec<String>> {
    let pieces =
        ["a", "é", "日本", ",", "\"", "\n", "\r\n", "\r", " ", "\\", "\n1,x,y\n", "longer words"];
    let mut random = StdRng::seed_from_u64(seed);
    let mut text = || {
        let count = random.random_range(1..6);
        (0..count).map(|_| *pieces.choose(&mut random).unwrap()).collect::<String>()
    };
    // Stretches of ordinary rows take another way through the reader.
    let row = |row: usize| match row % 500 < 300 {
        true => vec![row.to_string(), text(), text()],
        false => vec![row.to_string(), "plain".into(), "5\" disk".into()],
    };
    (0..rows).map(row).collect()
}

#[test]
fn what_the_csv_crate_writes_is_read_back() {
    use csv::{QuoteStyle, Terminator};
    let styles =
        [(QuoteStyle::Necessary, Terminator::CRLF), (QuoteStyle::Always, Terminator::Any(b'\n'))];
    for (seed, (style, terminator)) in styles.into_iter().enumerate() {
        let rows = awkward_rows(seed as u64, 90_000);
        let mut writer = csv::WriterBuilder::new()
            .quote_style(style)
            .terminator(terminator)
            .from_writer(Vec::new());
        writer.write_record(["id", "a", "b"]).unwrap();
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
        let plain = read(&text);
        assert!(plain.splits > 1 && plain.rows == rows);
        plain.has_no_notes();
        assert!(read(gzip(&text)).rows == rows);
        assert!(read(utf16(&format!("\u{feff}{text}"), u16::to_le_bytes)).rows == rows);
    }
}

#[test]
fn splits_of_a_gzip_file_can_be_read_in_any_order() {
    let lines: String = (0..700_000).map(|row| format!("{row}\n")).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, gzip(format!("n\n{lines}"))).unwrap();
    let files =
        delimited::open(&[StoredFile::at(file.path()).unwrap()], &TextOptions::default()).unwrap();
    let values = |split| {
        let mut values = Vec::new();
        let mut keep = |batch: Batch| {
            values.extend(batch.columns[0].as_primitive::<Int64Type>().values());
            Ok(())
        };
        files[0].read(split, &[0], &mut keep).unwrap();
        values
    };
    let in_order: Vec<Vec<i64>> = (0..files[0].splits()).map(values).collect();
    assert!(in_order.concat().into_iter().eq(0..700_000));
    for split in [2, 0, 4, 4, 1, 1, 3, 2] {
        assert!(values(split) == in_order[split]);
    }
}

#[test]
fn the_last_row_counts_as_much_as_the_first() {
    let mut text = format!("a,b,c\n{}", "1,2,x\n".repeat(200_000)).into_bytes();
    text.extend(b"0.5,0870,cora\xe7\xe3o,more\n");
    let table = read(text);
    assert_eq!(table.columns[0], ["a:decimal(2,1)", "b:string", "c:string", "column4:string"]);
    assert_eq!(table.rows[0], ["1.0", "2", "x", "~"]);
    assert_eq!(table.rows[200_000], ["0.5", "0870", "coração", "more"]);
    table.notes(&["line 200002"]).notes(&["windows-1252"]);
}

#[test]
fn nulls_of_a_single_column_survive_any_cut() {
    let table = read(format!("n\r\n{}7\r\n", "12\r\n\r\n\r\n\r\n".repeat(100_000)));
    assert_eq!(table.rows.len(), 400_001);
    assert_eq!(table.rows.iter().filter(|row| row[0] == "~").count(), 300_000);
}

#[test]
fn a_value_may_be_longer_than_a_block() {
    let long = "line\n".repeat(300_000);
    let table = read(format!("a,b\n1,\"{long}\"\n2,x\n"));
    assert!(table.rows == [["1", &long], ["2", "x"]]);
}

#[test]
fn json_keys_keep_their_order_across_blocks() {
    let line = |row| format!("{{\"k{}\":{row}}}\r\n", 9 - row / 15_000);
    let table = read((0..150_000).map(line).collect::<String>());
    assert!(table.splits > 1);
    assert_eq!(
        table.columns[0],
        (0..10).rev().map(|key| format!("k{key}:bigint")).collect::<Vec<_>>()
    );
    assert!(table.rows.iter().enumerate().all(|(at, row)| row[at / 15_000] == at.to_string()));
}
