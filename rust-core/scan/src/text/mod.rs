//! What delimited text and JSON lines share.
//!
//! A file is read twice, in blocks of whole records. The first pass, a [survey](Body::survey),
//! finds the blocks and gathers [`Evidence`] of each column's type from every row. The second turns
//! blocks into arrays, each column by the [`Reading`] that its evidence led to.

mod arrays;
mod body;
mod evidence;
pub mod search;
mod sequence;
mod source;

use combwise_core::{Context, Result};
use rayon::prelude::*;

pub use arrays::Reading;
pub use body::{BLOCK_BYTES, Block, Body, Framing, Position, head, whole_lines};
pub use evidence::{Conventions, Evidence};
pub use source::{Source, first_bytes};

use crate::{StoredFile, TextOptions};

pub const MAX_COLUMNS: usize = 20_000;
/// Sparse rows are padded with nulls, so a block's size does not bound that of its arrays.
const MAX_BATCH_VALUES: usize = 1 << 21;
const FILES_AT_ONCE: usize = 64;

/// Where a value lies in a block's text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// Any other span of no bytes is null too, except for [`Self::EMPTY_STRING`].
    pub const NULL: Self = Self { start: 0, end: 0 };
    pub const EMPTY_STRING: Self = Self { start: u32::MAX, end: u32::MAX };

    /// Blocks are far shorter than 4 GiB.
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// The place of `part`, which is a slice of `text`.
    pub fn within(text: &[u8], part: &[u8]) -> Self {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        Self::new(start, start + part.len())
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    #[inline]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline]
    pub fn of(self, text: &[u8]) -> &[u8] {
        text.get(self.start as usize..self.end as usize).unwrap_or_default()
    }

    /// The `N` bytes from the span's start, whatever its length: a fixed size needs no loop.
    #[inline]
    fn window<const N: usize>(self, text: &[u8]) -> Option<&[u8; N]> {
        let start = self.start as usize;
        text.get(start..start + N)?.first_chunk()
    }
}

/// Surveys files in parallel and hands the results to `collect` in order. Only a few files' results
/// exist at a time, and an error names its file.
pub fn survey_files<T: Send>(
    files: &[StoredFile],
    options: &TextOptions,
    survey: impl Fn(&Source) -> Result<T> + Sync,
    mut collect: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    for files in files.chunks(FILES_AT_ONCE) {
        let survey_one = |file| Source::with(file, options.encoding.as_deref(), &survey);
        let results: Vec<_> = files.par_iter().map(survey_one).collect();
        for (file, result) in files.iter().zip(results) {
            result.and_then(&mut collect).context(|| file)?;
        }
    }
    Ok(())
}

pub fn rows_per_batch(columns: usize) -> usize {
    (MAX_BATCH_VALUES / columns.max(1)).max(1)
}

/// A value for a message: quoted, escaped and short.
pub fn excerpt(value: &[u8]) -> String {
    let text = String::from_utf8_lossy(value);
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
