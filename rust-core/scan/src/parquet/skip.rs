//! Finds the row groups and pages in which a filter cannot match.

use std::ops::Range;

use combwise_core::Result;
use combwise_core::filter::{Column, Evidence, Predicate, Scalar, Statistics};
use parquet::bloom_filter::Sbbf;
use parquet::file::metadata::{
    PageIndexPolicy, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData,
};
use parquet::file::page_index::column_index::ColumnIndexMetaData;

use super::source::{Pages, read_footer};
use super::statistics::Leaf;
use super::{ParquetFile, guarded};
use crate::Selection;

impl ParquetFile {
    pub(super) fn select_rows(
        &self,
        groups: &[usize],
        predicate: &Predicate,
    ) -> Result<Vec<Selection>> {
        // An opened file keeps no statistics, since they are most of its footer.
        let bytes = read_footer(&self.file)?;
        let Ok(footer) = guarded(|| ParquetMetaDataReader::decode_metadata(&bytes)) else {
            return Ok(vec![Selection::All; groups.len()]);
        };
        let mut leaves: Vec<Leaf> = (predicate.columns().into_iter())
            .filter_map(|column| Leaf::find(column, self, footer.file_metadata()))
            .collect();
        leaves.sort_unstable_by_key(|leaf| leaf.number);
        leaves.dedup_by_key(|leaf| leaf.number);
        let source = Pages::open(&self.file, Vec::new(), 0)?;
        let may_match = |&at: &usize| {
            let group = footer.row_groups().get(at).map(|group| RowGroup {
                group,
                leaves: &leaves,
                source: &source,
            });
            group.is_none_or(|group| predicate.may_match(&group))
        };
        let wanted: Vec<bool> = groups.iter().map(may_match).collect();
        let left = groups.iter().zip(&wanted).filter(|(_, wanted)| **wanted);
        let left = left.filter_map(|(&at, _)| footer.row_groups().get(at).cloned()).collect();
        let left = ParquetMetaData::new(footer.file_metadata().clone(), left);
        let indexed = Some(left)
            .filter(|_| !leaves.is_empty())
            .and_then(|left| with_page_indexes(left, &source));
        let mut pages = (0..).map(|at| select_pages(indexed.as_ref()?, at, &leaves, predicate));
        let select = |wanted| match wanted {
            true => pages.next().flatten().unwrap_or(Selection::All),
            false => Selection::Nothing,
        };
        Ok(wanted.into_iter().map(select).collect())
    }
}

struct RowGroup<'a> {
    group: &'a RowGroupMetaData,
    leaves: &'a [Leaf<'a>],
    source: &'a Pages,
}

impl Evidence for RowGroup<'_> {
    fn statistics(&self, column: &Column) -> Option<Statistics> {
        let leaf = self.leaves.iter().find(|leaf| leaf.column == column)?;
        let own = self.group.column(leaf.number).statistics()?;
        let bounds = [own.min_bytes_opt(), own.max_bytes_opt()];
        let nulls = own.null_count_opt().and_then(|nulls| nulls.try_into().ok());
        Some(leaf.statistics(bounds, own.is_min_max_deprecated(), nulls, self.group.num_rows()))
    }

    fn may_hold(&self, column: &Column, values: &[Scalar]) -> bool {
        let look_up = || {
            let leaf = self.leaves.iter().find(|leaf| leaf.column == column)?;
            let stored: Vec<_> =
                values.iter().map(|value| leaf.as_stored(value)).collect::<Option<_>>()?;
            let chunk = self.group.column(leaf.number);
            let bloom = guarded(|| Sbbf::read_from_column_chunk(chunk, self.source)).ok()??;
            (bloom.num_blocks() > 0).then(|| stored.iter().any(|bytes| bloom.check(&bytes[..])))
        };
        look_up().unwrap_or(true)
    }
}

fn with_page_indexes(footer: ParquetMetaData, source: &Pages) -> Option<ParquetMetaData> {
    let mut reader = ParquetMetaDataReader::new_with_metadata(footer)
        .with_page_index_policy(PageIndexPolicy::Optional);
    guarded(|| reader.read_page_indexes(source).and_then(|()| reader.finish())).ok()
}

/// One column's pages in a row group.
struct PageIndex<'a> {
    leaf: &'a Leaf<'a>,
    index: &'a ColumnIndexMetaData,
    /// The first row of each, then the number of rows.
    bounds: Vec<i64>,
}

fn select_pages(
    footer: &ParquetMetaData,
    group: usize,
    leaves: &[Leaf],
    predicate: &Predicate,
) -> Option<Selection> {
    let (indexes, offsets) =
        (footer.column_index()?.get(group)?, footer.offset_index()?.get(group)?);
    let rows = footer.row_group(group).num_rows();
    let columns = leaves.iter().filter_map(|leaf| {
        let (index, pages) =
            (indexes.get(leaf.number)?, offsets.get(leaf.number)?.page_locations());
        let bounds: Vec<i64> =
            pages.iter().map(|page| page.first_row_index).chain([rows]).collect();
        let is_sound = !matches!(index, ColumnIndexMetaData::NONE)
            && index.num_pages() == pages.len() as u64
            && index.null_counts().is_none_or(|counts| counts.len() == pages.len())
            && bounds[0] == 0
            && bounds.is_sorted();
        is_sound.then_some(PageIndex { leaf, index, bounds })
    });
    let columns: Vec<PageIndex> = columns.collect();
    let mut cuts: Vec<i64> =
        columns.iter().flat_map(|column| column.bounds.iter().copied()).collect();
    cuts.sort_unstable();
    cuts.dedup();
    let part = |ends: &[i64]| -> (Range<usize>, bool) {
        (
            ends[0] as usize..ends[1] as usize,
            predicate.may_match(&PagesAt { row: ends[0], columns: &columns }),
        )
    };
    guarded(|| Result::<_>::Ok(Selection::of_parts(cuts.windows(2).map(part)))).ok()
}

/// The page of each column that holds a row.
struct PagesAt<'a> {
    row: i64,
    columns: &'a [PageIndex<'a>],
}

impl Evidence for PagesAt<'_> {
    fn statistics(&self, column: &Column) -> Option<Statistics> {
        let PageIndex { leaf, index, bounds } =
            self.columns.iter().find(|own| own.leaf.column == column)?;
        let page = bounds.partition_point(|&first| first <= self.row) - 1;
        macro_rules! plain {
            ($index:expr, $bytes:expr) => {
                [$index.min_value(page), $index.max_value(page)].map(|bound| bound.map($bytes))
            };
        }
        let stored = match index {
            ColumnIndexMetaData::BOOLEAN(own) => plain!(own, |&bound| vec![u8::from(bound)]),
            ColumnIndexMetaData::INT32(own) => plain!(own, |bound| bound.to_le_bytes().to_vec()),
            ColumnIndexMetaData::INT64(own) => plain!(own, |bound| bound.to_le_bytes().to_vec()),
            ColumnIndexMetaData::FLOAT(own) => plain!(own, |bound| bound.to_le_bytes().to_vec()),
            ColumnIndexMetaData::DOUBLE(own) => plain!(own, |bound| bound.to_le_bytes().to_vec()),
            ColumnIndexMetaData::BYTE_ARRAY(own)
            | ColumnIndexMetaData::FIXED_LEN_BYTE_ARRAY(own) => plain!(own, <[u8]>::to_vec),
            _ => return None,
        };
        let rows = bounds[page + 1] - bounds[page];
        Some(leaf.statistics(
            stored.each_ref().map(Option::as_deref),
            false,
            index.null_count(page),
            rows,
        ))
    }
}
