//! The one scan that turns a table's columns into summaries.
//!
//! A columnar table is read a few columns at a time, each thread through all splits of its own.
//! One column's counts then stay in the cache, seldom need merging, and have the budget to
//! themselves. Threads share a group of columns only when no other group is left.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use combwise_core::{Error, Result, Summary};
use combwise_scan::{Split, Table};
use rayon::prelude::*;

use crate::Progress;
use crate::budget::Summaries;

/// Reading less than this from a split costs more in set-up than in decoding.
const MIN_READ_BYTES: u64 = 64 << 10;
/// A read pays a little for every column of the file, so wide tables are not read one by one.
const MAX_GROUPS: usize = 64;

/// Summarises `columns` within `budget` bytes, and hands each position and summary to `finish` as soon as it is
/// complete. A column that cannot be read fails alone.
pub(crate) fn summarize<T: Send + Sync>(
    table: &Table,
    columns: &[usize],
    budget: usize,
    progress: &dyn Progress,
    finish: &(dyn Fn(usize, Summary) -> T + Sync),
) -> Vec<Result<T>> {
    let splits = table.splits();
    let is_columnar = table.files().all(|(_, format)| format.is_columnar());
    let width = if is_columnar { group_width(table, &splits) } else { columns.len().max(1) };
    let scan = |columns: &[usize], width| {
        Scan::new(table, &splits, columns, width, budget).run(progress, finish)
    };
    // Columns that are known to fail must not take their group with them.
    let sound: Vec<usize> =
        columns.iter().copied().filter(|&at| table.check_column(at).is_ok()).collect();
    let mut scanned = scan(&sound, width).into_iter();
    let result = |&at: &usize| table.check_column(at).err().map(Err).or_else(|| scanned.next());
    let mut results: Vec<Result<T>> = columns.iter().filter_map(result).collect();
    if is_columnar && width > 1 && results.iter().any(Result::is_err) {
        // One damaged column fails its whole group, so those columns get another try, alone.
        let failed: Vec<usize> = (0..columns.len()).filter(|&at| results[at].is_err()).collect();
        let again = scan(&failed.iter().map(|&at| columns[at]).collect::<Vec<_>>(), 1);
        failed.into_iter().zip(again).for_each(|(at, result)| results[at] = result);
    }
    results
}

fn group_width(table: &Table, splits: &[Split]) -> usize {
    let columns = table.columns().len().max(1);
    let bytes: u64 = splits.iter().map(|split| split.bytes).sum();
    let read_bytes = bytes / (columns * splits.len()).max(1) as u64;
    // With a single split there is no set-up to save, and only separate groups run in parallel.
    let for_size = if splits.len() > 1 { MIN_READ_BYTES / read_bytes.max(1) } else { 1 };
    (for_size as usize).max(columns.div_ceil(MAX_GROUPS))
}

struct Scan<'a> {
    table: &'a Table,
    splits: &'a [Split],
    columns: &'a [usize],
    groups: Vec<Group>,
    next_group: AtomicUsize,
    summaries: Summaries<'a>,
}

struct Group {
    /// Positions in [`Scan::columns`].
    members: Vec<usize>,
    next_split: AtomicUsize,
    unfinished_splits: AtomicUsize,
    error: OnceLock<Error>,
}

impl<'a> Scan<'a> {
    fn new(
        table: &'a Table,
        splits: &'a [Split],
        columns: &'a [usize],
        width: usize,
        budget: usize,
    ) -> Self {
        let hive_type = |at: usize| &table.columns()[columns[at]].hive_type;
        let mut order: Vec<usize> = (0..columns.len()).collect();
        // Slow columns first, so that no thread is left alone with one at the end.
        order.sort_by_key(|&at| !(hive_type(at).is_bytes() || hive_type(at).is_nested()));
        let group = |members: &[usize]| Group {
            members: members.to_vec(),
            next_split: 0.into(),
            unfinished_splits: splits.len().into(),
            error: OnceLock::new(),
        };
        let summaries = Summaries::new((0..columns.len()).map(hive_type), budget);
        Self {
            table,
            splits,
            columns,
            groups: order.chunks(width).map(group).collect(),
            next_group: 0.into(),
            summaries,
        }
    }

    fn run<T: Send + Sync>(
        &self,
        progress: &dyn Progress,
        finish: &(dyn Fn(usize, Summary) -> T + Sync),
    ) -> Vec<Result<T>> {
        let bytes: u64 = self.splits.iter().map(|split| split.bytes).sum();
        progress.start(&format!("Reading {}", self.table.name()), bytes * self.groups.len() as u64);
        let results: Vec<OnceLock<Result<T>>> =
            self.columns.iter().map(|_| OnceLock::new()).collect();
        let finish_group = |group: &Group| {
            let mut largest_first = group.members.clone();
            largest_first.sort_by_cached_key(|&at| std::cmp::Reverse(self.summaries.size(at)));
            largest_first.into_iter().par_bridge().for_each(|at| {
                let finished = self.summaries.finish(at, |summary| match group.error.get() {
                    Some(error) => Err(error.clone()),
                    None => Ok(finish(self.columns[at], summary)),
                });
                results[at].get_or_init(|| finished.flatten());
            });
        };
        if self.splits.is_empty() {
            self.groups.iter().for_each(finish_group);
        }
        (0..rayon::current_num_threads()).into_par_iter().with_max_len(1).for_each(|_| {
            let unstarted = std::iter::from_fn(|| {
                self.groups.get(self.next_group.fetch_add(1, Ordering::Relaxed))
            });
            for group in unstarted.chain(&self.groups) {
                while let Some(&split) =
                    self.splits.get(group.next_split.fetch_add(1, Ordering::Relaxed))
                {
                    self.read(group, split, progress);
                    progress.advance(split.bytes);
                    if group.unfinished_splits.fetch_sub(1, Ordering::AcqRel) == 1 {
                        finish_group(group);
                    }
                }
            }
        });
        results.into_iter().filter_map(OnceLock::into_inner).collect()
    }

    fn read(&self, group: &Group, split: Split, progress: &dyn Progress) {
        if group.error.get().is_some() {
            return;
        }
        let columns: Vec<usize> = group.members.iter().map(|&at| self.columns[at]).collect();
        let read = progress.check_wanted().and_then(|()| {
            self.table.read(split, &columns, &mut |batch| {
                group
                    .members
                    .iter()
                    .zip(&batch.columns)
                    .try_for_each(|(&at, array)| self.summaries.add(at, array))
            })
        });
        if let Err(error) = read {
            group.error.get_or_init(|| error);
        }
    }
}
