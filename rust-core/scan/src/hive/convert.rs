//! Reads values of the type that a file has as the type that the table has now.
//!
//! Hive leaves this to each format's reader, and they differ in details.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, NullArray};
use arrow_schema::DataType;
use combwise_core::{Cells, Error, Field, HiveType, Result, bail, field_names, match_names};

use super::literals::{self, java_spelling};
use super::values::{self, Cell};
use crate::Format;

/// Whether the arrays of `from` can stand for those of `to` as they are.
pub(super) fn is_same(from: &HiveType, to: &HiveType) -> bool {
    use HiveType::{Char, String, Varchar};
    match (from, to) {
        (Varchar(_) | Char(_), String) => true,
        (Varchar(old) | Char(old), Varchar(new)) | (Char(old), Char(new)) => old <= new,
        _ => from == to,
    }
}

/// Fails for a change that is not supported, so that it is known before any row is read.
pub(super) fn check(from: &HiveType, to: &HiveType, format: Format) -> Result<()> {
    let is_day = |hive_type: &HiveType| matches!(hive_type, HiveType::Date | HiveType::Timestamp);
    let is_plain = |hive_type: &HiveType| hive_type.is_numeric() || is_day(hive_type);
    let is_supported = match (from, to) {
        _ if from == to => true,
        (HiveType::Void, _) => true,
        (HiveType::Struct(old), HiveType::Struct(new)) => {
            return (sources(old, new, format).into_iter().zip(new)).try_for_each(|(at, field)| {
                at.map_or(Ok(()), |at| check(&old[at].hive_type, &field.hive_type, format))
            });
        }
        (HiveType::Array(_), HiveType::Array(_))
        | (HiveType::Map(..), HiveType::Map(..))
        | (HiveType::Union(_), HiveType::Union(_))
            if from.children().len() <= to.children().len() =>
        {
            let mut pairs = from.children().into_iter().zip(to.children());
            return pairs.try_for_each(|(from, to)| check(from, to, format));
        }
        (HiveType::Binary, _) => to.is_text() && format != Format::Orc,
        (HiveType::Boolean, _) => to.is_text(),
        (HiveType::TimestampLocalZone, HiveType::Timestamp)
        | (HiveType::Timestamp, HiveType::TimestampLocalZone) => format == Format::Parquet,
        _ if from.is_text() => to.is_bytes() || is_plain(to),
        _ => is_plain(from) && (to.is_text() || is_plain(to) && is_day(from) == is_day(to)),
    };
    if !is_supported {
        bail!("it is stored as {from}, which cannot be read as {to}; use cw_profile_table in Hive");
    }
    Ok(())
}

/// Where each new field is among the old ones. Text stores no names.
fn sources(old: &[Field], new: &[Field], format: Format) -> Vec<Option<usize>> {
    if format.is_columnar() {
        return match_names(&field_names(new), &field_names(old));
    }
    (0..new.len()).map(|at| (at < old.len()).then_some(at)).collect()
}

/// Whose conversions apply.
#[derive(Clone, Copy)]
pub(super) struct Reader {
    pub format: Format,
    pub is_hive_3: bool,
}

impl Reader {
    /// Hive 3.1's ORC reader takes the float 1.1 for the double 1.1, and not for 1.100000023841858.
    fn spells_floats(self) -> bool {
        self.format == Format::Orc && self.is_hive_3
    }
}

/// The change has passed [`check`].
pub(super) fn convert(
    array: &ArrayRef,
    from: &HiveType,
    to: &HiveType,
    by: Reader,
) -> Result<ArrayRef> {
    let (rows, nulls) = (array.len(), array.nulls().cloned());
    let absent = || Ok(Arc::new(NullArray::new(rows)) as ArrayRef);
    let children = |arrays: &[ArrayRef]| {
        let types = from.children().into_iter().zip(to.children());
        let converted = arrays.iter().zip(types).map(|(a, (from, to))| convert(a, from, to, by));
        converted.collect::<Result<Vec<_>>>()
    };
    match (from, to) {
        _ if is_same(from, to) => Ok(array.clone()),
        _ if array.logical_null_count() == rows => absent(),
        (HiveType::Struct(old), HiveType::Struct(new)) => {
            let field = |(at, field): (Option<usize>, &Field)| match at {
                Some(at) => {
                    let stored = array.as_struct().column(at);
                    convert(stored, &old[at].hive_type, &field.hive_type, by)
                }
                None => absent(),
            };
            let arrays = sources(old, new, by.format).into_iter().zip(new).map(field);
            let arrays = arrays.collect::<Result<Vec<_>>>()?;
            values::structure(field_names(new).into_iter().zip(arrays), rows, nulls)
        }
        (HiveType::Array(old), HiveType::Array(new)) => {
            let list = array.as_list::<i32>();
            values::list(list.offsets().clone(), convert(list.values(), old, new, by)?, nulls)
        }
        (HiveType::Map(..), _) => {
            let (offsets, entries) = match array.as_map_opt() {
                Some(map) => (map.offsets(), map.entries()),
                None => (array.as_list().offsets(), array.as_list::<i32>().values().as_struct()),
            };
            let parts = children(entries.columns())?;
            values::list(
                offsets.clone(),
                values::entries(parts[0].clone(), parts[1].clone())?,
                nulls,
            )
        }
        (HiveType::Union(_), HiveType::Union(variants)) => {
            let mut arrays = children(&array.as_struct().columns()[1..])?;
            arrays.resize(variants.len(), absent()?);
            arrays.insert(0, array.as_struct().column(0).clone());
            values::structure(arrays.into_iter().map(|array| ("", array)), rows, nulls)
        }
        _ => convert_scalars(array, from, to, by),
    }
}

