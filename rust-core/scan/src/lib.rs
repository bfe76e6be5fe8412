//! Reads tables: files and partitioned directories of ORC, Parquet, delimited text or JSON lines.

mod calendar;
mod data_file;
pub mod delimited;
mod directory;
mod format;
pub mod hive;
pub mod json;
mod options;
pub mod orc;
mod parquet;
mod selection;
mod spark;
mod storage;
mod table;
mod text;

use combwise_core::lock;

pub use data_file::{Batch, BatchSink, DataFile, Extent};
pub use directory::{DEFAULT_PARTITION, Source, Warehouse};
pub use format::Format;
pub use options::{DateOrder, TextOptions};
pub use selection::{Selection, Skipped};
pub use storage::{Entry, JobAccess, Location, OpenFile, Storage, StoredFile, Tree};
pub use table::{Split, Table};
