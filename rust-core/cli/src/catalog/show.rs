//! `catalog show`.

use std::io::{self, Write};

use bytesize::ByteSize;
use combwise_catalog::graph::types::{self, End};
use combwise_catalog::graph::{Expanded, Graph, Stored};
use combwise_catalog::settings::Settings;
use combwise_core::Result;
use combwise_jobs::words::{count, counted};
use serde::Serialize;

use super::{Report, write_facts, write_grid, write_line};

const SHOWN_PARTITIONS: usize = 20;

#[derive(Serialize)]
pub struct Table {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    owner: String,
    comment: String,
    location: String,
    input_format: String,
    buckets: u64,
    bucket_columns: Vec<String>,
    #[serde(flatten)]
    size: Size,
    reads: u64,
    columns: Vec<Column>,
    partition_count: u64,
    /// The last ones, by name.
    partitions: Vec<Partition>,
}

#[derive(Serialize)]
struct Column {
    name: String,
    #[serde(rename = "type")]
    hive_type: String,
    comment: String,
    partition_key: bool,
}

#[derive(Serialize)]
struct Partition {
    name: String,
    location: String,
    #[serde(flatten)]
    size: Size,
}

/// Hive's statistics. Null where it has none.
#[derive(Serialize)]
struct Size {
    rows: Option<u64>,
    bytes: Option<u64>,
}

pub fn table(graph: &dyn Graph, settings: &Settings, whole: &Expanded) -> Result<Table> {
    let parts = |relationship| {
        let mut parts = whole.parts_at(relationship);
        parts.sort_by_key(|part| part.number("position"));
        parts
    };
    let columns = |relationship, partition_key| {
        parts(relationship).into_iter().map(move |column| Column {
            name: column.text("name").to_owned(),
            hive_type: column.text("type").to_owned(),
            comment: column.text("comment").to_owned(),
            partition_key,
        })
    };
    let storage = parts(&types::TABLE_STORAGE).pop().cloned().unwrap_or_default();
    let details = graph.get(whole.linked(End::Children(&types::DETAILS_OF_TABLE)))?.pop().flatten();
    let mut partitions = match &details {
        Some(details) => graph.related(&details.id, End::Children(&types::TABLE_PARTITIONS))?,
        None => Vec::new(),
    };
    partitions.sort_unstable_by(|(_, left), (_, right)| left.cmp(right));
    let last = &partitions[partitions.len().saturating_sub(SHOWN_PARTITIONS)..];
    let last = graph.get(&Vec::from_iter(last.iter().map(|(id, _)| id.clone())))?;
    let table = &whole.entity;
    Ok(Table {
        name: settings.namespace.local(&table.name).to_owned(),
        kind: table.text("tableType").to_owned(),
        owner: table.text("owner").to_owned(),
        comment: table.text("comment").to_owned(),
        location: storage.text("location").to_owned(),
        input_format: storage.text("inputFormat").to_owned(),
        buckets: known(&storage, "numBuckets").unwrap_or(0),
        bucket_columns: serde_json::from_value(storage.get("bucketCols").clone())
            .unwrap_or_default(),
        size: Size::of(&details.unwrap_or_default()),
        reads: parts(&types::TABLE_READS).iter().filter_map(|host| known(host, "readCount")).sum(),
        columns: columns(&types::TABLE_COLUMNS, false)
            .chain(columns(&types::TABLE_PARTITION_KEYS, true))
            .collect(),
        partition_count: partitions.len() as u64,
        partitions: Vec::from_iter(last.iter().flatten().map(|partition| Partition {
            name: partition.text("name").to_owned(),
            location: partition.text("location").to_owned(),
            size: Size::of(partition),
        })),
    })
}

/// Hive's mark for an unknown number is negative.
fn known(entity: &Stored, attribute: &str) -> Option<u64> {
    entity.get(attribute).as_u64()
}

impl Size {
    fn of(entity: &Stored) -> Self {
        Self { rows: known(entity, "rowCount"), bytes: known(entity, "sizeBytes") }
    }

    fn cells(&self) -> [String; 2] {
        [self.rows.map(count), self.bytes.map(|b| ByteSize(b).to_string())]
            .map(Option::unwrap_or_default)
    }
}

impl Report for Table {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let [rows, size] = self.size.cells();
        let buckets = format!("{}, by {}", self.buckets, self.bucket_columns.join(", "));
        let facts = [
            ("table", self.name.clone()),
            ("type", self.kind.clone()),
            ("owner", self.owner.clone()),
            ("comment", self.comment.clone()),
            ("location", self.location.clone()),
            ("format", self.input_format.clone()),
            ("buckets", if self.buckets > 0 { buckets } else { String::new() }),
            ("rows", rows),
            ("size", size),
            ("read by", counted(self.reads, "statement")),
        ];
        write_facts(out, &facts)?;
        let columns = self.columns.iter().map(|column| {
            let role = if column.partition_key { " (partition key)" } else { "" };
            [column.name.clone(), format!("{}{role}", column.hive_type), column.comment.clone()]
        });
        write_grid(out, ["column", "type", "comment"], columns)?;
        let partitions = self.partitions.iter().map(|partition| {
            let [rows, size] = partition.size.cells();
            [partition.name.clone(), rows, size, partition.location.clone()]
        });
        write_grid(out, ["partition", "rows", "size", "location"], partitions)?;
        match self.partition_count - self.partitions.len() as u64 {
            0 => Ok(()),
            more => write_line(out, &format!(" and {} before these", count(more))),
        }
    }
}
