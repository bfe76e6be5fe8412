//! Hive's buckets: which one holds a key, and which ones a filter needs.

mod hash;

use std::collections::BTreeSet;

pub use hash::BucketHash;

use crate::Field;
use crate::filter::{Predicate, Scalar};

/// With more combinations of keys than this, every bucket is read.
const MAX_COMBINATIONS: usize = 10_000;

/// How Hive spread the rows of a partition over its files.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bucketing {
    /// The keys, as positions in the table's columns.
    pub columns: Vec<usize>,
    pub count: u32,
    pub version: BucketHash,
}

impl Bucketing {
    /// The buckets in which a match belongs, or `None` for all. `columns` are the table's.
    pub fn matching(&self, predicate: &Predicate, columns: &[Field]) -> Option<BTreeSet<u32>> {
        let choices = self.columns.iter().map(|&at| predicate.possible_values(at));
        let choices: Vec<Vec<Option<Scalar>>> = choices.collect::<Option<_>>()?;
        let combinations = choices.iter().try_fold(1_usize, |n, of| n.checked_mul(of.len()))?;
        if choices.is_empty() || combinations > MAX_COMBINATIONS {
            return None;
        }
        let bucket = |mut combination: usize| {
            let keys = self.columns.iter().zip(&choices).map(|(&at, values)| {
                let value = values[combination % values.len()].as_ref();
                combination /= values.len();
                (&columns[at].hive_type, value)
            });
            self.version.bucket(keys, self.count)
        };
        (0..combinations).map(bucket).collect()
    }

    /// The bucket of a file that is named as Hive names them: `000003_0`, `000003_0_copy_1` or
    /// `bucket_00003`.
    pub fn of_file(&self, name: &str) -> Option<u32> {
        let (digits, _) = match name.strip_prefix("bucket_") {
            Some(rest) => rest.split_once('_').unwrap_or((rest, "")),
            None => name.split_once('_').filter(|(digits, _)| digits.len() == 6)?,
        };
        digits.parse().ok().filter(|&bucket| bucket < self.count)
    }
}
