//! A file's records, cut into blocks that can be parsed apart from each other.

use std::io::Read;
use std::sync::Mutex;

use combwise_core::{Error, Result, bail};
use memchr::{memchr_iter, memrchr2};
use rayon::prelude::*;

use super::Source;
use super::sequence::Sequence;
use super::source::Stream;
use crate::lock;

/// A block and the positions of its values fit a core's own cache.
pub const BLOCK_BYTES: usize = 256 << 10;
const BLOCKS_PER_SPLIT: usize = 4;
const MAX_RECORD_BYTES: usize = 64 << 20;
const HEAD_BYTES: usize = 32 << 10;
const HEAD_LINES: usize = 32;
const MAX_HEAD_BYTES: usize = 8 << 20;

/// A place in the decoded text.
#[derive(Debug, Clone, Copy)]
pub struct Position {
    pub offset: u64,
    pub line: u64,
}

impl Default for Position {
    fn default() -> Self {
        Self { offset: 0, line: 1 }
    }
}

impl Position {
    pub fn after(self, text: &[u8]) -> Self {
        let lines = match memchr_iter(b'\n', text).count() {
            0 => memchr_iter(b'\r', text).count(),
            lines => lines,
        };
        Self { offset: self.offset + text.len() as u64, line: self.line + lines as u64 }
    }
}

/// Whole records, in UTF-8.
#[derive(Debug, Default)]
pub struct Block {
    pub text: Vec<u8>,
    pub start: Position,
}

impl Block {
    pub fn line_at(&self, offset: usize) -> u64 {
        self.start.after(&self.text[..offset]).line
    }

    pub fn error_at(&self, offset: usize, problem: impl std::fmt::Display) -> Error {
        Error::new(format_args!("line {}: {problem}", self.line_at(offset)))
    }
}

/// Where a format's records end.
pub trait Framing: Sync {
    /// How many bytes of `block` are whole records. Unless `at_end`, more text follows.
    fn whole_records(&self, block: &Block, at_end: bool) -> Result<usize>;

    /// What may be wrong when a record has no end in sight.
    fn endless_record_hint(&self) -> &'static str {
        ""
    }
}

pub fn whole_lines(text: &[u8]) -> usize {
    memrchr2(b'\n', b'\r', text).map_or(0, |end| end + 1)
}

/// The first lines of a file.
pub fn head(source: &Source) -> Result<Block> {
    struct SomeLines;
    impl Framing for SomeLines {
        fn whole_records(&self, Block { text, .. }: &Block, at_end: bool) -> Result<usize> {
            let lines = text.split(|byte| matches!(byte, b'\n' | b'\r'));
            let mut filled = lines.filter(|line| !line.trim_ascii().is_empty());
            Ok(match at_end {
                true => text.len(),
                false if text.len() < MAX_HEAD_BYTES && filled.nth(HEAD_LINES).is_none() => 0,
                false => whole_lines(text),
            })
        }
    }
    let mut cutter = Cutter::new(source, Position::default(), HEAD_BYTES)?;
    let mut block = Block::default();
    cutter.next(&SomeLines, &mut block)?;
    Ok(block)
}

/// The blocks of a surveyed file.
pub struct Body {
    source: Source,
    /// The start of each block, then the end of the last.
    bounds: Vec<Position>,
    sequence: Mutex<Sequence>,
}

