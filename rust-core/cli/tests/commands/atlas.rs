//! `atlas` and `catalog`, on the fake Atlas and a scripted metastore reader.

use std::fs;

use combwise_catalog::hook::{Hook, Options};
use combwise_test_atlas::{Down, FakeAtlas, Faults, TestAtlas};
use serde_json::{Value, json};

use crate::Folder;

const TOOLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/commands/tools");
pub const PROPERTIES: &str = "hive/conf/atlas-application.properties";
pub const CATALOG: &str = ".combwise/catalog.db";

fn table(name: &str) -> Value {
    json!({
        "database": "shop", "name": name, "id": name.len(), "created": 1_700_000_000,
        "kind": "MANAGED_TABLE", "owner": "ann", "parameters": {"comment": "red\u{1b}[31m"},
        "columns": [{"name": "total", "type": "double"}, {"name": "id", "type": "int"}],
        "partition_keys": [{"name": "day", "type": "string"}],
        "storage": {"location": "/w/orders", "buckets": 4, "bucket_columns": ["id"]},
    })
}

impl Folder {
    /// A Hive host with `shop.orders`, which has one partition.
    pub fn host(atlas: Option<&FakeAtlas>) -> Self {
        let variables = format!(
            "JAVA_HOME={TOOLS}\nHADOOP_HOME={TOOLS}\nHIVE_HOME=hive\nCOMBWISE_JAR=hook.jar
COMBWISE_ATLAS_PASSWORD=admin"
        );
        let empty = ["hook.jar", "hive/lib/hive.jar", "hive/conf/hive-site.xml", "answers/none"];
        let host =
            Self::with(&[&empty.map(|name| (name, ""))[..], &[(".env", &variables)]].concat());
        if let Some(atlas) = atlas {
            host.write(
                PROPERTIES,
                &format!("atlas.rest.address={}\ncombwise.atlas.user=admin", atlas.url()),
            );
        }
        host.answer("identity", json!("metastore-1"));
        host.answer("databases", json!([{"name": "shop"}]));
        host.answer("table_names", json!(["orders"]));
        host.answer("tables", json!([table("orders")]));
        host.answer("partition_names", json!(["day=1"]));
        host.answer("partitions", json!([{"name": "day=1", "values": ["1"], "rows": 1200}]));
        host
    }

    pub fn write(&self, name: &str, content: &str) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    pub fn answer(&self, ask: &str, answer: Value) {
        self.write(&format!("answers/{ask}"), &json!({"answer": answer}).to_string());
    }

    /// As the hook does, without its publisher.
    fn record(&self, changes: &[Value]) {
        let hook =
            Hook::new(Options { catalog: self.0.path().join(CATALOG), ..Options::default() });
        changes.iter().for_each(|change| hook.record(change.to_string().as_bytes()).unwrap());
    }

    fn record_tables(&self, names: &[&str]) {
        self.record(&[json!({"change": "database", "database": {"name": "shop"}})]);
        self.record(&Vec::from_iter(
            names.iter().map(|n| json!({"change": "table", "table": table(n)})),
        ));
    }

    /// The JSON of a command that ends with status 1.
    #[track_caller]
    pub fn finding(&self, arguments: &str) -> Value {
        let outcome = self.run(&format!("{arguments} --format json"));
        assert_eq!(outcome.status, 1, "{}{}", outcome.out, outcome.messages);
        serde_json::from_str(&outcome.out).unwrap()
    }

    /// With one space for each run of white space.
    pub fn text(&self, arguments: &str) -> String {
        Vec::from_iter(self.run(arguments).out.split_whitespace()).join(" ")
    }
}

#[test]
fn diff_changes_nothing_and_sync_repairs_once() {
    let fake = FakeAtlas::start().unwrap();
    let host = Folder::host(Some(&fake));
    assert!(host.text("atlas diff").contains("missing table shop.orders@primary"));
    assert_eq!(host.finding("atlas diff")["differences"][0]["name"], "shop@primary");
    assert_eq!(fake.counts().writes, 0);
    assert!(!host.0.path().join(CATALOG).exists());

    let summary = "Compared 1 database, 1 table and 1 partition with Atlas: 3 differences repaired";
    assert!(host.text("atlas sync").starts_with(summary));
    let writes = fake.counts().writes;
    assert_eq!(host.json("atlas sync")["summary"]["differences"], 0);
    assert_eq!(host.json("atlas diff --table `Shop`.orders")["differences"], json!([]));
    assert_eq!(fake.counts().writes, writes);
    host.assert_fails("atlas diff --database nowhere", "nowhere");
}

