//! The rows that a bucket's delete deltas remove.

use std::collections::HashMap;

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_schema::DataType;
use combwise_core::filter::Filter;
use combwise_core::{Context, Error, Result, bail};

use super::{RowId, ValidIds};
use crate::hive::files::FileRef;
use crate::{DataFile, Storage, StoredFile, orc};

const BLOCK_ROWS: i64 = 256;
/// They take about 230 MiB.
const MAX_BLOCKS: usize = 3_500_000;

/// Blocks that are less than an ORC row group apart share a test.
const MAX_GAP_BLOCKS: u64 = 40;
const MAX_TESTS: usize = 100;

type Bits = [u64; BLOCK_ROWS as usize / 64];

/// One bit for each row, in blocks of consecutive ids.
#[derive(Default)]
pub(super) struct Deletes {
    blocks: HashMap<RowId, Bits>,
}

impl Deletes {
    pub fn read(storage: &Storage, files: &[FileRef], valid: &ValidIds) -> Result<Self> {
        let mut deletes = Self::default();
        for file in files {
            deletes.add(&file.stored(storage)?, valid).context(|| &file.location)?;
        }
        Ok(deletes)
    }

    fn add(&mut self, file: &StoredFile, valid: &ValidIds) -> Result<()> {
        let events = orc::open(file)?;
        if events.splits() > 0 && !orc::is_events(events.columns()) {
            bail!("this file is in a delete delta, but holds no events");
        }
        (0..events.splits()).try_for_each(|split| {
            each_event(&*events, split, |id, write_id| {
                if valid.contains(write_id) {
                    let (block, word, bit) = place(id);
                    self.blocks.entry(block).or_default()[word] |= bit;
                }
                if self.blocks.len() > MAX_BLOCKS {
                    bail!(
                        "one bucket's deletes touch more than {MAX_BLOCKS} blocks of {BLOCK_ROWS} \
                         rows; run a major compaction"
                    );
                }
                Ok(())
            })
        })
    }

    /// Whether any of `count` consecutive rows may be deleted.
    pub fn may_touch(&self, first: RowId, count: i64) -> bool {
        let mut blocks = first.row / BLOCK_ROWS..=(first.row + count) / BLOCK_ROWS;
        blocks.any(|row| self.blocks.contains_key(&RowId { row, ..first }))
    }

    /// A condition on events that holds for every deleted row, unless it would be long.
    pub fn as_filter(&self) -> Option<Filter> {
        let mut blocks: Vec<_> =
            self.blocks.keys().map(|id| (id.write_id, id.bucket, id.row)).collect();
        blocks.sort_unstable();
        let runs =
            blocks.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1) && b.2.abs_diff(a.2) <= MAX_GAP_BLOCKS);
        let test = |run: &[(i64, i64, i64)]| {
            let ((write_id, bucket, first), (.., last)) = (run[0], run[run.len() - 1]);
            let (first, last) = (first * BLOCK_ROWS, last * BLOCK_ROWS + (BLOCK_ROWS - 1));
            format!(
                "(originalTransaction = {write_id} AND `bucket` = {bucket} \
                 AND rowId BETWEEN {first} AND {last})"
            )
        };
        let tests: Vec<String> = runs.take(MAX_TESTS + 1).map(test).collect();
        (tests.len() <= MAX_TESTS).then(|| tests.join(" OR ").parse().ok())?
    }

    /// Tells whether a row is deleted, quickly if rows are asked for in order.
    pub fn lookup(&self) -> impl FnMut(RowId) -> bool {
        let mut last = None;
        move |id| {
            let (block, word, bit) = place(id);
            let (_, bits) = last
                .filter(|&(known, _)| known == block)
                .unwrap_or_else(|| *last.insert((block, self.blocks.get(&block))));
            bits.is_some_and(|bits| bits[word] & bit != 0)
        }
    }
}

fn place(id: RowId) -> (RowId, usize, u64) {
    let within = id.row.rem_euclid(BLOCK_ROWS) as usize;
    (RowId { row: id.row.div_euclid(BLOCK_ROWS), ..id }, within / 64, 1 << (within % 64))
}

/// Shows `visit` the row that each event is about, and the write that it belongs to.
pub(super) fn each_event(
    events: &dyn DataFile,
    split: usize,
    mut visit: impl FnMut(RowId, i64) -> Result<()>,
) -> Result<()> {
    events.read(split, &[1, 2, 3, 4], &mut |batch| {
        let widen =
            |array: &ArrayRef| arrow_cast::cast(array, &DataType::Int64).map_err(Error::new);
        let arrays = batch.columns.iter().map(widen).collect::<Result<Vec<_>>>()?;
        let [write_ids, buckets, rows, writes] =
            [0, 1, 2, 3].map(|at| &arrays[at].as_primitive::<Int64Type>().values()[..]);
        (0..batch.rows).try_for_each(|at| {
            visit(RowId { write_id: write_ids[at], bucket: buckets[at], row: rows[at] }, writes[at])
        })
    })
}
