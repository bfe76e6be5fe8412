//! The SerDe property `timestamp.formats`: Java patterns that are tried before Hive's own form.

use arrow_array::ArrayRef;
use chrono::format::{Parsed, StrftimeItems};
use combwise_core::{Result, bail};

use crate::calendar::NANOS_PER_MILLI;
use crate::hive::values::{self, Cell};
use crate::hive::{Descriptor, literals};

pub(super) struct Timestamps {
    has_millis: bool,
    /// In chrono's notation.
    patterns: Vec<String>,
}

impl Timestamps {
    pub fn new(descriptor: &Descriptor) -> Result<Self> {
        let listed = descriptor.property("timestamp.formats").unwrap_or_default();
        let (millis, patterns): (Vec<_>, Vec<_>) =
            listed.split(',').filter(|format| !format.is_empty()).partition(|&f| f == "millis");
        let patterns = patterns.into_iter().map(|pattern| match translate(pattern) {
            Some(translated) => Ok(translated),
            None => bail!("timestamp.formats has {pattern}; use cw_profile_table in Hive"),
        });
        Ok(Self { has_millis: !millis.is_empty(), patterns: patterns.collect::<Result<_>>()? })
    }

    pub fn parse(&self, cells: &[Cell]) -> ArrayRef {
        let parse = |text: &[u8]| {
            let listed = self.millis(text).map(|millis| i128::from(millis) * NANOS_PER_MILLI);
            // A date alone, which a cast would take, is null.
            listed.or_else(|| literals::timestamp(text).filter(|_| text.contains(&b':')))
        };
        values::moments(cells.iter().map(|cell| parse((*cell)?)))
    }

    fn millis(&self, text: &[u8]) -> Option<i64> {
        let counted = self.has_millis.then(|| literals::integer(text)).flatten();
        counted.or_else(|| {
            self.patterns.iter().find_map(|pattern| {
                let (mut parsed, text) = (Parsed::new(), str::from_utf8(text).ok()?);
                chrono::format::parse(&mut parsed, text, StrftimeItems::new(pattern)).ok()?;
                // These fail, and change nothing, where the text has given a value.
                _ = (parsed.set_hour(0).ok(), parsed.set_minute(0).ok());
                Some(parsed.to_naive_datetime_with_offset(0).ok()?.and_utc().timestamp_millis())
            })
        })
    }
}

fn translate(pattern: &str) -> Option<String> {
    let mut translated = String::new();
    for (at, part) in pattern.split('\'').enumerate() {
        let letters: Vec<char> = part.chars().collect();
        for run in letters.chunk_by(|a, b| a == b) {
            let literal = String::from_iter(run).replace('%', "%%");
            translated += match (run[0], run.len()) {
                (letter, _) if at % 2 == 1 || !letter.is_ascii_alphabetic() => {
                    Some(&*literal).filter(|_| at % 2 == 1 || !"[]\\".contains(letter))?
                }
                ('y' | 'u', 4) => "%Y",
                ('M', 1 | 2) => "%m",
                ('M', 3) => "%b",
                ('d', 1 | 2) => "%d",
                ('H', 1 | 2) => "%H",
                ('m', 1 | 2) => "%M",
                ('s', 1 | 2) => "%S",
                ('S', 3) => "%3f",
                ('S', 6) => "%6f",
                ('S', 9) => "%9f",
                _ => return None,
            };
        }
    }
    Some(translated)
}
