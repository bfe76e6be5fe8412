use std::sync::Arc;

use arrow_array::builder::{Int32Builder, MapBuilder, StringBuilder};
use arrow_array::*;
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field};

use crate::{counts, range, summary};

fn integers(values: &[i32]) -> ArrayRef {
    Arc::new(Int32Array::from(values.to_vec()))
}

#[test]
fn a_field_is_null_wherever_its_struct_is() {
    let fields = vec![Field::new("a.b", DataType::Int32, false)];
    let array = StructArray::new(
        fields.into(),
        vec![integers(&[1, 99, 3])],
        Some(vec![true, false, true].into()),
    );
    let field = summary("struct<`a.b`:int>", &array).profile("s").remove(1);
    assert_eq!(
        (field.name.as_str(), &field.path[..]),
        ("s.`a.b`", &["s".to_owned(), "a.b".to_owned()][..])
    );
    assert_eq!((field.rows, field.nulls, range(&field)), (3, 1, ("1", "3")));
}

#[test]
fn lists_are_profiled_by_size_and_element() {
    let (field, sizes) = (
        Arc::new(Field::new_list_field(DataType::Int32, true)),
        OffsetBuffer::from_lengths([2, 1, 0, 1]),
    );
    let array = ListArray::new(
        field,
        sizes,
        integers(&[1, 2, 99, 2]),
        Some(vec![true, false, true, true].into()),
    );
    let [list, elements] = &summary("array<int>", &array).profile("l")[..] else { panic!() };
    assert_eq!(
        (list.nulls, list.empties, list.mean_length, list.max_length),
        (1, Some(1), Some(1.0), Some(2))
    );
    assert_eq!((elements.name.as_str(), counts(&elements.top)), ("l[]", vec![("2", 2), ("1", 1)]));
}

#[test]
fn maps_are_profiled_by_size_key_and_value() {
    let mut map = MapBuilder::new(None, StringBuilder::new(), Int32Builder::new());
    map.keys().extend([Some("x"), Some("y")]);
    map.values().extend([Some(1), None]);
    map.append(true).unwrap();
    let found: Vec<_> = summary("map<string,int>", &map.finish())
        .profile("m")
        .into_iter()
        .map(|part| (part.name, part.rows, part.nulls))
        .collect();
    assert_eq!(found, [("m".into(), 1, 0), ("m[key]".into(), 2, 0), ("m[value]".into(), 2, 1)]);
}

#[test]
fn a_variant_has_values_only_where_the_tag_selects_it() {
    let tags: ArrayRef = Arc::new(Int8Array::from(vec![0, 1, 1]));
    let array = StructArray::try_from(vec![
        ("tag", tags),
        ("0", integers(&[1, 2, 3])),
        ("1", integers(&[4, 5, 6])),
    ])
    .unwrap();
    let parts = summary("uniontype<int,bigint>", &array).profile("u");
    assert_eq!(
        (range(&parts[1]), range(&parts[2]), parts[2].name.as_str()),
        (("1", "1"), ("5", "6"), "u[tag 1]")
    );
}
