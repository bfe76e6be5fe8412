//! Gathers the values of a batch into Arrow arrays.

use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef, BinaryArray, BooleanArray, Date32Array, Decimal128Array, Float32Array,
    Float64Array, Int8Array, Int32Array, Int64Array, ListArray, NullArray, StructArray,
};
use arrow_buffer::{Buffer, NullBuffer, NullBufferBuilder, OffsetBuffer};
use arrow_schema::{DataType, Field as ArrowField};
use combwise_core::{Context, Field, HiveType, NANOS_PER_SECOND, Result, field_names};

use super::decimals::Decimals;
use super::{Input, NULL, WIDE_DECIMAL};

pub struct Column<'a> {
    declared: &'a HiveType,
    nulls: NullBufferBuilder,
    values: Values<'a>,
}

enum Values<'a> {
    Ints(Vec<i32>),
    Longs(Vec<i64>),
    Nanos(Vec<i128>),
    Decimals(Decimals),
    Bytes {
        ends: Vec<i32>,
        data: Vec<u8>,
    },
    /// The one part of a list's entries, or the two of a map's.
    Entries {
        ends: Vec<i32>,
        parts: Vec<Column<'a>>,
    },
    Fields(Vec<Column<'a>>),
    Variants {
        tags: Vec<i8>,
        variants: Vec<Column<'a>>,
    },
}

impl<'a> Column<'a> {
    pub fn new(declared: &'a HiveType) -> Self {
        use HiveType as T;
        let values = match declared {
            T::Void | T::Boolean | T::TinyInt | T::SmallInt | T::Int | T::Float => {
                Values::Ints(Vec::new())
            }
            T::Date | T::IntervalYearMonth => Values::Ints(Vec::new()),
            T::BigInt | T::Double => Values::Longs(Vec::new()),
            T::Timestamp | T::TimestampLocalZone | T::IntervalDayTime => Values::Nanos(Vec::new()),
            T::Decimal { precision, scale } => Values::Decimals(Decimals::new(*precision, *scale)),
            T::String | T::Varchar(_) | T::Char(_) | T::Binary => {
                Values::Bytes { ends: vec![0], data: Vec::new() }
            }
            T::Array(element) => Values::Entries { ends: vec![0], parts: vec![Self::new(element)] },
            T::Map(key, value) => {
                Values::Entries { ends: vec![0], parts: vec![Self::new(key), Self::new(value)] }
            }
            T::Struct(fields) => {
                Values::Fields(fields.iter().map(|field| Self::new(&field.hive_type)).collect())
            }
            T::Union(variants) => Values::Variants {
                tags: Vec::new(),
                variants: variants.iter().map(Self::new).collect(),
            },
        };
        Self { declared, nulls: NullBufferBuilder::new(0), values }
    }

    pub fn len(&self) -> usize {
        self.nulls.len()
    }

    /// Appends the next value. Scalars are read in line, since a call for each would dominate.
    #[inline(always)]
    pub fn read(&mut self, input: &mut Input) -> Result<()> {
        let [marker] = input.take()?;
        if marker == NULL {
            self.push_null();
            return Ok(());
        }
        self.nulls.append_non_null();
        match &mut self.values {
            Values::Ints(values) => values.push(input.int()?),
            Values::Longs(values) => values.push(input.long()?),
            Values::Nanos(values) => {
                values
                    .push(i128::from(input.long()?) * NANOS_PER_SECOND + i128::from(input.int()?));
            }
            Values::Decimals(values) => {
                let [scale] = input.take()?;
                let unscaled = match marker {
                    WIDE_DECIMAL => i128::from_le_bytes(input.take()?),
                    _ => input.long()?.into(),
                };
                values.push(unscaled, scale)?;
            }
            Values::Bytes { ends, data } => {
                data.extend_from_slice(input.bytes()?);
                // A batch is a Java array, so no count within it overflows.
                ends.push(data.len() as i32);
            }
            _ => self.read_nested(input)?,
        }
        Ok(())
    }

