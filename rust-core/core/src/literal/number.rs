//! Numbers: signs, thousands separators, either decimal mark, exponents.

use crate::MAX_DECIMAL_PRECISION;

/// A plus sign before this many digits marks a telephone number.
const PHONE_DIGITS: usize = 8;
const EVERY_BYTE: u64 = 0x0101_0101_0101_0101;
const ZEROS: u64 = EVERY_BYTE * b'0' as u64;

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
    while let Some((chunk, tail)) = rest.split_first_chunk() {
        let digits = u64::from_le_bytes(*chunk) ^ ZEROS;
        if non_digits(digits) != 0 {
            break;
        }
        *value = value.wrapping_mul(100_000_000).wrapping_add(eight_digits(digits).into());
        *rest = tail;
    }
    let (mut last, mut power) = (0u64, 1u64);
    while let [digit @ b'0'..=b'9', tail @ ..] = *rest {
        (last, power) = (last * 10 + u64::from(digit - b'0'), power * 10);
        *rest = tail;
    }
    *value = value.wrapping_mul(power.into()).wrapping_add(last.into());
    before - rest.len()
}

/// The top bit of each byte that is over 9. A byte over 0x89 may also set its neighbour's.
#[inline]
fn non_digits(digits: u64) -> u64 {
    (digits.wrapping_add(EVERY_BYTE * 0x76) | digits) & (EVERY_BYTE * 0x80)
}

/// The number whose digits are the bytes of `digits`, lowest byte first.
#[inline]
fn eight_digits(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// The commonest kind of [`Number`], read from one machine word without a loop: at most eight
/// bytes of minus sign, digits and decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ShortNumber {
    pub unscaled: i64,
    pub whole_digits: u32,
    pub scale: u32,
}

impl ShortNumber {
    /// Reads the first `length` of `bytes`. After `None`, [`Number::parse`] may still succeed.
    #[inline(always)]
    pub fn parse(bytes: [u8; 8], length: usize, mark: u8) -> Option<Self> {
        let negative = bytes[0] == b'-';
        let length = length.wrapping_sub(usize::from(negative));
        if !(1..=8 - usize::from(negative)).contains(&length) {
            return None;
        }
        let length = length as u32;
        let unsigned = (u64::from_le_bytes(bytes) ^ ZEROS) >> (8 * u32::from(negative));
        let leading_zero = unsigned as u8 == 0;
        // The shift drops what follows the value, and pads it with zeros in front.
        let mut digits = unsigned << (64 - 8 * length);
        let (mut whole, mut scale) = (length, 0);
        let others = non_digits(digits);
        if others != 0 {
            let at = others.trailing_zeros() - 7;
            if (others & (others - 1) != 0) | ((digits >> at) as u8 != mark ^ b'0') | (at == 56) {
                return None;
            }
            let before = (1 << at) - 1;
            digits = ((digits & before) << 8) | (digits & (!before << 8));
            scale = 7 - at / 8;
            whole = length - scale - 1;
        }
        if whole * u32::from(leading_zero) > 1 {
            return None;
        }
        let value = eight_digits(digits) as i64;
        let unscaled = std::hint::select_unpredictable(negative, -value, value);
        Some(Self { unscaled, whole_digits: whole - u32::from(leading_zero), scale })
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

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

    #[test]
    fn the_short_parser_agrees_with_the_full_one() {
        let mut random = StdRng::seed_from_u64(1);
        let mut accepted = 0;
        for _ in 0..200_000 {
            let bytes = [(); 8].map(|()| *b"00112345699..-,:/\xC2".choose(&mut random).unwrap());
            let length = random.random_range(0..=8);
            if let Some(short) = ShortNumber::parse(bytes, length, b'.') {
                let full = Number::parse(&bytes[..length], b'.').unwrap();
                assert_eq!(
                    (short.unscaled.into(), short.whole_digits, short.scale),
                    (full.unscaled, full.whole_digits.into(), full.scale.into())
                );
                accepted += 1;
            }
        }
        assert!(accepted > 30_000);
    }
}
