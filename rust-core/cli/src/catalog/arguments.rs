//! The arguments of `atlas`, `catalog` and `doctor`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use combwise_catalog::reader_process::Launch;

#[derive(Subcommand)]
pub enum AtlasCommand {
    /// Import the metastore, or repair what differs from it
    Sync(Sync),
    /// List what differs from the metastore, and change nothing
    Diff(Comparison),
    /// Show the backlog of a log, and the changes that wait or were refused
    Status(Shared),
    /// Send the backlog of a log
    Publish(Publish),
}

#[derive(Subcommand)]
pub enum CatalogCommand {
    /// Show a table's columns, storage and partitions
    Show(Lookup),
    /// Show the statements that write and read a table, with their column lineage
    Lineage(Lookup),
}

#[derive(Args)]
pub struct Comparison {
    /// Only these databases
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = name)]
    pub database: Vec<String>,

    /// Only these tables, each DATABASE.TABLE or TABLE
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = name)]
    pub table: Vec<String>,

    #[command(flatten)]
    pub shared: Shared,

    #[command(flatten)]
    pub hive: Hive,
}

#[derive(Args)]
pub struct Sync {
    /// Also delete entities of this namespace that Combwise did not write and the metastore lacks
    #[arg(long)]
    pub delete_unknown: bool,

    #[command(flatten)]
    pub comparison: Comparison,
}

#[derive(Args)]
pub struct Publish {
    /// Try the changes that wait or were refused again at once
    #[arg(long)]
    pub replay: bool,

    /// Give up on this change, which waits or was refused
    #[arg(long, value_name = "SEQUENCE")]
    pub discard: Vec<i64>,

    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Args)]
pub struct Lookup {
    /// DATABASE.TABLE, or a table of the database `default`
    #[arg(value_parser = name)]
    pub name: String,

    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Args)]
pub struct Doctor {
    #[command(flatten)]
    pub shared: Shared,

    #[command(flatten)]
    pub hive: Hive,
}

#[derive(Args)]
pub struct Shared {
    /// The log and embedded catalogue [default: COMBWISE_CATALOG, else ~/.combwise/catalog.db]
    #[arg(long, value_name = "FILE")]
    pub catalog: Option<PathBuf>,

    /// Atlas's settings [default: atlas-application.properties in HIVE_CONF_DIR or ATLAS_CONF]
    #[arg(long, value_name = "FILE")]
    pub properties: Option<PathBuf>,

    /// [default: by the extension of --output, else table]
    #[arg(long)]
    pub format: Option<Format>,

    /// Write to this file, which only you can read, instead of standard output
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Table,
    Json,
}

#[derive(Args)]
#[command(next_help_heading = "Reaching the metastore")]
pub struct Hive {
    /// Such as thrift://HOST:9083 [default: hive.metastore.uris in hive-site.xml]
    #[arg(long, value_name = "URI", value_parser = thrift_address)]
    metastore: Option<String>,

    /// Any other setting of Hive's
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting)]
    hiveconf: Vec<(String, String)>,

    /// [default: COMBWISE_HIVE_CLASSPATH, else from HIVE_CONF_DIR, HIVE_HOME and `hadoop classpath`]
    #[arg(long, value_name = "PATH")]
    hive_classpath: Option<OsString>,

    /// combwise-hook.jar [default: COMBWISE_JAR, else beside this program or in ../lib]
    #[arg(long, value_name = "FILE")]
    jar: Option<PathBuf>,
}

impl Hive {
    pub fn launch(&self) -> Launch {
        let address = self.metastore.clone().map(|uri| ("hive.metastore.uris".to_owned(), uri));
        Launch {
            jar: self.jar.clone(),
            hive_class_path: self.hive_classpath.clone(),
            settings: self.hiveconf.iter().cloned().chain(address).collect(),
        }
    }
}

/// As it may be copied from SQL.
fn name(text: &str) -> Result<String, &'static str> {
    Some(text.trim().replace('`', "")).filter(|name| !name.is_empty()).ok_or("give a name")
}

fn thrift_address(text: &str) -> Result<String, &'static str> {
    text.contains("://")
        .then(|| text.to_owned())
        .ok_or("give an address such as thrift://HOST:9083")
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("give KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}
