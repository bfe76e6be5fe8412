//! Bounds that hold for the values as we read them, from the statistics that a writer stored.

use combwise_core::HiveType;
use combwise_core::filter::{Scalar, Statistics};
use combwise_core::literal::Number;
use orc_rust::proto::{
    BucketStatistics, DateStatistics, DecimalStatistics, DoubleStatistics, IntegerStatistics,
    TimestampStatistics,
};
use prost::Message;

use super::Stored;
use crate::calendar::{FIRST_GREGORIAN_DAY, NANOS_PER_MILLI, gregorian_bounds, timestamp_bounds};
use crate::orc::tail::Tail;

/// Java keeps 1,024 bytes of a long bound, and compares bounds after it has cut them.
const SURE_BYTES_OF_CUT_BOUND: usize = 1000;

/// ORC's, but with text as bytes, since it need not be UTF-8.
#[derive(Message)]
struct ColumnStatistics {
    #[prost(uint64, optional, tag = "1")]
    values: Option<u64>,
    #[prost(message, optional, tag = "2")]
    integers: Option<IntegerStatistics>,
    #[prost(message, optional, tag = "3")]
    doubles: Option<DoubleStatistics>,
    #[prost(message, optional, tag = "4")]
    texts: Option<TextStatistics>,
    #[prost(message, optional, tag = "5")]
    booleans: Option<BucketStatistics>,
    #[prost(message, optional, tag = "6")]
    decimals: Option<DecimalStatistics>,
    #[prost(message, optional, tag = "7")]
    dates: Option<DateStatistics>,
    #[prost(message, optional, tag = "9")]
    timestamps: Option<TimestampStatistics>,
    #[prost(bool, optional, tag = "10")]
    has_null: Option<bool>,
}

#[derive(Message)]
struct TextStatistics {
    #[prost(bytes, optional, tag = "1")]
    minimum: Option<Vec<u8>>,
    #[prost(bytes, optional, tag = "2")]
    maximum: Option<Vec<u8>>,
    #[prost(bytes, optional, tag = "4")]
    lower_bound: Option<Vec<u8>>,
    #[prost(bytes, optional, tag = "5")]
    upper_bound: Option<Vec<u8>>,
}

type Bounds = [Option<Scalar>; 2];

/// The rows that some statistics describe.
pub(super) struct Scope<'a> {
    pub tail: &'a Tail,
    pub rows: usize,
    /// The writer's, if it is known.
    pub zone: Option<&'a str>,
}

