//! Ranks the joins among tables.

mod composite;
mod result;
mod survey;

use std::borrow::Cow;
use std::collections::BTreeMap;

use combwise_core::joins::{
    FOREIGN_KEY_SCORE, MIN_SCORE, SYNONYMS, Search, TableValues, Verdict, WordNet,
};
use combwise_core::{Overlap, Result, Summary, ValueSet, bail, similarity};

use rayon::prelude::*;

use crate::words::count;
use crate::{ColumnError, Progress, Searched};
pub use result::{Header, Join, Side};
use survey::Survey;

const MAX_LISTED_PAIRS: usize = 2_000_000;

pub struct JoinOptions {
    /// The memory of the whole job, in bytes.
    pub memory: usize,
    /// For each table, the positions of the columns to search.
    pub columns: Vec<Vec<usize>>,
    /// List every pair of columns from different tables, and not only the likely joins.
    pub all_pairs: bool,
    /// List the pairs whose names are at least this alike, whatever their values.
    pub header_threshold: Option<f64>,
    pub wordnet: Option<WordNet>,
    /// If given, only joins that touch one of this many first tables are listed.
    pub new_tables: Option<usize>,
}

pub struct Joins {
    /// The best first.
    pub joins: Vec<Join>,
    /// By table, the columns that could not be read.
    pub errors: Vec<(String, ColumnError)>,
}

/// Two columns by their position in the search, as measured with the first on the left.
struct Pair {
    columns: (usize, usize),
    overlap: Overlap,
}

struct Job<'a> {
    tables: &'a [&'a dyn Searched],
    surveyed: &'a [TableValues],
    search: Search<'a>,
    options: &'a JoinOptions,
    /// For the summaries of one scan.
    scan_budget: usize,
    progress: &'a dyn Progress,
}

pub fn joins(
    tables: &[&dyn Searched],
    options: &JoinOptions,
    progress: &dyn Progress,
) -> Result<Joins> {
    let lists_all = options.all_pairs || options.header_threshold.is_some();
    let (mut survey, scan_budget) =
        (Survey::new(options.memory / 2, lists_all), options.memory / 4);
    let mut errors = Vec::new();
    for (table, columns) in tables.iter().zip(&options.columns) {
        let failed = survey.add(*table, columns, scan_budget, progress)?;
        errors.extend(failed.into_iter().map(|error| (table.name().to_owned(), error)));
    }
    let search = Search::new(&survey.tables, options.wordnet.as_ref());
    let job = Job { tables, surveyed: &survey.tables, search, options, scan_budget, progress };
    let mut pairs = job.measure(if lists_all { job.every_pair()? } else { job.likely_pairs()? });
    job.confirm(&mut pairs)?;
    let mut joins = if lists_all { Vec::new() } else { job.composite_keys(&pairs)? };
    let judged = job.judge(pairs);
    let listed =
        judged.into_par_iter().filter(|(_, verdict)| lists_all || verdict.score >= MIN_SCORE);
    joins.par_extend(listed.map(|(pair, verdict)| job.describe(pair, verdict)));
    joins.par_sort_by(|a, b| {
        b.score.total_cmp(&a.score).then(b.overlap.dice.total_cmp(&a.overlap.dice))
    });
    Ok(Joins { joins, errors })
}

