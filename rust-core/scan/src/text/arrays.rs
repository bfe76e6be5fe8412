//! From a column's text to its Arrow array.

use std::sync::Arc;

use arrow_array::types::{
    Date32Type, Decimal64Type, Decimal128Type, DecimalType, Float64Type, Int64Type,
    TimestampMicrosecondType,
};
use arrow_array::{ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray, StringArray};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer, OffsetBuffer};
use combwise_core::literal::{self, FixedPoint, Moment, Number, PlainNumber};
use combwise_core::{Error, HiveType, MAX_DECIMAL_PRECISION, Result, bail};

use super::{Span, excerpt};
use crate::DateOrder;

const SECONDS_PER_DAY: i64 = 86_400;
const POWERS_OF_TEN: [i128; MAX_DECIMAL_PRECISION as usize + 1] = {
    let mut powers = [1; MAX_DECIMAL_PRECISION as usize + 1];
    let mut power = 1;
    while power < powers.len() {
        powers[power] = powers[power - 1] * 10;
        power += 1;
    }
    powers
};

/// A column's type, and the conventions by which its text spells that type.
#[derive(Debug, Clone)]
pub struct Reading {
    pub hive_type: HiveType,
    pub(super) mark: u8,
    pub(super) order: DateOrder,
    pub(super) nanoseconds: bool,
}

impl Reading {
    pub fn of(hive_type: HiveType) -> Self {
        Self { hive_type, mark: b'.', order: DateOrder::DayFirst, nanoseconds: false }
    }

    /// The array of `values`, which were part of the evidence for this reading.
    pub fn array(&self, text: &[u8], values: impl Spans) -> Result<ArrayRef> {
        let column = Column { text, values };
        Ok(match self.hive_type {
            HiveType::Boolean => {
                let (values, nulls) =
                    column.parse(|_| None, |it| literal::boolean(literal::trim(it.of(text))))?;
                Arc::new(BooleanArray::new(values.into(), nulls))
            }
            HiveType::BigInt => Arc::new(self.small_numbers::<Int64Type>(column, 0)?),
            HiveType::Decimal { precision: precision @ ..=18, scale } => {
                decimals(self.small_numbers::<Decimal64Type>(column, scale)?, precision, scale)?
            }
            HiveType::Decimal { precision, scale } => {
                let (values, nulls) = column.parse(|_| None, |it| self.exact(text, it, scale))?;
                let numbers = PrimitiveArray::<Decimal128Type>::new(values.into(), nulls);
                decimals(numbers, precision, scale)?
            }
            HiveType::Double => Arc::new(column.primitive::<Float64Type>(|it| self.double(it))?),
            HiveType::Date => {
                Arc::new(column.primitive::<Date32Type>(|it| self.day(&Moment::parse(it)?))?)
            }
            HiveType::Timestamp | HiveType::TimestampLocalZone if self.nanoseconds => {
                let nanoseconds = column.primitive::<Decimal128Type>(|value| {
                    let (seconds, nanos) = self.instant(value)?;
                    Some(i128::from(seconds) * 1_000_000_000 + i128::from(nanos))
                })?;
                decimals(nanoseconds, MAX_DECIMAL_PRECISION, 9)?
            }
            HiveType::Timestamp | HiveType::TimestampLocalZone => {
                Arc::new(column.primitive::<TimestampMicrosecondType>(|value| {
                    let (seconds, nanos) = self.instant(value)?;
                    Some(seconds * 1_000_000 + i64::from(nanos / 1000))
                })?)
            }
            _ => Arc::new(column.strings()?),
        })
    }

    fn small_numbers<T: ArrowPrimitiveType<Native = i64>>(
        &self,
        column: Column<impl Spans>,
        scale: u8,
    ) -> Result<PrimitiveArray<T>> {
        let (text, fixed) = (column.text, FixedPoint::new(self.mark, scale));
        let quick = move |value: Span| Some(fixed.parse(value.window(text)?, value.len())?.0);
        let general = |value| self.exact(text, value, scale)?.try_into().ok();
        let (values, nulls) = column.parse(quick, general)?;
        Ok(PrimitiveArray::new(values.into(), nulls))
    }

    #[inline(always)]
    fn exact(&self, text: &[u8], value: Span, scale: u8) -> Option<i128> {
        let (unscaled, own_scale) = if let Some(bytes) = value.window(text)
            && let Some(number) = PlainNumber::measure(bytes, value.len(), self.mark)
            && let Some(unscaled) = number.unscaled()
        {
            (unscaled.into(), number.scale)
        } else {
            let number = Number::parse(literal::trim(value.of(text)), self.mark)?;
            (number.unscaled, number.scale.into())
        };
        Some(POWERS_OF_TEN[usize::from(scale).checked_sub(own_scale)?].wrapping_mul(unscaled))
    }

