//! Reads the Arrow forms that [`HiveType`] lists, so that no other module has to know them.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, DictionaryArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, TimeUnit};

use crate::value::float_key;
use crate::{Error, Field, HiveType, Result, field_names, match_names};

/// Receives an array's own buffer with the function that turns its items into keys, so that each
/// form gets its own tight loop and nothing is copied.
pub(crate) trait KeySink {
    /// Whether -0.0 stays apart from 0.0.
    const SIGNED_ZERO: bool;

    fn take<N: Copy>(self, items: &[N], key: impl Fn(N) -> i128);
}

pub(crate) fn read_keys<S: KeySink>(
    array: &dyn Array,
    hive_type: &HiveType,
    sink: S,
) -> Result<()> {
    macro_rules! scaled {
        ($arrow_type:ty, $scale:expr) => {
            take_scaled(array.as_primitive::<$arrow_type>().values(), $scale, hive_type, sink)
        };
    }
    let float = |value: f64| float_key(if S::SIGNED_ZERO { value } else { value + 0.0 }).into();
    let taken = match (array.data_type(), hive_type.is_floating()) {
        (DataType::Float32, true) => {
            sink.take(array.as_primitive::<Float32Type>().values(), |value| float(value.into()));
            true
        }
        (DataType::Float64, true) => {
            sink.take(array.as_primitive::<Float64Type>().values(), float);
            true
        }
        (
            DataType::Int8 | DataType::Int16 | DataType::Int32 | DataType::UInt8 | DataType::UInt16,
            true,
        ) => {
            sink.take(&collect_keys(array, &HiveType::Int)?, |integer| float(integer as f64));
            true
        }
        (_, true) => false,
        (DataType::Boolean, _) => {
            let bits: Vec<i8> = array.as_boolean().values().iter().map(i8::from).collect();
            take_scaled(&bits, 0, hive_type, sink)
        }
        (DataType::Int8, _) => scaled!(Int8Type, 0),
        (DataType::Int16, _) => scaled!(Int16Type, 0),
        (DataType::Int32, _) => scaled!(Int32Type, 0),
        (DataType::Int64, _) => scaled!(Int64Type, 0),
        (DataType::UInt8, _) => scaled!(UInt8Type, 0),
        (DataType::UInt16, _) => scaled!(UInt16Type, 0),
        (DataType::UInt32, _) => scaled!(UInt32Type, 0),
        (DataType::UInt64, _) => scaled!(UInt64Type, 0),
        (DataType::Date32, _) => scaled!(Date32Type, 0),
        (DataType::Decimal32(_, scale), _) => scaled!(Decimal32Type, *scale),
        (DataType::Decimal64(_, scale), _) => scaled!(Decimal64Type, *scale),
        (DataType::Decimal128(_, scale), _) => scaled!(Decimal128Type, *scale),
        (DataType::Timestamp(unit, _) | DataType::Duration(unit), _) => {
            let data = array.to_data();
            take_scaled(&data.buffer::<i64>(0)[..array.len()], unit_scale(*unit), hive_type, sink)
        }
        _ => false,
    };
    if taken { Ok(()) } else { Err(wrong_form(array, hive_type)) }
}

fn unit_scale(unit: TimeUnit) -> i8 {
    match unit {
        TimeUnit::Second => 0,
        TimeUnit::Millisecond => 3,
        TimeUnit::Microsecond => 6,
        TimeUnit::Nanosecond => 9,
    }
}

/// False if the items have more digits after the point than the type can hold.
fn take_scaled<N>(items: &[N], scale: i8, hive_type: &HiveType, sink: impl KeySink) -> bool
where
    N: Copy + Into<i128>,
{
    let missing_digits = u32::try_from(i32::from(hive_type.scale()) - i32::from(scale));
    match missing_digits.ok().and_then(|digits| 10_i128.checked_pow(digits)) {
        Some(1) => sink.take(items, Into::into),
        Some(factor) => sink.take(items, |item| item.into().saturating_mul(factor)),
        None => return false,
    }
    true
}

/// The key of every slot, null ones included.
pub(crate) fn collect_keys(array: &dyn Array, hive_type: &HiveType) -> Result<Vec<i128>> {
    struct Collect<'a>(&'a mut Vec<i128>);
    impl KeySink for Collect<'_> {
        const SIGNED_ZERO: bool = true;

        fn take<N: Copy>(self, items: &[N], key: impl Fn(N) -> i128) {
            self.0.extend(items.iter().map(|&item| key(item)));
        }
    }
    let mut keys = Vec::new();
    if let Some(dictionary) = as_dictionary(array) {
        let values = collect_keys(dictionary.values(), hive_type)?;
        let ids = dictionary.keys().values().iter();
        keys.extend(ids.map(|&id| values.get(id as usize).copied().unwrap_or(0)));
    } else if array.data_type() == &DataType::Null {
        keys.resize(array.len(), 0);
    } else {
        read_keys(array, hive_type, Collect(&mut keys))?;
    }
    Ok(keys)
}

