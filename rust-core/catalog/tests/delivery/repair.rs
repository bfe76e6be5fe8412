//! Changes that Hive committed and no log has.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use combwise_catalog::compare::{Kind, Object, Scope};
use combwise_catalog::graph::Failure;
use combwise_catalog::metastore::Reader;

use crate::site::{Host, Site, eventually};
use crate::warehouse::{Shared, column};

/// Starts the hook again, and stops it once the graph is true.
fn recover(site: &Site, host: Host) -> Host {
    let host = Host::start(host.options);
    site.warehouse.lock().read.clear();
    let published = host.status().published;
    host.while_running(&site.warehouse, || {
        eventually("a repair is published", || host.status().published > published);
    });
    site.assert_true(host.publisher().graph(), "");
    host
}

#[test]
fn a_start_reads_only_the_tables_that_the_notification_log_names() {
    let site = Site::with_faults();
    site.warehouse.lock().notifications = Some(Vec::new());
    let host = site.first_host("");
    for table in ["a.quiet", "a.renamed", "a.dropped", "a.grown"] {
        site.commit(|hive| hive.create(table, &["x"]));
    }
    let host = recover(&site, host);
    let renamed = site.guid("hive_table", "a.renamed");

    site.warehouse.lock().notifications.as_mut().unwrap().drain(..3);
    site.commit(|hive| hive.rename("a.renamed", "b.moved"));
    site.commit(|hive| hive.drop_table("a.dropped"));
    site.commit(|hive| hive.put_partitions("a.grown", [1]));
    let host = recover(&site, host);
    assert_eq!(site.guid("hive_table", "b.moved"), renamed);
    assert!(!site.warehouse.lock().read.contains(&"quiet".to_owned()));

    // The notification of this change expires.
    site.commit(|hive| hive.set("a.quiet", "n", 1));
    site.commit(|hive| hive.set("a.grown", "n", 1));
    site.warehouse.lock().notifications.as_mut().unwrap().drain(..5);
    recover(&site, host);
}

#[test]
fn without_ids_a_renamed_table_is_known_by_its_time_and_columns_unless_two_share_them() {
    let site = Site::with_faults();
    site.warehouse.lock().hides_ids = true;
    let host = site.first_host("");
    for table in ["a.t", "a.twin1", "a.twin2"] {
        site.commit(|hive| hive.create(table, &["x"]));
    }
    for twin in ["a.twin1", "a.twin2"] {
        site.warehouse.lock().tables.get_mut(twin).unwrap().table.identity.created = 1;
    }
    site.sync(&host);
    let before = ["a.t", "a.twin1", "a.twin2"].map(|table| site.guid("hive_table", table));
    for table in ["t", "twin1", "twin2"] {
        site.commit(|hive| hive.rename(&format!("a.{table}"), &format!("b.{table}")));
    }
    recover(&site, host);
    assert_eq!(site.guid("hive_table", "b.t"), before[0]);
    assert!(!before.contains(&site.guid("hive_table", "b.twin1")));
}

#[test]
fn an_event_that_could_not_be_read_is_repaired_or_counted() {
    let site = Site::with_faults();
    let host = site.first_host("");
    site.commit(|hive| hive.create("a.t", &["x"]));
    host.while_running(&site.warehouse, || {
        eventually("the first comparison", || site.find("hive_table", "a.t").is_some());
        site.commit(|hive| hive.drop_table("a.t"));
        host.hook.missed(false);
        host.hook.missed(true);
        eventually("the drop", || site.find("hive_table", "a.t").is_none());
        eventually("the count", || host.status().lost_lineage == 1);
    });
}

#[test]
fn another_metastore_in_the_namespace_deletes_nothing() {
    let site = Site::with_faults();
    let host = site.first_host("");
    site.commit(|hive| hive.create("a.t", &["x"]));
    site.sync(&host);
    *site.warehouse.lock() = Default::default();
    site.warehouse.lock().uuid = "empty".to_owned();
    assert_eq!(site.sync(&site.host("")).unknown, 3);
    assert!(site.find("hive_table", "a.t").is_some() && site.find("hive_db", "b").is_some());
}

