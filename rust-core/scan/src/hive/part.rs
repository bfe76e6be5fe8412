//! The part of a file that belongs to a piece and to its snapshot.

use std::ops::Range;

use arrow_array::BooleanArray;
use arrow_select::filter::FilterBuilder;
use combwise_core::{Error, Field, Result};

use super::acid::{EVENT_COLUMNS, Kept};
use crate::{Batch, BatchSink, DataFile};

pub(super) struct Part {
    pub file: Box<dyn DataFile>,
    /// Whether [`EVENT_COLUMNS`] come first in the file. They are not shown.
    pub holds_events: bool,
    pub splits: Vec<usize>,
    /// For each of `splits`, or empty if every row is kept.
    pub kept: Vec<Kept>,
}

impl Part {
    pub fn new(file: Box<dyn DataFile>, holds_events: bool, range: &Range<u64>) -> Self {
        let splits = (0..file.splits()).filter(|&at| range.contains(&file.extent(at).start));
        Self { splits: splits.collect(), file, holds_events, kept: Vec::new() }
    }

    fn hidden(&self) -> usize {
        if self.holds_events { EVENT_COLUMNS.len() } else { 0 }
    }
}

impl DataFile for Part {
    fn columns(&self) -> &[Field] {
        &self.file.columns()[self.hidden()..]
    }

    fn splits(&self) -> usize {
        self.splits.len()
    }

    fn read(&self, split: usize, columns: &[usize], sink: &mut BatchSink) -> Result<()> {
        let columns: Vec<usize> = columns.iter().map(|at| at + self.hidden()).collect();
        let Some(Some(kept)) = self.kept.get(split) else {
            return self.file.read(self.splits[split], &columns, sink);
        };
        let mut done = 0;
        self.file.read(self.splits[split], &columns, &mut |batch| {
            let kept = BooleanArray::new(kept.slice(done, batch.rows), None);
            done += batch.rows;
            match kept.true_count() {
                0 => Ok(()),
                rows if rows == batch.rows => sink(batch),
                rows => {
                    let filter = FilterBuilder::new(&kept).optimize().build();
                    let arrays = batch.columns.iter().map(|array| filter.filter(array));
                    let columns = arrays.collect::<Result<_, _>>().map_err(Error::new)?;
                    sink(Batch { rows, columns })
                }
            }
        })
    }

    fn notes(&self) -> Vec<String> {
        self.file.notes()
    }
}
