//! The first pass over a delimited file.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use combwise_core::{Context, Result, literal};

use super::dialect::Dialect;
use super::grid::{Grid, Row};
use super::layout::Layout;
use crate::TextOptions;
use crate::lock;
use crate::text::{BLOCK_BYTES, Block, Body, Evidence, Source};

/// A wide table needs larger blocks, for batches of more than a few rows.
const BLOCK_BYTES_PER_COLUMN: usize = 2 << 10;
const MAX_BLOCK_BYTES: usize = 8 << 20;

/// All that is known of a file before it is compared with the others of its table.
pub struct Survey {
    pub body: Body,
    pub dialect: Dialect,
    pub columns: Vec<SurveyedColumn>,
    pub notes: Vec<String>,
}

pub struct SurveyedColumn {
    pub name: String,
    /// Which field of a row it is.
    pub field: usize,
    pub evidence: Evidence,
}

impl Survey {
    pub fn of(source: &Source, options: &TextOptions) -> Result<Self> {
        let Layout { dialect, names, has_header, data_start, mut notes } =
            Layout::of(source, options)?;
        let width = names.len();
        let block_bytes = (width * BLOCK_BYTES_PER_COLUMN).clamp(BLOCK_BYTES, MAX_BLOCK_BYTES);
        let evidence = vec![Evidence::default(); width];
        let total = Mutex::new(Findings { evidence, ..Findings::default() });
        let body =
            Body::survey(source, data_start, block_bytes, &dialect, |grid: &mut Grid, block| {
                let line = block.start.line;
                grid.fill(&dialect, &mut block.text)
                    .context(|| format!("after line {}", line - 1))?;
                // Starting from what is known spares the columns that are already text.
                let known = lock(&total).evidence.clone();
                let found = Findings::of(grid, block, width, known);
                lock(&total).merge(found);
                Ok(())
            })?;
        let findings = std::mem::take(&mut *lock(&total));
        // A program that quotes everything, even numbers, has no other way to write a null.
        let is_typed = |evidence: &Evidence| !evidence.is_text() && !evidence.is_empty();
        let quotes_everything = !findings.has_bare_value && findings.evidence.iter().any(is_typed);
        let dialect = Dialect { has_empty_strings: !quotes_everything, ..dialect };
        notes.extend(source.note());
        findings.add_notes(width, &mut notes);
        let kept_when_empty = |field| match names.get(field) {
            Some(name) => !has_header || !String::is_empty(name),
            None => false,
        };
        let mut columns: Vec<_> = (findings.evidence.into_iter().enumerate())
            .filter(|(field, evidence)| kept_when_empty(*field) || !evidence.is_empty())
            .map(|(field, evidence)| {
                let name = names.get(field).cloned().unwrap_or_default();
                SurveyedColumn { name, field, evidence }
            })
            .collect();
        make_names_unique(&mut columns, &mut notes);
        Ok(Self { body, dialect, columns, notes })
    }
}

/// Names the nameless `column3`, and a second `id`, `id_2`. No name that the file has is taken.
fn make_names_unique(columns: &mut [SurveyedColumn], notes: &mut Vec<String>) {
    let mut taken: HashSet<_> = columns.iter().map(|column| column.name.clone()).collect();
    let (mut used, mut last_suffix) = (HashSet::new(), HashMap::new());
    for SurveyedColumn { name, field, .. } in columns {
        if !name.is_empty() && used.insert(name.clone()) {
            continue;
        }
        let stem = if name.is_empty() { format!("column{}", *field + 1) } else { name.clone() };
        let (mut unique, suffix) = (stem.clone(), last_suffix.entry(stem.clone()).or_insert(1));
        while !taken.insert(unique.clone()) {
            *suffix += 1;
            unique = format!("{stem}_{suffix}");
        }
        if !name.is_empty() {
            notes.push(format!("the name {name:?} repeats, so field {} is {unique:?}", *field + 1));
        }
        *name = unique;
    }
}

