//! Where a file's bytes come from: the local disk, HDFS or S3.

mod file;
mod location;

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use combwise_core::{Context, Result, bail};

pub use file::{OpenFile, StoredFile};
pub use location::Location;

/// The configuration and credentials with which locations are read. Clones share connections.
///
/// The default is the host's: its Hadoop configuration, Kerberos ticket and AWS variables.
#[derive(Clone, Default)]
pub struct Storage {
    #[expect(dead_code)]
    job: Option<Arc<JobAccess>>,
}

/// What a Spark or Tez task reads with, in place of the host's configuration and identity.
#[derive(Clone, Default)]
pub struct JobAccess {
    /// Hadoop's keys and values, with variables expanded.
    pub settings: HashMap<String, String>,
    /// The short name of the user who asked.
    pub user: String,
    /// The user's delegation tokens, as `Credentials.writeTokenStorageToStream` writes them.
    pub tokens: Vec<u8>,
}

/// A file or directory that exists.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub location: Location,
    pub is_directory: bool,
    /// `None` for all but regular files.
    pub size: Option<u64>,
}

impl Entry {
    pub fn name(&self) -> Cow<'_, str> {
        self.location.file_name().unwrap_or_default()
    }

    fn local(path: &Path, metadata: Option<std::fs::Metadata>) -> Self {
        Self {
            location: path.into(),
            is_directory: metadata.as_ref().is_some_and(|metadata| metadata.is_dir()),
            size: metadata.filter(|metadata| metadata.is_file()).map(|metadata| metadata.len()),
        }
    }
}

impl Storage {
    pub fn for_job(access: JobAccess) -> Self {
        Self { job: Some(Arc::new(access)) }
    }

    /// What is at `location`, if anything.
    pub fn find(&self, location: &Location) -> Result<Option<Entry>> {
        let path = local(location)?;
        match path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            metadata => Ok(Some(Entry::local(path, Some(metadata.context(|| location)?)))),
        }
    }

    /// What is at `location`, which must exist.
    pub fn entry(&self, location: &Location) -> Result<Entry> {
        self.find(location)?.ok_or("No such file or directory").context(|| location)
    }

    /// Everything directly in `directory`, hidden or not, in order of name.
    pub fn list(&self, directory: &Location) -> Result<Vec<Entry>> {
        let entry = |path: &Path| Entry::local(path, path.metadata().ok());
        let entries = local(directory)?
            .read_dir()
            .and_then(|entries| entries.map(|found| Ok(entry(&found?.path()))).collect());
        let mut entries: Vec<Entry> = entries.context(|| directory)?;
        entries.sort_by(|left, right| left.location.cmp(&right.location));
        Ok(entries)
    }

    /// A file whose size is known. Nothing is asked of its server until it is read.
    pub fn file(&self, location: Location, size: u64) -> StoredFile {
        StoredFile::new(location, size)
    }

    /// The file that a listing found.
    pub fn file_of(&self, entry: &Entry) -> Result<StoredFile> {
        let Some(size) = entry.size else {
            // A link that leads nowhere has a better reason.
            self.entry(&entry.location)?;
            bail!("{}: not a regular file; save the data to a file first", entry.location);
        };
        Ok(self.file(entry.location.clone(), size))
    }
}

/// Shows no settings, since they hold secrets.
impl fmt::Debug for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Storage").finish_non_exhaustive()
    }
}

fn local(location: &Location) -> Result<&Path> {
    match location {
        Location::Local(path) => Ok(path),
        Location::Remote(_) => bail!("{location}: only local files and directories can be read"),
    }
}
