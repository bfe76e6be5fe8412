//! Finds foreign keys of two or three columns. Summaries cannot tell which values share a row, so
//! the few combinations that they leave open are read.

use std::collections::{BTreeMap, BTreeSet};

use combwise_core::joins::{MIN_CONTAINMENT, Verdict};
use combwise_core::{Overlap, Result, ValueSet};

use super::{Job, Join, Pair};

const MIN_NAMES_ALIKE: f64 = 0.6;
/// Of a table's columns that other tables share, this many of the most varied may form its key.
const MAX_KEY_COLUMNS: usize = 6;

/// For each child table, the child column that matches each parent column, and how alike they are.
type Children = BTreeMap<usize, BTreeMap<usize, (usize, f64)>>;

impl Job<'_> {
    pub(super) fn composite_keys(&self, pairs: &[Pair]) -> Result<Vec<Join>> {
        let parents = self.shared_columns(pairs);
        self.progress.start("Looking for composite keys", parents.len() as u64);
        let mut joins = Vec::new();
        for (parent, children) in parents {
            let mut keys: Vec<Vec<usize>> = Vec::new();
            for key in self.possible_keys(parent, &children) {
                if keys.iter().any(|smaller| smaller.iter().all(|column| key.contains(column))) {
                    continue;
                }
                let Some(values) = self.read(&key, self.scan_budget / 2)? else { break };
                if values.uniqueness() == 1.0 {
                    for matches in children.values() {
                        joins.extend(self.try_child(matches, &key, &values)?);
                    }
                    keys.push(key);
                }
            }
            self.progress.advance(1);
        }
        Ok(joins)
    }

    /// By parent table: its columns that repeat, are never null, and contain a namesake elsewhere.
    fn shared_columns(&self, pairs: &[Pair]) -> BTreeMap<usize, Children> {
        let mut parents = BTreeMap::<usize, Children>::new();
        for &Pair { columns: (a, b), ref overlap } in
            pairs.iter().filter(|pair| self.is_wanted(pair.columns))
        {
            let bounds = overlap
                .bounds
                .as_ref()
                .map(|bounds| (bounds.left_in_right.high, bounds.right_in_left.high));
            let (a_in_b, b_in_a) = bounds.unwrap_or((overlap.left_in_right, overlap.right_in_left));
            for (child_at, parent_at, contained) in [(a, b, a_in_b), (b, a, b_in_a)] {
                let (child, parent) =
                    (&self.search.columns()[child_at], &self.search.columns()[parent_at]);
                let may_be_part = self.search.may_be_part_of_key(parent_at);
                if contained < MIN_CONTAINMENT || child.table == parent.table || !may_be_part {
                    continue;
                }
                let alike = self.search.names_alike(child_at, parent_at);
                let matches =
                    parents.entry(parent.table).or_default().entry(child.table).or_default();
                if alike >= matches.get(&parent_at).map_or(MIN_NAMES_ALIKE, |best| best.1) {
                    matches.insert(parent_at, (child_at, alike));
                }
            }
        }
        parents
    }

    /// Pairs before triples, each shared whole by some child and varied enough to be unique.
    fn possible_keys(&self, parent: usize, children: &Children) -> Vec<Vec<usize>> {
        let distinct = |&at: &usize| self.search.columns()[at].values.distinct();
        let shared: BTreeSet<usize> =
            children.values().flat_map(|matches| matches.keys().copied()).collect();
        let mut columns = Vec::from_iter(shared);
        columns.sort_by_key(|at| std::cmp::Reverse(distinct(at)));
        columns.truncate(MAX_KEY_COLUMNS);
        columns.sort_unstable();
        let subset = |members: u32| {
            columns
                .iter()
                .enumerate()
                .filter(|(at, _)| members >> at & 1 == 1)
                .map(|(_, &at)| at)
                .collect::<Vec<_>>()
        };
        let mut keys: Vec<Vec<usize>> = (0..1 << columns.len())
            .map(subset)
            .filter(|key| (2..=3).contains(&key.len()))
            .collect();
        // The margin is for distinct counts that are estimates.
        keys.retain(|key| {
            key.iter().map(|at| distinct(at) as f64).product::<f64>()
                >= 0.97 * self.surveyed[parent].rows as f64
        });
        keys.retain(|key| {
            children.values().any(|matches| key.iter().all(|at| matches.contains_key(at)))
        });
        keys.sort_by_key(Vec::len);
        keys
    }

    fn try_child(
        &self,
        matches: &BTreeMap<usize, (usize, f64)>,
        key: &[usize],
        key_values: &ValueSet,
    ) -> Result<Option<Join>> {
        let (columns, alike): (Vec<usize>, Vec<f64>) =
            key.iter().filter_map(|at| matches.get(at).copied()).unzip();
        if columns.iter().collect::<BTreeSet<_>>().len() < key.len() {
            return Ok(None);
        }
        let Some(values) = self.read(&columns, self.scan_budget / 2)? else { return Ok(None) };
        let (table, positions) = self.locate(key);
        let search = || table.find(&positions, values.ids().collect());
        let found = (values.is_whole() && !key_values.is_whole()).then(search).transpose()?;
        let found = found.flatten().map(|found| key_values.with_found(found));
        let overlap = Overlap::between(&values, found.as_ref().unwrap_or(key_values));
        // Tables with the same rows would otherwise each be the other's child.
        let is_mirror = overlap.jaccard == 1.0 && values.uniqueness() == 1.0 && columns[0] < key[0];
        if overlap.left_in_right < MIN_CONTAINMENT || is_mirror {
            return Ok(None);
        }
        // Where the parent has nearly every combination, any child would be contained, so only the
        // names speak for it.
        let combinations: f64 =
            key.iter().map(|&at| self.search.columns()[at].values.distinct() as f64).product();
        let density = (key_values.distinct() as f64 / combinations).min(1.0);
        let names = alike.iter().sum::<f64>() / alike.len() as f64;
        let score = overlap.left_in_right
            * (0.5 + 0.45 * names)
            * (1.0 - (1.0 - names) * density.powi(overlap.shared.min(20) as i32));
        let verdict = Verdict { score, names, reversed: false };
        Ok(Some(Join::new(
            &self.end(&columns, &values),
            &self.end(key, key_values),
            overlap,
            verdict,
        )))
    }
}
