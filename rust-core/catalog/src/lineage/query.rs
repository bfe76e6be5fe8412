//! A statement as the query hook sends it, and as the log stores it.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::hive::{DatabaseName, TableRef};
use crate::redact;

/// Atlas takes no longer text, so the log need not keep it.
const MAX_TEXT_BYTES: usize = 32_000;

/// A statement that HiveServer2 has run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Query {
    /// Hive's name for it, such as `QUERY` or `CREATETABLE_AS_SELECT`.
    pub operation: String,
    pub text: String,
    pub id: String,
    pub user: String,
    pub host: String,
    /// Milliseconds since 1970.
    pub started: i64,
    pub ended: i64,
    pub inputs: Vec<Input>,
    /// In Hive's order. A table comes once for each kind of write.
    pub outputs: Vec<Output>,
    /// A column comes once for each branch of the statement that writes it.
    pub columns: Vec<Derivation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Object {
    /// Its `created` is 0 where Hive does not tell it, as for a new view.
    Table(TableRef),
    Database(DatabaseName),
    Path(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    #[serde(flatten)]
    pub object: Object,
    /// It is under a view that the statement names.
    #[serde(default)]
    pub indirect: bool,
    /// An earlier statement read it, into a temporary table that this one reads.
    #[serde(default)]
    pub earlier: bool,
    /// Hive lists some of its partitions too.
    #[serde(default)]
    pub partitioned: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    #[serde(flatten)]
    pub object: Object,
    /// Hive's write type, such as `INSERT_OVERWRITE`.
    #[serde(default)]
    pub kind: String,
    /// Hive lists the object itself, and not only its partitions.
    #[serde(default)]
    pub whole: bool,
    #[serde(default)]
    pub partitions: Vec<String>,
}

/// Where a column's values come from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Derivation {
    #[serde(flatten)]
    pub target: ColumnName,
    pub dependency: Dependency,
    pub expression: Option<String>,
    /// The columns of each table, named as in [`ColumnName`].
    pub sources: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct ColumnName {
    /// `database.table`, one of the statement's inputs or outputs.
    pub table: String,
    /// Empty for the table's rows as such, as in `count(*)`.
    pub column: String,
}

/// From the most direct to the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Dependency {
    #[default]
    Simple,
    Expression,
    Script,
}

/// What a statement means for the graph.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    /// INSERT, UPDATE, DELETE, MERGE, SELECT, EXPORT, or the rebuild of a materialised view.
    Run,
    /// LOAD or IMPORT, which move files and read no table.
    Load,
    /// CREATE TABLE AS SELECT, or CREATE MATERIALIZED VIEW.
    CreateAndFill,
    DefineView,
    CreateTable,
    AlterTable,
    DefineDatabase,
    Other,
}

impl Query {
    pub fn redact(&mut self) {
        self.text = shortened(redact::query(&self.text));
        let inputs = self.inputs.iter_mut().map(|input| &mut input.object);
        for object in inputs.chain(self.outputs.iter_mut().map(|output| &mut output.object)) {
            if let Object::Path(path) = object {
                *path = redact::url(path);
            }
        }
        for Derivation { target, expression, sources, .. } in &mut self.columns {
            let is_column = |word: &str| {
                sources.values().flatten().chain([&target.column]).any(|column| column == word)
            };
            *expression = expression.take().map(|e| shortened(redact::expression(&e, is_column)));
        }
    }

    /// Every table that it reads or writes.
    pub fn tables(&self) -> Vec<&TableRef> {
        let inputs = self.inputs.iter().map(|input| &input.object);
        distinct_tables(self.outputs.iter().map(|output| &output.object).chain(inputs))
    }

    /// The tables whose count of reads it raises, each once.
    pub fn reads(&self) -> Vec<&TableRef> {
        if !matches!(self.action(), Action::Run | Action::CreateAndFill) {
            return Vec::new();
        }
        distinct_tables(self.inputs.iter().filter(|input| !input.earlier).map(|i| &i.object))
    }

    /// Whether it gives the graph anything. A plain SELECT stays in the log only.
    pub fn has_lineage(&self) -> bool {
        self.targets().next().is_some()
    }

