//! Where a file's bytes come from.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use combwise_core::{Context, Result, bail};

/// A file of a table. It holds no descriptor, so a table can have any number of them.
#[derive(Debug, Clone)]
pub struct StoredFile {
    path: PathBuf,
    size: u64,
}

impl StoredFile {
    pub fn at(path: &Path) -> Result<Self> {
        let metadata = path.metadata().context(|| path.display())?;
        if !metadata.is_file() {
            bail!("{}: not a regular file; save the data to a file first", path.display());
        }
        Ok(Self { path: path.to_owned(), size: metadata.len() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn open(&self) -> Result<OpenFile> {
        Ok(OpenFile { file: File::open(&self.path)?, size: self.size })
    }
}

impl Display for StoredFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(f)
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
