//! Asks the Java reader for the tables that `hive://` names.

use std::sync::{Arc, Mutex};

use combwise_catalog::metastore::{Reader, Reply};
use combwise_catalog::reader_process::{Launch, ReaderProcess};
use combwise_catalog::redact;
use combwise_core::{Context, Result, bail};
use combwise_scan::hive::Description;
use serde::de::DeserializeOwned;

/// Clones share the process, which ends with the last of them.
#[derive(Clone)]
pub struct Metastore(Arc<Mutex<ReaderProcess>>);

/// Keeps a transactional table's snapshot readable until it is dropped.
pub struct Lease {
    metastore: Metastore,
    database: String,
    table: String,
}

impl Metastore {
    pub fn start(launch: &Launch) -> Result<Self> {
        Ok(Self(Arc::new(Mutex::new(launch.start()?))))
    }

    pub fn table_names(&self, database: &str) -> Result<Vec<String>> {
        let mut names: Vec<String> = self.ask("source_tables", database, "")?;
        if names.is_empty() {
            bail!("the metastore has no tables in a database {database}");
        }
        names.sort();
        Ok(names)
    }

    pub fn describe(&self, database: &str, table: &str) -> Result<(Description, Lease)> {
        let lease =
            Lease { metastore: self.clone(), database: database.into(), table: table.into() };
        Ok((self.ask("source_description", database, table)?, lease))
    }

    fn ask<T: DeserializeOwned>(&self, ask: &str, database: &str, table: &str) -> Result<T> {
        let request = serde_json::json!({"ask": ask, "database": database, "table": table});
        let mut reader = combwise_core::lock(&self.0);
        let reply = reader.exchange(request.to_string().as_bytes())?;
        match serde_json::from_slice(&reply).context(|| "the Java reader's reply")? {
            Reply::Answer(answer) => Ok(answer),
            Reply::Error(cause) => bail!("{}", redact::url(&cause)),
        }
    }
}

impl Lease {
    /// Fails if the snapshot has lost its protection, so that a listing may lack some of its files.
    pub fn confirm(&self) -> Result<()> {
        self.metastore.ask("source_confirmation", &self.database, &self.table)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // If this fails, the metastore ends the transaction when its heartbeats stop.
        _ = self.metastore.ask::<()>("source_release", &self.database, &self.table);
    }
}
