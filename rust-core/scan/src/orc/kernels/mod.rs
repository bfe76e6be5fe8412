//! The innermost loops. Each has a portable form here and an AVX-512 form, chosen at run time.

#[cfg(target_arch = "x86_64")]
pub mod avx512;
#[cfg(test)]
mod tests;

use arrow_buffer::{ArrowNativeType, NullBuffer};
use combwise_core::{Error, Result};

use super::runs::{Lane, Progress};
use super::stream::Window;

/// Evaluates an expression with the best kernels for this processor. Whatever is inlined into it
/// is compiled for that processor too.
macro_rules! with_best_kernels {
    (|$kernels:pat_param| $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        let fast = $crate::orc::kernels::avx512::Avx512::detect().map(|avx512| {
            avx512.run(
                #[inline(always)]
                |$kernels| $body,
            )
        });
        #[cfg(not(target_arch = "x86_64"))]
        let fast = None;
        fast.unwrap_or_else(|| {
            let $kernels = $crate::orc::kernels::Portable;
            $body
        })
    }};
}
pub(super) use with_best_kernels;

/// Ten to the power of the position, as far as an `i64` goes; then zeros.
const POWERS_OF_TEN: [i64; 32] = {
    let mut powers = [0; 32];
    let mut exponent = 0;
    while exponent <= 18 {
        powers[exponent] = 10i64.pow(exponent as u32);
        exponent += 1;
    }
    powers
};

const CONTINUATION_BITS: u64 = 0x8080_8080_8080_8080;
/// Masks for the first zero to eight bytes of a word.
const LOW_BYTES: [u64; 9] = [
    0,
    0xff,
    0xffff,
    0xff_ffff,
    0xffff_ffff,
    u64::MAX >> 24,
    u64::MAX >> 16,
    u64::MAX >> 8,
    u64::MAX,
];

pub trait Kernels: Copy {
    /// Unpacks eight big-endian values of one of ORC's bit widths, from at least 64 bytes.
    fn unpack<T: Lane, const ZIGZAG: bool>(self, input: &[u8], width: usize, output: &mut [T; 8]);

    /// Decodes the signed varints that end within the first 64 bytes, of at least 72. It may stop
    /// early, and does before one of more than eight bytes.
    fn short_varints(self, input: &[u8], output: &mut [i64; 64]) -> Progress;

    /// Decodes signed varints until `output` is full or the window has no more.
    #[inline(always)]
    fn varints(self, window: Window, output: &mut [i64]) -> Result<Progress> {
        let mut done = Progress::default();
        while done.bytes < window.starts && done.values < output.len() {
            let step = match output[done.values..].first_chunk_mut() {
                Some(output) if done.bytes + 64 <= window.starts => {
                    self.short_varints(&window.bytes[done.bytes..], output)
                }
                _ => Progress::default(),
            };
            done.bytes += step.bytes;
            done.values += step.values;
            if step.values == 0 {
                output[done.values] = unzigzag(read_varint(window.bytes, &mut done.bytes)?);
                done.values += 1;
            }
        }
        Ok(done)
    }

    /// Brings each value from its own scale to `scale`, which is 0 to 18 places more.
    fn raise_scales(self, values: &mut [i64], scales: &[i8], scale: i8);

    /// Puts `values` in the slots that are not null, and zeros in the others.
    fn spread<T: ArrowNativeType>(self, values: &[T], nulls: &NullBuffer) -> Vec<T>;
}

#[derive(Clone, Copy)]
pub struct Portable;

impl Kernels for Portable {
    #[inline(always)]
    fn unpack<T: Lane, const ZIGZAG: bool>(self, input: &[u8], width: usize, output: &mut [T; 8]) {
        let (input, width) = (&input[..64], width.min(64));
        for (position, value) in output.iter_mut().enumerate() {
            let bit = position * width;
            let raw = word_at(input, bit / 8).swap_bytes() << (bit % 8) >> (64 - width);
            *value = T::truncate(if ZIGZAG { unzigzag(raw) } else { raw as i64 });
        }
    }

