//! Quick readers of numbers as programs write them: a minus sign, digits and a decimal mark.
//!
//! They take a fixed number of bytes and the value's length, so that they need not loop over
//! digits. What they accept, [`super::Number`] reads alike; what they refuse, it may still read.

use std::hint::select_unpredictable;

use wide::u8x16;

const EVERY_BYTE: u64 = 0x0101_0101_0101_0101;
const ZEROS: u64 = EVERY_BYTE * b'0' as u64;
const POWERS_OF_TEN: [u64; 9] =
    [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// The bytes from a value's start, whatever its length.
type Window = [u8; 40];

/// Reads numbers of at most eight bytes that all have the same number of digits after the mark.
#[derive(Debug, Clone, Copy)]
pub struct FixedPoint {
    /// Turns the mark into a zero, in a value that fills the top of a word.
    mark: u64,
    /// Carries into the top bit of a byte that is no digit, or is not the mark where that belongs.
    limits: u64,
    /// The bytes before the mark.
    whole: u64,
    /// The length of the mark and what follows it.
    tail: usize,
}

impl FixedPoint {
    pub const INTEGER: Self = Self { mark: 0, limits: EVERY_BYTE * 0x76, whole: 0, tail: 0 };

    pub fn new(mark: u8, scale: u8) -> Self {
        let tail = usize::from(scale) + 1;
        match scale {
            0 => Self::INTEGER,
            1..=6 => {
                let at = 64 - 8 * tail;
                let limits = Self::INTEGER.limits | (0x7F << at);
                Self { mark: u64::from(mark ^ b'0') << at, limits, whole: (1 << at) - 1, tail }
            }
            _ => Self { tail, ..Self::INTEGER },
        }
    }

    /// The number without its mark, and how many digits precede the mark.
    #[inline(always)]
    pub fn parse(&self, bytes: &Window, length: usize) -> Option<(i64, usize)> {
        let negative = bytes[0] == b'-';
        let word = digits_at(bytes, 0);
        let word = select_unpredictable(negative, word >> 8, word);
        let unsigned_length = length.wrapping_sub(usize::from(negative));
        let whole = unsigned_length.wrapping_sub(self.tail);
        // The shift drops what follows the value, and pads it with zeros in front.
        let digits =
            word.wrapping_shl(unsigned_length.wrapping_neg().wrapping_mul(8) as u32) ^ self.mark;
        let leading_zero = word as u8 == 0;
        let most_whole = select_unpredictable(leading_zero, 1, 8);
        let strays = (digits.wrapping_add(self.limits) | digits) & (EVERY_BYTE << 7);
        if length > 8 || whole.wrapping_sub(1) >= most_whole || strays != 0 {
            return None;
        }
        let value = eight_digits(digits + (digits & self.whole) * 0xFF) as i64;
        Some((select_unpredictable(negative, -value, value), whole - usize::from(leading_zero)))
    }
}

/// A number of at most 32 bytes, measured but not yet read.
#[derive(Debug, Clone, Copy)]
pub struct PlainNumber<'a> {
    bytes: &'a Window,
    negative: bool,
    leading_zero: bool,
    whole: usize,
    pub scale: usize,
}

impl<'a> PlainNumber<'a> {
    #[inline(always)]
    pub fn measure(bytes: &'a Window, length: usize, mark: u8) -> Option<Self> {
        if !(1..=32).contains(&length) {
            return None;
        }
        let digits_from = |start: usize| {
            let lanes =
                u8x16::from_array(bytes[start..].first_chunk().copied().unwrap_or_default());
            let digits = lanes - u8x16::splat(b'0');
            u64::from(digits.min(u8x16::splat(9)).simd_eq(digits).to_bitmask()) << start
        };
        let negative = bytes[0] == b'-';
        let others =
            !(digits_from(0) | digits_from(16) | u64::from(negative)) & ((1 << length) - 1);
        let at = (others | (1 << length)).trailing_zeros() as usize;
        let scale = length.saturating_sub(at + 1);
        let (whole, leading_zero) =
            (at - usize::from(negative), bytes[usize::from(negative)] == b'0');
        let has_one_mark = (others == 1 << at) & (bytes[at] == mark) & (scale > 0);
        let is_plain = ((others == 0) | has_one_mark) & (whole > 0) & !(leading_zero & (whole > 1));
        is_plain.then_some(Self { bytes, negative, leading_zero, whole, scale })
    }

    /// Digits before the mark; none for a lone zero.
    #[inline]
    pub fn whole_digits(&self) -> usize {
        self.whole - usize::from(self.leading_zero)
    }

    /// Whether the number without its mark is surely within 64 bits.
    #[inline]
    pub fn is_small(&self) -> bool {
        let digits = self.whole + self.scale;
        digits < 19 + usize::from(self.bytes[usize::from(self.negative)] < b'9')
    }

    /// The number without its mark, if it [is small](Self::is_small).
    #[inline(always)]
    pub fn unscaled(&self) -> Option<i64> {
        if !self.is_small() {
            return None;
        }
        let start = usize::from(self.negative);
        let whole = self.append(0, start, self.whole);
        let value = self.append(whole, start + self.whole + 1, self.scale) as i64;
        Some(select_unpredictable(self.negative, -value, value))
    }

    #[inline(always)]
    fn append(&self, mut value: u64, mut start: usize, mut count: usize) -> u64 {
        while count > 0 {
            let taken = count.min(8);
            let digits = digits_at(self.bytes, start) << (64 - 8 * taken);
            value = value * POWERS_OF_TEN[taken] + eight_digits(digits);
            (start, count) = (start + taken, count - taken);
        }
        value
    }
}

#[inline(always)]
fn digits_at(bytes: &Window, start: usize) -> u64 {
    u64::from_le_bytes(bytes[start..].first_chunk().copied().unwrap_or_default()) ^ ZEROS
}

/// The number whose digits are the bytes of `digits`, lowest byte first.
#[inline]
fn eight_digits(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;
    use crate::literal::Number;

    #[test]
    fn the_quick_readers_agree_with_the_full_one() {
        let mut random = StdRng::seed_from_u64(1);
        let (mut fixed_count, mut plain_count) = (0, 0);
        for _ in 0..300_000 {
            let odd_share = *[0.05, 0.3].choose(&mut random).unwrap();
            let bytes = [(); 40].map(|()| {
                let choices: &[u8] =
                    if random.random_bool(odd_share) { b"...--,:/\xC2" } else { b"00123456789" };
                *choices.choose(&mut random).unwrap()
            });
            let longest = *[9, 34].choose(&mut random).unwrap();
            let (length, scale) = (random.random_range(0..=longest), random.random_range(0..9));
            let full = Number::parse(&bytes[..length], b'.')
                .map(|it| (it.unscaled, usize::from(it.whole_digits), usize::from(it.scale)));
            let fixed = FixedPoint::new(b'.', scale).parse(&bytes, length);
            if let Some((unscaled, whole)) = fixed {
                assert_eq!(Some((unscaled.into(), whole, scale.into())), full);
                fixed_count += 1;
            }
            if let Some(plain) = PlainNumber::measure(&bytes, length, b'.') {
                let unscaled = plain.unscaled().map_or(full.unwrap().0, i128::from);
                assert_eq!(Some((unscaled, plain.whole_digits(), plain.scale)), full);
                plain_count += 1;
            }
        }
        assert!(fixed_count > 5000 && plain_count > 50_000);
    }
}
