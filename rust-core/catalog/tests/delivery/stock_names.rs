//! The names and attributes of Atlas 2.4's own hook, which we must share to update its entities.
//!
//! The two files hold what that hook made in the namespace `Prod`: of statements on Hive 3.1.3,
//! each beside our hook's record of the same run, and of locations. Left out are
//! its scratch directories, and the statements whose names hold a temporary table.

use std::collections::BTreeMap;

use combwise_catalog::change::Change;
use combwise_catalog::graph::Graph;
use combwise_catalog::hive::{DatabaseName, Storage, Table, TableRef};
use combwise_catalog::lineage::Query;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::site::{Host, Site};
use crate::warehouse::column;

#[derive(Deserialize)]
struct StockEntity {
    #[serde(rename = "type")]
    kind: String,
    name: String,
    #[serde(default)]
    attributes: Map<String, Value>,
    #[serde(default)]
    links: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
struct StatementCase {
    query: Query,
    tables: BTreeMap<String, TableOutline>,
    entities: Vec<StockEntity>,
}

#[derive(Deserialize)]
struct TableOutline {
    created: i64,
    columns: Vec<String>,
}

#[derive(Deserialize)]
struct PathCase {
    setting: String,
    location: String,
    entities: Vec<StockEntity>,
}

fn host(site: &Site, setting: &str) -> Host {
    site.embedded_host(&format!("atlas.metadata.namespace=Prod\n{setting}"))
}

fn table(name: &str, created: i64) -> Table {
    let (database, name) = name.split_once('.').unwrap();
    let database = DatabaseName { catalog: "hive".to_owned(), name: database.to_owned() };
    Table { identity: TableRef { created, ..database.table(name) }, ..Table::default() }
}

fn create(host: &Host, table: Table) {
    host.record(&Change::Table { table: Box::new(table), before: None });
}

fn assert_published(host: &Host, entities: &[StockEntity]) {
    host.publish();
    let publisher = host.publisher();
    let graph: &dyn Graph = publisher.graph();
    for StockEntity { kind, name, attributes, links } in entities {
        let ours = graph.expand(kind, std::slice::from_ref(name)).unwrap().remove(0).expect(name);
        for (attribute, value) in attributes {
            assert_eq!(ours.entity.get(attribute), value, "{attribute} of {name}");
        }
        for (attribute, names) in links {
            let ids = ours.links.get(attribute).cloned().unwrap_or_default();
            let far = graph.get(&ids).unwrap().into_iter().flatten();
            let mut far: Vec<_> = far.map(|entity| entity.name).collect();
            far.sort();
            assert_eq!(&far, names, "{attribute} of {name}");
        }
    }
}

#[test]
fn statements_give_the_entities_of_the_stock_hook() {
    let site = Site::with_faults();
    for line in include_str!("stock-statements.jsonl").lines() {
        let case: StatementCase = serde_json::from_str(line).unwrap();
        let host = host(&site, "");
        for (name, outline) in &case.tables {
            let columns = outline.columns.iter().map(|name| column(name)).collect();
            create(&host, Table { columns, ..table(name, outline.created) });
        }
        host.record(&Change::Query { query: Box::new(case.query) });
        assert_published(&host, &case.entities);
    }
}

#[test]
fn locations_give_the_entities_of_the_stock_hook() {
    let site = Site::with_faults();
    for line in include_str!("stock-paths.jsonl").lines() {
        let case: PathCase = serde_json::from_str(line).unwrap();
        let host = host(&site, &case.setting);
        create(&host, external("a.t", &case.location));
        assert_published(&host, &case.entities);
    }
}

/// Atlas checks the types, their mandatory attributes and their relationships.
#[test]
fn atlas_takes_every_kind_of_location_for_a_table_and_for_a_database() {
    let site = Site::new();
    let mut locations = 0;
    for (index, line) in include_str!("stock-paths.jsonl").lines().enumerate() {
        let case: PathCase = serde_json::from_str(line).unwrap();
        let host = site.host(&case.setting);
        // Some of these entities are unique by their path alone, across namespaces.
        let location = case.location.replace("Raw", &site.atlas.namespace);
        let name = format!("d{index}");
        let Change::Database { mut database } = site.commit(|hive| hive.create_database(&name))
        else {
            unreachable!()
        };
        database.location = Some(location.clone());
        host.record(&Change::Database { database });
        create(&host, external(&format!("{name}.t"), &location));
        host.publish();
        assert_eq!(host.status().backlog, 0, "{location}");

        let process = format!("{}:1000", site.name(&format!("{name}.t")));
        let process = site.atlas.find("hive_process", &process).expect(&location);
        let source = &process["relationshipAttributes"]["inputs"][0];
        assert_eq!(source["typeName"], case.entities.last().unwrap().kind);
        let database = site.find("hive_db", &name).unwrap();
        let path = &database["relationshipAttributes"]["locationPath"];
        locations += usize::from(path["guid"] == source["guid"]);
    }
    assert_eq!(locations, 11, "all but a bucket and two Ozone keys, which are no paths to Atlas");
}

fn external(name: &str, location: &str) -> Table {
    let storage = Storage { location: Some(location.to_owned()), ..Storage::default() };
    Table { kind: "EXTERNAL_TABLE".to_owned(), storage, ..table(name, 1) }
}
