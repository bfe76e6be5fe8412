//! Seeded histories of statements, delivered in seeded orders.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use combwise_catalog::change::Change;
use combwise_test_atlas::Faults;
use rand::prelude::*;

use crate::site::{Host, Site, eventually};
use crate::warehouse::{Warehouse, column};

/// Few names, so that they are used again and swapped.
const NAMES: [&str; 5] = ["a.t", "a.u", "a.v", "b.t", "b.u"];

fn seeds(quick: u64) -> impl Iterator<Item = (StdRng, bool, String)> {
    let count = std::env::var("COMBWISE_SEEDS").map_or(quick, |count| count.parse().unwrap());
    (0..count).map(|seed| (StdRng::seed_from_u64(seed), seed % 2 == 1, format!("(seed {seed})")))
}

fn statement(hive: &mut Warehouse, random: &mut StdRng) -> Change {
    let name = *NAMES.choose(random).unwrap();
    if !hive.tables.contains_key(name) {
        return hive.create(name, &["x", "y"]);
    }
    let free = NAMES.iter().filter(|name| !hive.tables.contains_key(**name)).choose(random);
    let (serial, day) = (hive.next(), random.random_range(0..3));
    let fresh = column(&format!("c{serial}"));
    match (random.random_range(0..10), free) {
        (0, _) => hive.drop_table(name),
        (1 | 2, Some(free)) => hive.rename(name, free),
        (3, _) => hive.alter(name, Some("RENAME_COLUMN"), |table| table.columns[0] = fresh),
        (4, _) => hive.alter(name, Some("REPLACE_COLUMNS"), |table| table.columns[1] = fresh),
        (5 | 6, _) => hive.put_partitions(name, [day, day + 1]),
        (7, _) => hive.drop_partition(name, day),
        _ => hive.set(name, "n", serial),
    }
}

/// The entity of each table and of its first column, which is only ever renamed, by `created`.
fn entities(site: &Site, host: &Host) -> HashMap<i64, (String, String)> {
    let publisher = host.publisher();
    let id = |kind, name: &str| {
        publisher.graph().find(kind, &[site.name(name)]).unwrap().remove(0).unwrap().id
    };
    let hive = site.warehouse.lock();
    let each = hive.tables.iter().map(|(name, held)| {
        let column = format!("{name}.{}", held.table.columns[0].name);
        (held.table.identity.created, (id("hive_table", name), id("hive_column", &column)))
    });
    each.collect()
}

/// A site with some history, and the entities that it has then.
fn begin(
    site: &Site,
    host: &Host,
    hides_ids: bool,
    random: &mut StdRng,
) -> HashMap<i64, (String, String)> {
    site.warehouse.lock().hides_ids = hides_ids;
    site.add_databases(host);
    (0..12).for_each(|_| site.run(host, |hive| statement(hive, random)));
    host.publish();
    entities(site, host)
}

#[test]
fn one_log_keeps_either_graph_true_and_every_identity() {
    for (at, (mut random, hides_ids, seed)) in seeds(12).enumerate() {
        let site = Site::with_faults();
        let host = if at % 4 < 2 { site.host("") } else { site.embedded_host("") };
        let before = begin(&site, &host, hides_ids, &mut random);
        for _ in 0..40 {
            site.run(&host, |hive| statement(hive, &mut random));
            if random.random_bool(0.1) {
                host.publish();
            }
        }
        host.publish();
        assert_eq!(host.status().backlog, 0, "{seed}");
        site.assert_true(host.publisher().graph(), &seed);
        assert_eq!(site.diff(&host), [], "{seed}");
        for (table, now) in entities(&site, &host) {
            assert!(before.get(&table).is_none_or(|then| *then == now), "{seed}");
        }
    }
}

#[test]
fn a_failure_before_or_after_any_write_loses_and_doubles_nothing() {
    for (at, (mut random, hides_ids, seed)) in seeds(4).enumerate() {
        let site = Site::with_faults();
        let host = site.host("");
        let before = begin(&site, &host, hides_ids, &mut random);
        let mut numbers = Vec::new();
        for _ in 0..40 {
            let change = site.commit(|hive| statement(hive, &mut random));
            if let Change::Table { table, .. } = &change {
                numbers
                    .extend(table.parameters.get("n").map(|n| (table.identity.created, n.clone())));
            }
            host.record(&change);
        }
        let (error_after_write, already) = (at % 4 < 2, site.fake().journal().len());
        let error_rate = if error_after_write { 0.3 } else { 0.1 };
        site.set_faults(Faults {
            error_rate,
            error_after_write,
            seed: at as u64,
            ..Faults::default()
        });
        eventually(&seed, || {
            host.catalog.replay().unwrap();
            host.publisher().drain().is_ok() && host.status().backlog == 0
        });
        site.set_faults(Faults::default());

        site.assert_true(host.publisher().graph(), &seed);
        let journal = site.fake().journal();
        let tables = journal.iter().filter(|it| it.type_name == "hive_table");
        let mut seen: Vec<_> = tables
            .filter_map(|it| {
                let n = it.attributes.get("parameters")?["n"].as_str()?;
                Some((it.attributes["createTime"].as_i64()? / 1000, n.to_owned()))
            })
            .collect();
        seen.sort_by_key(|(table, _)| *table);
        seen.dedup();
        assert!(numbers.iter().all(|number| seen.contains(number)), "lost {seed}");
        let number = |(table, n): &(i64, String)| (*table, n.parse::<i64>().unwrap());
        assert!(seen.is_sorted_by_key(number), "out of order {seed}");
        let mut created: Vec<_> = journal[already..]
            .iter()
            .filter(|it| it.type_name == "hive_table")
            .map(|it| (it.attributes["createTime"].as_i64(), &it.guid))
            .collect();
        created.sort();
        created.dedup();
        assert!(created.windows(2).all(|pair| pair[0].0 != pair[1].0), "doubled {seed}");
        for (table, now) in entities(&site, &host) {
            assert!(before.get(&table).is_none_or(|then| *then == now), "{seed}");
        }
    }
}

