//! A shortcut through the scales of decimals, which are in version 2 of the integer encoding.
//!
//! Writers drop trailing zeros, so a price's scale changes about every tenth value and the stream
//! is a long chain of tiny runs. Decoding it waits on one thing: where the next run starts. So a
//! vectorized pass first works out what a tiny run would be at every byte of a tile, and following
//! the chain then costs one load a run. Any other run goes to [`v2::decode`].

use combwise_core::Result;

use super::{Input, OUTPUT_LENGTH, Progress, v2};
use crate::orc::kernels::Kernels;
use crate::orc::stream::Window;

const TILE: usize = 256;
const MAX_REPEATS: u8 = 64;
const MAX_NIBBLES: u8 = 16;

/// Header bytes: a direct run by its bit width, and a delta run whose steps are all the same.
const DIRECT_1: u8 = 0x40;
const DIRECT_2: u8 = 0x42;
const DIRECT_4: u8 = 0x46;
const DIRECT_8: u8 = 0x4e;
const FIXED_DELTA: u8 = 0xc0;

/// For each byte, the tiny run that would start there.
struct Tile {
    /// Zero if there would be none.
    sizes: [u8; TILE],
    counts: [u8; TILE],
    /// The value, unless the run is packed in nibbles.
    values: [i8; TILE],
    /// Where in the output to copy nibbles: at the start, or out of the way.
    nibbles_at: [u8; TILE],
    /// The two values in each byte, from the tile's third on.
    nibbles: [[i8; 2]; TILE + 32],
}

impl Tile {
    #[inline(always)]
    fn survey(&mut self, input: &Input) {
        for at in 0..TILE {
            let [header, second, third, fourth] = [0, 1, 2, 3].map(|next| input[at + next]);
            let is_short = header < 8;
            let is_long =
                (header == FIXED_DELTA) & (second < MAX_REPEATS) & (third < 0x80) & (fourth == 0);
            let is_nibbles = (header == DIRECT_4) & (second < MAX_NIBBLES);
            let is_single = (second == 0)
                & ((header == DIRECT_1) | (header == DIRECT_2) | (header == DIRECT_8));
            self.sizes[at] =
                only(is_short, 2) | only(is_long, 4) | only(is_nibbles | is_single, 3 + second / 2);
            self.counts[at] =
                only(is_short, header.wrapping_add(3)) | only(!is_short, second.wrapping_add(1));
            self.values[at] = unzigzag(
                only(is_short, second)
                    | only(header == DIRECT_1, third >> 7)
                    | only(header == DIRECT_2, third >> 6)
                    | only(header >= DIRECT_8, third),
            );
            self.nibbles_at[at] = only(!is_nibbles, MAX_REPEATS);
        }
        for (pair, byte) in self.nibbles.iter_mut().zip(&input[2..]) {
            *pair = [unzigzag(byte >> 4), unzigzag(byte & 15)];
        }
    }
}

/// As [`super::each_run`].
#[inline(always)]
pub fn decode(kernels: impl Kernels, window: Window, output: &mut [i8]) -> Result<Progress> {
    let mut tile = Tile {
        sizes: [0; _],
        counts: [0; _],
        values: [0; _],
        nibbles_at: [0; _],
        nibbles: [[0; 2]; _],
    };
    let mut done = Progress::default();
    while done.bytes < window.starts && done.values + OUTPUT_LENGTH <= output.len() {
        tile.survey(window.at(done.bytes)?);
        let (mut at, end) = (0, TILE.min(window.starts - done.bytes));
        while at < end
            && let Some(output) = output[done.values..].first_chunk_mut()
        {
            if tile.sizes[at] > 0 {
                let nibbles = &tile.nibbles.as_flattened()[2 * at..][..MAX_NIBBLES.into()];
                output[..MAX_REPEATS.into()].fill(tile.values[at]);
                output[tile.nibbles_at[at].into()..][..nibbles.len()].copy_from_slice(nibbles);
                done.values += usize::from(tile.counts[at]);
                at += usize::from(tile.sizes[at]);
            } else {
                let run = v2::decode::<i8, true>(window.at(done.bytes + at)?, output, kernels)?;
                done.values += run.values;
                at += run.bytes;
            }
        }
        done.bytes += at;
    }
    Ok(done)
}

#[inline(always)]
fn only(condition: bool, value: u8) -> u8 {
    if condition { value } else { 0 }
}

#[inline(always)]
fn unzigzag(raw: u8) -> i8 {
    (raw >> 1) as i8 ^ -((raw & 1) as i8)
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;
    use crate::orc::kernels::Portable;
    use crate::orc::runs::each_run;
    use crate::orc::stream::LOOKAHEAD;

    #[test]
    fn the_shortcut_agrees_with_the_full_decoder() {
        let mut random = StdRng::seed_from_u64(1);
        let mut bytes = Vec::new();
        while bytes.len() < 20_000 {
            let (count, value) =
                (*[0, 1, 15, 16, 63, 64].choose(&mut random).unwrap(), random.random());
            match random.random_range(0..3) {
                0 => bytes.extend([random.random_range(0..8), value]),
                1 => bytes.extend([FIXED_DELTA, count, value / 2, random.random_range(0..2)]),
                _ => {
                    let width = random.random_range(1..=8);
                    bytes.extend([DIRECT_1 + 2 * (width - 1), count]);
                    let size = ((usize::from(count) + 1) * usize::from(width)).div_ceil(8);
                    bytes.extend((0..size).map(|_| random.random::<u8>()));
                }
            }
        }
        let starts = bytes.len();
        bytes.resize(starts + LOOKAHEAD, 0);
        let window = Window { bytes: &bytes, starts };
        let (mut quick, mut full) = (vec![0; 1 << 20], vec![0; 1 << 20]);
        let done =
            each_run(window, &mut full, |a, b| v2::decode::<i8, true>(a, b, Portable)).unwrap();
        assert_eq!(decode(Portable, window, &mut quick), Ok(Progress { bytes: starts, ..done }));
        assert_eq!(quick[..done.values], full[..done.values]);
    }
}
