//! Where a file's bytes come from: the local disk, HDFS or S3. `docs/storage.md` is the manual.
//!
//! Readers see `location`, `listing` and `file`. Behind a remote file, `remote_file` keeps its two
//! ends, `prefetch` plans requests for the ranges announced, and a `transfer` runs each of them
//! against `hdfs` or `s3`.

mod file;
mod hdfs;
mod listing;
mod location;
mod prefetch;
mod remote;
mod remote_file;
mod s3;
mod s3_settings;
mod settings;
#[cfg(test)]
mod tests;
mod transfer;

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use combwise_core::{Error, Result, bail};

pub use file::{OpenFile, StoredFile};
pub use listing::{Entry, Tree};
pub use location::Location;
pub(crate) use remote::overlapped;

use self::location::Address;
use self::remote::Server;
use self::settings::Settings;
use crate::lock;

const MISSING: &str = "No such file or directory";

/// The configuration and credentials with which locations are read. Clones share connections.
///
/// The default is the host's: its Hadoop configuration, Kerberos ticket and AWS variables.
#[derive(Clone, Default)]
pub struct Storage(Arc<Shared>);

#[derive(Default)]
struct Shared {
    job: Option<JobAccess>,
    settings: OnceLock<Result<Settings>>,
    /// By their roots.
    servers: Mutex<HashMap<Address, Arc<dyn Server>>>,
}

/// What a Spark or Tez task reads with, in place of the host's configuration and identity.
#[derive(Clone, Default, serde::Deserialize)]
pub struct JobAccess {
    /// Hadoop's keys and values, with variables expanded and key stores read.
    pub settings: HashMap<String, String>,
    /// The user who asked, as `UserGroupInformation.getUserName` gives it. HDFS is read as this
    /// user or not at all.
    pub user: String,
    /// The user's delegation tokens, as `Credentials.writeTokenStorageToStream` writes them. They
    /// say whose tokens may be used: the HDFS client itself takes a token only from the file that
    /// `HADOOP_TOKEN_FILE_LOCATION` names, as YARN provides it.
    pub tokens: Vec<u8>,
}

impl Storage {
    pub fn for_job(access: JobAccess) -> Self {
        Self(Arc::new(Shared { job: Some(access), ..Default::default() }))
    }

    /// A file whose size is known. Nothing is asked of its server until it is read.
    pub fn file(&self, location: Location, size: u64) -> StoredFile {
        StoredFile::new(self.clone(), location, size)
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

    fn server(&self, address: &Address) -> Result<Arc<dyn Server>> {
        let Shared { job, settings, servers } = &*self.0;
        let mut servers = lock(servers);
        if let Some(server) = servers.get(&address.root()) {
            return Ok(server.clone());
        }
        let read = || match job {
            Some(job) => Ok(Settings(job.settings.clone())),
            None => Settings::of_host(),
        };
        let settings = settings.get_or_init(read).as_ref().map_err(Error::clone)?;
        let server: Arc<dyn Server> = if address.is_s3() {
            Arc::new(s3::Bucket::new(&address.authority, settings)?)
        } else {
            Arc::new(hdfs::Hdfs::new(address, settings, job.as_ref())?)
        };
        servers.insert(address.root(), server.clone());
        Ok(server)
    }
}

/// Shows no settings, since they hold secrets.
impl fmt::Debug for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Storage").finish_non_exhaustive()
    }
}
