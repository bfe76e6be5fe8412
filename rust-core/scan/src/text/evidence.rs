//! What a column's values say of its type.

use combwise_core::literal::{self, FixedPoint, Moment, Number, PlainNumber};
use combwise_core::{HiveType, MAX_DECIMAL_PRECISION};

use super::{Reading, Span, excerpt};
use crate::DateOrder;

// Kinds of value. A column with two kinds is text.
const TEXT: u16 = 1;
const BOOLEAN: u16 = 1 << 1;
const NUMBER: u16 = 1 << 2;
const MOMENT: u16 = 1 << 3;
const KINDS: u16 = TEXT | BOOLEAN | NUMBER | MOMENT;
// Traits of numbers.
const NON_FINITE: u16 = 1 << 4;
const EXPONENT: u16 = 1 << 5;
const TOO_LONG_FOR_DOUBLE: u16 = 1 << 6;
const SPACED: u16 = 1 << 7;
const AMBIGUOUS_COMMA: u16 = 1 << 8;
// Traits of moments.
const TIME: u16 = 1 << 9;
const NANOSECONDS: u16 = 1 << 10;
const ZONED: u16 = 1 << 11;
const UNZONED: u16 = 1 << 12;

/// A number has two possible readings, and so has a date.
const MARKS: [u8; 2] = [b'.', b','];
const ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];

/// What has been seen of a column. Merging is idempotent, and the order of values does not matter.
#[derive(Debug, Clone, Default)]
pub struct Evidence {
    seen: u16,
    /// Whether some value is impossible under each of the two readings.
    ruled_out: [bool; 2],
    digits: [Digits; 2],
    /// The least value whose two readings differ.
    ambiguous: Option<Box<[u8]>>,
    /// The least word such as `NA`.
    missing_marker: Option<Box<[u8]>>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Digits {
    whole: u8,
    scale: u8,
    beyond_bigint: bool,
}

impl Digits {
    fn merge(&mut self, other: Self) {
        self.whole = self.whole.max(other.whole);
        self.scale = self.scale.max(other.scale);
        self.beyond_bigint |= other.beyond_bigint;
    }
}

/// What settles a column whose own values allow two readings.
#[derive(Debug, Clone, Copy, Default)]
pub struct Conventions {
    pub given_mark: Option<u8>,
    pub given_order: Option<DateOrder>,
    /// What the table's other columns prove, if they agree.
    pub proven_mark: Option<u8>,
    pub proven_order: Option<DateOrder>,
    /// Whether 1.234 is a fraction without further proof.
    pub point_is_decimal: bool,
}

impl Conventions {
    /// The readings that some of `columns` require and none forbids.
    pub fn proven_by(columns: &[Evidence]) -> Self {
        let proven = |kind| {
            let of_kind = columns.iter().filter(|it| it.seen & KINDS == kind && !it.is_text());
            let mut readings = of_kind.filter_map(Evidence::proven_reading);
            readings.next().filter(|&first| readings.all(|other| other == first))
        };
        Self {
            proven_mark: proven(NUMBER).map(|reading| MARKS[reading]),
            proven_order: proven(MOMENT).map(|reading| ORDERS[reading]),
            ..Self::default()
        }
    }
}

impl Evidence {
    /// Whether no further value can give the column another type than text.
    pub fn is_text(&self) -> bool {
        let kinds = self.seen & KINDS;
        kinds == TEXT || kinds & kinds.wrapping_sub(1) != 0 || self.ruled_out == [true; 2]
    }

    pub fn is_empty(&self) -> bool {
        self.seen == 0 && self.missing_marker.is_none()
    }

    pub fn observe_text(&mut self) {
        self.seen |= TEXT;
    }

    /// Like [`Self::observe`] for each value, but quick for plain numbers and for text.
    pub fn observe_all(&mut self, text: &[u8], mut values: impl Iterator<Item = Span>) {
        while !self.is_text() && !self.has(NUMBER) {
            let Some(value) = values.next() else { return };
            self.observe(value.of(text));
        }
        if self.is_text() {
            return;
        }
        let (mut mark, mut scale) = (self.proven_mark(), 0);
        let usual_scale = self.proven_reading().map_or(0, |reading| self.digits[reading].scale);
        let (mut whole, others) =
            most_whole_digits(FixedPoint::new(mark, usual_scale), text, values);
        for value in others {
            if let Some(bytes) = value.window(text)
                && let Some(number) = PlainNumber::measure(bytes, value.len(), mark)
                && self.learns_only_digits_from(&number)
            {
                (whole, scale) = (whole.max(number.whole_digits()), scale.max(number.scale));
            } else {
                self.observe(value.of(text));
                mark = self.proven_mark();
                if self.is_text() {
                    return;
                }
            }
        }
        let seen = Digits { whole: whole as u8, scale: scale as u8, beyond_bigint: false };
        self.digits.iter_mut().for_each(|digits| digits.merge(seen));
    }

