//! What every file format provides.

use arrow_array::ArrayRef;
use combwise_core::{Field, Result};

/// Some rows of the requested columns, in the Arrow forms that [`combwise_core::HiveType`] lists.
#[derive(Debug)]
pub struct Batch {
    pub rows: usize,
    pub columns: Vec<ArrayRef>,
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

    /// Hands the rows of one split to `sink`, in order. `columns` are distinct positions in
    /// [`Self::columns`], in the order wanted; with none, the batches only count rows.
    fn read(&self, split: usize, columns: &[usize], sink: &mut BatchSink) -> Result<()>;

    /// What a person should know about how the file was understood, such as a skipped title.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}
