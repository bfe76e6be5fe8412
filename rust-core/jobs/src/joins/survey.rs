//! The scans behind join discovery: the first, which keeps every column's values, and the targeted
//! ones, which look for given values or read several columns as one.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use combwise_core::joins::{TableValues, may_join};
use combwise_core::{HiveType, Result, Summary, ValueSet, row_hashes, row_ids};
use combwise_scan::Table;
use foldhash::HashMap;
use rayon::prelude::*;

use crate::budget::Summaries;
use crate::summarize::summarize;
use crate::{ColumnError, Progress, lock};

/// However small the budget, a column keeps this much.
const MIN_SAMPLE_BYTES: usize = 4 << 10;

/// The values of all tables so far. Past the budget, the largest columns become samples.
pub(super) struct Survey {
    pub tables: Vec<TableValues>,
    keeps_measures: bool,
    budget: usize,
    used: usize,
    most_per_column: usize,
}

impl Survey {
    pub fn new(budget: usize, keeps_measures: bool) -> Self {
        Self { tables: Vec::new(), keeps_measures, budget, used: 0, most_per_column: budget }
    }

    /// Returns the errors of the columns that could not be read.
    pub fn add(
        &mut self,
        table: &Table,
        columns: &[usize],
        scan_budget: usize,
        progress: &dyn Progress,
    ) -> Vec<ColumnError> {
        let (at, fields) = (self.tables.len(), table.columns().to_vec());
        self.tables.push(TableValues {
            name: table.sql_name().last().cloned().unwrap_or_default(),
            rows: 0,
            values: vec![None; fields.len()],
            fields,
        });
        let is_scalar = |&at: &usize| !table.columns()[at].hive_type.is_nested();
        let columns = &columns.iter().copied().filter(is_scalar).collect::<Vec<_>>();
        let survey = Mutex::new(self);
        let results = summarize(table, columns, scan_budget, progress, &|column, summary| {
            let rows = summary.rows();
            let values = summary.value_set()?;
            let mut survey = lock(&survey);
            survey.tables[at].rows = rows;
            if survey.keeps_measures || may_join(&table.columns()[column], &values) {
                survey.keep(at, column, values);
            }
            Result::<()>::Ok(())
        });
        let failed = columns
            .iter()
            .zip(results)
            .filter_map(|(&column, result)| Some((column, result.flatten().err()?)));
        failed
            .map(|(column, error)| ColumnError {
                column: table.columns()[column].name.clone(),
                message: error.to_string(),
            })
            .collect()
    }

    fn keep(&mut self, table: usize, column: usize, mut values: ValueSet) {
        values.fit(self.most_per_column);
        self.used += values.heap_size();
        self.tables[table].values[column] = Some(values);
        while self.used > self.budget && self.most_per_column > MIN_SAMPLE_BYTES {
            self.most_per_column = self.most_per_column / 4 * 3;
            let held = self.tables.iter_mut().flat_map(|table| &mut table.values).flatten();
            self.used = held
                .map(|values| {
                    values.fit(self.most_per_column);
                    values.heap_size()
                })
                .sum();
        }
    }
}

fn types<'a>(table: &'a Table, columns: &[usize]) -> Vec<&'a HiveType> {
    columns.iter().map(|&at| &table.columns()[at].hive_type).collect()
}

/// The values of one column, or the combinations of several, as far as `budget` holds them.
pub(super) fn read_values(table: &Table, columns: &[usize], budget: usize) -> Result<ValueSet> {
    let types = types(table, columns);
    let hive_type = if let [only] = types[..] { only } else { &HiveType::BigInt };
    let summaries = Summaries::new([hive_type].into_iter(), budget);
    table.splits().into_par_iter().try_for_each(|split| {
        table.read(split, columns, &mut |batch| match &batch.columns[..] {
            [only] => summaries.add(0, only),
            several => summaries.add(0, &row_hashes(several, &types)?),
        })
    })?;
    summaries.finish(0, Summary::value_set)?
}

/// The rows that each of `ids` has in a column, or in a combination of columns.
pub(super) fn find(
    table: &Table,
    columns: &[usize],
    ids: impl Iterator<Item = u64>,
) -> Result<Vec<(u64, u64)>> {
    let (types, rows): (_, HashMap<u64, AtomicU64>) =
        (types(table, columns), ids.map(|id| (id, 0.into())).collect());
    table.splits().into_par_iter().try_for_each(|split| {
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
