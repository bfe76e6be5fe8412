//! What every file format provides.

use arrow_array::{ArrayRef, BooleanArray};
use arrow_buffer::BooleanBuffer;
use arrow_select::filter::FilterBuilder;
use combwise_core::filter::Predicate;
use combwise_core::{Error, Field, Result};

use crate::Selection;

/// Some rows of the requested columns, in the Arrow forms that [`combwise_core::HiveType`] lists.
#[derive(Debug)]
pub struct Batch {
    pub rows: usize,
    pub columns: Vec<ArrayRef>,
}

impl Batch {
    /// Hands the rows that are set in `kept` to `sink`, if there are any.
    pub(crate) fn send_kept(self, kept: BooleanBuffer, sink: &mut BatchSink) -> Result<()> {
        match kept.count_set_bits() {
            0 => Ok(()),
            rows if rows == self.rows => sink(self),
            rows => {
                let filter = FilterBuilder::new(&BooleanArray::new(kept, None)).optimize().build();
                let arrays = self.columns.iter().map(|array| filter.filter(array));
                sink(Self { rows, columns: arrays.collect::<Result<_, _>>().map_err(Error::new)? })
            }
        }
    }
}

pub type BatchSink<'a> = dyn FnMut(Batch) -> Result<()> + 'a;

/// Where a split is in its file.
#[derive(Debug, Clone, Copy, Default)]
pub struct Extent {
    /// The offset of its first byte.
    pub start: u64,
    /// If they are known without reading it.
    pub rows: Option<usize>,
}

/// An opened file. The table puts the file's name before any error that these methods return.
pub trait DataFile: Send + Sync {
    fn columns(&self) -> &[Field];

    /// How many parts can be read independently: stripes, row groups or runs of lines.
    fn splits(&self) -> usize;

    /// A file that does not say has all its splits at its start, so it is never divided.
    fn extent(&self, _split: usize) -> Extent {
        Extent::default()
    }

    /// For each of `splits`, the rows that the file's statistics do not rule out. The predicate's
    /// positions are in [`Self::columns`], and its types may be wider than theirs.
    fn select(&self, splits: &[usize], _predicate: &Predicate) -> Result<Vec<Selection>> {
        Ok(vec![Selection::All; splits.len()])
    }

    /// Hands exactly the rows that [`Self::select`] gave to `sink`, in order, so that the caller
    /// knows the number of each. `columns` are distinct positions in [`Self::columns`], in the order
    /// wanted; with none, the batches only count rows.
    fn read_selected(
        &self,
        split: usize,
        selection: &Selection,
        columns: &[usize],
        sink: &mut BatchSink,
    ) -> Result<()>;

    /// All rows of a split.
    fn read(&self, split: usize, columns: &[usize], sink: &mut BatchSink) -> Result<()> {
        self.read_selected(split, &Selection::All, columns, sink)
    }

    /// What a person should know about how the file was understood, such as a skipped title.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}