#[test]
fn two_logs_in_any_order_keep_the_identity_of_tables_and_columns() {
    for (mut random, hides_ids, seed) in seeds(12) {
        let site = Site::with_faults();
        let hosts = [site.host(""), site.host("")];
        site.sync(&hosts[1]);
        let before = begin(&site, &hosts[0], hides_ids, &mut random);
        for _ in 0..30 {
            site.run(hosts.choose(&mut random).unwrap(), |hive| statement(hive, &mut random));
            if random.random_bool(0.1) {
                hosts.choose(&mut random).unwrap().publish();
            }
        }
        while hosts.iter().map(Host::publish).sum::<u64>() > 0 {}
        for host in &hosts {
            let held = host.catalog.held(9).unwrap();
            assert!(held.is_empty(), "the hosts wait for each other: {held:#?} {seed}");
        }
        // Partitions carry no time, so their order is put right by the comparison afterwards.
        let differences = site.diff(&hosts[0]);
        assert!(differences.iter().all(|it| it.name.contains("/dt=")), "{differences:#?} {seed}");
        for (table, now) in entities(&site, &hosts[0]) {
            assert!(before.get(&table).is_none_or(|then| *then == now), "{seed}");
        }
    }
}

#[test]
fn one_sync_repairs_any_loss_and_knows_tables_by_their_id() {
    for (mut random, hides_ids, seed) in seeds(24) {
        let site = Site::with_faults();
        let host = site.host("combwise.order.wait=0s");
        let before = begin(&site, &host, hides_ids, &mut random);
        let kept = random.random_range(0.0..0.8);
        for _ in 0..random.random_range(1..25) {
            let change = site.commit(|hive| statement(hive, &mut random));
            if random.random_bool(kept) {
                host.record(&change);
            }
        }
        site.sync(&host);
        site.assert_true(host.publisher().graph(), &seed);
        let writes = site.fake().counts().writes;
        assert_eq!(site.sync(&host).differences, 0, "{seed}");
        assert_eq!(site.fake().counts().writes, writes, "{seed}");
        for (table, now) in entities(&site, &host) {
            assert!(hides_ids || before.get(&table).is_none_or(|then| then.0 == now.0), "{seed}");
        }
    }
}

/// Gives each seed two hosts with some history, several seeds at once, as they mostly wait.
fn on_two_hosts(quick: u64, test: impl Fn(&Site, &[Host; 2], StdRng, &str) + Sync) {
    let run = |(mut random, hides_ids, seed): (StdRng, bool, String)| {
        let site = Site::with_faults();
        let hosts = [site.host("combwise.order.wait=2s"), site.host("combwise.order.wait=2s")];
        site.sync(&hosts[1]);
        begin(&site, &hosts[0], hides_ids, &mut random);
        test(&site, &hosts, random, &seed);
        assert_eq!(site.diff(&hosts[0]), [], "{seed}");
        site.assert_true(hosts[0].publisher().graph(), &seed);
    };
    let seeds = Mutex::new(seeds(quick));
    let next = || seeds.lock().unwrap().next();
    std::thread::scope(|scope| {
        (0..16).for_each(|_| _ = scope.spawn(|| std::iter::from_fn(next).for_each(run)));
    });
}

/// Runs both hooks during the statements, and then until they have nothing left to do.
fn converge(site: &Site, hosts: &[Host; 2], seed: &str, statements: impl FnOnce()) {
    hosts[0].while_running(&site.warehouse, || {
        hosts[1].while_running(&site.warehouse, || {
            statements();
            eventually(seed, || {
                hosts.iter().map(Host::status).all(|it| it.backlog + it.unverified == 0)
            });
        });
    });
}

#[test]
fn two_running_hooks_converge_by_themselves() {
    on_two_hosts(4, |site, hosts, mut random, seed| {
        converge(site, hosts, seed, || {
            for _ in 0..60 {
                site.run(hosts.choose(&mut random).unwrap(), |hive| statement(hive, &mut random));
                std::thread::sleep(Duration::from_millis(random.random_range(0..40)));
            }
        });
    });
}

#[test]
fn a_host_that_publishes_between_anothers_reads_and_writes_leaves_nothing_behind() {
    on_two_hosts(8, |site, hosts, mut random, seed| {
        for _ in 0..4 {
            for _ in 0..10 {
                site.run(hosts.choose(&mut random).unwrap(), |hive| statement(hive, &mut random));
            }
            let first = random.random_range(0..2);
            let (other, mut dice) = (Host::start(hosts[1 - first].options.clone()), random.clone());
            let publisher = hosts[first].interrupted_by(move |_| {
                if dice.random_bool(0.5) {
                    other.publish();
                }
                Ok(())
            });
            hosts[first].catalog.replay().unwrap();
            publisher.drain().unwrap();
        }
        // The tries above were not due, and must not lengthen the pauses.
        hosts.iter().for_each(|host| host.edit_catalog("UPDATE outbox SET attempts = 0, due = 0"));
        converge(site, hosts, seed, || {});
    });
}
