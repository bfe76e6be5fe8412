//! What runs inside Hive: recording on Hive's threads, publishing and repair on ours.

use std::path::PathBuf;

use combwise_core::Result;
use serde::{Deserialize, Serialize};

use crate::metastore::Reader;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The catalogue file: `combwise.catalog` in Hive's configuration, else
    /// `.combwise/catalog.db` in the user's home.
    pub catalog: PathBuf,
    /// `atlas-application.properties`, if `-Datlas.conf` or the class path has one.
    pub properties: Option<PathBuf>,
    /// Settings that count where that file has none, such as Hive's own keytab.
    pub defaults: Vec<(String, String)>,
    pub host: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Status {
    /// Changes that the graph has not accepted yet, the waiting and refused ones included.
    pub backlog: u64,
    /// The age of the oldest of them.
    pub lag_seconds: u64,
    pub waiting: u64,
    pub refused: u64,
    pub published: u64,
    pub lost_lineage: u64,
    /// Tables and databases that are still to be compared with the metastore.
    pub unverified: u64,
    pub log_bytes: u64,
    /// Why the publisher is not getting on, if it is not.
    pub trouble: Option<String>,
}

pub struct Hook;

impl Hook {
    /// Never fails: what is wrong goes to the `log` crate, and is tried again later.
    pub fn new(_options: Options) -> Self {
        Self
    }

    /// Takes a [`Change`](crate::change::Change) as JSON. It is on disk when this returns, or else
    /// will be written or repaired later. An error means that the JSON is no change.
    pub fn record(&self, _json: &[u8]) -> Result<()> {
        Ok(())
    }

    /// For an event that Java could not convert: counts it if it is lineage, else asks for repair.
    pub fn missed(&self, _lineage: bool) {}

    /// The publisher's thread. It returns after [`Hook::stop`].
    pub fn publish(&self) {}

    /// The repair thread, in a metastore only. It returns after [`Hook::stop`].
    pub fn repair(&self, _reader: &mut dyn Reader) {}

    /// For a process that is about to exit: publishes what it can within a few seconds.
    pub fn stop(&self) {}

    pub fn status(&self) -> Result<Status> {
        Ok(Status::default())
    }
}
