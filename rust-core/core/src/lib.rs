//! Column summaries, and the profiles that are read from them. No I/O, no threads.

mod error;
pub mod literal;
mod types;

pub use error::{Context, Error, Result};
pub use types::{
    Field, HiveType, MAX_DECIMAL_PRECISION, MAX_TYPE_DEPTH, field_names, find_name, match_names,
};
