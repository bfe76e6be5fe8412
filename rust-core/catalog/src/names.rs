//! Qualified names. Those of stock entities are the stock hook's, so that its entities are updated.

use crate::hive::{DatabaseName, TableRef};

const DEFAULT_CATALOG: &str = "hive";

/// Tells one cluster's entities from another's in the same Atlas.
#[derive(Clone, Debug, PartialEq)]
pub struct Namespace(pub String);

impl Namespace {
    /// What every name ends in.
    pub fn suffix(&self) -> String {
        format!("@{}", self.0)
    }

    pub fn database(&self, database: &DatabaseName) -> String {
        let local = match database.catalog.to_lowercase().as_str() {
            "" | DEFAULT_CATALOG => database.name.clone(),
            catalog => format!("{catalog}:{}", database.name),
        };
        local.to_lowercase() + &self.suffix()
    }

    pub fn table(&self, table: &TableRef) -> String {
        local_name(table) + &self.suffix()
    }

    /// The name of a table's details, which a rename keeps if the metastore gives ids. The time of
    /// creation guards against a rebuilt metastore that counts from one again.
    pub fn details(&self, table: &TableRef) -> String {
        let identity = table.id.map_or_else(|| local_name(table), |id| id.to_string());
        format!("{identity}:{}{}", table.created, self.suffix())
    }

    /// From here on, `table` is a qualified name.
    pub fn column(&self, table: &str, column: &str) -> String {
        format!("{}.{}{}", self.local(table), column.to_lowercase(), self.suffix())
    }

    pub fn storage(&self, table: &str) -> String {
        format!("{table}_storage")
    }

    pub fn partition(&self, table: &str, partition: &str) -> String {
        format!("{}/{partition}{}", self.local(table), self.suffix())
    }

    /// A qualified name without the namespace.
    pub fn local<'a>(&self, name: &'a str) -> &'a str {
        name.strip_suffix(&self.suffix()).unwrap_or(name)
    }
}

/// `database.table`.
pub fn local_name(table: &TableRef) -> String {
    format!("{}.{}", table.database, table.name).to_lowercase()
}
