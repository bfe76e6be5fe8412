//! Parquet files of every type, of old writers, and damaged.
#![cfg(test)]

use std::path::Path;
use std::sync::Arc;

use arrow_array::builder::{Int32Builder, MapBuilder, StringBuilder};
use arrow_array::types::Date32Type;
use arrow_array::*;
use combwise_core::{Cells, Result};
use combwise_scan::{Source, Table, TextOptions};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::data_type::{ByteArrayType, DataType, FixedLenByteArrayType, Int96, Int96Type};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use rand::prelude::*;

fn properties(metadata: &[(&str, &str)]) -> WriterProperties {
    let entries = metadata.iter().map(|&(key, value)| KeyValue::new(key.into(), value.to_owned()));
    WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_key_value_metadata(Some(entries.collect()))
        .build()
}

fn write(columns: Vec<(&str, ArrayRef)>, metadata: &[(&str, &str)]) -> Vec<u8> {
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let mut writer =
        ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties(metadata))).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

/// For what the Arrow writer cannot produce.
fn write_raw<T: DataType>(column: &str, values: &[T::T], metadata: &[(&str, &str)]) -> Vec<u8> {
    let schema = parse_message_type(&format!("message m {{ required {column}; }}")).unwrap();
    let mut writer =
        SerializedFileWriter::new(Vec::new(), schema.into(), properties(metadata).into()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut chunk = group.next_column().unwrap().unwrap();
    chunk.typed::<T>().write_batch(values, None, None).unwrap();
    chunk.close().unwrap();
    group.close().unwrap();
    writer.into_inner().unwrap()
}

/// Each column as "type: value, value".
fn read(files: &[&[u8]]) -> Result<Vec<String>> {
    let folder = tempfile::tempdir()?;
    for (at, bytes) in files.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{at}.parquet")), bytes)?;
    }
    read_table(folder.path())
}

fn read_table(path: &Path) -> Result<Vec<String>> {
    let table = Table::open(&Source::at(path), &TextOptions::default())?;
    let column = |(at, field): (usize, &combwise_core::Field)| {
        let mut values = Vec::new();
        for split in table.splits() {
            table.read(split, &[at], &mut |batch| {
                let cells = Cells::new(&batch.columns[0], &field.hive_type)?;
                values.extend((0..batch.rows).map(|row| {
                    cells.text(row, &mut String::new()).unwrap_or("null".into()).into_owned()
                }));
                Ok(())
            })?;
        }
        Ok(format!("{}: {}", field.hive_type, values.join(", ")))
    };
    table.columns().iter().enumerate().map(column).collect()
}

fn every_type() -> Vec<u8> {
    let mut map = MapBuilder::new(None, StringBuilder::new(), Int32Builder::new());
    map.keys().append_value("k");
    map.values().append_null();
    map.append(true).unwrap();
    map.append(false).unwrap();
    let decimals = |precision| {
        Decimal128Array::from(vec![Some(-1250), None])
            .with_precision_and_scale(precision, 2)
            .unwrap()
    };
    let times: ArrayRef = Arc::new(Time32MillisecondArray::from(vec![Some(45_000_000), None]));
    let columns: Vec<(&str, ArrayRef)> = vec![
        ("a", Arc::new(UInt64Array::from(vec![u64::MAX, 0]))),
        ("b", Arc::new(decimals(7))),
        ("c", Arc::new(decimals(15))),
        ("d", Arc::new(decimals(38))),
        ("e", Arc::new(StringArray::from(vec![Some("é"), None]))),
        ("f", Arc::new(TimestampMillisecondArray::from(vec![1, -1]).with_timezone("+02:00"))),
        (
            "g",
            Arc::new(ListArray::from_iter_primitive::<Date32Type, _, _>([
                Some([Some(1), None]),
                None,
            ])),
        ),
        ("h", Arc::new(map.finish())),
        ("i", Arc::new(StructArray::try_from(vec![("t", times)]).unwrap())),
    ];
    write(columns, &[])
}

#[test]
fn each_type_becomes_its_hive_type() {
    let expected = [
        "decimal(20,0): 18446744073709551615, 0",
        "decimal(7,2): -12.50, null",
        "decimal(15,2): -12.50, null",
        "decimal(38,2): -12.50, null",
        "string: é, null",
        "timestamp with local time zone: 1970-01-01 00:00:00.001 UTC, 1969-12-31 23:59:59.999 UTC",
        r#"array<date>: ["1970-01-02",null], null"#,
        r#"map<string,int>: {"k":null}, null"#,
        r#"struct<t:string>: {"t":"12:30:00"}, {"t":null}"#,
    ];
    assert_eq!(read(&[&every_type()]).unwrap(), expected);
}

fn int96(julian_day: u32, nanos: u64) -> Int96 {
    Int96::from(vec![nanos as u32, (nanos >> 32) as u32, julian_day])
}

#[test]
fn int96_keeps_its_range_and_its_nanoseconds() {
    let file = write_raw::<Int96Type>(
        "int96 t",
        &[int96(1_721_426, 1), int96(5_373_484, 86_399_999_999_999)],
        &[],
    );
    assert_eq!(
        read(&[&file]).unwrap(),
        ["timestamp: 0001-01-01 00:00:00.000000001, 9999-12-31 23:59:59.999999999"]
    );
}

