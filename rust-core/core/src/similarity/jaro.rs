//! Jaro-Winkler. Each character takes the first equal one of the other string that is free and near.

use foldhash::HashMap;

use super::positions::{Character, Positions, WORD, first};
use super::{common_length, shorter_first};

const BOOST_ABOVE: f64 = 0.7;
const BOOST_PER_CHARACTER: f64 = 0.1;
const LONGEST_PREFIX: usize = 4;

struct Matches {
    count: usize,
    /// The places at which the matched characters of the two strings differ, read in order.
    out_of_order: usize,
}

/// Neither string is empty.
pub fn winkler<T: Character, const DIGITS: usize>(a: &[T], b: &[T]) -> f64 {
    let (short, long) = shorter_first(a, b);
    let reach = (long.len() / 2).saturating_sub(1);
    let matches = if long.len() <= WORD {
        match_in_word::<T, DIGITS>(short, long, reach)
    } else {
        match_by_lists(short, long, reach)
    };
    if matches.count == 0 {
        return 0.0;
    }
    let count = matches.count as f64;
    let in_order = (matches.count - matches.out_of_order / 2) as f64;
    let jaro = (count / a.len() as f64 + count / b.len() as f64 + in_order / count) / 3.0;
    if jaro <= BOOST_ABOVE {
        return jaro;
    }
    let prefix = common_length(a.iter().take(LONGEST_PREFIX), b) as f64;
    jaro + prefix * BOOST_PER_CHARACTER * (1.0 - jaro)
}

#[inline]
fn match_in_word<T: Character, const DIGITS: usize>(
    short: &[T],
    long: &[T],
    reach: usize,
) -> Matches {
    let mut positions = Positions::<DIGITS>::EMPTY;
    positions.fill(long);
    // For each match in turn, where its character is in the long string.
    let mut matched = [0; WORD];
    let (mut count, mut taken, mut near) = (0, 0, first(reach + 1));
    for (at, &character) in short.iter().enumerate() {
        let equal = positions.of(character);
        let free = equal & near & !taken;
        taken |= lowest(free);
        matched[count % WORD] = equal;
        count += usize::from(free != 0);
        near = near << 1 | u64::from(at < reach);
    }
    let mut out_of_order = 0;
    for equal in &matched[..count] {
        out_of_order += usize::from(equal & lowest(taken) == 0);
        taken &= taken - 1;
    }
    Matches { count, out_of_order }
}

fn lowest(bits: u64) -> u64 {
    bits & bits.wrapping_neg()
}

/// Linear time: the places of each character form a list, which is used up from the front.
fn match_by_lists<T: Character>(short: &[T], long: &[T], reach: usize) -> Matches {
    let mut heads = Heads { ascii: [NOWHERE; _], others: HashMap::default() };
    let mut next = vec![NOWHERE; long.len()];
    for (at, &character) in long.iter().enumerate().rev() {
        next[at] = std::mem::replace(heads.of(character), at);
    }
    let mut taken = vec![0; long.len().div_ceil(WORD)];
    let mut matched = Vec::with_capacity(short.len());
    for (at, &character) in short.iter().enumerate() {
        let head = heads.of(character);
        while *head < at.saturating_sub(reach) {
            *head = next[*head];
        }
        if *head <= at + reach {
            taken[*head / WORD] |= 1 << (*head % WORD);
            matched.push(character);
            *head = next[*head];
        }
    }
    let (mut count, mut out_of_order) = (0, 0);
    for (characters, mut bits) in long.chunks(WORD).zip::<Vec<u64>>(taken) {
        while bits != 0 {
            out_of_order +=
                usize::from(characters[bits.trailing_zeros() as usize] != matched[count]);
            count += 1;
            bits &= bits - 1;
        }
    }
    Matches { count, out_of_order }
}

const NOWHERE: usize = usize::MAX;

/// The first free place of each character.
struct Heads {
    ascii: [usize; 128],
    others: HashMap<u32, usize>,
}

impl Heads {
    #[inline]
    fn of(&mut self, character: impl Character) -> &mut usize {
        let code: u32 = character.into();
        match self.ascii.get_mut(code as usize) {
            Some(head) => head,
            None => self.others.entry(code).or_insert(NOWHERE),
        }
    }
}