    /// Until a fraction has proved the mark, each must be tried with both.
    fn proven_mark(&self) -> u8 {
        self.proven_reading().map_or(NO_MARK, |reading| MARKS[reading])
    }

    #[inline]
    fn learns_only_digits_from(&self, number: &PlainNumber) -> bool {
        Number::surely_fits_double(number.whole_digits(), number.scale)
            || (self.has(TOO_LONG_FOR_DOUBLE) && (number.scale > 0 || number.is_small()))
    }

    pub fn observe(&mut self, value: &[u8]) {
        let value = literal::trim(value);
        let expects_moment = self.seen & MOMENT != 0;
        if value.is_empty()
            || (!expects_moment && self.observe_number(value))
            || self.observe_moment(value)
        {
            return;
        }
        if literal::boolean(value).is_some() {
            self.seen |= BOOLEAN;
        } else if literal::non_finite(value).is_some() {
            self.seen |= NON_FINITE;
        } else if literal::is_missing_marker(value) {
            keep_least(&mut self.missing_marker, value);
        } else {
            self.seen |= TEXT;
        }
    }

    fn observe_number(&mut self, value: &[u8]) -> bool {
        let read =
            |at: usize| if self.ruled_out[at] { None } else { Number::parse(value, MARKS[at]) };
        let readings = [read(0), read(1)];
        let Some(number) = readings[0].or(readings[1]) else { return false };
        self.seen |=
            NUMBER | flag(number.spaced, SPACED) | flag(number.exponent.is_some(), EXPONENT);
        if self.seen & TOO_LONG_FOR_DOUBLE == 0 && !number.fits_double() {
            self.seen |= TOO_LONG_FOR_DOUBLE;
        }
        for (digits, number) in self.digits.iter_mut().zip(&readings) {
            if let Some(Number { unscaled, whole_digits: whole, scale, .. }) = *number {
                digits.merge(Digits {
                    whole,
                    scale,
                    beyond_bigint: i64::try_from(unscaled).is_err(),
                });
            }
        }
        if self.observe_readings(value, readings.map(|number| number.map(|it| it.scale.into()))) {
            self.seen |= flag(value.contains(&b','), AMBIGUOUS_COMMA);
        }
        true
    }

    fn observe_moment(&mut self, value: &[u8]) -> bool {
        let Some(moment) = Moment::parse(value) else { return false };
        let time = moment.time.unwrap_or_default();
        self.seen |= MOMENT | flag(moment.time.is_some(), TIME);
        self.seen |= flag(time.nanos % 1000 != 0, NANOSECONDS);
        self.seen |= if time.zoned { ZONED } else { UNZONED };
        self.observe_readings(value, [moment.day_first, moment.month_first]);
        true
    }

    /// Says whether the value is ambiguous.
    #[inline]
    fn observe_readings(&mut self, value: &[u8], readings: [Option<i32>; 2]) -> bool {
        self.ruled_out[0] |= readings[0].is_none();
        self.ruled_out[1] |= readings[1].is_none();
        let is_ambiguous = self.ruled_out == [false; 2] && readings[0] != readings[1];
        if is_ambiguous {
            keep_least(&mut self.ambiguous, value);
        }
        is_ambiguous
    }

    pub fn merge(&mut self, other: &Self) {
        self.seen |= other.seen;
        for reading in 0..2 {
            self.ruled_out[reading] |= other.ruled_out[reading];
            self.digits[reading].merge(other.digits[reading]);
        }
        other.ambiguous.iter().for_each(|value| keep_least(&mut self.ambiguous, value));
        other.missing_marker.iter().for_each(|value| keep_least(&mut self.missing_marker, value));
    }

    fn proven_reading(&self) -> Option<usize> {
        (self.ruled_out[0] != self.ruled_out[1]).then_some(usize::from(self.ruled_out[0]))
    }

    fn has(&self, traits: u16) -> bool {
        self.seen & traits != 0
    }

    /// How to read the column. What a person should know of the choice goes to `note`.
    pub fn settle(&self, conventions: &Conventions, note: &mut dyn FnMut(String)) -> Reading {
        let reading = match self.seen & KINDS {
            _ if self.is_text() => None,
            NUMBER => self.settle_number(conventions, note),
            _ if self.has(NON_FINITE) => None,
            BOOLEAN => Some(Reading::of(HiveType::Boolean)),
            MOMENT => self.settle_moment(conventions, note),
            _ => None,
        };
        if let (Some(_), Some(marker)) = (&reading, &self.missing_marker) {
            note(format!("{} is read as null; --all-text keeps it", excerpt(marker)));
        }
        reading.unwrap_or(Reading::of(HiveType::String))
    }

