//! Column summaries, and the profiles that are read from them. No I/O, no threads.

mod arrays;
pub mod buckets;
mod cells;
mod correlation;
mod error;
pub mod filter;
pub mod joins;
pub mod literal;
mod overlap;
mod profile;
pub mod similarity;
mod summary;
mod sync;
mod tally;
mod types;
mod uniform;
mod value;

pub use cells::Cells;
pub use correlation::{Comoments, Correlation};
pub use error::{Context, Error, Result};
pub use overlap::{Interval, Overlap, OverlapBounds, ValueSet, row_hashes, row_ids};
pub use profile::{Bin, Bounds, ColumnProfile, Match, Quantile, Spellings, ValueCount};
pub use summary::Summary;
pub use sync::lock;
pub use types::{
    Field, HiveType, MAX_DECIMAL_PRECISION, MAX_TYPE_DEPTH, field_names, find_name, match_names,
    select_columns,
};
pub use uniform::{Consumer, structure};
pub use value::NANOS_PER_SECOND;
