//! Exact counts of keys.
//!
//! Keys in a narrow range are counted in a dense array. The others are buffered, sorted and merged
//! into one ascending run. Quantiles, merging and the stored form all need that order anyway, and
//! sorting costs less than a hash table that has outgrown the cache.

use std::mem::take;

use arrow_buffer::NullBuffer;

use crate::arrays::{KeySink, for_each_valid};
use crate::tally::add_up_repeats;

/// Distinct keys in ascending order, each with its number of rows.
pub(crate) type Run<K> = Vec<(K, u64)>;

/// Fewer pending keys than this are not worth sorting yet.
const MIN_PENDING: usize = 1 << 14;
/// A window of up to this many slots may be sparse: clearing and scanning it is still cheap.
const SPARSE_WINDOW_SLOTS: u64 = 1 << 22;
const SPARSE_SLOTS_PER_ROW: u64 = 32;
/// At this density a window takes no more memory than a run.
const SLOTS_PER_DISTINCT: u64 = 4;

#[derive(Debug, Clone, Default)]
pub(crate) struct NumberCounts {
    rows: u64,
    window: Window,
    narrow: Sorter<i64>,
    /// Keys beyond 64 bits. Most decimals and timestamps have none, whatever their type allows.
    wide: Sorter<i128>,
}

/// A column's run, in the narrowest keys that hold it.
pub(crate) enum Keys {
    Narrow(Run<i64>),
    Wide(Run<i128>),
}

impl NumberCounts {
    /// Counts the items of an array that `nulls` does not hide.
    pub fn sink<'a>(&'a mut self, nulls: Option<&'a NullBuffer>) -> impl KeySink + 'a {
        Counter { counts: self, nulls }
    }

    /// Takes keys with their rows, in any order and with repeats.
    pub fn add_counted(&mut self, entries: impl IntoIterator<Item = (i128, u64)>) {
        let (mut narrow, mut wide) = (Run::new(), Run::new());
        for (key, count) in entries {
            self.rows += count;
            match i64::try_from(key) {
                Ok(key) if self.window.try_add(key, count) => {}
                Ok(key) => narrow.push((key, count)),
                Err(_) => wide.push((key, count)),
            }
        }
        self.narrow.merge(into_run(narrow));
        self.wide.merge(into_run(wide));
    }

    pub fn merge(&mut self, mut other: Self) {
        other.sort();
        self.rows += other.rows;
        self.narrow.merge(other.narrow.run);
        self.wide.merge(other.wide.run);
    }

    /// Gives back spare memory, without losing anything.
    pub fn compact(&mut self) {
        self.settle();
        if self.window.heap_size() > self.window.distinct() as usize * size_of::<(i64, u64)>() {
            self.close_window();
        }
        self.narrow.shrink();
        self.wide.shrink();
    }

    pub fn heap_size(&self) -> usize {
        self.window.heap_size() + self.narrow.heap_size() + self.wide.heap_size()
    }

    /// Every key with its rows, ascending.
    pub fn entries(&mut self) -> impl Iterator<Item = (i128, u64)> + Clone {
        self.sort();
        let (below, above) = self.wide.run.split_at(self.wide.run.partition_point(|e| e.0 < 0));
        let narrow = self.narrow.run.iter().map(|&(key, count)| (key.into(), count));
        below.iter().copied().chain(narrow).chain(above.iter().copied())
    }

    pub fn into_keys(mut self) -> Keys {
        self.sort();
        if self.wide.run.is_empty() {
            Keys::Narrow(self.narrow.run)
        } else {
            Keys::Wide(self.entries().collect())
        }
    }

    fn sort(&mut self) {
        self.settle();
        self.close_window();
    }

    fn close_window(&mut self) {
        self.narrow.merge(take(&mut self.window).into_run());
    }

