//! Dividing a table, and matching its columns.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int32Array, Int64Array, RecordBatch};
use combwise_scan::hive::Piece;
use combwise_scan::{Source, Storage, Table, TextOptions};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use serde_json::json;
use tempfile::tempdir;

use crate::{describe, lazy_simple, list, orc, read, read_pieces, rows, write};

fn parquet(name: &str, values: ArrayRef) -> Vec<u8> {
    let batch = RecordBatch::try_from_iter([(name, values)]).unwrap();
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(1000)).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn the_pieces_of_a_path_have_the_schema_and_the_rows_of_the_whole() {
    let table = tempdir().unwrap();
    let at = table.path();
    write(at, "k=1.5/0", parquet("n", Arc::new(Int32Array::from_iter_values(0..10_000))));
    write(at, "k=2.25/0", parquet("N", Arc::new(Int64Array::from(vec![i64::MAX]))));
    write(at, "k=3/0.csv", "n,code\n1,7\n");
    write(at, "k=__HIVE_DEFAULT_PARTITION__/0.csv", "n,code\n2,007\n");
    let (source, options) = (Source::at(at), TextOptions::default());
    let whole = Table::open(&source, &options).unwrap();
    for bytes in [7000, 1 << 30] {
        let pieces = Piece::of_path(&source, &options).unwrap().divide(bytes);
        assert_eq!(pieces.len() > 5, bytes == 7000);
        assert!(pieces.iter().all(|piece| piece.columns().unwrap() == whole.columns()));
        assert_eq!(read_pieces(&pieces), rows(&whole).unwrap());
    }
}

#[test]
fn dividing_opens_no_file_and_packs_small_ones() {
    let table = tempdir().unwrap();
    (0..10).for_each(|name| write(table.path(), &name.to_string(), "not ORC"));
    let pieces = list(&describe(table.path(), &["n int"], orc())).unwrap().divide(4 << 20);
    assert_eq!(pieces.iter().map(Piece::bytes).collect::<Vec<_>>(), [28, 28, 14]);
    let error = pieces[2].open(&Storage::default()).err().unwrap().to_string();
    assert!(error.contains("not an ORC file"), "{error}");
}

#[test]
fn an_empty_table_is_one_piece_with_its_columns() {
    let table = tempdir().unwrap();
    let description = describe(&table.path().join("missing"), &["n int"], lazy_simple(json!({})));
    let pieces = list(&description).unwrap().divide(100);
    assert_eq!(pieces.len(), 1);
    assert_eq!(pieces[0].open(&Storage::default()).unwrap().columns().len(), 1);
}

#[test]
fn a_column_that_cannot_be_converted_fails_alone() {
    let table = tempdir().unwrap();
    write(table.path(), "0", parquet("n", Arc::new(Int32Array::from(vec![1]))));
    let storage = json!({
        "input_format": "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
        "serde": "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
    });
    let description = describe(table.path(), &["n array<int>", "m int"], storage);
    let error = read(&description).unwrap_err().to_string();
    assert!(error.contains("/0: column n: it is stored as int"), "{error}");
    list(&description).unwrap().open(&Storage::default()).unwrap().check_column(1).unwrap();
}
