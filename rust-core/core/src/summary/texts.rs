//! Exact counts of byte strings.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

/// A hash table over one arena, so that a value costs no allocation of its own.
#[derive(Debug, Clone, Default)]
pub(crate) struct TextCounts {
    arena: Vec<u8>,
    values: Vec<Counted>,
    index: HashTable<Slot>,
    hasher: RandomState,
}

#[derive(Debug, Clone, Copy)]
struct Counted {
    /// The value starts where the one before it ends.
    end: usize,
    count: u64,
}

/// Keeps its hash, so that the table can grow without reading the values again.
#[derive(Debug, Clone, Copy)]
struct Slot {
    position: u32,
    hash: u32,
}

/// The table wants well-mixed bits at both ends of 64.
fn widen(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

#[inline]
fn value_at<'a>(arena: &'a [u8], values: &[Counted], position: usize) -> &'a [u8] {
    let start = position.checked_sub(1).map_or(0, |before| values[before].end);
    &arena[start..values[position].end]
}

impl TextCounts {
    /// A column turns into sketches past this, whatever the budget, so that positions fit 32 bits.
    pub const MAX_DISTINCT: usize = 1 << 30;

    #[inline]
    pub fn add(&mut self, value: &[u8], count: u64) {
        let Self { arena, values, index, hasher } = self;
        let mut state = hasher.build_hasher();
        state.write(value);
        let hash = (state.finish() >> 16) as u32;
        let same = |slot: &Slot| {
            slot.hash == hash && value_at(arena, values, slot.position as usize) == value
        };
        match index.entry(widen(hash), same, |slot| widen(slot.hash)) {
            Entry::Occupied(slot) => values[slot.get().position as usize].count += count,
            Entry::Vacant(slot) => {
                slot.insert(Slot { position: values.len() as u32, hash });
                arena.extend_from_slice(value);
                values.push(Counted { end: arena.len(), count });
            }
        }
    }

    pub fn merge(&mut self, mut other: Self) {
        if other.len() > self.len() {
            std::mem::swap(self, &mut other);
        }
        other.iter().for_each(|(value, count)| self.add(value, count));
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn get(&self, position: usize) -> (&[u8], u64) {
        (value_at(&self.arena, &self.values, position), self.values[position].count)
    }

    /// Every value with its rows, in no set order.
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], u64)> + Clone {
        (0..self.len()).map(|position| self.get(position))
    }

    /// The values end to end.
    pub fn all_bytes(&self) -> &[u8] {
        &self.arena
    }

    /// What is in use. The spare room of the vectors is untouched, so it takes no memory.
    pub fn heap_size(&self) -> usize {
        self.arena.len() + size_of_val(&self.values[..]) + self.index.allocation_size()
    }
}
