//! Splits of a file that can only be decoded from its start.
//!
//! Threads take splits in about their order, so they can share one decoder: each decodes its split
//! while the others parse theirs. Any other order is slower, but gives the same blocks.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;

use combwise_core::Result;

use super::source::Stream;
use super::{Block, Position, Source};

/// How much is kept for threads that were overtaken.
const MAX_WAITING_BYTES: u64 = 64 << 20;
const MAX_DECODERS: usize = 16;

#[derive(Default)]
pub struct Sequence {
    /// By the number of their next block. One that reaches the end is closed.
    decoders: BTreeMap<usize, Stream>,
    waiting: BTreeMap<usize, Vec<u8>>,
}

impl Sequence {
    /// The `wanted` ones of the blocks that `bounds` mark.
    pub fn blocks(
        &mut self,
        source: &Source,
        bounds: &[Position],
        wanted: Range<usize>,
    ) -> Result<Vec<Block>> {
        let block =
            |number| Ok(Block { text: self.text(source, bounds, number)?, start: bounds[number] });
        wanted.map(block).collect()
    }

    fn text(&mut self, source: &Source, bounds: &[Position], wanted: usize) -> Result<Vec<u8>> {
        if let Some(text) = self.waiting.remove(&wanted) {
            return Ok(text);
        }
        let nearest = self.decoders.range(..=wanted).next_back().map(|(&next, _)| next);
        let (next, mut stream) = match nearest.and_then(|next| self.decoders.remove_entry(&next)) {
            Some(decoder) => decoder,
            None => (0, source.stream_from(bounds[0].offset)?),
        };
        let mut decode = |number: usize| -> Result<Vec<u8>> {
            let mut text = vec![0; (bounds[number + 1].offset - bounds[number].offset) as usize];
            stream.read_exact(&mut text)?;
            Ok(text)
        };
        for passed in next..wanted {
            self.waiting.insert(passed, decode(passed)?);
            while self.waiting.values().map(|text| text.len() as u64).sum::<u64>()
                > MAX_WAITING_BYTES
            {
                self.waiting.pop_first();
            }
        }
        let text = decode(wanted)?;
        if wanted + 2 < bounds.len() && self.decoders.len() < MAX_DECODERS {
            self.decoders.insert(wanted + 1, stream);
        }
        Ok(text)
    }
}
