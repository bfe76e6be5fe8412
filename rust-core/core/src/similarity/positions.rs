//! Where each character occurs in a short string, as the bits of a word.

/// The most characters that one [`Positions`] holds.
pub const WORD: usize = u64::BITS as usize;

const DIGIT_BITS: usize = 7;
/// How many digits a character has.
pub const ASCII: usize = 1;
pub const UNICODE: usize = 3;

/// A byte of ASCII text, or a code point.
pub trait Character: Copy + Eq + Into<u32> {}

impl Character for u8 {}
impl Character for char {}

/// A character is where all of its digits are, so any alphabet needs only small tables.
pub struct Positions<const DIGITS: usize>([[u64; 1 << DIGIT_BITS]; DIGITS]);

impl<const DIGITS: usize> Positions<DIGITS> {
    pub const EMPTY: Self = Self([[0; _]; _]);

    /// Fills in place, since returning the tables would copy them.
    #[inline]
    pub fn fill(&mut self, text: &[impl Character]) {
        let mut position = 1;
        for &character in text {
            for (place, table) in self.0.iter_mut().enumerate() {
                table[digit(character, place)] |= position;
            }
            position <<= 1;
        }
    }

    #[inline]
    pub fn of(&self, character: impl Character) -> u64 {
        let tables = self.0.iter().enumerate();
        tables.fold(u64::MAX, |found, (place, table)| found & table[digit(character, place)])
    }
}

#[inline]
fn digit(character: impl Character, place: usize) -> usize {
    (character.into() as usize >> (place * DIGIT_BITS)) % (1 << DIGIT_BITS)
}

/// The first `count` positions, from 1 to [`WORD`].
#[inline]
pub fn first(count: usize) -> u64 {
    u64::MAX >> (WORD - count)
}
