//! Booleans, integers and floating-point numbers.

use std::marker::PhantomData;
use std::sync::Arc;

use arrow_array::{ArrayRef, ArrowPrimitiveType, BooleanArray};
use combwise_core::Result;

use super::presence::spread_bits;
use super::{Slots, Values};
use crate::orc::BATCH_ROWS;
use crate::orc::runs::{Bits, Lane, Runs};
use crate::orc::stream::Stream;

pub struct Booleans<'a>(pub Bits<'a>);

impl Values for Booleans<'_> {
    fn read(&mut self, slots: Slots) -> Result<ArrayRef> {
        let values = spread_bits(self.0.take(slots.value_count())?, slots.nulls.as_ref());
        Ok(Arc::new(BooleanArray::new(values, slots.nulls)))
    }
}

pub struct Integers<'a, T: ArrowPrimitiveType>(pub Runs<'a, T::Native>);

impl<T: ArrowPrimitiveType<Native: Lane>> Values for Integers<'_, T> {
    fn read(&mut self, slots: Slots) -> Result<ArrayRef> {
        let values = self.0.take(slots.value_count())?;
        Ok(Arc::new(slots.array::<T>(values)))
    }
}

/// Reads the values of `T`, which are stored as they are, in `SIZE` bytes each.
pub fn floats<'a, T: ArrowPrimitiveType, const SIZE: usize>(
    stream: Stream<'a>,
    from_bytes: impl Fn([u8; SIZE]) -> T::Native + 'a,
) -> Box<dyn Values + 'a> {
    Box::new(Floats { stream, from_bytes, kind: PhantomData::<T> })
}

struct Floats<'a, T, F, const SIZE: usize> {
    stream: Stream<'a>,
    from_bytes: F,
    kind: PhantomData<T>,
}

impl<T, F, const SIZE: usize> Values for Floats<'_, T, F, SIZE>
where
    T: ArrowPrimitiveType,
    F: Fn([u8; SIZE]) -> T::Native,
{
    fn read(&mut self, slots: Slots) -> Result<ArrayRef> {
        let mut values = Vec::with_capacity(slots.value_count().min(BATCH_ROWS));
        self.stream.read_items(slots.value_count(), |items| {
            values.extend(items.iter().map(|&bytes| (self.from_bytes)(bytes)));
        })?;
        Ok(Arc::new(slots.array_from_vec::<T>(values)))
    }
}
