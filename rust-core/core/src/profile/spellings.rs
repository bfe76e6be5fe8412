//! Finds values that differ only by case or spaces, such as SP, Sp and sp.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use super::Spellings;
use super::read::{TOP_VALUES, top_values};
use crate::summary::{Address, TextCounts};
use crate::tally::most_frequent;

/// Longer values are prose, not labels.
const MAX_LABEL_BYTES: usize = 256;

/// The groups with the most rows.
pub(super) fn spellings(texts: &TextCounts) -> Vec<Spellings> {
    if !may_differ_by_case_or_spaces(texts) {
        return Vec::new();
    }
    let mut groups = BTreeMap::<Vec<u8>, Vec<(&[u8], u64)>>::new();
    for address in suspects(texts) {
        let (value, count) = texts.get(address);
        let mut folded = Vec::new();
        fold(value, &mut folded);
        groups.entry(folded).or_default().push((value, count));
    }
    let sized = groups.iter().filter(|(_, group)| group.len() > 1);
    let sized = sized.map(|(folded, group)| (folded, group.iter().map(|entry| entry.1).sum()));
    let spell = |value| String::from_utf8_lossy(value).into_owned();
    let largest = most_frequent(sized, TOP_VALUES).into_iter();
    largest
        .map(|(folded, _)| Spellings { values: top_values(groups[folded].iter().copied(), spell) })
        .collect()
}

/// Ids and codes in one case and without spaces, the largest columns, need no search.
fn may_differ_by_case_or_spaces(texts: &TextCounts) -> bool {
    let (mut upper, mut lower, mut other) = (false, false, false);
    texts.iter().any(|(value, _)| {
        for &byte in value {
            upper |= byte.is_ascii_uppercase();
            lower |= byte.is_ascii_lowercase();
            other |= byte as i8 <= b' ' as i8;
        }
        other || (upper && lower)
    })
}

/// The values whose folded form has the hash of another's.
fn suspects(texts: &TextCounts) -> Vec<Address> {
    let (mut folded, mut hashes) = (Vec::new(), Vec::with_capacity(texts.len()));
    for (address, value, _) in
        texts.entries().filter(|(_, value, _)| value.len() <= MAX_LABEL_BYTES)
    {
        fold(value, &mut folded);
        hashes.push(FixedState::default().hash_one(&folded) << Address::BITS | u64::from(address));
    }
    hashes.sort_unstable();
    let alike =
        hashes.chunk_by(|a, b| (a ^ b) >> Address::BITS == 0).filter(|alike| alike.len() > 1);
    alike.flatten().map(|&hash| hash as Address).collect()
}

#[inline]
fn fold(value: &[u8], out: &mut Vec<u8>) {
    out.clear();
    if !value.is_ascii()
        && let Ok(text) = str::from_utf8(value)
    {
        // Through upper case, so that ß meets SS and both small sigmas meet.
        let letters = text.chars().filter(|c| !c.is_whitespace()).flat_map(char::to_uppercase);
        return out.extend(letters.flat_map(char::to_lowercase).collect::<String>().bytes());
    }
    out.extend(value.iter().map(u8::to_ascii_lowercase));
    if value.iter().fold(false, |found, &byte| found | (byte <= b' ')) {
        let mut kept = 0;
        for at in 0..out.len() {
            let byte = out[at];
            out[kept] = byte;
            kept += usize::from(!matches!(byte, b' ' | b'\t'..=b'\r'));
        }
        out.truncate(kept);
    }
}
