//! How far two columns hold the same values.

mod ids;
mod rows;
mod set;

use serde::Serialize;

pub(crate) use ids::of_text as id_of_text;
pub use rows::{row_hashes, row_ids};
pub(crate) use set::Sample;
pub use set::ValueSet;

/// Nulls are left out. Every share runs from 0 to 1, and is 0 if there is nothing to divide by.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Overlap {
    /// Whether every figure is exact. If not, `bounds` says how far they may be off.
    pub exact: bool,
    /// Shared values over the values of either.
    pub jaccard: f64,
    /// Twice the shared values over the sum of both distinct counts.
    pub dice: f64,
    /// The share of the left rows whose value occurs on the right.
    pub left_in_right: f64,
    pub right_in_left: f64,
    pub shared: u64,
    pub left_distinct: u64,
    pub right_distinct: u64,
    pub bounds: Option<OverlapBounds>,
}

/// At about 95% confidence.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct OverlapBounds {
    pub jaccard: Interval,
    pub dice: Interval,
    pub left_in_right: Interval,
    pub right_in_left: Interval,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// The values that two samples share, and their rows on each side.
#[derive(Default)]
struct Shared {
    values: u64,
    left_rows: u64,
    right_rows: u64,
}

impl Overlap {
    pub fn between(left: &ValueSet, right: &ValueSet) -> Self {
        let threshold = left.sample.threshold.min(right.sample.threshold);
        let shared = intersect(&left.sample.entries, &right.sample.entries);
        let row_share = |side: &ValueSet, found: u64| match threshold {
            u64::MAX => Share::exact(ratio(found as f64, side.rows as f64)),
            _ => Share::estimate(
                found,
                side.sampled(threshold).1,
                side.rows,
                side.heaviest,
                threshold,
            ),
        };
        let (left_in_right, right_in_left) =
            (row_share(left, shared.left_rows), row_share(right, shared.right_rows));
        let values = if threshold == u64::MAX {
            [shared.values as f64; 3]
        } else {
            let smaller = if left.distinct() <= right.distinct() { left } else { right };
            let share = Share::estimate(
                shared.values,
                smaller.sampled(threshold).0,
                smaller.distinct(),
                1,
                threshold,
            );
            let [low, estimate, high] = smaller.distinct.map(|distinct| distinct as f64);
            [share.bounds.low * low, share.estimate * estimate, share.bounds.high * high]
        };
        // The overlap is least where the sets are largest.
        let sum = |at: usize| (left.distinct[2 - at] + right.distinct[2 - at]) as f64;
        let jaccard = [0, 1, 2].map(|at| ratio(values[at], sum(at) - values[at]));
        let dice = [0, 1, 2].map(|at| ratio(2.0 * values[at], sum(at)));
        let exact = threshold == u64::MAX && sum(0) == sum(2);
        Self {
            exact,
            jaccard: jaccard[1],
            dice: dice[1],
            left_in_right: left_in_right.estimate,
            right_in_left: right_in_left.estimate,
            shared: values[1].round() as u64,
            left_distinct: left.distinct(),
            right_distinct: right.distinct(),
            bounds: (!exact).then_some(OverlapBounds {
                jaccard: Interval { low: jaccard[0], high: jaccard[2] },
                dice: Interval { low: dice[0], high: dice[2] },
                left_in_right: left_in_right.bounds,
                right_in_left: right_in_left.bounds,
            }),
        }
    }

    /// The same figures, seen from the other side.
    pub fn reversed(mut self) -> Self {
        std::mem::swap(&mut self.left_in_right, &mut self.right_in_left);
        std::mem::swap(&mut self.left_distinct, &mut self.right_distinct);
        if let Some(bounds) = &mut self.bounds {
            std::mem::swap(&mut bounds.left_in_right, &mut bounds.right_in_left);
        }
        self
    }
}

fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole).min(1.0) } else { 0.0 }
}

struct Share {
    estimate: f64,
    bounds: Interval,
}

impl Share {
    fn exact(share: f64) -> Self {
        Self { estimate: share, bounds: Interval { low: share, high: share } }
    }

    /// From a sample in which `found` of `sampled` rows matched. Values are sampled, not rows, so
    /// the bounds are those of a Poisson count of lumps as heavy as the heaviest value.
    fn estimate(found: u64, sampled: u64, total: u64, heaviest: u64, threshold: u64) -> Self {
        let (rate, lump) = (threshold as f64 / u64::MAX as f64, heaviest.max(1) as f64);
        let bounds = |rows: u64| {
            let lumps = rows as f64 / lump;
            let margin = 2.0 * (lumps + 1.0).sqrt();
            let rows_of = |lumps: f64| (lumps * lump / rate).max(rows as f64);
            [lumps + 2.0 - margin, lumps + 2.0 + margin]
                .map(|lumps| ratio(rows_of(lumps), total as f64))
        };
        let (matched, missed) = (bounds(found), bounds(sampled.saturating_sub(found)));
        let estimate = ratio(found as f64, sampled as f64);
        // Whichever of the two is rarer is known the better.
        let [low, high] =
            if estimate <= 0.5 { matched } else { [1.0 - missed[1], 1.0 - missed[0]] };
        Self { estimate, bounds: Interval { low: low.min(estimate), high: high.max(estimate) } }
    }
}

fn intersect(mut left: &[(u64, u64)], mut right: &[(u64, u64)]) -> Shared {
    const BLOCK: usize = 64;
    let mut shared = Shared::default();
    // Jumps over what the other side lacks, then merges a block without branches.
    while let (Some(first_left), Some(first_right)) = (left.first(), right.first()) {
        (left, right) = (from(left, first_right.0), from(right, first_left.0));
        let (mut at_left, mut at_right) = (0, 0);
        let (left_block, right_block) =
            (&left[..left.len().min(BLOCK)], &right[..right.len().min(BLOCK)]);
        while let (Some(a), Some(b)) = (left_block.get(at_left), right_block.get(at_right)) {
            let same = u64::from(a.0 == b.0);
            shared.values += same;
            shared.left_rows += same * a.1;
            shared.right_rows += same * b.1;
            at_left += usize::from(a.0 <= b.0);
            at_right += usize::from(b.0 <= a.0);
        }
        (left, right) = (&left[at_left..], &right[at_right..]);
    }
    shared
}

/// The entries from `id` on. Gallops, so a short jump is cheap.
#[inline]
fn from(entries: &[(u64, u64)], id: u64) -> &[(u64, u64)] {
    let mut reach = 1;
    while entries.get(reach).is_some_and(|entry| entry.0 < id) {
        reach *= 2;
    }
    &entries[entries[..reach.min(entries.len())].partition_point(|entry| entry.0 < id)..]
}
