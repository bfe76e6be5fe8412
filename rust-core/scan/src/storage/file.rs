//! A file's bytes, wherever it is.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use combwise_core::{Result, bail};

use super::{Location, Storage};

/// A file of a table. It holds no descriptor, so a table can have any number of them.
#[derive(Debug, Clone)]
pub struct StoredFile {
    location: Location,
    size: u64,
}

impl StoredFile {
    pub(super) fn new(location: Location, size: u64) -> Self {
        Self { location, size }
    }

    /// A local file.
    pub fn at(path: &Path) -> Result<Self> {
        let storage = Storage::default();
        storage.file_of(&storage.entry(&path.into())?)
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn open(&self) -> Result<OpenFile> {
        Ok(OpenFile { file: File::open(super::local(&self.location)?)?, size: self.size })
    }
}

impl Display for StoredFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location.fmt(f)
    }
}

pub struct OpenFile {
    file: File,
    size: u64,
}

impl OpenFile {
    /// Replaces the content of `buffer` by the bytes of `range`, which is checked against the
    /// file's size before anything is allocated.
    pub fn read_range(&self, range: Range<u64>, buffer: &mut Vec<u8>) -> Result<()> {
        let Range { start, end } = range;
        if start > end || end > self.size {
            bail!("truncated or damaged: bytes {start} to {end} are wanted, of {}", self.size);
        }
        buffer.resize((end - start) as usize, 0);
        Ok(self.file.read_exact_at(buffer, start)?)
    }

    /// The whole file, from its start.
    pub fn into_stream(self) -> impl Read + Send {
        self.file.take(self.size)
    }
}
