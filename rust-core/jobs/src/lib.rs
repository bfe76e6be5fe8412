//! Each job once, for the command line and for the native library alike.
//!
//! Jobs run on the current rayon pool, so the caller chooses the number of threads.

mod budget;
mod correlate;
mod findings;
mod joins;
mod profile;
mod rows;
mod saved;
mod searched;
pub mod spread;
mod sql;
mod summarize;
mod unions;
pub mod words;

use combwise_core::{Result, lock};

pub use correlate::ColumnCorrelation;
pub use findings::{Finding, Severity};
pub use joins::{Header, Join, JoinOptions, Joins, Side, joins};
pub use profile::{ColumnError, ColumnKinds, ProfileOptions, TableProfile, profile};
pub use rows::{RowFormat, write_rows};
pub use saved::SavedSummary;
pub use searched::Searched;
pub use unions::{Union, unions};

/// Hears how a job is getting on. `()` ignores it.
pub trait Progress: Sync {
    /// A step of `total` units begins.
    fn start(&self, _step: &str, _total: u64) {}

    fn advance(&self, _units: u64) {}

    /// Fails once no one waits for the result. It is asked before each split.
    fn check_wanted(&self) -> Result<()> {
        Ok(())
    }
}

impl Progress for () {}
