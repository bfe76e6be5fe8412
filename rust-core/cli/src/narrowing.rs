//! Applies `--where` and `--columns` to tables, and tells what was skipped.

use bytesize::ByteSize;
use combwise_core::filter::{Filter, Predicate};
use combwise_core::{Context, Field, Result, bail, field_names, find_name};
use combwise_jobs::Searched;
use combwise_jobs::words::counted;
use combwise_scan::{DEFAULT_PARTITION, Skipped, Table};
use serde::Serialize;

use crate::arguments::Common;

const OPTION: &str = "--where";

pub struct Narrowing<'a> {
    filter: Option<Filter>,
    columns: &'a [String],
    /// Then a table may lack some of the columns.
    several_tables: bool,
}

#[derive(Serialize)]
pub struct TableSkipped {
    table: String,
    #[serde(flatten)]
    skipped: Skipped,
}

impl<'a> Narrowing<'a> {
    pub fn new(common: &'a Common, several_tables: bool) -> Result<Self> {
        let filter = common.filter.as_deref().map(str::parse).transpose().context(|| OPTION)?;
        Ok(Self { filter, columns: &common.columns, several_tables })
    }

    pub fn is_given(&self) -> bool {
        self.filter.is_some() || !self.columns.is_empty()
    }

    /// As much of the filter as applies to a table with these columns.
    pub fn predicate(&self, columns: &[Field]) -> Result<Option<Predicate>> {
        let bound = match &self.filter {
            None => Ok(None),
            // A table without files has no columns, and no rows either.
            Some(filter) if self.several_tables || columns.is_empty() => filter.bind_parts(columns),
            Some(filter) => filter.bind(columns).map(Some),
        };
        bound.context(|| OPTION)
    }

    /// Fails for a name that is of no use to any table.
    pub fn check(&self, tables: &[&dyn Searched]) -> Result<()> {
        if !self.several_tables || tables.is_empty() {
            return Ok(());
        }
        let is_unknown = |name: &&String| !tables.iter().any(|&table| has(table, name));
        if let Some(name) = self.columns.iter().find(is_unknown) {
            bail!("--columns: no table has a column {name}");
        }
        let columns: Vec<_> = tables.iter().map(|table| table.columns()).collect();
        self.filter.iter().try_for_each(|filter| filter.check_applies(&columns).context(|| OPTION))
    }

    /// The wanted columns of a table, where none means all. `None` if the table is left out.
    pub fn columns_of(&self, table: &dyn Searched) -> Option<Vec<String>> {
        let wanted = self.columns.iter().filter(|name| !self.several_tables || has(table, name));
        Some(wanted.cloned().collect::<Vec<_>>())
            .filter(|wanted| !wanted.is_empty() || self.columns.is_empty())
    }

    pub fn filter(&self, table: &mut Table) -> Result<()> {
        let predicate = self.predicate(table.columns());
        let predicate =
            if self.several_tables { predicate.context(|| table.name()) } else { predicate };
        predicate?.map_or(Ok(()), |predicate| table.filter(&predicate))
    }

    /// What a person should know about the filter's effect on a table.
    pub fn notes(&self, table: &Table) -> Vec<String> {
        let partly =
            self.filter.as_ref().filter(|filter| !filter.fits(table.columns())).map(|_| {
                let what = if table.skipped().is_some() {
                    "only part of --where applies"
                } else {
                    "--where does not apply"
                };
                format!("{what}, since it names columns that this table lacks.")
            });
        let names_default = |filter: &Filter| filter.to_string().contains(DEFAULT_PARTITION);
        let default = (self.filter.as_ref().is_some_and(names_default)
            && !table.partition_keys().is_empty())
        .then(|| format!("a key of {DEFAULT_PARTITION} is null here; test it with IS NULL."));
        partly.into_iter().chain(default).chain(table.skipped().and_then(describe)).collect()
    }
}

impl TableSkipped {
    pub fn of(table: &Table) -> Option<Self> {
        Some(Self { table: table.name().to_owned(), skipped: table.skipped()? })
    }
}

fn has(table: &dyn Searched, name: &str) -> bool {
    find_name(field_names(table.columns()).into_iter(), name).is_some()
}

fn describe(skipped: Skipped) -> Option<String> {
    let Skipped { partitions, files, stripes, row_groups, pages, bytes } = skipped;
    let counts = [partitions, files, stripes, row_groups, pages];
    let counts = counts.into_iter().zip(["partition", "file", "stripe", "row group", "page"]);
    let parts: Vec<String> =
        counts.filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun)).collect();
    let size = if bytes > 0 { format!(" ({})", ByteSize(bytes)) } else { String::new() };
    (!parts.is_empty()).then(|| format!("--where skipped {}{size}.", parts.join(", ")))
}
