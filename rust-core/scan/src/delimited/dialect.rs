//! How a file separates and quotes its fields.
//!
//! simd-csv takes every quote for the start or end of quoted text, and cannot say that one was
//! never closed. So the quotes are looked at first: to find where a block can end, to report
//! damage, and to hide from it those that are ordinary characters, as in `5" disk`.

use combwise_core::Result;
use memchr::{memchr2, memrchr2};

use crate::text::search::Finder;
use crate::text::{Block, Framing};

pub const HIVE_SEPARATOR: u8 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    /// A quote inside quotes is written twice, as in RFC 4180.
    Doubled,
    /// It follows a backslash, as Spark writes it.
    Backslash,
    Never,
}

#[derive(Debug, Clone, Copy)]
pub struct Dialect {
    pub separator: u8,
    pub quoting: Quoting,
    /// A space follows each separator, and is no part of the value.
    pub padded: bool,
    /// `\N` is null, as Hive and MySQL write it.
    pub marked_nulls: bool,
    /// `""` is the empty string, not null.
    pub has_empty_strings: bool,
    /// There is one column, so an empty line is a null.
    pub single_column: bool,
}

/// A field in quotes, by the positions of its first and last.
#[derive(Debug, Clone, Copy)]
pub struct Quoted {
    pub open: u32,
    pub close: u32,
    pub has_escapes: bool,
    /// More follows the last quote, as in `"Big" Joe`. Such a field is kept as typed.
    pub is_irregular: bool,
}

/// The quotes of a text, up to the first that is never closed.
#[derive(Debug, Default)]
pub struct Quotes {
    pub fields: Vec<Quoted>,
    /// Those that neither open nor close, nor are doubled.
    pub literal: Vec<u32>,
    pub unclosed: Option<usize>,
    /// Whether more text could not close it either.
    pub damaged: bool,
}

impl Dialect {
    pub fn new(separator: u8, quoting: Quoting) -> Self {
        Self {
            separator,
            quoting,
            padded: false,
            marked_nulls: true,
            has_empty_strings: true,
            single_column: false,
        }
    }

    pub fn find_quotes(&self, text: &[u8]) -> Quotes {
        let mut quotes = Quotes::default();
        let mut positions =
            Finder::new(if self.quoting == Quoting::Never { &[] } else { text }, b'"');
        while let Some(open) = positions.next() {
            if !self.is_field_edge(text[..open].iter().rev()) {
                quotes.literal.push(open as u32);
                continue;
            }
            let Some(field) = self.close(text, open, &mut positions, &mut quotes.literal) else {
                quotes.unclosed = Some(open);
                break;
            };
            let next = field.close as usize + 1;
            if self.is_field_edge(text[next..].iter()) {
                quotes.fields.push(field);
            } else if memchr2(b'\n', b'\r', &text[open..next]).is_none() {
                quotes.fields.push(Quoted { is_irregular: true, ..field });
            } else {
                // This quote opens a field of a later row. Going on would swallow the rows between.
                (quotes.unclosed, quotes.damaged) = (Some(open), true);
                break;
            }
        }
        quotes
    }

    /// Whether only spaces lie between a quote and the edge of its field.
    #[inline]
    fn is_field_edge<'a>(&self, mut outwards: impl Iterator<Item = &'a u8>) -> bool {
        let edge = outwards.find(|&&byte| byte != b' ' || byte == self.separator);
        edge.is_none_or(|&byte| byte == self.separator || byte == b'\n' || byte == b'\r')
    }

    #[inline]
    fn close(
        &self,
        text: &[u8],
        open: usize,
        positions: &mut Finder,
        literal: &mut Vec<u32>,
    ) -> Option<Quoted> {
        let by_backslash = self.quoting == Quoting::Backslash;
        let mut has_escapes = by_backslash;
        loop {
            let at = positions.next()?;
            let backslashes = || text[..at].iter().rev().take_while(|&&byte| byte == b'\\').count();
            if by_backslash && backslashes() % 2 == 1 {
                literal.push(at as u32);
            } else if text.get(at + 1) == Some(&b'"') {
                positions.next();
                has_escapes = true;
            } else {
                return Some(Quoted {
                    open: open as u32,
                    close: at as u32,
                    has_escapes,
                    is_irregular: false,
                });
            }
        }
    }

    /// Removes the escapes from what was between quotes, and returns its new length.
    pub fn unescape(&self, value: &mut [u8]) -> usize {
        let (mut read, mut written) = (0, 0);
        let escape = if self.quoting == Quoting::Backslash { b'\\' } else { b'"' };
        while let Some(found) = memchr2(b'"', escape, &value[read..]) {
            let at = read + found;
            let is_escape = value.get(at + 1).is_some_and(|&next| next == b'"' || next == escape);
            value.copy_within(read..at, written);
            value[written + found] = value[at + usize::from(is_escape)];
            (read, written) = (at + 1 + usize::from(is_escape), written + found + 1);
        }
        value.copy_within(read.., written);
        let length = written + value.len() - read;
        // What is left over must not be counted as line breaks.
        value[length..].fill(b' ');
        length
    }
}

impl Quotes {
    /// The end of the last record that is certainly whole. Empty lines stay with the record after
    /// them, because they count only if there is one.
    pub fn last_record_end(&self, text: &[u8]) -> usize {
        let is_filled = |byte: &u8| !matches!(byte, b'\n' | b'\r');
        let without_breaks = |end: usize| text[..end].iter().rposition(is_filled).map(|at| at + 1);
        let mut end = self.unclosed.or_else(|| without_breaks(text.len())).unwrap_or(0);
        let mut fields = self.fields.iter().rev();
        let line_break = loop {
            let field = fields.next();
            let start = field.map_or(0, |field| field.close as usize);
            match (memrchr2(b'\n', b'\r', &text[start..end]), field) {
                (Some(found), _) => break start + found,
                (None, Some(field)) => end = field.open as usize,
                (None, None) => return 0,
            }
        };
        without_breaks(line_break).map_or(0, |end| end + line_break_length(&text[end..]))
    }
}

/// The length of the line break that `text` starts with.
#[inline]
pub fn line_break_length(text: &[u8]) -> usize {
    match text {
        [b'\r', b'\n', ..] => 2,
        // A CRLF that Windows translated once more.
        [b'\r', b'\r', b'\n', ..] => 3,
        [b'\r' | b'\n', ..] => 1,
        _ => 0,
    }
}

impl Framing for Dialect {
    fn whole_records(&self, block: &Block, at_end: bool) -> Result<usize> {
        let quotes = self.find_quotes(&block.text);
        match quotes.unclosed {
            Some(open) if at_end || quotes.damaged => Err(block.error_at(
                open,
                "a quote opens here and is not closed; if quotes are ordinary characters in this \
                 file, give --no-quotes",
            )),
            _ if at_end => Ok(block.text.len()),
            _ => Ok(quotes.last_record_end(&block.text)),
        }
    }

    fn endless_record_hint(&self) -> &'static str {
        "; a quote may not be closed"
    }
}
