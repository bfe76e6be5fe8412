//! Tables from descriptions. `HiveTablesTest` and `AcidTablesTest` compare them with a real Hive.
#![cfg(test)]

mod acid;
mod pieces;
#[path = "../text/public.rs"]
mod public;
mod text;

use std::path::Path;

use combwise_core::{Cells, Result};
use combwise_scan::hive::{Description, Piece};
use combwise_scan::{Storage, Table};
use serde_json::{Value, json};

fn orc() -> Value {
    json!({
        "input_format": "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
        "serde": "org.apache.hadoop.hive.ql.io.orc.OrcSerde",
    })
}

fn lazy_simple(properties: Value) -> Value {
    json!({
        "input_format": "org.apache.hadoop.mapred.TextInputFormat",
        "serde": "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
        "properties": properties,
    })
}

/// A table without partitions. Each column is its name, a space and its type.
fn describe(directory: &Path, columns: &[&str], storage: Value) -> Value {
    let column =
        |text: &&str| text.split_once(' ').map(|(name, of)| json!({"name": name, "type": of}));
    json!({
        "name": "t",
        "columns": columns.iter().map(column).collect::<Vec<_>>(),
        "storages": [storage],
        "partitions": [{"location": format!("file:{}", directory.display())}],
    })
}

fn list(description: &Value) -> Result<Piece> {
    Description::from_json(description.to_string().as_bytes())?.list(&Storage::default())
}

fn read(description: &Value) -> Result<Vec<String>> {
    rows(&list(description)?.open(&Storage::default())?)
}

/// Each piece travels as it would to another machine.
fn read_pieces(pieces: &[Piece]) -> Vec<String> {
    let open = |piece: &Piece| Piece::from_json(&piece.to_json()?)?.open(&Storage::default());
    pieces.iter().flat_map(|piece| rows(&open(piece).unwrap()).unwrap()).collect()
}

/// With commas between the values.
fn rows(table: &Table) -> Result<Vec<String>> {
    let (all, mut rows) = (table.select(&[])?, Vec::new());
    for split in table.splits() {
        table.read(split, &all, &mut |batch| {
            let columns = batch.columns.iter().zip(table.columns());
            let cells = columns.map(|(array, column)| Cells::new(array, &column.hive_type));
            let cells = cells.collect::<Result<Vec<_>>>()?;
            rows.extend((0..batch.rows).map(|row| {
                let text = |cells: &Cells| {
                    cells.text(row, &mut String::new()).map_or("NULL".into(), String::from)
                };
                cells.iter().map(text).collect::<Vec<_>>().join(",")
            }));
            Ok(())
        })?;
    }
    Ok(rows)
}

fn write(directory: &Path, name: &str, content: impl AsRef<[u8]>) {
    let path = directory.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}