impl Body {
    /// Shows each block from `start` on to `visit`, in parallel, with its thread's scratch space.
    ///
    /// Only a reader that has seen all that precedes a line break knows whether it ends a record,
    /// so the threads take turns to cut a block. That is quick beside visiting it.
    pub fn survey<S: Default>(
        source: &Source,
        start: Position,
        block_bytes: usize,
        framing: &dyn Framing,
        visit: impl Fn(&mut S, &mut Block) -> Result<()> + Sync,
    ) -> Result<Self> {
        let cutter = Mutex::new(Cutter::new(source, start, block_bytes)?);
        let work = |_| {
            let (mut scratch, mut block) = (S::default(), Block::default());
            loop {
                let next = lock(&cutter).next(framing, &mut block);
                let visited = match next {
                    Ok(false) => return None,
                    Ok(true) => visit(&mut scratch, &mut block),
                    Err(error) => Err(error),
                };
                if let Err(error) = visited {
                    lock(&cutter).finished = true;
                    return Some((block.start.offset, error));
                }
            }
        };
        let useful_workers = (source.file.size() / HEAD_BYTES as u64) as usize + 1;
        let workers = (0..rayon::current_num_threads().min(useful_workers)).into_par_iter();
        match workers.filter_map(work).min_by_key(|(offset, _)| *offset) {
            Some((_, first_error)) => Err(first_error),
            None => {
                let bounds = std::mem::take(&mut lock(&cutter).bounds);
                Ok(Self { source: source.clone(), bounds, sequence: Mutex::default() })
            }
        }
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn splits(&self) -> usize {
        (self.bounds.len() - 1).div_ceil(BLOCKS_PER_SPLIT)
    }

    /// Shows the blocks of a split to `visit`, in order.
    pub fn read(
        &self,
        split: usize,
        mut visit: impl FnMut(&mut Block) -> Result<()>,
    ) -> Result<()> {
        let Self { source, bounds, sequence } = self;
        let numbers =
            split * BLOCKS_PER_SPLIT..((split + 1) * BLOCKS_PER_SPLIT).min(bounds.len() - 1);
        if !source.is_seekable() {
            let mut blocks = lock(sequence).blocks(source, bounds, numbers)?;
            return blocks.iter_mut().try_for_each(visit);
        }
        let (file, mut block) = (source.file.open()?, Block::default());
        let in_file = |bound: usize| source.mark_bytes + bounds[bound].offset;
        file.prefetch(std::iter::once(in_file(numbers.start)..in_file(numbers.end)))?;
        for number in numbers {
            file.read_range(in_file(number)..in_file(number + 1), &mut block.text)?;
            block.start = bounds[number];
            visit(&mut block)?;
        }
        Ok(())
    }
}

/// Cuts a stream into blocks.
struct Cutter<'a> {
    source: &'a Source,
    stream: Stream,
    block_bytes: usize,
    /// The start of a record that the last block did not hold in full.
    carried: Vec<u8>,
    bounds: Vec<Position>,
    finished: bool,
}

impl<'a> Cutter<'a> {
    fn new(source: &'a Source, start: Position, block_bytes: usize) -> Result<Self> {
        let (stream, bounds) = (source.stream_from(start.offset)?, vec![start]);
        Ok(Self { source, stream, block_bytes, carried: Vec::new(), bounds, finished: false })
    }

    /// Fills `block`, unless there are no more. An error is the last thing that it gives.
    fn next(&mut self, framing: &dyn Framing, block: &mut Block) -> Result<bool> {
        if std::mem::replace(&mut self.finished, true) {
            return Ok(false);
        }
        block.start = self.bounds[self.bounds.len() - 1];
        block.text.clear();
        block.text.append(&mut self.carried);
        let at_end = loop {
            let wanted = self.block_bytes.max(block.text.len());
            block.text.reserve(wanted.min(self.source.file.size() as usize));
            let read = self.stream.by_ref().take(wanted as u64).read_to_end(&mut block.text)?;
            let at_end = read < wanted;
            if let Err(error) = simdutf8::compat::from_utf8(&block.text)
                && (at_end || error.error_len().is_some())
            {
                return Err(block.error_at(error.valid_up_to(), self.source.malformed()));
            }
            let whole = framing.whole_records(block, at_end)?;
            if whole > 0 || at_end {
                self.carried.extend(block.text.drain(whole..));
                break at_end;
            }
            if block.text.len() >= MAX_RECORD_BYTES {
                let (line, limit) = (block.start.line, MAX_RECORD_BYTES >> 20);
                let hint = framing.endless_record_hint();
                bail!("line {line}: a record is longer than {limit} MiB{hint}");
            }
        };
        self.finished = at_end;
        if !block.text.is_empty() {
            self.bounds.push(block.start.after(&block.text));
        }
        Ok(!block.text.is_empty())
    }
}
