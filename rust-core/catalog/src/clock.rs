//! The log's time: microseconds since 1970.

use std::time::{Duration, SystemTime};

pub type Micros = i64;

pub const MICROS_PER_SECOND: i64 = 1_000_000;

pub fn now() -> Micros {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, micros)
}

pub fn micros(duration: Duration) -> Micros {
    // Half the range, so that adding one to a time cannot overflow.
    duration.as_micros().min((Micros::MAX / 2) as u128) as Micros
}

/// Atlas's dates are milliseconds.
pub fn millis(time: Micros) -> i64 {
    time / 1000
}
