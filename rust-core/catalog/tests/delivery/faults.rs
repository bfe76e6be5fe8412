//! Atlas away or refusing, the log full, the catalogue out of reach.

use std::os::unix::fs::PermissionsExt;

use combwise_catalog::change::Change;
use combwise_catalog::{Catalog, State};
use combwise_test_atlas::{Down, Faults};
use serde_json::json;

use crate::site::{Host, Site, eventually};

#[test]
fn changes_outlast_an_absent_atlas_and_a_restart() {
    let site = Site::with_faults();
    let host = site.first_host("");
    site.set_faults(Faults { down: Some(Down::Drop), ..Faults::default() });
    site.run(&host, |hive| hive.create("a.t", &["x"]));
    site.run(&host, |hive| hive.set("a.t", "n", 1));
    assert!(host.publisher().drain().is_err());
    let host = Host::start(host.options);
    let status = host.status();
    assert!(status.backlog == 2 && status.refused == 0 && status.trouble.is_some(), "{status:?}");

    site.set_faults(Faults::default());
    assert_eq!(host.publish(), 2);
    assert_eq!((host.status().backlog, host.status().trouble), (0, None));
    site.assert_true(host.publisher().graph(), "");
}

#[test]
fn a_refused_change_holds_up_only_its_own_table_until_it_is_replayed() {
    let site = Site::with_faults();
    let host = site.first_host("");
    site.refuse("poison");
    site.run(&host, |hive| hive.create("a.t", &["poison"]));
    site.run(&host, |hive| hive.create("a.u", &["x"]));
    site.run(&host, |hive| hive.put_partitions("a.t", [1]));
    site.run(&host, |hive| hive.put_partitions("a.u", [1]));
    assert_eq!(host.publish(), 2);
    assert!(site.find("combwise_partition", "a.u/dt=1").is_some());
    let held = host.catalog.held(9).unwrap();
    assert_eq!(held.len(), 1);
    assert_eq!(
        (held[0].state, held[0].change, &held[0].subjects[..]),
        (State::Refused, "table", &["a.t".to_owned()][..])
    );
    assert!(held[0].reason.contains("400"), "{held:?}");
    assert_eq!((host.status().backlog, host.status().refused), (2, 1));

    site.set_faults(Faults::default());
    assert_eq!(host.publisher().drain().unwrap(), 0, "it rests");
    assert_eq!(host.publish(), 2);
    site.assert_true(host.publisher().graph(), "");
}

#[test]
fn a_later_change_that_mends_the_cause_clears_a_refused_one() {
    let site = Site::with_faults();
    let host = site.first_host("");
    site.refuse("poison");
    site.run(&host, |hive| hive.create("a.t", &["x"]));
    site.run(&host, |hive| hive.set("a.t", "n", "poison"));
    host.publish();
    site.run(&host, |hive| hive.set("a.t", "other", 1));
    site.run(&host, |hive| hive.set("a.t", "n", 2));
    host.publish();
    host.publish();
    assert_eq!(host.status().backlog, 0);
    site.assert_true(host.publisher().graph(), "");
}

#[test]
fn only_a_held_change_can_be_discarded() {
    let site = Site::with_faults();
    let host = site.first_host("");
    site.refuse("dt=13");
    site.run(&host, |hive| hive.create("a.t", &["x"]));
    site.run(&host, |hive| hive.put_partitions("a.t", [13]));
    site.run(&host, |hive| hive.drop_partition("a.t", 5));
    host.publish();
    let refused = host.catalog.held(1).unwrap()[0].sequence;
    let error = host.catalog.discard(refused + 1).unwrap_err().to_string();
    assert_eq!(error, format!("no change {} is waiting or refused", refused + 1));
    host.catalog.discard(refused).unwrap();
    assert_eq!(host.publish(), 1);
    assert_eq!(host.status().backlog, 0);
}

