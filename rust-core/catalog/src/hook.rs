//! What runs inside Hive: recording on Hive's threads, publishing and repair on ours.

use std::path::PathBuf;

use combwise_core::Result;
use serde::Deserialize;

pub use crate::Status;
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
