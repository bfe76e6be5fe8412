//! Gives each type one Arrow form, for readers outside Combwise. `docs/java.md` lists the forms.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, BinaryArray, BooleanArray, Int8Array, ListArray, MapArray, NullArray,
    PrimitiveArray, StringArray, StructArray, new_null_array,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field, FieldRef};

use crate::arrays::{self, ByteValues, KeySink};
use crate::value::key_float;
use crate::{Error, HiveType, Result, bail};

const MAX_LONG_DIGITS: u8 = 18;

/// Who reads the arrays.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Consumer {
    /// Any Arrow library. A type's arrays all have one `DataType`.
    Arrow,
    /// Our Spark vectors. They take any bytes for text, dictionaries of it, short decimals in 64
    /// bits, and null keys in maps.
    Spark,
}

impl Consumer {
    pub fn empty(self, hive_type: &HiveType) -> Result<ArrayRef> {
        self.convert(&nulls(0), hive_type)
    }

    /// An array that has the right form already is not copied.
    pub fn convert(self, array: &ArrayRef, hive_type: &HiveType) -> Result<ArrayRef> {
        fn plain<T: ArrowPrimitiveType>(
            (array, hive_type): (&ArrayRef, &HiveType),
            native: impl Fn(i128) -> T::Native + Copy,
        ) -> Result<ArrayRef> {
            scalars::<T>(array, hive_type, T::DATA_TYPE, native)
        }
        let of = (array, hive_type);
        match *hive_type {
            HiveType::Void => Ok(nulls(array.len())),
            HiveType::Boolean if array.data_type() == &DataType::Boolean => Ok(array.clone()),
            HiveType::Boolean => {
                let flags = natives(array, hive_type, |key| key != 0)?;
                Ok(Arc::new(BooleanArray::new(flags.into(), array.logical_nulls())))
            }
            HiveType::TinyInt => plain::<Int8Type>(of, |key| key as i8),
            HiveType::SmallInt => plain::<Int16Type>(of, |key| key as i16),
            HiveType::Int => plain::<Int32Type>(of, |key| key as i32),
            HiveType::BigInt => plain::<Int64Type>(of, |key| key as i64),
            HiveType::Float => plain::<Float32Type>(of, |key| key_float(key) as f32),
            HiveType::Double => plain::<Float64Type>(of, key_float),
            HiveType::Date => plain::<Date32Type>(of, |key| key as i32),
            HiveType::Timestamp => plain::<TimestampMicrosecondType>(of, micros),
            HiveType::IntervalDayTime => plain::<DurationMicrosecondType>(of, micros),
            HiveType::IntervalYearMonth => plain::<IntervalYearMonthType>(of, |key| key as i32),
            HiveType::TimestampLocalZone => {
                let form = DataType::Timestamp(TimestampMicrosecondType::UNIT, Some("UTC".into()));
                scalars::<TimestampMicrosecondType>(array, hive_type, form, micros)
            }
            HiveType::Decimal { precision: precision @ ..=MAX_LONG_DIGITS, scale }
                if self == Self::Spark =>
            {
                let form = DataType::Decimal64(precision, scale as i8);
                scalars::<Decimal64Type>(array, hive_type, form, |key| key as i64)
            }
            HiveType::Decimal { precision, scale } => {
                let form = DataType::Decimal128(precision, scale as i8);
                scalars::<Decimal128Type>(array, hive_type, form, |key| key)
            }
            HiveType::String | HiveType::Varchar(_) | HiveType::Char(_) | HiveType::Binary => {
                self.bytes(array, hive_type)
            }
            HiveType::Array(_) | HiveType::Map(..) => self.entries(array, hive_type),
            HiveType::Struct(_) | HiveType::Union(_) => self.members(array, hive_type),
        }
    }