#[test]
fn reads_are_counted_once_for_each_host_even_if_an_answer_is_lost() {
    let site = Site::with_faults();
    let hosts = [site.first_host(""), site.host("")];
    site.run(&hosts[0], |hive| hive.create("a.t", &["x"]));
    let table = site.warehouse.lock().tables["a.t"].table.identity.clone();
    for (host, reads) in hosts.iter().zip([3, 4]) {
        (0..reads).for_each(|_| host.record(&Change::Read { table: table.clone() }));
    }
    assert_eq!(hosts[1].publish(), 0, "they wait for their table");
    site.set_faults(Faults { error_rate: 0.6, error_after_write: true, ..Faults::default() });
    hosts.iter().for_each(|host| _ = host.publish());
    let table = site.find("hive_table", "a.t").unwrap();
    let counters = table["relationshipAttributes"]["combwiseReads"].as_array().unwrap().iter();
    let counts =
        counters.map(|it| site.atlas.entity(it["guid"].as_str().unwrap())["attributes"].take());
    let mut counts: Vec<_> =
        counts.map(|it| json!([it["name"], it["readCount"]]).to_string()).collect();
    counts.sort();
    assert_eq!(counts, [r#"["host0",3]"#, r#"["host1",4]"#]);
}

#[test]
fn the_log_stays_within_its_limit_and_what_did_not_fit_follows() {
    const LIMIT: u64 = 64 << 10;
    let site = Site::with_faults();
    let host = site.first_host("combwise.log.max.size=64KiB");
    site.run(&host, |hive| hive.create("a.t", &["x"]));
    site.set_faults(Faults { down: Some(Down::Drop), ..Faults::default() });
    host.while_running(&site.warehouse, || {
        eventually("the publisher has started", || host.status().trouble.is_some());
        (0..400).for_each(|n| site.run(&host, |hive| hive.set("a.t", "n", n)));
        let status = host.status();
        assert!(
            (LIMIT..LIMIT + 4096).contains(&status.log_bytes) && status.backlog == 401,
            "{status:?}"
        );
        eventually("a command sees why", || {
            host.catalog.status().unwrap().trouble.is_some_and(|it| it.contains("log.max.size"))
        });
        site.set_faults(Faults::default());
        eventually("all is published", || host.status().backlog == 0);
    });
    assert!(host.status().log_bytes <= LIMIT / 16);
    let journal = site.fake().journal();
    let tables = journal.iter().filter(|it| it.type_name == "hive_table");
    let mut numbers: Vec<i32> =
        tables.filter_map(|it| it.attributes["parameters"]["n"].as_str()?.parse().ok()).collect();
    numbers.dedup();
    assert_eq!(numbers, Vec::from_iter(0..400));
}

#[test]
fn changes_wait_in_memory_until_the_catalogue_can_be_made() {
    let site = Site::with_faults();
    let mut options = site.host("").options;
    let obstacle = site.directory.path().join("later");
    std::fs::write(&obstacle, "").unwrap();
    options.catalog = obstacle.join("catalog.db");
    let hook = combwise_catalog::hook::Hook::new(options.clone());
    let change = site.commit(|hive| hive.create_database("a"));
    hook.record(&serde_json::to_vec(&change).unwrap()).unwrap();
    let status = hook.status().unwrap();
    assert!(status.backlog == 1 && status.trouble.unwrap().contains("cannot create"));

    std::fs::remove_file(&obstacle).unwrap();
    eventually("it is written", || hook.status().is_ok_and(|it| it.trouble.is_none()));
    assert_eq!(Host::start(options).publish(), 1);
    for entry in std::fs::read_dir(&obstacle).unwrap().map(Result::unwrap) {
        assert_eq!(entry.metadata().unwrap().permissions().mode() & 0o077, 0, "{entry:?}");
    }
}

#[test]
fn a_file_that_is_no_catalogue_of_this_version_is_refused_and_left_alone() {
    let directory = tempfile::tempdir().unwrap();
    let refusal = |name: &str, make: &dyn Fn(&std::path::Path)| {
        let path = directory.path().join(name);
        make(&path);
        let bytes = std::fs::read(&path).unwrap();
        let error = Catalog::open(&path).err().unwrap().to_string();
        assert!(error.contains(name) && std::fs::read(&path).unwrap() == bytes, "{error}");
        error
    };
    let sql = |path: &std::path::Path, sql| {
        rusqlite::Connection::open(path).unwrap().execute_batch(sql).unwrap()
    };
    assert!(
        refusal("notes.txt", &|path| std::fs::write(path, "notes\n").unwrap())
            .contains("not a database")
    );
    assert!(
        refusal("other.db", &|path| sql(path, "CREATE TABLE t (x)")).contains("another program")
    );
    let newer = refusal("newer.db", &|path| {
        drop(Catalog::open(path).unwrap());
        sql(path, "PRAGMA user_version = 99");
    });
    assert!(newer.contains("format 99, from a newer Combwise"));
}

#[test]
fn time_without_atlas_does_not_count_as_waiting_for_another_host() {
    let site = Site::with_faults();
    let hosts = [site.first_host(""), site.host("combwise.order.wait=2s")];
    site.run(&hosts[0], |hive| hive.create("a.t", &["x"]));
    site.run(&hosts[1], |hive| hive.put_partitions("a.t", [1]));
    let idle_meanwhile = hosts[1].publisher();
    site.set_faults(Faults { down: Some(Down::Drop), ..Faults::default() });
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert!(hosts[1].publisher().drain().is_err());
    site.set_faults(Faults::default());
    assert_eq!(idle_meanwhile.drain().unwrap(), 0);
    assert_eq!((hosts[0].publish(), hosts[1].publish()), (1, 1));
    site.assert_true(hosts[0].publisher().graph(), "");
}

#[test]
fn many_new_tables_are_written_side_by_side_and_once_whatever_fails() {
    for (seed, error_after_write) in [(1, false), (2, true), (3, false), (4, true)] {
        let site = Site::with_faults();
        let host = site.first_host("");
        let columns: Vec<String> = (0..30).map(|at| format!("c{at}")).collect();
        let columns = Vec::from_iter(columns.iter().map(String::as_str));
        (0..20).for_each(|at| site.run(&host, |hive| hive.create(&format!("a.t{at}"), &columns)));
        site.set_faults(Faults { error_rate: 0.1, error_after_write, seed, ..Faults::default() });
        host.publish();
        site.set_faults(Faults::default());
        host.publish();
        site.assert_true(host.publisher().graph(), "");
        assert_eq!(site.diff(&host), []);
        let journal = site.fake().journal();
        assert_eq!(journal.iter().filter(|it| it.type_name == "hive_column").count(), {
            let hive = site.warehouse.lock();
            hive.tables.values().map(|it| it.table.all_columns().count()).sum::<usize>()
        });
    }
}

#[test]
fn a_damaged_change_is_set_aside_and_can_be_discarded() {
    let site = Site::with_faults();
    let host = site.first_host("");
    site.run(&host, |hive| hive.create("a.t", &["x"]));
    site.run(&host, |hive| hive.create("a.u", &["x"]));
    let damage = "UPDATE changes SET body = '{' WHERE subjects LIKE 'a.t%'";
    rusqlite::Connection::open(&host.options.catalog).unwrap().execute_batch(damage).unwrap();
    assert_eq!(host.publish(), 1);
    let held = host.catalog.held(1).unwrap().remove(0);
    assert!(held.state == State::Refused && held.reason.starts_with("it cannot be read"));
    host.catalog.discard(held.sequence).unwrap();
    assert_eq!(host.status().backlog, 0);
}
