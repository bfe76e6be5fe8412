//! Dates and timestamps. Years have four digits, because two leave the century to a guess.

use std::ops::RangeInclusive;

use chrono::{Datelike, NaiveDate};

const DAYS_BEFORE_1970: i32 = 719_163;
#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
];

/// A date, as days since 1970 under each order of day and month that gives a real one. The two
/// differ only for spellings such as 01/02/2024.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Moment {
    pub day_first: Option<i32>,
    pub month_first: Option<i32>,
    pub time: Option<TimeOfDay>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct TimeOfDay {
    /// Seconds after midnight. With a zone they are in UTC, and may fall outside the day.
    pub seconds: i32,
    pub nanos: u32,
    pub zoned: bool,
}

impl Moment {
    /// Reads `2024-01-31`, `2024/1/31`, `31.01.2024`, `1/31/2024`, `31-Jan-2024`, `January 31, 2024`
    /// and the like, with an optional time such as `T13:45:00.5+01:00` or ` 1:45 PM`.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut cursor = Cursor(text);
        let (day_first, month_first) = cursor.date()?;
        day_first.or(month_first)?;
        let time = if cursor.0.is_empty() { None } else { Some(cursor.time()?) };
        cursor.0.is_empty().then_some(Self { day_first, month_first, time })
    }
}

/// A quick test that spares most words the parser.
#[inline]
pub(super) fn begins_with_month(text: &[u8]) -> bool {
    text.first_chunk().is_some_and(|start: &[u8; 3]| {
        let start = start.map(|letter| letter | 0x20);
        MONTHS.iter().any(|month| month.as_bytes().starts_with(&start))
    })
}

#[inline]
fn days(year: u32, month: u32, day: u32) -> Option<i32> {
    let date = NaiveDate::from_ymd_opt(year as i32, month, day).filter(|_| year > 0)?;
    Some(date.num_days_from_ce() - DAYS_BEFORE_1970)
}

