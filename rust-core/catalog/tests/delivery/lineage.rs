//! What statements give Atlas. These run on the real Atlas too, unless they count requests.

use combwise_catalog::change::Change;
use combwise_catalog::lineage::Query;
use combwise_test_atlas::Faults;
use serde_json::{Value, json};

use crate::site::{Host, Site};
use crate::warehouse::column;

/// Milliseconds, a little after the warehouse's tables were created.
const NOW: i64 = 1_700_000_500_000;

/// A host whose Atlas has these tables, each with the columns `x` and `y`.
fn host_with(site: &Site, properties: &str, tables: &[&str]) -> Host {
    let host = site.first_host(properties);
    tables.iter().for_each(|name| site.run(&host, |hive| hive.create(name, &["x", "y"])));
    host.publish();
    host
}

/// An INSERT that starts `at` milliseconds from now. A flow is `target.column<source.column`.
fn insert(site: &Site, at: i64, flows: &[&str]) -> Query {
    let (mut inputs, mut outputs, mut columns) = (Vec::new(), Vec::new(), Vec::new());
    let identity = |name: &str| site.warehouse.lock().tables[name].table.identity.clone();
    for flow in flows {
        let (target, source) = flow.split_once('<').unwrap();
        let [(target, to), (source, from)] = [target, source].map(|n| n.rsplit_once('.').unwrap());
        inputs.push(json!({"table": identity(source)}));
        outputs.push(json!({"table": identity(target), "kind": "INSERT", "whole": true}));
        columns.push(json!({"table": target, "column": to, "sources": {source: [from]}}));
    }
    let query = json!({
        "operation": "QUERY", "text": format!("INSERT {flows:?}"), "id": "q", "user": "ann",
        "host": "h", "started": NOW + at, "ended": NOW + at + 5,
        "inputs": inputs, "outputs": outputs, "columns": columns,
    });
    serde_json::from_value(query).unwrap()
}

fn view(site: &Site, at: i64, text: &str, flows: &[&str]) -> Query {
    Query { operation: "CREATEVIEW".into(), text: text.into(), ..insert(site, at, flows) }
}

fn record(host: &Host, query: Query) {
    host.record(&Change::Query { query: Box::new(query) });
}

fn linked(site: &Site, entity: &Value, attribute: &str) -> Vec<Value> {
    let links = entity["relationshipAttributes"][attribute].as_array().into_iter().flatten();
    let live =
        links.filter(|l| l["relationshipStatus"] == "ACTIVE" && l["entityStatus"] == "ACTIVE");
    live.map(|link| site.atlas.entity(link["guid"].as_str().unwrap())).collect()
}

fn names(site: &Site, entity: &Value, attribute: &str) -> Vec<String> {
    let name = |far: &Value| far["attributes"]["qualifiedName"].as_str().unwrap().to_owned();
    let far = linked(site, entity, attribute);
    let mut names: Vec<_> = far.iter().map(|far| name(far).replace(&site.name(""), "")).collect();
    names.sort();
    names
}

/// The one process that writes a table.
fn process(site: &Site, table: &str) -> Value {
    let mut all = linked(site, &site.find("hive_table", table).unwrap(), "outputFromProcesses");
    assert_eq!(all.len(), 1, "{all:?}");
    all.remove(0)
}

fn flows(site: &Site, table: &str) -> Vec<String> {
    let side = |flow: &Value, side| names(site, flow, side).join("+");
    let all = linked(site, &process(site, table), "columnLineages");
    let mut all: Vec<_> =
        all.iter().map(|f| side(f, "outputs") + "<" + &side(f, "inputs")).collect();
    all.sort();
    all
}

fn executions(site: &Site, table: &str) -> usize {
    linked(site, &process(site, table), "processExecutions").len()
}