    /// What it wrote or defined. Hive also lists as outputs what it merely locks.
    pub(super) fn targets(&self) -> impl Iterator<Item = &Output> {
        let action = self.action();
        self.outputs.iter().filter(move |output| match (action, &output.object) {
            (Action::Other, _) => false,
            (Action::DefineDatabase, object) => matches!(object, Object::Database(_)),
            (Action::Run, Object::Path(_)) => true,
            // A rename lists the new name too, but without the table's id.
            (Action::AlterTable, object) => {
                self.inputs.iter().any(|input| input.object == *object) && object.table().is_some()
            }
            (_, object) => object.table().is_some(),
        })
    }

    pub(super) fn action(&self) -> Action {
        match self.operation.as_str() {
            // Hive 3.1 calls this a query that writes its table.
            "QUERY" if self.starts_with(&["analyze"]) => Action::Other,
            _ if self.starts_with(&["alter", "materialized", "view"]) && self.is_rebuild() => {
                Action::Run
            }
            "QUERY" | "EXPORT" => Action::Run,
            "LOAD" | "IMPORT" => Action::Load,
            "CREATETABLE_AS_SELECT" | "CREATE_MATERIALIZED_VIEW" => Action::CreateAndFill,
            "CREATEVIEW" | "ALTERVIEW_AS" => Action::DefineView,
            "CREATETABLE" => Action::CreateTable,
            "CREATEDATABASE" => Action::DefineDatabase,
            operation if operation.starts_with("ALTERDATABASE") => Action::DefineDatabase,
            operation if RECORDED_ALTERS.contains(&operation) => Action::AlterTable,
            _ => Action::Other,
        }
    }

    /// Hive reports it alike whether or not it did anything.
    pub(super) fn is_conditional_view(&self) -> bool {
        self.starts_with(&["create", "view", "if", "not", "exists"])
    }

    pub(super) fn starts_with(&self, keywords: &[&str]) -> bool {
        let mut words = self.text.split_whitespace();
        keywords.iter().all(|keyword| words.next().is_some_and(|w| w.eq_ignore_ascii_case(keyword)))
    }

    /// Each version of Hive has another name for that operation.
    fn is_rebuild(&self) -> bool {
        let last = self.text.split_whitespace().next_back().unwrap_or_default();
        last.eq_ignore_ascii_case("rebuild")
    }
}

/// The stock hook's list. Statements about partitions would bury a table's history.
const RECORDED_ALTERS: &[&str] = &[
    "ALTERTABLE_ADDCOLS",
    "ALTERTABLE_BUCKETNUM",
    "ALTERTABLE_CLUSTER_SORT",
    "ALTERTABLE_FILEFORMAT",
    "ALTERTABLE_LOCATION",
    "ALTERTABLE_PARTCOLTYPE",
    "ALTERTABLE_PROPERTIES",
    "ALTERTABLE_RENAME",
    "ALTERTABLE_RENAMECOL",
    "ALTERTABLE_REPLACECOLS",
    "ALTERTABLE_SERDEPROPERTIES",
    "ALTERTABLE_SERIALIZER",
    "ALTERVIEW_PROPERTIES",
    "ALTERVIEW_RENAME",
];

impl Action {
    /// Whether it makes a process of its own.
    pub fn has_process(self) -> bool {
        matches!(self, Self::Run | Self::Load | Self::CreateAndFill | Self::DefineView)
    }

    /// Whether it is kept in the history of its table.
    pub fn is_ddl(self) -> bool {
        matches!(
            self,
            Self::CreateAndFill | Self::DefineView | Self::CreateTable | Self::AlterTable
        )
    }
}

impl Output {
    pub(super) fn changes_rows(&self) -> bool {
        ["INSERT", "INSERT_OVERWRITE", "UPDATE", "DELETE"].contains(&self.kind.as_str())
    }
}

impl Object {
    pub fn table(&self) -> Option<&TableRef> {
        match self {
            Self::Table(table) => Some(table),
            Self::Database(_) | Self::Path(_) => None,
        }
    }

    pub fn path(&self) -> Option<&str> {
        match self {
            Self::Path(path) => Some(path),
            Self::Table(_) | Self::Database(_) => None,
        }
    }
}

pub(super) fn distinct_tables<'a>(objects: impl Iterator<Item = &'a Object>) -> Vec<&'a TableRef> {
    let mut seen = HashSet::new();
    let tables = objects.filter_map(Object::table);
    tables.filter(|table| seen.insert((&table.database, &table.name))).collect()
}

fn shortened(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
    text
}
