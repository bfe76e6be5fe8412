//! Parquet, decoded by the `parquet` crate. One split is one row group.

mod convert;
mod limits;
mod schema;
mod skip;
mod source;
mod statistics;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use combwise_core::filter::Predicate;
use combwise_core::{Error, Field, Result, bail};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ParquetRecordBatchReaderBuilder, RowSelection,
};
use parquet::file::metadata::{
    ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
};

use crate::hive::Descriptor;
use crate::{Batch, BatchSink, DataFile, Extent, Selection, StoredFile};
use convert::Conventions;
use source::{Pages, read_footer};

const BATCH_ROWS: usize = 8192;
/// Long values get shorter batches, of about this many bytes.
const BATCH_BYTES: usize = 16 << 20;
/// A page up to this size is read even if the footer, which writers get wrong, says less.
const HARMLESS_PAGE_BYTES: i64 = 64 << 20;

struct ParquetFile {
    file: StoredFile,
    metadata: ArrowReaderMetadata,
    columns: Vec<Field>,
    conventions: Conventions,
}

pub fn open(file: &StoredFile) -> Result<Box<dyn DataFile>> {
    open_in_table(file, None)
}

/// With a descriptor, dates and instants are what its Hive shows for them.
pub fn open_in_table(file: &StoredFile, hive: Option<&Descriptor>) -> Result<Box<dyn DataFile>> {
    let options = ParquetMetaDataOptions::new()
        .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
    let footer = read_footer(file)?;
    let footer =
        guarded(|| ParquetMetaDataReader::decode_metadata_with_options(&footer, Some(&options)))?;
    let conventions = Conventions::of(footer.file_metadata(), hive)?;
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

    fn extent(&self, split: usize) -> Extent {
        let group = self.metadata.metadata().row_group(split);
        let start = group.columns().first().map_or(0, |chunk| chunk.data_page_offset());
        // A damaged offset must not leave the row group outside every range.
        let start = u64::try_from(start).ok().filter(|&start| start < self.file.size());
        Extent { start: start.unwrap_or(0), rows: group.num_rows().try_into().ok() }
    }

    fn select(&self, splits: &[usize], predicate: &Predicate) -> Result<Vec<Selection>> {
        self.select_rows(splits, predicate)
    }

    fn read_selected(
        &self,
        split: usize,
        selection: &Selection,
        columns: &[usize],
        sink: &mut BatchSink,
    ) -> Result<()> {
        let group = self.metadata.metadata().row_group(split);
        let Ok(all_rows) = usize::try_from(group.num_rows()) else {
            bail!("damaged Parquet: row group {split} has a negative number of rows");
        };
        let ranges = selection.ranges(all_rows);
        let expected_rows = ranges.iter().map(Range::len).sum();
        if columns.is_empty() {
            return sink(Batch { rows: expected_rows, columns: Vec::new() });
        }
        let row_bytes = group.total_byte_size() as usize / all_rows.max(1);
        let stated = group.columns().iter().map(|chunk| chunk.uncompressed_size()).max();
        let wanted = ProjectionMask::roots(self.metadata.parquet_schema(), columns.iter().copied());
        let chunks = source::chunks(group, &wanted);
        let source = Pages::open(&self.file, chunks, stated.unwrap_or(0).max(HARMLESS_PAGE_BYTES))?;
        let pages = source.clone();
        let mut reader = guarded(|| {
            let mut builder =
                ParquetRecordBatchReaderBuilder::new_with_metadata(source, self.metadata.clone());
            if *selection != Selection::All {
                let rows = RowSelection::from_consecutive_ranges(ranges.into_iter(), all_rows);
                builder = builder.with_row_selection(rows);
            }
            builder
                .with_row_groups(vec![split])
                .with_projection(wanted)
                .with_batch_size((BATCH_BYTES / row_bytes.max(1)).clamp(64, BATCH_ROWS))
                .build()
        })?;
        // The crate gives the columns in the file's order.
        let mut in_file_order = columns.to_vec();
        in_file_order.sort_unstable();
        let mut rows = 0;
        while let Some(batch) = pages.blame(guarded(|| reader.next().transpose()))? {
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
