//! Works out a file's separator, title and header from its first lines.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use combwise_core::literal::{self, Kind};
use combwise_core::{Result, bail};
use memchr::{memchr, memmem};

use super::dialect::{Dialect, HIVE_SEPARATOR, Quoting, line_break_length};
use super::grid::Grid;
use crate::TextOptions;
use crate::text::{Block, Position, Source, excerpt, head};

/// Rarest in ordinary text first, which is the order of preference when two fit equally well.
const SEPARATORS: [u8; 6] = [HIVE_SEPARATOR, 0x1F, b'\t', b';', b'|', b','];
const SAMPLE_ROWS: usize = 200;

#[derive(Debug)]
pub struct Layout {
    pub dialect: Dialect,
    /// The header's fields, or an empty name for each field of a file without one.
    pub names: Vec<String>,
    pub has_header: bool,
    pub data_start: Position,
    pub notes: Vec<String>,
}

impl Layout {
    pub fn of(source: &Source, options: &TextOptions) -> Result<Self> {
        let mut head = head(source)?;
        let declared = take_separator_line(&mut head);
        let sample_with = |separator| Sample::new(&head, separator, options);
        let sample = match options.delimiter.or(declared) {
            Some(b'"' | b'\n' | b'\r' | 0x80..) => {
                bail!("the delimiter must be an ASCII character other than a quote or a line break")
            }
            Some(separator) => sample_with(separator)?,
            None => {
                let present = SEPARATORS.into_iter().filter(|&it| memchr(it, &head.text).is_some());
                let samples = present.map(sample_with).collect::<Result<Vec<_>>>()?;
                let best = samples.into_iter().min_by_key(|sample| Reverse(sample.fit()));
                match best.filter(|sample| sample.fit() > 0) {
                    Some(best) => best,
                    None => sample_with(NO_SEPARATOR)?,
                }
            }
        };
        Ok(sample.layout(&head, options))
    }
}

/// For files of one column: a byte that UTF-8 lacks.
const NO_SEPARATOR: u8 = 0xFE;

/// Removes Excel's `sep=;` line.
fn take_separator_line(head: &mut Block) -> Option<u8> {
    let (separator, rest) = match &head.text[..] {
        [b'"', b's', b'e', b'p', b'=', separator, b'"', rest @ ..]
        | [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, rest @ ..] => (*separator, rest),
        _ => return None,
    };
    let padding = rest.iter().take_while(|&&byte| byte == separator).count();
    let line_break = Some(line_break_length(&rest[padding..])).filter(|&length| length > 0)?;
    let length = head.text.len() - rest.len() + padding + line_break;
    head.start = head.start.after(&head.text[..length]);
    head.text.drain(..length);
    Some(separator)
}

/// The first rows of a file, as one separator splits them.
struct Sample {
    dialect: Dialect,
    text: Vec<u8>,
    grid: Grid,
    /// The commonest number of fields over one, and how many rows have it.
    width: usize,
    rows_of_width: usize,
    may_have_title: bool,
}