#[test]
fn each_target_of_a_multi_insert_keeps_its_own_sources() {
    let site = Site::new();
    let host = host_with(&site, "", &["a.s", "a.t", "a.u"]);
    record(&host, insert(&site, 0, &["a.u.x<a.s.y", "a.t.x<a.s.x", "a.t.x<a.s.dt"]));
    host.publish();
    assert_eq!(flows(&site, "a.t"), ["a.t.x<a.s.dt+a.s.x", "a.u.x<a.s.y"]);
}

#[test]
fn a_repeated_statement_writes_only_its_execution() {
    let site = Site::with_faults();
    let host = host_with(&site, "", &["a.s", "a.t"]);
    record(&host, insert(&site, 0, &["a.t.x<a.s.x"]));
    host.publish();
    let before = site.fake().requests().len();
    (1..=20).for_each(|run| record(&host, insert(&site, run * 10, &["a.t.x<a.s.x"])));
    host.publish();

    let mut writes = site.fake().requests().split_off(before);
    writes.retain(|request| request.contains("hive_process_execution"));
    assert_eq!(writes.len(), 1);
    assert!(!writes[0].contains("operationType") && !writes[0].contains("hive_column_lineage"));
    assert_eq!(executions(&site, "a.t"), 21);
}

#[test]
fn the_newest_statement_decides_whichever_host_is_first() {
    let site = Site::new();
    let host = host_with(&site, "", &["a.s", "a.t", "a.v"]);
    let slow = site.host("");
    record(&slow, insert(&site, 0, &["a.t.x<a.s.x", "a.t.y<a.s.y"]));
    record(&slow, view(&site, 0, "CREATE VIEW v", &["a.v.x<a.s.x", "a.v.y<a.s.y"]));
    record(&host, insert(&site, 10, &["a.t.x<a.s.y"]));
    record(&host, view(&site, 10, "CREATE OR REPLACE VIEW v", &["a.v.x<a.t.x"]));
    host.publish();
    slow.publish();
    assert_eq!(flows(&site, "a.t"), ["a.t.x<a.s.y", "a.t.y<a.s.y"]);
    assert_eq!(flows(&site, "a.v"), ["a.v.x<a.t.x"]);
    assert_eq!(executions(&site, "a.v"), 2);
}

#[test]
fn a_new_definition_replaces_the_lineage_of_a_renamed_view() {
    let site = Site::new();
    let host = host_with(&site, "", &["a.s", "a.t", "a.v"]);
    record(&host, view(&site, 0, "CREATE VIEW v", &["a.v.x<a.s.x", "a.v.y<a.s.y"]));
    host.publish();
    let first = process(&site, "a.v");
    site.run(&host, |hive| hive.rename("a.v", "b.w"));
    record(&host, view(&site, 10, "CREATE OR REPLACE VIEW w", &["b.w.x<a.t.y"]));
    record(&host, view(&site, 20, "create view if not exists w", &["b.w.x<a.s.x"]));
    host.publish();

    let second = process(&site, "b.w");
    assert_eq!(second["guid"], first["guid"]);
    assert_eq!(names(&site, &second, "inputs"), ["a.t"]);
    assert_eq!(flows(&site, "b.w"), ["b.w.x<a.t.y"]);
}

#[test]
fn ignored_and_pruned_tables_are_left_out_and_not_waited_for() {
    let site = Site::new();
    let patterns = "atlas.hook.hive.hive_table.ignore.pattern=a.ignored@.*\n\
                    atlas.hook.hive.hive_table.prune.pattern=a.pruned@.*";
    let host = host_with(&site, patterns, &["a.s", "a.t", "a.ignored", "a.pruned"]);
    record(&host, insert(&site, 0, &["a.t.x<a.ignored.x", "a.t.y<a.pruned.y", "a.t.y<a.s.y"]));
    record(&host, insert(&site, 10, &["a.ignored.x<a.s.x"]));
    host.publish();
    assert_eq!(host.status().backlog, 0);
    assert_eq!(names(&site, &process(&site, "a.t"), "inputs"), ["a.pruned", "a.s"]);
    assert_eq!(flows(&site, "a.t"), ["a.t.y<a.s.y"]);
    assert_eq!(
        linked(&site, &site.find("hive_table", "a.s").unwrap(), "inputToProcesses").len(),
        1
    );
}

