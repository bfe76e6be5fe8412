//! Dates and timestamps.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::types::{Date32Type, Decimal128Type, TimestampNanosecondType};
use arrow_schema::DataType;
use combwise_core::{Result, bail};
use orc_rust::proto::stream::Kind as StreamKind;

use super::{Column, Slots, Values, any};
use crate::calendar::{
    FIRST_GREGORIAN_DAY, FIRST_GREGORIAN_SECOND, NANOS_PER_SECOND, proleptic_days,
    proleptic_seconds,
};
use crate::orc::kernels::with_best_kernels;
use crate::orc::runs::Runs;
use crate::orc::zone::Zone;

/// Within this many seconds of 1970, an `i64` holds the nanoseconds.
const NANOSECOND_RANGE: u64 = (i64::MAX / NANOS_PER_SECOND - 1) as u64;

pub struct Dates<'a> {
    days: Runs<'a, i32>,
    hybrid_calendar: bool,
}

impl<'a> Dates<'a> {
    pub(super) fn new(column: Column<'a>) -> Self {
        let hybrid_calendar = column.source.tail.hybrid_calendar;
        Self { days: column.signed(StreamKind::Data), hybrid_calendar }
    }
}

impl Values for Dates<'_> {
    fn read(&mut self, slots: Slots) -> Result<ArrayRef> {
        let days = self.days.take(slots.value_count())?;
        if self.hybrid_calendar && any(days, |day| day < FIRST_GREGORIAN_DAY) {
            days.iter_mut().for_each(|day| *day = proleptic_days(*day));
        }
        Ok(Arc::new(slots.array::<Date32Type>(days)))
    }
}

pub struct Timestamps<'a> {
    seconds: Runs<'a, i64>,
    nanos: Runs<'a, i64>,
    zone: Arc<Zone>,
    hybrid_calendar: bool,
}

impl<'a> Timestamps<'a> {
    pub(super) fn new(column: Column<'a>, zone: &str) -> Result<Self> {
        Ok(Self {
            seconds: column.signed(StreamKind::Data),
            nanos: column.unsigned(StreamKind::Secondary),
            zone: Zone::named(zone)?,
            hybrid_calendar: column.source.tail.hybrid_calendar,
        })
    }
}

impl Values for Timestamps<'_> {
    fn read(&mut self, slots: Slots) -> Result<ArrayRef> {
        let seconds = self.seconds.take(slots.value_count())?;
        let nanos = self.nanos.take(slots.value_count())?;
        with_best_kernels!(|_| to_wall_clock(seconds, nanos, &self.zone));
        if any(nanos, |nanos| nanos.unsigned_abs() >= NANOS_PER_SECOND as u64) {
            bail!("damaged: a timestamp's fraction is a second or more");
        }
        if !any(seconds, |second| second.unsigned_abs() > NANOSECOND_RANGE) {
            for (second, nanos) in seconds.iter_mut().zip(nanos) {
                *second = *second * NANOS_PER_SECOND + *nanos;
            }
            return Ok(Arc::new(slots.array::<TimestampNanosecondType>(seconds)));
        }
        let values = seconds.iter().zip(nanos).map(|(&second, &mut nanos)| {
            let is_julian = self.hybrid_calendar && second < FIRST_GREGORIAN_SECOND;
            let second = if is_julian { proleptic_seconds(second) } else { second };
            i128::from(second) * i128::from(NANOS_PER_SECOND) + i128::from(nanos)
        });
        let array = slots.array_from_vec::<Decimal128Type>(values.collect());
        Ok(Arc::new(array.with_data_type(DataType::Decimal128(38, 9))))
    }
}

/// Turns both stored parts into plain numbers: seconds since 1970 on the writer's clock, and nanos.
#[inline(always)]
fn to_wall_clock(seconds: &mut [i64], nanos: &mut [i64], zone: &Zone) {
    let (epoch, fixed_offset) = (zone.epoch, zone.fixed_offset());
    for (second, nanos) in seconds.iter_mut().zip(nanos) {
        *nanos = decode_nanos(*nanos);
        let instant = second.wrapping_add(epoch);
        // Writers round milliseconds towards zero, which is upwards before 1970.
        let rounded_up = (instant < 0) & (*nanos > 999_999);
        *second = instant.wrapping_sub(rounded_up.into()).wrapping_add(fixed_offset.unwrap_or(0));
    }
    if fixed_offset.is_none() {
        seconds.iter_mut().for_each(|second| *second = second.wrapping_add(zone.offset(*second)));
    }
}

/// The low three bits, unless zero, count the dropped trailing zeros, less one. Some C++ writers
/// stored negative fractions.
#[inline(always)]
fn decode_nanos(stored: i64) -> i64 {
    let factor = |bit: i64, factor: i32| if stored & bit != 0 { factor } else { 1 };
    let scale = factor(7, 10) * factor(1, 10) * factor(2, 100) * factor(4, 10_000);
    i64::from((stored >> 3) as i32) * i64::from(scale)
}
