//! On an executor: reads one piece of a table.

use arrow_array::ArrayRef;
use combwise_core::filter::Filter;
use combwise_core::{Consumer, Context, Field, Result, Summary, structure};
use combwise_scan::hive::Piece;
use combwise_scan::{Batch, Source, Storage, Table};
use rayon::ThreadPool;
use serde::{Deserialize, Serialize};

use super::Options;
use super::stream::{Stream, pool};
use crate::Progress;
use crate::searched::{Searched, combine, find};

/// Enough that neither side waits for every batch, and few enough to stay in the cache.
const BATCHES_AHEAD: usize = 2;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Task {
    pub(super) piece: Piece,
    pub(super) filter: Option<String>,
}

/// Which summaries each task makes. Columns are given by position.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Work {
    /// One for each column, numbered by its position.
    Each(Vec<usize>),
    /// One, of the columns' combinations.
    Combined(Vec<usize>),
    /// One, that counts how often these ids occur.
    Find { columns: Vec<usize>, ids: Vec<u64> },
}

impl Work {
    /// How many summaries it gives.
    pub fn count(&self) -> usize {
        if let Self::Each(columns) = self { columns.len() } else { 1 }
    }

    /// Whether its summary is of no use as a sketch. Such a one is no larger than the work itself.
    pub fn must_stay_exact(&self) -> bool {
        matches!(self, Self::Find { .. })
    }
}

/// Batches in the forms of one [`Consumer`], each as a struct of its columns.
pub struct Rows {
    /// A batch without rows.
    pub empty: ArrayRef,
    pub batches: Stream<ArrayRef>,
}

impl Task {
    /// Each summary is given as soon as it is complete. Any failure fails the task, so that the
    /// host can try it again elsewhere.
    pub fn summaries(
        self,
        storage: Storage,
        work: Work,
        budget: usize,
        threads: usize,
    ) -> Result<Stream<(usize, Vec<u8>)>> {
        Stream::start(pool(threads)?, 1, move |outlet| {
            let table = self.open(&storage)?;
            let send = |number, mut summary: Summary| outlet.send((number, summary.to_bytes()));
            match work {
                Work::Each(columns) => {
                    table.summarize(&columns, budget, outlet, &send)?.into_iter().collect()
                }
                Work::Combined(columns) => send(0, combine(&table, &columns, budget, outlet)?),
                Work::Find { columns, ids } => {
                    send(0, Summary::of_id_counts(find(&table, &columns, ids, outlet)?))
                }
            }
        })
    }

    pub fn rows(&self, storage: &Storage, columns: Vec<usize>) -> Result<Rows> {
        let pool = pool(1)?;
        Rows::start(pool.install(|| self.open(storage))?, columns, Consumer::Spark, pool)
    }

    fn open(&self, storage: &Storage) -> Result<Table> {
        let filter: Option<Filter> = self.filter.as_deref().map(str::parse).transpose()?;
        filtered(self.piece.open(storage)?, filter.as_ref())
    }
}

fn filtered(mut table: Table, filter: Option<&Filter>) -> Result<Table> {
    if let Some(filter) = filter {
        table.filter(&filter.bind(table.columns()).context(|| "the filter")?)?;
    }
    Ok(table)
}

impl Rows {
    /// A whole table, in the order of its files.
    pub fn of_path(source: &Source, options: &Options) -> Result<Self> {
        let pool = pool(1)?;
        let table = pool.install(|| {
            let table = source.open(&options.text, options.assume_committed)?;
            filtered(table, options.filter.as_ref())
        })?;
        let columns = table.select(&options.columns)?;
        Self::start(table, columns, Consumer::Arrow, pool)
    }

    fn start(
        table: Table,
        columns: Vec<usize>,
        consumer: Consumer,
        pool: ThreadPool,
    ) -> Result<Self> {
        let fields: Vec<Field> = columns.iter().map(|&at| table.columns()[at].clone()).collect();
        let none = fields.iter().map(|field| consumer.empty(&field.hive_type));
        let empty = named(&fields, none, 0)?;
        let batches = Stream::start(pool, BATCHES_AHEAD, move |outlet| {
            table.splits().into_iter().try_for_each(|split| {
                outlet.check_wanted()?;
                table.read(split, &columns, &mut |Batch { rows, columns: arrays }| {
                    let converted = (arrays.iter().zip(&fields))
                        .map(|(array, field)| consumer.convert(array, &field.hive_type));
                    outlet.send(named(&fields, converted, rows)?)
                })
            })
        })?;
        Ok(Self { empty, batches })
    }
}

fn named(
    fields: &[Field],
    arrays: impl Iterator<Item = Result<ArrayRef>>,
    rows: usize,
) -> Result<ArrayRef> {
    let member = |(Field { name, .. }, array): (&Field, Result<_>)| {
        Ok((name.clone(), array.context(|| format!("column {name}"))?))
    };
    structure(fields.iter().zip(arrays).map(member).collect::<Result<_>>()?, rows, None)
}