/// The text that is still to be read.
struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    /// The date if the day comes first, and if the month does.
    #[inline]
    fn date(&mut self) -> Option<(Option<i32>, Option<i32>)> {
        let date = if let [_, _, _, b'0'..=b'9', separator @ (b'-' | b'/' | b'.'), ..] = *self.0
            && let Some(year) = self.number(4..=4)
        {
            self.take(&[separator])?;
            let month = self.number(1..=2)?;
            self.take(&[separator])?;
            days(year, month, self.number(1..=2)?)
        } else if let Some(first) = self.number(1..=2) {
            let separator = self.take(b"-/. ")?;
            if let Some(second) = self.number(1..=2) {
                self.take(&[separator]).filter(|_| separator != b' ')?;
                let year = self.number(4..=4)?;
                return Some((days(year, second, first), days(year, first, second)));
            }
            let month = self.month()?;
            self.take(&[separator])?;
            days(self.number(4..=4)?, month, first)
        } else {
            let month = self.month()?;
            self.take(b" ")?;
            let day = self.number(1..=2)?;
            self.take(b",");
            self.take(b" ")?;
            days(self.number(4..=4)?, month, day)
        };
        Some((date, date))
    }

    fn month(&mut self) -> Option<u32> {
        let length = self.0.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        let (word, rest) = self.0.split_at(length);
        let is_named = |name: &str| match length {
            3 => word.eq_ignore_ascii_case(&name.as_bytes()[..3]),
            _ => word.eq_ignore_ascii_case(name.as_bytes()),
        };
        let month = MONTHS.into_iter().position(is_named)?;
        self.0 = rest;
        Some(month as u32 + 1)
    }

    fn time(&mut self) -> Option<TimeOfDay> {
        self.take(b",");
        self.take(b"T ")?;
        let mut hour = self.number(1..=2)?;
        self.take(b":")?;
        let minute = self.number(2..=2)?;
        let (mut second, mut nanos) = (0, 0);
        if self.take(b":").is_some() {
            second = self.number(2..=2)?;
            if self.take(b".,").is_some() {
                let before = self.0.len();
                nanos = self.number(1..=9)? * 10u32.pow(9 - (before - self.0.len()) as u32);
            }
        }
        if let [b' ', half, b'M' | b'm', rest @ ..] | [half, b'M' | b'm', rest @ ..] = self.0 {
            let afternoon = [b'a', b'p'].iter().position(|&letter| letter == half | 0x20)?;
            hour = (1..=12).contains(&hour).then_some(hour % 12 + 12 * afternoon as u32)?;
            self.0 = rest;
        }
        let zoned = !self.0.is_empty();
        let offset = if zoned { self.offset()? } else { 0 };
        let seconds = (hour * 3600 + minute * 60 + second) as i32 - offset;
        (hour < 24 && minute < 60 && second < 60).then_some(TimeOfDay { seconds, nanos, zoned })
    }

    /// Seconds east of UTC.
    fn offset(&mut self) -> Option<i32> {
        self.take(b" ");
        if matches!(self.0, b"Z" | b"UTC" | b"GMT") {
            self.0 = &[];
            return Some(0);
        }
        let sign = if self.take(b"+-")? == b'-' { -1 } else { 1 };
        let (hours, minutes) = match self.number(4..=4) {
            Some(both) => (both / 100, both % 100),
            None => (self.number(2..=2)?, self.take(b":").map_or(Some(0), |_| self.number(2..=2))?),
        };
        (hours <= 18 && minutes < 60).then_some(sign * (hours * 3600 + minutes * 60) as i32)
    }

    /// Takes the next byte if it is one of `choices`.
    #[inline(always)]
    fn take(&mut self, choices: &[u8]) -> Option<u8> {
        let (&first, rest) = self.0.split_first()?;
        choices.iter().find(|&&choice| choice == first)?;
        self.0 = rest;
        Some(first)
    }

    /// Takes as many digits as `lengths` allows, or nothing if there are too few.
    #[inline(always)]
    fn number(&mut self, lengths: RangeInclusive<usize>) -> Option<u32> {
        let (mut value, mut length) = (0, 0);
        while length < *lengths.end()
            && let Some(digit @ b'0'..=b'9') = self.0.get(length)
        {
            (value, length) = (value * 10 + u32::from(digit - b'0'), length + 1);
        }
        (length >= *lengths.start()).then(|| {
            self.0 = &self.0[length..];
            value
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Option<Moment> {
        Moment::parse(text.as_bytes())
    }

    #[test]
    fn spellings_of_one_day_agree() {
        let numeric = ["2024-01-31", "2024/1/31", "31.01.2024", "1/31/2024", "31-1-2024"];
        for text in numeric.iter().chain(&["31-JAN-2024", "31 January 2024", "Jan 31, 2024"]) {
            let moment = parse(text).unwrap();
            assert_eq!(moment.day_first.or(moment.month_first), Some(19_753), "{text}");
        }
        assert_eq!(parse("0001-01-01").unwrap().day_first, Some(-719_162));
    }

    #[test]
    fn an_ambiguous_date_has_both_readings() {
        let moment = parse("01/02/1970").unwrap();
        assert_eq!((moment.day_first, moment.month_first), (Some(31), Some(1)));
    }

    #[test]
    fn times_count_from_midnight_and_zones_lead_to_utc() {
        for (text, seconds, nanos, zoned) in [
            (" 12:05 AM", 300, 0, false),
            (", 1:00:01pm", 46_801, 0, false),
            ("T00:00:00.000000001Z", 0, 1, true),
            ("T00:00:00.5+01:30", -5400, 500_000_000, true),
            (" 23:00:00 -0300", 93_600, 0, true),
        ] {
            let time = parse(&format!("2024-01-31{text}")).unwrap().time;
            assert_eq!(time, Some(TimeOfDay { seconds, nanos, zoned }), "{text}");
        }
    }

    #[test]
    fn impossible_moments_are_text() {
        let dates = ["0000-00-00", "13/13/2024", "31/01/24", "2024-01/31", "2024-01-311"];
        let times = ["2024-01-31 24:00", "2024-01-31 13:00 PM", "2024-01-31 1:00:00.1234567891"];
        for text in dates.iter().chain(&times) {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
