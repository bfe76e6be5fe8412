//! Splits a filter into tokens by Hive's rules, where they differ from `sqlparser`'s.

use sqlparser::dialect::Dialect;
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

use crate::{Error, Result, bail};

const MAX_BYTES: usize = 1 << 20;
/// A chain of operators parses into a tree as deep as it is long, which is dropped recursively.
const MAX_WORDS_AND_OPERATORS: usize = 5000;
const NUMBER_SUFFIXES: [&str; 6] = ["Y", "S", "L", "BD", "F", "D"];

#[derive(Debug)]
pub(super) struct HiveQl;

impl Dialect for HiveQl {
    fn is_identifier_start(&self, character: char) -> bool {
        character.is_alphabetic() || character == '_'
    }

    fn is_identifier_part(&self, character: char) -> bool {
        character.is_alphanumeric() || character == '_'
    }

    fn is_delimited_identifier_start(&self, character: char) -> bool {
        character == '`'
    }

    fn supports_string_literal_backslash_escape(&self) -> bool {
        true
    }

    fn supports_bang_not_operator(&self) -> bool {
        true
    }

    /// Otherwise the parser tries a failed `NOT (…)` again as a call, which doubles with each level.
    fn is_reserved_for_identifier(&self, keyword: Keyword) -> bool {
        keyword != Keyword::NoKeyword
    }
}

pub(super) fn tokenize(text: &str) -> Result<Vec<TokenWithSpan>> {
    if text.len() > MAX_BYTES {
        bail!("the filter is longer than the limit of 1 MiB");
    }
    let mut tokenizer = Tokenizer::new(&HiveQl, text).with_unescape(false);
    let mut tokens = Vec::<TokenWithSpan>::new();
    for next in tokenizer.tokenize_with_location().map_err(Error::new)? {
        match (tokens.last_mut().map(|last| &mut last.token), &next.token) {
            (Some(Token::Number(digits, false)), Token::Word(word))
                if word.quote_style.is_none()
                    && NUMBER_SUFFIXES.contains(&word.value.to_uppercase().as_str()) =>
            {
                digits.push_str(&word.value.to_uppercase());
            }
            _ => tokens.push(next),
        }
    }
    tokens.retain(|next| !matches!(next.token, Token::Whitespace(_)));
    let is_operator = |at: &usize| match tokens[*at].token {
        Token::Comma | Token::Number(..) => false,
        Token::Minus => *at > 0 && tokens[at - 1].token != Token::Comma,
        ref other => !is_string(other),
    };
    if (0..tokens.len()).filter(is_operator).count() > MAX_WORDS_AND_OPERATORS {
        bail!("the filter has more than {MAX_WORDS_AND_OPERATORS} words and operators; use IN");
    }
    for at in 0..tokens.len() {
        let is_before_string = tokens.get(at + 1).is_some_and(|next| is_string(&next.token));
        let is_cast_type =
            at > 0 && matches!(&tokens[at - 1].token, Token::Word(w) if w.keyword == Keyword::AS);
        if let Token::Word(word) = &mut tokens[at].token
            && !is_cast_type
            && !is_reserved(word.keyword)
            && !(is_before_string && matches!(word.keyword, Keyword::DATE | Keyword::TIMESTAMP))
        {
            word.keyword = Keyword::NoKeyword;
        }
    }
    Ok(tokens)
}

fn is_string(token: &Token) -> bool {
    matches!(token, Token::SingleQuotedString(_) | Token::DoubleQuotedString(_))
}

/// Any other word, such as `user` or `date`, can name a column.
fn is_reserved(keyword: Keyword) -> bool {
    use Keyword::*;
    let logic = [AND, OR, NOT, IS, NULL, TRUE, FALSE];
    logic.contains(&keyword) || [IN, BETWEEN, LIKE, DISTINCT, FROM, CAST, AS].contains(&keyword)
}

/// The text that Hive reads from what stands between two `quote`s.
pub(super) fn unescape(raw: &str, quote: char) -> Result<String> {
    // Hive's escapes stand for UTF-16 units, of which two may make one character.
    let (mut units, mut rest) = (Vec::<u16>::new(), raw);
    while let Some((plain, escaped)) = rest.split_at_checked(rest.find(['\\', quote]).unwrap_or(!0))
    {
        units.extend(plain.encode_utf16());
        let Some(escaped) = escaped.strip_prefix('\\') else {
            bail!("write a quote inside a string as \\{quote}: Hive drops a doubled one");
        };
        let code = |digits: Option<&str>, radix| {
            let digits = digits.filter(|digits| digits.chars().all(|c| c.is_digit(radix)))?;
            u16::from_str_radix(digits, radix).ok()
        };
        let mut characters = escaped.chars();
        rest = match (characters.next(), code(escaped.get(..3), 8)) {
            (Some('u'), _) => {
                let Some(unit) = code(escaped.get(1..5), 16) else {
                    bail!("\\u needs four hexadecimal digits in {quote}{raw:.100}{quote}");
                };
                units.push(unit);
                &escaped[5..]
            }
            (_, Some(ascii @ ..128)) => {
                units.push(ascii);
                &escaped[3..]
            }
            (character, _) => {
                let meant = match character {
                    Some('0') => "\0",
                    Some('b') => "\x08",
                    Some('n') => "\n",
                    Some('r') => "\r",
                    Some('t') => "\t",
                    Some('Z') => "\x1a",
                    Some('%') => "\\%",
                    Some('_') => "\\_",
                    other => &escaped[..other.map_or(0, char::len_utf8)],
                };
                units.extend(meant.encode_utf16());
                characters.as_str()
            }
        };
    }
    units.extend(rest.encode_utf16());
    String::from_utf16(&units)
        .map_err(|_| Error::new(format_args!("{quote}{raw:.100}{quote} has half a surrogate pair")))
}
