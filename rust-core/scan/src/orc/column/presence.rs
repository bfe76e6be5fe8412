//! Which values are null.

use arrow_buffer::{BooleanBuffer, NullBuffer};
use combwise_core::Result;
use orc_rust::proto::stream::Kind as StreamKind;

use super::Source;
use crate::orc::runs::Bits;

/// A type's PRESENT stream. A stripe in which the type has no nulls need not have one.
pub struct Presence<'a>(Option<Bits<'a>>);

impl<'a> Presence<'a> {
    pub fn all() -> Self {
        Self(None)
    }

    pub fn of(source: Source<'a>, id: u32) -> Self {
        let exists = !source.layout.stream(id, StreamKind::Present).is_empty();
        Self(exists.then(|| Bits::new(source.stream(id, StreamKind::Present))))
    }

    /// How many of the next `slots` have a value.
    pub fn count(&mut self, slots: usize) -> Result<usize> {
        match &mut self.0 {
            Some(bits) => Ok(bits.peek(slots)?.count_set_bits()),
            None => Ok(slots),
        }
    }

    /// The nulls among the next `rows`, the parent's included.
    pub fn read(&mut self, rows: usize, parent: Option<&NullBuffer>) -> Result<Option<NullBuffer>> {
        let Some(bits) = &mut self.0 else {
            return Ok(parent.cloned());
        };
        let own = bits.take(rows - parent.map_or(0, NullBuffer::null_count))?;
        let nulls = NullBuffer::new(spread_bits(own, parent));
        Ok((nulls.null_count() > 0).then_some(nulls))
    }
}

/// Puts `bits` in the slots that are not null, and zeros in the others.
pub fn spread_bits(bits: BooleanBuffer, nulls: Option<&NullBuffer>) -> BooleanBuffer {
    let Some(nulls) = nulls else {
        return bits;
    };
    let source: Vec<u64> = bits.bit_chunks().iter_padded().chain([0, 0]).collect();
    let mut used = 0;
    let words = nulls.inner().bit_chunks().iter_padded().map(|valid| {
        let pair = u128::from(source[used / 64 + 1]) << 64 | u128::from(source[used / 64]);
        let word = (pair >> (used % 64)) as u64;
        used += valid.count_ones() as usize;
        deposit(word, valid).to_le()
    });
    BooleanBuffer::new(words.collect::<Vec<_>>().into(), 0, nulls.len())
}

/// Moves the low bits of `word`, in order, to the positions that are set in `mask`.
fn deposit(mut word: u64, mask: u64) -> u64 {
    let mut gaps = !mask;
    while gaps != 0 {
        let from_gap = u64::MAX << gaps.trailing_zeros();
        word = word & !from_gap | (word & from_gap) << 1;
        gaps &= gaps - 1;
    }
    word
}