#[test]
fn a_column_is_waited_for_until_it_is_overdue() {
    let site = Site::new();
    let host = host_with(&site, "", &["a.s", "a.t", "a.u"]);
    let (patient, hasty) = (site.host(""), site.host("combwise.order.wait=0s"));
    record(&patient, insert(&site, 0, &["a.t.x<a.s.x", "a.t.y<a.s.z"]));
    record(&hasty, insert(&site, 0, &["a.u.x<a.s.x", "a.u.y<a.s.z"]));
    patient.publish();
    hasty.publish();
    assert_ne!(patient.status().waiting, 0);
    assert_eq!(flows(&site, "a.u"), ["a.u.x<a.s.x"]);

    site.run(&host, |hive| hive.alter("a.s", None, |table| table.columns.push(column("z"))));
    host.publish();
    patient.publish();
    assert_eq!(flows(&site, "a.t"), ["a.t.x<a.s.x", "a.t.y<a.s.z"]);
}

#[test]
fn writes_that_fail_after_they_took_effect_double_nothing() {
    let site = Site::with_faults();
    let host = host_with(&site, "", &["a.s", "a.t", "a.v"]);
    site.set_faults(Faults {
        error_rate: 0.2,
        error_after_write: true,
        seed: 1,
        ..Faults::default()
    });
    for run in 0..10 {
        let source = ["x", "y"][run as usize % 2];
        record(&host, insert(&site, run * 10, &[&format!("a.t.x<a.s.{source}")]));
        let flow = format!("a.v.{source}<a.s.x");
        record(&host, view(&site, run * 10, "CREATE OR REPLACE VIEW v", &[&flow]));
        host.catalog.replay().unwrap();
        host.publisher().drain().ok();
    }
    site.set_faults(Faults::default());
    host.publish();
    assert_eq!((executions(&site, "a.t"), executions(&site, "a.v")), (10, 10));
    assert_eq!([flows(&site, "a.t"), flows(&site, "a.v")], [["a.t.x<a.s.y"], ["a.v.y<a.s.x"]]);
}

#[test]
fn a_statement_of_very_many_tables_gets_a_name_that_atlas_can_index() {
    let site = Site::with_faults();
    let tables: Vec<_> = (0..200).map(|n| format!("a.{}{n}", "t".repeat(150))).collect();
    let mut all: Vec<_> = tables.iter().map(String::as_str).collect();
    all.push("a.t");
    let host = host_with(&site, "", &all);
    let flows: Vec<_> = tables.iter().map(|table| format!("a.t.x<{table}.x")).collect();
    for at in [0, 10] {
        record(&host, insert(&site, at, &Vec::from_iter(flows.iter().map(String::as_str))));
        host.publish();
    }
    let name = process(&site, "a.t")["attributes"]["qualifiedName"].take();
    assert!((30_000..31_000).contains(&name.as_str().unwrap().len()));
    assert_eq!(executions(&site, "a.t"), 2);
}

#[test]
fn an_external_hbase_table_comes_from_its_table_in_hbase() {
    let site = Site::new();
    let host = site.first_host("");
    let Change::Table { mut table, before } = site.commit(|hive| hive.create("a.t", &["x"])) else {
        unreachable!()
    };
    table.kind = "EXTERNAL_TABLE".to_owned();
    let handler = ("storage_handler", "org.apache.hadoop.hive.hbase.HBaseStorageHandler");
    let parameters = [handler, ("hbase.table.name", "Shop:Orders")];
    table.parameters.extend(parameters.map(|(key, value)| (key.to_owned(), value.to_owned())));
    host.record(&Change::Table { table, before });
    host.publish();
    assert_eq!(names(&site, &process(&site, "a.t"), "inputs"), ["shop:orders"]);
}