    #[inline(always)]
    fn short_varints(self, input: &[u8], output: &mut [i64; 64]) -> Progress {
        let input = &input[..72];
        // Finding all the ends first lets the values be decoded independently of each other.
        let mut last_bytes = (0..8).fold(0, |mask, word| {
            let flags = !word_at(input, word * 8) & CONTINUATION_BITS;
            mask | flags.wrapping_mul(0x0002_0408_1020_4081) >> 56 << (word * 8)
        });
        let mut done = Progress::default();
        while last_bytes != 0 {
            let end = last_bytes.trailing_zeros() as usize + 1;
            let Some(own_bytes) = LOW_BYTES.get(end - done.bytes) else { break };
            let raw = join_septets(word_at(input, done.bytes % 64) & own_bytes);
            output[done.values % 64] = unzigzag(raw);
            done = Progress { bytes: end, values: done.values + 1 };
            last_bytes &= last_bytes - 1;
        }
        done
    }

    #[inline(always)]
    fn raise_scales(self, values: &mut [i64], scales: &[i8], scale: i8) {
        for (value, &own) in values.iter_mut().zip(scales) {
            *value = value.wrapping_mul(POWERS_OF_TEN[scale.wrapping_sub(own) as usize % 32]);
        }
    }

    fn spread<T: ArrowNativeType>(self, mut values: &[T], nulls: &NullBuffer) -> Vec<T> {
        let mut output = vec![T::default(); nulls.len()];
        for (start, end) in nulls.valid_slices() {
            let (run, rest) = values.split_at(end - start);
            output[start..end].copy_from_slice(run);
            values = rest;
        }
        output
    }
}

#[inline(always)]
pub fn unzigzag(raw: u64) -> i64 {
    (raw >> 1) as i64 ^ -((raw & 1) as i64)
}

/// Reads a varint at `position` and moves past it. `input` has room after it for the longest.
#[inline(always)]
pub fn read_varint(input: &[u8], position: &mut usize) -> Result<u64> {
    let (value, size) = wide_varint(&input[*position..])?;
    *position += size;
    u64::try_from(value).ok().filter(|_| size <= 10).ok_or_else(too_long)
}

/// Returns what the first eight bytes hold of a varint, and its size, or 9 if it goes on.
#[inline(always)]
pub fn short_varint(input: &[u8]) -> (u64, usize) {
    let word = word_at(input, 0);
    let last_bytes = !word & CONTINUATION_BITS;
    let own_bytes = last_bytes ^ last_bytes.wrapping_sub(1);
    (join_septets(word & own_bytes), last_bytes.trailing_zeros() as usize / 8 + 1)
}

/// Returns the varint of up to 128 bits at the start of `input`, and its size.
#[inline(always)]
pub fn wide_varint(input: &[u8]) -> Result<(u128, usize)> {
    let mut value = 0;
    for word in 0..3 {
        let (part, size) = short_varint(&input[word * 8..]);
        value |= u128::from(part) << (word * 56);
        if size <= 8 && (word < 2 || size <= 3 && part >> 16 == 0) {
            return Ok((value, word * 8 + size));
        }
    }
    Err(too_long())
}

#[cold]
fn too_long() -> Error {
    Error::new("damaged: a number is too long for its type")
}

/// Packs the low seven bits of each byte together.
#[inline(always)]
fn join_septets(word: u64) -> u64 {
    let pairs = word & 0x007f_007f_007f_007f | (word & 0x7f00_7f00_7f00_7f00) >> 1;
    let quads = pairs & 0x0000_3fff_0000_3fff | (pairs & 0x3fff_0000_3fff_0000) >> 2;
    quads & 0x0fff_ffff | quads >> 32 << 28
}

#[inline(always)]
fn word_at(input: &[u8], position: usize) -> u64 {
    input[position..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word))
}