    fn double(&self, value: &[u8]) -> Option<f64> {
        let standard = || str::from_utf8(value).ok()?.parse().ok();
        let local = || Number::parse(value, self.mark).map(|number| number.to_f64());
        if self.mark == b'.' { standard().or_else(local) } else { local().or_else(standard) }
    }

    fn day(&self, moment: &Moment) -> Option<i32> {
        match self.order {
            DateOrder::DayFirst => moment.day_first,
            DateOrder::MonthFirst => moment.month_first,
        }
    }

    /// Seconds since 1970, and nanoseconds.
    fn instant(&self, value: &[u8]) -> Option<(i64, u32)> {
        let moment = Moment::parse(value)?;
        let time = moment.time.unwrap_or_default();
        Some((
            i64::from(self.day(&moment)?) * SECONDS_PER_DAY + i64::from(time.seconds),
            time.nanos,
        ))
    }
}

fn decimals<T: DecimalType>(
    array: PrimitiveArray<T>,
    precision: u8,
    scale: u8,
) -> Result<ArrayRef> {
    Ok(Arc::new(array.with_precision_and_scale(precision, scale as i8).map_err(Error::new)?))
}

/// The values of a column, row by row.
pub trait Spans: ExactSizeIterator<Item = Span> + Clone {}
impl<I: ExactSizeIterator<Item = Span> + Clone> Spans for I {}

struct Column<'a, I> {
    text: &'a [u8],
    values: I,
}

impl<I: Spans> Column<'_, I> {
    fn primitive<T: ArrowPrimitiveType>(
        self,
        parse: impl Fn(&[u8]) -> Option<T::Native>,
    ) -> Result<PrimitiveArray<T>> {
        let text = self.text;
        let (values, nulls) = self.parse(|_| None, |it| parse(literal::trim(it.of(text))))?;
        Ok(PrimitiveArray::new(values.into(), nulls))
    }

    /// Reads each value by `quick` if it can, else by `general`.
    fn parse<T: Default + Copy>(
        self,
        quick: impl Fn(Span) -> Option<T>,
        general: impl Fn(Span) -> Option<T>,
    ) -> Result<(Vec<T>, Option<NullBuffer>)> {
        let mut parsed = vec![T::default(); self.values.len()];
        let mut nulls = Nulls::new(parsed.len());
        for (row, value) in parse_quickly(self.values, &mut parsed, quick) {
            if value.is_empty() {
                nulls.set(row);
            } else if let Some(general) = general(value) {
                parsed[row] = general;
            } else {
                match literal::trim(value.of(self.text)) {
                    word if word.is_empty() || literal::is_missing_marker(word) => nulls.set(row),
                    other => bail!("changed while it was read: {} is new", excerpt(other)),
                }
            }
        }
        Ok((parsed, nulls.finish()))
    }

    fn strings(self) -> Result<StringArray> {
        const SHORT: usize = 32;
        let mut nulls = Nulls::new(self.values.len());
        let offsets = OffsetBuffer::from_lengths(self.values.clone().map(Span::len));
        let mut bytes = Vec::with_capacity(offsets[offsets.len() - 1] as usize + SHORT);
        for (row, value) in self.values.enumerate() {
            if value.is_empty() && value != Span::EMPTY_STRING {
                nulls.set(row);
            }
            match value.window::<SHORT>(self.text) {
                Some(window) if value.len() <= SHORT => {
                    let end = bytes.len() + value.len();
                    bytes.extend_from_slice(window);
                    bytes.truncate(end);
                }
                _ => bytes.extend_from_slice(value.of(self.text)),
            }
        }
        StringArray::try_new(offsets, bytes.into(), nulls.finish()).map_err(Error::new)
    }
}

/// Returns the rows that are left. Alone in a function, this loop keeps all it needs in registers.
#[inline(never)]
fn parse_quickly<T>(
    values: impl Spans,
    parsed: &mut [T],
    quick: impl Fn(Span) -> Option<T>,
) -> Vec<(usize, Span)> {
    let mut left = Vec::with_capacity(parsed.len());
    for (row, (slot, value)) in parsed.iter_mut().zip(values).enumerate() {
        match quick(value) {
            Some(quickly) => *slot = quickly,
            None => left.push((row, value)),
        }
    }
    left
}

/// A validity mask that costs nothing for the rows that are valid.
struct Nulls(BooleanBufferBuilder);

impl Nulls {
    fn new(rows: usize) -> Self {
        let mut valid = BooleanBufferBuilder::new(rows);
        valid.append_n(rows, true);
        Self(valid)
    }

    #[inline]
    fn set(&mut self, row: usize) {
        self.0.set_bit(row, false);
    }

    fn finish(mut self) -> Option<NullBuffer> {
        Some(NullBuffer::new(self.0.finish())).filter(|nulls| nulls.null_count() > 0)
    }
}
