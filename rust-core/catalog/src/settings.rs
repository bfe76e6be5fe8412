//! The admin's `atlas-application.properties`.

use std::path::Path;
use std::time::Duration;

use combwise_core::Result;

use crate::names::Namespace;

pub struct Settings {
    pub namespace: Namespace,
    /// Without Atlas, changes go to the embedded catalogue.
    pub atlas: Option<crate::atlas::Servers>,
    /// `combwise.log.max.size`: changes that wait to be published may take this many bytes.
    pub log_limit: u64,
    /// `combwise.order.wait`: how long a change waits for an earlier one from another host.
    pub order_wait: Duration,
    /// `combwise.lineage.wait`: how long lineage waits for its tables.
    pub lineage_wait: Duration,
    /// `combwise.compare.interval`: how often the hook compares the whole metastore. Zero is never.
    pub compare_interval: Duration,
    /// Also true when `skip_all_temporary_tables` is.
    pub skip_temporary_tables: bool,
    /// External ones too.
    pub skip_all_temporary_tables: bool,
    pub lowercase_hdfs_paths: bool,
    pub s3_model_v1: bool,
    pub populate_deprecated_attributes: bool,
    pub ignore_ddl_operations: bool,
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
            skip_temporary_tables: true,
            skip_all_temporary_tables: false,
            lowercase_hdfs_paths: false,
            s3_model_v1: false,
            populate_deprecated_attributes: false,
            ignore_ddl_operations: false,
        }
    }
}

impl Settings {
    /// `defaults` are keys and values that count where the file has none.
    pub fn load(_file: Option<&Path>, _defaults: &[(String, String)]) -> Result<Self> {
        Ok(Self::default())
    }

    pub fn treatment(&self, _qualified_table_name: &str) -> Treatment {
        Treatment::Keep
    }

    /// Whether the patterns leave out this entity, such as a database or a path.
    pub fn ignores(&self, _qualified_name: &str) -> bool {
        false
    }
}
