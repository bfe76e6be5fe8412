//! A block of delimited text as rows of values.

use std::borrow::Cow;
use std::ops::Range;

use combwise_core::{Error, Result, bail};
use memchr::{memchr_iter, memchr3, memmem};
use simd_csv::ZeroCopyReaderBuilder;

use super::dialect::{Dialect, HIVE_SEPARATOR, Quoted, Quotes, Quoting, line_break_length};
use crate::text::search::{CHUNK_BYTES, matches};
use crate::text::{MAX_COLUMNS, Span, whole_lines};

/// A byte that cannot be a separator.
const ORDINARY: u8 = 0xFF;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// Over a shorter stretch, starting the parser again would cost more than it saves.
const WORTH_SPLITTING_BYTES: usize = 1 << 10;
const NULL_MARKER: &[u8] = b"\\N";

#[derive(Debug, Clone, Copy)]
pub struct Row {
    first_value: u32,
    pub width: u32,
    /// The row's text, without its line break.
    pub text: Span,
}

/// The rows that are not blank, and where their values lie.
#[derive(Debug, Default)]
pub struct Grid {
    pub rows: Vec<Row>,
    values: Vec<Span>,
    /// Rows of nothing but separators and spaces.
    pub blank_rows: u64,
    /// Whether some value, or null, was not in quotes.
    pub has_bare_value: bool,
}

impl Grid {
    /// Replaces the content by the records of `text`, whose escapes are removed in place.
    pub fn fill(&mut self, dialect: &Dialect, text: &mut [u8]) -> Result<()> {
        self.rows.clear();
        self.values.clear();
        self.blank_rows = 0;
        let quotes = dialect.find_quotes(text);
        self.find_rows(dialect, text, &quotes)?;
        if dialect.padded {
            for value in self.values.iter_mut().filter(|value| value.of(text).starts_with(b" ")) {
                value.start += 1;
            }
        }
        self.has_bare_value =
            quotes.fields.len() < self.rows.iter().map(|row| row.width as usize).sum();
        self.mark_nulls(dialect, text);
        self.unquote(dialect, text, &quotes.fields);
        Ok(())
    }

    pub fn values(&self, row: &Row) -> &[Span] {
        &self.values[row.first_value as usize..][..row.width as usize]
    }

