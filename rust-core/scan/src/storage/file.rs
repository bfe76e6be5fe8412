//! A file's bytes, wherever it is.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use combwise_core::{Context, Result, bail};
use rayon::prelude::*;

use super::location::Address;
use super::remote_file::{END_BYTES, RemoteFile, RemoteReader};
use super::{Location, Storage, overlapped};

/// A file of a table. It holds no descriptor, so a table can have any number of them.
#[derive(Clone)]
pub struct StoredFile(Arc<Shared>);

struct Shared {
    storage: Storage,
    location: Location,
    size: u64,
    remote: OnceLock<Result<Arc<RemoteFile>>>,
}

impl StoredFile {
    pub(super) fn new(storage: Storage, location: Location, size: u64) -> Self {
        Self(Arc::new(Shared { storage, location, size, remote: OnceLock::new() }))
    }

    /// A local file.
    pub fn at(path: &Path) -> Result<Self> {
        let storage = Storage::default();
        storage.file_of(&storage.entry(&path.into())?)
    }

    pub fn location(&self) -> &Location {
        &self.0.location
    }

    pub fn size(&self) -> u64 {
        self.0.size
    }

    pub fn open(&self) -> Result<OpenFile> {
        let reader = match self.location() {
            Location::Local(path) => Reader::Local(File::open(path)?),
            Location::Remote(address) => Reader::Remote(RemoteReader::new(self.remote(address)?)),
        };
        Ok(OpenFile { reader, size: self.size() })
    }

    /// Reads the metadata of many files side by side, and names the file in an error.
    pub(crate) fn open_each<T: Send>(
        files: &[Self],
        open: fn(&Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let all = || files.par_iter().map(|file| open(file).context(|| file)).collect();
        overlapped(files.first().map(Self::location), all)
    }

    fn remote(&self, address: &Address) -> Result<Arc<RemoteFile>> {
        let Shared { storage, size, remote, .. } = &*self.0;
        let connect = || {
            let object = storage.server(address)?.object(address, *size)?;
            Ok(Arc::new(RemoteFile::new(object.into(), *size)))
        };
        remote.get_or_init(connect).clone()
    }
}

impl Display for StoredFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location().fmt(f)
    }
}

impl fmt::Debug for StoredFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} ({} bytes)", self.size())
    }
}

pub struct OpenFile {
    reader: Reader,
    size: u64,
}

enum Reader {
    Local(File),
    Remote(RemoteReader),
}

impl OpenFile {
    #[cfg(test)]
    pub(super) fn remote(file: RemoteFile, size: u64) -> Self {
        Self { reader: Reader::Remote(RemoteReader::new(file.into())), size }
    }

    /// Says which ranges will be read, each from its start to its end, so that a remote file can
    /// fetch them side by side. Without this, each [`Self::read_range`] is a request of its own.
    pub fn prefetch(&self, ranges: impl IntoIterator<Item = Range<u64>>) -> Result<()> {
        let is_sound = |range: &Range<u64>| !range.is_empty() && range.end <= self.size;
        match &self.reader {
            Reader::Local(_) => Ok(()),
            Reader::Remote(remote) => remote.announce(ranges.into_iter().filter(is_sound)),
        }
    }

    /// Replaces the content of `buffer` by the bytes of `range`, which is checked against the
    /// file's size before anything is allocated.
    pub fn read_range(&self, range: Range<u64>, buffer: &mut Vec<u8>) -> Result<()> {
        let Range { start, end } = range;
        if start > end || end > self.size {
            bail!("truncated or damaged: bytes {start} to {end} are wanted, of {}", self.size);
        }
        match &self.reader {
            Reader::Local(file) => {
                buffer.resize((end - start) as usize, 0);
                Ok(file.read_exact_at(buffer, start)?)
            }
            Reader::Remote(remote) => remote.read(range, buffer),
        }
    }

    /// The whole file, from its start.
    pub fn into_stream(self) -> impl Read + Send {
        Stream { file: self, position: 0, buffer: Vec::new() }
    }
}

struct Stream {
    file: OpenFile,
    position: u64,
    buffer: Vec<u8>,
}

impl Read for Stream {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let Self { file, position, buffer } = self;
        let mut end = file.size.min(*position + into.len() as u64);
        let length = match &file.reader {
            Reader::Local(local) => {
                local.read_at(&mut into[..(end - *position) as usize], *position)?
            }
            Reader::Remote(_) => {
                // Many streams only look at the head, so the rest waits until that is used up.
                if *position < END_BYTES {
                    end = end.min(END_BYTES);
                } else if *position == END_BYTES {
                    file.prefetch(std::iter::once(END_BYTES..file.size))
                        .map_err(io::Error::other)?;
                }
                file.read_range(*position..end, buffer).map_err(io::Error::other)?;
                into[..buffer.len()].copy_from_slice(buffer);
                buffer.len()
            }
        };
        *position += length as u64;
        Ok(length)
    }
}
