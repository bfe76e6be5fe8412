//! The catalogue file: the change log and the embedded graph, in SQLite.

mod embedded;
mod locks;
mod log;
mod outbox;
mod pulse;
mod status;
mod suspects;

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use combwise_core::{Context, Result, bail};
use rusqlite::types::FromSql;
use rusqlite::{Connection, OpenFlags, OptionalExtension, ToSql, Transaction, TransactionBehavior};

pub(crate) use locks::MemoryLock;
pub(crate) use log::Record;
pub use outbox::State;
pub(crate) use outbox::{Follower, Pending, Restatement, Restatements, Settled};
pub(crate) use pulse::PulseFile;
pub use status::{Held, Status};
pub(crate) use suspects::Suspect;

/// "Cmbw", in the header of every catalogue.
const APPLICATION_ID: i64 = 0x436d_6277;
const FORMAT_VERSION: i64 = 1;
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Catalog {
    connection: Connection,
    path: PathBuf,
}

/// Single values that the catalogue keeps.
#[derive(Clone, Copy)]
pub(crate) enum Fact {
    /// Tells this log from those of other hosts.
    Log,
    LogBytes,
    /// The UUID of the metastore that the changes come from.
    Metastore,
    /// Every change up to this id of the metastore's notification log has been recorded.
    Notification,
    ComparedAt,
    /// How often a hook has found that it may have missed changes, and how many of those times a
    /// comparison has made up for.
    Gaps,
    GapsClosed,
    /// When the graph last failed to answer.
    AwayAt,
}

impl Catalog {
    /// Opens the file, or creates it so that only its owner can read it.
    pub fn open(path: &Path) -> Result<Self> {
        create_private(path).context(|| format!("cannot create {}", path.display()))?;
        Self::open_existing(path)
    }

    pub fn open_existing(path: &Path) -> Result<Self> {
        let place = || format!("cannot open the catalogue {}", path.display());
        // Under its real name, so that every process finds the same files beside it.
        let path = path.canonicalize().context(place)?;
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(&path, flags).context(place)?;
        let catalog = Self { connection, path };
        catalog.prepare().context(place)?;
        Ok(catalog)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn prepare(&self) -> Result<(), Box<dyn std::error::Error>> {
        self.connection.busy_timeout(BUSY_TIMEOUT)?;
        self.connection.set_prepared_statement_cache_capacity(64);
        if self.is_new()? {
            // SQLite does not wait for another process that is changing the journal mode.
            let _alone = self.lock()?;
            if self.is_new()? {
                self.connection.execute_batch(&format!(
                    "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {}
                     PRAGMA application_id = {APPLICATION_ID};
                     PRAGMA user_version = {FORMAT_VERSION}; COMMIT",
                    include_str!("schema.sql")
                ))?;
            }
        }
        self.check_format()?;
        // What a power cut takes from a publisher is repeated. `append` waits for the disk.
        Ok(self.connection.execute_batch(
            "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY;
             PRAGMA journal_size_limit = 8388608",
        )?)
    }

    fn is_new(&self) -> rusqlite::Result<bool> {
        self.value("SELECT count(*) = 0 FROM sqlite_schema", [])
    }

    fn check_format(&self) -> Result<()> {
        let pragma = |name| self.value::<i64>(name, []).context(|| name);
        if pragma("PRAGMA application_id")? != APPLICATION_ID {
            bail!("it is the database of another program");
        }
        match pragma("PRAGMA user_version")? {
            FORMAT_VERSION => Ok(()),
            version => bail!(
                "it has format {version}, from a newer Combwise; this one reads format \
                 {FORMAT_VERSION}"
            ),
        }
    }

    pub(crate) fn pulse(&self) -> PulseFile {
        PulseFile::beside(&self.path)
    }

    pub(crate) fn fact<T: FromSql>(&self, fact: Fact) -> Result<Option<T>> {
        let sql = "SELECT value FROM facts WHERE name = ?";
        self.named(self.value(sql, [fact.name()]).optional())
    }

    pub(crate) fn set_fact(&self, fact: Fact, value: impl ToSql) -> Result<()> {
        self.named(self.run("INSERT OR REPLACE INTO facts VALUES (?, ?)", (fact.name(), value)))
    }

    pub(crate) fn count_up(&self, fact: Fact) -> Result<()> {
        let sql = "INSERT INTO facts VALUES (?, 1) ON CONFLICT DO UPDATE SET value = value + 1";
        self.named(self.run(sql, [fact.name()]))
    }

    fn transaction<T>(&self, work: impl FnOnce() -> rusqlite::Result<T>) -> Result<T> {
        self.named(self.begin().and_then(|transaction| {
            let result = work()?;
            transaction.commit().map(|()| result)
        }))
    }

    fn begin(&self) -> rusqlite::Result<Transaction<'_>> {
        Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)
    }

    fn run(&self, sql: &str, parameters: impl rusqlite::Params) -> rusqlite::Result<()> {
        self.connection.prepare_cached(sql)?.execute(parameters).map(drop)
    }

    fn value<T: FromSql>(
        &self,
        sql: &str,
        parameters: impl rusqlite::Params,
    ) -> rusqlite::Result<T> {
        self.connection.prepare_cached(sql)?.query_row(parameters, |row| row.get(0))
    }

    fn rows<T>(
        &self,
        sql: &str,
        parameters: impl rusqlite::Params,
        read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>> {
        self.connection.prepare_cached(sql)?.query_map(parameters, read)?.collect()
    }

    fn named<T, E: std::fmt::Display>(&self, result: Result<T, E>) -> Result<T> {
        result.context(|| self.path.display())
    }
}

impl Fact {
    fn name(self) -> &'static str {
        match self {
            Self::Log => "log",
            Self::LogBytes => "log_bytes",
            Self::Metastore => "metastore",
            Self::Notification => "notification",
            Self::ComparedAt => "compared_at",
            Self::Gaps => "gaps",
            Self::GapsClosed => "gaps_closed",
            Self::AwayAt => "away_at",
        }
    }
}

fn private() -> OpenOptions {
    let mut options = File::options();
    options.read(true).write(true).mode(0o600);
    options
}

/// Never opens a file that exists: closing it would release SQLite's locks in this process.
fn create_private(path: &Path) -> std::io::Result<()> {
    if let Some(directory) = path.parent() {
        DirBuilder::new().recursive(true).mode(0o700).create(directory)?;
    }
    match private().create_new(true).open(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(format!("-{suffix}"));
    name.into()
}