impl Job<'_> {
    fn is_wanted(&self, (a, b): (usize, usize)) -> bool {
        let table = |at: usize| self.search.columns()[at].table;
        self.options.new_tables.is_none_or(|new| table(a).min(table(b)) < new)
    }

    fn every_pair(&self) -> Result<Vec<(usize, usize)>> {
        let columns = self.search.columns();
        let passes = |&(a, b): &(usize, usize)| {
            self.options.header_threshold.is_none_or(|least| {
                similarity::cosine(&columns[a].field.name, &columns[b].field.name) >= least
                    || self.search.wu_palmer(a, b).is_some_and(|alike| alike >= least.max(SYNONYMS))
            })
        };
        let pairs = (0..columns.len()).flat_map(|a| (a + 1..columns.len()).map(move |b| (a, b)));
        let pairs =
            pairs.filter(|&(a, b)| columns[a].table != columns[b].table && self.is_wanted((a, b)));
        let pairs: Vec<_> = pairs.filter(passes).take(MAX_LISTED_PAIRS + 1).collect();
        if pairs.len() > MAX_LISTED_PAIRS {
            bail!(
                "there are more than {} pairs to list: name fewer tables, or rank them without --all-pairs",
                count(MAX_LISTED_PAIRS as u64)
            );
        }
        Ok(pairs)
    }

    fn likely_pairs(&self) -> Result<Vec<(usize, usize)>> {
        let probes = self.search.probes();
        // A sample would miss a small column inside a huge one, so those are searched again.
        let sampled: Vec<_> = self
            .search
            .columns()
            .iter()
            .enumerate()
            .filter(|(_, column)| !column.values.is_whole())
            .collect();
        self.progress.start("Searching the largest columns", sampled.len() as u64);
        let search = |(at, column): (usize, &combwise_core::joins::Column)| {
            let found = self.tables[column.table].find(&[column.position], probes.concat())?;
            self.progress.advance(1);
            Ok(found.map(|found| (at, found.into_iter().map(|(id, _)| id).collect())))
        };
        let found = sampled
            .into_iter()
            .map(search)
            .filter_map(Result::transpose)
            .collect::<Result<Vec<_>>>()?;
        // Unwanted pairs are measured too: one of them may be a child's better parent.
        Ok(self.search.candidates(&probes, &found))
    }

    fn measure(&self, pairs: Vec<(usize, usize)>) -> Vec<Pair> {
        self.progress.start("Comparing columns", pairs.len() as u64);
        let values = |at: usize| self.search.columns()[at].values;
        let measured = pairs.into_par_iter().with_max_len(256).map(|(a, b)| {
            self.progress.advance(1);
            Pair { columns: (a, b), overlap: Overlap::between(values(a), values(b)) }
        });
        measured.collect()
    }

    /// Measures again, exactly, each estimated pair that could be a foreign key or is listed, by
    /// looking for the smaller column's values in the larger one.
    fn confirm(&self, pairs: &mut [Pair]) -> Result<()> {
        let columns = self.search.columns();
        let mut by_larger = BTreeMap::<usize, Vec<(usize, &mut Pair)>>::new();
        for pair in pairs.iter_mut().filter(|pair| self.is_finalist(pair)) {
            let (a, b) = pair.columns;
            let (smaller, larger) = if columns[a].values.distinct() <= columns[b].values.distinct()
            {
                (a, b)
            } else {
                (b, a)
            };
            by_larger.entry(larger).or_default().push((smaller, pair));
        }
        self.progress.start("Confirming the finalists", by_larger.len() as u64);
        for (larger, mut finalists) in by_larger {
            let larger = &columns[larger];
            // As many at a time as the budget holds.
            while !finalists.is_empty() {
                let (mut round, mut bytes) = (Vec::new(), 0);
                while let Some((smaller, pair)) = finalists.pop_if(|_| bytes < self.scan_budget / 4)
                {
                    if let Some(values) = self.whole_values(smaller)? {
                        bytes += values.heap_size();
                        round.push((smaller, pair, values));
                    }
                }
                let ids = || round.iter().flat_map(|(.., values)| values.ids()).collect();
                let found = if larger.values.is_whole() || round.is_empty() {
                    Cow::Borrowed(larger.values)
                } else {
                    let found = self.tables[larger.table].find(&[larger.position], ids())?;
                    let Some(found) = found else { break };
                    Cow::Owned(larger.values.with_found(found))
                };
                for (smaller, pair, values) in round {
                    let overlap = Overlap::between(&values, &found);
                    pair.overlap =
                        if smaller == pair.columns.0 { overlap } else { overlap.reversed() };
                }
            }
            self.progress.advance(1);
        }
        Ok(())
    }

    fn is_finalist(&self, Pair { columns: (a, b), overlap }: &Pair) -> bool {
        overlap.bounds.as_ref().is_some_and(|bounds| {
            let (left_in_right, right_in_left) =
                (bounds.left_in_right.high, bounds.right_in_left.high);
            let shared =
                (bounds.dice.high * (overlap.left_distinct + overlap.right_distinct) as f64 / 2.0)
                    .round() as u64;
            let at_best = Overlap {
                left_in_right,
                right_in_left,
                shared,
                dice: bounds.dice.high,
                bounds: None,
                ..overlap.clone()
            };
            self.is_wanted((*a, *b)) && self.search.judge(*a, *b, &at_best).score >= MIN_SCORE
        })
    }

    /// `None` if the column has more values than one scan can hold.
    fn whole_values(&self, at: usize) -> Result<Option<Cow<'_, ValueSet>>> {
        const BYTES_PER_VALUE: u64 = 16;
        let column = &self.search.columns()[at];
        if column.values.is_whole() {
            return Ok(Some(Cow::Borrowed(column.values)));
        }
        if column.values.distinct() * BYTES_PER_VALUE > self.scan_budget as u64 {
            return Ok(None);
        }
        Ok(self.read(&[at], self.scan_budget)?.filter(ValueSet::is_whole).map(Cow::Owned))
    }

    /// The values of one column, or the combinations of several, if the rows are at hand.
    fn read(&self, columns: &[usize], budget: usize) -> Result<Option<ValueSet>> {
        let (table, positions) = self.locate(columns);
        table.combine(&positions, budget)?.map(Summary::value_set).transpose()
    }

    fn locate(&self, columns: &[usize]) -> (&dyn Searched, Vec<usize>) {
        let all = self.search.columns();
        (self.tables[all[columns[0]].table], columns.iter().map(|&at| all[at].position).collect())
    }

    /// Puts each child on the left. A child has one parent, so the others fall below the threshold.
    fn judge(&self, pairs: Vec<Pair>) -> Vec<(Pair, Verdict)> {
        let judge = |Pair { columns: (a, b), overlap }| {
            let verdict = self.search.judge(a, b, &overlap);
            let turns = verdict.reversed && verdict.score >= MIN_SCORE;
            (
                if turns {
                    Pair { columns: (b, a), overlap: overlap.reversed() }
                } else {
                    Pair { columns: (a, b), overlap }
                },
                verdict,
            )
        };
        let mut judged: Vec<_> = pairs.into_par_iter().map(judge).collect();
        let mut keys: Vec<_> =
            judged.iter_mut().filter(|(_, verdict)| verdict.score >= FOREIGN_KEY_SCORE).collect();
        keys.sort_by(|a, b| b.1.score.total_cmp(&a.1.score));
        let mut has_parent = vec![false; self.search.columns().len()];
        for (pair, verdict) in keys {
            if std::mem::replace(&mut has_parent[pair.columns.0], true) {
                verdict.score *= 0.98 * FOREIGN_KEY_SCORE;
            }
        }
        judged.retain(|(pair, _)| self.is_wanted(pair.columns));
        judged
    }
}