    fn bytes(self, array: &ArrayRef, hive_type: &HiveType) -> Result<ArrayRef> {
        let is_text = hive_type.is_text() && self == Self::Arrow;
        let wanted = if is_text { DataType::Utf8 } else { DataType::Binary };
        let dictionary = arrays::as_dictionary(array);
        let values = dictionary.map_or(array, |dictionary| dictionary.values());
        let is_plain = matches!(values.data_type(), DataType::Utf8 | DataType::Binary);
        if array.data_type() == &wanted
            || self == Self::Spark && is_plain && array.null_count() == array.logical_null_count()
        {
            return Ok(array.clone());
        }
        if array.logical_null_count() == array.len() {
            return Ok(new_null_array(&wanted, array.len()));
        }
        let (values, valid) = (ByteValues::of(values, hive_type)?, array.logical_nulls());
        let rows = (0..array.len()).map(|row| {
            let at = dictionary.map_or(row, |dictionary| dictionary.keys().value(row) as usize);
            valid.as_ref().is_none_or(|valid| valid.is_valid(row)).then(|| values.get(at))
        });
        if rows.clone().flatten().map(<[u8]>::len).sum::<usize>() > i32::MAX as usize / 3 {
            bail!("a batch holds more text than one Arrow array can");
        }
        let binary = BinaryArray::from_iter(rows.clone());
        if !is_text {
            return Ok(Arc::new(binary));
        }
        let mended = |_| rows.map(|value| value.map(String::from_utf8_lossy)).collect();
        Ok(Arc::new(StringArray::try_from_binary(binary).unwrap_or_else(mended)))
    }

    fn entries(self, array: &ArrayRef, hive_type: &HiveType) -> Result<ArrayRef> {
        let (no_offsets, no_parts) = (vec![0; array.len() + 1], [nulls(0), nulls(0)]);
        let (offsets, parts) = match array.data_type() {
            DataType::Null => (&no_offsets[..], &no_parts[..]),
            _ => arrays::entries(array, hive_type)?,
        };
        let (offsets, valid) = (OffsetBuffer::new(offsets.to_vec().into()), array.logical_nulls());
        let parts = parts.iter().zip(hive_type.children()).map(|(part, of)| self.convert(part, of));
        let items = match &parts.collect::<Result<Vec<_>>>()?[..] {
            [keys, values] if self == Self::Arrow => return map(offsets, keys, values, valid),
            [keys, values] => {
                let parts = vec![("key".into(), keys.clone()), ("value".into(), values.clone())];
                structure(parts, keys.len(), None)?
            }
            elements => elements[0].clone(),
        };
        let list = ListArray::try_new(field("item", &items), offsets, items, valid);
        Ok(Arc::new(list.map_err(Error::new)?))
    }

    fn members(self, array: &ArrayRef, hive_type: &HiveType) -> Result<ArrayRef> {
        let (absent, is_absent) = (nulls(array.len()), array.data_type() == &DataType::Null);
        let fields = struct_of(hive_type);
        let parts: Vec<ArrayRef> = match hive_type {
            _ if is_absent => vec![absent; fields.len()],
            HiveType::Union(variants) => {
                let (tags, parts) = arrays::union_parts(array, variants)?;
                let chosen = parts.iter().enumerate().map(|(tag, part)| {
                    let others = tags.iter().map(|&row| Some(row as usize != tag)).collect();
                    let part = self.convert(part, &variants[tag])?;
                    arrow_select::nullif::nullif(&part, &others).map_err(Error::new)
                });
                let tags = Arc::new(Int8Array::from(tags.to_vec())) as ArrayRef;
                let parts = [Ok(tags)].into_iter().chain(chosen).collect::<Result<Vec<_>>>()?;
                let named = fields.into_iter().map(|field| field.name).zip(parts).collect();
                return structure(named, array.len(), array.logical_nulls());
            }
            _ => (arrays::struct_fields(array, &fields)?.into_iter())
                .map(|part| part.unwrap_or(&absent).clone())
                .collect(),
        };
        let named = (fields.into_iter().zip(parts))
            .map(|(field, part)| Ok((field.name, self.convert(&part, &field.hive_type)?)));
        structure(named.collect::<Result<_>>()?, array.len(), array.logical_nulls())
    }
}

impl HiveType {
    /// The type that Spark shows for the arrays of [`Consumer::Spark`], in Spark's SQL.
    pub fn in_spark(&self) -> String {
        match self {
            Self::Varchar(_) | Self::Char(_) => "string".to_owned(),
            Self::Timestamp => "timestamp_ntz".to_owned(),
            Self::TimestampLocalZone => "timestamp_ltz".to_owned(),
            Self::IntervalYearMonth => "interval year to month".to_owned(),
            Self::IntervalDayTime => "interval day to second".to_owned(),
            Self::Array(element) => format!("array<{}>", element.in_spark()),
            Self::Map(key, value) => format!("map<{},{}>", key.in_spark(), value.in_spark()),
            Self::Struct(_) | Self::Union(_) => {
                let member = |field: crate::Field| {
                    format!("`{}`:{}", field.name.replace('`', "``"), field.hive_type.in_spark())
                };
                let members: Vec<_> = struct_of(self).into_iter().map(member).collect();
                format!("struct<{}>", members.join(","))
            }
            same => same.to_string(),
        }
    }
}

