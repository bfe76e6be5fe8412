//! Quantiles and histograms of ascending, weighted keys: exact counts or a sketch's sample.

use super::{Bin, Quantile};
use crate::HiveType;
use crate::tally::{Key, rows};
use crate::value::{NANOS_PER_DAY, NANOS_PER_SECOND, float_key, key_float, spell_key};

const PERCENTILES: [u8; 7] = [1, 5, 25, 50, 75, 95, 99];
/// A range is cut into at most this many steps. Rounding the first edge down may add one bin.
const MAX_STEPS: u32 = 20;
const ROUND_DIGITS: [u32; 3] = [1, 2, 5];

pub(super) fn quantiles<K: Key>(run: &[(K, u64)], hive_type: &HiveType) -> Vec<Quantile> {
    let total = u128::from(rows(run));
    let (mut position, mut below) = (0, 0);
    let quantile = |percent: u8| {
        let wanted = (total * u128::from(percent)).div_ceil(100) as u64;
        while below + run.get(position)?.1 < wanted {
            below += run[position].1;
            position += 1;
        }
        Some(Quantile {
            rank: f64::from(percent) / 100.0,
            value: spell_key(hive_type, run[position].0.into()),
        })
    };
    PERCENTILES.into_iter().filter_map(quantile).collect()
}

/// Bins of one round width, except that the first starts at `low` and the last ends at `high`.
pub(super) fn histogram<K: Key>(
    mut run: &[(K, u64)],
    (low, high): (i128, i128),
    hive_type: &HiveType,
) -> Vec<Bin> {
    let mut edges = if hive_type.is_floating() {
        float_edges(low, high, hive_type)
    } else {
        whole_edges(low, high, hive_type)
    };
    edges.retain(|&edge| low < edge && edge <= high);
    edges.dedup();
    let mut start = low;
    let bin = |end: Option<i128>| {
        let inside;
        (inside, run) =
            run.split_at(run.partition_point(|entry| end.is_none_or(|end| entry.0.into() < end)));
        let (low, high) = (start, end.unwrap_or(high));
        start = high;
        Bin {
            low: spell_key(hive_type, low),
            high: spell_key(hive_type, high),
            count: rows(inside),
        }
    };
    edges.into_iter().map(Some).chain([None]).map(bin).collect()
}

fn whole_edges(low: i128, high: i128, hive_type: &HiveType) -> Vec<i128> {
    let least_width = (high.abs_diff(low) / u128::from(MAX_STEPS)) as i128 + 1;
    let counts_nanos = hive_type.scale() > 0 && !hive_type.is_numeric();
    let clock_units = [NANOS_PER_DAY, 3600 * NANOS_PER_SECOND, 60 * NANOS_PER_SECOND];
    let unit =
        clock_units.into_iter().find(|&unit| counts_nanos && unit / 2 < least_width).unwrap_or(1);
    let powers = std::iter::successors(Some(unit), |power| power.checked_mul(10));
    let mut widths =
        powers.flat_map(|power| ROUND_DIGITS.map(|digit| power.saturating_mul(digit.into())));
    let width = widths.find(|&width| width >= least_width).unwrap_or(least_width);
    // Counting from the least integer puts ids from 1 to 100 in equal bins, with no stub for 100.
    let first =
        if hive_type.scale() == 0 { low } else { low.saturating_sub(low.rem_euclid(width)) };
    std::iter::successors(first.checked_add(width), |edge| edge.checked_add(width))
        .take(MAX_STEPS as usize)
        .collect()
}

fn float_edges(low: i128, high: i128, hive_type: &HiveType) -> Vec<i128> {
    let (low, high) = (key_float(low), key_float(high));
    let least_width = high / f64::from(MAX_STEPS) - low / f64::from(MAX_STEPS);
    if !least_width.is_normal() {
        return Vec::new();
    }
    let exponent = least_width.log10().floor() as i32;
    let power = 10_f64.powi(exponent);
    let digit = ROUND_DIGITS
        .into_iter()
        .find(|&digit| f64::from(digit) * power >= least_width)
        .unwrap_or(10);
    let first = (low / (f64::from(digit) * power)).floor() as i64;
    // Parsed from decimal text, so that an edge is 0.3 and not 0.30000000000000004.
    let edge = |step: u32| {
        let digits = (i128::from(first) + i128::from(step)) * i128::from(digit);
        let edge: f64 = format!("{digits}e{exponent}").parse().ok()?;
        Some(
            float_key(
                if *hive_type == HiveType::Float { (edge as f32).into() } else { edge } + 0.0,
            )
            .into(),
        )
    };
    (1..=MAX_STEPS).filter_map(edge).collect()
}
