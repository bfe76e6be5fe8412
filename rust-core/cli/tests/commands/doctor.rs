//! `doctor`, on installations with one fault each.

use combwise_test_atlas::{Down, FakeAtlas, Faults};
use serde_json::{Value, json};

use crate::Folder;
use crate::atlas::PROPERTIES;

const POST_HOOKS: &str = "hive.exec.post.hooks";
const LISTENERS: &str = "hive.metastore.event.listeners";
const FILTER: &str = "hive.lineage.statement.filter";
const LOGGER: &str = "org.apache.hadoop.hive.ql.hooks.LineageLogger";

fn installation() -> Value {
    json!({
        "hive_version": "4.1.0", "native_error": null, "hook_on_class_path": true,
        "lineage_switch": "statement_filter",
        "settings": {
            LISTENERS: "a.Audit, io.combwise.hook.MetastoreListener",
            POST_HOOKS: "io.combwise.hook.QueryHook",
            FILTER: "ALL",
            "hive.metastore.dml.events": "true",
        },
    })
}

fn installed(fake: &FakeAtlas) -> Folder {
    let host = Folder::host(Some(fake));
    host.answer("installation", installation());
    host.answer("last_notification", json!(7));
    host
}

/// Each check that is not ok, as "result check: finding -> mend".
fn complaints(host: &Folder) -> Vec<String> {
    let outcome = host.run("doctor --format json");
    let report: Value = serde_json::from_str(&outcome.out).unwrap();
    let checks = report["checks"].as_array().unwrap();
    assert_eq!(outcome.status, i32::from(checks.iter().any(|check| check["result"] == "failed")));
    let line = |check: &Value| {
        let [result, name, finding, mend] =
            ["result", "check", "finding", "mend"].map(|f| check[f].as_str().unwrap());
        format!("{result} {name}: {finding} -> {mend}")
    };
    checks.iter().filter(|check| check["result"] != "ok").map(line).collect()
}

#[track_caller]
fn assert_complains(host: &Folder, start: &str, end: &str) {
    let lines = complaints(host);
    assert!(
        matches!(&lines[..], [line] if line.starts_with(start) && line.ends_with(end)),
        "{lines:?}"
    );
}

#[test]
fn a_new_installation_passes_and_nothing_is_changed() {
    let fake = FakeAtlas::start().unwrap();
    let host = installed(&fake);
    let lines = complaints(&host);
    assert!(lines[0].starts_with("warning catalogue") && lines[1].starts_with("warning our types"));
    assert_eq!((complaints(&host), fake.counts().writes), (lines, 0));
    host.json("atlas sync");
    assert_eq!(complaints(&host), [""; 0]);
    assert!(host.text("doctor").starts_with("ok Hive 4.1.0 ok jar"));
}

#[test]
fn each_fault_of_hives_comes_with_its_mend() {
    let fake = FakeAtlas::start().unwrap();
    let host = installed(&fake);
    host.json("atlas sync");
    let stock = "org.apache.atlas.hive.hook.HiveHook";
    let setting = |key: &str| format!("/settings/{key}");
    for (place, value, start, end) in [
        ("/hook_on_class_path".into(), json!(false), "failed jar", "cp hook.jar $HIVE_HOME/lib/"),
        ("/native_error".into(), json!("old glibc"), "failed jar: old glibc", ""),
        (
            setting(LISTENERS),
            json!("a.Audit"),
            "failed listener",
            "=a.Audit,io.combwise.hook.MetastoreListener",
        ),
        (setting(POST_HOOKS), json!(null), "failed query hook", "hooks=io.combwise.hook.QueryHook"),
        (
            setting(POST_HOOKS),
            json!(format!("{stock},io.combwise.hook.QueryHook")),
            "failed stock hook",
            "HiveHook from hive.exec.post.hooks",
        ),
        (setting(FILTER), json!("NONE"), "failed column lineage", "filter=ALL"),
        (setting(FILTER), json!("QUERY"), "warning column lineage: only for QUERY", "filter=ALL"),
        ("/lineage_switch".into(), json!("hook_name"), "failed column lineage", LOGGER),
        ("/lineage_switch".into(), json!("enabled_flag"), "failed column lineage", LOGGER),
        ("/lineage_switch".into(), json!(null), "warning query hook", ""),
        (
            setting("hive.metastore.dml.events"),
            json!("false"),
            "failed insert events",
            "events=true",
        ),
    ] {
        let mut faulty = installation();
        *faulty.pointer_mut(&place).unwrap() = value;
        host.answer("installation", faulty);
        assert_complains(&host, start, end);
    }

    let mut old_hive = installation();
    old_hive["lineage_switch"] = json!("hook_name");
    old_hive["settings"][POST_HOOKS] = json!(format!("io.combwise.hook.QueryHook,\n  {LOGGER}"));
    host.answer("installation", old_hive);
    host.answer("last_notification", json!(null));
    assert_complains(&host, "warning notification log", "DbNotificationListener");
    host.write("answers/last_notification", r#"{"error": "Connection refused"}"#);
    assert_complains(&host, "failed metastore: reading the metastore: Connection refused", "");
}

#[test]
fn faults_of_the_settings_and_of_atlas_are_told_apart() {
    let fake = FakeAtlas::start().unwrap();
    let host = installed(&fake);
    host.json("atlas sync");
    let address = format!("atlas.rest.address={}\n", fake.url());
    host.write(PROPERTIES, &format!("{address}combwise.atlas.usr=a"));
    assert_complains(&host, "failed properties", "");
    host.write(PROPERTIES, &format!("{address}combwise.atlas.user=stranger"));
    assert_complains(&host, "failed login", "");
    fake.set_faults(Faults { down: Some(Down::Refuse), ..Faults::default() }).unwrap();
    assert_complains(&host, "failed Atlas", "");
    host.write(PROPERTIES, "");
    assert_complains(&host, "warning properties", "");
}
