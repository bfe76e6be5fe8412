//! Pearson's r for every pair of numeric columns, over the rows where both are finite.

use std::cmp::Ordering;

use arrow_array::ArrayRef;
use ndarray::{Array2, s};

use crate::arrays::collect_keys;
use crate::value::{difference, key_float};
use crate::{HiveType, Result};

/// Mergeable co-moments of every pair among some columns.
#[derive(Debug, Clone)]
pub struct Comoments {
    /// Whole numbers are measured from these, so that large ones keep their low digits.
    origins: Vec<Option<i128>>,
    /// In the order of [`pairs`].
    pairs: Vec<Pair>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Pair {
    rows: f64,
    means: [f64; 2],
    /// Sums of squared deviations, and of their products.
    squares: [f64; 2],
    products: f64,
}

/// Two columns by position, with the rows where both have a value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Correlation {
    pub left: usize,
    pub right: usize,
    pub rows: u64,
    /// `None` if either column is constant over those rows.
    pub r: Option<f64>,
}

fn pairs(columns: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..columns).flat_map(move |left| (left + 1..columns).map(move |right| [left, right]))
}

impl Comoments {
    pub fn new(columns: usize) -> Self {
        Self { origins: vec![None; columns], pairs: vec![Pair::default(); pairs(columns).count()] }
    }

    /// Takes one batch. Its sums for all pairs are two matrix products.
    pub fn add(&mut self, arrays: &[ArrayRef], types: &[&HiveType]) -> Result<()> {
        let (columns, rows) = (arrays.len(), arrays.first().map_or(0, |array| array.len()));
        // Each column's deviations, then their squares, then 1 where it has a value.
        let mut terms = Array2::zeros((3 * columns, rows));
        let values = arrays.iter().zip(types).zip(&mut self.origins);
        let values =
            values.map(|((array, hive_type), origin)| finite_values(array, hive_type, origin));
        let values = values.collect::<Result<Vec<_>>>()?;
        let centres: Vec<f64> = values
            .iter()
            .map(|values| {
                central(values.iter().copied().filter(|value| value.is_finite()), f64::total_cmp)
                    .unwrap_or(0.0)
            })
            .collect();
        for (at, (values, centre)) in values.iter().zip(&centres).enumerate() {
            for (row, value) in values.iter().enumerate().filter(|(_, value)| value.is_finite()) {
                terms[[at, row]] = value - centre;
                terms[[columns + at, row]] = (value - centre).powi(2);
                terms[[2 * columns + at, row]] = 1.0;
            }
        }
        let (deviations, present) =
            (terms.slice(s![..columns, ..]), terms.slice(s![2 * columns.., ..]));
        let (sums, products) = (terms.dot(&present.t()), deviations.dot(&deviations.t()));
        for (pair, [a, b]) in self.pairs.iter_mut().zip(pairs(columns)) {
            let rows = sums[[2 * columns + a, b]];
            let shifts = [sums[[a, b]] / rows, sums[[b, a]] / rows];
            let raw = [sums[[columns + a, b]], sums[[columns + b, a]]];
            let squares = [0, 1].map(|side| raw[side] - shifts[side] * shifts[side] * rows);
            // If the pair's rows lie far from a column's centre, the subtraction left mostly error.
            pair.merge(if (0..2).any(|side| squares[side] < raw[side] * 1e-4) {
                Pair::of_rows(&values[a], &values[b])
            } else {
                let means = [centres[a] + shifts[0], centres[b] + shifts[1]];
                Pair {
                    rows,
                    means,
                    squares,
                    products: products[[a, b]] - shifts[0] * shifts[1] * rows,
                }
            });
        }
        Ok(())
    }

    pub fn merge(&mut self, other: &Self) {
        let shift = |(ours, theirs): (&mut Option<i128>, &Option<i128>)| {
            theirs.map_or(0.0, |theirs| difference(theirs, *ours.get_or_insert(theirs)))
        };
        let shifts: Vec<f64> = self.origins.iter_mut().zip(&other.origins).map(shift).collect();
        for ((ours, theirs), [a, b]) in
            self.pairs.iter_mut().zip(&other.pairs).zip(pairs(shifts.len()))
        {
            ours.merge(Pair {
                means: [theirs.means[0] + shifts[a], theirs.means[1] + shifts[b]],
                ..*theirs
            });
        }
    }

    pub fn correlations(&self) -> impl Iterator<Item = Correlation> {
        self.pairs.iter().zip(pairs(self.origins.len())).map(|(pair, [left, right])| {
            let varies = |side: usize| {
                (pair.squares[side] / pair.rows).sqrt() > pair.means[side].abs() * 1e-14
            };
            let spread = pair.squares[0].sqrt() * pair.squares[1].sqrt();
            let r = (varies(0) && varies(1) && spread.is_finite())
                .then(|| (pair.products / spread).clamp(-1.0, 1.0));
            Correlation { left, right, rows: pair.rows as u64, r }
        })
    }
}

impl Pair {
    fn of_rows(left: &[f64], right: &[f64]) -> Self {
        let mut pair = Self::default();
        for (&x, &y) in left.iter().zip(right).filter(|(x, y)| x.is_finite() && y.is_finite()) {
            pair.merge(Self { rows: 1.0, means: [x, y], ..Self::default() });
        }
        pair
    }

    fn merge(&mut self, other: Self) {
        if other.rows == 0.0 {
            return;
        }
        let share = other.rows / (self.rows + other.rows);
        let gaps = [0, 1].map(|side| other.means[side] - self.means[side]);
        self.products += other.products + gaps[0] * self.rows * share * gaps[1];
        for (side, gap) in gaps.into_iter().enumerate() {
            self.squares[side] += other.squares[side] + gap * self.rows * share * gap;
            self.means[side] += gap * share;
        }
        self.rows += other.rows;
    }
}

/// NaN stands for null.
fn finite_values(
    array: &ArrayRef,
    hive_type: &HiveType,
    origin: &mut Option<i128>,
) -> Result<Vec<f64>> {
    let (nulls, keys) = (array.logical_nulls(), collect_keys(array, hive_type)?);
    let key =
        |row: usize| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then(|| keys[row]);
    if origin.is_none() && !hive_type.is_floating() {
        *origin = central((0..keys.len()).filter_map(key), i128::cmp);
    }
    let value = |key| {
        if hive_type.is_floating() { key_float(key) } else { difference(key, origin.unwrap_or(0)) }
    };
    Ok((0..keys.len()).map(|row| key(row).map_or(f64::NAN, value)).collect())
}

/// The median of the first values. Unlike the mean, a far outlier does not pull it away.
fn central<T: Copy>(values: impl Iterator<Item = T>, order: fn(&T, &T) -> Ordering) -> Option<T> {
    let mut sample: Vec<T> = values.take(63).collect();
    sample.sort_unstable_by(order);
    sample.get(sample.len() / 2).copied()
}
