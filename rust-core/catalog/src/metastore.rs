//! Reads the metastore through the Java reader, which answers each JSON request with one JSON
//! value: `{"answer": ...}` or `{"error": "..."}`.

use combwise_core::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::hive::{Database, DatabaseName, Partition, Table, TableRef};

/// Carries a request to the Java reader and its reply back: over JNI, or to a child process.
pub trait Reader {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>>;
}

/// What does not exist is left out of an answer, and is no error.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub enum Request {
    /// The UUID of the metastore's database.
    Identity,
    /// Every [`Database`], of every catalog.
    Databases,
    TableNames {
        database: DatabaseName,
    },
    Tables {
        database: DatabaseName,
        names: Vec<String>,
    },
    PartitionNames {
        table: TableRef,
    },
    Partitions {
        table: TableRef,
        names: Vec<String>,
    },
    /// The newest id of the notification log, or null if this metastore does not write one.
    LastNotification,
    /// The next [`Notification`]s, at most `limit`; null if some after `after` have expired.
    Notifications {
        after: i64,
        limit: usize,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notification {
    pub id: i64,
    /// Hive's event type, such as `ADD_PARTITION`.
    pub kind: String,
    pub catalog: String,
    pub database: Option<String>,
    pub table: Option<String>,
}

/// What the Java reader sends back for any request.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply<T> {
    Answer(T),
    Error(String),
}

/// Its answers are redacted already.
pub struct Metastore<'a>(pub &'a mut dyn Reader);

impl Metastore<'_> {
    pub fn identity(&mut self) -> Result<String> {
        self.ask(&Request::Identity)
    }

    pub fn databases(&mut self) -> Result<Vec<Database>> {
        self.ask_redacted(&Request::Databases, Database::redact)
    }

    pub fn table_names(&mut self, database: &DatabaseName) -> Result<Vec<String>> {
        self.ask(&Request::TableNames { database: database.clone() })
    }

    pub fn tables(&mut self, database: &DatabaseName, names: &[String]) -> Result<Vec<Table>> {
        let request = Request::Tables { database: database.clone(), names: names.to_vec() };
        self.ask_redacted(&request, Table::redact)
    }

    pub fn partition_names(&mut self, table: &TableRef) -> Result<Vec<String>> {
        self.ask(&Request::PartitionNames { table: table.clone() })
    }

    pub fn partitions(&mut self, table: &TableRef, names: &[String]) -> Result<Vec<Partition>> {
        let request = Request::Partitions { table: table.clone(), names: names.to_vec() };
        self.ask_redacted(&request, Partition::redact)
    }

    pub fn last_notification(&mut self) -> Result<Option<i64>> {
        self.ask(&Request::LastNotification)
    }

    pub fn notifications(&mut self, after: i64, limit: usize) -> Result<Option<Vec<Notification>>> {
        self.ask(&Request::Notifications { after, limit })
    }

    fn ask_redacted<T: DeserializeOwned>(
        &mut self,
        request: &Request,
        redact: fn(&mut T),
    ) -> Result<Vec<T>> {
        let mut objects: Vec<T> = self.ask(request)?;
        objects.iter_mut().for_each(redact);
        Ok(objects)
    }

    fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T> {
        let place = || "reading the metastore";
        let reply = self.0.exchange(&serde_json::to_vec(request).context(place)?).context(place)?;
        match serde_json::from_slice(&reply).context(place)? {
            Reply::Answer(answer) => Ok(answer),
            Reply::Error(cause) => bail!("{}: {}", place(), crate::redact::url(&cause)),
        }
    }
}
