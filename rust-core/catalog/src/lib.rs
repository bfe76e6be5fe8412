//! One graph with one change log. Hive's changes are appended to the log, and a publisher applies
//! them in order to a graph: Atlas, or the one that is embedded in the same file.

pub mod atlas;
pub mod change;
mod clock;
pub mod compare;
mod follow;
pub mod graph;
pub mod hive;
pub mod hook;
pub mod lineage;
pub mod metastore;
pub mod names;
mod publish;
pub mod reader_process;
pub mod redact;
pub mod settings;
mod store;

pub use publish::Publisher;
pub use store::{Catalog, Held, State, Status};
