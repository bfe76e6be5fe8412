//! Removes secrets and literals. Every function runs on Hive's thread, so it takes linear time,
//! and gives the same text again when it is applied to its own result.

mod expression;
mod keys;
mod sql;
mod url;

pub use expression::expression;
pub use sql::query;
pub use url::url;

use crate::hive::Parameters;
use keys::Key;

/// Stands for a secret.
const MASK: &str = "***";

/// Masks secrets and data values, and the literals of any query that a property holds.
pub fn parameters(parameters: &mut Parameters) {
    for (key, value) in parameters {
        let key = Key::new(key);
        *value = if key.hides(value) || value.contains("PRIVATE KEY-----") {
            MASK.to_owned()
        } else if key.holds_query(value) {
            sql::foreign_query(value)
        } else {
            url(value)
        };
    }
}

/// Where the run of bytes that `belongs` accepts ends, starting at `from`.
fn end_of(text: &str, from: usize, belongs: impl Fn(u8) -> bool) -> usize {
    from + text.as_bytes()[from..].iter().take_while(|&&byte| belongs(byte)).count()
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|item| item.eq_ignore_ascii_case(word))
}

/// Just past the quote that closes the one at `open`. A backslash escapes the next character.
fn end_of_quoted(text: &str, open: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = open + 1;
    while *bytes.get(at)? != bytes[open] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}
