//! Hosts with a log each, one metastore, and one Atlas.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use combwise_catalog::change::Change;
use combwise_catalog::compare::{self, Difference, Scope, Summary};
use combwise_catalog::graph::Graph;
use combwise_catalog::hook::{Hook, Options};
use combwise_catalog::metastore::Metastore;
use combwise_catalog::settings::Settings;
use combwise_catalog::{Catalog, Publisher, Status};
use combwise_test_atlas::{FakeAtlas, Faults, TestAtlas};
use serde_json::Value;
use tempfile::TempDir;

use crate::warehouse::{Shared, Warehouse};

pub struct Site {
    pub atlas: TestAtlas,
    pub warehouse: Shared,
    pub directory: TempDir,
    hosts: Cell<u32>,
}

pub struct Host {
    pub hook: Hook,
    pub catalog: Catalog,
    pub settings: Settings,
    pub options: Options,
}

impl Site {
    /// On the real Atlas, if there is one.
    pub fn new() -> Self {
        Self::on(TestAtlas::start())
    }

    pub fn with_faults() -> Self {
        Self::on(TestAtlas::fake())
    }

    fn on(atlas: TestAtlas) -> Self {
        let directory = tempfile::tempdir().unwrap();
        Self { atlas, warehouse: Shared::default(), directory, hosts: Cell::new(0) }
    }

    pub fn fake(&self) -> &FakeAtlas {
        self.atlas.fake.as_ref().unwrap()
    }

    pub fn set_faults(&self, faults: Faults) {
        self.fake().set_faults(faults).unwrap();
    }

    /// Atlas refuses every write that holds this text.
    pub fn refuse(&self, text: &str) {
        self.set_faults(Faults { refuse_text: Some(text.to_owned()), ..Faults::default() });
    }

    pub fn host(&self, properties: &str) -> Host {
        let TestAtlas { url, user, password, .. } = &self.atlas;
        self.embedded_host(&format!(
            "atlas.rest.address={url}\ncombwise.atlas.user={user}\n\
             combwise.atlas.password={password}\n{properties}"
        ))
    }

    pub fn embedded_host(&self, properties: &str) -> Host {
        let host = format!("host{}", self.hosts.replace(self.hosts.get() + 1));
        let file = self.directory.path().join(format!("{host}.properties"));
        let text = format!("atlas.metadata.namespace={}\n{properties}", self.atlas.namespace);
        std::fs::write(&file, text).unwrap();
        let catalog: PathBuf = file.with_extension("db");
        Host::start(Options { catalog, properties: Some(file), host, defaults: Vec::new() })
    }

    /// A host that has imported the databases `a` and `b`.
    pub fn first_host(&self, properties: &str) -> Host {
        let host = self.host(properties);
        self.add_databases(&host);
        host
    }

    pub fn add_databases(&self, host: &Host) {
        self.commit(|hive| hive.create_database("a"));
        self.commit(|hive| hive.create_database("b"));
        self.sync(host);
    }

    /// Hive commits the statement, and no hook hears of it.
    pub fn commit(&self, statement: impl FnOnce(&mut Warehouse) -> Change) -> Change {
        statement(&mut self.warehouse.lock())
    }

    pub fn run(&self, host: &Host, statement: impl FnOnce(&mut Warehouse) -> Change) {
        host.record(&self.commit(statement));
    }

    pub fn sync(&self, host: &Host) -> Summary {
        self.sync_scope(host, &Scope::default()).unwrap()
    }

    pub fn sync_scope(&self, host: &Host, scope: &Scope) -> combwise_core::Result<Summary> {
        compare::sync(
            &host.publisher(),
            Metastore(&mut self.warehouse.clone()),
            scope,
            &mut Vec::new(),
        )
    }

    pub fn diff(&self, host: &Host) -> Vec<Difference> {
        let (mut differences, mut reader) = (Vec::new(), self.warehouse.clone());
        let (publisher, scope) = (host.publisher(), Scope::default());
        compare::diff(
            publisher.graph(),
            &host.settings,
            Metastore(&mut reader),
            &scope,
            &mut differences,
        )
        .unwrap();
        differences
    }

