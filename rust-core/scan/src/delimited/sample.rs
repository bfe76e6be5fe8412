//! What the first rows of a file look like, when one separator splits them.

use std::collections::BTreeMap;

use combwise_core::Result;
use combwise_core::literal::{self, Kind};
use memchr::memmem;

use super::dialect::{Dialect, HIVE_SEPARATOR, Quoting, line_break_length};
use super::grid::{Grid, Row};
use crate::TextOptions;
use crate::text::Block;

const SAMPLE_ROWS: usize = 200;

pub struct Sample {
    pub dialect: Dialect,
    text: Vec<u8>,
    pub grid: Grid,
    /// The commonest number of fields over one, and how many rows have it.
    pub width: usize,
    rows_of_width: usize,
    may_have_title: bool,
}

impl Sample {
    pub fn new(head: &Block, separator: u8, options: &TextOptions) -> Result<Self> {
        let dialect = Dialect::new(separator, quoting(&head.text, separator, options));
        let quotes = dialect.find_quotes(&head.text);
        let mut text = head.text.clone();
        if quotes.unclosed.is_some() {
            text.truncate(quotes.last_record_end(&head.text));
        }
        let mut grid = Grid::default();
        grid.fill(&dialect, &mut text)?;
        grid.rows.truncate(SAMPLE_ROWS);
        let mut widths = BTreeMap::new();
        for row in grid.rows.iter().filter(|row| row.width > 1) {
            *widths.entry(row.width).or_insert(0) += 1;
        }
        let first = grid.rows.first().map(|row| row.width);
        let commonest =
            widths.into_iter().max_by_key(|&(width, rows)| (rows, Some(width) == first));
        let (width, rows_of_width) = commonest.unwrap_or((1, 0));
        let may_have_title = !(options.header || options.no_header || separator == HIVE_SEPARATOR);
        Ok(Self { dialect, text, grid, width: width as usize, rows_of_width, may_have_title })
    }

    fn rows(&self) -> usize {
        self.grid.rows.len()
    }

    pub fn fields(&self, row: usize) -> impl Iterator<Item = &[u8]> + Clone {
        let values = self.grid.rows.get(row).map_or(&[][..], |row| self.grid.values(row));
        values.iter().map(|value| value.of(&self.text))
    }

    fn filled(&self, row: usize) -> impl Iterator<Item = &[u8]> + Clone {
        self.fields(row).map(literal::trim).filter(|field| !field.is_empty())
    }

    /// How well the separator explains the rows; 0 if it is only a character in their values.
    pub fn fit(&self) -> usize {
        if self.width == 1 {
            return 0;
        }
        let first = self.title_rows();
        let width_of = |row: usize| self.grid.rows[row].width as usize;
        if width_of(0) == 1 && !self.is_table_below_title(first) {
            return 0;
        }
        let split_rows = self.grid.rows.iter().filter(|row| row.width > 1).count();
        // A header rarely holds a separator by chance, as values do.
        let header_agrees = width_of(first) == self.width;
        (self.rows_of_width + split_rows) * (1 + usize::from(header_agrees))
    }

    pub fn splits_most_rows(&self) -> bool {
        self.rows_of_width * 2 > self.rows()
    }

    /// The first line has no separator. Is it a title, or the name of the only column, whose values
    /// are such as `1,5` or `Smith, John`?
    fn is_table_below_title(&self, first: usize) -> bool {
        let rows = &self.grid.rows[first..];
        let is_prose = self.fields(first).skip(1).all(|field| field.starts_with(b" "));
        let is_number = |row: &Row| literal::classify(row.text.of(&self.text)).is_some();
        let is_like_table =
            self.rows_of_width > first && (self.width > 2 || self.looks_like_names(first));
        rows[0].width > 1
            && self.rows_of_width * 2 > rows.len()
            && !rows.iter().all(is_number)
            && (self.is_set_apart(first)
                || self.text.starts_with(b"#")
                || (is_like_table && !is_prose))
    }

    /// Whether a blank row comes just before `row`.
    fn is_set_apart(&self, row: usize) -> bool {
        let Some(previous) = row.checked_sub(1) else { return false };
        let (previous, row) = (self.grid.rows[previous].text, self.grid.rows[row].text);
        let between = &self.text[previous.end as usize..row.start as usize];
        between.len() > line_break_length(between)
    }

    fn looks_like_names(&self, row: usize) -> bool {
        let is_name = |field| literal::classify(field).is_none();
        self.filled(row).all(is_name) || self.has_numbered_names(row)
    }

