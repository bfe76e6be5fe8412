//! Profiles a table.

use std::collections::BTreeSet;

use combwise_core::{ColumnProfile, Field, HiveType, Result};
use combwise_scan::{Skipped, Table};
use serde::Serialize;

use crate::correlate::{ColumnCorrelation, correlate};
use crate::findings::{Finding, findings};
use crate::summarize::summarize;
use crate::{Progress, Searched};

const READER_BYTES: usize = 160 << 20;

#[derive(Debug, Clone)]
pub struct ProfileOptions {
    /// The columns to profile; all if empty.
    pub columns: Vec<String>,
    /// The memory of the whole job, in bytes.
    pub memory: usize,
    pub correlations: bool,
}

impl Default for ProfileOptions {
    fn default() -> Self {
        Self { columns: Vec::new(), memory: 1 << 30, correlations: false }
    }
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct TableProfile {
    pub name: String,
    #[serde(skip)]
    pub sql_name: Vec<String>,
    pub rows: u64,
    /// The size of its files.
    pub bytes: u64,
    pub files: usize,
    pub formats: Vec<String>,
    /// What a filter spared, if there was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<Skipped>,
    pub partition_keys: Vec<String>,
    pub column_kinds: ColumnKinds,
    /// Each column, followed by its nested parts.
    pub columns: Vec<ColumnProfile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub correlations: Option<Vec<ColumnCorrelation>>,
    pub findings: Vec<Finding>,
    /// How the files were understood.
    pub notes: Vec<String>,
    /// The columns that could not be read, and so are missing from `columns`.
    pub errors: Vec<ColumnError>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct ColumnKinds {
    pub numeric: usize,
    pub text: usize,
    pub temporal: usize,
    pub boolean: usize,
    pub nested: usize,
    pub other: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct ColumnError {
    pub column: String,
    pub message: String,
}

/// Fails only if no column can be read; otherwise the failed ones are in [`TableProfile::errors`].
pub fn profile(
    table: &Table,
    options: &ProfileOptions,
    progress: &dyn Progress,
) -> Result<TableProfile> {
    let selected = table.select(&options.columns)?;
    // A summary may be copied as it grows, so they get half of what the readers leave.
    let budget = (options.memory.saturating_sub(READER_BYTES) / 2).max(options.memory / 4);
    let results = summarize(table, &selected, budget, progress, &|at, summary| {
        summary.profile(&table.columns()[at].name)
    });
    if let (Some(Err(error)), true) = (results.first(), results.iter().all(Result::is_err)) {
        return Err(error.clone());
    }
    let (mut columns, mut errors, mut readable) = (Vec::new(), Vec::new(), Vec::new());
    for (&at, result) in selected.iter().zip(results) {
        match result {
            Ok(profiles) => {
                columns.extend(profiles);
                readable.push(at);
            }
            Err(error) => errors.push(ColumnError {
                column: table.columns()[at].name.clone(),
                message: error.to_string(),
            }),
        }
    }
    let correlations =
        options.correlations.then(|| correlate(table, &readable, budget, progress)).transpose()?;
    let formats: BTreeSet<_> = table.files().map(|(_, format)| format).collect();
    let profile = TableProfile::of(table, &selected, columns, correlations);
    Ok(TableProfile {
        rows: if profile.columns.is_empty() { count_rows(table)? } else { profile.rows },
        bytes: table.files().map(|(file, _)| file.size()).sum(),
        files: table.files().len(),
        formats: formats.iter().map(ToString::to_string).collect(),
        skipped: table.skipped(),
        partition_keys: table.partition_keys().iter().map(|key| key.name.clone()).collect(),
        notes: table.notes().to_vec(),
        errors,
        ..profile
    })
}

impl TableProfile {
    /// All that follows from the columns' profiles, and nothing about files.
    pub(crate) fn of(
        table: &dyn Searched,
        selected: &[usize],
        columns: Vec<ColumnProfile>,
        correlations: Option<Vec<ColumnCorrelation>>,
    ) -> Self {
        Self {
            name: table.name().to_owned(),
            sql_name: table.sql_name().to_vec(),
            rows: columns.first().map_or(0, |column| column.rows),
            column_kinds: ColumnKinds::of(selected.iter().map(|&at| &table.columns()[at])),
            findings: findings(&columns, correlations.as_deref().unwrap_or_default()),
            columns,
            correlations,
            ..Self::default()
        }
    }
}

fn count_rows(table: &Table) -> Result<u64> {
    let mut rows = 0_u64;
    for split in table.splits() {
        table.read(split, &[], &mut |batch| {
            rows = rows.saturating_add(batch.rows as u64);
            Ok(())
        })?;
    }
    Ok(rows)
}

impl ColumnKinds {
    fn of<'a>(fields: impl Iterator<Item = &'a Field>) -> Self {
        let mut kinds = Self::default();
        for Field { hive_type, .. } in fields {
            *match hive_type {
                HiveType::Boolean => &mut kinds.boolean,
                _ if hive_type.is_numeric() => &mut kinds.numeric,
                _ if hive_type.is_text() => &mut kinds.text,
                _ if hive_type.is_temporal() => &mut kinds.temporal,
                _ if hive_type.is_nested() => &mut kinds.nested,
                _ => &mut kinds.other,
            } += 1;
        }
        kinds
    }

    /// Each kind's name with its number of columns.
    pub fn counts(&self) -> [(&'static str, usize); 6] {
        [
            ("numeric", self.numeric),
            ("text", self.text),
            ("temporal", self.temporal),
            ("boolean", self.boolean),
            ("nested", self.nested),
            ("other", self.other),
        ]
    }
}
