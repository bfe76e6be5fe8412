//! Exact counts of byte strings.
//!
//! A large table's cost is cache misses. This one is ours because it can look up a group of values
//! at once, so that their misses overlap, and keeps each count beside its value.

use std::hash::{BuildHasher, Hasher};
use std::hint::black_box;

use foldhash::quality::RandomState;

/// Values live in blocks of this size, so that growing never copies them.
const BLOCK_BYTES: usize = 1 << 20;
/// An entry is its count, its length and its value, padded to a multiple of `ALIGNMENT`.
const HEADER_BYTES: usize = 12;
const ALIGNMENT: usize = 8;
const ADDRESSES_PER_BLOCK: usize = BLOCK_BYTES / ALIGNMENT;
/// Addresses reach 32,768 blocks, which leaves room to merge two full tables.
const MAX_BLOCKS: usize = 12_000;
const GROUP: usize = 32;
/// An index of fewer slots stays in the cache.
const CACHED_SLOTS: usize = 1 << 14;
const QUICK_GROWTH_SLOTS: usize = 1 << 18;

/// Where an entry is in its table.
pub(crate) type Address = u32;

#[derive(Debug, Clone, Default)]
pub(crate) struct TextCounts {
    blocks: Vec<Vec<u8>>,
    /// A hash above an address, or 0. Probed linearly from the place that the hash's top bits give.
    slots: Vec<u64>,
    distinct: usize,
    entry_bytes: usize,
    hasher: RandomState,
}

impl TextCounts {
    #[inline]
    pub fn add(&mut self, value: &[u8], count: u64) {
        self.make_room(1);
        self.insert(value, self.hash(value), count);
    }