#[test]
fn a_suspect_with_two_names_that_stay_in_doubt_is_cleared() {
    let site = Site::with_faults();
    let host = site.first_host("combwise.order.wait=3s");
    site.commit(|hive| hive.create("a.t", &["x"]));
    let suspect = |site: &Site| {
        let table = &site.warehouse.lock().tables["a.t"].table.identity;
        format!("INSERT INTO suspects VALUES ('{}', 0, 0)", serde_json::json!({"table": table}))
    };
    let with_two_names = suspect(&site);
    site.commit(|hive| hive.rename("a.t", "a.u"));
    site.commit(|hive| hive.create("a.t", &["x"]));
    let with_one_name = suspect(&site);
    site.sync(&host);
    // Another metastore lacks both tables, and may delete neither.
    *site.warehouse.lock() = Default::default();
    site.warehouse.lock().uuid = "other".to_owned();
    host.edit_catalog(&with_one_name);
    host.while_running(&site.warehouse, || {
        thread::sleep(Duration::from_secs(2));
        host.edit_catalog(&with_two_names);
        eventually("both are cleared", || host.status().unverified == 0);
    });
}

#[test]
fn diff_names_each_difference_and_writes_nothing() {
    let site = Site::with_faults();
    let host = site.first_host("");
    for table in ["a.changed", "a.dropped", "a.renamed"] {
        site.commit(|hive| hive.create(table, &["x"]));
    }
    site.commit(|hive| hive.put_partitions("a.changed", [1, 2]));
    site.sync(&host);
    site.commit(|hive| hive.alter("a.changed", None, |it| it.columns[0].hive_type = "date".into()));
    site.commit(|hive| hive.drop_partition("a.changed", 1));
    site.commit(|hive| hive.put_partitions("a.changed", [2, 3]));
    site.commit(|hive| hive.drop_table("a.dropped"));
    site.commit(|hive| hive.rename("a.renamed", "a.u"));
    site.commit(|hive| hive.create("a.new", &["x"]));
    site.commit(|hive| hive.drop_database("b"));

    let writes = site.fake().counts().writes;
    let found = site.diff(&host).into_iter().map(|it| {
        let text = format!("{} {}", it.name, it.detail).replace(&site.name(""), "");
        (it.kind, it.object, text.trim().to_owned())
    });
    let expected = [
        (Kind::Changed, Object::Table, "a.changed type of a.changed.x"),
        (Kind::Missing, Object::Table, "a.new"),
        (Kind::Renamed, Object::Table, "a.u a.renamed"),
        (Kind::Extra, Object::Partition, "a.changed/dt=1"),
        (Kind::Changed, Object::Partition, "a.changed/dt=2 rowCount"),
        (Kind::Missing, Object::Partition, "a.changed/dt=3"),
        (Kind::Extra, Object::Table, "a.dropped"),
        (Kind::Extra, Object::Database, "b"),
    ];
    assert_eq!(
        Vec::from_iter(found),
        expected.map(|(kind, object, text)| (kind, object, text.to_owned()))
    );
    assert_eq!(site.fake().counts().writes, writes);
}

#[test]
fn a_scope_limits_a_sync_but_follows_a_table_that_has_left_it() {
    let site = Site::with_faults();
    let host = site.first_host("");
    site.commit(|hive| hive.create("a.t", &["x"]));
    site.sync(&host);
    let guid = site.guid("hive_table", "a.t");
    site.commit(|hive| hive.rename("a.t", "b.t"));
    site.commit(|hive| hive.create("b.other", &["x"]));
    let sync = |databases: &[&str], tables: &[&str]| {
        let owned = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
        let scope =
            Scope { databases: owned(databases), tables: owned(tables), ..Scope::default() };
        site.sync_scope(&host, &scope)
            .map(|summary| summary.tables)
            .map_err(|error| error.to_string())
    };
    assert_eq!(sync(&["A"], &[]), Ok(1));
    assert_eq!((site.guid("hive_table", "b.t"), site.find("hive_table", "b.other")), (guid, None));
    assert_eq!(sync(&[], &["b.other"]), Ok(1));
    assert_eq!(sync(&["c"], &[]).unwrap_err(), "there is no database c");
    assert!(sync(&["a"], &["other"]).unwrap_err().starts_with("there is no table other"));
}

