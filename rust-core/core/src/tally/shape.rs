//! The shapes of text values: `AB-1234` has the shape `AA-9999`.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use crate::summary::TextCounts;

/// Longer values are prose, whose shapes say nothing.
const MAX_SHAPED_BYTES: usize = 64;
/// Past this many shapes, as with random tokens, only the common ones are counted.
const MAX_SHAPES: usize = 4096;
/// A common shape has at least one row in this many.
const COMMON: u64 = 1000;
const BUCKETS: usize = 1 << 14;

#[derive(Default)]
pub(crate) struct Shapes {
    pub counts: TextCounts,
    /// The most rows that a shape which is not in `counts` can have.
    pub left_out: u64,
}

impl Shapes {
    pub fn of(texts: &TextCounts) -> Self {
        let mut counts = TextCounts::default();
        let few = each_shape(texts, |shape, rows| {
            counts.add(shape, rows);
            counts.len() <= MAX_SHAPES
        });
        if few { Self { counts, left_out: 0 } } else { Self::common(texts) }
    }

    /// A common shape can only be in a heavy bucket, so the shapes of the others need no table.
    fn common(texts: &TextCounts) -> Self {
        let bucket = |shape: &[u8]| FixedState::default().hash_one(shape) as usize % BUCKETS;
        let mut buckets = vec![0; BUCKETS];
        each_shape(texts, |shape, rows| {
            buckets[bucket(shape)] += rows;
            true
        });
        let least_rows = buckets.iter().sum::<u64>().div_ceil(COMMON);
        let heaviest = buckets.iter().copied().max().unwrap_or(0);
        let mut candidates = TextCounts::default();
        if heaviest >= least_rows {
            each_shape(texts, |shape, rows| {
                if buckets[bucket(shape)] >= least_rows {
                    candidates.add(shape, rows);
                }
                true
            });
        }
        let mut counts = TextCounts::default();
        counts.add_all(candidates.iter().filter(|&(_, rows)| rows >= least_rows));
        Self { counts, left_out: heaviest.min(least_rows) }
    }
}

/// Visits the shape of each value until `visit` returns false, and tells whether it never did.
fn each_shape(texts: &TextCounts, mut visit: impl FnMut(&[u8], u64) -> bool) -> bool {
    let mut buffer = [0; MAX_SHAPED_BYTES];
    let mut shaped =
        texts.iter().filter(|(value, _)| (1..=MAX_SHAPED_BYTES).contains(&value.len()));
    shaped.all(|(value, rows)| {
        if !value.is_ascii() {
            return visit(
                String::from_utf8_lossy(value).chars().map(symbol).collect::<String>().as_bytes(),
                rows,
            );
        }
        let shape = &mut buffer[..value.len()];
        match value.len() {
            16.. => write_ascii_shape::<16>(value, shape),
            8.. => write_ascii_shape::<8>(value, shape),
            _ => write_ascii_shape::<1>(value, shape),
        }
        visit(shape, rows)
    })
}

/// Takes `LANES` bytes a step. The last step overlaps the one before, so no slow tail is left.
#[inline]
fn write_ascii_shape<const LANES: usize>(value: &[u8], shape: &mut [u8]) {
    let step = |(symbols, &bytes): (&mut [u8; LANES], &[u8; LANES])| {
        symbols.iter_mut().zip(bytes).for_each(|(symbol, byte)| *symbol = ascii_symbol(byte));
    };
    shape.as_chunks_mut().0.iter_mut().zip(value.as_chunks().0).for_each(step);
    shape.last_chunk_mut().zip(value.last_chunk()).into_iter().for_each(step);
}

/// Arithmetic in place of branches, which would keep the loop from being vectorised.
#[inline]
fn ascii_symbol(byte: u8) -> u8 {
    let above = |first: u8, symbols: u8| {
        let distance = byte.wrapping_sub(first);
        distance * u8::from(distance < symbols)
    };
    byte - above(b'A', 26) - above(b'a', 26) - above(b'0', 10) + 9 * u8::from(byte.is_ascii_digit())
}

fn symbol(character: char) -> char {
    match character {
        _ if character.is_uppercase() => 'A',
        _ if character.is_alphabetic() => 'a',
        _ if character.is_numeric() => '9',
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_common_shape_is_counted_exactly_among_countless_others() {
        let mut texts = TextCounts::default();
        for n in 0..20_000 {
            texts.add(format!("{n:b}").replace('1', "x").as_bytes(), 1);
            texts.add(format!("AB-{:04}", n % 7000).as_bytes(), 1);
        }
        assert_eq!(
            Shapes::of(&texts).counts.iter().collect::<Vec<_>>(),
            [(&b"AA-9999"[..], 20_000)]
        );
    }

    #[test]
    fn the_fast_path_agrees_with_the_general_one() {
        (0..128).for_each(|byte| assert_eq!(char::from(ascii_symbol(byte)), symbol(byte.into())));
    }
}