#[test]
fn the_writers_calendar_and_zone_are_undone() {
    let hive = write_raw::<Int96Type>(
        "int96 t",
        &[int96(2_440_588, 0)],
        &[("writer.time.zone", "Asia/Kolkata")],
    );
    assert_eq!(read(&[&hive]).unwrap(), ["timestamp: 1970-01-01 05:30:00"]);
    let (zone, hive_4) = (("writer.time.zone", "UTC"), ("writer.date.proleptic", "false"));
    for (metadata, day) in [(&[zone][..], "1582-10-14"), (&[zone, hive_4], "1582-10-04")] {
        let old = write_raw::<Int96Type>("int96 t", &[int96(2_299_160, 0)], metadata);
        assert_eq!(read(&[&old]).unwrap(), [format!("timestamp: {day} 00:00:00")]);
    }
    let julian_year_one = vec![("d", Arc::new(Date32Array::from(vec![-719_164])) as ArrayRef)];
    assert_eq!(
        read(&[&write(julian_year_one, &[("org.apache.spark.version", "2.4.8")])]).unwrap(),
        ["date: 0001-01-01"]
    );
}

#[test]
fn spark_changes_the_calendar_of_instants_only_and_in_its_own_zone() {
    let legacy =
        [("org.apache.spark.legacyDateTime", ""), ("org.apache.spark.timeZone", "Europe/Paris")];
    // What Spark writes for 1899-12-30 00:00 UTC, when Paris was 9 min 21 s ahead, not an hour.
    let stored = TimestampMillisecondArray::from(vec![(-2_209_161_600 + 561 - 3600) * 1000]);
    let year_one = TimestampMillisecondArray::from(vec![-62_135_596_800_000]);
    let file = write(
        vec![("t", Arc::new(stored.with_timezone("UTC"))), ("n", Arc::new(year_one))],
        &legacy,
    );
    assert_eq!(
        read(&[&file]).unwrap(),
        [
            "timestamp with local time zone: 1899-12-30 00:00:00 UTC",
            "timestamp: 0001-01-01 00:00:00"
        ]
    );
}

#[test]
fn intervals_and_times_lose_nothing() {
    let interval = [14, 2, 1500].map(u32::to_le_bytes).concat();
    let file = write_raw::<FixedLenByteArrayType>(
        "fixed_len_byte_array(12) i (INTERVAL)",
        &[interval.into()],
        &[],
    );
    assert_eq!(read(&[&file]).unwrap(), ["string: 14 months 2 days 00:00:01.5"]);
    let schema = r#"{"fields":[{"name":"i","type":"interval day to second"}]}"#;
    let columns: Vec<(&str, ArrayRef)> = vec![
        ("i", Arc::new(Int64Array::from(vec![93_784_000_000]))),
        ("t", Arc::new(Time64MicrosecondArray::from(vec![86_400_000_000]))),
    ];
    let file = write(columns, &[("org.apache.spark.sql.parquet.row.metadata", schema)]);
    assert_eq!(read(&[&file]).unwrap(), ["interval_day_time: 1 02:03:04", "string: 24:00:00"]);
}

#[test]
fn one_invalid_byte_does_not_cost_the_column() {
    let file =
        write_raw::<ByteArrayType>("binary s (UTF8)", &[vec![b'a', 0xFF].into(), "b".into()], &[]);
    assert_eq!(read(&[&file]).unwrap(), ["string: a\u{fffd}, b"]);
}

#[test]
fn files_whose_schema_evolved_are_one_table() {
    let old = write(vec![("n", Arc::new(Int32Array::from(vec![1])))], &[]);
    let price = Decimal128Array::from(vec![25]).with_precision_and_scale(3, 1).unwrap();
    let new = write(
        vec![("added", Arc::new(BooleanArray::from(vec![true]))), ("N", Arc::new(price))],
        &[],
    );
    assert_eq!(read(&[&old, &new]).unwrap(), ["decimal(11,1): 1.0, 2.5", "boolean: null, true"]);
    let doubles = write(vec![("n", Arc::new(Float64Array::from(vec![0.5])))], &[]);
    assert_eq!(read(&[&old, &doubles]).unwrap(), ["double: 1.0, 0.5"]);
    let clash = write(vec![("n", Arc::new(StringArray::from(vec!["x"])))], &[]);
    let message = read(&[&old, &clash]).unwrap_err().to_string();
    assert!(message.contains("1.parquet differs from the files before it: column n"), "{message}");
}

#[test]
fn damage_is_an_error_that_names_the_file() {
    let (good, rng) = (every_type(), &mut StdRng::seed_from_u64(1));
    for trial in 0..3000 {
        let mut bytes = good.clone();
        let at = rng.random_range(1..bytes.len());
        let is_truncated = trial % 10 == 0;
        if is_truncated {
            bytes.truncate(at)
        } else {
            bytes[at] = rng.random()
        }
        match read(&[&bytes]) {
            Ok(_) => assert!(!is_truncated),
            Err(error) => assert!(error.to_string().contains("0.parquet: "), "{error}"),
        }
    }
}
