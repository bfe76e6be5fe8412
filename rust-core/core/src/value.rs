//! How values are held and spelled.
//!
//! Text and binary values are bytes. Every other scalar is a *key*: a whole number that sorts as
//! the value does. A key is the unscaled digits of a decimal, the days of a date, the nanoseconds
//! of a timestamp, or the rearranged bits of a double.

use std::borrow::Cow;
use std::fmt::Write;

use chrono::{Datelike, NaiveDate};

use crate::HiveType;

pub const NANOS_PER_SECOND: i128 = 1_000_000_000;
pub const NANOS_PER_DAY: i128 = 86_400 * NANOS_PER_SECOND;

/// All NaNs share one key, which sorts above infinity, as in SQL.
pub(crate) fn float_key(value: f64) -> i64 {
    flip_negative(if value.is_nan() { f64::NAN } else { value }.to_bits() as i64)
}

pub(crate) fn key_float(key: i128) -> f64 {
    f64::from_bits(flip_negative(key as i64) as u64)
}

/// When values are counted, -0.0 is 0.0.
pub(crate) fn without_negative_zero(key: i128, hive_type: &HiveType) -> i128 {
    if hive_type.is_floating() && key == float_key(-0.0).into() { 0 } else { key }
}

/// The bits of negative floats sort in reverse. This is its own inverse.
fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

/// `a - b`, rounded only after the subtraction, so that close large keys stay apart.
#[inline]
pub(crate) fn difference(a: i128, b: i128) -> f64 {
    match a.checked_sub(b).map(i64::try_from) {
        Some(Ok(small)) => small as f64,
        _ => large_difference(a, b),
    }
}

/// Out of line, or the compiler pays for this slow conversion on every call.
#[inline(never)]
fn large_difference(a: i128, b: i128) -> f64 {
    a.abs_diff(b) as f64 * if a < b { -1.0 } else { 1.0 }
}

pub(crate) fn spell_key(hive_type: &HiveType, key: i128) -> String {
    let mut text = String::new();
    write_key(&mut text, hive_type, key);
    text
}

/// Binary is hexadecimal. In text, bytes that are not UTF-8 show as U+FFFD, as they do in Hive.
pub(crate) fn spell_bytes<'a>(hive_type: &HiveType, bytes: &'a [u8]) -> Cow<'a, str> {
    match hive_type {
        HiveType::Binary => Cow::Owned(hex::encode(bytes)),
        _ => String::from_utf8_lossy(bytes),
    }
}

pub(crate) fn write_key(out: &mut String, hive_type: &HiveType, key: i128) {
    let sign = if key < 0 { "-" } else { "" };
    match hive_type {
        HiveType::Boolean => out.push_str(if key == 0 { "false" } else { "true" }),
        HiveType::Float | HiveType::Double => write_float(out, hive_type, key_float(key)),
        HiveType::Date => write_date(out, key),
        HiveType::Timestamp | HiveType::TimestampLocalZone => {
            write_date(out, key.div_euclid(NANOS_PER_DAY));
            write_time(out, key.rem_euclid(NANOS_PER_DAY) as u64);
            if *hive_type == HiveType::TimestampLocalZone {
                out.push_str(" UTC");
            }
        }
        HiveType::IntervalYearMonth => {
            let months = key.unsigned_abs();
            let _ = write!(out, "{sign}{}-{}", months / 12, months % 12);
        }
        HiveType::IntervalDayTime => {
            let _ = write!(out, "{sign}{}", (key / NANOS_PER_DAY).abs());
            write_time(out, (key % NANOS_PER_DAY).unsigned_abs() as u64);
        }
        _ => write_decimal(out, key, hive_type.scale()),
    }
}

