//! One stream's bytes, read and decompressed a chunk at a time.

use std::cell::RefCell;
use std::mem;
use std::ops::Range;

use combwise_core::{Error, Result, bail};

use super::codec::{Compression, Decompressor};
use crate::OpenFile;

/// How far a decoder may look from where an item starts. The longest run has 4,356 bytes, and
/// kernels load a little past what they use.
pub const LOOKAHEAD: usize = 4608;

const HEADER_BYTES: usize = 3;
/// How much of a stream without compression is read at once.
const PLAIN_CHUNK_BYTES: u64 = 128 << 10;
/// What a thread keeps between reads: enough for the streams of one column.
const SPARE_BUFFERS: usize = 8;
const MAX_SPARE_BUFFER_BYTES: usize = 1 << 20;

#[derive(Default)]
struct Workspace {
    decompressor: Decompressor,
    stored: Vec<u8>,
    block: Vec<u8>,
    spare_buffers: Vec<Vec<u8>>,
}

thread_local! {
    static WORKSPACE: RefCell<Workspace> = RefCell::default();
}

pub struct Stream<'a> {
    file: &'a OpenFile,
    compression: Compression,
    unread: Range<u64>,
    /// The start of `unread`, if it came with the chunk before.
    next_header: Option<[u8; HEADER_BYTES]>,
    /// Has at least [`LOOKAHEAD`] bytes of no meaning after `ready`.
    buffer: Vec<u8>,
    ready: Range<usize>,
    /// Its `bytes` are those that are still to be dropped.
    pub start: Position,
}

/// Where a row group starts in a stream.
#[derive(Clone, Copy, Default)]
pub struct Position {
    /// Of its chunk, from the start of the stream.
    pub offset: u64,
    /// How much comes before it in that chunk, then in the runs there, then in its byte.
    pub bytes: usize,
    pub values: usize,
    pub bits: usize,
}

/// The next bytes of a stream. An item that starts before `starts` is whole unless the stream is
/// damaged, and [`LOOKAHEAD`] bytes from its start can be read in any case.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub bytes: &'a [u8],
    pub starts: usize,
}

impl<'a> Window<'a> {
    #[inline(always)]
    pub fn at(self, start: usize) -> Result<&'a [u8; LOOKAHEAD]> {
        self.bytes[start..].first_chunk().ok_or_else(ends_early)
    }
}

impl<'a> Stream<'a> {
    pub fn new(file: &'a OpenFile, unread: Range<u64>, compression: Compression) -> Self {
        Self {
            file,
            compression,
            unread,
            next_header: None,
            buffer: Vec::new(),
            ready: 0..0,
            start: Position::default(),
        }
    }

    pub fn starting_at(mut self, start: Position) -> Self {
        self.unread.start = self.unread.start.saturating_add(start.offset).min(self.unread.end);
        self.start = start;
        self
    }

