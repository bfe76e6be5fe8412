use combwise_catalog::graph::types::{self, End};
use combwise_catalog::graph::{Failure, Graph};
use serde_json::{Value, json};
use tiny_http::Request;

use crate::{Stub, client, exists, reply};

fn failure(status: u16, body: String) -> Failure {
    let stub = Stub::new(move |_| reply(status, &body));
    exists(&client(&stub.url(), ""), "d").unwrap_err()
}

fn coded(code: &str, message: &str) -> String {
    json!({"errorCode": code, "errorMessage": message}).to_string()
}

#[test]
fn an_answer_is_judged_by_its_code_and_not_its_status() {
    let page = || "<html>Please log in</html>".to_owned();
    for (status, body, expected) in [
        (200, page(), "Away"),
        (302, page(), "Away"),
        (401, page(), "Away"),
        (403, page(), "Away"),
        (404, page(), "Away"),
        (404, coded("GATEWAY-404", "no route"), "Away"),
        (502, page(), "Away"),
        (503, page(), "Away"),
        (500, "There was an error".to_owned(), "Failed"),
        (500, coded("ATLAS-500-00-005", "lock"), "Failed"),
        (409, coded("ATLAS-500-00-006", "import"), "Failed"),
        (404, coded("ATLAS-404-00-00A", "target"), "Failed"),
        (404, coded("ATLAS-404-00-007", "not valid"), "Refused"),
        (403, coded("ATLAS-403-00-001", "not allowed"), "Refused"),
        (400, coded("ATLAS-400-00-014", "no stock type"), "Refused"),
        (413, page(), "Refused"),
    ] {
        let failure = format!("{:?}", failure(status, body));
        assert!(failure.starts_with(expected) && !failure.contains("html"), "{status}: {failure}");
    }
}

#[test]
fn a_long_message_is_cut_to_one_line() {
    let reason = failure(400, coded("ATLAS-400-00-01A", &"é\n".repeat(9000))).to_string();
    assert!(
        reason.contains("ATLAS-400-00-01A é é") && reason.ends_with('…') && reason.len() < 1500
    );
}

fn page(offset: u64, limit: u64, total: u64) -> Value {
    let entity =
        |i| json!({"guid": format!("g{i}"), "attributes": {"qualifiedName": format!("{i}@n")}});
    json!({"entities": Value::from_iter((offset..total.min(offset + limit)).map(entity))})
}

fn parameter(request: &Request, name: &str) -> u64 {
    let mut pairs = form_urlencoded::parse(request.url().as_bytes());
    pairs.find(|(key, _)| key == name).unwrap().1.parse().unwrap()
}

#[test]
fn over_100_000_children_take_eleven_requests() {
    let mut requests = 0;
    let stub = Stub::new(move |request| {
        requests += 1;
        assert!(requests <= 11 && parameter(request, "limit") <= 10_000);
        reply(200, page(parameter(request, "offset"), parameter(request, "limit"), 100_001))
    });
    let end = End::Children(&types::TABLE_PARTITIONS);
    let children = client(&stub.url(), "").related(&"parent".to_owned(), end).unwrap();
    assert!(children.into_iter().eq((0..100_001).map(|i| (format!("g{i}"), format!("{i}@n")))));
}

#[test]
fn names_are_complete_when_an_admin_has_lowered_the_limit() {
    let stub = Stub::new(|request| {
        let search: Value = serde_json::from_reader(request.as_reader()).unwrap();
        reply(200, page(search["offset"].as_u64().unwrap(), 100, 250))
    });
    assert_eq!(client(&stub.url(), "").names(types::TABLE, "@n").unwrap().len(), 250);
}
