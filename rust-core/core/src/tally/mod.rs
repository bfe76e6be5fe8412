//! The figures of a column that add up. They are read from exact counts, one step for each
//! distinct value, and stay exact when those counts give way to sketches.

mod moments;
mod personal;
mod shape;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use serde::{Deserialize, Serialize};

use crate::HiveType;
use crate::literal::{self, Kind};
use crate::summary::TextCounts;
use crate::value::float_key;
pub(crate) use moments::Moments;
pub(crate) use personal::PersonalCounts;
pub(crate) use shape::Shapes;

pub(crate) trait Key: Copy + Ord + Into<i128> {}
impl Key for i64 {}
impl Key for i128 {}

/// The types that text can spell, in the order of [`Tally::spelled`].
pub(crate) const SPELLED_KINDS: [(Kind, &str); 6] = [
    (Kind::Boolean, "boolean"),
    (Kind::Integer, "integer"),
    (Kind::Decimal, "decimal"),
    (Kind::Double, "double"),
    (Kind::Date, "date"),
    (Kind::Timestamp, "timestamp"),
];

/// Part of the stored form of a sketch: changing its fields needs a new format version.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    /// Non-null rows.
    pub rows: u64,
    /// The least and greatest finite key.
    pub key_range: Option<(i128, i128)>,
    pub text_range: Option<(Vec<u8>, Vec<u8>)>,
    /// Rows whose key is 0 or whose text is empty.
    pub zeros: u64,
    pub nans: u64,
    pub infinities: u64,
    pub moments: Moments,
    pub lengths: Lengths,
    pub spelled: [u64; SPELLED_KINDS.len()],
    pub personal: PersonalCounts,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Lengths {
    pub range: Option<(u64, u64)>,
    pub total: u128,
}

impl Lengths {
    #[inline]
    fn add(&mut self, length: u64, count: u64) {
        let total = u128::from(length) * u128::from(count);
        self.merge(Self { range: Some((length, length)), total });
    }

    #[inline]
    fn merge(&mut self, other: Self) {
        self.range = hull(self.range, other.range);
        self.total = self.total.saturating_add(other.total);
    }

    /// The lengths of decimals as printed. They change only at powers of ten, which a search finds.
    fn of_decimals<K: Key>(mut run: &[(K, u64)], scale: u8) -> Self {
        let length = |key: K| {
            let key: i128 = key.into();
            let digits = key.unsigned_abs().checked_ilog10().unwrap_or(0).max(scale.into()) + 1;
            (key < 0, u64::from(digits) + u64::from(key < 0) + u64::from(scale > 0))
        };
        let mut lengths = Self::default();
        while let Some(&(first, _)) = run.first() {
            let alike;
            (alike, run) =
                run.split_at(run.partition_point(|&(key, _)| length(key) == length(first)));
            lengths.add(length(first).1, rows(alike));
        }
        lengths
    }
}

impl Tally {
    pub fn of_keys<K: Key>(run: &[(K, u64)], hive_type: &HiveType) -> Self {
        let finite = finite(run, hive_type);
        let mut tally =
            Self { rows: rows(run), zeros: rows(between(run, 0, 0)), ..Self::default() };
        tally.key_range =
            finite.first().zip(finite.last()).map(|(low, high)| (low.0.into(), high.0.into()));
        if hive_type.is_floating() {
            let nan = float_key(f64::NAN).into();
            tally.nans = rows(between(run, nan, nan));
            tally.infinities = tally.rows - rows(finite) - tally.nans;
            tally.moments = Moments::of_floats(finite);
        } else if hive_type.is_numeric() {
            tally.moments = Moments::of_integers(run);
            tally.lengths = Lengths::of_decimals(run, hive_type.scale());
            if hive_type.scale() == 0 {
                tally.personal.add_integers(run);
            }
        }
        tally
    }

