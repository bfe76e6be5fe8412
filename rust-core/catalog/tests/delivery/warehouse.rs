//! A metastore in memory. Each statement returns the events that Hive's would give.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use combwise_catalog::change::{Before, Change};
use combwise_catalog::hive::{Column, Database, DatabaseName, Partition, Storage, Table, TableRef};
use combwise_catalog::metastore::{Notification, Reader, Request};
use combwise_catalog::names::other_catalog;
use serde_json::{Value, json};

/// A table of this name is listed, but asking for it fails.
pub const UNREADABLE: &str = "unreadable";

#[derive(Clone, Default)]
pub struct Shared(Arc<Mutex<Warehouse>>);

#[derive(Default)]
pub struct Warehouse {
    pub uuid: String,
    /// As Hive 3.1.
    pub hides_ids: bool,
    pub databases: BTreeMap<String, Database>,
    /// By `database.table`, after `catalog:` outside the default catalog.
    pub tables: BTreeMap<String, Held>,
    pub notifications: Option<Vec<Notification>>,
    /// The names of the tables that have been asked for.
    pub read: Vec<String>,
    /// The name of a table whose partitions cannot be read.
    pub damaged: Option<String>,
    serial: i64,
}

#[derive(Clone)]
pub struct Held {
    pub table: Table,
    pub partitions: BTreeMap<String, Partition>,
}

impl Shared {
    pub fn lock(&self) -> MutexGuard<'_, Warehouse> {
        self.0.lock().unwrap()
    }
}

pub fn column(name: &str) -> Column {
    Column { name: name.to_owned(), hive_type: "int".to_owned(), comment: None }
}

impl Warehouse {
    pub fn next(&mut self) -> i64 {
        self.serial += 1;
        self.serial
    }

    pub fn create_database(&mut self, name: &str) -> Change {
        let (key, (catalog, name)) = (name, name.split_once(':').unwrap_or(("hive", name)));
        let name = DatabaseName { catalog: catalog.to_owned(), name: name.to_owned() };
        let location = Some(format!("hdfs://nn/{}", name.name));
        let database = Database { name, location, ..Database::default() };
        self.databases.insert(key.to_owned(), database.clone());
        Change::Database { database }
    }

    pub fn drop_database(&mut self, name: &str) -> Change {
        Change::DropDatabase { database: self.databases.remove(name).unwrap().name }
    }

    pub fn create(&mut self, name: &str, columns: &[&str]) -> Change {
        let (serial, (database, table)) = (self.next(), name.split_once('.').unwrap());
        let identity = TableRef {
            id: (!self.hides_ids).then_some(serial),
            created: 1_700_000_000 + serial,
            ..self.databases[database].name.table(table)
        };
        let table = Table {
            identity,
            kind: "MANAGED_TABLE".to_owned(),
            columns: columns.iter().map(|name| column(name)).collect(),
            partition_keys: vec![column("dt")],
            storage: Storage { location: Some(format!("hdfs://nn/{name}")), ..Storage::default() },
            ..Table::default()
        };
        let held = Held { table: table.clone(), partitions: BTreeMap::new() };
        assert!(self.tables.insert(name.to_owned(), held).is_none());
        self.notify("CREATE_TABLE", &table.identity);
        Change::Table { table: Box::new(table), before: None }
    }

    pub fn alter(
        &mut self,
        name: &str,
        operation: Option<&str>,
        edit: impl FnOnce(&mut Table),
    ) -> Change {
        let mut held = self.tables.remove(name).unwrap();
        let old = held.table.clone();
        edit(&mut held.table);
        let table = held.table.clone();
        for partition in held.partitions.values_mut() {
            partition.location = location(&table, &partition.name);
        }
        assert!(self.tables.insert(key(&table.identity), held).is_none());
        self.notify("ALTER_TABLE", &table.identity);
        let before = Before {
            identity: old.identity,
            location: old.storage.location,
            columns: old.columns,
            partition_keys: old.partition_keys,
            operation: operation.map(str::to_owned),
        };
        Change::Table { table: Box::new(table), before: Some(before) }
    }

    pub fn set(&mut self, name: &str, key: &str, value: impl ToString) -> Change {
        self.alter(name, Some("ADDPROPS"), |table| {
            table.parameters.insert(key.to_owned(), value.to_string());
        })
    }

