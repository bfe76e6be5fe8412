//! Reads tables: files and partitioned directories of ORC, Parquet, delimited text or JSON lines.

mod data_file;
mod options;
mod storage;

pub use data_file::{Batch, BatchSink, DataFile};
pub use options::{DateOrder, TextOptions};
pub use storage::{OpenFile, StoredFile};
