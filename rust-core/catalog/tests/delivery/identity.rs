//! Which entity a change updates. These run on the real Atlas too.

use combwise_catalog::change::{Change, WriteKind};
use combwise_catalog::hive::SortColumn;
use serde_json::{Value, json};

use crate::site::Site;
use crate::warehouse::column;

const TAG: &str = "combwise_test_sensitive";

fn attributes(site: &Site, kind: &str, local: &str) -> Value {
    site.find(kind, local).expect(local)["attributes"].take()
}

fn details(site: &Site, table: &str) -> Value {
    let table = site.find("hive_table", table).unwrap();
    let guid = table["relationshipAttributes"]["combwiseDetails"]["guid"].as_str().unwrap();
    site.atlas.entity(guid)["attributes"].take()
}

#[test]
fn a_move_to_another_database_keeps_every_entity_and_its_tags() {
    let site = Site::new();
    let host = site.first_host("");
    site.run(&host, |hive| hive.create("a.t", &["x", "y"]));
    site.run(&host, |hive| hive.put_partitions("a.t", 0..3));
    host.publish();
    let entities = |table: &str| {
        let each = [
            ("hive_table", ""),
            ("hive_column", ".x"),
            ("hive_column", ".dt"),
            ("combwise_partition", "/dt=1"),
        ];
        each.map(|(kind, part)| site.guid(kind, &format!("{table}{part}")))
    };
    let before = entities("a.t");
    before.iter().for_each(|guid| site.atlas.tag(guid, TAG));
    site.atlas.assign_term(&before[0], "orders");

    site.run(&host, |hive| hive.rename("a.t", "b.t"));
    host.publish();

    assert_eq!(entities("b.t"), before);
    assert!(before.iter().all(|guid| site.atlas.tags(guid) == [TAG]));
    assert_eq!(site.atlas.terms(&before[0]), ["orders"]);
    assert_eq!(site.find("hive_table", "a.t"), None);
    let table = site.atlas.entity(&before[0]);
    assert_eq!(table["relationshipAttributes"]["db"]["guid"], site.guid("hive_db", "b"));
    assert_eq!(
        attributes(&site, "combwise_partition", "b.t/dt=1")["location"],
        "hdfs://nn/b.t/dt=1"
    );
    assert_eq!(site.diff(&host), []);
}

#[test]
fn a_column_keeps_its_tags_only_when_it_is_renamed() {
    let site = Site::new();
    let host = site.first_host("");
    let cases = [
        (Some("RENAME_COLUMN"), "string", true),
        (Some("RENAMECOLUMN"), "int", true),
        (Some("REPLACE_COLUMNS"), "int", false),
        (Some("REPLACECOLS"), "int", false),
        (None, "int", true),
        (None, "string", false),
    ];
    for (at, (operation, new_type, is_kept)) in cases.into_iter().enumerate() {
        let table = format!("a.t{at}");
        site.run(&host, |hive| hive.create(&table, &["x", "y"]));
        host.publish();
        site.atlas.tag(&site.guid("hive_column", &format!("{table}.x")), TAG);
        site.run(&host, |hive| {
            hive.alter(&table, operation, |table| {
                table.columns[0] = column("Ü");
                table.columns[0].hive_type = new_type.to_owned();
            })
        });
        host.publish();
        let tags = site.atlas.tags(&site.guid("hive_column", &format!("{table}.ü")));
        assert_eq!(tags == [TAG], is_kept, "{operation:?} {new_type}");
        assert_eq!(site.find("hive_column", &format!("{table}.x")), None);
    }
}

#[test]
fn a_drop_takes_the_partitions_and_a_new_table_inherits_nothing() {
    let site = Site::new();
    let host = site.first_host("");
    site.run(&host, |hive| hive.create("a.t", &["x"]));
    site.run(&host, |hive| hive.put_partitions("a.t", 0..2));
    host.publish();
    site.atlas.tag(&site.guid("hive_table", "a.t"), TAG);
    site.run(&host, |hive| hive.drop_table("a.t"));
    site.run(&host, |hive| hive.create("a.t", &["x"]));
    site.run(&host, |hive| hive.drop_database("b"));
    host.publish();
    assert_eq!(site.find("combwise_partition", "a.t/dt=0"), None);
    assert_eq!(site.find("hive_db", "b"), None);
    assert!(site.atlas.tags(&site.guid("hive_table", "a.t")).is_empty());
}

