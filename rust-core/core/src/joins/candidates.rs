//! The pairs worth measuring. Three indexes find them, so the work grows with the number of columns
//! and not with its square: one of values, one of words, and one of the ranges of integer keys.

use std::collections::BTreeSet;
use std::hash::Hash;

use foldhash::HashMap;

use super::Search;
use super::names::Name;
use super::score::{has_person_role, is_table_of_people};

/// How many of a column's values are looked for in the others.
const PROBES: usize = 16;
/// A value or a word that more columns than this have is no evidence.
const MAX_POSTINGS: usize = 64;
const NEAREST_RANGES: usize = 4;

/// What two words must share for [`Matcher::words`](super::names::Matcher::words) to match them.
#[derive(PartialEq, Eq, Hash)]
enum Term {
    Word(String),
    Start(String),
    End(String),
    /// The first letter and the next consonant, which an abbreviation keeps.
    Outline(String),
    Sense(u32),
    People,
}

struct Index<K>(HashMap<K, Vec<usize>>);

impl<K: Hash + Eq> Index<K> {
    fn new() -> Self {
        Self(HashMap::default())
    }

    /// Keeps one column more than is useful, which marks the key as too common.
    fn add(&mut self, key: K, column: usize) {
        let postings = self.0.entry(key).or_default();
        if postings.len() <= MAX_POSTINGS && postings.last() != Some(&column) {
            postings.push(column);
        }
    }

    fn get(&self, key: &K) -> &[usize] {
        self.0.get(key).filter(|postings| postings.len() <= MAX_POSTINGS).map_or(&[], Vec::as_slice)
    }
}

impl Search<'_> {
    /// Each column's ids that [`Self::candidates`] looks for in the other columns.
    pub fn probes(&self) -> Vec<Vec<u64>> {
        self.columns.iter().map(|column| column.values.probes(PROBES)).collect()
    }

    /// Each pair once, the lower position first. `found` has, for columns that are held as samples,
    /// the probes that a second scan found in them.
    pub fn candidates(
        &self,
        probes: &[Vec<u64>],
        found: &[(usize, Vec<u64>)],
    ) -> Vec<(usize, usize)> {
        let mut pairs = BTreeSet::new();
        let mut add = |a: usize, b: usize| {
            if a != b && self.columns[a].values.rows() > 0 && self.columns[b].values.rows() > 0 {
                pairs.insert((a.min(b), a.max(b)));
            }
        };
        self.by_values(probes, found, &mut add);
        self.by_words(&mut add);
        self.by_ranges(&mut add);
        pairs.into_iter().collect()
    }

    fn by_values(
        &self,
        probes: &[Vec<u64>],
        found: &[(usize, Vec<u64>)],
        add: &mut dyn FnMut(usize, usize),
    ) {
        let wanted: foldhash::HashSet<u64> = probes.iter().flatten().copied().collect();
        // Keys have their own index: a value may be in many columns, but in few keys.
        let (mut in_keys, mut in_others) = (Index::new(), Index::new());
        let mut enter = |at: usize, ids: &mut dyn Iterator<Item = u64>| {
            let index = if self.columns[at].is_unique() { &mut in_keys } else { &mut in_others };
            ids.for_each(|id| index.add(id, at));
        };
        for (at, column) in self.columns.iter().enumerate() {
            enter(at, &mut column.values.ids().filter(|id| wanted.contains(id)));
        }
        found.iter().for_each(|(at, ids)| enter(*at, &mut ids.iter().copied()));
        for (at, ids) in probes.iter().enumerate() {
            let hosts = ids.iter().flat_map(|id| in_keys.get(id).iter().chain(in_others.get(id)));
            hosts.collect::<BTreeSet<_>>().into_iter().for_each(|&host| add(at, host));
        }
    }

    fn by_words(&self, add: &mut dyn FnMut(usize, usize)) {
        let (mut keys, mut namesakes) = (Index::new(), Index::new());
        for (at, column) in self.columns.iter().enumerate() {
            namesakes.add(column.name.words.concat(), at);
            if column.is_unique() {
                let table = &self.tables[column.table];
                let is_primary = table.primary_key == Some(at);
                let table_terms = self
                    .terms(&table.name)
                    .into_iter()
                    .filter(|_| is_primary || !column.field.hive_type.is_numeric());
                let people =
                    (is_primary && is_table_of_people(&table.name)).then_some(Term::People);
                self.terms(&column.name)
                    .into_iter()
                    .chain(table_terms)
                    .chain(people)
                    .for_each(|term| keys.add(term, at));
            }
        }
        for (at, column) in self.columns.iter().enumerate() {
            let table = &self.tables[column.table];
            let mut terms = self.terms(&column.name);
            terms.push(Term::Word(table.name.head().to_owned() + column.name.head()));
            terms.extend(has_person_role(&column.name).then_some(Term::People));
            let parents = terms.iter().flat_map(|term| keys.get(term)).chain(&table.primary_key);
            parents
                .chain(namesakes.get(&column.name.words.concat()))
                .for_each(|&other| add(at, other));
        }
    }

    fn terms(&self, name: &Name) -> Vec<Term> {
        let head: Vec<char> = name.head().chars().collect();
        let consonants = head.iter().skip(1).filter(|letter| !"aeiou".contains(**letter));
        let mut terms = vec![
            Term::Word(name.head().to_owned()),
            Term::Word(name.words.concat()),
            Term::Word(name.words.iter().filter_map(|word| word.chars().next()).collect()),
            Term::Start(head.iter().take(3).collect()),
            Term::End(head.iter().rev().take(4).collect()),
        ];
        terms.extend(
            consonants
                .take(3)
                .map(|&consonant| Term::Outline([head[0], consonant].iter().collect())),
        );
        terms.extend(
            self.matcher
                .0
                .into_iter()
                .flat_map(|net| net.neighbourhood(name.head()))
                .map(Term::Sense),
        );
        terms
    }

    /// Small integers are in too many columns for the index of values, so each key-like column also
    /// meets the primary keys that end just above its own values.
    fn by_ranges(&self, add: &mut dyn FnMut(usize, usize)) {
        let highest = |at: usize| Some(self.columns[at].values.integer_range()?.1);
        let mut keys: Vec<(i64, usize)> = self
            .tables
            .iter()
            .filter_map(|table| table.primary_key)
            .filter_map(|at| Some((highest(at)?, at)))
            .collect();
        keys.sort_unstable();
        for at in (0..self.columns.len()).filter(|&at| self.columns[at].name.is_key()) {
            let Some(high) = highest(at) else { continue };
            keys[keys.partition_point(|key| key.0 < high)..]
                .iter()
                .take(NEAREST_RANGES)
                .for_each(|key| add(at, key.1));
        }
    }
}
