//! Lets the `parquet` crate read through our storage, which checks each range first.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use combwise_core::{Error, Result};
use parquet::arrow::ProjectionMask;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};

use super::{guarded, limits};
use crate::{OpenFile, StoredFile};

const USUAL_HEADER_BYTES: usize = 1024;

pub(super) fn read_footer(file: &StoredFile) -> Result<Vec<u8>> {
    let (open, end) = (file.open()?, file.size().saturating_sub(8));
    let mut bytes = Vec::new();
    open.read_range(end..file.size(), &mut bytes)?;
    let length = guarded(|| match bytes.split_first_chunk() {
        Some((&length, b"PAR1")) => Ok(u64::from(u32::from_le_bytes(length))),
        Some((_, b"PARE")) => Err("it is encrypted"),
        _ => Err("it does not end as Parquet does"),
    })?;
    open.read_range(end.wrapping_sub(length)..end, &mut bytes)?;
    guarded(|| limits::check_footer(&bytes))?;
    Ok(bytes)
}

#[derive(Clone)]
pub(super) struct Pages {
    file: Arc<OpenFile>,
    size: u64,
    /// The column chunks that will be read, in order.
    chunks: Arc<[Range<u64>]>,
    /// Why the file could not be read.
    failure: Arc<OnceLock<Error>>,
    position: u64,
    max_page_bytes: i64,
}

impl Pages {
    pub fn open(
        file: &StoredFile,
        mut chunks: Vec<Range<u64>>,
        max_page_bytes: i64,
    ) -> Result<Self> {
        let open = file.open()?;
        chunks.sort_unstable_by_key(|chunk| chunk.end);
        open.prefetch(chunks.iter().cloned())?;
        Ok(Self {
            file: open.into(),
            size: file.size(),
            chunks: chunks.into(),
            failure: Arc::default(),
            position: 0,
            max_page_bytes,
        })
    }

    /// A server that fails says nothing about the file, so its error is not passed off as damage.
    pub fn blame<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| self.failure.get().cloned().unwrap_or(error))
    }
}

/// Where a row group keeps these columns. The offsets of a damaged file may be anything.
pub(super) fn chunks(group: &RowGroupMetaData, columns: &ProjectionMask) -> Vec<Range<u64>> {
    let wanted =
        group.columns().iter().enumerate().filter(|&(leaf, _)| columns.leaf_included(leaf));
    let range = |(_, chunk): (_, &ColumnChunkMetaData)| {
        let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()) as u64;
        start..start.saturating_add(chunk.compressed_size() as u64)
    };
    wanted.map(range).collect()
}

impl Length for Pages {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for Pages {
    type T = BufReader<Self>;

    /// The crate calls this for each page's header.
    fn get_read(&self, position: u64) -> Result<Self::T, ParquetError> {
        let mut reader =
            BufReader::with_capacity(USUAL_HEADER_BYTES, Self { position, ..self.clone() });
        limits::check_page(reader.fill_buf()?, self.max_page_bytes).map_err(general)?;
        Ok(reader)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        let mut bytes = Vec::new();
        self.file
            .read_range(start..start.saturating_add(length as u64), &mut bytes)
            .map_err(|cause| general(self.failure.get_or_init(|| cause).clone()))?;
        Ok(bytes.into())
    }
}

impl Read for Pages {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // Looking past the chunk would cost a remote file another request.
        let chunk =
            self.chunks.get(self.chunks.partition_point(|chunk| chunk.end <= self.position));
        let end = chunk.map_or(self.size, |chunk| chunk.end.min(self.size));
        let length = end.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        buffer[..length].copy_from_slice(&self.get_bytes(self.position, length)?);
        self.position += length as u64;
        Ok(length)
    }
}

fn general(cause: Error) -> ParquetError {
    ParquetError::General(cause.to_string())
}