#[test]
fn a_renamed_partition_keeps_its_entity() {
    let site = Site::new();
    let host = site.first_host("");
    site.run(&host, |hive| hive.create("a.t", &["x"]));
    site.run(&host, |hive| hive.put_partitions("a.t", [1]));
    host.publish();
    let guid = site.guid("combwise_partition", "a.t/dt=1");
    site.commit(|hive| hive.drop_partition("a.t", 1));
    let mut rename = site.commit(|hive| hive.put_partitions("a.t", [2]));
    let Change::Partitions { partitions, .. } = &mut rename else { unreachable!() };
    partitions[0].previous_name = Some("dt=1".to_owned());
    host.record(&rename);
    host.publish();
    assert_eq!(site.guid("combwise_partition", "a.t/dt=2"), guid);
    assert_eq!(site.diff(&host), []);
}

#[test]
fn buckets_sizes_and_writes_are_published_and_cleared() {
    let site = Site::new();
    let host = site.first_host("");
    site.run(&host, |hive| hive.create("a.t", &["x", "y"]));
    site.run(&host, |hive| hive.put_partitions("a.t", 0..2));
    site.run(&host, |hive| {
        hive.alter("a.t", None, |table| {
            table.storage.buckets = 8;
            table.storage.bucket_columns = vec!["y".into(), "x".into()];
            table.storage.sort_columns = vec![SortColumn { name: "y".into(), order: 0 }];
            table.parameters.extend(
                [("bucketing_version", "2"), ("numRows", "0")].map(|(k, v)| (k.into(), v.into())),
            );
        })
    });
    let table = site.warehouse.lock().tables["a.t"].table.identity.clone();
    host.record(&Change::Write {
        table,
        kind: WriteKind::Truncate,
        partitions: vec!["dt=1".into()],
    });
    host.publish();

    let storage = site.atlas.find("hive_storagedesc", &(site.name("a.t") + "_storage")).unwrap();
    let storage = &storage["attributes"];
    assert_eq!((&storage["numBuckets"], &storage["bucketCols"]), (&json!(8), &json!(["y", "x"])));
    assert_eq!(storage["sortCols"][0]["attributes"], json!({"col": "y", "order": 0}));
    let of_table = details(&site, "a.t");
    let shown = ["bucketingVersion", "rowCount", "sizeBytes", "lastWriteKind"]
        .map(|it| of_table[it].clone());
    assert_eq!(json!(shown), json!([2, 0, -1, "truncate"]));
    assert_eq!(attributes(&site, "combwise_partition", "a.t/dt=1")["lastWriteKind"], "truncate");
    assert_eq!(attributes(&site, "combwise_partition", "a.t/dt=0")["lastWriteKind"], Value::Null);
    assert_eq!(site.diff(&host), []);

    site.run(&host, |hive| {
        hive.alter("a.t", None, |table| {
            (table.storage, table.parameters) = Default::default();
            table.columns.append(&mut table.partition_keys);
        })
    });
    host.publish();
    assert_eq!(details(&site, "a.t")["bucketingVersion"], 0);
    assert_eq!(site.diff(&host), []);
}

#[test]
fn a_table_wider_than_one_request_is_created_and_renamed() {
    let site = Site::new();
    let host = site.first_host("");
    let columns: Vec<String> = (0..200).map(|at| format!("c{at}")).collect();
    site.run(&host, |hive| hive.create("a.t", &Vec::from_iter(columns.iter().map(String::as_str))));
    host.publish();
    let last = site.guid("hive_column", "a.t.c199");
    site.run(&host, |hive| hive.rename("a.t", "a.u"));
    host.publish();
    assert_eq!(site.guid("hive_column", "a.u.c199"), last);
    let table = site.find("hive_table", "a.u").unwrap();
    assert_eq!(table["relationshipAttributes"]["columns"].as_array().unwrap().len(), 200);
    assert_eq!(site.diff(&host), []);
}