    /// Moves the pending keys into the window if it can stretch over them, else into the run.
    fn settle(&mut self) {
        let pending = &mut self.narrow.pending;
        if pending.len() >= 64 {
            let bounds = (i64::MAX, i64::MIN);
            let (low, high) =
                pending.iter().fold(bounds, |(low, high), &key| (key.min(low), key.max(high)));
            let distinct = (self.narrow.run.len() + pending.len()) as u64 + self.window.distinct();
            let sparse_limit =
                SPARSE_WINDOW_SLOTS.min(self.rows.saturating_mul(SPARSE_SLOTS_PER_ROW));
            if self.window.stretch(low, high, sparse_limit.max(distinct * SLOTS_PER_DISTINCT)) {
                pending.retain(|&key| !self.window.try_add(key, 1));
            }
        }
        self.narrow.sort_pending();
        self.wide.sort_pending();
    }
}

struct Counter<'a> {
    counts: &'a mut NumberCounts,
    nulls: Option<&'a NullBuffer>,
}

impl KeySink for Counter<'_> {
    const SIGNED_ZERO: bool = false;

    fn take<N: Copy>(self, items: &[N], key: impl Fn(N) -> i128) {
        let counts = self.counts;
        let rows = (items.len() - self.nulls.map_or(0, NullBuffer::null_count)) as u64;
        if counts.window.rows + rows > Window::MAX_ROWS {
            counts.close_window();
        }
        counts.rows += rows;
        counts.window.rows += rows;
        let (base, slots) = (counts.window.base, &mut counts.window.counts[..]);
        let (narrow, wide) = (&mut counts.narrow.pending, &mut counts.wide.pending);
        for_each_valid(items, self.nulls, |item| {
            let key = key(item);
            match i64::try_from(key) {
                Ok(key) => match slots.get_mut(key.wrapping_sub(base) as usize) {
                    Some(slot) => *slot += 1,
                    None => narrow.push(key),
                },
                Err(_) => wide.push(key),
            }
        });
        // Waiting in proportion to what is held keeps the cost of settling constant per key. Where
        // keys hardly repeat, settling saves no memory, so it waits longer.
        let (pending, distinct) =
            (narrow.len() + wide.len(), counts.narrow.run.len() + counts.wide.run.len());
        let patience = if 2 * distinct as u64 > counts.rows - pending as u64 { 8 } else { 2 };
        if pending >= MIN_PENDING.max(patience * distinct + slots.len() / 64) {
            counts.settle();
        }
    }
}

/// The counts of consecutive keys, from `base` up.
#[derive(Debug, Clone, Default)]
struct Window {
    base: i64,
    counts: Vec<u32>,
    /// At least the sum of `counts`, so that no slot can overflow.
    rows: u64,
}

impl Window {
    const MAX_ROWS: u64 = u32::MAX as u64;

    #[inline]
    fn try_add(&mut self, key: i64, count: u64) -> bool {
        match self.counts.get_mut(key.wrapping_sub(self.base) as usize) {
            Some(slot) if self.rows + count <= Self::MAX_ROWS => {
                *slot += count as u32;
                self.rows += count;
                true
            }
            _ => false,
        }
    }

    /// A large window counts as the run that it must become, which can be four times its size.
    fn heap_size(&self) -> usize {
        let slots = self.counts.len() as u64;
        let run = if slots > SPARSE_WINDOW_SLOTS {
            slots.min(self.rows) as usize * size_of::<(i64, u64)>()
        } else {
            0
        };
        size_of_val(&self.counts[..]).max(run)
    }

    fn distinct(&self) -> u64 {
        self.counts.iter().filter(|&&count| count > 0).count() as u64
    }

    /// Covers `low..=high` too, unless that takes more than `limit` slots.
    fn stretch(&mut self, low: i64, high: i64, limit: u64) -> bool {
        let (low, high) = (i128::from(low), i128::from(high) + 1);
        let old_start = if self.counts.is_empty() { low } else { self.base.into() };
        let old_end = old_start + self.counts.len() as i128;
        let (mut start, mut end) = (low.min(old_start), high.max(old_end));
        if end - start > limit.into() {
            return false;
        }
        // Room to spare where it grew, so that ascending keys copy it only now and then.
        let spare = (end - start) / 4;
        if start < old_start {
            start = (start - spare).max(i64::MIN.into());
        }
        if end > old_end {
            end = (end + spare).min(i128::from(i64::MAX) + 1);
        }
        if (start, end) != (old_start, old_end) {
            let mut counts = vec![0; (end - start) as usize];
            counts[(old_start - start) as usize..][..self.counts.len()]
                .copy_from_slice(&self.counts);
            (self.base, self.counts) = (start as i64, counts);
        }
        true
    }

