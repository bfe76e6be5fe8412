//! String similarity against published figures and against the definitions.
#![cfg(test)]

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use combwise_core::similarity::{cosine, jaccard, jaro_winkler, levenshtein};
use rand::prelude::*;

fn scores(a: &str, b: &str) -> [f64; 4] {
    [jaccard(a, b), cosine(a, b), jaro_winkler(a, b), levenshtein(a, b)]
}

#[track_caller]
fn assert_scores(a: &str, b: &str, expected: [f64; 4], tolerance: f64) {
    let actual = scores(a, b);
    let close = actual.iter().zip(expected).all(|(x, y)| (x - y).abs() <= tolerance);
    assert!(close, "{a:?}, {b:?}: {actual:?} is not {expected:?}");
    assert_eq!(scores(b, a), actual, "{a:?}, {b:?} swapped");
}

#[test]
fn published_header_pairs_agree_within_rounding() {
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data");
    let data = std::env::var_os("COMBWISE_TEST_DATA").map_or(beside, PathBuf::from);
    let path = data.join("header-similarity.tsv");
    if !path.exists() {
        // The harness hides `eprintln!` in a test that passes.
        let notice = format!("SKIPPED: {} is absent; set COMBWISE_TEST_DATA\n", path.display());
        return std::io::stderr().write_all(notice.as_bytes()).unwrap();
    }
    let table = std::fs::read_to_string(path).unwrap();
    assert_eq!(table.lines().skip(1).count(), 503);
    for line in table.lines().skip(1) {
        let fields: Vec<_> = line.split('\t').collect();
        let expected = std::array::from_fn(|at| fields[at + 2].parse().unwrap());
        assert_scores(fields[0], fields[1], expected, 0.005 + 1e-6);
    }
}

#[test]
fn textbook_examples_agree() {
    assert_eq!(levenshtein("kitten", "sitting"), 4.0 / 7.0);
    assert_eq!(levenshtein("João", "Joao"), 0.75);
    for (a, b, expected) in [
        ("MARTHA", "MARHTA", 0.9611),
        ("DIXON", "DICKSONX", 0.8133),
        ("ss_sold_date_sk", "ss_sold_time_sk", 0.9467),
    ] {
        assert!((jaro_winkler(a, b) - expected).abs() < 5e-5, "{a}, {b}");
    }
}

#[test]
fn empty_and_short_strings_are_alike_only_when_equal() {
    for text in ["", "a", "é", "id", "abc"] {
        assert_eq!(scores(text, text), [1.0; 4]);
    }
    assert_scores("", "abc", [0.0; 4], 0.0);
    assert_scores("", "a", [0.0; 4], 0.0);
    assert_eq!((jaccard("id", "ids"), cosine("i", "id")), (0.0, 0.0));
}

#[test]
fn random_strings_agree_with_the_definitions() {
    // In the last alphabet, characters share their low or their high bits.
    let alphabets = ["ab", "abcdefghijklmnop _\0", "aé日😀", "a\u{e1}\u{4061}\u{40e1}\u{10ffff}\0"];
    let mut random = StdRng::seed_from_u64(3);
    for _ in 0..2500 {
        let alphabet: Vec<_> = alphabets.choose(&mut random).unwrap().chars().collect();
        let text = |random: &mut StdRng| -> Vec<char> {
            let lengths =
                [0..5, 0..20, 62..67, 126..131, 0..260, 250..530].choose(random).unwrap().clone();
            (0..random.random_range(lengths)).map(|_| *alphabet.choose(random).unwrap()).collect()
        };
        let (a, mut b) = (text(&mut random), text(&mut random));
        if random.random() {
            let cut = random.random_range(0..=a.len());
            b = [&a[..cut], &b[..b.len() % 4], &a[random.random_range(cut..=a.len())..]].concat();
        }
        let expected = if a == b || a.is_empty() || b.is_empty() {
            [f64::from(a == b); 4]
        } else {
            [naive_jaccard, naive_cosine, naive_jaro_winkler, naive_levenshtein].map(|f| f(&a, &b))
        };
        assert_scores(&String::from_iter(a), &String::from_iter(b), expected, 1e-12);
    }
}

fn shingles(text: &[char], length: usize) -> HashMap<&[char], f64> {
    let mut counts = HashMap::new();
    text.windows(length).for_each(|shingle| *counts.entry(shingle).or_default() += 1.0);
    counts
}

fn naive_jaccard(a: &[char], b: &[char]) -> f64 {
    let (a, b) = (shingles(a, 3), shingles(b, 3));
    let shared = a.keys().filter(|&shingle| b.contains_key(shingle)).count();
    shared as f64 / (a.len() + b.len() - shared).max(1) as f64
}

fn naive_cosine(a: &[char], b: &[char]) -> f64 {
    let dot = |x, y| -> f64 {
        let y = shingles(y, 2);
        shingles(x, 2).iter().map(|(shingle, count)| count * y.get(shingle).unwrap_or(&0.0)).sum()
    };
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(1.0)
}

fn naive_jaro_winkler(a: &[char], b: &[char]) -> f64 {
    let reach = (a.len().max(b.len()) / 2).saturating_sub(1);
    let (mut from_a, mut taken) = (Vec::new(), vec![false; b.len()]);
    for (i, &character) in a.iter().enumerate() {
        let fits = |&j: &usize| i.abs_diff(j) <= reach && !taken[j] && b[j] == character;
        if let Some(j) = (0..b.len()).find(fits) {
            taken[j] = true;
            from_a.push(character);
        }
    }
    let from_b = (0..b.len()).filter(|&j| taken[j]).map(|j| b[j]);
    let swaps = (from_b.zip(&from_a).filter(|(x, y)| x != *y).count() / 2) as f64;
    let count = from_a.len() as f64;
    let jaro =
        (count / a.len() as f64 + count / b.len() as f64 + (count - swaps) / count.max(1.0)) / 3.0;
    let prefix = (1..=4).filter(|&n| a.len() >= n && b.starts_with(&a[..n])).count() as f64;
    if jaro > 0.7 { jaro + prefix * 0.1 * (1.0 - jaro) } else { jaro }
}

fn naive_levenshtein(a: &[char], b: &[char]) -> f64 {
    let mut above: Vec<_> = (0..=b.len()).collect();
    for (i, x) in a.iter().enumerate() {
        let mut row = vec![i + 1];
        for (j, y) in b.iter().enumerate() {
            row.push((above[j] + usize::from(x != y)).min(above[j + 1] + 1).min(row[j] + 1));
        }
        above = row;
    }
    1.0 - above[b.len()] as f64 / a.len().max(b.len()) as f64
}
