//! Correlations compare rows, so they need their own pass over the data.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use combwise_core::{Comoments, Result, bail};
use combwise_scan::Table;
use rayon::prelude::*;
use serde::Serialize;

use crate::{Progress, lock};

/// Two million pairs.
const MAX_COLUMNS: usize = 2000;
/// Values in one step, which bounds the size of its matrices.
const STEP_VALUES: usize = 1 << 19;
/// What one thread needs: for a step, and for each cell of a square of the columns.
const STEP_BYTES: usize = 48 * STEP_VALUES;
const PAIR_BYTES: usize = 56;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ColumnCorrelation {
    pub left: String,
    pub right: String,
    /// Pearson's r, or `None` if either column is constant.
    pub r: Option<f64>,
    /// The rows where both have a finite value.
    pub rows: u64,
}

/// Every pair of the numeric ones among `columns`.
pub(crate) fn correlate(
    table: &Table,
    columns: &[usize],
    budget: usize,
    progress: &dyn Progress,
) -> Result<Vec<ColumnCorrelation>> {
    let numeric = columns
        .iter()
        .map(|&at| (at, &table.columns()[at].hive_type))
        .filter(|(_, hive_type)| hive_type.is_numeric());
    let (columns, types): (Vec<usize>, Vec<_>) = numeric.unzip();
    if columns.len() > MAX_COLUMNS {
        bail!(
            "{} has {} numeric columns, and correlations take {MAX_COLUMNS}: choose some with --columns",
            table.name(),
            columns.len()
        );
    }
    if columns.len() < 2 {
        return Ok(Vec::new());
    }
    let splits = table.splits();
    progress.start(
        &format!("Correlating {}", table.name()),
        splits.iter().map(|split| split.bytes).sum(),
    );
    let step = STEP_VALUES / columns.len();
    let total = Mutex::new(Comoments::new(columns.len()));
    let workers = (budget / (PAIR_BYTES * columns.len().pow(2) + STEP_BYTES))
        .clamp(1, rayon::current_num_threads());
    let next_split = AtomicUsize::new(0);
    (0..workers).into_par_iter().try_for_each(|_| {
        let mut comoments = Comoments::new(columns.len());
        while let Some(&split) = splits.get(next_split.fetch_add(1, Ordering::Relaxed)) {
            table.read(split, &columns, &mut |batch| {
                (0..batch.rows).step_by(step).try_for_each(|start| {
                    let part = batch
                        .columns
                        .iter()
                        .map(|array| array.slice(start, step.min(batch.rows - start)));
                    comoments.add(&part.collect::<Vec<_>>(), &types)
                })
            })?;
            progress.advance(split.bytes);
        }
        lock(&total).merge(&comoments);
        Result::<()>::Ok(())
    })?;
    let name = |at: usize| table.columns()[columns[at]].name.clone();
    let total = lock(&total);
    let named = total.correlations().map(|pair| ColumnCorrelation {
        left: name(pair.left),
        right: name(pair.right),
        r: pair.r,
        rows: pair.rows,
    });
    Ok(named.collect())
}