    fn into_run(self) -> Run<i64> {
        if self.counts.is_empty() {
            return Run::new();
        }
        // Every slot is written and only used ones are kept: a branch here would be mispredicted.
        let mut run = vec![(0, 0); self.distinct() as usize + 1];
        let mut used = 0;
        for (offset, &count) in self.counts.iter().enumerate() {
            run[used] = (self.base + offset as i64, count.into());
            used += usize::from(count > 0);
        }
        run.truncate(used);
        run
    }
}

#[derive(Debug, Clone, Default)]
struct Sorter<K> {
    run: Run<K>,
    pending: Vec<K>,
}

impl<K: Copy + Ord> Sorter<K> {
    fn sort_pending(&mut self) {
        self.pending.sort_unstable();
        let groups = self.pending.chunk_by(|a, b| a == b);
        let distinct = groups.clone().count();
        // The larger run takes in the smaller, so it gets the room for that now.
        let room = if distinct > self.run.len() { self.run.len() } else { 0 };
        let mut run = Run::with_capacity(distinct + room);
        run.extend(groups.map(|group| (group[0], group.len() as u64)));
        self.pending.clear();
        self.pending.shrink_to(16 * MIN_PENDING);
        self.merge(run);
    }

    /// Merges in place, from the top down, so that memory does not double.
    fn merge(&mut self, mut other: Run<K>) {
        if other.len() > self.run.len() {
            std::mem::swap(&mut self.run, &mut other);
        }
        let run = &mut self.run;
        let (mut ours, mut theirs) = (run.len(), other.len());
        run.reserve_exact(theirs);
        run.extend_from_slice(&other);
        let mut out = run.len();
        while ours > 0 && theirs > 0 {
            let (a, b) = (run[ours - 1], other[theirs - 1]);
            let (from_ours, from_theirs) = (a.0 >= b.0, b.0 >= a.0);
            out -= 1;
            run[out] = (a.0.max(b.0), a.1 * u64::from(from_ours) + b.1 * u64::from(from_theirs));
            ours -= usize::from(from_ours);
            theirs -= usize::from(from_theirs);
        }
        run[out - theirs..out].copy_from_slice(&other[..theirs]);
        run.drain(ours..out - theirs);
    }

    fn shrink(&mut self) {
        self.run.shrink_to_fit();
        self.pending.shrink_to_fit();
    }

    /// Includes the room that the pending keys may take in the run.
    fn heap_size(&self) -> usize {
        (self.run.capacity() + self.pending.len()) * size_of::<(K, u64)>()
            + self.pending.capacity() * size_of::<K>()
    }
}

fn into_run<K: Copy + Ord>(mut entries: Vec<(K, u64)>) -> Run<K> {
    entries.sort_unstable_by_key(|entry| entry.0);
    add_up_repeats(&mut entries);
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_beyond_32_bits_do_not_overflow_the_window() {
        let mut counts = NumberCounts::default();
        counts.sink(None).take(&[7; MIN_PENDING], i128::from);
        counts.add_counted([(7, Window::MAX_ROWS - 3 * MIN_PENDING as u64)]);
        for _ in 0..4 {
            counts.sink(None).take(&[7; MIN_PENDING], i128::from);
        }
        let expected = Window::MAX_ROWS + 2 * MIN_PENDING as u64;
        assert_eq!(counts.entries().collect::<Vec<_>>(), [(7, expected)]);
    }

    #[test]
    fn a_window_at_the_end_of_the_range_does_not_wrap() {
        let mut counts = NumberCounts::default();
        let top: Vec<i64> = (0..MIN_PENDING as i64).map(|n| i64::MAX - n % 100).collect();
        counts.sink(None).take(&top, i128::from);
        counts.sink(None).take(&[i64::MIN], i128::from);
        let keys: Vec<i128> = counts.entries().map(|entry| entry.0).collect();
        assert_eq!((keys.len(), keys[0], keys[100]), (101, i64::MIN.into(), i64::MAX.into()));
    }
}