/// A union becomes its tag, then a field for each variant.
fn struct_of(hive_type: &HiveType) -> Vec<crate::Field> {
    if let HiveType::Struct(fields) = hive_type {
        return fields.clone();
    }
    let variants = hive_type.children().into_iter().enumerate();
    let variants = variants.map(|(tag, of)| crate::Field::new(format!("field{tag}"), of.clone()));
    [crate::Field::new("tag", HiveType::TinyInt)].into_iter().chain(variants).collect()
}

fn scalars<T: ArrowPrimitiveType>(
    array: &ArrayRef,
    hive_type: &HiveType,
    form: DataType,
    native: impl Fn(i128) -> T::Native + Copy,
) -> Result<ArrayRef> {
    let same_scale = match (array.data_type(), &form) {
        (DataType::Decimal64(_, ours), DataType::Decimal64(_, wanted))
        | (DataType::Decimal128(_, ours), DataType::Decimal128(_, wanted)) => ours == wanted,
        _ => true,
    };
    let typed = match array.as_primitive_opt::<T>().filter(|_| same_scale) {
        Some(same) => same.clone(),
        None => {
            PrimitiveArray::new(natives(array, hive_type, native)?.into(), array.logical_nulls())
        }
    };
    Ok(Arc::new(typed.with_data_type(form)))
}

/// A value for every slot, null ones included.
fn natives<N: Copy + Default>(
    array: &dyn Array,
    hive_type: &HiveType,
    native: impl Fn(i128) -> N + Copy,
) -> Result<Vec<N>> {
    struct Collect<'a, N, F>(&'a mut Vec<N>, F);
    impl<N, F: Fn(i128) -> N> KeySink for Collect<'_, N, F> {
        const SIGNED_ZERO: bool = true;

        fn take<I: Copy>(self, items: &[I], key: impl Fn(I) -> i128) {
            self.0.extend(items.iter().map(|&item| self.1(key(item))));
        }
    }
    let mut all = Vec::new();
    if array.logical_null_count() == array.len() {
        all.resize(array.len(), N::default());
    } else if let Some(dictionary) = arrays::as_dictionary(array) {
        let values = natives(dictionary.values(), hive_type, native)?;
        let ids = dictionary.keys().values().iter();
        all.extend(ids.map(|&id| values.get(id as usize).copied().unwrap_or_default()));
    } else {
        arrays::read_keys(array, hive_type, Collect(&mut all, native))?;
    }
    Ok(all)
}

fn micros(nanos: i128) -> i64 {
    // Dividing 128 bits is slow, and seldom needed.
    i64::try_from(nanos).map_or_else(|_| nanos.div_euclid(1000) as i64, |it| it.div_euclid(1000))
}

fn map(
    offsets: OffsetBuffer<i32>,
    keys: &ArrayRef,
    values: &ArrayRef,
    valid: Option<NullBuffer>,
) -> Result<ArrayRef> {
    if keys.logical_null_count() > 0 {
        bail!("a map has a null key, which Arrow does not allow");
    }
    let fields =
        vec![Field::new("key", keys.data_type().clone(), false).into(), field("value", values)];
    let entries = StructArray::try_new(fields.into(), vec![keys.clone(), values.clone()], None);
    let entries = entries.map_err(Error::new)?;
    let field = Field::new("entries", entries.data_type().clone(), false);
    Ok(Arc::new(
        MapArray::try_new(field.into(), offsets, entries, valid, false).map_err(Error::new)?,
    ))
}

/// A batch, or the members of a struct.
pub fn structure(
    members: Vec<(String, ArrayRef)>,
    rows: usize,
    valid: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let fields = members.iter().map(|(name, array)| field(name, array)).collect();
    let arrays = members.into_iter().map(|(_, array)| array).collect();
    Ok(Arc::new(StructArray::try_new_with_length(fields, arrays, valid, rows).map_err(Error::new)?))
}

fn field(name: &str, array: &ArrayRef) -> FieldRef {
    Field::new(name, array.data_type().clone(), true).into()
}

fn nulls(rows: usize) -> ArrayRef {
    Arc::new(NullArray::new(rows))
}