    /// Also gives the counts of the values' shapes.
    pub fn of_texts(texts: &TextCounts, hive_type: &HiveType) -> (Self, Shapes) {
        let mut tally = Self::default();
        let mut range = None;
        for (value, count) in texts.iter() {
            tally.rows += count;
            tally.zeros += if value.is_empty() { count } else { 0 };
            range = hull(range, Some((value, value)));
            if hive_type.is_text() {
                tally.add_text(value, count);
            } else {
                tally.lengths.add(value.len() as u64, count);
            }
        }
        tally.text_range = range.map(|(low, high)| (low.to_vec(), high.to_vec()));
        (tally, if hive_type.is_text() { Shapes::of(texts) } else { Shapes::default() })
    }

    #[inline]
    fn add_text(&mut self, value: &[u8], count: u64) {
        let is_continuation = |byte: &&u8| **byte & 0xC0 == 0x80;
        let continuations =
            if value.is_ascii() { 0 } else { value.iter().filter(is_continuation).count() };
        self.lengths.add((value.len() - continuations) as u64, count);
        let value = value.trim_ascii();
        let kind = literal::classify(value);
        if let Some(at) =
            kind.and_then(|kind| SPELLED_KINDS.iter().position(|known| known.0 == kind))
        {
            self.spelled[at] += count;
        }
        if matches!(kind, None | Some(Kind::Integer)) {
            self.personal.add(value, count);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.rows += other.rows;
        self.key_range = hull(self.key_range, other.key_range);
        self.text_range = hull(self.text_range.take(), other.text_range.clone());
        self.zeros += other.zeros;
        self.nans += other.nans;
        self.infinities += other.infinities;
        self.moments.merge(&other.moments);
        self.lengths.merge(other.lengths);
        self.spelled.iter_mut().zip(other.spelled).for_each(|(ours, theirs)| *ours += theirs);
        self.personal.merge(&other.personal);
    }

    /// Whether stored figures could be real: no part may exceed the whole.
    pub fn is_consistent(&self) -> bool {
        let parts = [self.zeros, self.nans, self.infinities, self.moments.rows];
        parts
            .into_iter()
            .chain(self.spelled)
            .chain(self.personal.parts())
            .all(|part| part <= self.rows)
            && self.key_range.is_none_or(|(low, high)| low <= high)
    }
}

#[inline]
fn hull<T: Ord>(a: Option<(T, T)>, b: Option<(T, T)>) -> Option<(T, T)> {
    match (a, b) {
        (Some(a), Some(b)) => Some((a.0.min(b.0), a.1.max(b.1))),
        (a, b) => a.or(b),
    }
}

pub(crate) fn rows<K>(run: &[(K, u64)]) -> u64 {
    run.iter().map(|entry| entry.1).sum()
}

/// Leaves one entry for each key of a sorted list, with all of that key's rows.
pub(crate) fn add_up_repeats<K: Eq>(entries: &mut Vec<(K, u64)>) {
    entries.dedup_by(|next, kept| {
        kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
        next.0 == kept.0
    });
}

/// The part of a run from `low` to `high`, both included.
fn between<K: Key>(run: &[(K, u64)], low: i128, high: i128) -> &[(K, u64)] {
    let run = &run[run.partition_point(|entry| entry.0.into() < low)..];
    &run[..run.partition_point(|entry| entry.0.into() <= high)]
}

/// A run without NaN and the infinities.
pub(crate) fn finite<'a, K: Key>(run: &'a [(K, u64)], hive_type: &HiveType) -> &'a [(K, u64)] {
    if hive_type.is_floating() {
        between(run, float_key(f64::MIN).into(), float_key(f64::MAX).into())
    } else {
        run
    }
}

/// The `limit` values with the most rows, most first. Ties go to the smaller value.
pub(crate) fn most_frequent<V: Ord>(
    counts: impl Iterator<Item = (V, u64)>,
    limit: usize,
) -> Vec<(V, u64)> {
    let mut counts = counts.map(|(value, count)| (Reverse(count), value));
    let mut kept: BinaryHeap<_> = counts.by_ref().take(limit).collect();
    for entry in counts {
        if kept.peek().is_some_and(|weakest| entry < *weakest) {
            kept.pop();
            kept.push(entry);
        }
    }
    kept.into_sorted_vec().into_iter().map(|(Reverse(count), value)| (value, count)).collect()
}