    pub fn name(&self, local: &str) -> String {
        format!("{local}@{}", self.atlas.namespace)
    }

    pub fn find(&self, kind: &str, local: &str) -> Option<Value> {
        self.atlas.find(kind, &self.name(local))
    }

    #[track_caller]
    pub fn guid(&self, kind: &str, local: &str) -> String {
        self.find(kind, local).expect(local)["guid"].as_str().unwrap().to_owned()
    }

    /// Checks the graph against the warehouse, without the code under test.
    #[track_caller]
    pub fn assert_true(&self, graph: &dyn Graph, context: &str) {
        let mut wanted: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        let hive = self.warehouse.lock();
        let mut want =
            |kind, local: String| wanted.entry(kind).or_default().push(self.name(&local));
        hive.databases.keys().for_each(|name| want("hive_db", name.clone()));
        for (name, held) in &hive.tables {
            want("hive_table", name.clone());
            held.table
                .all_columns()
                .for_each(|it| want("hive_column", format!("{name}.{}", it.name)));
            let stored = graph.find("hive_table", &[self.name(name)]).unwrap().remove(0);
            let parameters = stored.map(|stored| stored.get("parameters")["n"].clone());
            let n = serde_json::json!(held.table.parameters.get("n"));
            assert_eq!(parameters, Some(n), "{name} {context}");
            for partition in held.partitions.values() {
                let name = format!("{name}/{}", partition.name);
                let stored =
                    graph.find("combwise_partition", &[self.name(&name)]).unwrap().remove(0);
                let stored =
                    stored.map(|it| (it.text("location").to_owned(), it.number("rowCount")));
                assert_eq!(
                    stored,
                    partition.location.clone().zip(partition.rows),
                    "{name} {context}"
                );
                want("combwise_partition", name);
            }
        }
        for kind in ["hive_db", "hive_table", "hive_column", "combwise_partition"] {
            let mut names = graph.names(kind, &self.name("")).unwrap();
            let mut wanted = wanted.remove(kind).unwrap_or_default();
            names.sort();
            wanted.sort();
            assert_eq!(names, wanted, "{context}");
        }
    }
}

impl Host {
    pub fn start(options: Options) -> Self {
        let settings = Settings::load(options.properties.as_deref(), &[]).unwrap();
        let catalog = Catalog::open(&options.catalog).unwrap();
        Self { hook: Hook::new(options.clone()), catalog, settings, options }
    }

    pub fn record(&self, change: &Change) {
        self.hook.record(&serde_json::to_vec(change).unwrap()).unwrap();
    }

    pub fn publisher(&self) -> Publisher<'_> {
        Publisher::new(&self.catalog, &self.settings, &self.options.host).unwrap()
    }

    /// Tries every change, whether or not it is due.
    pub fn publish(&self) -> u64 {
        self.catalog.replay().unwrap();
        self.publisher().drain().unwrap()
    }

    /// For states that take days or a wrong clock to reach.
    pub fn edit_catalog(&self, sql: &str) {
        rusqlite::Connection::open(&self.options.catalog).unwrap().execute_batch(sql).unwrap();
    }

    pub fn status(&self) -> Status {
        self.hook.status().unwrap()
    }

    /// With the publisher and the repair thread running, as in a metastore.
    pub fn while_running(&self, warehouse: &Shared, test: impl FnOnce()) {
        struct Stop<'a>(&'a Hook);
        impl Drop for Stop<'_> {
            fn drop(&mut self) {
                self.0.stop();
            }
        }
        let hook = &self.hook;
        std::thread::scope(|scope| {
            scope.spawn(|| hook.publish());
            scope.spawn(|| hook.repair(&mut warehouse.clone()));
            let _stop = Stop(hook);
            test();
        });
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "never: {what}");
        sleep(Duration::from_millis(100));
    }
}
