//! Query text without its literals and comments.

use super::{end_of, end_of_quoted, is_among, is_word, url};

const SIZED_TYPES: &[&str] = &["char", "dec", "decimal", "numeric", "varchar"];
/// The endings of typed numbers, and of byte lengths as in `TABLESAMPLE (100M)`.
const NUMBER_SUFFIXES: &[&str] = &["", "b", "bd", "d", "f", "g", "k", "l", "m", "s", "y"];

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Hive,
    /// Any other database's. Its backslashes and dollar signs may or may not quote.
    Unknown,
}

enum Token {
    Space,
    Comment,
    String,
    Number,
    Word,
    Backquoted,
    Symbol,
}

/// HiveQL with `?` for each literal, and without comments. If the quoting is broken, everything
/// from the first string on is one `?`.
pub fn query(sql: &str) -> String {
    redact(sql, Dialect::Hive)
}

pub(super) fn foreign_query(sql: &str) -> String {
    redact(sql, Dialect::Unknown)
}

fn redact(sql: &str, dialect: Dialect) -> String {
    let mut out = String::with_capacity(sql.len());
    let mut first_string = None;
    // In `IS TRUE` and `IS NOT FALSE` the last word is syntax.
    let mut after_is = false;
    let mut at = 0;
    while at < sql.len() {
        let Some((token, mut end)) = token(sql, at, dialect) else {
            out.truncate(first_string.unwrap_or(out.len()));
            out.push('?');
            break;
        };
        let text = &sql[at..end];
        match token {
            Token::Comment => out.push(' '),
            Token::String => {
                first_string.get_or_insert(out.len());
                // A doubled quote splits one literal in two.
                if !sql[..at].ends_with(['\'', '"']) || !out.ends_with('?') {
                    out.push('?');
                }
            }
            Token::Number => out.push('?'),
            Token::Word if !after_is && is_among(text, &["true", "false"]) => out.push('?'),
            Token::Word if is_among(text, SIZED_TYPES) => {
                end = end_of_type_parameters(sql, end).unwrap_or(end);
                out.push_str(&sql[at..end]);
            }
            // Spark names files this way.
            Token::Backquoted if text.contains("://") => {
                out.extend(["`", &url(&text[1..text.len() - 1]), "`"]);
            }
            Token::Space | Token::Word | Token::Backquoted | Token::Symbol => out.push_str(text),
        }
        if !matches!(token, Token::Space | Token::Comment) {
            after_is = is_among(text, &["is"]) || (after_is && is_among(text, &["not"]));
        }
        at = end;
    }
    out.trim_ascii().to_owned()
}

/// The token at `at`, and its end. `None` if there is no telling where it ends.
fn token(sql: &str, at: usize, dialect: Dialect) -> Option<(Token, usize)> {
    let foreign = dialect == Dialect::Unknown;
    Some(match sql.as_bytes()[at..] {
        [b'\'' | b'"', ..] => {
            let end = end_of_quoted(sql, at)?;
            // In Spark's r'...' a backslash is an ordinary character.
            let word_before = sql.as_bytes()[..at].rsplit(|&byte| !is_word(byte)).next();
            let maybe_raw = foreign || matches!(word_before, Some(b"r" | b"R"));
            let text = &sql[at..end];
            let ambiguous = maybe_raw && (text.contains("\\'") || text.contains("\\\""));
            (!ambiguous).then_some((Token::String, end))?
        }
        [b'`', ..] => (Token::Backquoted, at + sql[at + 1..].find('`')? + 2),
        [b'-', b'-', ..] => (Token::Comment, end_of(sql, at, |byte| !b"\r\n".contains(&byte))),
        [b'/', b'*', ..] => {
            let (comment, _) = sql[at + 2..].split_once("*/")?;
            // Spark's comments nest, and Hive's do not.
            (!comment.contains("/*")).then_some((Token::Comment, at + comment.len() + 4))?
        }
        [b'$' | b'#', ..] if foreign => return None,
        [b'0'..=b'9', ..] => match end_of_number(sql, at) {
            Some(end) => (Token::Number, end),
            None => (if foreign { Token::Number } else { Token::Word }, end_of(sql, at, is_word)),
        },
        [byte, ..] if is_word(byte) => (Token::Word, end_of(sql, at, is_word)),
        [byte, ..] if byte.is_ascii_whitespace() => (Token::Space, at + 1),
        _ => (Token::Symbol, at + 1),
    })
}

/// `None` for an identifier that starts with a digit.
fn end_of_number(sql: &str, at: usize) -> Option<usize> {
    let bytes = sql.as_bytes();
    let digits = |from| end_of(sql, from, |byte| byte.is_ascii_digit());
    if let [b'0', b'x' | b'X', ..] = bytes[at..] {
        let end = end_of(sql, at + 2, |byte| byte.is_ascii_hexdigit());
        return (end == end_of(sql, at, is_word)).then_some(end);
    }
    let mut end = digits(at);
    if bytes.get(end) == Some(&b'.') {
        end = digits(end + 1);
    }
    match bytes[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] => end = digits(end + 1),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => end = digits(end + 2),
        _ => {}
    }
    let end_of_suffix = end_of(sql, end, is_word);
    if is_among(&sql[end..end_of_suffix], NUMBER_SUFFIXES) {
        return Some(end_of_suffix);
    }
    // Hive takes the longer match: `1.5and` is a number and a word, `1and` is one word.
    (end > end_of(sql, at, is_word)).then_some(end)
}

/// The end of the `(10, 2)` that follows a type's name.
fn end_of_type_parameters(sql: &str, from: usize) -> Option<usize> {
    let open = end_of(sql, from, |byte| byte == b' ');
    sql[open..].strip_prefix('(')?;
    let close = end_of(sql, open + 1, |byte| byte.is_ascii_digit() || b" ,".contains(&byte));
    sql[close..].strip_prefix(')')?;
    let sizes = || sql[open + 1..close].split(',');
    let are_sizes = sizes().count() <= 2 && sizes().all(|size| size.trim().parse::<u16>().is_ok());
    are_sizes.then_some(close + 1)
}
