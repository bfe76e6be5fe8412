//! Runs each command's job and delivers its result.

use std::io::{IsTerminal, Write};
use std::path::Path;

use combwise_core::joins::WordNet;
use combwise_core::{Context, Error, Result, bail, select_columns};
use combwise_jobs::words::counted;
use combwise_jobs::{JoinOptions, ProfileOptions, RowFormat, TableProfile, write_rows};

use serde::Serialize;

use crate::arguments::{
    Cat, Common, JoinFormat, Joins, Profile, ReportFormat, RowsFormat, Tables, Unions,
};
use crate::narrowing::{Narrowing, TableSkipped};
use crate::output::Output;
use crate::progress::Bar;
use crate::report::{self, Graph, JoinReport, Report, TableError};
use crate::sources::{Input, Inputs, Opened};
use crate::tell;

/// A table or column that cannot be read does not stop the others: its error is returned.
pub fn profile(arguments: &Profile, memory: usize) -> Result<Vec<String>> {
    let common = &arguments.common;
    let format = common.format(arguments.format, ReportFormat::Table)?;
    let output = open_output(common, &arguments.tables)?;
    let read = each_table(&arguments.tables, common, |table, columns, bar| {
        let options = ProfileOptions { columns, memory, correlations: arguments.correlations };
        profile_of(&table, &options, bar)
    })?;
    let report = Report { tables: read.tables, errors: read.errors };
    if !report.tables.is_empty() {
        output.write(|out| match format {
            ReportFormat::Table => Ok(report::write_text(&report, common.output.is_none(), out)?),
            ReportFormat::Html => Ok(out.write_all(report::html(&report).as_bytes())?),
            ReportFormat::Json => write_json(out, &report),
        })?;
    }
    Ok(report.error_messages())
}

pub fn joins(arguments: &Joins, memory: usize) -> Result<Vec<String>> {
    #[derive(Serialize)]
    struct Json<'a> {
        joins: &'a [combwise_jobs::Join],
        errors: &'a [String],
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        skipped: &'a [TableSkipped],
    }
    let Joins { common, all_pairs, header_threshold, .. } = arguments;
    let format = common.format(arguments.format, JoinFormat::Table)?;
    let (output, wordnet) =
        (open_output(common, &arguments.tables)?, read_wordnet(arguments.wordnet.as_deref())?);
    let read = each_table(&arguments.tables, common, |table, columns, _| {
        select(&table, &columns).map(|columns| (table, columns))
    })?;
    let (tables, columns): (Vec<_>, Vec<_>) = read.tables.into_iter().unzip();
    let options = JoinOptions {
        memory,
        columns,
        all_pairs: *all_pairs,
        header_threshold: *header_threshold,
        wordnet,
        new_tables: read.new_tables,
    };
    if tables.iter().any(|table| matches!(table, Opened::Summary(_))) {
        tell(
            "note: summaries hold no rows, so keys of several columns are not looked for in them.",
        );
    }
    let tables: Vec<_> = tables.iter().map(Opened::table).collect();
    let found = combwise_jobs::joins(&tables, &options, &Bar::new(true))?;
    let of_columns = found.errors.iter().map(|(table, error)| report::column_message(table, error));
    let errors: Vec<String> =
        of_columns.chain(read.errors.into_iter().map(|error| error.message)).collect();
    let (joins, all) = (&found.joins[..], *all_pairs || header_threshold.is_some());
    let report = JoinReport { joins, all, errors: &errors };
    if !tables.is_empty() && read.new_tables != Some(0) {
        output.write(|out| match format {
            JoinFormat::Table => Ok(report.write_text(out)?),
            JoinFormat::Json => {
                write_json(out, &Json { joins, errors: &errors, skipped: &read.skipped })
            }
            JoinFormat::Html => Ok(out.write_all(report.html().as_bytes())?),
            JoinFormat::Mermaid => Ok(out.write_all(Graph::of(joins).mermaid().as_bytes())?),
            JoinFormat::Dot => Ok(out.write_all(Graph::of(joins).dot().as_bytes())?),
        })?;
    }
    Ok(errors)
}

pub fn unions(arguments: &Unions, memory: usize) -> Result<Vec<String>> {
    let common = &arguments.common;
    let format = common.format(arguments.format, ReportFormat::Table)?;
    let (output, wordnet) =
        (open_output(common, &arguments.tables)?, read_wordnet(arguments.wordnet.as_deref())?);
    let read = each_table(&arguments.tables, common, |table, columns, bar| {
        let options = ProfileOptions { columns, memory, correlations: false };
        profile_of(&table, &options, bar)
    })?;
    let unions = combwise_jobs::unions(&read.tables, read.new_tables, wordnet.as_ref());
    let report = Report { tables: read.tables, errors: read.errors };
    let errors = report.error_messages();
    if !report.tables.is_empty() {
        output.write(|out| match format {
            ReportFormat::Table => Ok(report::write_unions(&unions, out)?),
            ReportFormat::Html => {
                Ok(out.write_all(report::unions_html(&unions, &errors).as_bytes())?)
            }
            ReportFormat::Json => {
                let mut json = serde_json::json!({"unions": unions, "errors": errors});
                if !read.skipped.is_empty() {
                    json["skipped"] = serde_json::json!(read.skipped);
                }
                write_json(out, &json)
            }
        })?;
    }
    Ok(errors)
}

