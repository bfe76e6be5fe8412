//! A block of delimited text as rows of values.

use std::borrow::Cow;

use combwise_core::{Error, Result, bail};
use memchr::{memchr_iter, memmem};
use simd_csv::ZeroCopyReaderBuilder;

use super::dialect::{Dialect, HIVE_SEPARATOR, Quoted, Quoting, line_break_length};
use crate::text::{MAX_COLUMNS, Span};

/// A byte that UTF-8 lacks.
const NO_QUOTE: u8 = 0xFF;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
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
}

impl Grid {
    /// Replaces the content by the records of `text`, whose escapes are removed in place.
    pub fn fill(&mut self, dialect: &Dialect, text: &mut [u8]) -> Result<()> {
        self.rows.clear();
        self.values.clear();
        self.blank_rows = 0;
        let quotes = dialect.find_quotes(text);
        self.split(dialect, text, &regular(text, &quotes.literal))?;
        if dialect.padded {
            for value in self.values.iter_mut().filter(|value| value.of(text).starts_with(b" ")) {
                value.start += 1;
            }
        }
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

    fn split(&mut self, dialect: &Dialect, text: &[u8], regular: &[u8]) -> Result<()> {
        // simd-csv would drop this, and put every position out.
        let mut next = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let mut reader = ZeroCopyReaderBuilder::with_capacity(32 << 10)
            .delimiter(dialect.separator)
            .quote(if dialect.quoting == Quoting::Never { NO_QUOTE } else { b'"' })
            .has_headers(false)
            .flexible(true)
            .from_reader(regular);
        while let Some(record) = reader.read_byte_record().map_err(Error::new)? {
            while let length @ 1.. = line_break_length(&text[next..]) {
                if dialect.single_column {
                    self.push_row(Span::new(next, next), [0].into_iter());
                }
                next += length;
            }
            let line = record.as_slice();
            if record.len() > MAX_COLUMNS {
                bail!("a row has {} fields, and the limit is {MAX_COLUMNS}", record.len());
            } else if is_blank(dialect, line) {
                self.blank_rows += 1;
            } else {
                self.push_row(Span::new(next, next + line.len()), record.iter().map(<[u8]>::len));
            }
            next += line.len();
            next += line_break_length(&text[next..]);
        }
        Ok(())
    }

    #[inline]
    fn push_row(&mut self, text: Span, lengths: impl ExactSizeIterator<Item = usize>) {
        let (first_value, width) = (self.values.len() as u32, lengths.len() as u32);
        self.rows.push(Row { first_value, width, text });
        let mut next = text.start;
        self.values.extend(lengths.map(|length| {
            let value = Span { start: next, end: next + length as u32 };
            next = value.end + 1;
            value
        }));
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
        for &Quoted { open, close, has_escapes } in fields {
            let Some(value) = values.find(|value| value.end > close) else { return };
            let (start, mut end) = (open as usize + 1, close as usize);
            if has_escapes {
                end = start + dialect.unescape(&mut text[start..end]);
            }
            *value = if start == end { Span::EMPTY_STRING } else { Span::new(start, end) };
        }
    }
}

#[inline]
fn is_blank(dialect: &Dialect, line: &[u8]) -> bool {
    line.iter().all(|&byte| byte == dialect.separator || byte == b' ')
        && dialect.separator != HIVE_SEPARATOR
        && !dialect.single_column
}

/// `text` as simd-csv expects it, byte for byte: with no literal quotes, and no line that ends in
/// a lone CR. Values are still taken from the original.
fn regular<'a>(text: &'a [u8], literal_quotes: &[u32]) -> Cow<'a, [u8]> {
    let mut regular = Cow::Borrowed(text);
    for &at in literal_quotes {
        regular.to_mut()[at as usize] = NO_QUOTE;
    }
    for at in memchr_iter(b'\r', text).filter(|at| text.get(at + 1) != Some(&b'\n')) {
        regular.to_mut()[at] = b'\n';
    }
    regular
}
