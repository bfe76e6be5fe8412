//! The kernels for processors with AVX-512 VBMI2: Intel since Ice Lake, AMD since Zen 4.

use std::arch::x86_64::*;
use std::mem::transmute;
use std::sync::LazyLock;

use arrow_buffer::{ArrowNativeType, NullBuffer};

use super::{Kernels, POWERS_OF_TEN, Portable};
use crate::orc::runs::{Lane, Progress};

/// Proof that the processor has every feature that [`Avx512::run`] enables.
#[derive(Clone, Copy)]
pub struct Avx512(());

impl Avx512 {
    pub fn detect() -> Option<Self> {
        static DETECTED: LazyLock<bool> = LazyLock::new(|| {
            is_x86_feature_detected!("avx512vbmi")
                && is_x86_feature_detected!("avx512vbmi2")
                && is_x86_feature_detected!("avx512dq")
                && is_x86_feature_detected!("avx512vl")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("popcnt")
        });
        DETECTED.then_some(Self(()))
    }

    pub fn run<R>(self, work: impl FnOnce(Self) -> R) -> R {
        #[target_feature(enable = "avx512vbmi,avx512vbmi2,avx512dq,avx512vl,bmi1,bmi2,popcnt")]
        fn enabled<R>(proof: Avx512, work: impl FnOnce(Avx512) -> R) -> R {
            work(proof)
        }
        // SAFETY: `self` proves the features.
        unsafe { enabled(self, work) }
    }
}

/// Builds a vector's bytes from their positions.
macro_rules! bytes {
    (|$position:ident| $byte:expr) => {{
        let mut bytes = [0u8; 64];
        let mut $position = 0;
        while $position < 64 {
            bytes[$position] = ($byte) as u8;
            $position += 1;
        }
        bytes
    }};
}

/// For each bit width: which input bytes go to each of eight lanes, reversed, and how many bits of
/// the first belong to the value before.
static UNPACKING: [[[u8; 64]; 2]; 65] = {
    let mut table = [[[0; 64]; 2]; 65];
    let mut width = 1;
    while width <= 64 {
        table[width][0] = bytes!(|at| at / 8 * width / 8 + 7 - at % 8);
        table[width][1] = bytes!(|at| if at % 8 == 0 { at / 8 * width % 8 } else { 0 });
        width += 1;
    }
    table
};

#[inline(always)]
fn vector(bytes: [u8; 64]) -> __m512i {
    // SAFETY: any 64 bytes are a valid vector.
    unsafe { transmute(bytes) }
}

/// The first 64 bytes.
#[inline(always)]
fn load(bytes: &[u8]) -> __m512i {
    let mut first = [0; 64];
    first.copy_from_slice(&bytes[..64]);
    vector(first)
}

impl Kernels for Avx512 {
    #[inline(always)]
    fn unpack<T: Lane, const ZIGZAG: bool>(self, input: &[u8], width: usize, output: &mut [T; 8]) {
        let [order, skipped_bits] = UNPACKING[width];
        // SAFETY: `self` proves the features, and each store has the size of `output`.
        unsafe {
            let words = _mm512_permutexvar_epi8(vector(order), load(input));
            let aligned = _mm512_sllv_epi64(words, vector(skipped_bits));
            let raw = _mm512_srlv_epi64(aligned, _mm512_set1_epi64(64 - width as i64));
            let values = if ZIGZAG { self.unzigzag(raw) } else { raw };
            let output = output.as_mut_ptr();
            match size_of::<T>() {
                1 => _mm_storel_epi64(output.cast(), _mm512_cvtepi64_epi8(values)),
                2 => _mm_storeu_si128(output.cast(), _mm512_cvtepi64_epi16(values)),
                4 => _mm256_storeu_si256(output.cast(), _mm512_cvtepi64_epi32(values)),
                _ => _mm512_storeu_si512(output.cast(), values),
            }
        }
    }

