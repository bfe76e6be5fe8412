//! Numbers: signs, thousands separators, either decimal mark, exponents.

use crate::MAX_DECIMAL_PRECISION;

/// A plus sign before this many digits marks a telephone number.
const PHONE_DIGITS: usize = 8;

/// A number exactly as it was written: `unscaled` × 10^(`exponent` − `scale`).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Number {
    pub unscaled: i128,
    /// Digits before the decimal mark; none for a lone zero.
    pub whole_digits: u8,
    pub scale: u8,
    pub exponent: Option<i16>,
    /// Grouped by ordinary spaces, which telephone numbers are too.
    pub spaced: bool,
}

impl Number {
    /// Reads `text` with `mark` (`b'.'` or `b','`) as its decimal mark. Codes with a leading zero,
    /// more than 38 digits, and exponents beyond a double's range are not numbers.
    pub fn parse(text: &[u8], mark: u8) -> Option<Self> {
        let (negative, mut rest) = match text {
            [b'0'..=b'9', .., b'0'..=b'9'] => (false, text),
            [b'-', rest @ ..] | [0xE2, 0x88, 0x92, rest @ ..] => (true, rest),
            [b'+', rest @ ..] if rest.len() < PHONE_DIGITS || rest.contains(&mark) => (false, rest),
            // Accountants' negatives. Without a fraction they could be footnotes or open ranges.
            [b'(', rest @ .., b')'] | [rest @ .., b'-'] if rest.contains(&mark) => (true, rest),
            _ => (false, text),
        };
        let leading_zero = rest.first() == Some(&b'0');
        let mut value = 0;
        let mut whole = take_digits(&mut rest, &mut value);
        let (mut grouped, mut spaced) = (false, false);
        if leading_zero && whole > 1 {
            return None;
        }
        if (1..=3).contains(&whole)
            && !leading_zero
            && let Some(separator) = group_separator(rest, mark)
        {
            (grouped, spaced) = (true, separator == b" ");
            whole += take_groups(&mut rest, separator, &mut value)?;
            if whole == 12 && rest.is_empty() && separator == b"." && is_ip_address(text) {
                return None;
            }
        }
        let mut scale = 0;
        if let Some(fraction) = rest.strip_prefix(&[mark]) {
            rest = fraction;
            scale = take_digits(&mut rest, &mut value);
            if scale == 0 {
                return None;
            }
        }
        let exponent = match rest {
            [] => None,
            [b'e' | b'E', power @ ..] if !grouped => {
                Some(str::from_utf8(power).ok()?.parse().ok()?)
            }
            _ => return None,
        };
        let whole_digits = whole - usize::from(leading_zero);
        if whole + scale == 0 || whole_digits + scale > usize::from(MAX_DECIMAL_PRECISION) {
            return None;
        }
        let unscaled = if negative { -(value as i128) } else { value as i128 };
        let (whole_digits, scale) = (whole_digits as u8, scale as u8);
        Some(Self { unscaled, whole_digits, scale, exponent, spaced }).filter(Self::is_in_range)
    }

    /// The nearest double.
    pub fn to_f64(&self) -> f64 {
        let power = i32::from(self.exponent.unwrap_or(0)) - i32::from(self.scale);
        format!("{}e{power}", self.unscaled).parse().unwrap_or(f64::NAN)
    }

    /// Whether a double loses nothing that the writer meant. Programs print doubles with up to 17
    /// digits, or in exponent notation; anything longer must come back from one unchanged.
    #[inline]
    pub fn fits_double(&self) -> bool {
        let is_short = self.whole_digits <= 15 && self.unscaled.unsigned_abs() < 10u128.pow(17);
        is_short || self.exponent.is_some() || self.survives_double()
    }

    /// Whether every number with so many digits [fits a double](Self::fits_double).
    #[inline]
    pub fn surely_fits_double(whole_digits: usize, scale: usize) -> bool {
        whole_digits <= 15 && whole_digits + scale <= 17
    }

    fn survives_double(&self) -> bool {
        let printed = format!("{:e}", self.to_f64()).replace('.', "");
        printed.split('e').next() == Some(self.unscaled.to_string().trim_end_matches('0'))
    }

