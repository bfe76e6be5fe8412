//! Changes that are set aside or wait: what overtakes them, and what they cost the others.

use std::collections::HashSet;

use combwise_catalog::State;
use combwise_catalog::change::Change;
use combwise_test_atlas::Faults;

use crate::site::{Host, Site, eventually};
use crate::warehouse::{Warehouse, column};

#[test]
fn changes_that_always_break_do_not_starve_other_tables() {
    let site = Site::with_faults();
    let host = site.embedded_host("");
    site.add_databases(&host);
    host.edit_catalog(
        "CREATE TRIGGER breaks BEFORE INSERT ON entities WHEN new.name LIKE 'a.poison%'
         BEGIN SELECT RAISE(ABORT, 'broken'); END",
    );
    (0..25).for_each(|n| site.run(&host, |hive| hive.create(&format!("a.poison{n}"), &["x"])));
    eventually("all are set aside", || {
        _ = host.publisher().drain();
        host.status().refused == 25
    });
    site.run(&host, |hive| hive.create("a.t", &["x"]));
    assert_eq!(host.publish(), 1);
}

/// The entity of the column `x`, which is renamed to `y` while its table is held up.
fn rename_column_behind_a_refusal(site: &Site, host: &Host) -> String {
    let guid = site.guid("hive_column", "a.t.x");
    site.run(host, |hive| {
        hive.alter("a.t", Some("RENAME_COLUMN"), |it| it.columns[0] = column("y"))
    });
    site.run(host, |hive| hive.set("a.t", "n", 2));
    host.publish();
    site.set_faults(Faults::default());
    host.publish();
    site.assert_true(host.publisher().graph(), "");
    guid
}

#[test]
fn a_tables_newest_state_does_not_overtake_the_rename_of_a_column() {
    for is_partition in [false, true] {
        let site = Site::with_faults();
        let host = site.first_host("combwise.order.wait=0s");
        site.run(&host, |hive| hive.create("a.t", &["x"]));
        host.publish();
        site.refuse(if is_partition { "dt=13" } else { "poison" });
        site.run(&host, |hive| hive.put_partitions("a.t", [13]));
        site.run(&host, |hive| hive.set("a.t", "n", "poison"));
        let guid = rename_column_behind_a_refusal(&site, &host);
        assert_eq!(site.guid("hive_column", "a.t.y"), guid);
    }
}

#[test]
fn dropping_a_table_and_creating_it_again_clears_its_refused_change() {
    for poison in ["dt=13", "poison"] {
        let site = Site::with_faults();
        let host = site.first_host("combwise.order.wait=0s");
        site.refuse(poison);
        site.run(&host, |hive| hive.create("a.t", &["x"]));
        site.run(&host, |hive| hive.put_partitions("a.t", [13]));
        site.run(&host, |hive| hive.set("a.t", "n", "poison"));
        site.run(&host, |hive| hive.drop_table("a.t"));
        site.run(&host, |hive| hive.create("a.t", &["x"]));
        host.publish();
        host.publish();
        assert_eq!(host.status().backlog, 0, "{poison}");
        site.assert_true(host.publisher().graph(), poison);
    }
}

#[test]
fn a_change_from_a_clock_that_was_far_ahead_does_not_wait_for_that_time() {
    let site = Site::with_faults();
    let host = site.first_host("combwise.order.wait=200ms");
    site.commit(|hive| hive.create("a.t", &["x"]));
    site.run(&host, |hive| hive.set("a.t", "n", 1));
    host.edit_catalog("UPDATE changes SET at = at + 86400000000");
    let publisher = host.publisher();
    eventually("it gives up waiting", || publisher.drain().unwrap() == 1);
}

#[test]
fn published_changes_between_held_ones_are_forgotten() {
    const LIMIT: u64 = 64 << 10;
    let site = Site::with_faults();
    let host = site.embedded_host("combwise.log.max.size=64KiB");
    site.add_databases(&host);
    site.commit(|hive| hive.create("a.waits", &["x"]));
    site.run(&host, |hive| hive.create("a.t", &["x"]));
    for n in 0..600 {
        site.run(&host, |hive| hive.set("a.t", "n", n));
        if n % 200 == 0 {
            site.run(&host, |hive| hive.put_partitions("a.waits", [n]));
        }
    }
    host.publish();
    let status = host.status();
    assert!(status.backlog == 3 && status.log_bytes <= LIMIT / 16, "{status:?}");
    assert_eq!(host.catalog.held(1).unwrap()[0].state, State::Waiting);
}

#[test]
fn a_new_change_does_not_wait_until_all_refused_ones_have_been_tried() {
    let site = Site::with_faults();
    let host = site.first_host("");
    site.refuse("poison");
    (0..110).for_each(|n| site.run(&host, |hive| hive.create(&format!("a.poison{n}"), &["x"])));
    host.publish();
    site.set_faults(Faults::default());
    host.edit_catalog("UPDATE outbox SET due = sequence");
    site.run(&host, |hive| hive.create("a.new", &["x"]));
    assert_eq!(host.publisher().drain().unwrap(), 111);
    let journal = site.fake().journal();
    let mut tables = journal.iter().filter(|it| it.type_name == "hive_table");
    assert_eq!(tables.position(|it| it.attributes["name"] == "new"), Some(100));
}