    /// Whether the numbers of a row count up from 0 or 1, or are years above something else.
    pub fn has_numbered_names(&self, row: usize) -> bool {
        let number = |field| str::from_utf8(literal::trim(field)).ok()?.parse::<usize>().ok();
        let is_year = |field| number(field).is_some_and(|it| (1800..=2100).contains(&it));
        let typed = self.fields(row).enumerate().filter(|(_, it)| literal::classify(it).is_some());
        let counts_from = |start: usize| {
            typed.clone().count() > 1 + start
                && typed.clone().zip(start..).all(|((_, field), next)| number(field) == Some(next))
        };
        let names_a_year = |(at, field)| is_year(field) && !self.values_below(row, at).all(is_year);
        counts_from(0)
            || counts_from(1)
            || (typed.clone().count() > 0 && typed.clone().all(names_a_year))
    }

    /// How many rows come before the table: comments, and rows that are mostly empty.
    pub fn title_rows(&self) -> usize {
        if self.width == 1 || !self.may_have_title {
            return 0;
        }
        let used_width = (0..self.rows()).map(|row| self.filled(row).count().min(self.width)).max();
        let used_width = used_width.unwrap_or(0);
        let is_title = |row: usize| {
            let (width, filled) = (self.grid.rows[row].width as usize, self.filled(row).count());
            let first = self.fields(row).next().unwrap_or_default();
            let is_comment = first.starts_with(b"#") && width != self.width;
            // `,a` is a header whose first column has no name.
            let names_all_but_first = first.is_empty() && filled + 1 == used_width;
            let is_short_header = width < self.width && filled > 1 && self.looks_like_names(row);
            is_comment
                || width == 1
                || (filled * 2 <= used_width && !names_all_but_first && !is_short_header)
        };
        let is_detail = |row: usize| self.filled(row).count() < used_width.min(3);
        // `Exported,2024-01-31` is a title too in a narrow table, if a blank row follows.
        let above_gap = (1..self.rows())
            .take_while(|&row| is_title(row - 1) || is_detail(row - 1))
            .filter(|&row| self.is_set_apart(row) && !is_title(row) && self.looks_like_names(row));
        let first = above_gap.last().or_else(|| (0..self.rows()).find(|&row| !is_title(row)));
        match first {
            Some(first) if self.looks_like_names(first) || self.is_set_apart(first) => first,
            _ => self.grid.rows.iter().take_while(|row| row.width == 1).count(),
        }
    }

    /// Whether `row` holds numbers or dates just where the rows below it do.
    pub fn looks_like_data(&self, row: usize) -> bool {
        let family = |field| {
            literal::classify(field).map(|kind| match kind {
                Kind::Decimal | Kind::Double => Kind::Integer,
                Kind::Timestamp => Kind::Date,
                kind => kind,
            })
        };
        let fits = |(at, field): (usize, _)| {
            let mut below = self.values_below(row, at).map(family).peekable();
            below.peek().is_none() || below.any(|it| it.is_none() || it == family(field))
        };
        !self.looks_like_names(row)
            && self.fields(row).enumerate().filter(|(_, field)| is_value(field)).all(fits)
    }

    /// Whether `row` has no number or date, and has text above a column of nothing else.
    pub fn looks_like_units(&self, row: usize) -> bool {
        let is_typed = |field: &[u8]| literal::classify(field).is_some();
        let heads_typed_column = |(at, field): (usize, &[u8])| {
            let mut below = self.values_below(row, at).peekable();
            is_value(field) && below.peek().is_some() && below.all(is_typed)
        };
        !self.filled(row).any(is_typed) && self.fields(row).enumerate().any(heads_typed_column)
    }

    fn values_below(&self, row: usize, column: usize) -> impl Iterator<Item = &[u8]> {
        let values = self.grid.column(&self.grid.rows[row + 1..], column);
        values.map(|value| value.of(&self.text)).filter(|field| is_value(field))
    }

    /// Whether a space follows every separator.
    pub fn is_padded(&self, first: usize) -> bool {
        let rows = self.grid.rows[first..].iter();
        let mut values = rows.flat_map(|row| &self.grid.values(row)[1..]);
        let is_quoted = |start: u32| self.text.get(start as usize - 1) == Some(&b'"');
        self.fields(first).skip(1).any(|field| field.starts_with(b" "))
            && values.all(|it| it.is_empty() || it.of(&self.text)[0] == b' ' || is_quoted(it.start))
    }
}

fn is_value(field: &[u8]) -> bool {
    let field = literal::trim(field);
    !field.is_empty() && !literal::is_missing_marker(field)
}

/// Backslashes escape quotes if that leaves fewer fields malformed.
fn quoting(text: &[u8], separator: u8, options: &TextOptions) -> Quoting {
    let faults = |quoting| {
        let quotes = Dialect::new(separator, quoting).find_quotes(text);
        let irregular = quotes.fields.iter().filter(|field| field.is_irregular).count();
        (quotes.damaged, irregular, quotes.unclosed.is_some())
    };
    if options.no_quotes || separator == HIVE_SEPARATOR {
        Quoting::Never
    } else if memmem::find(text, b"\\\"").is_some()
        && faults(Quoting::Backslash) < faults(Quoting::Doubled)
    {
        Quoting::Backslash
    } else {
        Quoting::Doubled
    }
}
