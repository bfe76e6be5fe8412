//! A profile as people and programs read it.

mod charts;
mod graph;
mod html;
mod joins;
mod text;

use bytesize::ByteSize;
use combwise_core::ColumnProfile;
use combwise_jobs::words::{count, counted};
use combwise_jobs::{ColumnCorrelation, ColumnError, TableProfile};
use serde::Serialize;

pub use graph::Graph;
pub use html::html;
pub use joins::{JoinReport, unions_html, write_unions};
pub use text::{plain_table, write_text};

/// Serialises as the JSON report.
#[derive(Default, Serialize)]
pub struct Report {
    pub tables: Vec<TableProfile>,
    /// The tables that could not be read at all.
    pub errors: Vec<TableError>,
}

#[derive(Serialize)]
pub struct TableError {
    pub table: String,
    pub message: String,
}

impl Report {
    pub fn error_messages(&self) -> Vec<String> {
        let of_columns = self
            .tables
            .iter()
            .flat_map(|table| table.errors.iter().map(|error| column_message(&table.name, error)));
        of_columns.chain(self.errors.iter().map(|error| error.message.clone())).collect()
    }
}

pub fn column_message(table: &str, error: &ColumnError) -> String {
    format!("the column {} of {table} is left out: {}", error.column, error.message)
}

/// Escapes what would steer a terminal or reorder a line, so that data shows as what it is.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control()
            || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// "1,000 rows, 5 columns (3 numeric, 2 text), 1.2 MiB in 2 files of ORC, partitioned by day"
fn headline(table: &TableProfile) -> String {
    let kinds = table.column_kinds.counts();
    let columns = counted(kinds.iter().map(|(_, columns)| *columns as u64).sum(), "column");
    let kinds: Vec<String> = kinds
        .iter()
        .filter(|kind| kind.1 > 0)
        .map(|(name, columns)| format!("{columns} {name}"))
        .collect();
    let mut line = format!("{}, {columns}", counted(table.rows, "row"));
    if !kinds.is_empty() {
        line += &format!(" ({})", kinds.join(", "));
    }
    if table.files > 0 {
        let (size, files) = (ByteSize(table.bytes), counted(table.files as u64, "file"));
        line += &format!(", {size} in {files} of {}", table.formats.join(" and "));
    }
    if !table.partition_keys.is_empty() {
        line += &format!(", partitioned by {}", table.partition_keys.join(", "));
    }
    line
}

/// A tilde marks an estimate.
fn marked(column: &ColumnProfile, figure: &str) -> String {
    format!("{}{figure}", if column.exact { "" } else { "~" })
}

fn distinct(column: &ColumnProfile) -> String {
    column.distinct.map(|distinct| marked(column, &count(distinct))).unwrap_or_default()
}

/// A nested column's parts have their own lines, so its type needs only its kind.
fn short_type(column: &ColumnProfile) -> &str {
    column.type_name.split('<').next().unwrap_or_default()
}

fn strongest(correlations: &[ColumnCorrelation]) -> Vec<(&ColumnCorrelation, f64)> {
    const SHOWN: usize = 15;
    let mut pairs: Vec<_> = correlations.iter().filter_map(|pair| Some((pair, pair.r?))).collect();
    pairs.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    pairs.truncate(SHOWN);
    pairs
}