fn convert_scalars(
    array: &ArrayRef,
    from: &HiveType,
    to: &HiveType,
    by: Reader,
) -> Result<ArrayRef> {
    let cast = |to| arrow_cast::cast(array, &to).map_err(Error::new);
    match (from, to) {
        (HiveType::TimestampLocalZone, _) | (_, HiveType::TimestampLocalZone) => Ok(array.clone()),
        (HiveType::Binary, HiveType::String) => Ok(array.clone()),
        (HiveType::Float, HiveType::Double) if !by.spells_floats() => cast(DataType::Float64),
        (HiveType::Double, HiveType::Float) => cast(DataType::Float32),
        _ if from.is_bytes() => {
            let bytes = cast(DataType::Binary)?;
            let cells: Vec<Cell> = bytes.as_binary::<i32>().iter().collect();
            if to.is_integer() && by.format == Format::Orc {
                let strict = |cell: &Cell| str::from_utf8((*cell)?).ok()?.parse().ok();
                return Ok(values::integers(cells.iter().map(strict), to));
            }
            values::parse(&cells, to)
        }
        _ if from.is_integer() && to.is_integer() => {
            let wide = cast(DataType::Int64)?;
            let numbers = wide.as_primitive::<Int64Type>().iter();
            Ok(values::integers(numbers.map(|number| narrowed(number?, to, by.format)), to))
        }
        _ => {
            let spelled = spell(array, from, to, by)?;
            let cells: Vec<Cell> =
                spelled.iter().map(|text| Some(text.as_ref()?.as_bytes())).collect();
            if !to.is_integer() {
                return values::parse(&cells, to);
            }
            let whole = |cell: &Cell| narrowed(literals::integer((*cell)?)?, to, by.format);
            Ok(values::integers(cells.iter().map(whole), to))
        }
    }
}

/// The columnar readers make a number that is too large null, and Hive's converters wrap it.
fn narrowed(number: i64, to: &HiveType, format: Format) -> Option<i64> {
    Some(if format.is_columnar() { number } else { wrapped(number, to) })
}

/// As a cast in Java.
pub(super) fn wrapped(number: i64, to: &HiveType) -> i64 {
    match to {
        HiveType::TinyInt => (number as i8).into(),
        HiveType::SmallInt => (number as i16).into(),
        HiveType::Int => (number as i32).into(),
        _ => number,
    }
}

fn spell(
    array: &ArrayRef,
    from: &HiveType,
    to: &HiveType,
    by: Reader,
) -> Result<Vec<Option<String>>> {
    if from.is_floating() {
        let floats = array.as_primitive_opt::<Float32Type>();
        if let Some(floats) = floats.filter(|_| by.format != Format::Orc || by.spells_floats()) {
            let spell = if to.is_integer() { |n: f32| n.to_string() } else { java_spelling };
            return Ok(floats.iter().map(|number| number.map(spell)).collect());
        }
        let wide = arrow_cast::cast(array, &DataType::Float64).map_err(Error::new)?;
        let spell = if to.is_integer() { |n: f64| n.to_string() } else { java_spelling };
        return Ok(wide.as_primitive::<Float64Type>().iter().map(|n| n.map(spell)).collect());
    }
    let (cells, mut buffer) = (Cells::new(array, from)?, String::new());
    let spell = |row| {
        let text = cells.text(row, &mut buffer)?;
        Some(match from {
            HiveType::Boolean => text.to_uppercase(),
            HiveType::Decimal { scale: 1.., .. } if by.format == Format::Orc || by.is_hive_3 => {
                text.trim_end_matches('0').trim_end_matches('.').to_owned()
            }
            _ => text.into_owned(),
        })
    };
    Ok((0..array.len()).map(spell).collect())
}
