//! Reads profiles from a summary.

use super::distribution::{histogram, quantiles};
use super::spellings::spellings;
use super::{Bounds, ColumnProfile, Match, ValueCount};
use crate::HiveType;
use crate::summary::{Keys, Sketch, Summary, TextCounts, Values, value_type};
use crate::tally::{Key, SPELLED_KINDS, Tally, finite, most_frequent};
use crate::types::quote_name;
use crate::value::{spell_bytes, spell_key};

pub(super) const TOP_VALUES: usize = 10;

impl Summary {
    /// The profile of the column, then those of its nested parts, depth first.
    pub fn profile(self, name: &str) -> Vec<ColumnProfile> {
        let mut profiles = Vec::new();
        self.profile_into(name.to_owned(), vec![name.to_owned()], &mut profiles);
        profiles
    }

    fn profile_into(self, name: String, path: Vec<String>, profiles: &mut Vec<ColumnProfile>) {
        let mut profile = ColumnProfile {
            name: name.clone(),
            path: path.clone(),
            type_name: self.hive_type.to_string(),
            rows: self.rows,
            nulls: self.nulls,
            exact: true,
            ..ColumnProfile::default()
        };
        profile.read_values(self.values, &self.hive_type);
        profile.filled = share(profile.filled_rows(), self.rows);
        profile.distinct_share =
            profile.distinct.and_then(|distinct| share(distinct, self.rows - self.nulls));
        profiles.push(profile);
        for (position, child) in self.children.into_iter().enumerate() {
            let (step, suffix) = path_step(&self.hive_type, position);
            child.profile_into(format!("{name}{suffix}"), [&path[..], &[step]].concat(), profiles);
        }
    }
}

/// A child's step in a path, and what it adds to its parent's name.
fn path_step(parent: &HiveType, position: usize) -> (String, String) {
    let step = match parent {
        HiveType::Struct(fields) => {
            let name = &fields[position].name;
            return (name.clone(), format!(".{}", quote_name(name)));
        }
        HiveType::Array(_) => "[]".to_owned(),
        HiveType::Map(..) => ["[key]", "[value]"][position].to_owned(),
        _ => format!("[tag {position}]"),
    };
    (step.clone(), step)
}

impl ColumnProfile {
    fn read_values(&mut self, mut values: Values, hive_type: &HiveType) {
        let value_type = &value_type(hive_type);
        values.settle(value_type);
        let tally = match values.sketch {
            Some(sketch) => self.read_sketch(*sketch, value_type),
            None if value_type.is_bytes() => {
                let (tally, shapes) = Tally::of_texts(&values.texts, value_type);
                self.distinct = Some(values.texts.len() as u64);
                self.read_text_counts(&values.texts, &shapes.counts, value_type);
                tally
            }
            None => match values.numbers.into_keys() {
                Keys::Narrow(run) => self.read_run(&run, value_type),
                Keys::Wide(run) => self.read_run(&run, value_type),
            },
        };
        if !hive_type.is_nested() {
            return self.read_tally(&tally, hive_type);
        }
        // What was counted are sizes, not values.
        (self.distinct, self.top, self.quantiles) = (None, Vec::new(), Vec::new());
        if matches!(hive_type, HiveType::Array(_) | HiveType::Map(..)) {
            self.empties = Some(tally.zeros);
            (self.min_length, self.max_length) =
                tally.key_range.map(|(low, high)| (low as u64, high as u64)).unzip();
            self.mean_length = tally.moments.mean();
        }
    }

    fn read_run<K: Key>(&mut self, run: &[(K, u64)], hive_type: &HiveType) -> Tally {
        let tally = Tally::of_keys(run, hive_type);
        self.distinct = Some(run.len() as u64);
        self.top = top_values(run.iter().copied(), |key| spell_key(hive_type, key.into()));
        self.read_distribution(finite(run, hive_type), &tally, hive_type);
        tally
    }