    #[inline(always)]
    fn short_varints(self, input: &[u8], output: &mut [i64; 64]) -> Progress {
        // SAFETY: `self` proves the features. No pointers are used.
        unsafe {
            let input = load(input);
            let continued = _mm512_movepi8_mask(input);
            let pairs = continued & continued >> 1;
            let quads = pairs & pairs >> 2;
            if quads & quads >> 4 != 0 {
                return Progress::default();
            }
            let last_bytes = !continued;
            let values = last_bytes.count_ones() as usize;
            let positions = vector(const { bytes!(|at| at) });
            let starts = _mm512_maskz_compress_epi8(last_bytes << 1 | 1, positions);
            let ends = _mm512_maskz_compress_epi8(last_bytes, positions);
            let septets = _mm512_and_si512(input, _mm512_set1_epi8(0x7f));

            let mut owners = vector(const { bytes!(|at| at / 8) });
            for group in output.as_chunks_mut::<8>().0.iter_mut().take(values.div_ceil(8)) {
                let offsets = vector(const { bytes!(|at| at % 8) });
                let sources = _mm512_add_epi8(_mm512_permutexvar_epi8(owners, starts), offsets);
                let own = _mm512_cmple_epu8_mask(sources, _mm512_permutexvar_epi8(owners, ends));
                let bytes = _mm512_maskz_permutexvar_epi8(own, sources, septets);
                // Joins 7 bits to 14, 14 to 28 and 28 to 56.
                let pairs = _mm512_maddubs_epi16(_mm512_set1_epi16(0x8001u16 as i16), bytes);
                let quads = _mm512_madd_epi16(pairs, _mm512_set1_epi32(0x4000_0001));
                let low = _mm512_and_si512(quads, _mm512_set1_epi64(0x0fff_ffff));
                let high = _mm512_slli_epi64::<28>(_mm512_srli_epi64::<32>(quads));
                *group = transmute::<__m512i, [i64; 8]>(self.unzigzag(_mm512_or_si512(low, high)));
                owners = _mm512_add_epi8(owners, _mm512_set1_epi8(8));
            }
            Progress { bytes: 64 - last_bytes.leading_zeros() as usize, values }
        }
    }

    #[inline(always)]
    fn raise_scales(self, values: &mut [i64], scales: &[i8], scale: i8) {
        if scale >= 16 {
            return Portable.raise_scales(values, scales, scale);
        }
        let ((groups, rest), (own, rest_own)) = (values.as_chunks_mut(), scales.as_chunks::<8>());
        for (group, own) in groups.iter_mut().zip(own) {
            // SAFETY: `self` proves the features, and each load lies within its array.
            *group = unsafe {
                let own = _mm512_cvtepi8_epi64(_mm_loadl_epi64(own.as_ptr().cast()));
                let factors = _mm512_permutex2var_epi64(
                    _mm512_loadu_epi64(POWERS_OF_TEN.as_ptr()),
                    _mm512_sub_epi64(_mm512_set1_epi64(scale.into()), own),
                    _mm512_loadu_epi64(POWERS_OF_TEN[8..].as_ptr()),
                );
                let values = transmute::<[i64; 8], __m512i>(*group);
                transmute::<__m512i, [i64; 8]>(_mm512_mullo_epi64(values, factors))
            };
        }
        Portable.raise_scales(rest, rest_own, scale);
    }

    #[inline(always)]
    fn spread<T: ArrowNativeType>(self, mut values: &[T], nulls: &NullBuffer) -> Vec<T> {
        if !matches!(size_of::<T>(), 1 | 4 | 8) {
            return Portable.spread(values, nulls);
        }
        let lanes = 64 / size_of::<T>();
        let words = nulls.inner().bit_chunks();
        let mut output = Vec::<T>::with_capacity((words.chunk_len() + 1) * 64);
        let (blocks, _) = output.spare_capacity_mut().as_chunks_mut::<64>();
        let mut next_words = words.iter();
        for block in &mut blocks[..=words.chunk_len()] {
            let word = next_words.next().unwrap_or_else(|| words.remainder_bits());
            let (used, rest) = values.split_at(word.count_ones() as usize);
            values = rest;
            for first in (0..size_of::<T>()).map(|vector| vector * lanes) {
                let (mask, before) = (word >> first, (word & ((1 << first) - 1)).count_ones());
                // SAFETY: `self` proves the features. A load reads one value for each bit of its
                // mask, and `used` has one for each bit of the word. The stores tile the block.
                unsafe {
                    let source = used.as_ptr().add(before as usize);
                    let spread = match size_of::<T>() {
                        1 => _mm512_maskz_expandloadu_epi8(mask, source.cast()),
                        4 => _mm512_maskz_expandloadu_epi32(mask as u16, source.cast()),
                        _ => _mm512_maskz_expandloadu_epi64(mask as u8, source.cast()),
                    };
                    _mm512_storeu_si512(block.as_mut_ptr().add(first).cast(), spread);
                }
            }
        }
        // SAFETY: the words cover every row, and 64 slots were written for each.
        unsafe { output.set_len(nulls.len()) };
        output
    }
}

impl Avx512 {
    #[inline(always)]
    fn unzigzag(self, raw: __m512i) -> __m512i {
        // SAFETY: `self` proves the features.
        unsafe {
            let signs = _mm512_srai_epi64::<63>(_mm512_slli_epi64::<63>(raw));
            _mm512_xor_si512(_mm512_srli_epi64::<1>(raw), signs)
        }
    }
}