    /// Fails at the end of the stream. Follow it with [`Self::consume`].
    pub fn window(&mut self) -> Result<Window<'_>> {
        while self.ready.len() <= LOOKAHEAD && !self.unread.is_empty() {
            self.load_chunk()?;
        }
        let starts = self.ready.len() - if self.unread.is_empty() { 0 } else { LOOKAHEAD };
        if starts == 0 {
            return Err(ends_early());
        }
        Ok(Window { bytes: &self.buffer[self.ready.start..], starts })
    }

    pub fn consume(&mut self, bytes: usize) -> Result<()> {
        if bytes > self.ready.len() {
            return Err(ends_early());
        }
        self.ready.start += bytes;
        Ok(())
    }

    /// Hands over the next `count` items of `SIZE` bytes, in pieces.
    pub fn read_items<const SIZE: usize>(
        &mut self,
        mut count: usize,
        mut receive: impl FnMut(&[[u8; SIZE]]),
    ) -> Result<()> {
        while count > 0 {
            while self.ready.len() < SIZE {
                self.load_chunk()?;
            }
            let (items, _) = self.buffer[self.ready.clone()].as_chunks();
            let taken = count.min(items.len());
            receive(&items[..taken]);
            self.ready.start += taken * SIZE;
            count -= taken;
        }
        Ok(())
    }

    pub fn read_to_end(mut self, limit: usize) -> Result<Vec<u8>> {
        self.file.prefetch([self.unread.clone()])?;
        while !self.unread.is_empty() {
            self.load_chunk()?;
            if self.ready.len() > limit {
                bail!("damaged, or larger than the limit of {limit} bytes");
            }
        }
        Ok(self.buffer[self.ready.clone()].to_vec())
    }

    /// Appends the next chunk to the bytes that are ready.
    fn load_chunk(&mut self) -> Result<()> {
        self.decompress_chunk()?;
        let dropped = self.start.bytes.min(self.ready.len());
        self.start.bytes -= dropped;
        self.consume(dropped)
    }

    fn decompress_chunk(&mut self) -> Result<()> {
        if self.unread.is_empty() {
            return Err(ends_early());
        }
        WORKSPACE.with_borrow_mut(|workspace| {
            let Workspace { decompressor, stored, block, spare_buffers } = workspace;
            if self.buffer.is_empty() {
                self.buffer = spare_buffers.pop().unwrap_or_default();
            }
            if self.ready.start > 0 {
                self.buffer.copy_within(self.ready.clone(), 0);
                self.ready = 0..self.ready.len();
            }
            let Compression { codec, block_bytes } = self.compression;
            let (chunk, is_compressed) = self.read_stored_chunk(stored)?;
            let Some(codec) = codec.filter(|_| is_compressed) else {
                self.append(chunk);
                return Ok(());
            };
            if self.buffer.len() >= self.ready.end + block_bytes + LOOKAHEAD {
                self.ready.end += decompressor.run(codec, chunk, self.room(block_bytes))?;
            } else {
                // The chunk may be tiny, and a thousand columns must not take a block each.
                block.resize(block_bytes, 0);
                let length = decompressor.run(codec, chunk, block)?;
                self.append(&block[..length]);
            }
            Ok(())
        })
    }

    /// Returns the next chunk as it is stored, and whether it is compressed.
    fn read_stored_chunk<'b>(&mut self, stored: &'b mut Vec<u8>) -> Result<(&'b [u8], bool)> {
        let Range { start, end } = self.unread;
        if self.compression.codec.is_none() {
            self.unread.start = end.min(start + PLAIN_CHUNK_BYTES);
            self.file.read_range(start..self.unread.start, stored)?;
            return Ok((stored, false));
        }
        let body = start + HEADER_BYTES as u64;
        let [low, middle, high] = match self.next_header {
            Some(header) => header,
            None => {
                self.file.read_range(start..body, stored)?;
                [stored[0], stored[1], stored[2]]
            }
        };
        let length = u32::from_le_bytes([low, middle, high, 0]) >> 1;
        self.unread.start = body + u64::from(length);
        if self.unread.start > end {
            bail!("damaged: a compressed block is longer than its stream");
        }
        self.file.read_range(body..end.min(self.unread.start + HEADER_BYTES as u64), stored)?;
        let (chunk, next_header) = stored.split_at(length as usize);
        self.next_header = next_header.try_into().ok();
        Ok((chunk, low & 1 == 0))
    }

    fn append(&mut self, bytes: &[u8]) {
        self.room(bytes.len()).copy_from_slice(bytes);
        self.ready.end += bytes.len();
    }

    fn room(&mut self, bytes: usize) -> &mut [u8] {
        let end = self.ready.end + bytes;
        if self.buffer.len() < end + LOOKAHEAD {
            // The second share is for what a later chunk finds left over.
            self.buffer.resize(end + 2 * LOOKAHEAD, 0);
        }
        &mut self.buffer[self.ready.end..end]
    }
}

impl Drop for Stream<'_> {
    fn drop(&mut self) {
        WORKSPACE.with_borrow_mut(|Workspace { spare_buffers, .. }| {
            if (1..=MAX_SPARE_BUFFER_BYTES).contains(&self.buffer.len())
                && spare_buffers.len() < SPARE_BUFFERS
            {
                spare_buffers.push(mem::take(&mut self.buffer));
            }
        });
    }
}

#[cold]
fn ends_early() -> Error {
    Error::new("damaged: the data ends before the rows do")
}