    fn read_distribution<K: Key>(&mut self, run: &[(K, u64)], tally: &Tally, hive_type: &HiveType) {
        if let Some(range) = tally.key_range.filter(|_| *hive_type != HiveType::Boolean) {
            self.quantiles = quantiles(run, hive_type);
            self.histogram = histogram(run, range, hive_type);
        }
    }

    fn read_text_counts(&mut self, values: &TextCounts, shapes: &TextCounts, hive_type: &HiveType) {
        let spell = |value| spell_bytes(hive_type, value).into_owned();
        self.top = top_values(values.iter(), spell);
        self.shapes = top_values(shapes.iter(), spell);
        if hive_type.is_text() {
            self.spellings = spellings(values);
        }
    }

    fn read_sketch(&mut self, sketch: Sketch, hive_type: &HiveType) -> Tally {
        let [distinct_low, distinct, distinct_high] = sketch.distinct();
        let frequent = sketch.frequent.counts();
        if hive_type.is_bytes() {
            self.read_text_counts(&frequent, &sketch.shapes.counts(), hive_type);
        } else {
            let keys = frequent.iter().filter_map(|(bytes, count)| {
                Some((i128::from_be_bytes(bytes.try_into().ok()?), count))
            });
            self.top = top_values(keys, |key| spell_key(hive_type, key));
            self.read_distribution(&sketch.ranked_keys(), &sketch.tally, hive_type);
        }
        let count_error = sketch.frequent.error().max(sketch.shapes.error());
        self.bounds = Some(Bounds {
            distinct_low,
            distinct_high,
            rank_error: sketch.rank_error(),
            count_error,
        });
        (self.distinct, self.exact) = (Some(distinct), false);
        sketch.tally
    }

    fn read_tally(&mut self, tally: &Tally, hive_type: &HiveType) {
        let key = |key| spell_key(hive_type, key);
        let text = |bytes| spell_bytes(hive_type, bytes).into_owned();
        let text_range = tally.text_range.as_ref().map(|(low, high)| (text(low), text(high)));
        (self.min, self.max) =
            tally.key_range.map(|(low, high)| (key(low), key(high))).or(text_range).unzip();
        (self.min_length, self.max_length) = tally.lengths.range.unzip();
        self.mean_length =
            tally.lengths.range.map(|_| tally.lengths.total as f64 / tally.rows as f64);
        let unit = 10_u128.pow(hive_type.scale().into()) as f64;
        self.mean = tally.moments.mean().map(|mean| mean / unit);
        self.stddev = tally.moments.stddev().map(|stddev| stddev / unit);
        self.empties = hive_type.is_bytes().then_some(tally.zeros);
        if *hive_type == HiveType::Boolean {
            (self.trues, self.falses) = (Some(tally.rows - tally.zeros), Some(tally.zeros));
        }
        if hive_type.is_floating() {
            (self.nans, self.infinities) = (Some(tally.nans), Some(tally.infinities));
        }
        let filled = tally.rows - self.empties.unwrap_or(0);
        self.holds =
            matches(SPELLED_KINDS.map(|kind| kind.1).into_iter().zip(tally.spelled), filled);
        self.personal = matches(tally.personal.matches(filled), filled);
    }
}

pub(super) fn top_values<V: Ord>(
    counts: impl Iterator<Item = (V, u64)>,
    spell: impl Fn(V) -> String,
) -> Vec<ValueCount> {
    let top = most_frequent(counts, TOP_VALUES).into_iter();
    top.map(|(value, count)| ValueCount { value: spell(value), count }).collect()
}

fn matches(counts: impl Iterator<Item = (&'static str, u64)>, filled: u64) -> Vec<Match> {
    let found = counts.filter(|&(_, count)| count > 0);
    let mut matches: Vec<_> = found
        .map(|(kind, count)| Match { kind, count, share: count as f64 / filled as f64 })
        .collect();
    matches.sort_by_key(|found| std::cmp::Reverse(found.count));
    matches
}

fn share(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