impl Sample {
    fn new(head: &Block, separator: u8, options: &TextOptions) -> Result<Self> {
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

    fn fields(&self, row: usize) -> impl Iterator<Item = &[u8]> + Clone {
        let values = self.grid.rows.get(row).map_or(&[][..], |row| self.grid.values(row));
        values.iter().map(|value| value.of(&self.text))
    }

    fn filled(&self, row: usize) -> impl Iterator<Item = &[u8]> + Clone {
        self.fields(row).map(literal::trim).filter(|field| !field.is_empty())
    }

    /// How well the separator explains the rows; 0 if it is only a character in their values.
    fn fit(&self) -> usize {
        if self.width == 1 {
            return 0;
        }
        let first = self.title_rows();
        let width_of = |row: usize| self.grid.rows[row].width as usize;
        if width_of(0) == 1 && self.dialect.separator != HIVE_SEPARATOR {
            // A title and then a table, or the name of the only column and then its values?
            let mut lines = self.grid.rows[first..].iter().map(|row| row.text.of(&self.text));
            let is_prose = || self.fields(first).skip(1).all(|field| field.starts_with(b" "));
            let is_table =
                || self.rows_of_width > first && self.looks_like_names(first) && !is_prose();
            if width_of(first) == 1
                || self.rows_of_width * 2 <= self.rows() - first
                || !(self.is_set_apart(first) || is_table())
                || lines.all(|line| literal::classify(line).is_some())
            {
                return 0;
            }
        }
        let split_rows = self.grid.rows.iter().filter(|row| row.width > 1).count();
        // A header rarely holds a separator by chance, as values do.
        let header_agrees = width_of(first) == self.width;
        (self.rows_of_width + split_rows) * (1 + usize::from(header_agrees))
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

    /// Whether the numbers of a row are years, or count from zero, as names do.
    fn has_numbered_names(&self, row: usize) -> bool {
        let typed = self.filled(row).filter(|field| literal::classify(field).is_some());
        let numbers = typed.map(|field| str::from_utf8(field).ok()?.parse::<usize>().ok());
        let is_year = |number: Option<usize>| number.is_some_and(|it| (1800..=2100).contains(&it));
        numbers.clone().count() > 1
            && (numbers.clone().all(is_year) || numbers.enumerate().all(|(at, it)| it == Some(at)))
    }

    /// How many rows come before the table: comments, and rows that are mostly empty.
    fn title_rows(&self) -> usize {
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
    fn looks_like_data(&self, row: usize) -> bool {
        let family = |field| {
            literal::classify(field).map(|kind| match kind {
                Kind::Decimal | Kind::Double => Kind::Integer,
                Kind::Timestamp => Kind::Date,
                kind => kind,
            })
        };

        !self.looks_like_names(row)
            && self.fields(row).enumerate().filter(|(_, field)| is_value(field)).all(
                |(at, field)| {
                    let mut families = self.values_below(row, at).map(family).peekable();
                    families.peek().is_none()
                        || families.any(|it| it.is_none() || it == family(field))
                },
            )
    }

    /// Whether `row` has no number or date, and has text above a column of nothing else.
    fn looks_like_units(&self, row: usize) -> bool {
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

    fn layout(mut self, head: &Block, options: &TextOptions) -> Layout {
        let first = self.title_rows();
        let Some(&first_row) = self.grid.rows.get(first) else {
            let (names, notes) = (Vec::new(), Vec::new());
            return Layout {
                dialect: self.dialect,
                names,
                has_header: false,
                data_start: head.start,
                notes,
            };
        };
        let line = head.line_at(first_row.text.start as usize);
        let mut notes = Vec::new();
        if first > 0 {
            let title = excerpt(self.grid.rows[0].text.of(&head.text));
            notes.push(format!(
                "the table starts on line {line}; skipped the title {title}, which --header \
                 makes the header"
            ));
        }
        let is_hive = self.dialect.separator == HIVE_SEPARATOR;
        let has_header =
            options.header || !(options.no_header || is_hive || self.looks_like_data(first));
        if !has_header && self.may_have_title && first == 0 {
            notes.push(format!("line {line} is read as data; give --header if it holds names"));
        } else if has_header && !options.header && self.has_numbered_names(first) {
            notes.push(format!("line {line} is read as names; give --no-header if it is data"));
        }
        if has_header && !options.all_text && self.looks_like_units(first + 1) {
            let row = self.grid.rows[first + 1].text;
            let (line, row) = (head.line_at(row.start as usize), excerpt(row.of(&head.text)));
            notes.push(format!(
                "line {line}, {row}, looks like units or a second header. It is read as data, \
                 which makes its columns text"
            ));
        }
        let (names, data_start) = if has_header {
            let name = |field| String::from_utf8_lossy(literal::trim(field)).into_owned();
            let end = first_row.text.end as usize;
            (self.fields(first).map(name).collect(), end + line_break_length(&head.text[end..]))
        } else {
            let start = if first == 0 { 0 } else { first_row.text.start as usize };
            (vec![String::new(); first_row.width as usize], start)
        };
        self.dialect.marked_nulls = is_hive || !options.all_text;
        self.dialect.single_column = self.width == 1;
        self.dialect.padded =
            self.width > 1 && !is_hive && !options.all_text && self.is_padded(first);
        let data_start = head.start.after(&head.text[..data_start]);
        Layout { dialect: self.dialect, names, has_header, data_start, notes }
    }

    fn is_padded(&self, first: usize) -> bool {
        let mut values = self.grid.rows[first..].iter().flat_map(|row| &self.grid.values(row)[1..]);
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