impl Scope<'_> {
    pub fn read(&self, bytes: &[u8], stored: &Stored) -> Option<Statistics> {
        let own = ColumnStatistics::decode(bytes).ok()?;
        // A writer that keeps no statistics counts neither values nor nulls.
        let values = own.values.filter(|&values| values > 0 || own.has_null == Some(true))?;
        let [min, max] = (self.bounds(&own, stored).unwrap_or_default())
            .map(|bound| stored.column.widen(stored.hive_type, bound?));
        Some(Statistics {
            may_have_nulls: values != self.rows as u64 || own.has_null == Some(true),
            may_have_values: values > 0,
            may_have_nan: stored.hive_type.is_floating()
                && own.doubles.and_then(|doubles| doubles.sum).is_none_or(f64::is_nan),
            min,
            max,
        })
    }

    fn bounds(&self, own: &ColumnStatistics, stored: &Stored) -> Option<Bounds> {
        let (tail, hive_type) = (self.tail, stored.hive_type);
        let keys = |bounds: [Option<i128>; 2]| bounds.map(|bound| bound.map(Scalar::Key));
        let integers = |factor: i128| {
            let IntegerStatistics { minimum, maximum, .. } = own.integers.as_ref()?;
            Some([minimum, maximum].map(|bound| Some(i128::from((*bound)?) * factor)))
        };
        Some(match hive_type {
            _ if hive_type.is_integer() => keys(integers(1)?),
            _ if !tail.writer.has_sound_bounds(hive_type) => return None,
            HiveType::Boolean => {
                let trues = *own.booleans.as_ref()?.count.first()?;
                keys([Some((trues == own.values?).into()), Some((trues > 0).into())])
            }
            HiveType::Float | HiveType::Double => {
                let DoubleStatistics { minimum, maximum, sum } = *own.doubles.as_ref()?;
                // A NaN that comes first hides the values after it.
                if [minimum, maximum, sum].into_iter().flatten().any(f64::is_nan) {
                    return None;
                }
                let narrow = |bound| {
                    if *hive_type == HiveType::Float { f64::from(bound as f32) } else { bound }
                };
                [minimum, maximum].map(|bound| bound.map(narrow).map(Scalar::float))
            }
            HiveType::Decimal { scale, .. } if !tail.schema.has_undeclared_decimals => {
                let DecimalStatistics { minimum, maximum, .. } = own.decimals.as_ref()?;
                keys([minimum, maximum].map(|bound| unscaled(bound.as_deref()?, *scale)))
            }
            HiveType::Date => {
                let DateStatistics { minimum, maximum } = *own.dates.as_ref()?;
                let days = [minimum, maximum].map(|bound| bound.map(i128::from));
                let first = FIRST_GREGORIAN_DAY.into();
                keys(if tail.hybrid_calendar { gregorian_bounds(days, first) } else { days })
            }
            HiveType::Timestamp if tail.schema.integer_timestamps.contains(&stored.id) => {
                keys(integers(1000)?)
            }
            HiveType::Timestamp | HiveType::TimestampLocalZone => {
                let own = own.timestamps.as_ref()?;
                let is_utc = matches!(self.zone, Some("UTC" | "GMT" | "Etc/UTC"));
                let nanos = [own.minimum_utc, own.maximum_utc]
                    .map(|bound| Some(i128::from(bound?) * NANOS_PER_MILLI));
                keys(timestamp_bounds(nanos, is_utc, tail.hybrid_calendar))
            }
            _ if hive_type.is_text() => text_bounds(own.texts.as_ref()?, hive_type),
            _ => return None,
        })
    }
}

fn unscaled(text: &str, scale: u8) -> Option<i128> {
    let number = Number::parse(text.as_bytes(), b'.').filter(|number| number.exponent.is_none())?;
    number.unscaled.checked_mul(10_i128.checked_pow(scale.checked_sub(number.scale)?.into())?)
}

fn text_bounds(own: &TextStatistics, hive_type: &HiveType) -> Bounds {
    // Java stores U+FFFD for bytes that are not UTF-8, and C++ stops comparing at a zero byte.
    let sure_length = |bound: &[u8]| {
        let is_doubtful =
            |&at: &usize| bound[at] == 0 || bound[at..].starts_with("\u{fffd}".as_bytes());
        let sure = bound.len().min(SURE_BYTES_OF_CUT_BOUND);
        (0..sure).find(is_doubtful).unwrap_or(sure)
    };
    let min = own.minimum.as_ref().or(own.lower_bound.as_ref()).map(|min| {
        // The bounds are of the stored text, which we cut to its length and strip of its padding.
        let kept = match *hive_type {
            HiveType::Char(limit) => {
                min.iter().take(limit as usize).take_while(|&&byte| byte > b' ').count()
            }
            HiveType::Varchar(limit) => limit as usize,
            _ => min.len(),
        };
        min[..kept.min(sure_length(min))].to_vec()
    });
    let max = own.maximum.as_ref().or(own.upper_bound.as_ref()).and_then(|max| {
        let sure = &max[..sure_length(max)];
        if sure.len() == max.len() && own.maximum.is_some() {
            return Some(max.clone());
        }
        let (last, start) = sure.split_last()?;
        Some([start, &[last.checked_add(1)?]].concat())
    });
    [min, max].map(|bound| bound.map(Scalar::Bytes))
}
