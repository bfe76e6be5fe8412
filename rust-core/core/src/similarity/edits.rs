//! Edit distance, by the bit-parallel method of Myers (1999).
//!
//! Neighbours in the table of distances differ by at most 1, so two words hold 64 rows of a column.

use super::positions::{Character, Positions, WORD, first};
use super::{common_length, shorter_first};

/// Neither string is empty.
pub fn similarity<T: Character, const DIGITS: usize>(a: &[T], b: &[T]) -> f64 {
    let (short, long) = shorter_first(a, b);
    let distance = if long.len() <= WORD {
        let columns = short.iter().map(|&character| (character, Step::TOP));
        short.len().wrapping_add_signed(sweep::<T, DIGITS>(long, columns, |_| {}))
    } else {
        long_distance::<T, DIGITS>(short, long)
    };
    (long.len() - distance) as f64 / long.len() as f64
}

fn long_distance<T: Character, const DIGITS: usize>(short: &[T], long: &[T]) -> usize {
    let start = common_length(short, long);
    let end = common_length(short[start..].iter().rev(), long.iter().rev());
    let (short, long) = (&short[start..short.len() - end], &long[start..long.len() - end]);

    let mut steps = vec![Step::TOP; short.len()];
    let steps = std::cell::Cell::from_mut(&mut steps[..]).as_slice_of_cells();
    long.chunks(WORD).fold(short.len(), |distance, rows| {
        let columns = short.iter().zip(steps).map(|(&character, step)| (character, step.get()));
        let mut below = steps.iter();
        let keep = |step| below.next().map_or((), |slot| slot.set(step));
        distance.wrapping_add_signed(sweep::<T, DIGITS>(rows, columns, keep))
    })
}

/// How the distance changes from one column to the next, along a row. Each field is 0 or 1.
#[derive(Clone, Copy)]
struct Step {
    rise: u8,
    fall: u8,
}

impl Step {
    /// The row of the empty string counts up.
    const TOP: Self = Self { rise: 1, fall: 0 };
}

/// Crosses a band of rows, from the steps above it to those of its last row. Returns how much the
/// distance grows down the last column.
#[inline]
fn sweep<T: Character, const DIGITS: usize>(
    rows: &[T],
    columns: impl Iterator<Item = (T, Step)>,
    mut below: impl FnMut(Step),
) -> isize {
    let mut positions = Positions::<DIGITS>::EMPTY;
    positions.fill(rows);
    let (mut rises_down, mut falls_down) = (u64::MAX, 0);
    for (character, above) in columns {
        let equal = positions.of(character) | u64::from(above.fall);
        let carried = (equal & rises_down).wrapping_add(rises_down) ^ rises_down;
        let same_as_diagonal = carried | equal | falls_down;
        let rises = falls_down | !(same_as_diagonal | rises_down);
        let falls = same_as_diagonal & rises_down;
        below(Step { rise: (rises >> (WORD - 1)) as u8, fall: (falls >> (WORD - 1)) as u8 });
        let rises = rises << 1 | u64::from(above.rise);
        let falls = falls << 1 | u64::from(above.fall);
        rises_down = falls | !(same_as_diagonal | rises);
        falls_down = same_as_diagonal & rises;
    }
    let count = |bits: u64| (bits & first(rows.len())).count_ones() as isize;
    count(rises_down) - count(falls_down)
}