    pub fn rename(&mut self, name: &str, to: &str) -> Change {
        self.alter(name, Some("RENAME"), |table| {
            let (database, name) = to.split_once('.').unwrap();
            (table.identity.database, table.identity.name) = (database.into(), name.into());
            table.storage.location = Some(format!("hdfs://nn/{to}"));
        })
    }

    pub fn drop_table(&mut self, name: &str) -> Change {
        let table = self.tables.remove(name).unwrap().table.identity;
        self.notify("DROP_TABLE", &table);
        Change::DropTable { table }
    }

    pub fn put_partitions(&mut self, name: &str, days: impl IntoIterator<Item = i64>) -> Change {
        let rows = Some(self.next());
        let held = self.tables.get_mut(name).unwrap();
        let partition = |day: i64| {
            let name = format!("dt={day}");
            let location = location(&held.table, &name);
            Partition {
                name,
                values: vec![day.to_string()],
                location,
                rows,
                ..Partition::default()
            }
        };
        let partitions: Vec<_> = days.into_iter().map(partition).collect();
        held.partitions.extend(partitions.iter().map(|it| (it.name.clone(), it.clone())));
        let table = held.table.identity.clone();
        self.notify("ADD_PARTITION", &table);
        Change::Partitions { table, partitions }
    }

    pub fn drop_partition(&mut self, name: &str, day: i64) -> Change {
        let (held, partition) = (self.tables.get_mut(name).unwrap(), format!("dt={day}"));
        held.partitions.remove(&partition);
        let table = held.table.identity.clone();
        self.notify("DROP_PARTITION", &table);
        Change::DropPartitions { table, names: vec![partition] }
    }

    fn notify(&mut self, kind: &str, table: &TableRef) {
        if let Some(log) = &mut self.notifications {
            log.push(Notification {
                id: log.last().map_or(1, |last| last.id + 1),
                kind: kind.to_owned(),
                catalog: table.catalog.clone(),
                database: Some(table.database.clone()),
                table: Some(table.name.clone()),
            });
        }
    }

    fn held(&self, table: &TableRef) -> Option<&Held> {
        self.tables.get(&key(table))
    }

    fn answer(&mut self, request: Request) -> Value {
        match request {
            Request::Identity => json!(format!("metastore{}", self.uuid)),
            Request::Databases => json!(Vec::from_iter(self.databases.values())),
            Request::TableNames { database } => {
                let tables = self.tables.values().map(|held| &held.table.identity);
                tables
                    .filter(|it| it.database_name() == database)
                    .map(|it| json!(it.name))
                    .collect()
            }
            Request::Tables { database, names } => {
                self.read.extend(names.iter().cloned());
                let held = names.iter().filter_map(|name| self.held(&database.table(name)));
                held.map(|held| json!(held.table)).collect()
            }
            Request::PartitionNames { table } => {
                json!(Vec::from_iter(self.held(&table).iter().flat_map(|it| it.partitions.keys())))
            }
            Request::Partitions { table, names } => {
                let found = names.iter().filter_map(|name| self.held(&table)?.partitions.get(name));
                json!(Vec::from_iter(found))
            }
            Request::LastNotification => {
                json!(self.notifications.as_ref().map(|log| log.last().map_or(0, |last| last.id)))
            }
            Request::Notifications { after, limit } => {
                let later = self.notifications.iter().flatten().filter(|it| it.id > after);
                let page: Vec<_> = later.take(limit).collect();
                json!(page.first().is_none_or(|first| first.id == after + 1).then_some(page))
            }
        }
    }
}

fn key(table: &TableRef) -> String {
    let catalog = other_catalog(&table.catalog).map(|catalog| catalog + ":");
    format!("{}{}.{}", catalog.unwrap_or_default(), table.database, table.name)
}

fn location(table: &Table, partition: &str) -> Option<String> {
    table.storage.location.as_ref().map(|directory| format!("{directory}/{partition}"))
}

impl Reader for Shared {
    fn exchange(&mut self, request: &[u8]) -> combwise_core::Result<Vec<u8>> {
        let mut hive = self.lock();
        let reply = match serde_json::from_slice(request).unwrap() {
            Request::Partitions { table, .. } if hive.damaged == Some(key(&table)) => {
                json!({"error": "no storage descriptor"})
            }
            Request::Tables { names, .. } if names.iter().any(|name| name == UNREADABLE) => {
                json!({"error": "no serde"})
            }
            request => json!({"answer": hive.answer(request)}),
        };
        Ok(reply.to_string().into_bytes())
    }
}
