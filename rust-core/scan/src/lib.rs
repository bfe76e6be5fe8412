//! Reads tables: files and partitioned directories of ORC, Parquet, delimited text or JSON lines.

mod calendar;
mod data_file;
pub mod delimited;
pub mod json;
mod options;
pub mod orc;
mod storage;
mod text;

pub use data_file::{Batch, BatchSink, DataFile};
pub use options::{DateOrder, TextOptions};
pub use storage::{OpenFile, StoredFile};
