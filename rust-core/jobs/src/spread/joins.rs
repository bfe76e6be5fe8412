//! Join discovery on a driver, with each scan done by the cluster.

use combwise_core::{Error, Field, Result, Summary, bail};
use rayon::prelude::*;

use super::{Options, Origin, Work};
use crate::searched::{Found, Keep, Searched};
use crate::{Join, JoinOptions, Progress};

/// Runs work on every task of a table. It is called only on the thread that called [`joins`].
pub trait Cluster: Sync {
    /// The merged summaries, in the order of their numbers.
    fn run(&self, table: usize, work: &Work) -> Result<Vec<Vec<u8>>>;
}

struct Spread<'a> {
    cluster: &'a dyn Cluster,
    number: usize,
    name: String,
    sql_name: Vec<String>,
    columns: Vec<Field>,
}

pub fn joins(
    origins: &[Origin],
    options: &Options,
    memory: usize,
    cluster: &dyn Cluster,
) -> Result<Vec<Join>> {
    let spread = |(number, origin): (usize, &Origin)| {
        let (name, sql_name, columns) = (origin.name(), origin.sql_name(), origin.columns()?);
        Ok(Spread { cluster, number, name, sql_name, columns })
    };
    let tables = origins.iter().enumerate().map(spread).collect::<Result<Vec<_>>>()?;
    let options = JoinOptions {
        memory,
        columns: origins.iter().map(|origin| origin.select(options)).collect::<Result<_>>()?,
        all_pairs: options.all_pairs,
        header_threshold: options.header_threshold,
        wordnet: None,
        new_tables: None,
    };
    let tables: Vec<&dyn Searched> = tables.iter().map(|table| table as _).collect();
    let found = crate::joins(&tables, &options, &())?;
    match found.errors.first() {
        Some((table, error)) => bail!("{table}: column {}: {}", error.column, error.message),
        None => Ok(found.joins),
    }
}

impl Spread<'_> {
    fn only(&self, work: &Work) -> Result<Summary> {
        let summary = self.cluster.run(self.number, work)?.pop();
        Summary::from_bytes(&summary.ok_or_else(|| Error::new("no task gave a summary"))?)
    }
}

impl Searched for Spread<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    fn sql_name(&self) -> &[String] {
        &self.sql_name
    }

    fn columns(&self) -> &[Field] {
        &self.columns
    }

    fn summarize(
        &self,
        columns: &[usize],
        _: usize,
        _: &dyn Progress,
        keep: &Keep,
    ) -> Result<Vec<Result<()>>> {
        let mut ascending = columns.to_vec();
        ascending.sort_unstable();
        let merged = self.cluster.run(self.number, &Work::Each(columns.to_vec()))?;
        let summaries = ascending.into_par_iter().zip(merged);
        summaries.try_for_each(|(at, bytes)| keep(at, Summary::from_bytes(&bytes)?))?;
        Ok(vec![Ok(()); columns.len()])
    }

    fn combine(&self, columns: &[usize], _: usize) -> Result<Option<Summary>> {
        self.only(&Work::Combined(columns.to_vec())).map(Some)
    }

    fn find(&self, columns: &[usize], ids: Vec<u64>) -> Result<Option<Found>> {
        Ok(self.only(&Work::Find { columns: columns.to_vec(), ids })?.into_id_counts())
    }
}
