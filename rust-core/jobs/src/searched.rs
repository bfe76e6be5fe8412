//! What join discovery needs of a table, wherever its rows are.

use std::sync::atomic::{AtomicU64, Ordering};

use combwise_core::{Field, HiveType, Result, Summary, row_hashes, row_ids};
use combwise_scan::Table;
use foldhash::HashMap;
use rayon::prelude::*;

use crate::Progress;
use crate::budget::Summaries;
use crate::summarize::summarize;

/// Takes a column's position and its summary.
pub type Keep<'a> = dyn Fn(usize, Summary) -> Result<()> + Sync + 'a;

/// Pairs of a value's id and its number of rows.
pub type Found = Vec<(u64, u64)>;

/// A table whose rows are here, on a cluster or no longer at hand. In the last case, what needs
/// them gives `None`.
pub trait Searched: Sync {
    fn name(&self) -> &str;

    fn sql_name(&self) -> &[String];

    fn columns(&self) -> &[Field];

    /// Hands each of `columns` to `keep`, and returns how each went.
    fn summarize(
        &self,
        columns: &[usize],
        budget: usize,
        progress: &dyn Progress,
        keep: &Keep,
    ) -> Result<Vec<Result<()>>>;

    /// The values of one column, or the combinations of several.
    fn combine(&self, columns: &[usize], budget: usize) -> Result<Option<Summary>>;

    /// Those of `ids` that a column has, or a combination of columns.
    fn find(&self, columns: &[usize], ids: Vec<u64>) -> Result<Option<Found>>;
}

impl Searched for Table {
    fn name(&self) -> &str {
        self.name()
    }

    fn sql_name(&self) -> &[String] {
        self.sql_name()
    }

    fn columns(&self) -> &[Field] {
        self.columns()
    }

    fn summarize(
        &self,
        columns: &[usize],
        budget: usize,
        progress: &dyn Progress,
        keep: &Keep,
    ) -> Result<Vec<Result<()>>> {
        let kept = summarize(self, columns, budget, progress, keep);
        Ok(kept.into_iter().map(Result::flatten).collect())
    }

    fn combine(&self, columns: &[usize], budget: usize) -> Result<Option<Summary>> {
        combine(self, columns, budget, &()).map(Some)
    }

    fn find(&self, columns: &[usize], ids: Vec<u64>) -> Result<Option<Found>> {
        find(self, columns, ids, &()).map(Some)
    }
}

fn types<'a>(table: &'a Table, columns: &[usize]) -> Vec<&'a HiveType> {
    columns.iter().map(|&at| &table.columns()[at].hive_type).collect()
}

pub(crate) fn combine(
    table: &Table,
    columns: &[usize],
    budget: usize,
    progress: &dyn Progress,
) -> Result<Summary> {
    let types = types(table, columns);
    let hive_type = if let [only] = types[..] { only } else { &HiveType::BigInt };
    let summaries = Summaries::new([hive_type].into_iter(), budget);
    table.splits().into_par_iter().try_for_each(|split| {
        progress.check_wanted()?;
        table.read(split, columns, &mut |batch| match &batch.columns[..] {
            [only] => summaries.add(0, only),
            several => summaries.add(0, &row_hashes(several, &types)?),
        })
    })?;
    summaries.finish(0, |summary| summary)
}

pub(crate) fn find(
    table: &Table,
    columns: &[usize],
    ids: Vec<u64>,
    progress: &dyn Progress,
) -> Result<Found> {
    let (types, rows): (_, HashMap<u64, AtomicU64>) =
        (types(table, columns), ids.into_iter().map(|id| (id, 0.into())).collect());
    table.splits().into_par_iter().try_for_each(|split| {
        progress.check_wanted()?;
        table.read(split, columns, &mut |batch| {
            for count in
                row_ids(&batch.columns, &types)?.iter().flatten().filter_map(|id| rows.get(id))
            {
                count.fetch_add(1, Ordering::Relaxed);
            }
            Ok(())
        })
    })?;
    Ok(rows
        .into_iter()
        .map(|(id, rows)| (id, rows.into_inner()))
        .filter(|&(_, rows)| rows > 0)
        .collect())
}
