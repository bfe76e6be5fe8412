//! Edit distance, by the bit-parallel method of Myers (1999).
//!
//! Neighbours in the table of distances differ by at most 1, so two words hold 64 rows of a column.

use super::positions::{Character, Positions, WORD, first};
use super::{common_length, shorter_first};

/// Neither string is empty.
pub fn similarity<T: Character, const DIGITS: usize>(a: &[T], b: &[T]) -> f64 {
    let (short, long) = shorter_first(a, b);
    let distance = if long.len() <= WORD {
        let mut positions = Positions::<DIGITS>::EMPTY;
        positions.fill(long);
        let mut band = Band::FIRST;
        for &character in short {
            band.advance(positions.of(character), Step::TOP);
        }
        short.len().wrapping_add_signed(band.growth(long.len()))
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
    let growths = long.chunks(4 * WORD).map(|rows| match rows.len().div_ceil(WORD) {
        1 => sweep::<T, DIGITS, 1>(rows, short, &mut steps),
        2 => sweep::<T, DIGITS, 2>(rows, short, &mut steps),
        3 => sweep::<T, DIGITS, 3>(rows, short, &mut steps),
        _ => sweep::<T, DIGITS, 4>(rows, short, &mut steps),
    });
    short.len().wrapping_add_signed(growths.sum())
}

/// Takes `steps` from the row above `rows` to their last, and returns their growth. A band waits on
/// its own last column, so several together keep the processor busy.
fn sweep<T: Character, const DIGITS: usize, const BANDS: usize>(
    rows: &[T],
    columns: &[T],
    steps: &mut [Step],
) -> isize {
    let mut positions = [const { Positions::<DIGITS>::EMPTY }; BANDS];
    positions.iter_mut().zip(rows.chunks(WORD)).for_each(|(positions, rows)| positions.fill(rows));
    let mut bands = [Band::FIRST; BANDS];
    for (&character, step) in columns.iter().zip(steps) {
        *step = bands
            .iter_mut()
            .zip(&positions)
            .fold(*step, |above, (band, positions)| band.advance(positions.of(character), above));
    }
    bands.iter().zip(rows.chunks(WORD)).map(|(band, rows)| band.growth(rows.len())).sum()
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

/// Up to 64 rows of one column: where the distance is more, and where less, than in the row above.
#[derive(Clone, Copy)]
struct Band {
    rises: u64,
    falls: u64,
}

impl Band {
    /// The column of the empty string counts up.
    const FIRST: Self = Self { rises: u64::MAX, falls: 0 };

    /// Moves to the next column, whose character is in the rows `equal`. Returns the last row's step.
    #[inline]
    fn advance(&mut self, equal: u64, above: Step) -> Step {
        let equal = equal | u64::from(above.fall);
        let carried = (equal & self.rises).wrapping_add(self.rises) ^ self.rises;
        let same_as_diagonal = carried | equal | self.falls;
        let rises = self.falls | !(same_as_diagonal | self.rises);
        let falls = same_as_diagonal & self.rises;
        let below = Step { rise: (rises >> (WORD - 1)) as u8, fall: (falls >> (WORD - 1)) as u8 };
        let rises = (rises << 1) + u64::from(above.rise);
        let falls = (falls << 1) + u64::from(above.fall);
        self.rises = falls | !(same_as_diagonal | rises);
        self.falls = same_as_diagonal & rises;
        below
    }

    /// How much the distance grows down the first `rows`.
    #[inline]
    fn growth(&self, rows: usize) -> isize {
        let count = |bits: u64| (bits & first(rows)).count_ones() as isize;
        count(self.rises) - count(self.falls)
    }
}
