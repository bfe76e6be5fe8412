//! Measures over shingles: the runs of a few characters in a string.

use super::Short;

const CHARACTER_BITS: usize = 21;

/// None if neither string has a shingle.
pub fn jaccard(a: &str, b: &str) -> Option<f64> {
    let (mut shared, mut all) = (0, 0_u64);
    count_each::<3>(a, b, |in_a, in_b| {
        shared += u64::from(in_a > 0 && in_b > 0);
        all += 1;
    });
    (all > 0).then(|| shared as f64 / all as f64)
}

/// None if either string has no shingle.
pub fn cosine(a: &str, b: &str) -> Option<f64> {
    let (mut product, mut square_a, mut square_b) = (0.0, 0.0, 0.0);
    count_each::<2>(a, b, |in_a, in_b| {
        let (in_a, in_b) = (in_a as f64, in_b as f64);
        product += in_a * in_b;
        square_a += in_a * in_a;
        square_b += in_b * in_b;
    });
    let norm: f64 = square_a * square_b;
    (norm > 0.0).then(|| (product / norm.sqrt()).min(1.0))
}

/// Tells how often each distinct shingle occurs in either string.
fn count_each<const LENGTH: usize>(a: &str, b: &str, mut visit: impl FnMut(usize, usize)) {
    // A shingle is its characters side by side, and then a bit that names its string.
    let mut shingles = Short::<u64>::with_capacity(a.len() + b.len());
    for (side, text) in [(0, a), (1, b)] {
        let windows = text.chars().scan(0, |window, character| {
            *window = (*window << CHARACTER_BITS | u64::from(character))
                % (1 << (LENGTH * CHARACTER_BITS));
            Some(*window << 1 | side)
        });
        shingles.extend(windows.skip(LENGTH - 1));
    }
    shingles.sort_unstable();
    for run in shingles.chunk_by(|x, y| x >> 1 == y >> 1) {
        let in_b = run.iter().filter(|&shingle| shingle & 1 == 1).count();
        visit(run.len() - in_b, in_b);
    }
}
