//! Decimals: a varint of digits and, in a second stream, a scale for each value. Most writers drop
//! trailing zeros, so that scale is often less than the column's.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::types::{Decimal64Type, Decimal128Type, DecimalType};
use arrow_schema::DECIMAL64_MAX_PRECISION;
use combwise_core::{Error, MAX_DECIMAL_PRECISION, Result};
use orc_rust::proto::stream::Kind as StreamKind;

use super::{Column, Slots, Values};
use crate::orc::kernels::{Kernels, wide_varint, with_best_kernels};
use crate::orc::runs::{Runs, Version};
use crate::orc::stream::Stream;

const POWERS_OF_TEN: [i128; MAX_DECIMAL_PRECISION as usize + 1] = {
    let mut powers = [1; _];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

pub fn open(column: Column<'_>, precision: u8, scale: u8) -> Box<dyn Values + '_> {
    let shape = Shape { precision, scale: scale as i8 };
    let digits = column.stream(StreamKind::Data);
    let scales = Runs::scales(column.stream(StreamKind::Secondary), column.version());
    if precision > DECIMAL64_MAX_PRECISION {
        Box::new(Wide { shape, digits, scales })
    } else if column.source.tail.decimals_as_integers {
        Box::new(Unscaled { shape, values: Runs::integers::<true>(digits, Version::Two) })
    } else {
        Box::new(Narrow { shape, digits, scales })
    }
}

#[derive(Clone, Copy)]
struct Shape {
    precision: u8,
    scale: i8,
}

impl Shape {
    fn array<T: DecimalType>(self, slots: Slots, values: Vec<T::Native>) -> ArrayRef {
        let data_type = T::TYPE_CONSTRUCTOR(self.precision, self.scale);
        Arc::new(slots.array_from_vec::<T>(values).with_data_type(data_type))
    }

    /// Brings digits to the column's scale, rounding half away from zero as Hive does.
    #[inline(always)]
    fn rescale(self, digits: i128, own_scale: i8) -> Result<i128> {
        let places = i32::from(self.scale) - i32::from(own_scale);
        let magnitude = places.unsigned_abs() as usize;
        match POWERS_OF_TEN.get(magnitude) {
            Some(&factor) if places >= 0 => {
                let limit = POWERS_OF_TEN[usize::from(MAX_DECIMAL_PRECISION) - magnitude];
                if digits.unsigned_abs() >= limit as u128 {
                    return Err(self.overflow());
                }
                Ok(digits * factor)
            }
            Some(&divisor) => Ok(digits / divisor + digits % divisor / (divisor / 2)),
            None if places < 0 || digits == 0 => Ok(0),
            None => Err(self.overflow()),
        }
    }

    #[cold]
    fn overflow(self) -> Error {
        Error::new(format!("a value is too large for decimal({},{})", self.precision, self.scale))
    }
}

/// Up to 18 digits.
struct Narrow<'a> {
    shape: Shape,
    digits: Stream<'a>,
    scales: Runs<'a, i8>,
}

impl Values for Narrow<'_> {
    fn read(&mut self, slots: Slots) -> Result<ArrayRef> {
        let (shape, scales) = (self.shape, &*self.scales.take(slots.value_count())?);
        let mut values = vec![0; scales.len()];
        let mut done = 0;
        while done < values.len() {
            let (window, output) = (self.digits.window()?, &mut values[done..]);
            let progress = with_best_kernels!(|kernels| kernels.varints(window, output))?;
            self.digits.consume(progress.bytes)?;
            done += progress.values;
        }
        // A negative scale counts as a high one here.
        let (lowest, highest) = (scales.iter())
            .fold((u8::MAX, 0), |(low, high), &own| (low.min(own as u8), high.max(own as u8)));
        if highest > shape.scale as u8 {
            for (value, &own) in values.iter_mut().zip(scales) {
                let rescaled = shape.rescale((*value).into(), own)?;
                *value = rescaled.try_into().map_err(|_| shape.overflow())?;
            }
        } else if lowest < shape.scale as u8 {
            with_best_kernels!(|kernels| kernels.raise_scales(&mut values, scales, shape.scale));
        }
        Ok(shape.array::<Decimal64Type>(slots, values))
    }
}

/// Up to 38 digits.
struct Wide<'a> {
    shape: Shape,
    digits: Stream<'a>,
    scales: Runs<'a, i8>,
}

impl Values for Wide<'_> {
    fn read(&mut self, slots: Slots) -> Result<ArrayRef> {
        let scales = self.scales.take(slots.value_count())?;
        let mut values = Vec::with_capacity(scales.len());
        while values.len() < scales.len() {
            let (window, mut position) = (self.digits.window()?, 0);
            while position < window.starts
                && let Some(&own_scale) = scales.get(values.len())
            {
                let (raw, size) = wide_varint(&window.bytes[position..])?;
                position += size;
                let digits = (raw >> 1) as i128 ^ -((raw & 1) as i128);
                values.push(self.shape.rescale(digits, own_scale)?);
            }
            self.digits.consume(position)?;
        }
        Ok(self.shape.array::<Decimal128Type>(slots, values))
    }
}

/// Up to 18 digits, stored as integers at the column's scale.
struct Unscaled<'a> {
    shape: Shape,
    values: Runs<'a, i64>,
}

impl Values for Unscaled<'_> {
    fn read(&mut self, slots: Slots) -> Result<ArrayRef> {
        let values = self.values.take(slots.value_count())?.to_vec();
        Ok(self.shape.array::<Decimal64Type>(slots, values))
    }
}
