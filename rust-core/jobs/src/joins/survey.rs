//! The first scan of join discovery, which keeps every column's values.

use std::sync::Mutex;

use combwise_core::joins::{TableValues, may_join};
use combwise_core::{Result, ValueSet};

use crate::{ColumnError, Progress, Searched, lock};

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
        table: &dyn Searched,
        columns: &[usize],
        scan_budget: usize,
        progress: &dyn Progress,
    ) -> Result<Vec<ColumnError>> {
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
        let results = table.summarize(columns, scan_budget, progress, &|column, summary| {
            let rows = summary.rows();
            let values = summary.value_set()?;
            let mut survey = lock(&survey);
            survey.tables[at].rows = rows;
            if survey.keeps_measures || may_join(&table.columns()[column], &values) {
                survey.keep(at, column, values);
            }
            Ok(())
        })?;
        let failed = columns
            .iter()
            .zip(results)
            .filter_map(|(&column, result)| Some((column, result.err()?)));
        Ok(failed
            .map(|(column, error)| ColumnError {
                column: table.columns()[column].name.clone(),
                message: error.to_string(),
            })
            .collect())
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
