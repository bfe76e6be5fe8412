//! What a user can say about text files.

use combwise_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// Choices for delimited text. Whatever is unset is worked out from the file.
///
/// Notes and errors name each field as a command-line flag: `no_quotes` is `--no-quotes`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TextOptions {
    pub delimiter: Option<u8>,
    /// A WHATWG label, such as `utf-16le` or `windows-1252`.
    pub encoding: Option<String>,
    /// The first row holds names, even if it looks like data.
    pub header: bool,
    /// The first row is data, even if it looks like names.
    pub no_header: bool,
    /// Double quotes are ordinary characters.
    pub no_quotes: bool,
    /// Every field as typed, with no inference.
    pub all_text: bool,
    /// Settles dates such as 01/02/2024.
    pub date_order: Option<DateOrder>,
    /// Settles numbers such as 1.234: `b'.'` or `b','`.
    pub decimal_mark: Option<u8>,
}

impl TextOptions {
    pub fn parse_delimiter(text: &str) -> Result<u8> {
        let byte = match text.as_bytes() {
            [byte] => Some(*byte),
            b"tab" | br"\t" => Some(b'\t'),
            [b'\\', b'x', ..] => u8::from_str_radix(&text[2..], 16).ok(),
            [b'\\', ..] => u8::from_str_radix(&text[1..], 8).ok(),
            _ => None,
        };
        let usable = byte.filter(|byte| byte.is_ascii() && !b"\"\r\n".contains(byte));
        usable.ok_or_else(|| {
            Error::new(
                r#"give one ASCII character other than a quote, "tab", or a code such as \x01"#,
            )
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}
