//! A file's lines as Hadoop's `TextInputFormat` finds them, without Hive's header and footer.

use std::io::Read;
use std::ops::Range;

use combwise_core::{Context, Result, bail};

use super::codec;
use crate::hive::Descriptor;
use crate::text::BLOCK_BYTES;
use crate::{OpenFile, StoredFile};

pub(crate) const SPLIT_BYTES: u64 = 4 << 20;
const MAX_LINE_BYTES: usize = 64 << 20;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
const HEADER: &str = "skip.header.line.count";
const FOOTER: &str = "skip.footer.line.count";

pub(super) struct Lines {
    file: StoredFile,
    codec: Option<&'static str>,
    is_divisible: bool,
    header: usize,
    footer: usize,
}

/// Whether a reader can start in the middle of the file, and stop there.
pub(crate) fn is_divisible(descriptor: &Descriptor, name: &str) -> bool {
    codec::of(name).is_none() && count(descriptor, FOOTER) == Ok(0)
}

fn count(descriptor: &Descriptor, key: &str) -> Result<usize> {
    descriptor.property(key).map_or(Ok(0), str::parse).context(|| key)
}

impl Lines {
    pub fn new(file: &StoredFile, descriptor: &Descriptor) -> Result<Self> {
        if descriptor.property("textinputformat.record.delimiter").is_some_and(|end| end != "\n") {
            bail!("textinputformat.record.delimiter is set; use cw_profile_table in Hive");
        }
        let name = file.location().file_name().unwrap_or_default();
        Ok(Self {
            file: file.clone(),
            codec: codec::of(&name),
            is_divisible: is_divisible(descriptor, &name),
            header: count(descriptor, HEADER)?,
            footer: count(descriptor, FOOTER)?,
        })
    }

    pub fn splits(&self) -> usize {
        if self.is_divisible { self.file.size().div_ceil(SPLIT_BYTES) as usize } else { 1 }
    }

    /// Shows a split's lines to `visit`, some at a time. As in Hadoop, a split leaves its first
    /// line to the split before, and takes the one that starts at its end.
    pub fn read(&self, split: usize, mut visit: impl FnMut(&[&[u8]]) -> Result<()>) -> Result<()> {
        let start = split as u64 * SPLIT_BYTES;
        let is_last = split + 1 == self.splits();
        let mut allowance = if is_last { usize::MAX } else { SPLIT_BYTES as usize };
        let file = self.file.open()?;
        let mut input = match self.codec {
            Some(codec) => Input::Compressed(codec::decompress(codec, file.into_stream())?),
            None => Input::Plain(file, start..self.file.size()),
        };
        let mut to_skip = if split == 0 { self.header } else { 1 };
        let (mut text, mut is_at_start) = (Vec::new(), split == 0);
        loop {
            let wanted = BLOCK_BYTES.max(text.len());
            let at_end = input.append(wanted, &mut text)? < wanted;
            let (mut lines, mut used) = whole_lines(&text, at_end, allowance);
            let is_done = at_end || used > allowance;
            if let Some(first) = lines.first_mut().filter(|_| is_at_start) {
                *first = first.strip_prefix(BYTE_ORDER_MARK).unwrap_or(first);
            }
            let skipped = to_skip.min(lines.len());
            to_skip -= skipped;
            // The last lines wait for the next round, since they may be the footer.
            let (ready, held) =
                lines.split_at(lines.len().saturating_sub(self.footer).max(skipped));
            if let Some(first) = held.first() {
                used = first.as_ptr().addr() - text.as_ptr().addr();
            }
            visit(&ready[skipped..])?;
            if is_done && split == 0 && !is_last && to_skip > 0 {
                bail!("the header is longer than {} MiB", SPLIT_BYTES >> 20);
            } else if is_done {
                return Ok(());
            }
            is_at_start &= used == 0;
            allowance -= used;
            text.drain(..used);
            if text.len() >= MAX_LINE_BYTES {
                bail!("a line or the footer is longer than {} MiB", MAX_LINE_BYTES >> 20);
            }
        }
    }
}

/// The lines that start by `last_start`, and their length with their ends: `\n`, `\r` or both.
fn whole_lines(text: &[u8], at_end: bool, last_start: usize) -> (Vec<&[u8]>, usize) {
    let (mut lines, mut start) = (Vec::new(), 0);
    for end in memchr::memchr2_iter(b'\n', b'\r', text) {
        let may_continue = text[end] == b'\r' && end + 1 == text.len() && !at_end;
        if start > last_start || may_continue {
            return (lines, start);
        }
        if end >= start {
            lines.push(&text[start..end]);
            start = end + 1 + usize::from(text[end..].starts_with(b"\r\n"));
        }
    }
    if at_end && start < text.len() && start <= last_start {
        lines.push(&text[start..]);
        start = text.len();
    }
    (lines, start)
}

enum Input {
    Plain(OpenFile, Range<u64>),
    Compressed(Box<dyn Read>),
}

impl Input {
    /// Adds fewer bytes than are wanted only at the end.
    fn append(&mut self, wanted: usize, text: &mut Vec<u8>) -> Result<usize> {
        match self {
            Self::Compressed(stream) => {
                stream.take(wanted as u64).read_to_end(text).context(|| "cannot be decompressed")
            }
            Self::Plain(file, rest) => {
                let (end, mut bytes) = (rest.end.min(rest.start + wanted as u64), Vec::new());
                file.read_range(rest.start..end, &mut bytes)?;
                rest.start = end;
                text.extend_from_slice(&bytes);
                Ok(bytes.len())
            }
        }
    }
}
