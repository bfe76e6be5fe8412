//! A log that is full, and processes that share one.

use std::time::Duration;

use combwise_catalog::compare::Scope;
use combwise_test_atlas::Faults;

use crate::site::{Host, Site, eventually};
use crate::warehouse::column;

const LIMIT: u64 = 64 << 10;

fn small_log(site: &Site) -> Host {
    site.first_host("combwise.log.max.size=64KiB\ncombwise.order.wait=0s")
}

/// The hook can write nothing, and a repair can.
fn keep_in_memory(host: &Host) {
    host.edit_catalog(
        "CREATE TRIGGER breaks BEFORE INSERT ON changes WHEN NOT new.repair
         BEGIN SELECT RAISE(ABORT, 'no room'); END",
    );
}

#[test]
fn repairs_that_atlas_refuses_fill_the_log_only_to_its_limit() {
    let site = Site::with_faults();
    let host = small_log(&site);
    for n in 0..40 {
        site.commit(|hive| hive.create_database(&format!("d{n}")));
        site.commit(|hive| hive.create(&format!("d{n}.t"), &["poison"]));
        site.commit(|hive| hive.set(&format!("d{n}.t"), "n", "n".repeat(4000)));
    }
    site.refuse("poison");
    let outcome = site.sync_scope(&host, &Scope::default());
    assert!(host.status().log_bytes < LIMIT + 5000, "{:?}", host.status());
    assert!(outcome.unwrap_err().to_string().contains("combwise.log.max.size"));

    site.set_faults(Faults::default());
    host.publish();
    site.sync(&host);
    site.assert_true(host.publisher().graph(), "");
}

#[test]
fn discarding_the_change_that_filled_the_log_makes_room() {
    let site = Site::with_faults();
    let host = small_log(&site);
    site.run(&host, |hive| hive.create("a.t", &["x"]));
    site.refuse("poison");
    site.run(&host, |hive| hive.set("a.t", "n", "poison".repeat(20_000)));
    host.publish();
    host.catalog.discard(host.catalog.held(1).unwrap()[0].sequence).unwrap();
    host.publish();
    assert!(host.status().log_bytes <= LIMIT / 16, "{:?}", host.status());
}

#[test]
fn a_sync_does_not_overtake_changes_in_the_memory_of_a_hook() {
    let site = Site::with_faults();
    let host = small_log(&site);
    site.run(&host, |hive| hive.create("a.t", &["x"]));
    host.publish();
    let guid = site.guid("hive_column", "a.t.x");

    keep_in_memory(&host);
    site.run(&host, |hive| {
        hive.alter("a.t", Some("RENAME_COLUMN"), |it| it.columns[0] = column("y"))
    });
    let command = Host::start(host.options.clone());
    let error = site.sync_scope(&command, &Scope::default()).unwrap_err().to_string();
    assert!(error.contains("wait in the memory of a hook"), "{error}");

    host.edit_catalog("DROP TRIGGER breaks");
    eventually("it is written", || host.status().trouble.is_none());
    assert_eq!(site.sync(&command).differences, 0);
    assert_eq!(site.guid("hive_column", "a.t.y"), guid);
}

#[test]
fn a_hook_that_has_ended_with_changes_in_memory_holds_up_no_sync() {
    let site = Site::with_faults();
    let host = small_log(&site);
    keep_in_memory(&host);
    site.run(&host, |hive| hive.create("a.t", &["x"]));
    let command = Host::start(host.options.clone());
    drop(host);
    assert_eq!(site.sync(&command).differences, 1);
}

#[test]
fn metastores_that_share_a_log_and_start_together_share_a_comparison() {
    let site = Site::with_faults();
    let first = site.first_host("");
    site.commit(|hive| hive.create("a.t", &["x"]));
    site.sync(&first);
    let hosts = Vec::from_iter((0..6).map(|_| Host::start(first.options.clone())));
    let warehouse = &site.warehouse;
    let mut hive = warehouse.lock();
    hive.read.clear();
    std::thread::scope(|scope| {
        for Host { hook, .. } in &hosts {
            scope.spawn(|| hook.publish());
            scope.spawn(|| hook.repair(&mut warehouse.clone()));
        }
        // The metastore answers only when all have started.
        std::thread::sleep(Duration::from_secs(1));
        drop(hive);
        eventually("a comparison", || !site.warehouse.lock().read.is_empty());
        std::thread::sleep(Duration::from_secs(2));
        hosts.iter().for_each(|host| host.hook.stop());
    });
    // The first one's, and one for those that started during it.
    assert!(site.warehouse.lock().read.len() <= 2, "{:?}", site.warehouse.lock().read);
}
