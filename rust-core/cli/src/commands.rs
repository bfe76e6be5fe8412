//! Runs each command's job and delivers its result.

use std::io::IsTerminal;

use combwise_core::{Error, Result};
use combwise_jobs::words::counted;
use combwise_jobs::{ProfileOptions, RowFormat, write_rows};
use combwise_scan::{Source, Table, Warehouse};

use crate::arguments::{Cat, Common, Profile, ReportFormat, RowsFormat, Tables};
use crate::output::Output;
use crate::progress::Bar;
use crate::report::{self, Report};
use crate::tell;

/// A table or column that cannot be read does not stop the others: its error is returned.
pub fn profile(arguments: &Profile, memory: usize) -> Result<Vec<String>> {
    let common = &arguments.common;
    let format = common.format(arguments.format, ReportFormat::Table)?;
    let sources = sources(&arguments.tables)?;
    let output = open_output(common, &arguments.tables)?;
    let options = ProfileOptions {
        columns: common.columns.clone(),
        memory,
        correlations: arguments.correlations,
    };
    let (bar, mut report) = (Bar::new(true), Report::default());
    for source in &sources {
        let table = bar.waiting(&format!("Opening {}", source.name), || {
            Table::open(source, &common.text_options())
        });
        match table.and_then(|table| combwise_jobs::profile(&table, &options, &bar)) {
            Ok(profile) => report.tables.push(profile),
            Err(error) => report.errors.push(report::TableError {
                table: source.name.clone(),
                message: error.to_string(),
            }),
        }
    }
    drop(bar);

    for table in &report.tables {
        table.notes.iter().for_each(|note| tell(&format!("note: {}: {note}", table.name)));
    }
    if !report.tables.is_empty() {
        output.write(|out| match format {
            ReportFormat::Table => Ok(report::write_text(&report, common.output.is_none(), out)?),
            ReportFormat::Html => Ok(out.write_all(report::html(&report).as_bytes())?),
            ReportFormat::Json => {
                serde_json::to_writer_pretty(&mut *out, &report).map_err(Error::new)?;
                Ok(writeln!(out)?)
            }
        })?;
    }
    Ok(report.error_messages())
}

pub fn cat(arguments: &Cat) -> Result<()> {
    let (common, source) = (&arguments.common, Source::at(&arguments.source));
    let format = match common.format(arguments.format, RowsFormat::Csv)? {
        RowsFormat::Csv => RowFormat::Csv { guard_formulas: !arguments.verbatim },
        RowsFormat::Jsonl => RowFormat::JsonLines,
    };
    let output = Output::open(common.output.as_deref(), [&arguments.source])?;
    // Rows on a terminal, or in a pager, show progress by themselves.
    let bar = Bar::new(common.output.is_some() && std::io::stderr().is_terminal());
    let table = bar.waiting(&format!("Opening {}", source.name), || {
        Table::open(&source, &common.text_options())
    })?;
    let mut guarded = 0;
    let written = output.write(|out| {
        write_rows(&table, &common.columns, format, out, &bar).map(|values| guarded = values)
    });
    drop(bar);
    table.notes().iter().for_each(|note| tell(&format!("note: {note}")));
    if guarded > 0 {
        let values = counted(guarded, "value");
        tell(&format!(
            "note: {values} that a spreadsheet would run got an apostrophe in front; --verbatim leaves them as they are"
        ));
    }
    written
}

/// The named tables, then the warehouse's others.
fn sources(tables: &Tables) -> Result<Vec<Source>> {
    let mut sources: Vec<Source> = tables.sources.iter().map(|path| Source::at(path)).collect();
    if let Some(directory) = &tables.warehouse {
        let warehouse = Warehouse::list(directory)?;
        for path in warehouse.skipped {
            tell(&format!("note: skipped {}, which is not named like data", path.display()));
        }
        let named: Vec<_> =
            tables.sources.iter().filter_map(|path| path.canonicalize().ok()).collect();
        let is_other =
            |table: &Source| !table.path.canonicalize().is_ok_and(|path| named.contains(&path));
        sources.extend(warehouse.tables.into_iter().filter(is_other));
    }
    Source::make_names_unique(&mut sources);
    Ok(sources)
}

fn open_output(common: &Common, tables: &Tables) -> Result<Output> {
    Output::open(common.output.as_deref(), tables.sources.iter().chain(&tables.warehouse))
}
