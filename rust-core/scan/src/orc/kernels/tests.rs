//! Each kernel, in its portable form and in this processor's best, against plain arithmetic.

use std::fmt::Debug;

use rand::prelude::*;

use super::*;
use crate::orc::stream::LOOKAHEAD;

macro_rules! with_both_kernels {
    ($check:ident) => {
        $check(Portable);
        with_best_kernels!(|kernels| $check(kernels));
    };
}

fn varint(mut value: u128) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

#[test]
fn bits_are_unpacked_at_every_width() {
    fn check(kernels: impl Kernels) {
        let input: [u8; 64] = StdRng::seed_from_u64(1).random();
        let bit = |at: usize| u64::from(input[at / 8] >> (7 - at % 8) & 1);
        for width in (1..=24).chain([26, 28, 30, 32, 40, 48, 56, 64]) {
            let expected: [u64; 8] = std::array::from_fn(|at| {
                (at * width..(at + 1) * width).fold(0, |value, at| value << 1 | bit(at))
            });
            let (mut longs, mut ints, mut bytes) = ([0i64; 8], [0i32; 8], [0i8; 8]);
            kernels.unpack::<_, false>(&input, width, &mut longs);
            kernels.unpack::<_, true>(&input, width, &mut ints);
            kernels.unpack::<_, true>(&input, width, &mut bytes);
            assert_eq!(longs, expected.map(|raw| raw as i64), "{width} bits");
            assert_eq!(ints, expected.map(|raw| unzigzag(raw) as i32), "{width} bits");
            assert_eq!(bytes, expected.map(|raw| unzigzag(raw) as i8), "{width} bits");
        }
    }
    with_both_kernels!(check);
}

#[test]
fn varints_of_every_size_are_decoded() {
    fn check(kernels: impl Kernels) {
        let mut random = StdRng::seed_from_u64(2);
        for widest in 1..=64 {
            let expected: Vec<i64> = (0..500)
                .map(|_| random.random::<i64>() >> (64 - random.random_range(1..=widest)))
                .collect();
            let zigzag = |value: &i64| varint(((value << 1 ^ value >> 63) as u64).into());
            let mut bytes: Vec<u8> = expected.iter().flat_map(zigzag).collect();
            let starts = bytes.len();
            bytes.resize(starts + LOOKAHEAD, 0);
            let mut output = vec![0; 1000];
            let progress = kernels.varints(Window { bytes: &bytes, starts }, &mut output);
            assert_eq!(progress, Ok(Progress { bytes: starts, values: 500 }));
            assert_eq!(output[..500], expected);
        }
    }
    with_both_kernels!(check);
}

#[test]
fn varints_too_long_for_their_type_are_refused() {
    let padded = |bytes: Vec<u8>| [bytes, vec![0; 24]].concat();
    assert_eq!(read_varint(&padded(varint(u64::MAX.into())), &mut 0), Ok(u64::MAX));
    assert!(read_varint(&padded(varint(1 << 64)), &mut 0).is_err());
    assert_eq!(wide_varint(&padded(varint(u128::MAX))), Ok((u128::MAX, 19)));
    assert!(wide_varint(&padded([vec![0xff; 18], vec![4]].concat())).is_err());
    assert!(wide_varint(&[0x80; 24]).is_err());
}

#[test]
fn values_are_raised_to_every_scale() {
    fn check(kernels: impl Kernels) {
        for scale in 0..=18 {
            let scales: Vec<i8> = (0..43).map(|at| at % (scale + 1)).collect();
            let mut values = vec![-7; scales.len()];
            kernels.raise_scales(&mut values, &scales, scale);
            let expected = scales.iter().map(|own| -7 * 10i64.pow((scale - own) as u32));
            assert_eq!(values, expected.collect::<Vec<_>>());
        }
    }
    with_both_kernels!(check);
}

#[test]
fn values_of_every_size_are_spread_around_nulls() {
    fn check_type<T: ArrowNativeType + Debug>(kernels: impl Kernels) {
        let mut random = StdRng::seed_from_u64(3);
        for rows in [0, 1, 63, 64, 65, 128, 1000] {
            let share = random.random_range(0.0..1.0);
            let nulls: NullBuffer = (0..rows + 5).map(|_| random.random_bool(share)).collect();
            let nulls = nulls.slice(5, rows);
            let value = |row: usize| T::usize_as(row % 100 + 1);
            let values: Vec<T> = nulls.valid_indices().map(value).collect();
            let slot = |row| if nulls.is_valid(row) { value(row) } else { T::default() };
            assert_eq!(kernels.spread(&values, &nulls), (0..rows).map(slot).collect::<Vec<_>>());
        }
    }
    fn check(kernels: impl Kernels) {
        check_type::<i8>(kernels);
        check_type::<i32>(kernels);
        check_type::<f64>(kernels);
        check_type::<i128>(kernels);
    }
    with_both_kernels!(check);
}
