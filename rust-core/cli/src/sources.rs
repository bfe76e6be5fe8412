//! From the sources on the command line to opened tables.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use combwise_core::{Error, Result, bail};
use combwise_jobs::{SavedSummary, Searched};
use combwise_scan::{Location, Source, Storage, Table, Warehouse};

use crate::arguments::Common;
use crate::metastore::Metastore;
use crate::narrowing::Narrowing;
use crate::tell;

const SCHEME: &str = "hive://";

/// The tables that were named, then the warehouse's others.
pub struct Inputs {
    pub named: Vec<Input>,
    pub others: Vec<Input>,
}

pub enum Input {
    Path(Source),
    Hive(HiveTable),
}

pub struct HiveTable {
    metastore: Metastore,
    storage: Storage,
    database: String,
    table: String,
    /// Only its database was named.
    is_implied: bool,
}

pub enum Opened {
    Rows(Table),
    Summary(SavedSummary),
}

impl Opened {
    pub fn table(&self) -> &dyn Searched {
        match self {
            Self::Rows(table) => table,
            Self::Summary(summary) => summary,
        }
    }
}

struct Finder<'a> {
    common: &'a Common,
    storage: Storage,
    metastore: Option<Metastore>,
}

impl Inputs {
    pub fn find(sources: &[PathBuf], warehouse: Option<&Path>, common: &Common) -> Result<Self> {
        let mut finder = Finder { common, storage: Storage::default(), metastore: None };
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        for source in sources {
            all.extend(finder.source(source)?);
        }
        if let Some(repeated) = all.iter().find(|input| !seen.insert(input.identity())) {
            bail!("{} is named twice", repeated.identity());
        }
        let count = all.len();
        if let Some(warehouse) = warehouse {
            let tables = finder.warehouse(warehouse)?.into_iter();
            all.extend(tables.filter(|input| !seen.contains(&input.identity())));
        }
        // Results must tell tables of one name apart.
        let names: Vec<String> = all.iter().map(Input::name).collect();
        for input in &mut all {
            if let Input::Path(source) = input
                && names.iter().filter(|&name| *name == source.name).count() > 1
            {
                source.name = source.location.to_string();
            }
        }
        let others = all.split_off(count);
        Ok(Self { named: all, others })
    }
}

impl Finder<'_> {
    fn source(&mut self, argument: &Path) -> Result<Vec<Input>> {
        match hive_names(argument)? {
            Some((database, table)) => self.hive_tables(&database, table),
            None => {
                Ok(vec![Input::Path(Source::new(&self.storage, Location::of_argument(argument)?))])
            }
        }
    }

    fn warehouse(&mut self, argument: &Path) -> Result<Vec<Input>> {
        match hive_names(argument)? {
            Some((database, None)) => self.hive_tables(&database, None),
            Some((database, Some(_))) => bail!("--warehouse takes a database: {SCHEME}{database}"),
            None => {
                let warehouse = Warehouse::list(&self.storage, &Location::of_argument(argument)?)?;
                for location in warehouse.skipped {
                    tell(&format!("note: skipped {location}, which is not named like data"));
                }
                Ok(warehouse.tables.into_iter().map(Input::Path).collect())
            }
        }
    }

    fn hive_tables(&mut self, database: &str, table: Option<String>) -> Result<Vec<Input>> {
        let metastore = match &self.metastore {
            Some(started) => started,
            None => self.metastore.insert(Metastore::start(&self.common.hive.launch())?),
        };
        let is_implied = table.is_none();
        let names = table.map_or_else(|| metastore.table_names(database), |name| Ok(vec![name]))?;
        let input = |table| {
            let (metastore, database) = (metastore.clone(), database.to_owned());
            Input::Hive(HiveTable {
                metastore,
                storage: self.storage.clone(),
                database,
                table,
                is_implied,
            })
        };
        Ok(names.into_iter().map(input).collect())
    }
}

/// The database and the table, if this is a `hive://` address. They may be copied from SQL.
fn hive_names(argument: &Path) -> Result<Option<(String, Option<String>)>> {
    let text = argument.to_string_lossy().trim().to_lowercase().replace('`', "");
    let Some(names) = text.strip_prefix(SCHEME) else { return Ok(None) };
    let names = names.trim_end_matches('/');
    let (database, table) = (names.split_once('/').or(names.split_once('.')))
        .map_or((names, None), |(database, table)| (database, Some(table)));
    // Only the table's name can hold a slash, and no database's holds a port.
    if database.is_empty() || database.contains([':', '@']) {
        bail!("give {SCHEME}DATABASE/TABLE or {SCHEME}DATABASE, and any server with --metastore");
    }
    Ok(Some((database.to_owned(), table.map(str::to_owned))))
}

impl Input {
    pub fn single(argument: &Path, common: &Common) -> Result<Self> {
        if let Some((database, None)) = hive_names(argument)? {
            bail!("give one table, as {SCHEME}{database}/TABLE");
        }
        let found = Inputs::find(&[argument.to_owned()], None, common)?.named.pop();
        found.ok_or_else(|| Error::new("no table was given"))
    }

    pub fn name(&self) -> String {
        match self {
            Self::Path(source) => source.name.clone(),
            Self::Hive(HiveTable { database, table, .. }) => format!("{database}.{table}"),
        }
    }

    fn identity(&self) -> String {
        match self {
            Self::Path(source) => source.location.canonical().to_string(),
            Self::Hive(HiveTable { database, table, .. }) => format!("{SCHEME}{database}/{table}"),
        }
    }

    /// As [`Self::open_rows`], but it also takes a summary file.
    pub fn open(
        &self,
        common: &Common,
        narrowing: &Narrowing,
        notes: &mut Vec<String>,
    ) -> Result<Option<Opened>> {
        match self {
            Self::Path(source) if source.is_summary() => {
                if common.filter.is_some() {
                    bail!(
                        "{}: a summary holds no rows for --where to choose from",
                        source.location
                    );
                }
                Ok(Some(Opened::Summary(SavedSummary::open(source)?)))
            }
            _ => Ok(self.open_rows(common, narrowing, notes)?.map(Opened::Rows)),
        }
    }

    /// `None`, with a note, for a view or the like of which only the database was named.
    pub fn open_rows(
        &self,
        common: &Common,
        narrowing: &Narrowing,
        notes: &mut Vec<String>,
    ) -> Result<Option<Table>> {
        match self {
            Self::Path(source) => {
                source.open(&common.text_options(), common.assume_committed).map(Some)
            }
            Self::Hive(HiveTable { metastore, storage, database, table, is_implied }) => {
                let (mut description, lease) = metastore.describe(database, table)?;
                if let (true, Err(why)) = (is_implied, description.check_readable()) {
                    notes.push(format!("note: skipped: {why}"));
                    return Ok(None);
                }
                let pruned = description.prune(|columns| narrowing.predicate(columns))?;
                let piece = description.list(storage)?;
                lease.confirm()?;
                let table = piece.open(storage)?.without_partitions(pruned);
                Ok(Some(table.holding(Arc::new(lease))))
            }
        }
    }
}