#[derive(Default)]
struct Findings {
    evidence: Vec<Evidence>,
    blank_rows: u64,
    has_bare_value: bool,
    empty_lines: Occurrences,
    short_rows: Occurrences,
    long_rows: Occurrences,
    /// The offset of the last block with rows, and whether its last begins with the word "total".
    last_row: (u64, bool),
}

#[derive(Default, Clone, Copy)]
struct Occurrences {
    count: u64,
    first_line: Option<u64>,
}

impl Occurrences {
    fn among(grid: &Grid, block: &Block, matches: impl Fn(&Row) -> bool) -> Self {
        let mut rows = grid.rows.iter().filter(|row| matches(row));
        let first_line = rows.next().map(|row| block.line_at(row.text.start as usize));
        Self { count: u64::from(first_line.is_some()) + rows.count() as u64, first_line }
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.first_line = self.first_line.into_iter().chain(other.first_line).min();
    }
}

impl Findings {
    fn of(grid: &Grid, block: &Block, width: usize, mut evidence: Vec<Evidence>) -> Self {
        let text = &block.text;
        let widest = grid.rows.iter().map(|row| row.width as usize).max().unwrap_or(0);
        evidence.resize(evidence.len().max(widest), Evidence::default());
        for (column, evidence) in evidence.iter_mut().enumerate().take(widest) {
            evidence.observe_all(text, grid.column(&grid.rows, column));
        }
        let has_surplus = |row: &Row| {
            let mut surplus = grid.values(row).iter().skip(width);
            surplus.any(|value| !literal::trim(value.of(text)).is_empty())
        };
        let is_total = |row: &Row| {
            let mut fields = grid.values(row).iter().map(|value| literal::trim(value.of(text)));
            let label = fields.find(|field| !field.is_empty()).unwrap_or_default();
            let label = label.strip_suffix(b":").unwrap_or(label);
            ["total", "totals", "grand total"]
                .iter()
                .any(|it| label.eq_ignore_ascii_case(it.as_bytes()))
        };
        let last_row = grid.rows.last().map(|row| (block.start.offset, is_total(row)));
        Self {
            evidence,
            blank_rows: grid.blank_rows,
            has_bare_value: grid.has_bare_value,
            empty_lines: Occurrences::among(grid, block, |row| row.text.is_empty()),
            short_rows: Occurrences::among(grid, block, |row| {
                (1..width).contains(&(row.width as usize))
            }),
            long_rows: Occurrences::among(grid, block, |row| {
                row.width as usize > width && has_surplus(row)
            }),
            last_row: last_row.unwrap_or_default(),
        }
    }

    fn merge(&mut self, other: Self) {
        self.evidence.resize(self.evidence.len().max(other.evidence.len()), Evidence::default());
        self.evidence.iter_mut().zip(&other.evidence).for_each(|(ours, theirs)| ours.merge(theirs));
        self.blank_rows += other.blank_rows;
        self.has_bare_value |= other.has_bare_value;
        self.empty_lines.merge(other.empty_lines);
        self.short_rows.merge(other.short_rows);
        self.long_rows.merge(other.long_rows);
        self.last_row = self.last_row.max(other.last_row);
    }

    fn add_notes(&self, width: usize, notes: &mut Vec<String>) {
        let rows = |count: u64| format!("{count} {}", if count == 1 { "row" } else { "rows" });
        if self.blank_rows > 0 {
            notes.push(format!("skipped {} with no values", rows(self.blank_rows)));
        }
        for (Occurrences { count, first_line }, what) in [
            (self.empty_lines, "an empty line is read as null".to_owned()),
            (self.short_rows, format!("fewer than {width} fields, so the rest are null")),
            (self.long_rows, format!("more than {width} fields, so the rest are in added columns")),
        ] {
            notes.extend(
                first_line.map(|line| format!("{}, first on line {line}: {what}", rows(count))),
            );
        }
        if self.last_row.1 {
            notes.push("the last row is labelled as a total, and is counted as data".to_owned());
        }
    }
}
