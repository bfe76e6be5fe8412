//! The files in a directory that Hive takes for data.

use combwise_core::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::{Entry, Location, Storage, StoredFile};

const MAX_DEPTH: usize = 32;

/// A file as it travels in a piece.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct FileRef {
    pub location: String,
    /// How much of it may be read.
    pub size: u64,
}

impl FileRef {
    pub fn of(file: &StoredFile) -> Self {
        Self { location: file.location().to_string(), size: file.size() }
    }

    pub fn name(&self) -> &str {
        self.location.rsplit('/').next().unwrap_or_default()
    }

    pub fn stored(&self, storage: &Storage) -> Result<StoredFile> {
        Ok(storage.file(Location::parse(&self.location)?, self.size))
    }
}

/// Staging directories and markers such as `_SUCCESS` are not.
pub(super) fn is_visible(entry: &Entry) -> bool {
    !entry.name().starts_with(['.', '_'])
}

/// What is in a partition's directory. Like Hive, this takes one that is missing for empty.
pub(super) fn children(storage: &Storage, location: &Location) -> Result<Vec<Entry>> {
    storage.list(location).or_else(|error| match storage.find(location)? {
        None => Ok(Vec::new()),
        Some(file) if !file.is_directory => Ok(vec![file]),
        Some(_) => Err(error),
    })
}

/// The visible files that hold anything, among `entries` and at any depth below, in order of path.
pub(super) fn files_under(storage: &Storage, entries: Vec<Entry>) -> Result<Vec<FileRef>> {
    let mut files = Vec::new();
    let mut waiting: Vec<_> = entries.into_iter().map(|entry| (entry, 0)).collect();
    while let Some((entry, depth)) = waiting.pop() {
        if depth > MAX_DEPTH {
            bail!("{}: directories nest more than {MAX_DEPTH} levels deep", entry.location);
        }
        if is_visible(&entry) && entry.is_directory {
            waiting.extend(storage.list(&entry.location)?.into_iter().map(|e| (e, depth + 1)));
        } else if is_visible(&entry) && entry.size != Some(0) {
            files.push(FileRef::of(&storage.file_of(&entry)?));
        }
    }
    files.sort_by(|a, b| a.location.cmp(&b.location));
    Ok(files)
}

/// The last `limit` bytes of a file, or all of a shorter one.
pub(super) fn read_end(storage: &Storage, entry: &Entry, limit: u64) -> Result<(u64, Vec<u8>)> {
    let (file, mut bytes) = (storage.file_of(entry)?, Vec::new());
    file.open()?.read_range(file.size().saturating_sub(limit)..file.size(), &mut bytes)?;
    Ok((file.size(), bytes))
}