pub(crate) fn as_dictionary(array: &dyn Array) -> Option<&DictionaryArray<Int32Type>> {
    array.as_dictionary_opt()
}

/// The values of a text or binary array.
#[derive(Clone, Copy)]
pub(crate) enum ByteValues<'a> {
    Varying { offsets: &'a [i32], bytes: &'a [u8] },
    Fixed(&'a arrow_array::FixedSizeBinaryArray),
}

impl<'a> ByteValues<'a> {
    pub fn of(array: &'a dyn Array, hive_type: &HiveType) -> Result<Self> {
        if let Some(text) = array.as_string_opt::<i32>() {
            Ok(Self::Varying { offsets: text.value_offsets(), bytes: text.value_data() })
        } else if let Some(binary) = array.as_binary_opt::<i32>() {
            Ok(Self::Varying { offsets: binary.value_offsets(), bytes: binary.value_data() })
        } else {
            array
                .as_fixed_size_binary_opt()
                .map(Self::Fixed)
                .ok_or_else(|| wrong_form(array, hive_type))
        }
    }

    #[inline]
    pub fn get(self, row: usize) -> &'a [u8] {
        match self {
            Self::Varying { offsets, bytes } => &bytes[span(offsets, row)],
            Self::Fixed(array) => array.value(row),
        }
    }
}

#[inline]
pub(crate) fn span(offsets: &[i32], row: usize) -> Range<usize> {
    offsets[row] as usize..offsets[row + 1] as usize
}

/// The offsets of a list with its elements, or of a map with its keys and its values.
pub(crate) fn entries<'a>(
    array: &'a dyn Array,
    hive_type: &HiveType,
) -> Result<(&'a [i32], &'a [ArrayRef])> {
    let list = array.as_list_opt::<i32>();
    let parts = match hive_type {
        HiveType::Array(_) => {
            list.map(|list| (list.value_offsets(), std::slice::from_ref(list.values())))
        }
        _ => match array.as_map_opt() {
            Some(map) => Some((map.value_offsets(), map.entries().columns())),
            None => list
                .and_then(|list| {
                    Some((list.value_offsets(), list.values().as_struct_opt()?.columns()))
                })
                .filter(|(_, columns)| columns.len() == 2),
        },
    };
    parts.ok_or_else(|| wrong_form(array, hive_type))
}

/// The array of each field, or `None` for a field that this batch lacks.
pub(crate) fn struct_fields<'a>(
    array: &'a dyn Array,
    fields: &[Field],
) -> Result<Vec<Option<&'a ArrayRef>>> {
    let Some(array) = array.as_struct_opt() else {
        return Err(wrong_form(array, &HiveType::Struct(fields.to_vec())));
    };
    let positions = match_names(&field_names(fields), &array.column_names());
    Ok(positions.into_iter().map(|at| at.map(|at| array.column(at))).collect())
}

/// The tags of a union, and the array of each variant.
pub(crate) fn union_parts<'a>(
    array: &'a dyn Array,
    variants: &[HiveType],
) -> Result<(&'a [i8], &'a [ArrayRef])> {
    let parts = array.as_struct_opt().and_then(|array| {
        let (tags, arrays) = array.columns().split_first()?;
        let tags = &tags.as_primitive_opt::<Int8Type>()?.values()[..];
        (arrays.len() == variants.len()).then_some((tags, arrays))
    });
    parts.ok_or_else(|| wrong_form(array, &HiveType::Union(variants.to_vec())))
}

/// Calls `visit` with each item that is not null.
#[inline(always)]
pub(crate) fn for_each_valid<N: Copy>(
    items: &[N],
    nulls: Option<&NullBuffer>,
    mut visit: impl FnMut(N),
) {
    let Some(nulls) = nulls.filter(|nulls| nulls.null_count() > 0) else {
        return items.iter().for_each(|&item| visit(item));
    };
    for (chunk, mut valid) in items.chunks(64).zip(nulls.inner().bit_chunks().iter_padded()) {
        while let Some(&item) = chunk.get(valid.trailing_zeros() as usize) {
            visit(item);
            valid &= valid - 1;
        }
    }
}

fn wrong_form(array: &dyn Array, hive_type: &HiveType) -> Error {
    Error::new(format_args!(
        "values of the form {} cannot be read as {hive_type}",
        array.data_type()
    ))
}
