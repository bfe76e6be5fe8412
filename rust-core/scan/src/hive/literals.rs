//! Values in text, by the rules of Hive's lazy types and of Java. `None` is what Hive makes null.

use std::fmt::LowerExp;
use std::str::FromStr;

use chrono::NaiveDate;
use combwise_core::{MAX_DECIMAL_PRECISION, NANOS_PER_SECOND};

use crate::orc::zone::find_rules;

pub(super) fn boolean(text: &[u8]) -> Option<bool> {
    let is = |word: &[u8]| text.eq_ignore_ascii_case(word);
    (is(b"true") || is(b"false")).then(|| is(b"true"))
}

/// A fraction is dropped. Spaces are not allowed.
#[inline]
pub(super) fn integer(text: &[u8]) -> Option<i64> {
    let (is_negative, digits) = signed(text);
    let mut negated = 0_i64;
    for (at, &byte) in digits.iter().enumerate() {
        if !byte.is_ascii_digit() {
            let is_fraction = byte == b'.' && digits[at + 1..].iter().all(u8::is_ascii_digit);
            if !is_fraction || text.len() <= 2 && digits.len() == 1 {
                return None;
            }
            break;
        }
        negated = negated.checked_mul(10)?.checked_sub(i64::from(byte - b'0'))?;
    }
    match (digits.is_empty(), is_negative) {
        (true, _) => None,
        (_, true) => Some(negated),
        (_, false) => negated.checked_neg(),
    }
}

/// As `Double.parseDouble`, but for hexadecimal.
pub(super) fn floating<F: FromStr>(text: &[u8]) -> Option<F> {
    let text = trim(text);
    let number = match signed(text).1 {
        b"NaN" | b"Infinity" => text,
        [b'0'..=b'9' | b'.', .., b'd' | b'D' | b'f' | b'F'] => &text[..text.len() - 1],
        [b'0'..=b'9' | b'.', ..] => text,
        _ => return None,
    };
    str::from_utf8(number).ok()?.parse().ok()
}

/// The unscaled value, rounded half away from zero.
pub(super) fn decimal(text: &[u8], precision: u8, scale: u8) -> Option<i128> {
    let (is_negative, text) = signed(text.trim_ascii());
    let (number, exponent) = match text.iter().position(|byte| matches!(byte, b'e' | b'E')) {
        Some(at) => (&text[..at], str::from_utf8(&text[at + 1..]).ok()?.parse::<i8>().ok()?),
        None => (text, 0),
    };
    let point = number.iter().position(|&byte| byte == b'.').unwrap_or(number.len());
    let (whole, fraction) = (&number[..point], number.get(point + 1..).unwrap_or_default());
    let digits = || whole.iter().chain(fraction);
    if whole.len() + fraction.len() == 0 || !digits().all(u8::is_ascii_digit) {
        return None;
    }
    let Ok(kept) = usize::try_from(point as i64 + i64::from(exponent) + i64::from(scale)) else {
        return Some(0);
    };
    let mut digits = digits().map(|digit| digit - b'0').chain(std::iter::repeat(0));
    let limit = 10_u128.pow(precision.min(MAX_DECIMAL_PRECISION).into());
    let mut value = 0_u128;
    for digit in digits.by_ref().take(kept) {
        if value > u128::MAX / 16 {
            return None;
        }
        value = value * 10 + u128::from(digit);
    }
    value += u128::from(digits.next() >= Some(5));
    (value < limit).then(|| if is_negative { -(value as i128) } else { value as i128 })
}

/// Days since 1970. Anything but a digit may follow the date.
pub(super) fn date(text: &[u8]) -> Option<i32> {
    let mut rest = trim(text);
    day(&mut rest).filter(|_| !rest.first().is_some_and(u8::is_ascii_digit))
}

/// Nanoseconds since 1970.
pub(super) fn timestamp(text: &[u8]) -> Option<i128> {
    let mut rest = trim(text);
    wall_clock(&mut rest).filter(|_| rest.is_empty())
}

/// A timestamp, then the zone that Hive writes after it.
pub(super) fn instant(text: &[u8]) -> Option<i128> {
    let mut rest = trim(text);
    let nanos = wall_clock(&mut rest)?;
    let zone = match str::from_utf8(trim(rest)).ok()? {
        "" | "Z" => return Some(nanos),
        offset if offset.starts_with(['+', '-']) => find_rules(&format!("GMT{offset}")),
        name => find_rules(name),
    };
    let shown = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::from_nanosecond(nanos).ok()?);
    Some(zone.ok()?.to_timestamp(shown).ok()?.as_nanosecond())
}

fn wall_clock(rest: &mut &[u8]) -> Option<i128> {
    let midnight = i128::from(day(rest)?) * 86_400;
    let is_iso = skip(rest, b'T').is_some();
    if !is_iso && !matches!(rest, [b' ', b'0'..=b'9', ..]) {
        return Some(midnight * NANOS_PER_SECOND);
    }
    skip(rest, b' ');
    let hour = number(rest, 2).filter(|&hour| hour < 24)?;
    let mut sixtieths = || skip(rest, b':').and_then(|()| number(rest, 2)).filter(|&n| n < 60);
    let (minute, second) = (sixtieths()?, sixtieths().or(is_iso.then_some(0))?);
    let mut nanos = 0;
    if skip(rest, b'.').is_some() {
        let before = rest.len();
        nanos = number(rest, 9)?;
        nanos *= 10_u32.pow((9 + rest.len() - before) as u32);
    }
    let seconds = midnight + i128::from(hour * 3600 + minute * 60 + second);
    Some(seconds * NANOS_PER_SECOND + i128::from(nanos))
}

fn day(rest: &mut &[u8]) -> Option<i32> {
    let year = number(rest, 4)?;
    let mut part = || skip(rest, b'-').and_then(|()| number(rest, 2));
    Some(NaiveDate::from_ymd_opt(year as i32, part()?, part()?)?.to_epoch_days())
}

fn number(rest: &mut &[u8], max_digits: usize) -> Option<u32> {
    let count = rest.iter().take(max_digits).take_while(|byte| byte.is_ascii_digit()).count();
    let digits = rest.split_off(..count).filter(|_| count > 0)?;
    Some(digits.iter().fold(0, |value, digit| value * 10 + u32::from(digit - b'0')))
}

fn skip(rest: &mut &[u8], byte: u8) -> Option<()> {
    rest.strip_prefix(&[byte]).map(|after| *rest = after)
}

#[inline]
fn signed(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

/// As Java's `String.trim`.
pub(super) fn trim(text: &[u8]) -> &[u8] {
    let start = text.iter().position(|&byte| byte > b' ').unwrap_or(text.len());
    &text[start..text.iter().rposition(|&byte| byte > b' ').map_or(start, |last| last + 1)]
}

/// As `Double.toString` and `Float.toString`.
pub(super) fn java_spelling<F: LowerExp + ToString + Into<f64> + Copy>(number: F) -> String {
    let size = number.into().abs();
    let with_point = |digits: &str| match digits.contains('.') {
        true => digits.to_owned(),
        false => format!("{digits}.0"),
    };
    match format!("{number:e}").split_once('e') {
        None => number.to_string().replace("inf", "Infinity"),
        Some(_) if size == 0.0 || (1e-3..1e7).contains(&size) => with_point(&number.to_string()),
        Some((digits, exponent)) => format!("{}E{exponent}", with_point(digits)),
    }
}
