//! From the hybrid calendar of old Java writers (Julian until 1582-10-04, Gregorian from the next
//! day) to the proleptic Gregorian one. A date keeps its year, month and day, not its day number.

/// 1582-10-15, in days since 1970. From then on the calendars agree.
pub(crate) const FIRST_GREGORIAN_DAY: i32 = -141_427;
pub(crate) const FIRST_GREGORIAN_SECOND: i64 = FIRST_GREGORIAN_DAY as i64 * SECONDS_PER_DAY;

/// For decoders, which count in 64 bits.
pub(crate) const NANOS_PER_SECOND: i64 = combwise_core::NANOS_PER_SECOND as i64;
pub(crate) const NANOS_PER_MILLI: i128 = combwise_core::NANOS_PER_SECOND / 1000;

const SECONDS_PER_DAY: i64 = 86_400;
/// The Julian 1 March of the year 0. Years counted from it end with their leap day.
const JULIAN_ORIGIN: i64 = -719_470;

/// Converts days since 1970. A leap day that only the Julian calendar has, such as 1500-02-29,
/// becomes 1 March, as in Hive and Spark.
pub(crate) fn proleptic_days(hybrid: i32) -> i32 {
    hybrid + days_to_add(hybrid.into()) as i32
}

/// Converts seconds since 1970, keeping the time of day.
pub(crate) fn proleptic_seconds(hybrid: i64) -> i64 {
    hybrid + days_to_add(hybrid.div_euclid(SECONDS_PER_DAY)) * SECONDS_PER_DAY
}

/// From bounds on stored values to bounds on converted ones, which may have moved either way
/// before `first_gregorian`.
pub(crate) fn gregorian_bounds(
    [min, max]: [Option<i128>; 2],
    first_gregorian: i128,
) -> [Option<i128>; 2] {
    [min.filter(|&min| min >= first_gregorian), max.map(|max| max.max(first_gregorian))]
}

/// As [`gregorian_bounds`], for nanoseconds. Writers round the fraction of a bound in several ways,
/// and unless all is in UTC, it may be in another zone than the values that we read.
pub(crate) fn timestamp_bounds(
    [min, max]: [Option<i128>; 2],
    is_utc: bool,
    is_hybrid: bool,
) -> [Option<i128>; 2] {
    const SECOND: i128 = combwise_core::NANOS_PER_SECOND;
    const ANY_ZONE: i128 = 26 * 3600 * SECOND;
    let slack = if is_utc { 2 * SECOND } else { ANY_ZONE };
    let bounds = [min.map(|min| min - slack), max.map(|max| max + slack)];
    let first_gregorian = i128::from(FIRST_GREGORIAN_SECOND) * SECOND + ANY_ZONE;
    if is_hybrid { gregorian_bounds(bounds, first_gregorian) } else { bounds }
}

fn days_to_add(hybrid_day: i64) -> i64 {
    if hybrid_day >= FIRST_GREGORIAN_DAY.into() {
        return 0;
    }
    let year = (4 * (hybrid_day - JULIAN_ORIGIN) + 3).div_euclid(1461);
    2 - year.div_euclid(100) + year.div_euclid(400)
}

#[cfg(test)]
mod tests {
    use chrono::NaiveDate;

    use super::*;

    fn day(text: &str) -> i32 {
        text.parse::<NaiveDate>().unwrap().to_epoch_days()
    }

    #[test]
    fn dates_keep_their_spelling() {
        for (stored, spelling) in [
            ("0000-12-30", "0001-01-01"),
            ("0250-06-01", "0250-06-01"),
            ("1500-03-09", "1500-02-28"),
            ("1500-03-10", "1500-03-01"),
            ("1500-03-11", "1500-03-01"),
            ("1582-10-14", "1582-10-04"),
            ("1582-10-15", "1582-10-15"),
            ("9999-12-31", "9999-12-31"),
        ] {
            assert_eq!(proleptic_days(day(stored)), day(spelling), "{spelling}");
        }
    }

    #[test]
    fn timestamps_keep_their_time_of_day() {
        let last_second = |text| i64::from(day(text)) * SECONDS_PER_DAY + 86_399;
        assert_eq!(proleptic_seconds(last_second("1582-10-14")), last_second("1582-10-04"));
        assert_eq!(proleptic_seconds(FIRST_GREGORIAN_SECOND), FIRST_GREGORIAN_SECOND);
    }

    #[test]
    fn extremes_do_not_overflow() {
        assert!(proleptic_days(i32::MIN) > i32::MIN);
        assert!(proleptic_seconds(i64::MIN) > i64::MIN);
    }
}
