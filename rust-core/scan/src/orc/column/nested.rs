//! Structs, lists, maps and unions.

use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::{Array, ArrayRef, ListArray, StructArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::Field;
use combwise_core::{Context, HiveType, Result, bail};
use orc_rust::proto::stream::Kind as StreamKind;

use super::{Column, ColumnReader, Presence, Slots, Values, any, offsets, total};
use crate::orc::runs::Runs;

pub fn open<'a>(
    column: Column<'a>,
    hive_type: &HiveType,
    next_id: &mut u32,
) -> Result<Box<dyn Values + 'a>> {
    let mut child = |hive_type| ColumnReader::new(column.source, hive_type, next_id);
    let list =
        |elements| Box::new(Lists { lengths: column.unsigned(StreamKind::Length), elements });
    Ok(match hive_type {
        HiveType::Array(element) => list(child(element)?),
        HiveType::Map(key, value) => {
            let fields = vec![("key".into(), child(key)?), ("value".into(), child(value)?)];
            list(ColumnReader { presence: Presence::all(), values: Box::new(Structs { fields }) })
        }
        HiveType::Struct(fields) => {
            let fields = fields.iter().map(|field| {
                let reader = child(&field.hive_type).context(|| place_of(&field.name))?;
                Ok((field.name.clone(), reader))
            });
            Box::new(Structs { fields: fields.collect::<Result<_>>()? })
        }
        HiveType::Union(variants) => {
            let variants = variants.iter().map(child).collect::<Result<_>>()?;
            Box::new(Unions { tags: column.bytes(), variants })
        }
        other => bail!("ORC has no type {other}"),
    })
}

struct Lists<'a> {
    lengths: Runs<'a, i32>,
    elements: ColumnReader<'a>,
}

impl Values for Lists<'_> {
    fn read(&mut self, slots: Slots) -> Result<ArrayRef> {
        let lengths = self.lengths.take(slots.value_count())?;
        let offsets = offsets(&slots, lengths)?;
        let elements = self.elements.read(total(lengths), None)?;
        let field = Arc::new(Field::new_list_field(elements.data_type().clone(), true));
        Ok(Arc::new(ListArray::new(field, offsets, elements, slots.nulls)))
    }

    fn fits(&mut self, count: usize, bytes: usize) -> Result<bool> {
        self.elements.fits(total(self.lengths.peek(count)?), bytes)
    }

    fn varies_in_size(&self) -> bool {
        true
    }
}

struct Structs<'a> {
    fields: Vec<(String, ColumnReader<'a>)>,
}

impl Values for Structs<'_> {
    fn read(&mut self, slots: Slots) -> Result<ArrayRef> {
        let fields = self.fields.iter_mut().map(|(name, reader)| {
            let array = reader.read(slots.rows, slots.nulls.as_ref()).context(|| place_of(name))?;
            Ok((name.clone(), array))
        });
        struct_array(fields.collect::<Result<_>>()?, slots)
    }

    fn fits(&mut self, count: usize, bytes: usize) -> Result<bool> {
        for (name, reader) in &mut self.fields {
            if !reader.fits(count, bytes).context(|| place_of(name))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn varies_in_size(&self) -> bool {
        true
    }
}

struct Unions<'a> {
    tags: Runs<'a, i8>,
    variants: Vec<ColumnReader<'a>>,
}

impl Values for Unions<'_> {
    fn read(&mut self, slots: Slots) -> Result<ArrayRef> {
        let (tags, variant_count) = (self.tags.take(slots.value_count())?, self.variants.len());
        if any(tags, |tag| usize::from(tag as u8) >= variant_count) {
            bail!("damaged: a union's tag selects no type");
        }
        let tags = slots.clone().array::<Int8Type>(tags);
        let mut fields = vec![("tag".to_owned(), Arc::new(tags.clone()) as ArrayRef)];
        for (tag, reader) in self.variants.iter_mut().enumerate() {
            let selected = BooleanBuffer::collect_bool(slots.rows, |row| {
                tags.values()[row] as usize == tag && tags.is_valid(row)
            });
            let array = reader.read(slots.rows, Some(&NullBuffer::new(selected)))?;
            fields.push((format!("field{tag}"), array));
        }
        struct_array(fields, slots)
    }

    fn fits(&mut self, count: usize, bytes: usize) -> Result<bool> {
        let tags = self.tags.peek(count)?;
        for (tag, reader) in self.variants.iter_mut().enumerate() {
            if !reader.fits(tags.iter().filter(|&&own| own as usize == tag).count(), bytes)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn varies_in_size(&self) -> bool {
        true
    }
}

fn struct_array(children: Vec<(String, ArrayRef)>, slots: Slots) -> Result<ArrayRef> {
    let (fields, arrays): (Vec<_>, Vec<_>) = (children.into_iter())
        .map(|(name, array)| (Field::new(name, array.data_type().clone(), true), array))
        .unzip();
    let array = StructArray::try_new_with_length(fields.into(), arrays, slots.nulls, slots.rows);
    Ok(Arc::new(array.context(|| "a struct")?))
}

fn place_of(field: &str) -> String {
    format!("field {field}")
}
