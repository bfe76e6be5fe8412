//! Finds tables that can be stacked, from their profiles.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::WordNet;
use super::names::{Matcher, Name};
use crate::{ColumnProfile, HiveType, ValueCount};

const MIN_COLUMN_SCORE: f64 = 0.4;
const MIN_TABLE_SCORE: f64 = 0.5;

/// Two tables by position, with a one-to-one mapping of their columns in the left one's order.
#[derive(Debug, Clone, PartialEq)]
pub struct Stacking {
    pub left: usize,
    pub right: usize,
    pub score: f64,
    pub columns: Vec<ColumnMatch>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ColumnMatch {
    pub left: String,
    pub right: String,
    pub score: f64,
}

struct Column<'a> {
    profile: &'a ColumnProfile,
    hive_type: HiveType,
    name: Name,
}

/// The best first. Each table is given as the profiles of its top-level columns.
pub fn stackings(tables: &[Vec<&ColumnProfile>], wordnet: Option<&WordNet>) -> Vec<Stacking> {
    let tables: Vec<Vec<Column>> = tables
        .iter()
        .map(|profiles| {
            let names = Name::of_columns(
                &profiles.iter().map(|profile| profile.name.as_str()).collect::<Vec<_>>(),
            );
            profiles
                .iter()
                .zip(names)
                .map(|(profile, name)| Column { profile, hive_type: profile.hive_type(), name })
                .collect()
        })
        .collect();
    let stack = |(left, right): (usize, usize)| {
        let columns = mapping(&tables[left], &tables[right], Matcher(wordnet));
        let score = 2.0 * columns.iter().map(|pair| pair.score).sum::<f64>()
            / (tables[left].len() + tables[right].len()) as f64;
        (score >= MIN_TABLE_SCORE).then_some(Stacking { left, right, score, columns })
    };
    let mut found: Vec<Stacking> = candidates(&tables).into_iter().filter_map(stack).collect();
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    found
}

/// Tables that share a quarter of their names' words, or have the same kinds of columns.
fn candidates(tables: &[Vec<Column>]) -> Vec<(usize, usize)> {
    let mut postings = BTreeMap::<String, Vec<usize>>::new();
    let mut shared = BTreeMap::<(usize, usize), usize>::new();
    let mut sizes = Vec::new();
    for (at, columns) in tables.iter().enumerate() {
        let words: BTreeSet<String> =
            columns.iter().flat_map(|column| &column.name.words).cloned().collect();
        let mut kinds: Vec<char> = columns.iter().map(|column| kind(&column.hive_type)).collect();
        kinds.sort_unstable();
        sizes.push(words.len());
        let signature = (format!("#{}", String::from_iter(kinds)), usize::from(u16::MAX));
        for (term, weight) in words.into_iter().map(|word| (word, 1)).chain([signature]) {
            let earlier = postings.entry(term).or_default();
            earlier.iter().for_each(|&other| *shared.entry((other, at)).or_default() += weight);
            earlier.push(at);
        }
    }
    shared
        .into_iter()
        .filter(|&((a, b), words)| 4 * words >= sizes[a].max(sizes[b]))
        .map(|(pair, _)| pair)
        .collect()
}

fn kind(hive_type: &HiveType) -> char {
    match hive_type {
        number if number.is_numeric() => 'n',
        text if text.is_text() => 't',
        date if date.is_temporal() => 'd',
        _ => 'o',
    }
}

/// Takes the best remaining pair until none is good enough.
fn mapping(left: &[Column], right: &[Column], matcher: Matcher) -> Vec<ColumnMatch> {
    let pairs = (0..left.len()).flat_map(|a| (0..right.len()).map(move |b| (a, b)));
    let mut pairs: Vec<_> = pairs
        .map(|(a, b)| (similarity(&left[a], &right[b], matcher), a, b))
        .filter(|pair| pair.0 >= MIN_COLUMN_SCORE)
        .collect();
    // Namesakes come first, whatever their values. Among equals, columns keep their order.
    pairs.sort_by(|x, y| {
        let same_name = |&(_, a, b): &(f64, usize, usize)| is_same_name(&left[a], &right[b]);
        same_name(y)
            .cmp(&same_name(x))
            .then(y.0.total_cmp(&x.0))
            .then(x.1.abs_diff(x.2).cmp(&y.1.abs_diff(y.2)))
    });
    let (mut chosen, mut taken) = (BTreeMap::new(), BTreeSet::new());
    for (score, a, b) in pairs {
        if !chosen.contains_key(&a) && taken.insert(b) {
            chosen.insert(
                a,
                ColumnMatch {
                    left: left[a].profile.name.clone(),
                    right: right[b].profile.name.clone(),
                    score,
                },
            );
        }
    }
    chosen.into_values().collect()
}

fn similarity(a: &Column, b: &Column, matcher: Matcher) -> f64 {
    let is_unfilled = |column: &Column| column.profile.filled.unwrap_or(0.0) == 0.0;
    let values = if is_unfilled(a) || is_unfilled(b) { 0.5 } else { values_alike(a, b) };
    let types = match () {
        () if a.hive_type.is_nested() || b.hive_type.is_nested() => {
            f64::from(a.hive_type == b.hive_type)
        }
        () if kind(&a.hive_type) == kind(&b.hive_type) || is_unfilled(a) || is_unfilled(b) => 1.0,
        // One odd value makes a column text, and anything can be cast to that.
        () if a.hive_type.is_text() || b.hive_type.is_text() => 0.7,
        () => 0.0,
    };
    if is_same_name(a, b) {
        return (types * (0.7 + 0.3 * values)).max(MIN_COLUMN_SCORE);
    }
    // Digits are no words, but `q1` is not `q2`.
    let digits =
        |column: &Column| column.profile.name.matches(char::is_numeric).collect::<String>();
    if digits(a) != digits(b) {
        return 0.0;
    }
    // Numbers and dates are alike by chance, so only text can match by its values alone.
    let by_values = if a.hive_type.is_text() { 0.6 * values } else { 0.0 };
    types * (0.65 * matcher.alike(&a.name, &b.name) + 0.3 * values).max(by_values)
}

fn is_same_name(a: &Column, b: &Column) -> bool {
    a.profile.name.eq_ignore_ascii_case(&b.profile.name)
}

/// Text by its frequent values and shapes; other values by how far their middles overlap.
fn values_alike(a: &Column, b: &Column) -> f64 {
    let (a, b) = (a.profile, b.profile);
    let common = |ours: &[ValueCount], theirs: &[ValueCount]| {
        let share = |entry: &ValueCount, profile: &ColumnProfile| {
            entry.count as f64 / (profile.rows - profile.nulls) as f64
        };
        let matched =
            ours.iter().filter_map(|x| Some((x, theirs.iter().find(|y| y.value == x.value)?)));
        matched.map(|(x, y)| share(x, a).min(share(y, b))).sum::<f64>()
    };
    let middle = |profile: &ColumnProfile| {
        let value = |at: usize| profile.quantiles.get(at)?.value.parse::<f64>().ok();
        value(1).zip(value(5))
    };
    let by_range = match (middle(a), middle(b)) {
        (Some(x), Some(y)) if x != y => {
            ((x.1.min(y.1) - x.0.max(y.0)) / (x.1.max(y.1) - x.0.min(y.0))).max(0.0)
        }
        (Some(_), Some(_)) => 1.0,
        // The parts of one table seldom share their dates.
        _ if a.type_name == b.type_name && a.shapes.is_empty() => 0.7,
        _ => 0.0,
    };
    by_range.max(common(&a.top, &b.top)).max(0.9 * common(&a.shapes, &b.shapes))
}
