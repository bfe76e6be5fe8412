//! Skipping buckets and parts of Parquet files never changes a result. `FilterTest` does the same for ORC.
#![cfg(test)]

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow_array::*;
use arrow_schema::{DataType, TimeUnit};
use combwise_core::Cells;
use combwise_core::filter::Filter;
use combwise_scan::hive::Description;
use combwise_scan::{Skipped, Source, Storage, Table, TextOptions};
use parquet::arrow::ArrowWriter;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder, WriterVersion};
use rand::prelude::*;

const ROWS: i64 = 3000;

fn open(path: &Path) -> Table {
    Table::open(&Source::at(path), &TextOptions::default()).unwrap()
}

fn texts(table: &Table, column: usize) -> Vec<Option<String>> {
    let mut texts = Vec::new();
    for split in table.splits() {
        let read = table.read(split, &[column], &mut |batch| {
            let cells = Cells::new(&batch.columns[0], &table.columns()[column].hive_type)?;
            texts.extend(
                (0..batch.rows).map(|row| Some(cells.text(row, &mut String::new())?.into_owned())),
            );
            Ok(())
        });
        read.unwrap();
    }
    texts
}

/// The first column's values, which must be the same when the table recalls the matching rows.
fn matching(path: &Path, condition: &str) -> (Vec<Option<String>>, Skipped) {
    let mut table = open(path);
    table.filter(&condition.parse::<Filter>().unwrap().bind(table.columns()).unwrap()).unwrap();
    let ids = texts(&table, 0);
    assert_eq!(texts(&table, 0), ids);
    (ids, table.skipped().unwrap())
}

/// No statistics can rule out a comparison of two columns, even one that is never true.
fn skipped_by(path: &Path, condition: &str) -> Skipped {
    let ((all, none), (some, skipped)) =
        (matching(path, &format!("{condition} OR id < id")), matching(path, condition));
    assert_eq!(none, Skipped::default());
    assert!(all == some, "{condition}: {} rows, not {}", some.len(), all.len());
    skipped
}

fn write(path: &Path, columns: Vec<(&str, ArrayRef)>, properties: WriterPropertiesBuilder) {
    let ids = Arc::new(Int64Array::from_iter_values(0..columns[0].1.len() as i64)) as ArrayRef;
    let batch = RecordBatch::try_from_iter([("id", ids)].into_iter().chain(columns)).unwrap();
    let properties = properties
        .set_max_row_group_row_count(Some(1000))
        .set_data_page_row_count_limit(100)
        .set_write_batch_size(100);
    let mut writer =
        ArrowWriter::try_new(File::create(path).unwrap(), batch.schema(), Some(properties.build()))
            .unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
}

/// Roughly rising through zero, with stretches of nulls.
fn numbers(random: &mut StdRng) -> Int64Array {
    let null_shares: Vec<f64> =
        (0..ROWS / 150).map(|_| *[0.0, 0.0, 0.3, 1.0].choose(random).unwrap()).collect();
    let number = |row| {
        (!random.random_bool(null_shares[row as usize / 150]))
            .then(|| row - ROWS / 2 + random.random_range(0..40))
    };
    (0..ROWS).map(number).collect()
}

fn every_type(random: &mut StdRng) -> Vec<(&'static str, ArrayRef)> {
    let mut scaled = |change: fn(i64) -> i64, to: &[DataType]| {
        let array = Arc::new(numbers(random).unary::<_, types::Int64Type>(change)) as ArrayRef;
        to.iter().fold(array, |array, to| arrow_cast::cast(&array, to).unwrap())
    };
    let mut columns = vec![
        ("flag", scaled(|n| (n > 200).into(), &[DataType::Boolean])),
        ("tiny", scaled(|n| n / 13, &[DataType::Int8])),
        ("big", scaled(|n| n << 52, &[])),
        ("unsigned", scaled(|n| (n + 1500) * 1_400_000, &[DataType::UInt32])),
        ("price", scaled(|n| n, &[DataType::Decimal128(9, 2)])),
        ("huge", scaled(|n| n << 40, &[DataType::Decimal128(38, 10)])),
        ("day", scaled(|n| n * 400, &[DataType::Int32, DataType::Date32])),
        ("time", scaled(|n| n * 777_777_777, &[DataType::Timestamp(TimeUnit::Nanosecond, None)])),
        (
            "instant",
            scaled(
                |n| n << 35,
                &[DataType::Timestamp(TimeUnit::Millisecond, Some("+00:00".into()))],
            ),
        ),
    ];
    let real = |n: i64| match n {
        -20..0 => -0.0,
        0..20 => 0.0,
        _ if n % 211 == 0 => f64::NAN,
        _ => n as f64 / 10.0,
    };
    let doubles: Float64Array = numbers(random).unary(real);
    let floats: Float32Array = numbers(random).unary(|n| real(n) as f32);
    let word = |n: i64| {
        format!(
            "{}{}{n}",
            ["a", "z", "é", "日"][(n + 1500) as usize / 800],
            "x".repeat(n as usize % 2 * 70)
        )
    };
    let words: StringArray = numbers(random).iter().map(|n| n.map(word)).collect();
    let (inner, outer) = (numbers(random), numbers(random));
    let field = arrow_schema::Field::new("inner", DataType::Int64, true);
    let nest = StructArray::new(vec![field].into(), vec![Arc::new(inner)], outer.nulls().cloned());
    columns.extend([
        ("wide", Arc::new(doubles) as ArrayRef),
        ("real", Arc::new(floats)),
        ("text", Arc::new(words)),
        ("nest", Arc::new(nest)),
    ]);
    columns
}

