//! From a column's streams to Arrow arrays.
//!
//! ORC stores nothing for a null, not even in the children of a null struct. So a reader first
//! finds the nulls, then decodes the values that exist and spreads them over the other slots.

mod decimal;
mod nested;
mod presence;
mod primitive;
mod text;
mod time;

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::types::{
    DurationMicrosecondType, Float32Type, Float64Type, Int8Type, Int32Type, Int64Type,
    TimestampMicrosecondType,
};
use arrow_array::{ArrayRef, ArrowPrimitiveType, NullArray, PrimitiveArray};
use arrow_buffer::{ArrowNativeType, NullBuffer, OffsetBuffer};
use combwise_core::{HiveType, Result, bail};
use orc_rust::proto::column_encoding::Kind as Encoding;
use orc_rust::proto::stream::Kind as StreamKind;

pub use self::presence::Presence;
use self::primitive::{Booleans, Integers, floats};
use super::index::Starts;
use super::kernels::{Kernels, with_best_kernels};
use super::runs::{Bits, Lane, Runs, Version};
use super::stream::Stream;
use super::stripe::Layout;
use super::tail::Tail;
use crate::OpenFile;

/// What a value is taken to weigh, apart from its text and its children.
const SLOT_BYTES: usize = 8;

/// A stripe being read.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub file: &'a OpenFile,
    pub tail: &'a Tail,
    pub layout: &'a Layout,
    /// `None` to read from the first row.
    pub starts: Option<&'a Starts>,
    /// Kept from one range of rows to the next, by type id.
    pub dictionaries: Option<&'a RefCell<HashMap<u32, ArrayRef>>>,
}

impl<'a> Source<'a> {
    pub fn new(file: &'a OpenFile, tail: &'a Tail, layout: &'a Layout) -> Self {
        Self { file, tail, layout, starts: None, dictionaries: None }
    }

    fn stream(self, id: u32, kind: StreamKind) -> Stream<'a> {
        let start = self.starts.and_then(|starts| starts.get(&(id, kind as i32)));
        Stream::new(self.file, self.layout.stream(id, kind), self.tail.compression)
            .starting_at(start.copied().unwrap_or_default())
    }
}

/// One type's share of a stripe.
#[derive(Clone, Copy)]
struct Column<'a> {
    source: Source<'a>,
    id: u32,
    encoding: Encoding,
    dictionary_size: usize,
}

impl<'a> Column<'a> {
    fn stream(self, kind: StreamKind) -> Stream<'a> {
        self.source.stream(self.id, kind)
    }

    fn signed<T: Lane>(self, kind: StreamKind) -> Runs<'a, T> {
        Runs::integers::<true>(self.stream(kind), self.version())
    }

    fn unsigned<T: Lane>(self, kind: StreamKind) -> Runs<'a, T> {
        Runs::integers::<false>(self.stream(kind), self.version())
    }

    fn version(self) -> Version {
        match self.encoding {
            Encoding::Direct | Encoding::Dictionary => Version::One,
            Encoding::DirectV2 | Encoding::DictionaryV2 => Version::Two,
        }
    }

    fn bytes(self) -> Runs<'a, i8> {
        Runs::bytes(self.stream(StreamKind::Data))
    }

    fn has_dictionary(self) -> bool {
        matches!(self.encoding, Encoding::Dictionary | Encoding::DictionaryV2)
    }
}

/// The slots of the array to build.
#[derive(Clone)]
struct Slots {
    rows: usize,
    nulls: Option<NullBuffer>,
}

impl Slots {
    fn value_count(&self) -> usize {
        self.rows - self.nulls.as_ref().map_or(0, NullBuffer::null_count)
    }

    /// One item for each slot: the values in order, and zero for a null.
    fn spread<T: ArrowNativeType>(&self, values: &[T]) -> Vec<T> {
        match &self.nulls {
            Some(nulls) => with_best_kernels!(|kernels| kernels.spread(values, nulls)),
            None => values.to_vec(),
        }
    }

    fn array<T: ArrowPrimitiveType>(self, values: &[T::Native]) -> PrimitiveArray<T> {
        PrimitiveArray::new(self.spread(values).into(), self.nulls)
    }

    /// As [`Self::array`], but without a copy if there are no nulls.
    fn array_from_vec<T: ArrowPrimitiveType>(self, values: Vec<T::Native>) -> PrimitiveArray<T> {
        match self.nulls {
            Some(_) => self.array(&values),
            None => PrimitiveArray::new(values.into(), None),
        }
    }
}

/// The values of a column, without its nulls.
trait Values {
    fn read(&mut self, slots: Slots) -> Result<ArrayRef>;

