//! Builds a column's array from values, within the limits of its type.

use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, Float32Array, Float64Array, ListArray, NullArray,
    PrimitiveArray, StructArray,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field as ArrowField};
use combwise_core::{Context, Error, Field, HiveType, Result, bail};

use super::literals;

/// A value's text, or `None` for null.
pub(super) type Cell<'a> = Option<&'a [u8]>;

/// Reads each cell as Hive reads text of this scalar type. What does not fit is null.
pub(super) fn parse(cells: &[Cell], to: &HiveType) -> Result<ArrayRef> {
    fn each<'a, T>(
        cells: &'a [Cell],
        parse: impl Fn(&[u8]) -> Option<T> + 'a,
    ) -> impl Iterator<Item = Option<T>> + 'a {
        cells.iter().map(move |cell| parse((*cell)?))
    }
    Ok(match *to {
        HiveType::Void => Arc::new(NullArray::new(cells.len())),
        HiveType::Boolean => Arc::new(each(cells, literals::boolean).collect::<BooleanArray>()),
        HiveType::Float => Arc::new(each(cells, literals::floating).collect::<Float32Array>()),
        HiveType::Double => Arc::new(each(cells, literals::floating).collect::<Float64Array>()),
        HiveType::Date => primitives::<Date32Type, _>(each(cells, literals::date)),
        HiveType::Timestamp => moments(each(cells, literals::timestamp)),
        HiveType::TimestampLocalZone => moments(each(cells, literals::instant)),
        HiveType::Decimal { precision, scale } => {
            let values = each(cells, move |text| literals::decimal(text, precision, scale));
            decimals(values, precision, scale)
        }
        _ if to.is_integer() => integers(each(cells, literals::integer), to),
        _ if to.is_bytes() => strings(cells.iter().copied(), to),
        _ => bail!("text cannot be read as {to}"),
    })
}

/// A partition key's values. Hive casts them, so a boolean has more spellings than in a file.
pub(super) fn of_key<'a>(
    texts: impl Iterator<Item = Option<&'a str>>,
    key: &Field,
) -> Result<ArrayRef> {
    if key.hive_type == HiveType::Boolean {
        let falses = ["false", "no", "off", "0"];
        let is_true = |text: &str| !falses.iter().any(|word| text.eq_ignore_ascii_case(word));
        return Ok(Arc::new(texts.map(|text| text.map(is_true)).collect::<BooleanArray>()));
    }
    let cells: Vec<Cell> = texts.map(|text| text.map(str::as_bytes)).collect();
    parse(&cells, &key.hive_type).context(|| &key.name)
}

pub(super) fn integers(values: impl Iterator<Item = Option<i64>>, to: &HiveType) -> ArrayRef {
    match to {
        HiveType::TinyInt => primitives::<Int8Type, _>(values),
        HiveType::SmallInt => primitives::<Int16Type, _>(values),
        HiveType::Int => primitives::<Int32Type, _>(values),
        _ => primitives::<Int64Type, _>(values),
    }
}

fn primitives<T: ArrowPrimitiveType, V: TryInto<T::Native>>(
    values: impl Iterator<Item = Option<V>>,
) -> ArrayRef {
    Arc::new(values.map(|value| value?.try_into().ok()).collect::<PrimitiveArray<T>>())
}

fn decimals(values: impl Iterator<Item = Option<i128>>, precision: u8, scale: u8) -> ArrayRef {
    if precision <= 18 {
        let array: PrimitiveArray<Decimal64Type> =
            values.map(|value| Some(value? as i64)).collect();
        Arc::new(array.with_data_type(DataType::Decimal64(precision, scale as i8)))
    } else {
        let array: PrimitiveArray<Decimal128Type> = values.collect();
        Arc::new(array.with_data_type(DataType::Decimal128(precision, scale as i8)))
    }
}

/// From nanoseconds since 1970.
pub(super) fn moments(values: impl Iterator<Item = Option<i128>>) -> ArrayRef {
    decimals(values, 38, 9)
}

/// Cuts a `varchar` or a `char` to its length, and takes the padding off a `char`.
pub(super) fn strings<T: AsRef<[u8]>>(
    values: impl Iterator<Item = Option<T>>,
    to: &HiveType,
) -> ArrayRef {
    fn cut(text: &[u8], characters: u32) -> &[u8] {
        if text.len() <= characters as usize {
            return text;
        }
        let mut starts = text.iter().enumerate().filter(|&(_, &byte)| byte & 0xC0 != 0x80);
        starts.nth(characters as usize).map_or(text, |(end, _)| &text[..end])
    }
    let mut array = arrow_array::builder::BinaryBuilder::with_capacity(values.size_hint().0, 0);
    for value in values {
        array.append_option(value.as_ref().map(AsRef::as_ref).map(|text| match *to {
            HiveType::Varchar(length) => cut(text, length),
            HiveType::Char(length) => {
                let text = cut(text, length);
                &text[..text.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1)]
            }
            _ => text,
        }));
    }
    Arc::new(array.finish()) as Arc<BinaryArray>
}

pub(super) fn list(
    offsets: OffsetBuffer<i32>,
    items: ArrayRef,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let field = Arc::new(ArrowField::new("item", items.data_type().clone(), true));
    Ok(Arc::new(ListArray::try_new(field, offsets, items, nulls).map_err(Error::new)?))
}

pub(super) fn structure<'a>(
    fields: impl IntoIterator<Item = (&'a str, ArrayRef)>,
    rows: usize,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let field = |(name, array): (&str, ArrayRef)| {
        (ArrowField::new(name, array.data_type().clone(), true), array)
    };
    let (fields, arrays): (Vec<_>, _) = fields.into_iter().map(field).unzip();
    let array = StructArray::try_new_with_length(fields.into(), arrays, nulls, rows);
    Ok(Arc::new(array.map_err(Error::new)?))
}

/// The items of a map's list.
pub(super) fn entries(keys: ArrayRef, values: ArrayRef) -> Result<ArrayRef> {
    let rows = keys.len();
    structure([("key", keys), ("value", values)], rows, None)
}

pub(super) fn nulls_of<T>(cells: &[Option<T>]) -> Option<NullBuffer> {
    Some(cells.iter().map(Option::is_some).collect())
}
