//! The compression libraries, behind one call.

use std::io::Cursor;

use combwise_core::{Context, Result, bail};
use orc_rust::proto::PostScript;

const DEFAULT_BLOCK_BYTES: u64 = 256 << 10;
/// A chunk's header has 23 bits for its length.
const MAX_BLOCK_BYTES: u64 = 1 << 23;

#[derive(Debug, Clone, Copy)]
pub enum Codec {
    Zlib,
    Snappy,
    Lzo,
    Lz4,
    Zstd,
    Brotli,
}

#[derive(Clone, Copy, Default)]
pub struct Compression {
    pub codec: Option<Codec>,
    /// The most that a chunk holds once decompressed.
    pub block_bytes: usize,
}

impl Compression {
    pub fn of(postscript: &PostScript) -> Result<Self> {
        let codec = match postscript.compression.unwrap_or_default() {
            0 => return Ok(Self::default()),
            1 => Codec::Zlib,
            2 => Codec::Snappy,
            3 => Codec::Lzo,
            4 => Codec::Lz4,
            5 => Codec::Zstd,
            6 => Codec::Brotli,
            other => bail!("ORC compression kind {other} is not supported"),
        };
        let block_bytes = postscript.compression_block_size.unwrap_or(DEFAULT_BLOCK_BYTES);
        if !(1..=MAX_BLOCK_BYTES).contains(&block_bytes) {
            bail!("damaged: a compression block cannot have {block_bytes} bytes");
        }
        Ok(Self { codec: Some(codec), block_bytes: block_bytes as usize })
    }
}

/// The libraries' working state, which is worth keeping from chunk to chunk.
#[derive(Default)]
pub struct Decompressor {
    zlib: Option<libdeflater::Decompressor>,
    zstd: Option<zstd::bulk::Decompressor<'static>>,
}

impl Decompressor {
    /// Returns the length of the result. One that does not fit `output` is an error.
    pub fn run(&mut self, codec: Codec, input: &[u8], output: &mut [u8]) -> Result<usize> {
        let place = || format!("a damaged {codec:?} block");
        match codec {
            Codec::Zlib => {
                self.zlib.get_or_insert_default().deflate_decompress(input, output).context(place)
            }
            Codec::Snappy => snap::raw::Decoder::new().decompress(input, output).context(place),
            Codec::Lzo => lzokay::decompress::decompress(input, output).context(place),
            Codec::Lz4 => lz4_flex::block::decompress_into(input, output).context(place),
            Codec::Zstd => {
                self.zstd.get_or_insert_default().decompress_to_buffer(input, output).context(place)
            }
            Codec::Brotli => {
                let mut output = Cursor::new(output);
                brotli::BrotliDecompress(&mut &*input, &mut output).context(place)?;
                Ok(output.position() as usize)
            }
        }
    }
}
