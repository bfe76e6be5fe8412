//! Hive's coercions: in which terms two values of different types are compared.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};

use crate::value::{NANOS_PER_DAY, NANOS_PER_SECOND, float_key, key_float};
use crate::{Error, HiveType, MAX_DECIMAL_PRECISION, Result, bail, literal};

#[derive(Debug, Clone)]
pub(super) enum Literal {
    Key(HiveType, i128),
    Text(String),
}

impl Literal {
    /// A number as HiveQL spells it, with any suffix.
    pub fn number(spelled: &str) -> Result<Self> {
        let digits = spelled.trim_end_matches(char::is_alphabetic);
        match &spelled[digits.len()..] {
            "F" => Self::read(digits, &HiveType::Float),
            "D" => Self::read(digits, &HiveType::Double),
            "" if digits.contains(['e', 'E']) => Self::read(digits, &HiveType::Double),
            _ => Self::read(digits, &HiveType::BigInt),
        }
    }

    /// A string that stands for a value of the same kind as `like`. A number keeps all its digits.
    pub fn read(text: &str, like: &HiveType) -> Result<Self> {
        let key = |hive_type: HiveType, domain: Domain| {
            Some(Self::Key(hive_type, domain.rank_text(text.as_bytes())?.0))
        };
        let (read, wanted) = match like {
            HiveType::Boolean => {
                let value = literal::boolean(text.as_bytes());
                (value.map(|value| Self::Key(HiveType::Boolean, value.into())), "true or false")
            }
            HiveType::Float => (key(HiveType::Float, Domain::Float), "a number"),
            HiveType::Double => (key(HiveType::Double, Domain::Double), "a number"),
            _ if like.is_numeric() => {
                (exact(text.trim()).or_else(|| key(HiveType::Double, Domain::Double)), "a number")
            }
            HiveType::Date => (key(HiveType::Date, Domain::Date), "a date such as '2024-01-31'"),
            _ if like.is_temporal() => (
                key(HiveType::Timestamp, Domain::Timestamp),
                "a timestamp such as '2024-01-31 13:45:00'",
            ),
            _ => bail!("{like} cannot be compared with a string"),
        };
        read.ok_or_else(|| Error::new(format_args!("'{text:.100}' is not {wanted}")))
    }
}

/// Plain digits that a decimal can hold.
fn exact(text: &str) -> Option<Literal> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let unscaled: i128 = format!("{whole}{fraction}").parse().ok()?;
    let (precision, scale) = (MAX_DECIMAL_PRECISION, u8::try_from(fraction.len()).ok()?);
    let fits = scale <= precision && unscaled.unsigned_abs() < 10_u128.pow(precision.into());
    (fits && !fraction.starts_with(['+', '-']))
        .then_some(Literal::Key(HiveType::Decimal { precision, scale }, unscaled))
}

/// Sorts as the value does in its domain. Only exact numbers use the second half, for the fraction.
pub(super) type Rank = (i128, i128);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Domain {
    Bytes,
    Exact,
    Float,
    Double,
    Date,
    Timestamp,
}

impl Domain {
    /// `None` if Hive does not compare the two.
    pub fn common(a: &HiveType, b: &HiveType) -> Option<Self> {
        let both =
            |test: fn(&HiveType) -> bool| (test(a) || a.is_text()) && (test(b) || b.is_text());
        let either = |test: fn(&HiveType) -> bool| test(a) || test(b);
        Some(match () {
            () if a.is_bytes() && b.is_bytes() => Self::Bytes,
            () if both(HiveType::is_numeric) => match () {
                () if either(|t| t.is_text() || *t == HiveType::Double) => Self::Double,
                () if either(HiveType::is_floating) => Self::Float,
                () => Self::Exact,
            },
            () if both(|t| *t == HiveType::Date) => Self::Date,
            () if both(HiveType::is_temporal) => Self::Timestamp,
            () if a == b && !a.is_nested() => Self::Exact,
            () => return None,
        })
    }

    /// Never falls as the key rises, so that a comparison holds for a range of keys.
    #[inline]
    pub fn rank_key(self, hive_type: &HiveType, key: i128) -> Rank {
        let scale = hive_type.scale();
        match self {
            Self::Exact if scale > 0 => {
                let one = 10_i128.pow(scale.into());
                let widen = 10_i128.pow(MAX_DECIMAL_PRECISION.saturating_sub(scale).into());
                (key.div_euclid(one), key.rem_euclid(one) * widen)
            }
            Self::Float | Self::Double => self.rank_float(match scale {
                _ if hive_type.is_floating() => key_float(key),
                0 => key as f64,
                // Both are exact, so that the quotient is rounded once.
                ..=22 if key.unsigned_abs() < 1 << 53 => {
                    key as f64 / 10_i128.pow(scale.into()) as f64
                }
                _ => format!("{key}e-{scale}").parse().unwrap_or(f64::NAN),
            }),
            Self::Timestamp if *hive_type == HiveType::Date => {
                (key.saturating_mul(NANOS_PER_DAY), 0)
            }
            _ => (key, 0),
        }
    }

    /// `None` for text that Hive turns into null.
    pub fn rank_text(self, text: &[u8]) -> Option<Rank> {
        let text = str::from_utf8(text).ok()?.trim_matches(|character| character <= ' ');
        match self {
            Self::Float | Self::Double => double(text).map(|value| self.rank_float(value)),
            Self::Date => Some((date(text.split([' ', 'T']).next()?)?.to_epoch_days().into(), 0)),
            Self::Timestamp => {
                let moment = timestamp(text)?.and_utc();
                let nanos = i128::from(moment.timestamp_subsec_nanos());
                Some((i128::from(moment.timestamp()) * NANOS_PER_SECOND + nanos, 0))
            }
            Self::Bytes | Self::Exact => None,
        }
    }

    /// -0.0 equals 0.0, and NaN equals itself and is above all else.
    fn rank_float(self, value: f64) -> Rank {
        let rounded = if self == Self::Float { f64::from(value as f32) } else { value };
        (float_key(rounded + 0.0).into(), 0)
    }
}

/// As Java reads one: it knows fewer words than Rust, and allows a suffix.
fn double(text: &str) -> Option<f64> {
    match text.strip_prefix(['+', '-']).unwrap_or(text) {
        "NaN" | "Infinity" => text.parse().ok(),
        unsigned if unsigned.starts_with(char::is_alphabetic) => None,
        _ => text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text).parse().ok(),
    }
}

fn date(text: &str) -> Option<NaiveDate> {
    NaiveDate::parse_from_str(text, "%Y-%m-%d").ok()
}

fn timestamp(text: &str) -> Option<NaiveDateTime> {
    let text = text.strip_suffix(" UTC").unwrap_or(text);
    let Some((day, time)) = text.split_once([' ', 'T']) else {
        return date(text).map(NaiveDateTime::from);
    };
    let plain =
        ["%H:%M:%S%.f", "%H:%M"].iter().find_map(|f| NaiveTime::parse_from_str(time, f).ok());
    match plain {
        Some(time) => Some(date(day)?.and_time(time)),
        None => DateTime::parse_from_rfc3339(text).ok().map(|zoned| zoned.naive_utc()),
    }
}
