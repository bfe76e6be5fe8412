//! A table that is known only by its summary file: the summary of a struct of its columns.

use combwise_core::{Context, Field, HiveType, Result, Summary, bail};
use combwise_scan::{Source, StoredFile};
use rayon::prelude::*;

use crate::searched::{Found, Keep, Searched};
use crate::{Progress, TableProfile};

/// The longest array of Java, which writes these files.
const MAX_BYTES: u64 = 2 << 30;

/// Holds no values: they are read when they are needed, so that a job keeps to its budget.
pub struct SavedSummary {
    source: Source,
    file: StoredFile,
    columns: Vec<Field>,
}

impl SavedSummary {
    pub fn open(source: &Source) -> Result<Self> {
        let file = source.storage.file_of(&source.storage.entry(&source.location)?)?;
        match Summary::stored_type(&read(&file)?).context(|| &file)? {
            HiveType::Struct(columns) => Ok(Self { source: source.clone(), file, columns }),
            other => bail!("{file}: this is the summary of one {other} column, and not of a table"),
        }
    }

    pub fn profile(&self, columns: &[usize]) -> Result<TableProfile> {
        let summaries = self.read(columns)?.into_par_iter();
        let profiles = summaries.flat_map(|(at, summary)| summary.profile(&self.columns[at].name));
        Ok(TableProfile {
            bytes: self.file.size(),
            files: 1,
            formats: vec!["summary".to_owned()],
            ..TableProfile::of(self, columns, profiles.collect(), None)
        })
    }

    fn read(&self, columns: &[usize]) -> Result<Vec<(usize, Summary)>> {
        let whole = Summary::from_bytes(&read(&self.file)?).context(|| &self.file)?;
        if *whole.hive_type() != HiveType::Struct(self.columns.clone()) {
            bail!("{}: it changed while it was read", self.file);
        }
        let mut fields: Vec<_> = whole.into_fields().into_iter().map(Some).collect();
        Ok(columns.iter().filter_map(|&at| Some((at, fields[at].take()?.1))).collect())
    }
}

fn read(file: &StoredFile) -> Result<Vec<u8>> {
    if file.size() > MAX_BYTES {
        bail!("{file}: a summary file has at most 2 GiB");
    }
    let mut bytes = Vec::new();
    file.open().and_then(|open| open.read_range(0..file.size(), &mut bytes)).context(|| file)?;
    Ok(bytes)
}

impl Searched for SavedSummary {
    fn name(&self) -> &str {
        &self.source.name
    }

    fn sql_name(&self) -> &[String] {
        &self.source.sql_name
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
        Ok(self.read(columns)?.into_par_iter().map(|(at, summary)| keep(at, summary)).collect())
    }

    fn combine(&self, columns: &[usize], _: usize) -> Result<Option<Summary>> {
        let [_] = columns else { return Ok(None) };
        Ok(self.read(columns)?.pop().map(|(_, summary)| summary))
    }

    fn find(&self, columns: &[usize], ids: Vec<u64>) -> Result<Option<Found>> {
        let values = self.combine(columns, 0)?.map(Summary::value_set).transpose()?;
        Ok(values.and_then(|values| values.find(ids)))
    }
}
