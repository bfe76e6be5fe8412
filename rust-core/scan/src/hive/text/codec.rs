//! Hadoop's compression of text, which a file's extension names.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use combwise_core::{Result, bail};

/// Hadoop's own blocks are 256 KiB.
const MAX_BLOCK_BYTES: usize = 64 << 20;
const EXTENSIONS: [&str; 8] =
    ["gz", "deflate", "bz2", "zst", "snappy", "lz4", "lzo", "lzo_deflate"];

pub(super) fn of(name: &str) -> Option<&'static str> {
    let (_, extension) = name.rsplit_once('.')?;
    EXTENSIONS.into_iter().find(|known| *known == extension)
}

pub(super) fn decompress(codec: &str, bytes: impl Read + 'static) -> Result<Box<dyn Read>> {
    let bytes = BufReader::with_capacity(256 << 10, bytes);
    let blocks = |bytes, expand| Blocks { bytes, expand, text: Cursor::default(), remaining: 0 };
    Ok(match codec {
        "gz" => Box::new(flate2::bufread::MultiGzDecoder::new(bytes)),
        "deflate" => Box::new(flate2::bufread::ZlibDecoder::new(bytes)),
        "bz2" => Box::new(bzip2::bufread::MultiBzDecoder::new(bytes)),
        "zst" => Box::new(zstd::Decoder::with_buffer(bytes)?),
        "snappy" => Box::new(blocks(bytes, |chunk, text| {
            snap::raw::Decoder::new().decompress(chunk, text).map_err(io::Error::other)
        })),
        "lz4" => Box::new(blocks(bytes, |chunk, text| {
            lz4_flex::block::decompress_into(chunk, text).map_err(io::Error::other)
        })),
        _ => bail!("text compressed as .{codec} is not supported; use cw_profile_table in Hive"),
    })
}

/// A block is its length when expanded, then chunks that each start with their own length.
struct Blocks<R> {
    bytes: R,
    expand: fn(&[u8], &mut [u8]) -> io::Result<usize>,
    text: Cursor<Vec<u8>>,
    /// What the block's other chunks expand to.
    remaining: usize,
}

impl<R: BufRead> Blocks<R> {
    fn length(&mut self) -> io::Result<usize> {
        let mut length = [0; 4];
        self.bytes.read_exact(&mut length)?;
        Some(u32::from_be_bytes(length) as usize)
            .filter(|&length| length <= MAX_BLOCK_BYTES)
            .ok_or_else(|| io::Error::other("a block is over 64 MiB, or not in Hadoop's format"))
    }
}

impl<R: BufRead> Read for Blocks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty() {
            if self.remaining == 0 {
                if self.bytes.fill_buf()?.is_empty() {
                    break;
                }
                self.remaining = self.length()?;
                continue;
            }
            let mut chunk = vec![0; self.length()?];
            self.bytes.read_exact(&mut chunk)?;
            let mut text = vec![0; self.remaining];
            let length = (self.expand)(&chunk, &mut text)?;
            text.truncate(length);
            self.remaining -= length;
            self.text = Cursor::new(text);
        }
        self.text.read(buffer)
    }
}