    pub fn add_all<'a>(&mut self, mut values: impl Iterator<Item = (&'a [u8], u64)>) {
        while self.slots.len() < CACHED_SLOTS {
            let Some((value, count)) = values.next() else { return };
            self.add(value, count);
        }
        let mut group = Vec::with_capacity(GROUP);
        loop {
            group.clear();
            group.extend(
                values.by_ref().take(GROUP).map(|(value, count)| (value, self.hash(value), count)),
            );
            if group.is_empty() {
                return;
            }
            self.make_room(GROUP);
            self.fetch(group.iter().map(|&(_, hash, _)| hash));
            group.iter().for_each(|&(value, hash, count)| self.insert(value, hash, count));
        }
    }

    /// Reads what the lookups will need. No read waits for another, so they all miss together.
    fn fetch(&self, hashes: impl Iterator<Item = u32> + Clone) {
        black_box(hashes.clone().fold(0, |sum, hash| sum ^ self.slots[self.home(hash)]));
        black_box(hashes.fold(0, |sum, hash| {
            let slot = self.slots[self.home(hash)];
            let (block, start) =
                locate(if (slot >> 32) as u32 == hash { slot as Address } else { 0 });
            let block = &self.blocks[block];
            sum ^ block.get(start).unwrap_or(&0) ^ block.get(start + 63).unwrap_or(&0)
        }));
    }

    /// Never 0, which marks a free slot.
    #[inline]
    fn hash(&self, value: &[u8]) -> u32 {
        let mut state = self.hasher.build_hasher();
        state.write(value);
        state.finish() as u32 | 1
    }

    #[inline]
    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize
    }

    #[inline]
    fn insert(&mut self, value: &[u8], hash: u32, count: u64) {
        let mut at = self.home(hash);
        while self.slots[at] != 0 {
            let slot = self.slots[at];
            if (slot >> 32) as u32 == hash {
                let (block, start) = locate(slot as Address);
                let entry = &mut self.blocks[block][start..];
                let (held, rows) = read_entry(entry);
                if held == value {
                    return entry[..8].copy_from_slice(&(rows + count).to_ne_bytes());
                }
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
        self.slots[at] = u64::from(hash) << 32 | u64::from(self.append(value, count));
    }

    fn append(&mut self, value: &[u8], count: u64) -> Address {
        let size = entry_size(value);
        if self.blocks.last().is_none_or(|block| block.len() + size > BLOCK_BYTES) {
            // The first block starts empty and grows, so that a table of few values is tiny.
            self.blocks.push(Vec::with_capacity(if self.blocks.is_empty() {
                size
            } else {
                size.max(BLOCK_BYTES)
            }));
        }
        let last = self.blocks.len() - 1;
        let block = &mut self.blocks[last];
        let start = block.len();
        block.extend_from_slice(&count.to_ne_bytes());
        block.extend_from_slice(&(value.len() as u32).to_ne_bytes());
        block.extend_from_slice(value);
        block.resize(start + size, 0);
        self.distinct += 1;
        self.entry_bytes += size;
        address(last, start)
    }

    #[inline]
    fn make_room(&mut self, values: usize) {
        if 2 * (self.distinct + values) > self.slots.len() {
            self.grow();
        }
    }

    /// Slots are nearly in the order of their hashes, so this reads and writes in sequence.
    #[cold]
    fn grow(&mut self) {
        let factor = if self.slots.len() < QUICK_GROWTH_SLOTS { 4 } else { 2 };
        let slots = factor * self.slots.len().max(1);
        let mut old = std::mem::replace(&mut self.slots, vec![0; slots]);
        // Half the slots are free, so a branch on that would be mispredicted half the time.
        let mut used = 0;
        for at in 0..old.len() {
            old[used] = old[at];
            used += usize::from(old[at] != 0);
        }
        for &slot in &old[..used] {
            let mut at = self.home((slot >> 32) as u32);
            while self.slots[at] != 0 {
                at = (at + 1) & (slots - 1);
            }
            self.slots[at] = slot;
        }
    }

    pub fn merge(&mut self, mut other: Self) {
        if other.len() > self.len() {
            std::mem::swap(self, &mut other);
        }
        self.add_all(other.iter());
    }

    pub fn len(&self) -> usize {
        self.distinct
    }

    /// A full table must turn into sketches, whatever the budget.
    pub fn is_full(&self) -> bool {
        self.blocks.len() > MAX_BLOCKS
    }

    pub fn get(&self, address: Address) -> (&[u8], u64) {
        let (block, start) = locate(address);
        read_entry(&self.blocks[block][start..])
    }

    /// Every value with its address and its rows, in no set order.
    pub fn entries(&self) -> impl Iterator<Item = (Address, &[u8], u64)> {
        let (mut number, mut start) = (0, 0);
        std::iter::from_fn(move || {
            if start == self.blocks.get(number)?.len() {
                (number, start) = (number + 1, 0);
            }
            let (value, count) = read_entry(&self.blocks.get(number)?[start..]);
            let entry = (address(number, start), value, count);
            start += entry_size(value);
            Some(entry)
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u8], u64)> {
        self.entries().map(|(_, value, count)| (value, count))
    }

    pub fn heap_size(&self) -> usize {
        self.entry_bytes + size_of_val(&self.slots[..])
    }
}

fn address(block: usize, start: usize) -> Address {
    (block * ADDRESSES_PER_BLOCK + start / ALIGNMENT) as Address
}

fn locate(address: Address) -> (usize, usize) {
    (address as usize / ADDRESSES_PER_BLOCK, address as usize % ADDRESSES_PER_BLOCK * ALIGNMENT)
}

fn entry_size(value: &[u8]) -> usize {
    (HEADER_BYTES + value.len()).next_multiple_of(ALIGNMENT)
}

#[inline]
fn read_entry(entry: &[u8]) -> (&[u8], u64) {
    let &[count @ .., l0, l1, l2, l3] = entry.first_chunk().unwrap_or(&[0; HEADER_BYTES]);
    let length = u32::from_ne_bytes([l0, l1, l2, l3]) as usize;
    (&entry[HEADER_BYTES..][..length], u64::from_ne_bytes(count))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::prelude::*;

    use super::*;

    #[test]
    fn counts_equal_a_plain_maps_across_blocks_and_for_huge_values() {
        let rng = &mut StdRng::seed_from_u64(1);
        let mut values: Vec<Vec<u8>> = (0..200_000)
            .map(|_| "ab".repeat(rng.random_range(0..9)) + &rng.random_range(0..9000).to_string())
            .map(String::into_bytes)
            .collect();
        for length in [0, BLOCK_BYTES - HEADER_BYTES, 3 * BLOCK_BYTES, 3 * BLOCK_BYTES] {
            values.insert(rng.random_range(0..values.len()), vec![7; length]);
        }
        let (mut counts, mut expected) = (TextCounts::default(), BTreeMap::new());
        counts.add_all(values.iter().map(|value| (&value[..], 2)));
        values.iter().for_each(|value| *expected.entry(&value[..]).or_insert(0) += 2);
        assert_eq!(counts.len(), expected.len());
        assert!(
            counts.entries().map(|(address, ..)| counts.get(address)).collect::<BTreeMap<_, _>>()
                == expected
        );
    }
}
