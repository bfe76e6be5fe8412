//! How alike two strings are, from 0 to 1.
//!
//! Every measure counts Unicode code points, is symmetric and tells upper from lower case. Equal
//! strings score 1, even empty ones, and an empty string scores 0 against any other.

mod edits;
mod jaro;
mod positions;
mod shingles;

use smallvec::SmallVec;

use self::positions::{ASCII, UNICODE, WORD};

/// The share of all runs of three characters that both strings have. A string of fewer than three
/// characters scores 0 against any other string.
pub fn jaccard(a: &str, b: &str) -> f64 {
    shingles::jaccard(a, b).unwrap_or(f64::from(a == b))
}

/// The cosine between the counts of runs of two characters. A string of fewer than two characters
/// scores 0 against any other string.
pub fn cosine(a: &str, b: &str) -> f64 {
    shingles::cosine(a, b).unwrap_or(f64::from(a == b))
}

/// Jaro's similarity. Above 0.7, each of the first four characters that the strings start with in
/// common closes a tenth of the gap to 1.
pub fn jaro_winkler(a: &str, b: &str) -> f64 {
    if a.is_empty() || b.is_empty() {
        f64::from(a == b)
    } else if a.is_ascii() && b.is_ascii() {
        jaro::winkler::<_, ASCII>(a.as_bytes(), b.as_bytes())
    } else {
        decoded(a, b, jaro::winkler::<_, UNICODE>)
    }
}

/// 1 less the edit distance over the longer length. Takes a step for each 64 pairs of characters.
pub fn levenshtein(a: &str, b: &str) -> f64 {
    if a.is_empty() || b.is_empty() {
        f64::from(a == b)
    } else if a.is_ascii() && b.is_ascii() {
        edits::similarity::<_, ASCII>(a.as_bytes(), b.as_bytes())
    } else {
        decoded(a, b, edits::similarity::<_, UNICODE>)
    }
}

/// Short strings, which are the most, stay off the heap.
type Short<T> = SmallVec<[T; WORD]>;

fn decoded(a: &str, b: &str, measure: impl Fn(&[char], &[char]) -> f64) -> f64 {
    let (mut left, mut right) = (Short::new(), Short::new());
    for (characters, text) in [(&mut left, a), (&mut right, b)] {
        characters.reserve(text.len());
        characters.extend(text.chars());
    }
    measure(&left, &right)
}

fn common_length<T: Eq>(a: impl IntoIterator<Item = T>, b: impl IntoIterator<Item = T>) -> usize {
    a.into_iter().zip(b).take_while(|(x, y)| x == y).count()
}

fn shorter_first<'a, T>(a: &'a [T], b: &'a [T]) -> (&'a [T], &'a [T]) {
    std::hint::select_unpredictable(a.len() <= b.len(), (a, b), (b, a))
}