pub fn cat(arguments: &Cat) -> Result<()> {
    let common = &arguments.common;
    let format = match common.format(arguments.format, RowsFormat::Csv)? {
        RowsFormat::Csv => RowFormat::Csv { guard_formulas: !arguments.verbatim },
        RowsFormat::Jsonl => RowFormat::JsonLines,
    };
    let output = Output::open(common.output.as_deref(), [&arguments.source])?;
    // Rows on a terminal, or in a pager, show progress by themselves.
    let bar = Bar::new(common.output.is_some() && std::io::stderr().is_terminal());
    let narrowing = Narrowing::new(common, false)?;
    let input = Input::single(&arguments.source, common)?;
    let opened = bar.waiting(&format!("Opening {}", input.name()), || {
        input.open_rows(common, &narrowing, &mut Vec::new())
    })?;
    let Some(mut table) = opened else { return Ok(()) };
    narrowing.filter(&mut table)?;
    let mut guarded = 0;
    let written = output.write(|out| {
        write_rows(&table, &common.columns, format, out, &bar).map(|values| guarded = values)
    });
    drop(bar);
    table
        .notes()
        .iter()
        .chain(&narrowing.notes(&table))
        .for_each(|note| tell(&format!("note: {note}")));
    if guarded > 0 {
        let values = counted(guarded, "value");
        tell(&format!(
            "note: {values} that a spreadsheet would run got an apostrophe in front; --verbatim leaves them as they are"
        ));
    }
    written
}

fn select(opened: &Opened, names: &[String]) -> Result<Vec<usize>> {
    select_columns(opened.table().name(), opened.table().columns(), names)
}

fn profile_of(opened: &Opened, options: &ProfileOptions, bar: &Bar) -> Result<TableProfile> {
    match opened {
        Opened::Rows(table) => combwise_jobs::profile(table, options, bar),
        Opened::Summary(_) if options.correlations => {
            bail!("{}: a summary holds no rows to find correlations in", opened.table().name())
        }
        Opened::Summary(summary) => summary.profile(&select(opened, &options.columns)?),
    }
}

struct Read<T> {
    tables: Vec<T>,
    /// How many of the first tables are new to the warehouse, if both were given.
    new_tables: Option<usize>,
    errors: Vec<TableError>,
    skipped: Vec<TableSkipped>,
}

/// Opens each table and hands it to `work` with its wanted columns. One that fails does not stop the others.
fn each_table<T>(
    tables: &Tables,
    common: &Common,
    work: impl Fn(Opened, Vec<String>, &Bar) -> Result<T>,
) -> Result<Read<T>> {
    let inputs = Inputs::find(&tables.sources, tables.warehouse.as_deref(), common)?;
    let all: Vec<&Input> = inputs.named.iter().chain(&inputs.others).collect();
    let narrowing = Narrowing::new(common, all.len() > 1)?;
    let (bar, mut notes) = (Bar::new(true), Vec::new());
    let open = |input: &Input, notes: &mut Vec<String>| {
        bar.waiting(&format!("Opening {}", input.name()), || input.open(common, &narrowing, notes))
    };
    // A mistyped name must be found before any table is scanned.
    let early = all.iter().filter(|_| narrowing.is_given()).map(|input| open(input, &mut notes));
    let early: Vec<_> = early.collect();
    if early.iter().all(Result::is_ok) {
        narrowing
            .check(&early.iter().flatten().flatten().map(Opened::table).collect::<Vec<_>>())?;
    }
    let mut early = early.into_iter();
    let mut read =
        Read { tables: Vec::new(), new_tables: None, errors: Vec::new(), skipped: Vec::new() };
    for (at, input) in all.iter().enumerate() {
        let name = input.name();
        let result = early.next().unwrap_or_else(|| open(input, &mut notes)).and_then(|table| {
            let Some(mut opened) = table else { return Ok(None) };
            let Some(columns) = narrowing.columns_of(opened.table()) else {
                notes.push(format!("note: {name} is left out, since it has none of --columns."));
                return Ok(None);
            };
            if let Opened::Rows(table) = &mut opened {
                narrowing.filter(table)?;
                let of_table = table.notes().iter().cloned().chain(narrowing.notes(table));
                notes.extend(of_table.map(|note| format!("note: {name}: {note}")));
                read.skipped.extend(TableSkipped::of(table));
            }
            work(opened, columns, &bar).map(Some)
        });
        match result {
            Ok(result) => read.tables.extend(result),
            Err(error) => read.errors.push(TableError { table: name, message: error.to_string() }),
        }
        if at + 1 == inputs.named.len() && tables.warehouse.is_some() {
            read.new_tables = Some(read.tables.len());
        }
    }
    drop(bar);
    notes.iter().for_each(|note| tell(note));
    Ok(read)
}

fn read_wordnet(directory: Option<&Path>) -> Result<Option<WordNet>> {
    let Some(path) = directory.map(|directory| directory.join("data.noun")) else {
        return Ok(None);
    };
    let nouns = std::fs::read_to_string(&path).context(|| path.display())?;
    WordNet::parse(&nouns).map(Some).context(|| path.display())
}

pub fn write_json(out: &mut dyn Write, value: &impl Serialize) -> Result<()> {
    // The writer makes many small writes, which should not each be a dynamic call.
    let mut out = std::io::BufWriter::new(out);
    serde_json::to_writer_pretty(&mut out, value).map_err(Error::new)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

fn open_output(common: &Common, tables: &Tables) -> Result<Output> {
    Output::open(common.output.as_deref(), tables.sources.iter().chain(&tables.warehouse))
}
