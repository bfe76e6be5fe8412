//! The rows that a filter leaves to be read, and the account of the others.

use std::ops::{AddAssign, Range};

use serde::{Deserialize, Serialize};

/// The rows of a split that may match a filter.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Selection {
    All,
    Nothing,
    Rows {
        /// Rising and apart, counted from the split's first row.
        ranges: Vec<Range<usize>>,
        /// The rows of the whole split.
        total: usize,
        /// How many ORC row groups or Parquet pages are left out.
        skipped_parts: usize,
    },
}

impl Selection {
    /// `parts` are all the rows of a split in order, each with whether it may match.
    pub(crate) fn of_parts(parts: impl IntoIterator<Item = (Range<usize>, bool)>) -> Self {
        let (mut ranges, mut total, mut skipped_parts) = (Vec::<Range<usize>>::new(), 0, 0);
        for (part, may_match) in parts {
            total = part.end;
            match ranges.last_mut() {
                _ if !may_match => skipped_parts += 1,
                Some(last) if last.end == part.start => last.end = part.end,
                _ => ranges.push(part),
            }
        }
        match () {
            () if skipped_parts == 0 => Self::All,
            () if ranges.is_empty() => Self::Nothing,
            () => Self::Rows { ranges, total, skipped_parts },
        }
    }

    /// The selected ranges, in a split of `rows` rows.
    pub fn ranges(&self, rows: usize) -> Vec<Range<usize>> {
        match self {
            Self::All => std::iter::once(0..rows).collect(),
            Self::Nothing => Vec::new(),
            Self::Rows { ranges, .. } => ranges.clone(),
        }
    }

    pub fn is_nothing(&self) -> bool {
        *self == Self::Nothing
    }

    pub(crate) fn skipped_parts(&self) -> u64 {
        if let Self::Rows { skipped_parts, .. } = self { *skipped_parts as u64 } else { 0 }
    }

    pub(crate) fn skipped_share(&self) -> f64 {
        match self {
            Self::All => 0.0,
            Self::Nothing => 1.0,
            Self::Rows { ranges, total, .. } => {
                1.0 - ranges.iter().map(Range::len).sum::<usize>() as f64 / *total as f64
            }
        }
    }
}

/// What a filter spared. Nothing counts twice: the stripes of a skipped file are not in `stripes`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub partitions: u64,
    pub files: u64,
    pub stripes: u64,
    pub row_groups: u64,
    pub pages: u64,
    /// Within a file, in proportion to the rows. Partitions that were never listed add nothing.
    pub bytes: u64,
}

impl AddAssign for Skipped {
    fn add_assign(&mut self, other: Self) {
        self.partitions += other.partitions;
        self.files += other.files;
        self.stripes += other.stripes;
        self.row_groups += other.row_groups;
        self.pages += other.pages;
        self.bytes += other.bytes;
    }
}
