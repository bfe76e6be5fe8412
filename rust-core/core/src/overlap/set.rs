//! A column's values in the form that compares across columns.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::ids::{self, shuffled};
use crate::summary::{Keys, Summary, TextCounts};
use crate::tally::{add_up_repeats, most_frequent};
use crate::{HiveType, Result, bail};

/// Ids with their rows, ascending: all of a column's, or those early in one shared random order.
/// Two columns therefore sample the same values, and each sampled value keeps its exact count.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub entries: Vec<(u64, u64)>,
    /// The last place in that order that is kept.
    pub threshold: u64,
}

impl Default for Sample {
    fn default() -> Self {
        Self { entries: Vec::new(), threshold: u64::MAX }
    }
}

impl Sample {
    fn of_keys(keys: &Keys, hive_type: &HiveType) -> Self {
        let mut id = ids::of_keys(hive_type);
        match keys {
            Keys::Narrow(run) => {
                Self::of(run.iter().map(|&(key, rows)| (id(key.into()), rows)), u64::MAX)
            }
            Keys::Wide(run) => Self::of(run.iter().map(|&(key, rows)| (id(key), rows)), u64::MAX),
        }
    }

    pub fn of_texts(texts: &TextCounts, threshold: u64) -> Self {
        Self::of(texts.iter().map(|(text, rows)| (ids::of_text(text), rows)), threshold)
    }

    pub fn of(entries: impl Iterator<Item = (u64, u64)>, threshold: u64) -> Self {
        // Numbers of one scale arrive in order, so sorting each scale apart costs nothing.
        let mut by_scale: [Vec<(u64, u64)>; 17] = Default::default();
        for entry in entries.filter(|&(id, _)| threshold == u64::MAX || shuffled(id) <= threshold) {
            by_scale[(entry.0 >> ids::DIGIT_BITS).min(16) as usize].push(entry);
        }
        by_scale.iter_mut().for_each(|entries| entries.sort_unstable_by_key(|entry| entry.0));
        let mut entries = by_scale.concat();
        add_up_repeats(&mut entries);
        Self { entries, threshold }
    }

    /// Takes in other rows of the same column, and keeps at most `limit` values.
    pub fn merge(&mut self, mut other: Self, limit: usize) {
        other.thin(limit);
        self.entries.extend(other.entries);
        self.entries.sort_by_key(|entry| entry.0);
        add_up_repeats(&mut self.entries);
        self.lower_threshold(other.threshold.min(self.threshold));
        self.thin(limit);
    }

    pub fn thin(&mut self, limit: usize) {
        if self.entries.len() > limit {
            let mut places: Vec<u64> = self.entries.iter().map(|&(id, _)| shuffled(id)).collect();
            // The end of the level before the one of the first value too many.
            let first_out = *places.select_nth_unstable(limit).1;
            let low_bits = level_bits(first_out);
            self.lower_threshold((first_out >> low_bits << low_bits).saturating_sub(1));
        }
    }

    fn lower_threshold(&mut self, threshold: u64) {
        self.threshold = threshold;
        self.entries.retain(|&(id, _)| shuffled(id) <= threshold);
        self.entries.shrink_to_fit();
    }

    pub fn is_consistent(&self, most_rows: u64) -> bool {
        let rows = self.entries.iter().try_fold(0_u64, |sum, entry| sum.checked_add(entry.1));
        rows.is_some_and(|rows| rows <= most_rows) && self.entries.is_sorted_by(|a, b| a.0 < b.0)
    }
}

/// Places fall into levels, eight for each power of two, and a threshold is always a level's end.
/// A column's rows up to any other column's threshold are then one look-up.
fn level(place: u64) -> usize {
    let low_bits = level_bits(place);
    8 * low_bits as usize + (place >> low_bits) as usize
}

/// The bits in which the places of one level differ.
fn level_bits(place: u64) -> u32 {
    (place | 15).ilog2() - 3
}

/// What [`Overlap`](super::Overlap) needs of a column.
#[derive(Debug, Clone)]
pub struct ValueSet {
    pub(super) sample: Sample,
    /// Rows that are not null.
    pub(super) rows: u64,
    /// The lower bound, the estimate and the upper bound.
    pub(super) distinct: [u64; 3],
    /// The most rows that one value is known to have.
    pub(super) heaviest: u64,
    /// The values and the rows up to the end of each level.
    up_to_level: OnceLock<Vec<(u64, u64)>>,
}

