//! Values spelled as text.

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

/// The narrowest type that `text` spells, or `None` for plain text.
pub fn classify(text: &[u8]) -> Option<Kind> {
    std::str::from_utf8(text).ok()?.parse::<i64>().ok().map(|_| Kind::Integer)
}
