//! Collects decimals that each come with their own scale.

use std::sync::Arc;

use arrow_array::{ArrayRef, Decimal64Array, Decimal128Array};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;
use combwise_core::{HiveType, MAX_DECIMAL_PRECISION, Result, bail};

const LONG_DIGITS: u8 = 18;

const POWERS_OF_TEN: [i128; MAX_DECIMAL_PRECISION as usize + 1] = {
    let mut powers = [1; _];
    let mut at = 1;
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};

/// The type widens until the values fit, because Spark 3.5 does not pass a decimal's type.
pub struct Decimals {
    values: Vec<i128>,
    precision: u8,
    scale: u8,
}

impl Decimals {
    pub fn new(precision: u8, scale: u8) -> Self {
        Self { values: Vec::new(), precision, scale }
    }

    #[inline]
    pub fn push(&mut self, unscaled: i128, scale: u8) -> Result<()> {
        while scale > self.scale {
            self.add_decimal_place()?;
        }
        let shift = self.scale - scale;
        while unscaled.unsigned_abs() >= power(self.precision - shift).unsigned_abs() {
            self.add_digit()?;
        }
        self.values.push(unscaled * power(shift));
        Ok(())
    }

    pub fn push_zero(&mut self) {
        self.values.push(0);
    }

    #[cold]
    fn add_decimal_place(&mut self) -> Result<()> {
        self.add_digit()?;
        self.scale += 1;
        self.values.iter_mut().for_each(|value| *value *= 10);
        Ok(())
    }

    #[cold]
    fn add_digit(&mut self) -> Result<()> {
        if self.precision == MAX_DECIMAL_PRECISION {
            bail!("no decimal of {MAX_DECIMAL_PRECISION} digits holds all the values");
        }
        self.precision += 1;
        Ok(())
    }

    pub fn hive_type(&self) -> HiveType {
        HiveType::Decimal { precision: self.precision, scale: self.scale }
    }

    pub fn finish(self, nulls: Option<NullBuffer>) -> ArrayRef {
        let (precision, scale) = (self.precision, self.scale.cast_signed());
        if precision <= LONG_DIGITS {
            let values = self.values.iter().map(|&value| value as i64).collect();
            let data_type = DataType::Decimal64(precision, scale);
            Arc::new(Decimal64Array::new(values, nulls).with_data_type(data_type))
        } else {
            let data_type = DataType::Decimal128(precision, scale);
            Arc::new(Decimal128Array::new(self.values.into(), nulls).with_data_type(data_type))
        }
    }
}

fn power(exponent: u8) -> i128 {
    POWERS_OF_TEN[usize::from(exponent)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_type_widens_until_the_values_fit() {
        let mut decimals = Decimals::new(1, 0);
        decimals.push(-120, 0).unwrap();
        decimals.push(5, 2).unwrap();
        assert_eq!(decimals.hive_type().to_string(), "decimal(5,2)");
        assert_eq!(decimals.values, [-12000, 5]);
        assert!(decimals.push(power(37), 0).is_err());
    }
}
