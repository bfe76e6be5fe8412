//! Every form of a type becomes one form, with the same values.
#![cfg(test)]

use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::*;
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field};
use combwise_core::{Cells, Consumer, HiveType, structure};

fn spelled(array: &ArrayRef, hive_type: &HiveType) -> Vec<Option<String>> {
    let cells = Cells::new(array, hive_type).unwrap();
    (0..array.len()).map(|row| cells.text(row, &mut String::new()).map(Into::into)).collect()
}

fn repeated(values: &ArrayRef) -> ArrayRef {
    let ids = (0..values.len() as i32).rev().map(Some).chain([None, Some(0)]);
    Arc::new(DictionaryArray::new(Int32Array::from_iter(ids), values.clone()))
}

fn map(keys: Vec<Option<&str>>) -> ArrayRef {
    let members: Vec<(String, ArrayRef)> = vec![
        ("k".into(), Arc::new(StringArray::from(keys))),
        ("v".into(), Arc::new(Int8Array::from(vec![Some(1), None]))),
    ];
    let entries = structure(members, 2, None).unwrap();
    let field = Field::new("item", entries.data_type().clone(), true).into();
    Arc::new(ListArray::new(field, OffsetBuffer::from_lengths([2, 0]), entries, None))
}

#[test]
fn values_survive_and_arrow_gets_one_type() {
    let short =
        Decimal64Array::from(vec![Some(-125), None]).with_precision_and_scale(5, 2).unwrap();
    let list = ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1), None]), None]);
    let members = vec![("B".into(), Arc::new(Int8Array::from(vec![7])) as ArrayRef)];
    let forms: [(&str, ArrayRef); 14] = [
        ("boolean", Arc::new(BooleanArray::from(vec![Some(true), None, Some(false)]))),
        ("bigint", Arc::new(UInt32Array::from(vec![Some(u32::MAX), None]))),
        ("smallint", Arc::new(Int64Array::from(vec![-32768]))),
        ("float", Arc::new(Float32Array::from(vec![-0.0, f32::NAN, 1.1]))),
        ("double", Arc::new(Int32Array::from(vec![i32::MIN]))),
        ("decimal(9,4)", Arc::new(short.clone())),
        ("decimal(30,2)", Arc::new(short)),
        ("string", Arc::new(BinaryArray::from_iter([Some(&b"a\xff"[..]), None]))),
        ("binary", Arc::new(FixedSizeBinaryArray::try_from_iter([[1, 2]].into_iter()).unwrap())),
        ("date", Arc::new(Date32Array::from(vec![-719_162]))),
        ("timestamp with local time zone", Arc::new(TimestampMillisecondArray::from(vec![-1]))),
        ("array<bigint>", Arc::new(list)),
        ("map<string,int>", map(vec![Some("a"), Some("b")])),
        ("struct<a:array<date>,b:double>", structure(members, 1, None).unwrap()),
    ];
    for (spelling, plain) in forms {
        let hive_type: HiveType = spelling.parse().unwrap();
        let dictionary = (!hive_type.is_nested()).then(|| repeated(&plain));
        let others = [plain.slice(1, plain.len() - 1), Arc::new(NullArray::new(3)), plain];
        for array in others.into_iter().chain(dictionary) {
            for consumer in [Consumer::Arrow, Consumer::Spark] {
                let converted = consumer.convert(&array, &hive_type).unwrap();
                assert_eq!(spelled(&converted, &hive_type), spelled(&array, &hive_type));
                assert_eq!(converted.null_count(), array.logical_null_count(), "{spelling}");
                if consumer == Consumer::Arrow {
                    let empty = consumer.empty(&hive_type).unwrap();
                    assert_eq!(converted.data_type(), empty.data_type());
                }
            }
        }
    }
}

#[test]
fn nanoseconds_are_rounded_down() {
    let nanos: ArrayRef = Arc::new(TimestampNanosecondArray::from(vec![-1, 1999]));
    let micros = Consumer::Arrow.convert(&nanos, &HiveType::Timestamp).unwrap();
    assert_eq!(*micros, TimestampMicrosecondArray::from(vec![-1, 1]));
}

#[test]
fn a_union_shows_only_its_chosen_variant() {
    let parts: [ArrayRef; 3] = [
        Arc::new(Int8Array::from(vec![0, 1])),
        Arc::new(Int32Array::from(vec![5, 6])),
        Arc::new(StringArray::from(vec!["a", "b"])),
    ];
    let union = structure(parts.map(|part| (String::new(), part)).into(), 2, None).unwrap();
    let hive_type: HiveType = "uniontype<int,string>".parse().unwrap();
    let converted = Consumer::Spark.convert(&union, &hive_type).unwrap();
    assert_eq!(
        spelled(&converted, &hive_type.in_spark().parse().unwrap()),
        [
            Some(r#"{"tag":"0","field0":"5","field1":null}"#.into()),
            Some(r#"{"tag":"1","field0":null,"field1":"b"}"#.into())
        ]
    );
}

#[test]
fn only_arrow_refuses_a_null_key() {
    let (array, hive_type) = (map(vec![None, Some("b")]), "map<string,int>".parse().unwrap());
    let refusal = Consumer::Arrow.convert(&array, &hive_type).unwrap_err();
    assert!(refusal.to_string().contains("null key"));
    let kept = Consumer::Spark.convert(&array, &hive_type).unwrap();
    assert!(matches!(kept.data_type(), DataType::List(_)));
}