#[test]
fn a_log_that_feeds_atlas_is_not_published_without_its_settings() {
    let fake = FakeAtlas::start().unwrap();
    let host = Folder::host(Some(&fake));
    host.json("atlas sync");
    fs::remove_file(host.0.path().join(PROPERTIES)).unwrap();
    host.assert_fails("atlas publish", "is published to Atlas");
    host.assert_fails("atlas sync", "is published to Atlas");
}

#[test]
fn a_table_that_we_did_not_write_is_deleted_only_on_request() {
    let server = TestAtlas::fake();
    let host = Folder::host(server.fake.as_ref());
    let attributes = json!({"qualifiedName": "shop.old@primary", "name": "old"});
    server.post("entity/bulk", &json!({"entities": [{"typeName": "hive_table", "guid": "-1", "attributes": attributes}]})).ok();
    assert_eq!(host.finding("atlas sync")["summary"]["unknown"], 1);
    assert!(server.find("hive_table", "shop.old@primary").is_some());
    host.json("atlas sync --delete-unknown");
    assert_eq!(server.find("hive_table", "shop.old@primary"), None);
}

#[test]
fn show_is_the_same_from_atlas_and_from_the_embedded_catalogue() {
    let fake = FakeAtlas::start().unwrap();
    let [with_atlas, embedded] = [Some(&fake), None].map(Folder::host);
    embedded.assert_fails("catalog show shop.orders", "there is no catalogue");
    assert!(embedded.run("atlas sync").messages.contains("the embedded catalogue stands in"));
    assert_eq!(with_atlas.run("atlas sync").messages, "");
    assert_eq!(
        with_atlas.json("catalog show SHOP.Orders"),
        embedded.json("catalog show shop.orders@primary")
    );
    let shown = embedded.text("catalog show shop.orders");
    for fact in [
        r"red\u{1b}[31m",
        "buckets 4, by id",
        "total double id int day string (partition key)",
        "day=1 1,200",
    ] {
        assert!(shown.contains(fact), "{shown}");
    }
    with_atlas.assert_fails("catalog show orders", "Atlas has no table default.orders@primary");
}

#[test]
fn lineage_shows_a_statement_from_both_of_its_tables() {
    let fake = FakeAtlas::start().unwrap();
    for host in [Some(&fake), None].map(Folder::host) {
        host.record_tables(&["orders", "big"]);
        host.record(&[json!({"change": "query", "query": {
            "operation": "QUERY", "text": "insert into big\nselect total * 2 from orders", "id": "q",
            "user": "ann", "host": "h", "started": 1_700_000_001_000_i64, "ended": 1_700_000_002_000_i64,
            "inputs": [{"table": table("orders")}],
            "outputs": [{"table": table("big"), "kind": "INSERT", "whole": true}],
            "columns": [{
                "table": "shop.big", "column": "total", "dependency": "EXPRESSION", "expression": "(total * 2)",
                "sources": {"shop.orders": ["total"]},
            }],
        }})]);
        host.json("atlas publish");
        let process = json!([{
            "operation": "QUERY", "inputs": ["shop.orders"], "outputs": ["shop.big"], "runs": 1,
            "user": "ann", "query": "insert into big\nselect total * ? from orders",
            "columns": [{"column": "shop.big.total", "inputs": ["shop.orders.total"], "expression": "(total * ?)"}],
        }]);
        let expected = json!({"table": "shop.big", "written_by": process, "read_by": []});
        assert_eq!(host.json("catalog lineage shop.big"), expected);
        assert_eq!(host.json("catalog lineage shop.orders")["read_by"], process);
        assert!(
            host.text("catalog lineage shop.big")
                .contains("shop.big.total shop.orders.total (total * ?)")
        );
        assert_eq!(host.json("catalog show shop.orders")["reads"], 1);
    }
}

