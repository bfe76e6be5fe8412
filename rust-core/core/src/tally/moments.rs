//! Mean and standard deviation, without overflow or cancellation.

use arrow_buffer::i256;
use serde::{Deserialize, Serialize};

use super::{Key, rows};
use crate::value::{difference, key_float};

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Moments {
    pub rows: u64,
    /// The mean is `origin + offset`. A whole origin keeps the digits that a double would drop.
    origin: i128,
    offset: f64,
    /// The sum of squared deviations, each measured in `unit`s.
    squares: f64,
    /// A power of two, so that scaling is exact, chosen to keep the squares in range.
    unit: f64,
}

impl Moments {
    pub fn of_integers<K: Key>(run: &[(K, u64)]) -> Self {
        let rows = rows(run);
        if rows == 0 {
            return Self::default();
        }
        let sum = if size_of::<K>() <= size_of::<i64>() {
            i256::from_i128(run.iter().map(|&(key, count)| key.into() * i128::from(count)).sum())
        } else {
            let product = |&(key, count): &(K, u64)| {
                i256::from_i128(key.into()) * i256::from_i128(count.into())
            };
            run.iter().map(product).fold(i256::ZERO, |sum, product| sum + product)
        };
        let divisor = i256::from_i128(rows.into());
        let origin = (sum / divisor).as_i128();
        let offset = (sum % divisor).as_i128() as f64 / rows as f64;
        let squares = sum_of(run, |key| (difference(key, origin) - offset).powi(2));
        Self { rows, origin, offset, squares, unit: 1.0 }
    }

    /// `run` holds finite values only.
    pub fn of_floats<K: Key>(run: &[(K, u64)]) -> Self {
        let (Some(low), Some(high)) = (run.first(), run.last()) else { return Self::default() };
        let (low, high) = (key_float(low.0.into()), key_float(high.0.into()));
        let scale = match low.abs().max(high.abs()) {
            1e140.. => 2_f64.powi(-600),
            ..1e-140 => 2_f64.powi(600),
            _ => 1.0,
        };
        let rows = rows(run);
        let rough_mean = sum_of(run, |key| key_float(key) * scale) / rows as f64;
        let mean =
            rough_mean + sum_of(run, |key| key_float(key) * scale - rough_mean) / rows as f64;
        let squares = sum_of(run, |key| (key_float(key) * scale - mean).powi(2));
        Self { rows, origin: 0, offset: mean / scale, squares, unit: 1.0 / scale }
    }

    pub fn merge(&mut self, other: &Self) {
        if self.rows == 0 || other.rows == 0 {
            *self = if self.rows == 0 { *other } else { *self };
            return;
        }
        let rows = self.rows + other.rows;
        let (ours, theirs) = (self.rows as f64 / rows as f64, other.rows as f64 / rows as f64);
        let their_offset = difference(other.origin, self.origin) + other.offset;
        let unit = self.unit.max(other.unit);
        let gap = their_offset / unit - self.offset / unit;
        let rescaled = |side: &Self| side.squares * (side.unit / unit).powi(2);
        self.squares = rescaled(self) + rescaled(other) + gap * gap * self.rows as f64 * theirs;
        self.unit = unit;
        self.offset = self.offset * ours + their_offset * theirs;
        self.rows = rows;
    }

    pub fn mean(&self) -> Option<f64> {
        (self.rows > 0).then_some(self.origin as f64 + self.offset)
    }

    /// The sample's standard deviation.
    pub fn stddev(&self) -> Option<f64> {
        (self.rows > 1).then(|| (self.squares / (self.rows - 1) as f64).sqrt() * self.unit)
    }
}

/// Sums in blocks, which keeps the rounding error of long runs small.
fn sum_of<K: Key>(run: &[(K, u64)], term: impl Fn(i128) -> f64) -> f64 {
    let weighted = |&(key, count): &(K, u64)| term(key.into()) * count as i64 as f64;
    run.chunks(1024).map(|block| block.iter().map(weighted).sum::<f64>()).sum()
}
