//! What only the fake does: faults, records and strictness.

#![cfg(test)]

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use combwise_test_atlas::{Active, Down, FakeAtlas, Faults, Operation, TOKEN, TestAtlas};
use reqwest::blocking::{Client, Response};
use reqwest::redirect::Policy;
use serde_json::{Value, json};

fn table(name: &str) -> Value {
    let attributes = json!({"qualifiedName": name, "name": name});
    json!({"entities": [{"typeName": "hive_table", "guid": "-1", "attributes": attributes}]})
}

fn client() -> Client {
    Client::builder().redirect(Policy::none()).tls_built_in_root_certs(false).build().unwrap()
}

fn write(url: &str, name: &str) -> reqwest::Result<Response> {
    let request = client().post(format!("{url}/api/atlas/v2/entity/bulk"));
    request.bearer_auth(TOKEN).json(&table(name)).send()
}

fn status(url: &str, name: &str) -> u16 {
    write(url, name).unwrap().status().as_u16()
}

fn written(fake: &FakeAtlas) -> Vec<String> {
    fake.journal().into_iter().map(|mutation| mutation.qualified_name).collect()
}

#[test]
fn it_comes_back_on_the_same_port_with_the_same_data() {
    let fake = FakeAtlas::start().unwrap();
    assert_eq!(status(fake.url(), "before"), 200);
    for down in [Down::Refuse, Down::Drop] {
        fake.set_faults(Faults { down: Some(down), ..Faults::default() }).unwrap();
        assert_eq!(write(fake.url(), "lost").unwrap_err().is_connect(), down == Down::Refuse);
    }
    fake.set_faults(Faults::default()).unwrap();
    assert_eq!(["before", "after"].map(|name| status(fake.url(), name)), [200; 2]);
    assert_eq!(written(&fake), ["before", "after"]);
}

#[test]
fn errors_come_at_a_seeded_rate_before_or_after_the_write() {
    let run = |error_after_write| {
        let fake = FakeAtlas::start().unwrap();
        let faults = Faults { error_rate: 0.5, seed: 7, error_after_write, ..Faults::default() };
        fake.set_faults(faults).unwrap();
        let failed: Vec<_> =
            (0..40).filter(|n| status(fake.url(), &format!("t{n}")) == 500).collect();
        (failed, written(&fake).len())
    };
    let (failed, applied) = run(false);
    assert!((10..30).contains(&failed.len()));
    assert_eq!(applied, 40 - failed.len());
    assert_eq!(run(true), (failed, 40));
}

#[test]
fn it_can_be_slow_and_refuse_a_text() {
    let fake = FakeAtlas::start().unwrap();
    let refuse_text = Some("poison".to_owned());
    fake.set_faults(Faults { delay_millis: 50, refuse_text, ..Faults::default() }).unwrap();
    let start = Instant::now();
    assert_eq!(["a_poison", "fine"].map(|name| status(fake.url(), name)), [400, 200]);
    assert!(start.elapsed() >= Duration::from_millis(100));
    assert_eq!(written(&fake), ["fine"]);
    assert!(fake.requests()[0].contains("a_poison"));
}

#[test]
fn the_passive_address_redirects_to_the_active_one() {
    let fake = FakeAtlas::start().unwrap();
    let redirect = write(fake.second_url(), "t").unwrap();
    assert!(redirect.headers()["location"].to_str().unwrap().starts_with(fake.url()));
    for (active, expected) in
        [(Active::First, [200, 307]), (Active::Neither, [503, 503]), (Active::Second, [307, 200])]
    {
        fake.set_faults(Faults { active, ..Faults::default() }).unwrap();
        assert_eq!([fake.url(), fake.second_url()].map(|url| status(url, "t")), expected);
    }
    assert_eq!(written(&fake), ["t"]);
}

#[test]
fn it_refuses_what_atlas_would_silently_ignore() {
    let atlas = TestAtlas::fake();
    for (attribute, value) in [("colour", json!("red")), ("comment", json!("x".repeat(33_000)))] {
        let mut body = table("t");
        body["entities"][0]["attributes"][attribute] = value;
        assert_eq!(atlas.post("entity/bulk", &body).error_code(), "FAKE-400-STRICT");
    }
    assert_eq!(atlas.get("types/typedefs", &[("colour", "red")]).status, 400);
    assert_eq!(atlas.get("search/dsl", &[]).status, 400);
    let counts = atlas.fake.unwrap().counts();
    assert_eq!((counts.strict_refusals.len(), counts.mutations, counts.sessions), (4, 0, 1));
}

#[test]
fn the_journal_has_each_change_once_until_recording_stops() {
    let atlas = TestAtlas::fake();
    let fake = atlas.fake.as_ref().unwrap();
    assert_eq!(["t", "t"].map(|name| status(fake.url(), name)), [200; 2]);
    atlas.delete("entity/bulk", &[("guid", &fake.journal()[0].guid)]).ok();
    fake.set_recording(false);
    assert_eq!(status(fake.url(), "unrecorded"), 200);
    let journal: Vec<_> = fake.journal().iter().map(|m| (m.request, m.operation)).collect();
    assert_eq!(journal, [(1, Operation::Create), (3, Operation::Delete)]);
    assert_eq!((fake.requests().len(), fake.counts().writes, fake.counts().mutations), (3, 4, 3));
}

#[test]
fn the_binary_is_controlled_over_http_and_ends_with_its_input() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fake-atlas"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let get =
        |path| client().get(format!("{url}/fake/{path}")).send().unwrap().json::<Value>().unwrap();
    let control = format!("{}/fake/faults", get("addresses")["control"].as_str().unwrap());
    let set = |faults: Value| client().post(&control).json(&faults).send().unwrap().status();

    assert_eq!(set(json!({"down": "refuse"})), 200);
    assert!(write(&url, "lost").is_err());
    assert_eq!(set(json!({"misspelt": true})), 400);
    assert_eq!(set(json!({})), 200);
    assert_eq!(status(&url, "t"), 200);
    assert_eq!(get("journal")[0]["qualifiedName"], "t");
    assert!(child.wait().unwrap().success());
}