impl Summary {
    pub fn value_set(mut self) -> Result<ValueSet> {
        if self.hive_type.is_nested() {
            bail!(
                "the values of {} cannot be compared: choose a field or an element",
                self.hive_type
            );
        }
        self.values.settle(&self.hive_type);
        let (rows, values) = (self.rows - self.nulls, self.values);
        let (sample, distinct, frequent) = match values.sketch {
            Some(sketch) => {
                let frequent = sketch.frequent.counts().iter().map(|entry| entry.1).max();
                let distinct = Some(sketch.distinct());
                (sketch.sample, distinct, frequent)
            }
            None if self.hive_type.is_bytes() => {
                (Sample::of_texts(&values.texts, u64::MAX), None, None)
            }
            None => (Sample::of_keys(&values.numbers.into_keys(), &self.hive_type), None, None),
        };
        let heaviest =
            sample.entries.iter().map(|entry| entry.1).chain(frequent).max().unwrap_or(0);
        Ok(ValueSet {
            distinct: distinct.unwrap_or([sample.entries.len() as u64; 3]),
            sample,
            rows,
            heaviest,
            up_to_level: OnceLock::new(),
        })
    }
}

impl ValueSet {
    /// Rows that are not null.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    pub fn distinct(&self) -> u64 {
        self.distinct[1]
    }

    /// Whether it holds every value, and not a sample.
    pub fn is_whole(&self) -> bool {
        self.sample.threshold == u64::MAX
    }

    /// Distinct values over rows. A sample tells this better than the distinct estimate does.
    pub fn uniqueness(&self) -> f64 {
        match self.heaviest {
            0 => 0.0,
            1 => 1.0,
            _ if self.distinct[0] == self.distinct[2] => self.distinct() as f64 / self.rows as f64,
            heaviest => {
                self.distinct().min(self.rows.saturating_sub(heaviest - 1)) as f64
                    / self.rows as f64
            }
        }
    }

    /// The least and the greatest value held, if all are integers.
    pub fn integer_range(&self) -> Option<(i64, i64)> {
        let entries = &self.sample.entries;
        ids::integer(entries.first()?.0).zip(ids::integer(entries.last()?.0))
    }

    /// The ids held, ascending.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = u64> {
        self.sample.entries.iter().map(|entry| entry.0)
    }

    /// Those of `ids` that it has, with their rows. `None` for a sample, which cannot tell.
    pub fn find(&self, ids: Vec<u64>) -> Option<Vec<(u64, u64)>> {
        let entries = &self.sample.entries;
        let places = ids.into_iter().flat_map(|id| entries.binary_search_by_key(&id, |it| it.0));
        let mut places: Vec<usize> = places.collect();
        places.sort_unstable();
        places.dedup();
        self.is_whole().then(|| places.into_iter().map(|at| entries[at]).collect())
    }

    /// Up to `limit` ids: those that another column's sample is the most likely to cover.
    pub fn probes(&self, limit: usize) -> Vec<u64> {
        let by_place = self.ids().map(|id| (id, !shuffled(id)));
        most_frequent(by_place, limit).into_iter().map(|entry| entry.0).collect()
    }

    pub fn heap_size(&self) -> usize {
        size_of_val(&self.sample.entries[..])
    }

    /// Becomes a sample if it takes more than `bytes`.
    pub fn fit(&mut self, bytes: usize) {
        self.sample.thin(bytes / size_of::<(u64, u64)>());
        self.up_to_level.take();
    }

    /// This column with the exact rows of some ids in place of its sample. That compares exactly
    /// with a whole set whose ids were all looked for, and must not be compared with any other.
    pub fn with_found(&self, mut found: Vec<(u64, u64)>) -> Self {
        found.retain(|entry| entry.1 > 0);
        found.sort_unstable();
        let heaviest = found.iter().map(|entry| entry.1).fold(self.heaviest, u64::max);
        Self {
            sample: Sample { entries: found, threshold: u64::MAX },
            heaviest,
            up_to_level: OnceLock::new(),
            ..*self
        }
    }

    /// The values and the rows up to a threshold.
    pub(super) fn sampled(&self, threshold: u64) -> (u64, u64) {
        let count = || {
            let mut levels = vec![(0, 0); level(u64::MAX) + 1];
            for &(id, rows) in &self.sample.entries {
                let sums = &mut levels[level(shuffled(id))];
                *sums = (sums.0 + 1, sums.1 + rows);
            }
            for at in 1..levels.len() {
                levels[at] = (levels[at].0 + levels[at - 1].0, levels[at].1 + levels[at - 1].1);
            }
            levels
        };
        self.up_to_level.get_or_init(count)[level(threshold)]
    }
}