    fn settle_number(&self, by: &Conventions, note: &mut dyn FnMut(String)) -> Option<Reading> {
        let usual = (by.point_is_decimal && !self.has(AMBIGUOUS_COMMA)).then_some(b'.');
        let doubt = Doubt {
            given: by.given_mark.or(usual),
            proven: by.proven_mark,
            meanings: ["with a decimal point", "with a decimal comma"],
            option: "--decimal-mark . or --decimal-mark ,",
        };
        let reading = self.choose(MARKS, &doubt, note)?;
        let Digits { whole, scale, beyond_bigint } = self.digits[reading];
        let is_double = self.has(EXPONENT | NON_FINITE);
        let hive_type = match whole + scale {
            _ if is_double && !self.has(TOO_LONG_FOR_DOUBLE) => HiveType::Double,
            _ if self.has(SPACED) && scale == 0 => return None,
            _ if !is_double && scale == 0 && !beyond_bigint => HiveType::BigInt,
            precision @ ..=MAX_DECIMAL_PRECISION if !is_double => {
                HiveType::Decimal { precision, scale }
            }
            _ => {
                note("kept as text, because no numeric type holds all its digits".to_owned());
                return None;
            }
        };
        Some(Reading { mark: MARKS[reading], ..Reading::of(hive_type) })
    }

    fn settle_moment(&self, by: &Conventions, note: &mut dyn FnMut(String)) -> Option<Reading> {
        if self.has(ZONED) && self.has(UNZONED) {
            note("kept as text, because only some of its values have a time zone".to_owned());
            return None;
        }
        let doubt = Doubt {
            given: by.given_order,
            proven: by.proven_order,
            meanings: ["day first", "month first"],
            option: "--date-order dmy or --date-order mdy",
        };
        let order = ORDERS[self.choose(ORDERS, &doubt, note)?];
        let hive_type = match (self.has(TIME), self.has(ZONED)) {
            (false, _) => HiveType::Date,
            (true, false) => HiveType::Timestamp,
            (true, true) => HiveType::TimestampLocalZone,
        };
        Some(Reading { order, nanoseconds: self.has(NANOSECONDS), ..Reading::of(hive_type) })
    }

    /// Picks a reading by the column's own values, else by the user's word, else by other columns.
    fn choose<T: PartialEq + Copy>(
        &self,
        readings: [T; 2],
        Doubt { given, proven, meanings, option }: &Doubt<T>,
        note: &mut dyn FnMut(String),
    ) -> Option<usize> {
        let (None, Some(value)) = (self.proven_reading(), &self.ambiguous) else {
            return self.proven_reading().or(Some(0));
        };
        let chosen = readings.iter().position(|&reading| Some(reading) == given.or(*proven));
        let (value, [first, second]) = (excerpt(value), meanings);
        match chosen {
            Some(_) if given.is_some() => {}
            Some(chosen) => note(format!(
                "{value} is read {}, like other columns; {option} settles it",
                meanings[chosen]
            )),
            None => note(format!(
                "kept as text, because {value} can be read {first} or {second}; {option} settles it"
            )),
        }
        chosen
    }
}

/// The most digits before the mark among the values that `fixed` reads, and the other values.
/// Alone in a function, this loop keeps all it needs in registers.
#[inline(never)]
fn most_whole_digits(
    fixed: FixedPoint,
    text: &[u8],
    values: impl Iterator<Item = Span>,
) -> (usize, Vec<Span>) {
    let (mut most, mut others) = (0, Vec::new());
    for value in values {
        match value.window(text).and_then(|bytes| fixed.parse(bytes, value.len())) {
            Some((_, whole)) => most = whole.max(most),
            None if value.is_empty() => {}
            None => others.push(value),
        }
    }
    (most, others)
}

/// What can decide between two readings, and the words to report it.
struct Doubt<T> {
    given: Option<T>,
    proven: Option<T>,
    meanings: [&'static str; 2],
    option: &'static str,
}

/// A byte that UTF-8 lacks, so that with it as the decimal mark only integers parse.
const NO_MARK: u8 = 0xFF;

fn flag(condition: bool, flag: u16) -> u16 {
    if condition { flag } else { 0 }
}

/// The least is the same example whichever thread saw what.
fn keep_least(example: &mut Option<Box<[u8]>>, value: &[u8]) {
    if example.as_deref().is_none_or(|kept| value < kept) {
        *example = Some(value.into());
    }
}
