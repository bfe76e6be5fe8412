//! The admin's `atlas-application.properties`.

mod filters;
mod properties;
mod servers;

use std::path::Path;
use std::time::Duration;

use bytesize::ByteSize;
use combwise_core::Result;

use crate::names::Namespace;
use filters::Filters;
use properties::Properties;
pub(crate) use properties::read_small_file;
pub use servers::{Login, Secret, Servers};

pub const FILE_NAME: &str = "atlas-application.properties";

const LOG_LIMIT: &str = "combwise.log.max.size";
const ORDER_WAIT: &str = "combwise.order.wait";
const LINEAGE_WAIT: &str = "combwise.lineage.wait";
const COMPARE_INTERVAL: &str = "combwise.compare.interval";
const KEYS: &[&str] = &[LOG_LIMIT, ORDER_WAIT, LINEAGE_WAIT, COMPARE_INTERVAL];

const MIN_LOG_LIMIT: ByteSize = ByteSize::kib(1);
const MAX_DURATION: Duration = Duration::from_secs(3650 * 24 * 3600);

#[derive(Clone, Debug)]
pub struct Settings {
    pub namespace: Namespace,
    /// Without Atlas, changes go to the embedded catalogue.
    pub atlas: Option<Servers>,
    /// `combwise.log.max.size`: changes that wait to be published may take this many bytes.
    pub log_limit: u64,
    /// `combwise.order.wait`: how long a change waits for an earlier one from another host.
    pub order_wait: Duration,
    /// `combwise.lineage.wait`: how long lineage waits for its tables.
    pub lineage_wait: Duration,
    /// `combwise.compare.interval`: how often the hook compares the whole metastore. Zero is never.
    pub compare_interval: Duration,
    pub lowercase_hdfs_paths: bool,
    pub s3_model_v1: bool,
    pub populate_deprecated_attributes: bool,
    pub filters: Filters,
}

/// What the admin's patterns say of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    Keep,
    /// Keep the table, without columns, storage or partitions.
    Prune,
    Ignore,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            namespace: Namespace("primary".to_owned()),
            atlas: None,
            log_limit: 1 << 30,
            order_wait: Duration::from_secs(60),
            lineage_wait: Duration::from_secs(24 * 3600),
            compare_interval: Duration::from_secs(24 * 3600),
            lowercase_hdfs_paths: false,
            s3_model_v1: false,
            populate_deprecated_attributes: false,
            filters: Filters::default(),
        }
    }
}

impl Settings {
    /// `defaults` are keys and values that count where the file has none.
    pub fn load(file: Option<&Path>, defaults: &[(String, String)]) -> Result<Self> {
        let mut properties = Properties::default();
        file.map_or(Ok(()), |file| properties.read(file))?;
        defaults.iter().for_each(|(key, value)| properties.set_default(key, value));
        Self::read(&properties)
    }

    /// From the text of a properties file.
    pub fn parse(text: &str) -> Result<Self> {
        let mut properties = Properties::default();
        properties.parse(text, None)?;
        Self::read(&properties)
    }

    pub fn treatment(&self, qualified_table_name: &str) -> Treatment {
        self.filters.treatment(qualified_table_name, self.namespace.local(qualified_table_name))
    }

    /// Whether the patterns leave out this entity, such as a database or a path.
    pub fn ignores(&self, qualified_name: &str) -> bool {
        self.filters.ignores(qualified_name, self.namespace.local(qualified_name))
    }

    fn read(properties: &Properties) -> Result<Self> {
        refuse_unknown_keys(properties)?;
        let default = Self::default();
        let namespace = match properties.list("atlas.metadata.namespace")?.pop() {
            None => properties.first("atlas.cluster.name")?,
            last => last,
        };
        let time = |key, default| properties.parsed(key, duration).map(|t| t.unwrap_or(default));
        let flag = |key: &str, default| properties.flag(&format!("atlas.hook.hive.{key}"), default);
        Ok(Self {
            namespace: namespace.map_or(default.namespace, Namespace),
            atlas: Servers::read(properties)?,
            log_limit: properties.parsed(LOG_LIMIT, size)?.unwrap_or(default.log_limit),
            order_wait: time(ORDER_WAIT, default.order_wait)?,
            lineage_wait: time(LINEAGE_WAIT, default.lineage_wait)?,
            compare_interval: time(COMPARE_INTERVAL, default.compare_interval)?,
            lowercase_hdfs_paths: flag("hdfs_path.convert_to_lowercase", false)?,
            s3_model_v1: is_s3_model_v1(properties)?,
            populate_deprecated_attributes: flag(
                "hive_process.populate.deprecated.attributes",
                false,
            )?,
            filters: Filters::read(properties)?,
        })
    }
}

fn refuse_unknown_keys(properties: &Properties) -> Result<()> {
    let known = [KEYS, servers::KEYS].concat();
    let is_ours = |key: &str| key.to_lowercase().starts_with("combwise.");
    match properties.keys().find(|key| is_ours(key) && !known.contains(key)) {
        None => Ok(()),
        Some(key) => {
            Err(properties.error(key, format!("no such key; ours are {}", known.join(", "))))
        }
    }
}

fn is_s3_model_v1(properties: &Properties) -> Result<bool> {
    let key = "atlas.hook.hive.aws_s3.atlas.model.version";
    match properties.first(key)?.as_deref() {
        None | Some("v2" | "V2") => Ok(false),
        Some("v1" | "V1") => Ok(true),
        Some(other) => Err(properties.error(key, format!("{other:?} is not v1 or v2"))),
    }
}

fn size(text: &str) -> Result<u64, &str> {
    let size = text.parse::<ByteSize>().ok().filter(|size| *size >= MIN_LOG_LIMIT);
    size.map(|size| size.as_u64()).ok_or("a size of 1KiB or more, such as 512MiB or 4GiB")
}

/// A number needs its unit: Atlas's own keys mix seconds and milliseconds.
fn duration(text: &str) -> Result<Duration, &str> {
    let duration = humantime::parse_duration(text).ok().filter(|time| *time <= MAX_DURATION);
    duration.ok_or("a time with its unit, such as 500ms, 30s, 5min, 12h or 7d, up to ten years")
}
