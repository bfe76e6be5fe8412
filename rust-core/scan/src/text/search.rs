//! Finds bytes that are only a few apart, where starting a search for each would cost the most.

use wide::u8x16;

pub const CHUNK_BYTES: usize = 64;

/// For the 64 bytes at `start`, a bit for each that is one of `wanted`.
#[inline(always)]
pub fn matches<const N: usize>(text: &[u8], start: usize, wanted: [u8; N]) -> u64 {
    let rest = &text[start..];
    let Some(chunk) = rest.first_chunk::<CHUNK_BYTES>() else {
        return rest
            .iter()
            .rev()
            .fold(0, |bits, byte| (bits << 1) | u64::from(wanted.contains(byte)));
    };
    chunk.as_chunks().0.iter().rev().fold(0, |bits, &lanes| {
        let lanes = u8x16::from_array(lanes);
        let equal =
            wanted.iter().fold(u8x16::ZERO, |any, &it| any | lanes.simd_eq(u8x16::splat(it)));
        (bits << 16) | u64::from(equal.to_bitmask())
    })
}

/// The positions of one byte, for callers that move forwards.
pub struct Finder<'a> {
    text: &'a [u8],
    byte: u8,
    /// The matches that are left in the chunk at `start`.
    bits: u64,
    start: usize,
}

impl<'a> Finder<'a> {
    pub fn new(text: &'a [u8], byte: u8) -> Self {
        Self { text, byte, bits: matches(text, 0, [byte]), start: 0 }
    }
}

impl Iterator for Finder<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.bits == 0 {
            let after = self.start + CHUNK_BYTES;
            self.start = after + memchr::memchr(self.byte, self.text.get(after..)?)?;
            self.bits = matches(self.text, self.start, [self.byte]);
        }
        let found = self.start + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(found)
    }
}
