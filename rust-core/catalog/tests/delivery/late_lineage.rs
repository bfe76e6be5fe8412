//! HiveServer2's log is published long before or after the metastore's.

use std::time::SystemTime;

use combwise_catalog::change::Change;
use combwise_catalog::hive::{DatabaseName, TableRef};
use combwise_catalog::hook::Options;
use combwise_catalog::lineage::{Input, Object, Output, Query};

use crate::site::{Host, Site};

/// Creates `a.v` from `a.source`, this long ago. Hive tells the query hook only the view's name.
fn create_view(site: &Site, [metastore, server]: &[Host; 2], seconds_ago: i64) {
    let created = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64 - seconds_ago;
    site.commit(|hive| hive.create("a.v", &["x"]));
    let mut hive = site.warehouse.lock();
    let view = &mut hive.tables.get_mut("a.v").unwrap().table;
    view.identity.created = created;
    metastore.record(&Change::Table { table: Box::new(view.clone()), before: None });

    let source = Object::Table(hive.tables["a.source"].table.identity.clone());
    let view: TableRef = DatabaseName { name: "a".into(), ..DatabaseName::default() }.table("v");
    let query = Query {
        operation: "CREATEVIEW".into(),
        text: "CREATE VIEW a.v AS SELECT x FROM a.source".into(),
        started: created * 1000,
        ended: created * 1000 + 900,
        inputs: vec![Input { object: source, indirect: false, earlier: false, partitioned: false }],
        outputs: vec![Output {
            object: Object::Table(view),
            kind: String::new(),
            whole: true,
            partitions: vec![],
        }],
        ..Query::default()
    };
    server.record(&Change::Query { query: Box::new(query) });
}

fn start(properties: &str, hides_ids: bool) -> (Site, [Host; 2]) {
    let site = Site::new();
    site.warehouse.lock().hides_ids = hides_ids;
    let hosts = [site.first_host(""), site.host(properties)];
    site.run(&hosts[0], |hive| hive.create("a.source", &["x"]));
    (site, hosts)
}

/// One process made this view, and it ran when the view was created.
#[track_caller]
fn assert_has_own_process(site: &Site, guid: &str) {
    let view = site.atlas.entity(guid);
    let processes = view["relationshipAttributes"]["outputFromProcesses"].as_array().unwrap();
    assert_eq!(processes.len(), 1);
    let process = site.atlas.entity(processes[0]["guid"].as_str().unwrap());
    assert_eq!(process["attributes"]["startTime"], view["attributes"]["createTime"]);
}

#[test]
fn each_table_that_had_a_name_gets_its_own_lineage() {
    for hides_ids in [false, true] {
        let (site, hosts) = start("", hides_ids);
        let mut views = Vec::new();
        for seconds_ago in [30, 20, 10] {
            create_view(&site, &hosts, seconds_ago);
            hosts[0].publish();
            views.push(site.guid("hive_table", "a.v"));
            match seconds_ago {
                30 => site.run(&hosts[0], |hive| hive.drop_table("a.v")),
                20 => site.run(&hosts[0], |hive| hive.rename("a.v", "b.w")),
                _ => {}
            }
        }
        assert_eq!(hosts[1].publish(), 3);
        for view in &views {
            assert_has_own_process(&site, view);
        }
    }
}

#[test]
fn lineage_is_not_given_to_an_older_table_of_the_same_name() {
    let (site, hosts) = start("", false);
    create_view(&site, &hosts, 30);
    hosts[0].publish();
    site.run(&hosts[0], |hive| hive.drop_table("a.v"));
    create_view(&site, &hosts, 0);
    assert_eq!((hosts[1].publish(), hosts[1].status().waiting), (1, 1));
    hosts[0].publish();
    assert_eq!(hosts[1].publish(), 1);
    assert_has_own_process(&site, &site.guid("hive_table", "a.v"));
}

#[test]
fn lineage_whose_table_never_comes_is_counted_as_lost() {
    let (site, hosts) = start("combwise.lineage.wait=0s", false);
    create_view(&site, &hosts, 0);
    hosts[1].publish();
    let status = hosts[1].status();
    assert_eq!((status.backlog, status.lost_lineage), (0, 1));
}

#[test]
fn a_restart_does_not_start_the_wait_of_lineage_again() {
    let (site, hosts) = start("combwise.lineage.wait=1h", false);
    create_view(&site, &hosts, 0);
    hosts[1].publish();
    // Each try is half a minute after the last, and each `publish` starts a publisher.
    for (tries, lost) in [(110, 0), (130, 1)] {
        hosts[1].edit_catalog(&format!("UPDATE outbox SET attempts = {tries}"));
        hosts[1].publish();
        assert_eq!(hosts[1].status().lost_lineage, lost);
    }
}

#[test]
fn an_atlas_that_is_configured_later_gets_old_lineage_but_no_old_states() {
    let site = Site::new();
    let (other_hook, host) = (site.first_host(""), site.embedded_host(""));
    site.sync(&host);
    site.run(&host, |hive| hive.create("a.source", &["x"]));
    site.run(&host, |hive| hive.drop_table("a.source"));
    site.run(&host, |hive| hive.create("a.source", &["x"]));
    let hosts = [Host::start(host.options.clone()), host];
    create_view(&site, &hosts, 0);
    hosts[0].publish();
    site.sync(&other_hook);
    let source = site.guid("hive_table", "a.source");

    let properties = other_hook.options.properties.clone();
    let host = Host::start(Options { properties, ..hosts[0].options.clone() });
    assert_eq!(host.publish(), 1);
    assert_eq!(site.guid("hive_table", "a.source"), source);
    assert_has_own_process(&site, &site.guid("hive_table", "a.v"));
}

#[test]
fn a_pass_tries_only_some_of_the_lineage_that_waits() {
    let site = Site::with_faults();
    let hosts = [site.first_host(""), site.host("")];
    site.commit(|hive| hive.create("a.source", &["x"]));
    for _ in 0..130 {
        create_view(&site, &hosts, 0);
        site.commit(|hive| hive.drop_table("a.v"));
    }
    hosts[1].publish();
    hosts[1].edit_catalog("UPDATE outbox SET due = sequence, attempts = 20");
    hosts[1].publisher().drain().unwrap();
    let catalog = rusqlite::Connection::open(&hosts[1].options.catalog).unwrap();
    let tried = "SELECT count(*) FROM outbox WHERE attempts > 20";
    assert_eq!(catalog.query_row(tried, [], |row| row.get(0)), Ok(100));
    assert_eq!(hosts[1].status().waiting, 130);
}
