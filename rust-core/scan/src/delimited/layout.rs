//! Works out a file's separator, title and header from its first lines.

use std::cmp::Reverse;

use combwise_core::{Result, bail, literal};
use memchr::memchr;

use super::dialect::{Dialect, HIVE_SEPARATOR, line_break_length};
use super::sample::Sample;
use crate::TextOptions;
use crate::text::{Block, Position, Source, excerpt, head};

/// Rarest in ordinary text first, which is the order of preference when two fit equally well.
const SEPARATORS: [u8; 6] = [HIVE_SEPARATOR, 0x1F, b'\t', b';', b'|', b','];
/// For files of one column: a byte that UTF-8 lacks.
const NO_SEPARATOR: u8 = 0xFE;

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
        let (mut head, mut notes) = (head(source)?, Vec::new());
        let sample = match options.delimiter.or(take_separator_line(&mut head)) {
            Some(b'"' | b'\n' | b'\r' | 0x80..) => {
                bail!("the delimiter must be an ASCII character other than a quote or a line break")
            }
            Some(separator) => Sample::new(&head, separator, options)?,
            None => best_sample(&head, options, &mut notes)?,
        };
        let (dialect, data_start) = (sample.dialect, head.start);
        let mut layout = Self { dialect, names: Vec::new(), has_header: false, data_start, notes };
        if !sample.grid.rows.is_empty() {
            layout.find_table(&sample, &head, options);
        }
        Ok(layout)
    }

    fn find_table(&mut self, sample: &Sample, head: &Block, options: &TextOptions) {
        let first = sample.title_rows();
        let first_row = sample.grid.rows[first];
        let is_hive = self.dialect.separator == HIVE_SEPARATOR;
        self.has_header =
            options.header || !(options.no_header || is_hive || sample.looks_like_data(first));
        let data_start = if self.has_header {
            let name = |field| String::from_utf8_lossy(literal::trim(field)).into_owned();
            self.names = sample.fields(first).map(name).collect();
            let end = first_row.text.end as usize;
            end + line_break_length(&head.text[end..])
        } else {
            self.names = vec![String::new(); first_row.width as usize];
            if first == 0 { 0 } else { first_row.text.start as usize }
        };
        self.data_start = head.start.after(&head.text[..data_start]);
        self.dialect.marked_nulls = is_hive || !options.all_text;
        self.dialect.single_column = sample.width == 1;
        self.dialect.padded = !is_hive && !options.all_text && sample.is_padded(first);
        if !(options.header || options.no_header || is_hive) {
            self.note_guesses(sample, head, first);
        }
    }

    fn note_guesses(&mut self, sample: &Sample, head: &Block, first: usize) {
        let line_of = |row: usize| head.line_at(sample.grid.rows[row].text.start as usize);
        let text_of = |row: usize| excerpt(sample.grid.rows[row].text.of(&head.text));
        let line = line_of(first);
        if first > 0 {
            self.notes.push(format!(
                "the table starts on line {line}, below the title {}; give --header if the first \
                 line holds the names",
                text_of(0)
            ));
        } else if !self.has_header {
            self.notes
                .push(format!("line {line} is read as data; give --header if it holds names"));
        } else if sample.has_numbered_names(first) {
            self.notes
                .push(format!("line {line} is read as names; give --no-header if it is data"));
        }
        if self.has_header && sample.looks_like_units(first + 1) {
            self.notes.push(format!(
                "line {}, {}, looks like units or a second header; it is read as data, which makes \
                 its columns text",
                line_of(first + 1),
                text_of(first + 1)
            ));
        }
    }
}

fn best_sample(head: &Block, options: &TextOptions, notes: &mut Vec<String>) -> Result<Sample> {
    let present = SEPARATORS.into_iter().filter(|&it| memchr(it, &head.text).is_some());
    let mut samples: Vec<_> = present.map(|it| Sample::new(head, it, options)).collect();
    let fits = samples.iter().map(|sample| sample.as_ref().map_or(0, Sample::fit)).enumerate();
    if let Some((best, 1..)) = fits.min_by_key(|&(_, fit)| Reverse(fit)) {
        return samples.swap_remove(best);
    }
    // One that gave too many fields may well be the separator, if no other is.
    let samples = samples.into_iter().collect::<Result<Vec<_>>>()?;
    if let Some(sample) = samples.iter().find(|sample| sample.splits_most_rows()) {
        let separator = char::from(sample.dialect.separator);
        notes.push(format!(
            "read as one column, because the first line has no {separator:?}; give --delimiter if \
             that is the separator"
        ));
    }
    Sample::new(head, NO_SEPARATOR, options)
}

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
