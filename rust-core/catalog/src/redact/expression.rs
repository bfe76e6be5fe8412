//! The expressions of Hive's column lineage. They look like HiveQL, but Hive prints a string
//! constant without escaping its quotes, and a binary, array or map constant without any.

use super::{end_of, is_among, is_word, query};

const TYPED_LITERALS: &[&str] = &["date", "interval", "timestamp", "timestamplocaltz"];
const INFIX_WORDS: &[&str] =
    &["and", "as", "between", "div", "is", "like", "or", "regexp", "rlike"];
#[rustfmt::skip]
const OTHER_WORDS: &[&str] = &[
    "asc", "bigint", "binary", "boolean", "by", "case", "const", "current", "desc", "distinct",
    "double", "else", "end", "false", "first", "float", "following", "from", "in", "int", "last",
    "not", "null", "nulls", "order", "over", "partition", "preceding", "range", "row", "rows",
    "smallint", "string", "then", "tinyint", "true", "unbounded", "when",
];

/// An expression with `?` for each constant. Of the words that stand alone, only keywords and
/// those that `is_column` knows are kept.
pub fn expression(text: &str, is_column: impl Fn(&str) -> bool) -> String {
    let mut text = without_strings(text);
    // An array or a map, as in `Const array<string> [a, b]`. Nothing tells where it ends.
    if let Some(constant) = text.find("Const ") {
        text.replace_range(constant.., "?");
    }
    without_unknown_words(&query(&text), is_column)
}

fn without_strings(text: &str) -> String {
    let pieces: Vec<_> = text.split('\'').collect();
    let outside: Vec<_> = pieces.iter().copied().step_by(2).collect();
    let consistent = pieces.len() % 2 == 1
        && !outside.iter().any(|piece| piece.contains('"'))
        && outside.windows(2).all(|pair| may_precede_string(pair[0]) && may_follow_string(pair[1]));
    if consistent {
        return outside.join("?");
    }
    let quotes = ['\'', '"'];
    let (before, rest) = text.split_once(quotes).unwrap_or((text, ""));
    let after = rest.rsplit_once(quotes).unwrap_or_default().1;
    format!("{before}?{after}")
}

fn may_precede_string(text: &str) -> bool {
    let word = text.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    text.is_empty() || text.ends_with([' ', '(', '[', ',', ':']) || is_among(word, TYPED_LITERALS)
}

fn may_follow_string(text: &str) -> bool {
    match text.strip_prefix(' ') {
        Some(rest) => {
            let word = &rest[..end_of(rest, 0, is_word)];
            word.is_empty() || is_among(word, INFIX_WORDS)
        }
        None => text.is_empty() || text.starts_with([')', ']', ',', ':']),
    }
}

fn without_unknown_words(text: &str, is_column: impl Fn(&str) -> bool) -> String {
    let mut out = String::with_capacity(text.len());
    let mut at = 0;
    while at < text.len() {
        let start = end_of(text, at, |byte| !is_word(byte));
        let end = end_of(text, start, is_word);
        let word = &text[start..end];
        // The only numbers left are the sizes of types.
        let is_known = word.bytes().all(|byte| byte.is_ascii_digit())
            || text[end..].starts_with(['(', '.', '$'])
            || text[..start].ends_with('.')
            || word.starts_with("_col")
            || word.starts_with("tok_")
            || [TYPED_LITERALS, INFIX_WORDS, OTHER_WORDS].iter().any(|list| is_among(word, list))
            || is_column(word);
        out.extend([&text[at..start], if is_known { word } else { "?" }]);
        at = end;
    }
    out
}
