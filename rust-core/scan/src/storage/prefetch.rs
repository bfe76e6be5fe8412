//! Fetches the ranges that a reader has announced: small ones together, large ones a little ahead.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use combwise_core::Result;

use super::remote::Object;
use super::transfer::Transfer;

/// What the ranges of one announcement may hold, unless they are so many that pieces get too small.
const BUDGET_BYTES: u64 = 64 << 20;
const MIN_PIECE_BYTES: u64 = 128 << 10;
const MAX_PIECE_BYTES: u64 = 4 << 20;
/// The piece being read, and those after it.
const PIECES_AT_ONCE: u64 = 3;
/// Fewer unwanted bytes than this cost less than another request.
const MAX_GAP_BYTES: u64 = 64 << 10;
/// Up to this size one request is quicker than several side by side.
const MAX_JOINED_BYTES: u64 = 1 << 20;

pub(super) struct Prefetch {
    object: Arc<dyn Object>,
    /// By their starts.
    runs: BTreeMap<u64, Run>,
}

/// Bytes that are read from first to last, unless they are a single piece.
struct Run {
    range: Range<u64>,
    piece_bytes: u64,
    pieces: BTreeMap<u64, Transfer>,
}

impl Prefetch {
    pub fn new(object: Arc<dyn Object>) -> Self {
        Self { object, runs: BTreeMap::new() }
    }

    pub fn announce(&mut self, mut ranges: Vec<Range<u64>>) -> Result<()> {
        ranges.retain(|range| self.run_at(range.start).is_none_or(|run| run.range.end < range.end));
        ranges.sort_unstable_by_key(|range| range.start);
        let piece_bytes = piece_bytes(&ranges);
        let mut joined = Vec::<Range<u64>>::new();
        for range in ranges {
            match joined.last_mut() {
                Some(last) if range.end <= last.end => {}
                Some(last)
                    if range.start <= last.end + MAX_GAP_BYTES
                        && range.end - last.start <= piece_bytes.min(MAX_JOINED_BYTES) =>
                {
                    last.end = range.end;
                }
                Some(&mut Range { end, .. }) => joined.push(range.start.max(end)..range.end),
                None => joined.push(range),
            }
        }
        for range in joined {
            let mut run = Run { range: range.clone(), piece_bytes, pieces: BTreeMap::new() };
            run.move_to(0, &self.object)?;
            self.runs.insert(range.start, run);
        }
        Ok(())
    }

    /// Appends `range` to `buffer`, and returns the rest of it that was not announced.
    pub fn copy(&mut self, mut range: Range<u64>, buffer: &mut Vec<u8>) -> Result<Range<u64>> {
        let object = self.object.clone();
        while let Some(run) = self.run_at(range.start).filter(|_| !range.is_empty()) {
            let number = (range.start - run.range.start) / run.piece_bytes;
            let end = run.piece(number).end.min(range.end);
            run.move_to(number, &object)?;
            if let Some(piece) = run.pieces.get_mut(&number) {
                piece.copy(range.start..end, buffer)?;
            }
            range.start = end;
        }
        Ok(range)
    }

    fn run_at(&mut self, offset: u64) -> Option<&mut Run> {
        let (_, run) = self.runs.range_mut(..=offset).next_back()?;
        run.range.contains(&offset).then_some(run)
    }
}

/// The largest size with which the ranges keep to the budget.
fn piece_bytes(ranges: &[Range<u64>]) -> u64 {
    let held = |piece: u64| -> u64 {
        ranges.iter().map(|range| (range.end - range.start).min(piece * (PIECES_AT_ONCE + 1))).sum()
    };
    let mut piece = MAX_PIECE_BYTES;
    while piece > MIN_PIECE_BYTES && held(piece) > BUDGET_BYTES {
        piece /= 2;
    }
    piece
}

impl Run {
    fn piece(&self, number: u64) -> Range<u64> {
        let start = self.range.start + number * self.piece_bytes;
        start..self.range.end.min(start + self.piece_bytes)
    }

    /// Keeps the piece before `first`, since a reader may step back over a page's header.
    fn move_to(&mut self, first: u64, object: &Arc<dyn Object>) -> Result<()> {
        self.pieces.retain(|&number, _| number + 1 >= first && number <= first + PIECES_AT_ONCE);
        for number in first..first + PIECES_AT_ONCE {
            let range = self.piece(number);
            if !range.is_empty() && !self.pieces.contains_key(&number) {
                self.pieces.insert(number, Transfer::start(object, range)?);
            }
        }
        Ok(())
    }
}