    /// The values at `column` of `rows`, with nulls where a row is too short.
    #[inline]
    pub fn column<'a>(
        &'a self,
        rows: &'a [Row],
        column: usize,
    ) -> impl ExactSizeIterator<Item = Span> + Clone {
        let values = &self.values[..];
        rows.iter().map(move |row| match column < row.width as usize {
            true => values[row.first_value as usize + column],
            false => Span::NULL,
        })
    }

    /// A row whose quotes hide a separator or line break goes to the CSV parser. The others need
    /// only be split, which is three times as fast.
    fn find_rows(&mut self, dialect: &Dialect, text: &[u8], quotes: &Quotes) -> Result<()> {
        let hides_a_bound = |field: &&Quoted| {
            let inside = &text[field.open as usize + 1..field.close as usize];
            !inside.is_empty() && memchr3(dialect.separator, b'\n', b'\r', inside).is_some()
        };
        let mut hiding =
            quotes.fields.iter().filter(hides_a_bound).map(|it| it.open as usize).peekable();
        let (mut done, mut parser_text) = (0, None);
        while let Some(&first) = hiding.peek() {
            let start = done + whole_lines(&text[done..first]);
            self.split(dialect, &text[..start], done)?;
            let parser_text = parser_text.get_or_insert_with(|| regular(text, &quotes.literal));
            let goes_on = |end: usize| {
                while hiding.next_if(|&open| open < end).is_some() {}
                hiding.peek().is_some_and(|&open| open < end + WORTH_SPLITTING_BYTES)
            };
            done = self.parse(dialect, text, parser_text, start, goes_on)?;
        }
        self.split(dialect, text, done)
    }

    fn split(&mut self, dialect: &Dialect, text: &[u8], from: usize) -> Result<()> {
        let (mut next, mut line_start, mut first_value) = (from as u32, from, self.values.len());
        for start in (from..text.len()).step_by(CHUNK_BYTES) {
            let mut breaks = matches(text, start, *b"\n\r");
            let mut ends = breaks | matches(text, start, [dialect.separator]);
            let (before, all_ends) = (self.values.len(), ends);
            self.values.extend((0..ends.count_ones()).map(|_| {
                let end = start as u32 + ends.trailing_zeros();
                ends &= ends - 1;
                Span { start: std::mem::replace(&mut next, end + 1), end }
            }));
            while breaks != 0 {
                let end = start + breaks.trailing_zeros() as usize;
                let value = before + (all_ends & (breaks ^ (breaks - 1))).count_ones() as usize;
                breaks &= breaks - 1;
                self.add_row(dialect, text, Span::new(line_start, end), first_value..value)?;
                (line_start, first_value) = (end + 1, value);
            }
        }
        self.values.push(Span::new(next as usize, text.len()));
        self.add_row(
            dialect,
            text,
            Span::new(line_start, text.len()),
            first_value..self.values.len(),
        )
    }

    /// Parses rows from `start` for as long as it `goes_on`, and returns the end of the last.
    fn parse(
        &mut self,
        dialect: &Dialect,
        text: &[u8],
        parser_text: &[u8],
        mut start: usize,
        mut goes_on: impl FnMut(usize) -> bool,
    ) -> Result<usize> {
        let mut reader = ZeroCopyReaderBuilder::with_capacity(4 << 10)
            .delimiter(dialect.separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(&parser_text[start..]);
        while let Some(record) = reader.read_byte_record().map_err(Error::new)? {
            start += text[start..].iter().take_while(|byte| matches!(byte, b'\n' | b'\r')).count();
            let (first_value, mut next) = (self.values.len(), start);
            self.values.extend(record.iter().map(|field| {
                next += field.len() + 1;
                Span::new(next - field.len() - 1, next - 1)
            }));
            self.add_row(
                dialect,
                text,
                Span::new(start, next - 1),
                first_value..self.values.len(),
            )?;
            start = next - 1;
            if !goes_on(start) {
                break;
            }
        }
        Ok(start)
    }

    #[inline(always)]
    fn add_row(
        &mut self,
        dialect: &Dialect,
        text: &[u8],
        line: Span,
        values: Range<usize>,
    ) -> Result<()> {
        if line.is_empty() {
            return Ok(());
        }
        if values.len() > MAX_COLUMNS {
            bail!("a row has {} fields, and the limit is {MAX_COLUMNS}", values.len());
        }
        if dialect.single_column {
            self.add_empty_lines(text, line.start as usize);
        } else if is_blank(dialect, line.of(text)) {
            self.blank_rows += 1;
            return Ok(());
        }
        self.rows.push(Row {
            first_value: values.start as u32,
            width: values.len() as u32,
            text: line,
        });
        Ok(())
    }

    /// Adds a row without values for each empty line between the last row and `end`.
    fn add_empty_lines(&mut self, text: &[u8], end: usize) {
        let after =
            |row: &Row| row.text.end as usize + line_break_length(&text[row.text.end as usize..]);
        let mut next = self.rows.last().map_or(0, after);
        while next < end {
            self.rows.push(Row { first_value: 0, width: 0, text: Span::new(next, next) });
            next += line_break_length(&text[next..]).max(1);
        }
    }

    /// `\N` is null. Hive has no other, so its empty fields are empty strings.
    fn mark_nulls(&mut self, dialect: &Dialect, text: &[u8]) {
        if dialect.separator == HIVE_SEPARATOR && dialect.quoting == Quoting::Never {
            for value in self.values.iter_mut().filter(|value| value.is_empty()) {
                *value = Span::EMPTY_STRING;
            }
        }
        if dialect.marked_nulls && memmem::find(text, NULL_MARKER).is_some() {
            for value in self.values.iter_mut().filter(|value| value.of(text) == NULL_MARKER) {
                value.end = value.start;
            }
        }
    }

    fn unquote(&mut self, dialect: &Dialect, text: &mut [u8], fields: &[Quoted]) {
        let mut values = self.values.iter_mut();
        for &Quoted { open, close, has_escapes, .. } in fields.iter().filter(|it| !it.is_irregular)
        {
            let Some(value) = values.find(|value| value.end > close) else { return };
            let (start, mut end) = (open as usize + 1, close as usize);
            if has_escapes {
                end = start + dialect.unescape(&mut text[start..end]);
            }
            *value = if start == end && dialect.has_empty_strings {
                Span::EMPTY_STRING
            } else {
                Span::new(start, end)
            };
        }
    }
}

#[inline]
fn is_blank(dialect: &Dialect, line: &[u8]) -> bool {
    // The second is the end of a code block, in a table that was copied from a page.
    (line.iter().all(|&byte| byte == dialect.separator || byte == b' ') || line == b"```")
        && dialect.separator != HIVE_SEPARATOR
}

/// `text` as simd-csv expects it, byte for byte: with no literal quotes, and no line that ends in
/// a lone CR. Values are still taken from the original.
fn regular<'a>(text: &'a [u8], literal_quotes: &[u32]) -> Cow<'a, [u8]> {
    let mut regular = Cow::Borrowed(text);
    // simd-csv would also drop a byte order mark, and so put every position out.
    let marks = memmem::find_iter(text, BYTE_ORDER_MARK);
    for at in literal_quotes.iter().map(|&at| at as usize).chain(marks) {
        regular.to_mut()[at] = ORDINARY;
    }
    for at in memchr_iter(b'\r', text).filter(|at| text.get(at + 1) != Some(&b'\n')) {
        regular.to_mut()[at] = b'\n';
    }
    regular
}
