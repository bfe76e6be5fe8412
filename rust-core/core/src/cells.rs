//! Prints a column's values one row at a time.

use std::borrow::Cow;

use arrow_array::{Array, ArrayRef};
use arrow_buffer::NullBuffer;
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::arrays::{self, ByteValues, span};
use crate::value::{spell_bytes, spell_key, write_key};
use crate::{HiveType, Result};

/// One batch of one column, ready to be spelled.
pub struct Cells<'a> {
    hive_type: &'a HiveType,
    nulls: Option<NullBuffer>,
    form: Form<'a>,
}

enum Form<'a> {
    Null,
    Keys(Vec<i128>),
    Bytes { values: ByteValues<'a>, ids: Option<&'a [i32]> },
    Entries { offsets: &'a [i32], parts: Vec<Cells<'a>> },
    Struct(Vec<(&'a str, Option<Cells<'a>>)>),
    Union { tags: &'a [i8], variants: Vec<Cells<'a>> },
}

impl<'a> Cells<'a> {
    pub fn new(array: &'a dyn Array, hive_type: &'a HiveType) -> Result<Self> {
        let nulls = array.logical_nulls();
        let form = match hive_type {
            _ if nulls.as_ref().map_or(0, NullBuffer::null_count) == array.len() => Form::Null,
            HiveType::Array(_) | HiveType::Map(..) => {
                let (offsets, parts) = arrays::entries(array, hive_type)?;
                Form::Entries { offsets, parts: Self::of_children(parts, hive_type)? }
            }
            HiveType::Struct(fields) => {
                let cells = fields.iter().zip(arrays::struct_fields(array, fields)?).map(
                    |(field, array)| {
                        let cells = array.map(|array| Self::new(array, &field.hive_type));
                        Ok((field.name.as_str(), cells.transpose()?))
                    },
                );
                Form::Struct(cells.collect::<Result<_>>()?)
            }
            HiveType::Union(variants) => {
                let (tags, parts) = arrays::union_parts(array, variants)?;
                Form::Union { tags, variants: Self::of_children(parts, hive_type)? }
            }
            _ if hive_type.is_bytes() => {
                let dictionary = arrays::as_dictionary(array);
                Form::Bytes {
                    values: ByteValues::of(dictionary.map_or(array, |d| d.values()), hive_type)?,
                    ids: dictionary.map(|d| &d.keys().values()[..]),
                }
            }
            _ => Form::Keys(arrays::collect_keys(array, hive_type)?),
        };
        Ok(Self { hive_type, nulls, form })
    }

    fn of_children(arrays: &'a [ArrayRef], parent: &'a HiveType) -> Result<Vec<Self>> {
        arrays.iter().zip(parent.children()).map(|(array, child)| Self::new(array, child)).collect()
    }

    /// The value as text, with nested values as JSON, or `None` for null. `buffer` is scratch.
    pub fn text<'b>(&'b self, row: usize, buffer: &'b mut String) -> Option<Cow<'b, str>> {
        match &self.form {
            _ if self.is_null(row) => None,
            Form::Keys(keys) => {
                buffer.clear();
                write_key(buffer, self.hive_type, keys[row]);
                Some(Cow::Borrowed(buffer))
            }
            Form::Bytes { values, ids } => {
                let at = ids.map_or(row, |ids| ids[row] as usize);
                Some(spell_bytes(self.hive_type, values.get(at)))
            }
            _ => serde_json::to_string(&self.json(row)).ok().map(Cow::Owned),
        }
    }

    /// The value for a JSON writer. Scalars are strings, so that no reader rounds them.
    pub fn json(&self, row: usize) -> impl Serialize {
        Cell { cells: self, row }
    }

    fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }
}

struct Cell<'a> {
    cells: &'a Cells<'a>,
    row: usize,
}

impl Serialize for Cell<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self { cells, row } = *self;
        match &cells.form {
            _ if cells.is_null(row) => out.serialize_none(),
            Form::Null => out.serialize_none(),
            Form::Keys(keys) => out.serialize_str(&spell_key(cells.hive_type, keys[row])),
            Form::Bytes { .. } => cells.text(row, &mut String::new()).serialize(out),
            Form::Entries { offsets, parts } => match &parts[..] {
                [keys, values] => out.collect_map(span(offsets, row).map(|at| {
                    let key = keys.text(at, &mut String::new()).map(Cow::into_owned);
                    (key.unwrap_or_else(|| "null".to_owned()), Cell { cells: values, row: at })
                })),
                _ => {
                    out.collect_seq(span(offsets, row).map(|at| Cell { cells: &parts[0], row: at }))
                }
            },
            Form::Struct(fields) => out.collect_map(
                fields
                    .iter()
                    .map(|(name, cells)| (name, cells.as_ref().map(|cells| Cell { cells, row }))),
            ),
            Form::Union { tags, variants } => {
                let value = variants.get(tags[row] as usize).map(|cells| Cell { cells, row });
                let mut object = out.serialize_map(Some(2))?;
                object.serialize_entry("tag", &tags[row])?;
                object.serialize_entry("value", &value)?;
                object.end()
            }
        }
    }
}