    /// Whether the text and children of the next `count` values stay within `bytes` an array.
    fn fits(&mut self, _count: usize, _bytes: usize) -> Result<bool> {
        Ok(true)
    }

    /// Whether [`Self::fits`] can ever say no.
    fn varies_in_size(&self) -> bool {
        false
    }
}

pub struct ColumnReader<'a> {
    presence: Presence<'a>,
    values: Box<dyn Values + 'a>,
}

impl<'a> ColumnReader<'a> {
    /// Takes the type's id from `next_id`, and moves that past the type's descendants.
    pub fn new(source: Source<'a>, hive_type: &HiveType, next_id: &mut u32) -> Result<Self> {
        let id = *next_id;
        *next_id += 1;
        if source.tail.encrypted.iter().any(|&root| root == id || root == 0) {
            bail!("it is encrypted, and only masked values can be read without its key");
        }
        let (encoding, dictionary_size) = source.layout.encoding(id)?;
        let column = Column { source, id, encoding, dictionary_size };
        if column.has_dictionary() && !hive_type.is_text() {
            bail!("damaged: a {hive_type} cannot have a dictionary");
        }
        let data = StreamKind::Data;
        let values: Box<dyn Values> = match hive_type {
            HiveType::Boolean => Box::new(Booleans(Bits::new(column.stream(data)))),
            HiveType::TinyInt => Box::new(Integers::<Int8Type>(column.bytes())),
            HiveType::SmallInt | HiveType::Int | HiveType::IntervalYearMonth => {
                Box::new(Integers::<Int32Type>(column.signed(data)))
            }
            HiveType::BigInt => Box::new(Integers::<Int64Type>(column.signed(data))),
            HiveType::Float => floats::<Float32Type, _>(column.stream(data), f32::from_le_bytes),
            HiveType::Double => floats::<Float64Type, _>(column.stream(data), f64::from_le_bytes),
            &HiveType::Decimal { precision, scale } => decimal::open(column, precision, scale),
            HiveType::String | HiveType::Varchar(_) | HiveType::Char(_) | HiveType::Binary => {
                text::open(column, hive_type)?
            }
            HiveType::Date => Box::new(time::Dates::new(column)),
            HiveType::IntervalDayTime => {
                Box::new(Integers::<DurationMicrosecondType>(column.signed(data)))
            }
            HiveType::Timestamp if source.tail.schema.integer_timestamps.contains(&id) => {
                Box::new(Integers::<TimestampMicrosecondType>(column.signed(data)))
            }
            HiveType::Timestamp => {
                Box::new(time::Timestamps::new(column, &source.layout.writer_zone)?)
            }
            HiveType::TimestampLocalZone => Box::new(time::Timestamps::new(column, "UTC")?),
            _ => nested::open(column, hive_type, next_id)?,
        };
        Ok(Self { presence: Presence::of(source, id), values })
    }

    /// Reads `rows` slots. Those that are null in `parent` are null here too.
    pub fn read(&mut self, rows: usize, parent: Option<&NullBuffer>) -> Result<ArrayRef> {
        let slots = Slots { rows, nulls: self.presence.read(rows, parent)? };
        if rows > 0 && slots.value_count() == 0 {
            return Ok(Arc::new(NullArray::new(rows)));
        }
        self.values.read(slots)
    }

    /// Whether the next `count` slots with a parent stay within `bytes` an array. Every length in
    /// the file passes through here before anything is allocated for it.
    pub fn fits(&mut self, count: usize, bytes: usize) -> Result<bool> {
        Ok(count <= bytes / SLOT_BYTES
            && (!self.values.varies_in_size()
                || self.values.fits(self.presence.count(count)?, bytes)?))
    }
}

/// The sum of some lengths. A damaged one counts as very long, not as negative.
fn total(lengths: &[i32]) -> usize {
    lengths.iter().map(|&length| length as u32 as usize).sum()
}

/// Where each slot's bytes or elements start, given the lengths of those that are not null.
fn offsets(slots: &Slots, lengths: &[i32]) -> Result<OffsetBuffer<i32>> {
    if total(lengths) > i32::MAX as usize {
        bail!("damaged: the lengths are too large");
    }
    let mut offsets = Vec::with_capacity(slots.rows + 1);
    let mut end = 0;
    offsets.push(end);
    offsets.extend(slots.spread(lengths).iter().map(|length| {
        end += length;
        end
    }));
    // SAFETY: the offsets start at zero and never fall, since no length is negative and their
    // total does not overflow.
    Ok(unsafe { OffsetBuffer::new_unchecked(offsets.into()) })
}

/// Unlike `Iterator::any` this does not stop early, so it is vectorized.
fn any<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> bool {
    with_best_kernels!(|_| values.iter().fold(false, |found, &value| found | test(value)))
}
