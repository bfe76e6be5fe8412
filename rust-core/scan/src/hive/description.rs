//! A table as a metastore knows it. `TableDescription.java` writes this as JSON.

use std::collections::BTreeMap;

use combwise_core::buckets::{BucketHash, Bucketing};
use combwise_core::{Context, Field, HiveType, Result, bail, field_names, find_name};
use serde::{Deserialize, Serialize};

use super::acid::Snapshot;
use crate::Format;

const USE_SQL: &str = "use cw_profile_table in Hive or Spark";

/// All that is needed to find a table's rows. Making one reads no file.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Description {
    pub database: Option<String>,
    pub name: String,
    /// Hive's table type, such as `EXTERNAL_TABLE` or `VIRTUAL_VIEW`.
    pub kind: String,
    /// The class of a storage handler, or the name of a table format such as Iceberg.
    pub handler: Option<String>,
    pub columns: Vec<Column>,
    pub partition_keys: Vec<Column>,
    /// The table's own comes first. Partitions that are stored alike share one.
    pub storages: Vec<Descriptor>,
    /// A table without partition keys has one, with no values.
    pub partitions: Vec<Partition>,
    /// Only a transactional table has one.
    pub snapshot: Option<Snapshot>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    /// In Hive's spelling.
    #[serde(rename = "type")]
    pub hive_type: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Partition {
    /// One for each key, unescaped. The default partition's is null.
    #[serde(default)]
    pub values: Vec<Option<String>>,
    /// A path or a URI, as Hadoop prints it.
    pub location: String,
    /// A position in [`Description::storages`].
    #[serde(default)]
    pub storage: usize,
}

/// How the files of a partition are read.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Descriptor {
    /// A class name.
    pub input_format: String,
    /// A class name.
    pub serde: String,
    /// Those of the SerDe and the table, and Hive's settings, that say how text is read.
    pub properties: BTreeMap<String, String>,
    /// The partition's own, if they differ from the table's. Text is parsed as these, and any
    /// further columns of the table are null.
    pub columns: Option<Vec<Column>>,
    /// Whether the columns of ORC or Parquet files are matched by position instead of name.
    pub by_position: bool,
    /// The zone in which Hive shows a Parquet instant as a `timestamp`. UTC if there is none.
    pub time_zone: Option<String>,
    /// Whether old dates are Julian in a file that names no calendar. Unset, it is as for a path.
    pub hybrid_calendar: Option<bool>,
    /// Hive 3.1 converts floats and parses decimals in its own way.
    pub is_hive_3: bool,
    pub buckets: Option<Buckets>,
}

/// Hive's bucketing. Spark's own is another, and is not described.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Buckets {
    pub count: u32,
    pub columns: Vec<String>,
    /// The table's `bucketing_version`.
    pub version: u8,
    /// The setting `combwise.trust.buckets`.
    #[serde(default)]
    pub is_trusted: bool,
}

impl Buckets {
    /// `None` if a key is not among the table's `columns`, or the hash is unknown.
    pub fn of(&self, columns: &[Field]) -> Option<Bucketing> {
        let names = field_names(columns);
        let keys = self.columns.iter().map(|key| find_name(names.iter().copied(), key));
        let version = match self.version {
            1 => BucketHash::HiveV1,
            2 => BucketHash::HiveV2,
            _ => return None,
        };
        Some(Bucketing { columns: keys.collect::<Option<_>>()?, count: self.count, version })
    }
}

/// The pairs of input format and SerDe that can be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    Orc,
    Parquet,
    LazySimple,
    OpenCsv,
    Json,
}

impl Description {
    pub fn from_json(json: &[u8]) -> Result<Self> {
        serde_json::from_slice(json).context(|| "the table's description")
    }

    /// The database, if it is known, then the table.
    pub fn sql_name(&self) -> Vec<String> {
        self.database.iter().chain([&self.name]).cloned().collect()
    }