#[test]
fn tables_of_two_catalogs_that_share_a_name_each_keep_an_entity() {
    for order in [["a.t", "spark:a.t"], ["spark:a.t", "a.t"]] {
        let site = Site::with_faults();
        site.warehouse.lock().notifications = Some(Vec::new());
        let host = site.first_host("combwise.order.wait=0s");
        site.run(&host, |hive| hive.create_database("spark:a"));
        for table in order {
            site.run(&host, |hive| hive.create(table, &["x"]));
            site.commit(|hive| hive.put_partitions(table, [1]));
            site.run(&host, |hive| hive.set(table, "n", table));
        }
        // The second start reads only what has changed.
        for table in ["b.t", "b.u"] {
            site.commit(|hive| hive.create(table, &["x"]));
            let host = Host::start(host.options.clone());
            host.while_running(&site.warehouse, || {
                eventually("the comparison", || {
                    site.find("hive_table", table).is_some() && host.status().unverified == 0
                });
            });
        }
        assert_eq!(site.diff(&host), []);
        let table = site.find("hive_table", "a.t").unwrap();
        assert_eq!(table["attributes"]["parameters"]["n"], "a.t");
        let names = |kind| host.publisher().graph().names(kind, &site.name("")).unwrap().len();
        assert_eq!((names("hive_table"), names("combwise_partition")), (4, 2));
    }
}

#[test]
fn partitions_are_compared_whatever_characters_their_tables_name_has() {
    let site = Site::new();
    let host = site.first_host("");
    let tables = ["a.in/out", "a.t~1", "a.t@x", "a.t:1", "a.t.u", "a.50% &ü"];
    for table in tables {
        site.commit(|hive| hive.create(table, &["x"]));
        site.commit(|hive| hive.put_partitions(table, [1, 2]));
    }
    site.sync(&host);
    tables.iter().for_each(|table| _ = site.commit(|hive| hive.drop_partition(table, 1)));
    assert_eq!(site.sync(&host).differences, 6);
    for table in tables {
        let has = |day| site.find("combwise_partition", &format!("{table}/dt={day}")).is_some();
        assert_eq!((has(1), has(2)), (false, true), "{table}");
    }
    assert_eq!(site.diff(&host), []);
}

#[test]
fn a_table_whose_partitions_cannot_be_read_is_named_and_holds_up_no_other() {
    let site = Site::with_faults();
    let host = site.first_host("");
    for table in ["a.damaged", "b.t"] {
        site.commit(|hive| hive.create(table, &["x"]));
        site.commit(|hive| hive.put_partitions(table, [1]));
    }
    site.warehouse.lock().damaged = Some("a.damaged".to_owned());
    let error = site.sync_scope(&host, &Scope::default()).unwrap_err().to_string();
    assert_eq!(error, "the partitions of a.damaged: reading the metastore: no storage descriptor");
    assert!(site.find("combwise_partition", "b.t/dt=1").is_some());

    host.while_running(&site.warehouse, || {
        eventually("status tells", || host.status().trouble.is_some_and(|it| it.ends_with(&error)));
        site.warehouse.lock().damaged = None;
        eventually("it is mended", || host.status().trouble.is_none());
    });
    site.assert_true(host.publisher().graph(), "");
}

