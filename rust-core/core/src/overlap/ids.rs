//! Gives each value one id, whatever its column's type, so that columns compare as sorted numbers.
//!
//! Two values are the same if their [hashed forms](write_hashed_form) are. A number of up to 17
//! digits is packed into its id, which cannot collide and keeps integers in order. Anything else
//! is a 63-bit hash. Stored sketches hold ids, so none of this may change.

use xxhash_rust::xxh3::xxh3_64;

use crate::HiveType;
use crate::value::write_hashed_form;

pub(super) const DIGIT_BITS: u32 = 59;
const ZERO: i64 = 1 << (DIGIT_BITS - 1);
const MAX_SCALE: usize = 15;
const HASHED: u64 = 1 << 63;

/// `digits` has no zero at its end, unless `scale` is 0.
#[inline]
fn pack(digits: i64, scale: usize) -> Option<u64> {
    let fits = (-ZERO..ZERO).contains(&digits) && scale <= MAX_SCALE;
    fits.then(|| (scale as u64) << DIGIT_BITS | (digits + ZERO) as u64)
}

/// The integer that an id stands for, if it stands for one.
pub(super) fn integer(id: u64) -> Option<i64> {
    (id >> DIGIT_BITS == 0).then(|| id as i64 - ZERO)
}

#[inline]
pub(crate) fn of_text(text: &[u8]) -> u64 {
    shortest_number(text).unwrap_or_else(|| xxh3_64(text) | HASHED)
}

/// Only the shortest spelling of a number is that number: "05" and "5.00" are other values.
#[inline]
fn shortest_number(text: &[u8]) -> Option<u64> {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    if unsigned.len() > 20 || !unsigned.first()?.is_ascii_digit() || text == b"-0" {
        return None;
    }
    let (whole, fraction) = match unsigned.iter().position(|&byte| byte == b'.') {
        Some(point) => (&unsigned[..point], Some(&unsigned[point + 1..])),
        None => (unsigned, None),
    };
    if matches!(whole, [b'0', _, ..]) || matches!(fraction, Some([] | [.., b'0'])) {
        return None;
    }
    let fraction = fraction.unwrap_or_default();
    let digit = |sum: i64, &byte: &u8| {
        sum.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?.into())
    };
    let digits = whole.iter().chain(fraction).try_fold(0, digit)?;
    pack(if unsigned.len() < text.len() { -digits } else { digits }, fraction.len())
}

/// Gives the ids of one column's keys.
pub(super) fn of_keys(hive_type: &HiveType) -> impl FnMut(i128) -> u64 {
    let is_exact_number = hive_type.is_numeric() && !hive_type.is_floating();
    let (type_scale, mut form) = (usize::from(hive_type.scale()), String::new());
    move |key| {
        if let (true, Ok(mut digits)) = (is_exact_number, i64::try_from(key)) {
            let mut scale = type_scale;
            while scale > 0 && digits % 10 == 0 {
                (digits, scale) = (digits / 10, scale - 1);
            }
            if let Some(id) = pack(digits, scale) {
                return id;
            }
        }
        form.clear();
        write_hashed_form(&mut form, hive_type, key);
        of_text(form.as_bytes())
    }
}

/// An id's place in the one random order by which every column is sampled: SplitMix64's mixer.
#[inline]
pub(super) fn shuffled(id: u64) -> u64 {
    let id = (id ^ id >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let id = (id ^ id >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    id ^ id >> 31
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn a_number_has_the_id_of_its_shortest_spelling() {
        let rng = &mut StdRng::seed_from_u64(1);
        for _ in 0..20_000 {
            let hive_type = HiveType::Decimal { precision: 38, scale: rng.random_range(0..22) };
            let key = i128::from(rng.random::<i64>() >> rng.random_range(0..64))
                * 10_i128.pow(rng.random_range(0..8));
            let mut form = String::new();
            write_hashed_form(&mut form, &hive_type, key);
            assert_eq!(of_keys(&hive_type)(key), of_text(form.as_bytes()), "{form}");
        }
    }

    #[test]
    fn other_spellings_are_other_values() {
        let mut ids =
            ["5", "05", "5.0", "5.", "+5", " 5", "0.5", ".5", "50", "-5", "0", "-0", "5.5.5"]
                .map(|text| of_text(text.as_bytes()));
        ids.sort_unstable();
        assert!(ids.is_sorted_by(|a, b| a < b));
    }
}
