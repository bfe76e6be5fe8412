//! The metastore's objects, as the Java classes send them and as the log stores them.
//! Times are seconds since 1970. An absent field is empty.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::redact;

pub type Parameters = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct DatabaseName {
    /// Empty, or `hive`, for the default catalog.
    pub catalog: String,
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Database {
    #[serde(flatten)]
    pub name: DatabaseName,
    pub description: Option<String>,
    pub location: Option<String>,
    pub managed_location: Option<String>,
    pub owner: Option<String>,
    /// `USER`, `ROLE` or `GROUP`.
    pub owner_type: Option<String>,
    pub parameters: Parameters,
}

/// Which table, under the name that it had at the time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TableRef {
    pub catalog: String,
    pub database: String,
    pub name: String,
    /// The metastore's own id, which a rename keeps. Hive 3.1 does not tell it.
    pub id: Option<i64>,
    pub created: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Table {
    #[serde(flatten)]
    pub identity: TableRef,
    /// `MANAGED_TABLE`, `EXTERNAL_TABLE`, `VIRTUAL_VIEW` or `MATERIALIZED_VIEW`.
    pub kind: String,
    pub owner: Option<String>,
    pub last_access: i64,
    pub retention: i64,
    pub parameters: Parameters,
    pub view_original_text: Option<String>,
    pub view_expanded_text: Option<String>,
    pub columns: Vec<Column>,
    pub partition_keys: Vec<Column>,
    pub storage: Storage,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Column {
    pub name: String,
    #[serde(rename = "type")]
    pub hive_type: String,
    pub comment: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Storage {
    pub location: Option<String>,
    pub input_format: Option<String>,
    pub output_format: Option<String>,
    pub compressed: bool,
    pub stored_as_subdirectories: bool,
    pub buckets: i64,
    pub bucket_columns: Vec<String>,
    pub sort_columns: Vec<SortColumn>,
    pub serde_name: Option<String>,
    pub serde_library: Option<String>,
    pub serde_parameters: Parameters,
    pub parameters: Parameters,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SortColumn {
    pub name: String,
    /// 1 is ascending, 0 descending.
    pub order: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Partition {
    /// As Hive spells it, escaped: `dt=2024-01-01/hour=03%3A00`.
    pub name: String,
    /// The name that it had, if this change renames it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_name: Option<String>,
    pub values: Vec<String>,
    pub created: i64,
    pub location: Option<String>,
    pub input_format: Option<String>,
    pub output_format: Option<String>,
    pub serde_library: Option<String>,
    pub buckets: i64,
    /// Hive's statistics `numRows`, `totalSize` and `numFiles`. Negative means unknown.
    pub rows: Option<i64>,
    pub bytes: Option<i64>,
    pub files: Option<i64>,
}

impl DatabaseName {
    /// Whichever table has this name.
    pub fn table(&self, name: &str) -> TableRef {
        let Self { catalog, name: database } = self.clone();
        TableRef { catalog, database, name: name.to_owned(), ..TableRef::default() }
    }
}

impl TableRef {
    /// As a metastore that gives no ids would know it.
    pub fn without_id(&self) -> Self {
        Self { id: None, ..self.clone() }
    }

    pub fn database_name(&self) -> DatabaseName {
        DatabaseName { catalog: self.catalog.clone(), name: self.database.clone() }
    }
}

impl Database {
    pub fn redact(&mut self) {
        redact::parameters(&mut self.parameters);
        redact_location(&mut self.location);
        redact_location(&mut self.managed_location);
    }
}

impl Table {
    pub fn redact(&mut self) {
        redact::parameters(&mut self.parameters);
        redact::parameters(&mut self.storage.parameters);
        redact::parameters(&mut self.storage.serde_parameters);
        redact_location(&mut self.storage.location);
        for text in [&mut self.view_original_text, &mut self.view_expanded_text] {
            *text = text.as_deref().map(redact::query);
        }
    }

    pub fn all_columns(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().chain(&self.partition_keys)
    }
}

impl Partition {
    /// Its name, after the one that it had if this change renames it.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.previous_name.iter().chain([&self.name])
    }

    pub fn redact(&mut self) {
        redact_location(&mut self.location);
    }
}

pub fn redact_location(location: &mut Option<String>) {
    *location = location.as_deref().map(redact::url);
}