    /// Fails for a table whose rows are not in files that can be read here.
    pub fn check_readable(&self) -> Result<()> {
        let name = self.sql_name().join(".");
        if self.kind == "VIRTUAL_VIEW" {
            bail!("{name} is a view, which has no files; {USE_SQL}");
        }
        if let Some(handler) = &self.handler {
            bail!("{name} is stored by {handler}, so its files are not its rows; {USE_SQL}");
        }
        for partition in &self.partitions {
            if partition.values.len() != self.partition_keys.len() {
                bail!("{name}: {} does not have one value for each key", partition.location);
            }
            let Some(storage) = self.storages.get(partition.storage) else {
                bail!("{name}: the storage of {} is not described", partition.location);
            };
            storage.encoding().context(|| format!("{name}: {}", partition.location))?;
        }
        Ok(())
    }

    /// The columns as `SELECT *` has them, without the partition keys.
    pub(crate) fn shown_columns(&self) -> Vec<Column> {
        self.storages.first().map_or(self.columns.clone(), |own| own.as_read(&self.columns))
    }
}

impl Descriptor {
    pub(crate) fn encoding(&self) -> Result<Encoding> {
        let input = self.input_format.strip_prefix("org.apache.hadoop.").unwrap_or_default();
        let serde = self.serde.strip_prefix("org.apache.hadoop.hive.").unwrap_or(&self.serde);
        Ok(match (input, serde) {
            ("hive.ql.io.orc.OrcInputFormat", "ql.io.orc.OrcSerde") => Encoding::Orc,
            (
                "hive.ql.io.parquet.MapredParquetInputFormat",
                "ql.io.parquet.serde.ParquetHiveSerDe",
            ) => Encoding::Parquet,
            ("mapred.TextInputFormat", "serde2.lazy.LazySimpleSerDe") => Encoding::LazySimple,
            ("mapred.TextInputFormat", "serde2.OpenCSVSerde") => Encoding::OpenCsv,
            (
                "mapred.TextInputFormat",
                "serde2.JsonSerDe" | "org.apache.hive.hcatalog.data.JsonSerDe",
            ) => Encoding::Json,
            _ => bail!(
                "only Hive reads {} with {}; {USE_SQL}",
                simple_name(&self.input_format),
                simple_name(&self.serde)
            ),
        })
    }

    /// OpenCSVSerde gives strings, whatever types were declared.
    pub(crate) fn as_read(&self, declared: &[Column]) -> Vec<Column> {
        let mut columns = declared.to_vec();
        if self.encoding() == Ok(Encoding::OpenCsv) {
            columns.iter_mut().for_each(|column| column.hive_type = HiveType::String.to_string());
        }
        columns
    }

    pub(crate) fn property(&self, key: &str) -> Option<&str> {
        self.properties.get(key).map(String::as_str)
    }

    pub(crate) fn is_set(&self, key: &str) -> bool {
        self.property(key).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }
}

impl Encoding {
    pub fn format(self) -> Format {
        match self {
            Self::Orc => Format::Orc,
            Self::Parquet => Format::Parquet,
            Self::LazySimple | Self::OpenCsv => Format::Delimited,
            Self::Json => Format::JsonLines,
        }
    }
}

impl Column {
    pub(crate) fn of(field: &Field) -> Self {
        Self { name: field.name.clone(), hive_type: field.hive_type.to_string() }
    }

    pub(crate) fn fields(columns: &[Self]) -> Result<Vec<Field>> {
        let field = |Self { name, hive_type }: &Self| {
            Ok(Field::new(name, hive_type.parse().context(|| format!("column {name}"))?))
        };
        columns.iter().map(field).collect()
    }
}

fn simple_name(class: &str) -> &str {
    class
        .strip_prefix("org.apache.hadoop.")
        .and_then(|rest| rest.rsplit('.').next())
        .unwrap_or(class)
}
