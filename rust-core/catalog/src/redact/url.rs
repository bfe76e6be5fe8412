//! Secrets in addresses and connection strings.

use std::ops::Range;

use super::keys::Key;
use super::{MASK, end_of, end_of_quoted, is_among};

/// These have no ports, and their user is an access key.
const KEYED_SCHEMES: &[&str] = &["cos", "cosn", "obs", "oss", "s3", "s3a", "s3n"];

/// Masks the passwords and secret parameters of every address in a text.
pub fn url(text: &str) -> String {
    let text = masked(text, secret_values(text));
    let text = masked(&text, passwords(&text));
    masked(&text, oracle_passwords(&text))
}

fn masked(text: &str, secrets: impl IntoIterator<Item = Range<usize>>) -> String {
    let mut out = String::with_capacity(text.len());
    let mut at = 0;
    for secret in secrets {
        out.extend([&text[at..secret.start], MASK]);
        at = secret.end;
    }
    out + &text[at..]
}

/// What follows each `mark`, up to a space or the next mark, and where that starts.
fn after_each<'a>(text: &'a str, mark: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    text.match_indices(mark).map(move |(at, _)| {
        let start = at + mark.len();
        let rest = text[start..].split(mark).next().unwrap_or_default();
        (start, &rest[..end_of(rest, 0, |byte| !byte.is_ascii_whitespace())])
    })
}

fn passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    after_each(text, "://").filter_map(|(start, address)| {
        let scheme = text[..start - 3].rsplit(|c: char| !c.is_ascii_alphanumeric()).next()?;
        let secret = password(scheme, address)?;
        Some(start + secret.start..start + secret.end)
    })
}

/// People paste passwords unescaped, so one may hold any of `/?#@`.
fn password(scheme: &str, address: &str) -> Option<Range<usize>> {
    let authority = address.split(['/', '?', ';']).next()?;
    let colon = authority.find(':').filter(|&colon| !authority[..colon].contains('['));
    if is_among(scheme, KEYED_SCHEMES) {
        return Some(0..colon? + address[colon?..].find('@')?);
    }
    let is_port = |colon: usize| {
        let port = authority[colon + 1..].split([',', '"', '\'']).next().unwrap_or_default();
        !authority[colon..].contains('@') && (port.is_empty() || port.parse::<u16>().is_ok())
    };
    match colon {
        Some(colon) if !is_port(colon) => Some(colon + 1..colon + address[colon..].rfind('@')?),
        // On the web, a user without a password is a token.
        _ if is_among(scheme, &["http", "https"]) => Some(0..authority.rfind('@')?),
        _ => None,
    }
}

/// As in `jdbc:oracle:thin:scott/tiger@host`.
fn oracle_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    after_each(text, "jdbc:oracle:").filter_map(|(start, address)| {
        let slash = address.find('/').filter(|&slash| !address[..slash].contains('@'))?;
        Some(start + slash + 1..start + slash + address[slash..].rfind('@')?)
    })
}

/// The values of `key=value` and of JSON's `"key": "value"`, where the key names a secret.
fn secret_values(text: &str) -> Vec<Range<usize>> {
    let is_jdbc = text.starts_with("jdbc:");
    let mut secrets = Vec::new();
    let mut at = 0;
    while let Some(sign) = text[at..].find(['=', ':']).map(|offset| at + offset) {
        let before = text[at..sign].trim_end_matches(' ');
        at = sign + 1;
        let before = match before.strip_suffix(['"', '\'']) {
            Some(quoted) => quoted,
            None if text[sign..].starts_with('=') => before,
            None => continue,
        };
        let lead =
            before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "._-".contains(c));
        let key = &before[lead.len()..];
        // A partition's directory, such as `/token=a`, is metadata.
        if lead.ends_with('/') && !is_jdbc {
            continue;
        }
        let is_web_key = lead.ends_with(['?', '&']) && is_among(key, &["key"]);
        // Judging the key first keeps this linear: only a secret's value is searched for its end.
        let key = Key::new(key);
        if is_web_key || key.hides(MASK) {
            let value = value_at(text, end_of(text, at, |byte| byte == b' '), lead);
            at = value.end;
            if is_web_key || key.hides(&text[value.clone()]) {
                secrets.push(value);
            }
        }
    }
    secrets
}

/// The value that starts at `start`, without its quotes. `lead` is the text before its key.
fn value_at(text: &str, start: usize, lead: &str) -> Range<usize> {
    let stops: &[u8] = if lead.ends_with(['?', '&']) { b"& \r\n" } else { b";\r\n" };
    let unbraced = match text.as_bytes().get(start) {
        Some(b'"' | b'\'') => {
            return start + 1..end_of_quoted(text, start).map_or(text.len(), |end| end - 1);
        }
        // SQL Server's braces may hold a semicolon.
        Some(b'{') => text[start..].rfind('}').map_or(text.len(), |brace| start + brace),
        _ => start,
    };
    start..end_of(text, unbraced, |byte| !stops.contains(&byte))
}