#[test]
fn a_refused_count_of_reads_holds_up_only_later_reads() {
    let site = Site::with_faults();
    let host = site.first_host("");
    site.run(&host, |hive| hive.create("a.t", &["x"]));
    let table = site.warehouse.lock().tables["a.t"].table.identity.clone();
    site.refuse("readCount");
    (0..2).for_each(|_| host.record(&Change::Read { table: table.clone() }));
    site.run(&host, |hive| hive.put_partitions("a.t", [1]));
    assert_eq!(host.publish(), 2);
    assert_eq!((host.status().backlog, host.status().refused), (2, 1));
}

#[test]
fn without_ids_a_change_that_overtakes_a_refused_one_makes_no_second_entity() {
    const POISON: &str = "hdfs://nn/a.poison";
    type Statement = fn(&mut Warehouse) -> Change;
    let poison: Statement = |hive| hive.set("a.t", "n", POISON);
    let histories: [&[Statement]; 4] = [
        &[|hive| hive.rename("a.t", "a.poison"), |hive| hive.set("a.poison", "n", 1)],
        &[|hive| hive.rename("a.t", "a.poison"), |hive| hive.rename("a.poison", "a.u")],
        &[|hive| hive.rename("a.t", "a.poison"), |hive| hive.rename("a.poison", "a.t")],
        &[
            poison,
            |hive| hive.rename("a.t", "a.u"),
            |hive| hive.set("a.u", "n", 1),
            |hive| hive.rename("a.u", "a.v"),
            |hive| hive.rename("a.v", "a.t"),
        ],
    ];
    for (at, history) in histories.into_iter().enumerate() {
        let site = Site::with_faults();
        site.warehouse.lock().hides_ids = true;
        let host = site.first_host("combwise.order.wait=0s");
        site.run(&host, |hive| hive.create("a.t", &["x"]));
        host.publish();
        // Its GUID is refused as for a user who may create entities, and not change this one.
        let guid = site.guid("hive_table", "a.t");
        site.refuse(if at < 2 { &guid } else { POISON });
        history.iter().for_each(|statement| site.run(&host, statement));
        host.publish();
        host.publish();
        // Renaming it back mends the cause.
        assert_eq!(host.status().backlog == 0, at == 2, "{at}");
        site.set_faults(Faults::default());
        host.publish();
        assert_eq!(table_entities(&site), 1, "{at}");
        site.assert_true(host.publisher().graph(), &at.to_string());
    }
}

#[test]
fn without_ids_a_rename_that_mends_a_refused_creation_clears_it() {
    let site = Site::with_faults();
    site.warehouse.lock().hides_ids = true;
    let host = site.first_host("combwise.order.wait=0s");
    site.refuse("hdfs://nn/a.poison");
    site.run(&host, |hive| hive.create("a.poison", &["x"]));
    site.run(&host, |hive| hive.rename("a.poison", "a.t"));
    host.publish();
    host.publish();
    assert_eq!((host.status().backlog, table_entities(&site)), (0, 1));
}

/// How many tables Atlas has ever had.
fn table_entities(site: &Site) -> usize {
    let tables = site.fake().journal().into_iter().filter(|it| it.type_name == "hive_table");
    tables.map(|it| it.guid).collect::<HashSet<_>>().len()
}

#[test]
fn nothing_overtakes_a_tables_waiting_changes_under_a_name_that_a_lost_rename_gave_it() {
    for is_dropped in [false, true] {
        let site = Site::with_faults();
        let host = site.first_host("");
        site.run(&host, |hive| hive.create("a.t", &["x"]));
        site.run(&host, |hive| hive.create("a.u", &["x"]));
        host.publish();
        let late_drop = site.commit(|hive| hive.drop_table("a.u"));
        site.run(&host, |hive| hive.rename("a.t", "a.u"));
        site.run(&host, |hive| hive.set("a.u", "n", "accepted"));
        site.commit(|hive| hive.rename("a.u", "a.v"));
        site.commit(|hive| hive.set("a.v", "n", "later"));
        if is_dropped {
            site.run(&host, |hive| hive.drop_table("a.v"));
        }
        site.sync(&host);

        let other = site.host("");
        other.record(&late_drop);
        other.publish();
        host.publish();
        let journal = site.fake().journal();
        let numbers = journal.iter().filter_map(|it| it.attributes.get("parameters")?.get("n"));
        assert!(numbers.into_iter().any(|n| n == "accepted"), "{is_dropped}");
        site.sync(&host);
        site.assert_true(host.publisher().graph(), "");
    }
}

#[test]
fn a_partition_outwaits_the_change_that_brings_its_table_and_comes_before_the_drop() {
    let site = Site::with_faults();
    let host = site.first_host("combwise.order.wait=2s");
    site.commit(|hive| hive.create("a.t", &["x"]));
    site.run(&host, |hive| hive.put_partitions("a.t", [1]));
    site.run(&host, |hive| hive.set("a.t", "n", 1));
    site.run(&host, |hive| hive.drop_table("a.t"));
    let publisher = host.publisher();
    eventually("all is published", || {
        host.catalog.replay().unwrap();
        publisher.drain().is_ok() && host.status().backlog == 0
    });
    assert!(site.fake().journal().iter().any(|it| it.type_name == "combwise_partition"));
    site.assert_true(publisher.graph(), "");
}