#[test]
fn the_stock_hooks_entities_are_taken_over_and_its_leftovers_only_on_request() {
    let site = Site::new();
    let entity = |guid: i32, kind, local, name| {
        let attributes =
            json!({"qualifiedName": site.name(local), "name": name, "clusterName": "c"});
        json!({"guid": guid.to_string(), "typeName": kind, "attributes": attributes})
    };
    let mut entities = [
        entity(-1, "hive_db", "a", "a"),
        entity(-2, "hive_table", "a.t", "t"),
        entity(-3, "hive_table", "a.old", "old"),
    ];
    for table in &mut entities[1..] {
        table["attributes"].as_object_mut().unwrap().remove("clusterName");
        table["attributes"]["description"] = json!("Written in Atlas");
        table["relationshipAttributes"] = json!({"db": {"guid": "-1", "typeName": "hive_db"}});
    }
    site.atlas.post("entity/bulk", &json!({"entities": entities})).ok();
    let stock = site.guid("hive_table", "a.t");
    site.commit(|hive| hive.create_database("a"));
    site.commit(|hive| hive.create("a.t", &["x"]));

    let host = site.host("");
    crate::site::eventually("the index has the leftover", || site.sync(&host).unknown == 1);
    assert_eq!(site.guid("hive_table", "a.t"), stock);
    assert_eq!(attributes(&site, "hive_table", "a.t")["description"], "Written in Atlas");
    assert!(
        site.find("hive_column", "a.t.x").is_some() && site.find("hive_table", "a.old").is_some()
    );

    let scope = combwise_catalog::compare::Scope { delete_unknown: true, ..Default::default() };
    site.sync_scope(&host, &scope).unwrap();
    assert_eq!(site.find("hive_table", "a.old"), None);
}

#[test]
fn an_upgraded_or_moved_metastore_keeps_its_entities() {
    let site = Site::new();
    site.warehouse.lock().hides_ids = true;
    let host = site.first_host("");
    site.run(&host, |hive| hive.create("a.t", &["x"]));
    site.run(&host, |hive| hive.put_partitions("a.t", [1]));
    host.publish();
    let entities = || (site.guid("hive_table", "a.t"), site.guid("combwise_partition", "a.t/dt=1"));
    let before = entities();
    for (uuid, id) in [("", 7), ("rebuilt", 9)] {
        let mut hive = site.warehouse.lock();
        hive.uuid = uuid.to_owned();
        hive.tables.get_mut("a.t").unwrap().table.identity.id = Some(id);
        drop(hive);
        site.sync(&host);
        assert_eq!(entities(), before);
        assert_eq!(site.diff(&host), []);
    }
}

#[test]
fn ignored_tables_stay_out_and_pruned_ones_have_no_parts() {
    let site = Site::new();
    let host = site.first_host(
        "atlas.hook.hive.hive_table.ignore.pattern=a\\\\.tmp.*\n\
         atlas.hook.hive.hive_table.prune.pattern=b\\\\..*",
    );
    for table in ["a.tmp1", "a.tmp2", "a.t", "b.t"] {
        site.run(&host, |hive| hive.create(table, &["x"]));
        site.run(&host, |hive| hive.put_partitions(table, [1]));
    }
    site.run(&host, |hive| hive.rename("a.t", "a.tmp3"));
    site.run(&host, |hive| hive.drop_partition("a.tmp2", 1));
    site.run(&host, |hive| hive.rename("a.tmp2", "a.u"));
    host.publish();
    assert_eq!(host.status().backlog, 0);
    let has = |kind, local| site.find(kind, local).is_some();
    let tables = ["a.tmp1", "a.tmp3", "a.t", "a.u", "b.t"].map(|table| has("hive_table", table));
    assert_eq!(tables, [false, false, false, true, true]);
    assert!(!has("hive_column", "b.t.x") && !has("combwise_partition", "b.t/dt=1"));
    assert_eq!(site.diff(&host), []);
}

#[test]
fn columns_that_only_an_avro_schema_file_has_are_kept() {
    let site = Site::new();
    let host = site.first_host("");
    site.run(&host, |hive| hive.create("a.t", &["x", "later"]));
    host.publish();
    let later = site.guid("hive_column", "a.t.later");
    site.commit(|hive| hive.set("a.t", "avro.schema.url", "hdfs://nn/t.avsc"));
    site.commit(|hive| hive.alter("a.t", None, |table| table.columns.truncate(1)));
    site.sync(&host);
    site.run(&host, |hive| hive.rename("a.t", "a.u"));
    host.publish();
    assert_eq!(site.guid("hive_column", "a.u.later"), later);
    assert_eq!(site.diff(&host), []);
}
