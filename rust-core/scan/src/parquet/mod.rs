//! Parquet, decoded by the `parquet` crate. One split is one row group.

mod convert;
mod schema;

use std::io::{self, BufReader, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use bytes::Bytes;
use combwise_core::{Error, Field, Result, bail};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::errors::ParquetError;
use parquet::file::metadata::{
    ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
};
use parquet::file::reader::{ChunkReader, Length};

use crate::{Batch, BatchSink, DataFile, OpenFile, StoredFile};
use convert::Conventions;

const BATCH_ROWS: usize = 8192;
/// Long values get shorter batches, of about this many bytes.
const BATCH_BYTES: usize = 16 << 20;

struct ParquetFile {
    file: StoredFile,
    metadata: ArrowReaderMetadata,
    columns: Vec<Field>,
    conventions: Conventions,
}

pub fn open(file: &StoredFile) -> Result<Box<dyn DataFile>> {
    let options = ParquetMetaDataOptions::new()
        .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
    let source = Source::open(file)?;
    let footer = guarded(|| {
        ParquetMetaDataReader::new().with_metadata_options(Some(options)).parse_and_finish(&source)
    })?;
    let conventions = Conventions::of(footer.file_metadata())?;
    let (columns, metadata) = guarded(|| schema::plan(footer))?;
    Ok(Box::new(ParquetFile { file: file.clone(), metadata, columns, conventions }))
}

impl DataFile for ParquetFile {
    fn columns(&self) -> &[Field] {
        &self.columns
    }

    fn splits(&self) -> usize {
        self.metadata.metadata().num_row_groups()
    }

    fn read(&self, split: usize, columns: &[usize], sink: &mut BatchSink) -> Result<()> {
        let group = self.metadata.metadata().row_group(split);
        let Ok(expected_rows) = usize::try_from(group.num_rows()) else {
            bail!("damaged Parquet: row group {split} has a negative number of rows");
        };
        if columns.is_empty() {
            return sink(Batch { rows: expected_rows, columns: Vec::new() });
        }
        let row_bytes = group.total_byte_size() as usize / expected_rows.max(1);
        let source = Source::open(&self.file)?;
        let mut reader = guarded(|| {
            ParquetRecordBatchReaderBuilder::new_with_metadata(source, self.metadata.clone())
                .with_row_groups(vec![split])
                .with_projection(ProjectionMask::roots(
                    self.metadata.parquet_schema(),
                    columns.iter().copied(),
                ))
                .with_batch_size((BATCH_BYTES / row_bytes.max(1)).clamp(64, BATCH_ROWS))
                .build()
        })?;
        // The crate gives the columns in the file's order.
        let mut in_file_order = columns.to_vec();
        in_file_order.sort_unstable();
        let mut rows = 0;
        while let Some(batch) = guarded(|| reader.next().transpose())? {
            let convert = |&column: &usize| {
                let array = batch.column(in_file_order.partition_point(|&other| other < column));
                self.conventions.convert(array, &self.columns[column].hive_type)
            };
            rows += batch.num_rows();
            sink(Batch {
                rows: batch.num_rows(),
                columns: columns.iter().map(convert).collect::<Result<_>>()?,
            })?;
        }
        if rows != expected_rows {
            bail!(
                "damaged Parquet: row group {split} should have {expected_rows} rows, but has {rows}"
            );
        }
        Ok(())
    }
}

/// The crate panics on some damaged files, so a panic is one more way to report damage.
fn guarded<T, E: std::fmt::Display>(work: impl FnOnce() -> Result<T, E>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(cause)) => bail!("truncated, damaged or unsupported Parquet: {cause}"),
        Err(_) => Err(Error::new("damaged Parquet: its contents contradict its metadata")),
    }
}

/// Lets the crate read through our storage, which checks each range against the file's size.
#[derive(Clone)]
struct Source {
    file: std::sync::Arc<OpenFile>,
    size: u64,
    position: u64,
}

impl Source {
    fn open(file: &StoredFile) -> Result<Self> {
        Ok(Self { file: file.open()?.into(), size: file.size(), position: 0 })
    }
}

impl Length for Source {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for Source {
    type T = BufReader<Self>;

    fn get_read(&self, position: u64) -> Result<Self::T, ParquetError> {
        const USUAL_HEADER_BYTES: usize = 1024;
        Ok(BufReader::with_capacity(USUAL_HEADER_BYTES, Self { position, ..self.clone() }))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        let mut bytes = Vec::new();
        let read = self.file.read_range(start..start.saturating_add(length as u64), &mut bytes);
        read.map(|()| bytes.into()).map_err(|cause| ParquetError::General(cause.to_string()))
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.size.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        buffer[..length].copy_from_slice(&self.get_bytes(self.position, length)?);
        self.position += length as u64;
        Ok(length)
    }
}