    fn is_in_range(&self) -> bool {
        if self.exponent.is_none_or(|power| power.unsigned_abs() < 260) {
            return true;
        }
        let nearest = self.to_f64();
        nearest.is_finite() && (nearest != 0.0 || self.unscaled == 0)
    }
}

/// `NaN` and the infinities, as programs print them.
#[inline]
pub fn non_finite(text: &[u8]) -> Option<f64> {
    let (sign, word) = match text {
        [b'-', word @ ..] => (-1.0, word),
        [b'+', word @ ..] | word => (1.0, word),
    };
    match word {
        b"NaN" | b"nan" | b"NAN" => Some(f64::NAN),
        b"Infinity" | b"infinity" | b"Inf" | b"inf" | b"INF" => Some(sign * f64::INFINITY),
        _ => None,
    }
}

fn group_separator(rest: &[u8], mark: u8) -> Option<&[u8]> {
    match rest {
        [b'.' | b',' | b' ' | b'\'', ..] if rest[0] != mark => Some(&rest[..1]),
        // A no-break space, a narrow one, or the Swiss apostrophe.
        [0xC2, 0xA0, ..] => Some(&rest[..2]),
        [0xE2, 0x80, 0xAF | 0x99, ..] => Some(&rest[..3]),
        _ => None,
    }
}

/// Takes groups of three digits, or India's groups of two that end in one of three.
fn take_groups(rest: &mut &[u8], separator: &[u8], value: &mut u128) -> Option<usize> {
    let (mut digits, mut last) = (0, 0);
    while let Some(group) = rest.strip_prefix(separator) {
        *rest = group;
        let length = take_digits(rest, value);
        if length != 3 && (length != 2 || last == 3 || separator != b",") {
            return None;
        }
        (digits, last) = (digits + length, length);
    }
    (last == 3).then_some(digits)
}

fn is_ip_address(text: &[u8]) -> bool {
    text.split(|&byte| byte == b'.').all(|group| group.len() < 3 || group <= &b"255"[..])
}

/// Appends the leading digits of `rest` to `value`, which wraps, and says how many there were.
#[inline]
fn take_digits(rest: &mut &[u8], value: &mut u128) -> usize {
    let before = rest.len();
    while let [digit @ b'0'..=b'9', tail @ ..] = *rest {
        *value = value.wrapping_mul(10).wrapping_add(u128::from(digit - b'0'));
        *rest = tail;
    }
    before - rest.len()
}

#[cfg(test)]
mod tests {

    use super::*;

    fn exact(text: &str, mark: u8) -> Option<(i128, u8)> {
        Number::parse(text.as_bytes(), mark).map(|number| (number.unscaled, number.scale))
    }

    #[test]
    fn the_decimal_mark_decides_the_value() {
        assert_eq!(exact("1.234", b'.'), Some((1234, 3)));
        assert_eq!(exact("1.234", b','), Some((1234, 0)));
        assert_eq!(exact("0.234", b','), None);
        assert_eq!(exact("1.23", b','), None);
        assert_eq!(exact("\u{2212}1\u{a0}234,50", b','), Some((-123_450, 2)));
        assert_eq!(exact("12,34,567.8", b'.'), Some((12_345_678, 1)));
        assert_eq!(exact("1'234.5-", b'.'), Some((-12_345, 1)));
    }

    #[test]
    fn thirty_eight_digits_are_exact_and_more_are_text() {
        assert_eq!(exact(&"9".repeat(38), b'.'), Some((10i128.pow(38) - 1, 0)));
        assert_eq!(exact(&format!("0.{}", "9".repeat(38)), b'.'), Some((10i128.pow(38) - 1, 38)));
        assert_eq!(exact(&"9".repeat(39), b'.'), None);
        assert_eq!(exact(&"9".repeat(300), b'.'), None);
    }

    #[test]
    fn exponents_stay_within_a_double() {
        let double = |text: &str| Number::parse(text.as_bytes(), b',').map(|n| n.to_f64());
        assert_eq!(double("1,00E-49"), Some(1e-49));
        assert_eq!(double("4,9e-324"), Some(5e-324));
        assert_eq!(double("1e-400"), None);
        assert_eq!(double("2e308"), None);
    }
}
