//! `OpenCSVSerde`. Its rules are not those of RFC 4180, so a CSV library would give other rows.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::StringBuilder;
use combwise_core::{Field, Result, bail};

use super::SerDe;
use crate::hive::Descriptor;
use crate::text::excerpt;

pub(super) struct OpenCsv {
    separator: char,
    quote: char,
    escape: char,
}

impl OpenCsv {
    pub fn new(descriptor: &Descriptor) -> Result<Self> {
        let character = |key| descriptor.property(key).and_then(|value| value.chars().next());
        let separator = character("separatorChar").unwrap_or(',');
        let quote = character("quoteChar").unwrap_or('"');
        let escape = character("escapeChar").filter(|&escape| escape != '"').unwrap_or('\\');
        if separator == quote || separator == escape || quote == escape {
            bail!("separatorChar, quoteChar and escapeChar must differ");
        }
        Ok(Self { separator, quote, escape })
    }

    /// Shows each field to `visit`. False if a quote is not closed.
    fn split(&self, line: &str, field: &mut String, mut visit: impl FnMut(&str)) -> bool {
        let Self { separator, quote, escape } = *self;
        let (mut in_quotes, mut in_field, mut previous) = (false, false, None);
        let mut rest = line.chars().enumerate().peekable();
        field.clear();
        while let Some((at, mut character)) = rest.next() {
            let next = rest.peek().map(|&(_, next)| next);
            let mut take_next = |field: &mut String, character: &mut char| {
                *character = rest.next().map_or(*character, |(_, next)| next);
                field.push(*character);
            };
            if character == escape {
                in_field = true;
                if next.is_some_and(|next| [quote, escape, separator].contains(&next)) {
                    take_next(field, &mut character);
                }
            } else if character == quote {
                if (in_quotes || in_field) && next == Some(quote) {
                    take_next(field, &mut character);
                } else {
                    in_quotes = !in_quotes;
                    let is_inside = at > 2
                        && previous != Some(separator)
                        && next.is_some_and(|next| next != separator);
                    if is_inside && !field.is_empty() && field.trim().is_empty() {
                        field.clear();
                    } else if is_inside {
                        field.push(quote);
                    }
                }
                in_field = !in_field;
            } else if character == separator && !in_quotes {
                visit(field);
                field.clear();
                in_field = false;
            } else {
                field.push(character);
                in_field = true;
            }
            previous = Some(character);
        }
        if !line.is_empty() {
            visit(field);
        }
        !in_quotes
    }
}

impl SerDe for OpenCsv {
    fn parse(&self, lines: &[&[u8]], columns: &[Field], wanted: &[usize]) -> Result<Vec<ArrayRef>> {
        let mut builders: Vec<_> = columns.iter().map(|_| None).collect();
        wanted.iter().for_each(|&at| builders[at] = Some(StringBuilder::new()));
        let mut field = String::new();
        for line in lines {
            let mut unfilled = builders.iter_mut();
            let is_closed = self.split(&String::from_utf8_lossy(line), &mut field, |field| {
                if let Some(Some(builder)) = unfilled.next() {
                    builder.append_value(field);
                }
            });
            if !is_closed {
                bail!("a quote is not closed in the line {}", excerpt(line));
            }
            unfilled.flatten().for_each(StringBuilder::append_null);
        }
        let finished = wanted.iter().filter_map(|&at| builders[at].take());
        Ok(finished.map(|mut builder| Arc::new(builder.finish()) as ArrayRef).collect())
    }
}