#[test]
fn a_comparison_under_way_does_not_overtake_changes_that_wait_in_memory() {
    /// Stops at its first request for tables until the test has taken two messages.
    struct Paused(Shared, Option<mpsc::SyncSender<()>>);
    impl Reader for Paused {
        fn exchange(&mut self, request: &[u8]) -> combwise_core::Result<Vec<u8>> {
            if request.starts_with(br#"{"ask":"tables""#)
                && let Some(pause) = self.1.take()
            {
                (0..2).for_each(|_| pause.send(()).unwrap());
            }
            self.0.exchange(request)
        }
    }
    let site = Site::with_faults();
    let host = site.first_host("combwise.log.max.size=64KiB\ncombwise.order.wait=0s");
    site.run(&host, |hive| hive.create("a.t", &["x"]));
    site.run(&host, |hive| hive.create("b.large", &["x"]));
    host.publish();
    let guid = site.guid("hive_column", "a.t.x");

    let (pause, paused) = mpsc::sync_channel(0);
    let (hook, mut reader) = (&host.hook, Paused(site.warehouse.clone(), Some(pause)));
    thread::scope(|scope| {
        scope.spawn(|| hook.repair(&mut reader));
        paused.recv().unwrap();
        site.run(&host, |hive| hive.set("b.large", "n", "n".repeat(64 << 10)));
        site.run(&host, |hive| {
            hive.alter("a.t", Some("RENAME_COLUMN"), |it| it.columns[0] = column("y"))
        });
        paused.recv().unwrap();
        thread::sleep(Duration::from_secs(1));
        host.while_running(&site.warehouse, || {
            eventually("all is published", || host.status().backlog == 0);
        });
    });
    assert_eq!(site.guid("hive_column", "a.t.y"), guid);
}

#[test]
fn a_table_that_cannot_be_read_is_named_and_stops_no_other() {
    let site = Site::with_faults();
    let host = site.first_host("");
    for table in ["a.t", &format!("a.{}", crate::warehouse::UNREADABLE), "b.t"] {
        site.commit(|hive| hive.create(table, &["x"]));
    }
    let error = site.sync_scope(&host, &Scope::default()).unwrap_err().to_string();
    assert_eq!(error, "the table a.unreadable: reading the metastore: no serde");
    assert!(site.find("hive_table", "a.t").is_some() && site.find("hive_table", "b.t").is_some());
}

#[test]
fn a_table_that_was_moved_aside_is_dropped_if_its_drop_never_comes() {
    let site = Site::with_faults();
    let host = site.first_host("combwise.order.wait=0s");
    site.commit(|hive| hive.create("a.t", &["x"]));
    host.while_running(&site.warehouse, || {
        eventually("the first comparison", || site.find("hive_table", "a.t").is_some());
        let old = site.guid("hive_table", "a.t");
        site.commit(|hive| hive.drop_table("a.t"));
        site.run(&host, |hive| hive.create("a.t", &["y"]));
        eventually("the drop", || site.atlas.entity(&old)["status"] == "DELETED");
    });
    site.assert_true(host.publisher().graph(), "");
}

#[test]
fn a_table_that_was_moved_aside_is_remembered_though_atlas_goes_away() {
    let site = Site::with_faults();
    let host = site.first_host("combwise.order.wait=0s");
    site.commit(|hive| hive.create("a.t", &["x"]));
    site.sync(&host);
    site.commit(|hive| hive.drop_table("a.t"));
    site.run(&host, |hive| hive.create("a.t", &["y"]));
    let (new_column, gone) = (site.name("a.t.y"), Failure::Away("gone".into()));
    let publisher = host.interrupted_by(move |entities| {
        if entities.iter().any(|it| it.name == new_column) { Err(gone.clone()) } else { Ok(()) }
    });
    assert!(publisher.drain().is_err());
    assert_eq!(host.status().unverified, 1);
}

/// A site where a column and a partition of `a.t` have been written while it was being dropped.
fn with_strays() -> (Site, Host) {
    let site = Site::with_faults();
    let host = site.first_host("");
    site.run(&host, |hive| hive.create("a.t", &["x"]));
    host.publish();
    let table = site.find("hive_table", "a.t").unwrap();
    site.run(&host, |hive| hive.drop_table("a.t"));
    host.publish();
    let details = &table["relationshipAttributes"]["combwiseDetails"]["guid"];
    let late = serde_json::json!({"entities": [
        {"guid": "-1", "typeName": "hive_column",
         "attributes": {"qualifiedName": site.name("a.t.y"), "name": "y", "type": "int"},
         "relationshipAttributes": {"table": {"guid": table["guid"], "relationshipType": "hive_table_columns"}}},
        {"guid": "-2", "typeName": "combwise_partition",
         "attributes": {"qualifiedName": site.name("a.t/dt=1"), "name": "dt=1"},
         "relationshipAttributes": {"tableDetails": {"guid": details}}},
    ]});
    site.atlas.post("entity/bulk", &late).ok();
    (site, host)
}

#[test]
fn what_another_host_adds_to_a_table_during_its_drop_is_deleted_too() {
    let (site, host) = with_strays();
    host.while_running(&site.warehouse, || {
        eventually("the check", || host.status().unverified == 0)
    });
    site.assert_true(host.publisher().graph(), "");
}

#[test]
fn changes_that_race_with_another_hosts_drop_do_not_bring_the_table_back() {
    for hides_ids in [false, true] {
        let site = Site::with_faults();
        site.warehouse.lock().hides_ids = hides_ids;
        let (host, other) = (site.first_host("combwise.order.wait=0s"), site.host(""));
        site.run(&host, |hive| hive.create("a.t", &["x"]));
        host.publish();
        site.run(&host, |hive| hive.alter("a.t", None, |it| it.columns.push(column("y"))));
        site.run(&host, |hive| hive.set("a.t", "n", 1));
        site.run(&host, |hive| hive.put_partitions("a.t", [1]));
        site.run(&other, |hive| hive.drop_table("a.t"));
        let publisher = host.interrupted_by(move |_| {
            other.publish();
            Ok(())
        });
        assert_eq!(publisher.drain().unwrap(), 3);
        assert_eq!(site.find("hive_table", "a.t"), None);
        assert_eq!(site.find("combwise_partition", "a.t/dt=1"), None);
        host.while_running(&site.warehouse, || {
            eventually("the check", || host.status().unverified == 0)
        });
        site.assert_true(host.publisher().graph(), "");
    }
}

#[test]
fn without_ids_a_rename_deletes_its_tables_twin_under_a_spare_name() {
    let site = Site::with_faults();
    site.warehouse.lock().hides_ids = true;
    let (host, late) = (site.first_host("combwise.order.wait=0s"), site.host(""));
    site.run(&late, |hive| hive.create("a.t", &["x"]));
    site.run(&host, |hive| hive.rename("a.t", "a.u"));
    site.run(&host, |hive| hive.create("a.t", &["y"]));
    assert_eq!((host.publish(), late.publish()), (2, 1));
    site.run(&host, |hive| hive.drop_table("a.t"));
    site.run(&host, |hive| hive.rename("a.u", "a.t"));
    host.publish();
    site.assert_true(host.publisher().graph(), "");
}

#[test]
fn strays_do_not_keep_a_renamed_table_from_their_names() {
    let (site, host) = with_strays();
    site.run(&host, |hive| hive.create("a.u", &["y"]));
    site.run(&host, |hive| hive.put_partitions("a.u", [1]));
    site.run(&host, |hive| hive.rename("a.u", "a.t"));
    assert_eq!(host.publish(), 3);
    site.assert_true(host.publisher().graph(), "");
}

#[test]
fn strays_that_a_new_table_has_taken_over_are_not_deleted() {
    let (site, host) = with_strays();
    site.run(&host, |hive| hive.create("a.t", &["y"]));
    site.run(&host, |hive| hive.put_partitions("a.t", [1]));
    site.run(&host, |hive| hive.rename("a.t", "a.u"));
    host.publish();
    let entities =
        || (site.guid("hive_column", "a.u.y"), site.guid("combwise_partition", "a.u/dt=1"));
    let before = entities();
    host.while_running(&site.warehouse, || {
        eventually("the check", || host.status().unverified == 0)
    });
    assert_eq!(entities(), before);
}