#[test]
fn conditions_on_every_type_keep_their_rows() {
    let (directory, mut random) = (tempfile::tempdir().unwrap(), StdRng::seed_from_u64(1));
    let old_spark = KeyValue::new("org.apache.spark.version".into(), "2.4.8".to_owned());
    let path = directory.path().join("t.parquet");
    for properties in [
        WriterProperties::builder().set_bloom_filter_enabled(true),
        WriterProperties::builder()
            .set_writer_version(WriterVersion::PARQUET_2_0)
            .set_dictionary_enabled(false),
        WriterProperties::builder().set_key_value_metadata(Some(vec![old_spark])),
    ] {
        write(&path, every_type(&mut random), properties);
        let table = open(&path);
        for (at, column) in table.columns().iter().enumerate() {
            let (name, values): (_, Vec<String>) = match &*column.name {
                "nest" => ("nest.inner", (-1500..1500).map(|n| n.to_string()).collect()),
                name => (name, texts(&table, at).into_iter().flatten().collect()),
            };
            let mut skipped = skipped_by(&path, &format!("{name} IS NULL"));
            skipped += skipped_by(&path, &format!("{name} IS NOT NULL"));
            let mut by_value = Skipped::default();
            for operator in ["=", "=", "=", "<", "<=", ">", ">=", "<>", "<=>"] {
                let value = values.choose(&mut random).unwrap();
                by_value += skipped_by(&path, &format!("{name} {operator} '{value}'"));
            }
            assert!(skipped.bytes > 0 && by_value.row_groups > 0 && by_value.pages > 0, "{name}");
        }
        for condition in [
            "wide > 1e9",
            "wide = 0",
            "real <= -0.0",
            "real = 'NaN'",
            "text LIKE 'é%5'",
            "id > 2500 AND big > 0 OR tiny < -100",
        ] {
            skipped_by(&path, condition);
        }
    }
}

#[test]
fn bloom_filters_skip_what_bounds_cannot() {
    let directory = tempfile::tempdir().unwrap();
    let evens = Int32Array::from_iter_values((0..3000).map(|row| row * 7 % 3000 * 2));
    let words = arrow_cast::cast(&evens, &DataType::Utf8).unwrap();
    for has_blooms in [false, true] {
        let path = directory.path().join("t.parquet");
        let mut properties = WriterProperties::builder();
        if has_blooms {
            properties = properties.set_bloom_filter_fpp(1e-6);
        }
        write(&path, vec![("even", Arc::new(evens.clone())), ("word", words.clone())], properties);
        for absent in ["even = 3001", "word = '3001'"] {
            assert_eq!(skipped_by(&path, absent).files, u64::from(has_blooms), "{absent}");
        }
    }
}

#[test]
fn widened_and_missing_columns_are_compared_as_the_table_has_them() {
    let directory = tempfile::tempdir().unwrap();
    let whole = Arc::new(Int32Array::from_iter_values(0..3000)) as ArrayRef;
    let cast = |to| arrow_cast::cast(&whole, &to).unwrap();
    let properties = || WriterProperties::builder().set_bloom_filter_enabled(true);
    let old = vec![("price", whole.clone()), ("real", whole.clone())];
    let new = vec![
        ("price", cast(DataType::Decimal128(9, 2))),
        ("real", cast(DataType::Float64)),
        ("added", whole.clone()),
    ];
    write(&directory.path().join("old.parquet"), old, properties());
    write(&directory.path().join("new.parquet"), new, properties());
    for (condition, rows, files, row_groups) in [
        ("price = 1500", 2, 0, 4),
        ("real = 1500", 2, 0, 4),
        ("added = 1500", 1, 1, 2),
        ("added IS NULL", 3000, 1, 0),
    ] {
        let (ids, skipped) = matching(directory.path(), condition);
        assert_eq!(
            (ids.len(), skipped.files, skipped.row_groups),
            (rows, files, row_groups),
            "{condition}"
        );
    }
}

#[test]
fn a_misplaced_row_is_found_unless_buckets_are_trusted() {
    let directory = tempfile::tempdir().unwrap();
    // The first hash of an int is the int. The keys are shuffled, so that no bounds rule one out.
    for bucket in 0..3 {
        let keys = (0..20_000).map(|row| row * 7919 % 20_000 * 3 + bucket);
        let keys = Int32Array::from_iter_values(keys.chain((bucket == 2).then_some(30_001)));
        let path = directory.path().join(format!("00000{bucket}_0"));
        write(&path, vec![("k", Arc::new(keys))], WriterProperties::builder());
    }
    for (is_trusted, rows, skipped_files) in [(false, 2, 1), (true, 1, 2)] {
        let description = serde_json::json!({
            "name": "t",
            "columns": [{"name": "k", "type": "int"}],
            "partitions": [{"location": directory.path()}],
            "storages": [{
                "input_format": "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
                "serde": "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
                "buckets": {"count": 3, "columns": ["k"], "version": 1, "is_trusted": is_trusted},
            }],
        });
        let description = Description::from_json(description.to_string().as_bytes()).unwrap();
        let storage = Storage::default();
        let mut table = description.list(&storage).unwrap().open(&storage).unwrap();
        let filter: Filter = "k = 30001".parse().unwrap();
        table.filter(&filter.bind(table.columns()).unwrap()).unwrap();
        assert_eq!((texts(&table, 0).len(), table.skipped().unwrap().files), (rows, skipped_files));
    }
}
