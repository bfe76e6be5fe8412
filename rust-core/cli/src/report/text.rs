//! The report for a terminal.

use std::io::{self, Write};

use combwise_core::ColumnProfile;
use combwise_jobs::words::{count, figure, percent, shortened};
use combwise_jobs::{Severity, TableProfile};
use comfy_table::{CellAlignment, Table, presets};

use super::{Report, distinct, headline, marked, printable, short_type, strongest};

/// Wide enough for a timestamp, and for a date.
const VALUE_WIDTH: usize = 19;
const NARROW_VALUE_WIDTH: usize = 11;
const NAME_WIDTH: usize = 48;

/// Takes the width that a value may have.
type Cell = fn(&ColumnProfile, usize) -> Option<String>;

/// On a narrow terminal, the last ones are left out.
const COLUMNS: [(&str, CellAlignment, Cell); 10] = [
    ("column", CellAlignment::Left, |column, _| {
        Some(printable(&shortened(&column.name, NAME_WIDTH)))
    }),
    ("type", CellAlignment::Left, |column, _| Some(short_type(column).to_owned())),
    ("filled", CellAlignment::Right, |column, _| column.filled.map(percent)),
    ("distinct", CellAlignment::Right, |column, _| Some(distinct(column))),
    ("min", CellAlignment::Left, |column, width| Some(value(column.min.as_ref()?, width))),
    ("max", CellAlignment::Left, |column, width| Some(value(column.max.as_ref()?, width))),
    ("mean", CellAlignment::Right, |column, _| column.mean.map(figure)),
    ("stddev", CellAlignment::Right, |column, _| column.stddev.map(figure)),
    ("most frequent", CellAlignment::Left, most_frequent),
    ("histogram", CellAlignment::Left, |column, _| Some(sparkline(column))),
];
const ALWAYS_SHOWN: usize = 4;

pub fn write_text(report: &Report, fit_terminal: bool, out: &mut dyn Write) -> io::Result<()> {
    let width = Table::new().width().filter(|_| fit_terminal).map_or(usize::MAX, usize::from);
    for (at, table) in report.tables.iter().enumerate() {
        let gap = if at == 0 { "" } else { "\n" };
        writeln!(out, "{gap}{}", printable(&format!("{}: {}", table.name, headline(table))))?;
        if !table.columns.is_empty() {
            writeln!(out, "\n{}", grid(table, width).trim_fmt())?;
        }
        write_correlations(table, out)?;
        write_findings(table, out)?;
    }
    Ok(())
}

pub fn plain_table(headings: impl IntoIterator<Item = impl ToString>) -> Table {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_style(comfy_table::TableComponent::HeaderLines, '─');
    table.set_header(headings.into_iter().map(|heading| heading.to_string()));
    table
}

fn grid(table: &TableProfile, width: usize) -> Table {
    let (mut shown, mut value_width) = (COLUMNS.len(), VALUE_WIDTH);
    loop {
        let mut grid = plain_table(COLUMNS[..shown].iter().map(|(title, ..)| title));
        for column in &table.columns {
            grid.add_row(
                COLUMNS[..shown]
                    .iter()
                    .map(|(.., cell)| cell(column, value_width).unwrap_or_default()),
            );
        }
        grid.column_iter_mut()
            .zip(COLUMNS)
            .for_each(|(column, (_, alignment, _))| column.set_cell_alignment(alignment));
        let needed: usize =
            grid.column_max_content_widths().iter().map(|&content| usize::from(content) + 2).sum();
        if needed <= width || shown == ALWAYS_SHOWN {
            return grid;
        }
        // Shorter values come before fewer figures, and a min without its max says little.
        if value_width > NARROW_VALUE_WIDTH {
            value_width = NARROW_VALUE_WIDTH
        } else {
            shown -= if COLUMNS[shown - 1].0 == "max" { 2 } else { 1 }
        }
    }
}

fn write_correlations(table: &TableProfile, out: &mut dyn Write) -> io::Result<()> {
    let Some(correlations) = &table.correlations else { return Ok(()) };
    let pairs = strongest(correlations);
    writeln!(
        out,
        "\n {}",
        if pairs.is_empty() { "No two numeric columns vary." } else { "Strongest correlations" }
    )?;
    for (pair, r) in pairs {
        writeln!(out, " {r:+.3}  {} ~ {}", printable(&pair.left), printable(&pair.right))?;
    }
    Ok(())
}

fn write_findings(table: &TableProfile, out: &mut dyn Write) -> io::Result<()> {
    if !table.findings.is_empty() {
        writeln!(out)?;
    }
    for finding in &table.findings {
        let mark = if finding.severity == Severity::Warning { '!' } else { '·' };
        writeln!(out, " {mark} {} {}", printable(&finding.column), printable(&finding.message))?;
    }
    Ok(())
}

fn value(text: &str, width: usize) -> String {
    let shown = shortened(&printable(&shortened(text, width)), width);
    if text.is_empty() || text.trim() != text { format!("\"{shown}\"") } else { shown }
}

fn most_frequent(column: &ColumnProfile, width: usize) -> Option<String> {
    let top = column.top.first().filter(|top| top.count > 1)?;
    Some(format!("{} ({})", value(&top.value, width), marked(column, &count(top.count))))
}

fn sparkline(column: &ColumnProfile) -> String {
    const LEVELS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let tallest = column.histogram.iter().map(|bin| bin.count).max().unwrap_or(0).max(1);
    column
        .histogram
        .iter()
        .map(|bin| LEVELS[(bin.count as f64 * 8.0 / tallest as f64).ceil() as usize])
        .collect()
}