    #[inline(never)]
    fn read_nested(&mut self, input: &mut Input) -> Result<()> {
        match &mut self.values {
            Values::Entries { ends, parts } => {
                for _ in 0..input.int()? {
                    parts.iter_mut().try_for_each(|part| part.read(input))?;
                }
                ends.push(parts[0].len() as i32);
            }
            Values::Fields(fields) => {
                for field in fields {
                    field.read(input)?;
                }
            }
            Values::Variants { tags, variants } => {
                let tag = input.int()?;
                tags.push(tag as i8);
                for (at, variant) in (0..).zip(variants) {
                    if at == tag { variant.read(input)? } else { variant.push_null() }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn push_null(&mut self) {
        self.nulls.append_null();
        match &mut self.values {
            Values::Ints(values) => values.push(0),
            Values::Longs(values) => values.push(0),
            Values::Nanos(values) => values.push(0),
            Values::Decimals(values) => values.push_zero(),
            Values::Bytes { ends, .. } | Values::Entries { ends, .. } => {
                ends.push(ends[ends.len() - 1])
            }
            Values::Fields(fields) => fields.iter_mut().for_each(Self::push_null),
            Values::Variants { tags, variants } => {
                tags.push(0);
                variants.iter_mut().for_each(Self::push_null);
            }
        }
    }

    /// The declared type, with its decimals as wide as their values needed.
    pub fn hive_type(&self) -> HiveType {
        let part = |column: &Self| Box::new(column.hive_type());
        match (&self.values, self.declared) {
            (Values::Decimals(values), _) => values.hive_type(),
            (Values::Entries { parts, .. }, HiveType::Map(..)) => {
                HiveType::Map(part(&parts[0]), part(&parts[1]))
            }
            (Values::Entries { parts, .. }, _) => HiveType::Array(part(&parts[0])),
            (Values::Fields(columns), HiveType::Struct(fields)) => HiveType::Struct(
                fields
                    .iter()
                    .zip(columns)
                    .map(|(field, column)| Field::new(&field.name, column.hive_type()))
                    .collect(),
            ),
            (Values::Variants { variants, .. }, _) => {
                HiveType::Union(variants.iter().map(Self::hive_type).collect())
            }
            (_, declared) => declared.clone(),
        }
    }

    pub fn finish(mut self) -> Result<ArrayRef> {
        use HiveType as T;
        let (rows, nulls) = (self.len(), self.nulls.finish());
        let finish_all =
            |columns: Vec<Self>| columns.into_iter().map(Self::finish).collect::<Result<Vec<_>>>();
        Ok(match (self.values, self.declared) {
            (_, T::Void) => Arc::new(NullArray::new(rows)),
            (Values::Ints(values), T::Boolean) => {
                Arc::new(BooleanArray::new(values.iter().map(|&value| value != 0).collect(), nulls))
            }
            (Values::Ints(bits), T::Float) => {
                Arc::new(Float32Array::new(Buffer::from_vec(bits).into(), nulls))
            }
            (Values::Ints(days), T::Date) => Arc::new(Date32Array::new(days.into(), nulls)),
            (Values::Ints(values), _) => Arc::new(Int32Array::new(values.into(), nulls)),
            (Values::Longs(bits), T::Double) => {
                Arc::new(Float64Array::new(Buffer::from_vec(bits).into(), nulls))
            }
            (Values::Longs(values), _) => Arc::new(Int64Array::new(values.into(), nulls)),
            (Values::Nanos(nanos), _) => Arc::new(
                Decimal128Array::new(nanos.into(), nulls)
                    .with_data_type(DataType::Decimal128(38, 9)),
            ),
            (Values::Decimals(values), _) => values.finish(nulls),
            (Values::Bytes { ends, data }, _) => {
                Arc::new(BinaryArray::new(OffsetBuffer::new(ends.into()), data.into(), nulls))
            }
            (Values::Entries { ends, parts }, declared) => {
                let (entries, mut parts) = (parts[0].len(), finish_all(parts)?);
                let items = match declared {
                    T::Map(..) => struct_of(["key", "value"], parts, entries, None)?,
                    _ => parts.remove(0),
                };
                let field = ArrowField::new_list_field(items.data_type().clone(), true);
                Arc::new(ListArray::new(field.into(), OffsetBuffer::new(ends.into()), items, nulls))
            }
            (Values::Fields(columns), declared) => {
                let names =
                    if let T::Struct(fields) = declared { field_names(fields) } else { Vec::new() };
                struct_of(names, finish_all(columns)?, rows, nulls)?
            }
            (Values::Variants { tags, variants }, _) => {
                let mut parts = finish_all(variants)?;
                parts.insert(0, Arc::new(Int8Array::from(tags)));
                struct_of((0..).map(|at: u32| at.to_string()), parts, rows, nulls)?
            }
        })
    }
}

fn struct_of(
    names: impl IntoIterator<Item = impl Into<String>>,
    parts: Vec<ArrayRef>,
    rows: usize,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let fields = parts.iter().zip(names);
    let fields = fields.map(|(part, name)| ArrowField::new(name, part.data_type().clone(), true));
    let array = StructArray::try_new_with_length(fields.collect(), parts, nulls, rows);
    Ok(Arc::new(array.context(|| "a batch is malformed")?))
}