/// The form that is hashed. A number is its shortest decimal spelling, whatever its type, so that
/// 5, 5.00 and the text "5" are one value. Stored sketches depend on this never changing.
pub(crate) fn write_hashed_form(out: &mut String, hive_type: &HiveType, key: i128) {
    match hive_type {
        HiveType::Float => _ = write!(out, "{}", key_float(key) as f32),
        HiveType::Double => _ = write!(out, "{}", key_float(key)),
        _ => write_key(out, hive_type, key),
    }
    if matches!(hive_type, HiveType::Decimal { scale: 1.., .. }) {
        trim_fraction(out);
    }
}

fn write_float(out: &mut String, hive_type: &HiveType, value: f64) {
    let _ = match hive_type {
        _ if value == f64::INFINITY => write!(out, "Infinity"),
        _ if value == f64::NEG_INFINITY => write!(out, "-Infinity"),
        HiveType::Float => write!(out, "{:?}", value as f32),
        _ => write!(out, "{value:?}"),
    };
}

fn write_decimal(out: &mut String, unscaled: i128, scale: u8) {
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(unscaled.unsigned_abs()) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(unscaled.unsigned_abs()),
    };
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale.into()));
    if unscaled < 0 {
        out.push('-');
    }
    out.push_str(if whole.is_empty() { "0" } else { whole });
    if scale > 0 {
        out.push('.');
        out.extend(std::iter::repeat_n('0', usize::from(scale) - fraction.len()));
        out.push_str(fraction);
    }
}

fn write_date(out: &mut String, days: i128) {
    let _ = match i32::try_from(days).ok().and_then(NaiveDate::from_epoch_days) {
        Some(date) => {
            let sign = if date.year() < 0 { "-" } else { "" };
            write!(out, "{sign}{:04}-{:02}-{:02}", date.year().abs(), date.month(), date.day())
        }
        None => write!(out, "1970-01-01{days:+}d"),
    };
}

fn write_time(out: &mut String, nanos_of_day: u64) {
    let (seconds, nanos) = (nanos_of_day / 1_000_000_000, nanos_of_day % 1_000_000_000);
    let (hour, minute, second) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
    let _ = write!(out, " {hour:02}:{minute:02}:{second:02}.{nanos:09}");
    trim_fraction(out);
}

fn trim_fraction(out: &mut String) {
    out.truncate(out.trim_end_matches('0').trim_end_matches('.').len());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_spelled_as_sql_does() {
        let year_one = -719_162;
        for (hive_type, key, text) in [
            ("decimal(5,3)", -5, "-0.005"),
            ("decimal(38,0)", 10_i128.pow(38) - 1, "99999999999999999999999999999999999999"),
            ("date", year_one, "0001-01-01"),
            ("date", i32::MAX.into(), "1970-01-01+2147483647d"),
            ("timestamp", year_one * NANOS_PER_DAY, "0001-01-01 00:00:00"),
            ("timestamp", -500_000_000, "1969-12-31 23:59:59.5"),
            ("timestamp with local time zone", 10_000_000_000, "1970-01-01 00:00:10 UTC"),
            ("interval_year_month", -14, "-1-2"),
            ("interval_day_time", -NANOS_PER_DAY - 1, "-1 00:00:00.000000001"),
            ("float", float_key(0.1_f32.into()).into(), "0.1"),
            ("double", float_key(-1e300).into(), "-1e300"),
            ("double", float_key(-f64::NAN).into(), "NaN"),
        ] {
            assert_eq!(spell_key(&hive_type.parse().unwrap(), key), text);
        }
    }

    #[test]
    fn equal_numbers_of_any_type_hash_alike() {
        let fifty = float_key(50.0).into();
        for (hive_type, key) in
            [("int", 50), ("decimal(9,2)", 5000), ("float", fifty), ("double", fifty)]
        {
            let mut form = String::new();
            write_hashed_form(&mut form, &hive_type.parse().unwrap(), key);
            assert_eq!(form, "50");
        }
    }

    #[test]
    fn float_keys_sort_as_their_values() {
        let values = [f64::NEG_INFINITY, -2.5, -1e-300, 0.0, 1e-300, 3.0, f64::INFINITY, f64::NAN];
        assert!(values.map(float_key).is_sorted_by(|a, b| a < b));
    }
}
