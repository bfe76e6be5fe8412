//! Jobs whose reading is spread over the tasks of Spark or Tez. `docs/scale.md` has the method.
//!
//! The driver finds each [`Origin`] and divides it into [`Task`]s. Those and the [`Work`] travel as
//! JSON. A task gives rows, or summaries that the host groups by number and merges.

mod joins;
mod options;
mod plan;
mod stream;
mod task;

pub use joins::{Cluster, joins};
pub use options::Options;
pub use plan::{Origin, Plan, Sizing};
pub use stream::Stream;
pub use task::{Rows, Task, Work};
