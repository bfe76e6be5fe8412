//! The log's time: microseconds since 1970.

use std::time::{Duration, SystemTime};

pub type Micros = i64;

pub const MICROS_PER_SECOND: i64 = 1_000_000;

/// How far the clocks of two hosts may differ.
const TOLERANCE: Duration = Duration::from_secs(300);

pub fn now() -> Micros {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, micros)
}

/// Such a time comes from a wrong clock, and must hold nothing back.
pub fn is_far_ahead(time: Micros) -> bool {
    time > now() + micros(TOLERANCE)
}

/// The time of a change that follows one at `last`: later, even if the clock was put back a little.
pub fn after(last: Micros) -> Micros {
    if is_far_ahead(last) { now() } else { now().max(last + 1) }
}

pub fn micros(duration: Duration) -> Micros {
    // Half the range, so that adding one to a time cannot overflow.
    duration.as_micros().min((Micros::MAX / 2) as u128) as Micros
}

/// Atlas's dates are milliseconds.
pub fn millis(time: Micros) -> i64 {
    time / 1000
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_goes_on_after_a_small_step_back_and_returns_after_a_large_one() {
        let ahead = |seconds| now() + seconds * MICROS_PER_SECOND;
        let last = ahead(200);
        assert_eq!(after(last), last + 1);
        assert!(after(ahead(86_400)) <= now());
    }
}
