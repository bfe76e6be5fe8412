//! The non-null values of one scalar column: exact counts, and a sketch of those that gave way.

use std::mem::take;

use arrow_array::{Array, ArrayRef};
use arrow_buffer::NullBuffer;

use super::numbers::NumberCounts;
use super::sketch::Sketch;
use super::texts::TextCounts;
use crate::arrays::{self, ByteValues, for_each_valid};
use crate::value::{float_key, without_negative_zero};
use crate::{HiveType, Result, bail};

/// Once a column is sketched, its exact counts only gather repeats. This much stays in the cache.
const GATHERED_BYTES: usize = 4 << 20;

#[derive(Debug, Clone, Default)]
pub(crate) struct Values {
    /// Only one of these two is used, depending on the type.
    pub numbers: NumberCounts,
    pub texts: TextCounts,
    pub sketch: Option<Box<Sketch>>,
    dictionary: Option<DictionaryCounts>,
}

/// Rows by id, for as long as batches share one dictionary.
#[derive(Debug, Clone)]
struct DictionaryCounts {
    values: ArrayRef,
    counts: Vec<u64>,
}

impl Values {
    pub fn add(
        &mut self,
        array: &dyn Array,
        nulls: Option<&NullBuffer>,
        hive_type: &HiveType,
    ) -> Result<()> {
        if let Some(array) = arrays::as_dictionary(array) {
            let counts = self.counts_for_dictionary(array.values(), hive_type)?;
            for_each_valid(array.keys().values(), nulls, |id| counts[id as usize] += 1);
        } else if hive_type.is_bytes() {
            let values = ByteValues::of(array, hive_type)?;
            let once = |row| (values.get(row), 1);
            match nulls {
                Some(nulls) => self.texts.add_all(nulls.valid_indices().map(once)),
                None => self.texts.add_all((0..array.len()).map(once)),
            }
        } else {
            arrays::read_keys(array, hive_type, self.numbers.sink(nulls))?;
        }
        self.limit_exact_counts(hive_type);
        Ok(())
    }

    fn counts_for_dictionary(
        &mut self,
        values: &ArrayRef,
        hive_type: &HiveType,
    ) -> Result<&mut [u64]> {
        let held = self.dictionary.as_ref();
        if !held.is_some_and(|held| held.values.to_data().ptr_eq(&values.to_data())) {
            self.close_dictionary(hive_type);
            // Checked now, so that closing it cannot fail.
            Self::default().add(&values.slice(0, 0), None, hive_type)?;
        }
        let new = || DictionaryCounts { values: values.clone(), counts: vec![0; values.len()] };
        Ok(&mut self.dictionary.get_or_insert_with(new).counts)
    }

    fn close_dictionary(&mut self, hive_type: &HiveType) {
        let Some(DictionaryCounts { values, counts }) = self.dictionary.take() else { return };
        let used = counts.into_iter().enumerate().filter(|&(_, count)| count > 0);
        if hive_type.is_bytes() {
            if let Ok(values) = ByteValues::of(&values, hive_type) {
                self.texts.add_all(used.map(|(id, count)| (values.get(id), count)));
            }
        } else if let Ok(keys) = arrays::collect_keys(&values, hive_type) {
            let key = |id: usize| without_negative_zero(keys[id], hive_type);
            self.numbers.add_counted(used.map(|(id, count)| (key(id), count)));
        }
    }

    pub fn merge(&mut self, mut other: Self, hive_type: &HiveType) {
        other.close_dictionary(hive_type);
        self.numbers.merge(other.numbers);
        self.texts.merge(other.texts);
        match (&mut self.sketch, other.sketch) {
            (Some(ours), Some(theirs)) => ours.merge(&theirs),
            (None, theirs) => self.sketch = theirs,
            (_, None) => {}
        }
        self.limit_exact_counts(hive_type);
    }

    /// Restates the values as those of a wider type.
    pub fn widen(&mut self, from: &HiveType, to: &HiveType) -> Result<()> {
        self.close_dictionary(from);
        let extra_digits = to.scale().saturating_sub(from.scale());
        if self.sketch.is_some() && (extra_digits > 0 || (to.is_floating() && from != to)) {
            bail!(
                "an estimated summary of {from} cannot become one of {to}: cast the column before summarising it"
            );
        }
        let becomes_float = to.is_floating() && !from.is_floating();
        if extra_digits > 0 || becomes_float {
            let factor = 10_i128.pow(extra_digits.into());
            let restate = |key: i128| {
                if becomes_float {
                    float_key(key as f64).into()
                } else {
                    key.saturating_mul(factor)
                }
            };
            let mut old = take(&mut self.numbers);
            self.numbers.add_counted(old.entries().map(|(key, count)| (restate(key), count)));
        }
        Ok(())
    }

    /// Leaves the values in one place: the sketch if there is one, else the exact counts.
    pub fn settle(&mut self, hive_type: &HiveType) {
        self.close_dictionary(hive_type);
        if self.sketch.is_some() {
            self.turn_into_sketch(hive_type);
        }
    }

    /// Gives back spare memory, without losing anything.
    pub fn compact(&mut self, hive_type: &HiveType) {
        self.settle(hive_type);
        self.numbers.compact();
    }

    pub fn turn_into_sketch(&mut self, hive_type: &HiveType) {
        let sketch = self.sketch.get_or_insert_default();
        if hive_type.is_bytes() {
            sketch.add_texts(&take(&mut self.texts), hive_type);
        } else {
            sketch.add_keys(&take(&mut self.numbers).into_keys(), hive_type);
        }
    }

    fn limit_exact_counts(&mut self, hive_type: &HiveType) {
        let gathered = self.sketch.is_some() && self.exact_size() > GATHERED_BYTES;
        if gathered || self.texts.is_full() {
            self.turn_into_sketch(hive_type);
        }
    }

    pub fn exact_size(&self) -> usize {
        self.numbers.heap_size() + self.texts.heap_size()
    }

    pub fn heap_size(&self) -> usize {
        let dictionary = self.dictionary.as_ref();
        self.exact_size()
            + self.sketch.as_ref().map_or(0, |sketch| sketch.heap_size())
            + dictionary.map_or(0, |held| {
                held.values.get_buffer_memory_size() + size_of_val(&held.counts[..])
            })
    }
}
