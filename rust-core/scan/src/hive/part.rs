//! The part of a file that belongs to a piece and to its snapshot.

use std::ops::Range;

use arrow_buffer::BooleanBufferBuilder;
use combwise_core::filter::{Column, Predicate};
use combwise_core::{Field, Result};

use super::acid::{EVENT_COLUMNS, Kept};
use crate::{BatchSink, DataFile, Selection};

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

    fn select(&self, splits: &[usize], predicate: &Predicate) -> Result<Vec<Selection>> {
        let splits: Vec<usize> = splits.iter().map(|&at| self.splits[at]).collect();
        let place = |column: &Column| {
            Some(Column { position: column.position + self.hidden(), ..column.clone() })
        };
        self.file.select(&splits, &predicate.moved(&place))
    }

    fn read_selected(
        &self,
        split: usize,
        selection: &Selection,
        columns: &[usize],
        sink: &mut BatchSink,
    ) -> Result<()> {
        let columns: Vec<usize> = columns.iter().map(|at| at + self.hidden()).collect();
        let Some(Some(kept)) = self.kept.get(split) else {
            return self.file.read_selected(self.splits[split], selection, &columns, sink);
        };
        let mut selected = BooleanBufferBuilder::new(0);
        for range in selection.ranges(kept.len()) {
            selected.append_buffer(&kept.slice(range.start, range.len()));
        }
        let (kept, mut done) = (selected.finish(), 0);
        self.file.read_selected(self.splits[split], selection, &columns, &mut |batch| {
            let kept = kept.slice(done, batch.rows);
            done += batch.rows;
            batch.send_kept(kept, sink)
        })
    }

    fn notes(&self) -> Vec<String> {
        self.file.notes()
    }
}
