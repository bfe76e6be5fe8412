//! What the log holds. The Java classes send the same JSON, tagged by `change`.

use serde::{Deserialize, Serialize};

use crate::hive::{Column, Database, DatabaseName, Partition, Table, TableRef, redact_location};
use crate::lineage::Query;
use crate::names::local_name;

/// Starts the subject that is a table's id.
const ID_MARK: char = '#';

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum Change {
    /// A database was created or altered, and is now this.
    Database {
        database: Database,
    },
    DropDatabase {
        database: DatabaseName,
    },
    /// A table was created, or altered from `before`, and is now this.
    Table {
        table: Box<Table>,
        before: Option<Before>,
    },
    DropTable {
        table: TableRef,
    },
    /// Partitions were added or altered, and are now these.
    Partitions {
        table: TableRef,
        partitions: Vec<Partition>,
    },
    DropPartitions {
        table: TableRef,
        names: Vec<String>,
    },
    /// The data changed, in the named partitions if there are any.
    Write {
        table: TableRef,
        kind: WriteKind,
        #[serde(default)]
        partitions: Vec<String>,
    },
    /// A statement read the table. These are made from each [`Change::Query`].
    Read {
        table: TableRef,
    },
    Query {
        query: Box<Query>,
    },
}

/// What an alter started from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Before {
    #[serde(flatten)]
    pub identity: TableRef,
    pub location: Option<String>,
    pub columns: Vec<Column>,
    pub partition_keys: Vec<Column>,
    /// The `alterTableOpType` of the event's context. Only Hive's own statements give one.
    pub operation: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WriteKind {
    Insert,
    Overwrite,
    Truncate,
}

/// The kinds of [`Change`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Database,
    DropDatabase,
    Table,
    DropTable,
    Partitions,
    DropPartitions,
    Write,
    Read,
    Query,
}

impl Class {
    pub const ALL: [Self; 9] = [
        Self::Database,
        Self::DropDatabase,
        Self::Table,
        Self::DropTable,
        Self::Partitions,
        Self::DropPartitions,
        Self::Write,
        Self::Read,
        Self::Query,
    ];

    /// Whether it says all that there is to say of a table, apart from its partitions.
    pub fn restates_table(self) -> bool {
        matches!(self, Self::Table | Self::DropTable)
    }

    pub fn is_from_metastore(self) -> bool {
        !matches!(self, Self::Read | Self::Query)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Database => "database",
            Self::DropDatabase => "drop_database",
            Self::Table => "table",
            Self::DropTable => "drop_table",
            Self::Partitions => "partitions",
            Self::DropPartitions => "drop_partitions",
            Self::Write => "write",
            Self::Read => "read",
            Self::Query => "query",
        }
    }
}

impl WriteKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Insert => "insert",
            Self::Overwrite => "overwrite",
            Self::Truncate => "truncate",
        }
    }
}

impl Before {
    pub fn is_renamed_to(&self, table: &Table) -> bool {
        local_name(&self.identity) != local_name(&table.identity)
    }
}

/// [`Change::subjects`] without the id.
pub(crate) fn names_among(subjects: &[String]) -> &[String] {
    let is_id = |it: &str| it.strip_prefix(ID_MARK).is_some_and(|id| id.parse::<i64>().is_ok());
    match subjects {
        [names @ .., last] if is_id(last) => names,
        names => names,
    }
}

impl Change {
    pub fn class(&self) -> Class {
        match self {
            Self::Database { .. } => Class::Database,
            Self::DropDatabase { .. } => Class::DropDatabase,
            Self::Table { .. } => Class::Table,
            Self::DropTable { .. } => Class::DropTable,
            Self::Partitions { .. } => Class::Partitions,
            Self::DropPartitions { .. } => Class::DropPartitions,
            Self::Write { .. } => Class::Write,
            Self::Read { .. } => Class::Read,
            Self::Query { .. } => Class::Query,
        }
    }

    pub fn has_lineage(&self) -> bool {
        matches!(self, Self::Query { query } if query.has_lineage())
    }

    /// The names of its database or tables, then the id of a table that it changes: a rename that
    /// the log lacks gives the table another name. Changes that share one are published in order.
    pub fn subjects(&self) -> Vec<String> {
        let mut subjects = match self {
            Self::Database { database: Database { name, .. } }
            | Self::DropDatabase { database: name } => vec![name.name.to_lowercase()],
            _ => self.tables().into_iter().map(local_name).collect(),
        };
        subjects.dedup();
        if self.class().is_from_metastore() {
            let id = self.tables().first().and_then(|table| table.id);
            subjects.extend(id.map(|id| format!("{ID_MARK}{id}")));
        }
        subjects
    }

    /// Removes secrets and literals. Nothing is logged before this.
    pub fn redact(&mut self) {
        match self {
            Self::Database { database } => database.redact(),
            Self::Table { table, before } => {
                table.redact();
                before.iter_mut().for_each(|before| redact_location(&mut before.location));
            }
            Self::Partitions { partitions, .. } => {
                partitions.iter_mut().for_each(Partition::redact);
            }
            Self::Query { query } => query.redact(),
            Self::DropDatabase { .. }
            | Self::DropTable { .. }
            | Self::DropPartitions { .. }
            | Self::Write { .. }
            | Self::Read { .. } => {}
        }
    }

    /// The tables that it is about; a renamed one comes under both its names, the new one first.
    pub fn tables(&self) -> Vec<&TableRef> {
        match self {
            Self::Database { .. } | Self::DropDatabase { .. } => Vec::new(),
            Self::Table { table, before } => {
                [&table.identity].into_iter().chain(before.iter().map(|b| &b.identity)).collect()
            }
            Self::DropTable { table }
            | Self::Partitions { table, .. }
            | Self::DropPartitions { table, .. }
            | Self::Write { table, .. }
            | Self::Read { table } => vec![table],
            Self::Query { query } => query.tables(),
        }
    }
}