#[test]
fn a_refused_change_shows_until_it_is_replayed_or_discarded() {
    let fake = FakeAtlas::start().unwrap();
    let host = Folder::host(Some(&fake));
    host.assert_fails("atlas status", "there is no catalogue");
    host.record_tables(&["bad", "bad_too", "good"]);
    assert_eq!(host.json("atlas status")["backlog"], 4);

    fake.set_faults(Faults { down: Some(Down::Refuse), ..Faults::default() }).unwrap();
    host.assert_fails("atlas publish", "cannot be reached");
    assert!(host.finding("atlas status")["trouble"].as_str().unwrap().contains(fake.url()));

    fake.set_faults(Faults { refuse_text: Some("shop.bad".into()), ..Faults::default() }).unwrap();
    assert_eq!(host.finding("atlas publish")["sent"], 2);
    let status = host.finding("atlas status");
    assert_eq!(
        (&status["refused"], &status["held"][0]["subjects"]),
        (&json!(2), &json!(["shop.bad"]))
    );
    assert!(host.text("atlas status").contains("injected refusal"));

    fake.set_faults(Faults::default()).unwrap();
    host.assert_fails("atlas publish --discard 99", "no change 99");
    let status =
        host.json(&format!("atlas publish --replay --discard {}", status["held"][0]["sequence"]));
    assert_eq!((&status["sent"], &status["backlog"]), (&json!(1), &json!(0)));
    host.json("catalog show shop.bad_too");
    host.assert_fails("catalog show shop.bad", "has no table");
}

#[test]
fn the_reader_gets_hives_class_path_and_its_last_words_are_quoted() {
    let host = Folder::host(None);
    let arguments = |command: &str| {
        host.json(command);
        fs::read_to_string(host.0.path().join("java-arguments")).unwrap().replace('\n', " ")
    };
    assert_eq!(
        arguments("atlas sync --metastore thrift://127.0.0.1:1 --hiveconf a=b=c"),
        "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms32m \
         -cp hook.jar:hive/conf:hive/lib/*:/hadoop/conf:/hadoop/lib/* \
         io.combwise.bindings.MetastoreReader a=b=c hive.metastore.uris=thrift://127.0.0.1:1 "
    );
    assert!(arguments("atlas diff --hive-classpath x:y").starts_with(
        "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms32m \
         -cp hook.jar:x:y io."
    ));
    fs::remove_file(host.0.path().join("answers/databases")).unwrap();
    host.assert_fails("atlas diff", "Exception: no databases\n");
}

#[test]
fn missing_and_misplaced_files_are_errors() {
    let host = Folder::host(None);
    host.record_tables(&[]);
    for command in
        ["atlas sync", "atlas diff", "atlas status", "atlas publish", "catalog show t", "doctor"]
    {
        host.assert_fails(&format!("{command} --properties absent"), "absent: No such file");
    }
    host.assert_fails("atlas diff --jar absent.jar", "absent.jar: no such jar");
    host.assert_fails(
        &format!("atlas status --format json --output {CATALOG}"),
        "part of the input",
    );
    host.assert_fails("atlas status --catalog hive/conf", "hive/conf");
    host.write(PROPERTIES, "combwise.order.wait=soon");
    host.assert_fails("atlas publish", "combwise.order.wait");
    assert!(host.run("atlas status -o status.json").messages.contains("combwise.order.wait"));
    assert!(
        fs::read_to_string(host.0.path().join("status.json")).unwrap().contains("\"backlog\": 1")
    );
}

#[test]
fn show_tells_an_empty_partition_from_one_without_statistics() {
    let host = Folder::host(None);
    host.answer("partitions", json!([{"name": "day=1", "values": ["1"], "rows": 0}]));
    host.json("atlas sync");
    let partition = &host.json("catalog show shop.orders")["partitions"][0];
    assert_eq!((&partition["rows"], &partition["bytes"]), (&json!(0), &Value::Null));
}
