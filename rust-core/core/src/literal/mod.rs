//! How text spells booleans, numbers, dates and timestamps.
//!
//! The parsers take one [trimmed](trim) value. Where a spelling has two readings they give both, or
//! take the convention as an argument: choosing needs the whole column, so it is the caller's job.

mod moment;
mod number;
mod plain;

pub use moment::{Moment, TimeOfDay};
pub use number::{Number, non_finite};
pub use plain::{FixedPoint, PlainNumber};

/// A type that a piece of text can spell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Boolean,
    Integer,
    Decimal,
    Double,
    Date,
    Timestamp,
}

/// The narrowest type that `text` spells, with either decimal mark and either date order, or `None`
/// for plain text.
#[inline]
pub fn classify(text: &[u8]) -> Option<Kind> {
    let text = trim(text);
    if text.first()?.is_ascii_alphabetic() {
        if boolean(text).is_some() {
            return Some(Kind::Boolean);
        }
        // Of the rest, only `NaN`, infinities and `Jan 31, 2024` begin with a letter.
        if !moment::begins_with_month(text) {
            return non_finite(text).map(|_| Kind::Double);
        }
    }
    classify_digits(text)
}

fn classify_digits(text: &[u8]) -> Option<Kind> {
    match Number::parse(text, b'.').or_else(|| Number::parse(text, b',')) {
        Some(Number { exponent: Some(_), .. }) => Some(Kind::Double),
        Some(Number { scale: 0, spaced, .. }) => (!spaced).then_some(Kind::Integer),
        Some(_) => Some(Kind::Decimal),
        None => match Moment::parse(text) {
            Some(Moment { time: Some(_), .. }) => Some(Kind::Timestamp),
            Some(_) => Some(Kind::Date),
            None => non_finite(text).map(|_| Kind::Double),
        },
    }
}

/// `true` or `false`, in any case.
#[inline]
pub fn boolean(text: &[u8]) -> Option<bool> {
    if text.eq_ignore_ascii_case(b"true") {
        return Some(true);
    }
    text.eq_ignore_ascii_case(b"false").then_some(false)
}

/// Whether `text` is what R, SQL clients or spreadsheets write in place of a missing value.
pub fn is_missing_marker(text: &[u8]) -> bool {
    [&b"na"[..], b"n/a", b"#n/a", b"null"].iter().any(|marker| text.eq_ignore_ascii_case(marker))
}

/// Removes spaces, tabs and no-break spaces from both ends of UTF-8 text.
#[inline]
pub fn trim(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] | [0xC2, 0xA0, rest @ ..] = text {
        text = rest;
    }
    while let [rest @ .., b' ' | b'\t'] | [rest @ .., 0xC2, 0xA0] = text {
        text = rest;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_gets_its_narrowest_kind() {
        let cases: [(Kind, &[&str]); 6] = [
            (Kind::Boolean, &["true", "FALSE", " True "]),
            (Kind::Integer, &["0", "-12", "+7", "1,234,567", "27423376\u{a0}"]),
            (Kind::Decimal, &["0.5", "0,7", "1.234,5", "1 234,5", "(7.25)"]),
            (Kind::Double, &["1e5", "6,30E+15", "NaN", "-Infinity"]),
            (Kind::Date, &["2024-02-29", "01/02/2024", "31 Jan 2024", "March 5, 2024"]),
            (Kind::Timestamp, &["2024-01-31T10:00:00Z", "1/31/2024 1:05 PM"]),
        ];
        for (kind, texts) in cases {
            for text in texts {
                assert_eq!(classify(text.as_bytes()), Some(kind), "{text}");
            }
        }
    }

    #[test]
    fn codes_that_resemble_values_are_text() {
        let codes = ["", " ", "0870", "41_10_1", "+351912345678", "912 345 678", "192.168.100.200"];
        let words = ["Nan", "May", "Market 5, 2024", "2023-02-29", "1.2.3", "1e999", "12:30", "-"];
        for text in codes.iter().chain(&words) {
            assert_eq!(classify(text.as_bytes()), None, "{text}");
        }
    }
}
