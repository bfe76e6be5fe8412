//! From JSON values to Arrow arrays.

use std::sync::Arc;

use arrow_array::{ArrayRef, ListArray, NullArray, StructArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::Field as ArrowField;
use combwise_core::{Context, Error, Field, HiveType, Result, bail};
use memchr::memchr;

use super::split;
use crate::text::{Block, Reading, Span};

/// One record can hold any number of objects, each padded with a null for every key that it lacks.
const MAX_PADDED_VALUES: usize = 1 << 26;

/// How to read the values at one place in the records.
#[derive(Debug)]
pub enum Plan {
    Scalar(Reading),
    Array(Box<Plan>),
    Struct(Vec<(String, Plan)>),
}

pub fn fields(plans: &[(String, Plan)]) -> Vec<Field> {
    plans.iter().map(|(name, plan)| Field::new(name, plan.hive_type())).collect()
}

/// An array for each of the `wanted` fields of `objects`.
pub fn field_arrays<'a>(
    block: &mut Block,
    objects: &[Span],
    wanted: impl Iterator<Item = &'a (String, Plan)>,
) -> Result<Vec<ArrayRef>> {
    let mut members = split::members(block, objects)?;
    if members.len() * objects.len() > MAX_PADDED_VALUES {
        bail!(
            "{} objects with {} different keys are too many at once",
            objects.len(),
            members.len()
        );
    }
    let array = |(name, plan): &(String, Plan)| {
        let Some(member) = members.get_mut(name) else {
            return Ok(Arc::new(NullArray::new(objects.len())) as ArrayRef);
        };
        let mut values = std::mem::take(&mut member.values);
        if values.len() < objects.len() {
            let sparse = std::mem::replace(&mut values, vec![Span::NULL; objects.len()]);
            member.owners.iter().zip(sparse).for_each(|(&at, value)| values[at as usize] = value);
        }
        plan.array(block, values).context(|| format!("column {name}"))
    };
    wanted.map(array).collect()
}

impl Plan {
    /// How many arrays of scalars it makes.
    pub fn leaves(&self) -> usize {
        match self {
            Self::Scalar(_) => 1,
            Self::Array(elements) => elements.leaves(),
            Self::Struct(plans) => plans.iter().map(|(_, plan)| plan.leaves()).sum(),
        }
    }

    fn hive_type(&self) -> HiveType {
        match self {
            Self::Scalar(reading) => reading.hive_type.clone(),
            Self::Array(elements) => HiveType::Array(Box::new(elements.hive_type())),
            Self::Struct(plans) => HiveType::Struct(fields(plans)),
        }
    }

    fn array(&self, block: &mut Block, mut values: Vec<Span>) -> Result<ArrayRef> {
        for value in &mut values {
            match value.of(&block.text).first() {
                Some(b'n') => *value = Span::NULL,
                Some(b'"') => *value = unquote(&mut block.text, *value),
                _ => {}
            }
        }
        let nulls = || Some(NullBuffer::from_iter(values.iter().map(|value| !value.is_empty())));
        let field =
            |name: &str, array: &ArrayRef| ArrowField::new(name, array.data_type().clone(), true);
        Ok(match self {
            Self::Scalar(reading) => reading.array(&block.text, values.iter().copied())?,
            Self::Array(plan) => {
                let (mut elements, mut offsets) = (Vec::new(), vec![0]);
                for &array in &values {
                    if !array.is_empty() {
                        split::push_elements(block, array, &mut elements)?;
                    }
                    offsets.push(elements.len() as i32);
                }
                let (elements, offsets) =
                    (plan.array(block, elements)?, OffsetBuffer::new(offsets.into()));
                let list =
                    ListArray::try_new(field("item", &elements).into(), offsets, elements, nulls());
                Arc::new(list.map_err(Error::new)?)
            }
            Self::Struct(plans) => {
                let arrays = field_arrays(block, &values, plans.iter())?;
                let fields = plans.iter().zip(&arrays).map(|((name, _), array)| field(name, array));
                Arc::new(
                    StructArray::try_new(fields.collect(), arrays, nulls()).map_err(Error::new)?,
                )
            }
        })
    }
}

/// The content of a JSON string, unescaped in place. One with half a surrogate pair has no UTF-8
/// form, and keeps its escapes.
#[inline]
fn unquote(text: &mut [u8], string: Span) -> Span {
    let (start, end) = (string.start as usize + 1, string.end as usize - 1);
    if start == end {
        return Span::EMPTY_STRING;
    }
    if memchr(b'\\', &text[start..end]).is_some()
        && let Ok(unescaped) = serde_json::from_slice::<String>(string.of(text))
    {
        text[start..][..unescaped.len()].copy_from_slice(unescaped.as_bytes());
        return Span::new(start, start + unescaped.len());
    }
    Span::new(start, end)
}
