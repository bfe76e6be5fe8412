//! Qualified names. Those of stock entities are the stock hook's, so that its entities are updated.

use crate::hive::{DatabaseName, TableRef};

const DEFAULT_CATALOG: &str = "hive";
const SPARE_MARK: char = '~';

/// Tells one cluster's entities from another's in the same Atlas.
#[derive(Clone, Debug, PartialEq)]
pub struct Namespace(pub String);

impl Namespace {
    /// What every name ends in.
    pub fn suffix(&self) -> String {
        format!("@{}", self.0)
    }

    pub fn database(&self, database: &DatabaseName) -> String {
        let prefix = other_catalog(&database.catalog).map(|catalog| catalog + ":");
        prefix.unwrap_or_default() + &database.name.to_lowercase() + &self.suffix()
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

    /// The reverse of [`Namespace::partition`]. A table's name may hold slashes too.
    pub fn partition_within<'a>(&self, table: &str, partition: &'a str) -> Option<&'a str> {
        self.local(partition).strip_prefix(self.local(table))?.strip_prefix('/')
    }

    /// For a table whose own name is taken. Hive 4 allows real names that look like this.
    pub fn spare(&self, table: &str, number: i64) -> String {
        format!("{}{SPARE_MARK}{number}{}", self.local(table), self.suffix())
    }

    /// The name that a spare one stands in for. Any other name stays as it is.
    pub fn proper(&self, table: &str) -> String {
        let spare = self.local(table).rsplit_once(SPARE_MARK);
        let spare = spare.filter(|(_, number)| number.parse::<i64>().is_ok());
        spare.map_or_else(|| table.to_owned(), |(local, _)| local.to_owned() + &self.suffix())
    }

    /// The reverse of [`Namespace::table`] and [`Namespace::details`].
    pub fn identity(&self, table: &str, details: Option<&str>, created: i64) -> TableRef {
        let key = details.and_then(|details| self.local(details).rsplit_once(':'));
        let id = key.and_then(|(identity, _)| identity.parse().ok());
        let local = key.filter(|_| id.is_none()).map_or(self.local(table), |(name, _)| name);
        let (database, name) = local.split_once('.').unwrap_or_default();
        let created = key.and_then(|(_, created)| created.parse().ok()).unwrap_or(created);
        TableRef {
            catalog: String::new(),
            database: database.into(),
            name: name.into(),
            id,
            created,
        }
    }

    /// A qualified name without the namespace.
    pub fn local<'a>(&self, name: &'a str) -> &'a str {
        name.strip_suffix(&self.suffix()).unwrap_or(name)
    }
}

/// `None` for Hive's default catalog.
pub fn other_catalog(catalog: &str) -> Option<String> {
    Some(catalog.to_lowercase()).filter(|name| !["", DEFAULT_CATALOG].contains(&name.as_str()))
}

/// `database.table`.
pub fn local_name(table: &TableRef) -> String {
    format!("{}.{}", table.database, table.name).to_lowercase()
}
