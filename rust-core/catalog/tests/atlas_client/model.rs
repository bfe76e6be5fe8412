use std::thread;

use combwise_catalog::atlas::MissingTypes;
use combwise_catalog::graph::Graph;
use combwise_catalog::graph::types;
use combwise_test_atlas::TestAtlas;
use serde_json::json;
use tiny_http::Method;

use crate::{Stub, assert_away, basic_login, client, create, forward, reply};

#[test]
fn reads_publish_nothing_and_find_nothing_of_our_kinds() {
    let server = TestAtlas::fake();
    let table = json!({"typeName": types::TABLE, "guid": "-1", "attributes": {"qualifiedName": "t@n", "name": "t"}});
    server.post("entity/bulk", &json!({"entities": [table]})).ok();
    let (atlas, names) = (client(&server.url, &basic_login()), ["t@n".to_owned()]);
    assert!(atlas.find(types::TABLE, &names).unwrap()[0].is_some());
    assert_eq!(atlas.find(types::PARTITION, &names), Ok(vec![None]));
    assert_eq!(atlas.expand(types::TABLE_DETAILS, &names), Ok(vec![None]));
    assert_eq!(atlas.names(types::PARTITION, "@n"), Ok(vec![]));
    let missing = atlas.missing_types().unwrap();
    assert_eq!(missing.ours.len(), types::OUR_KINDS.len() + types::OUR_RELATIONSHIPS.len());
    assert_eq!(server.fake.unwrap().counts().writes, 1);
}

#[test]
fn hosts_that_start_together_all_get_their_types() {
    let server = TestAtlas::start();
    let start = || {
        client(
            &server.url,
            &format!(
                "combwise.atlas.user={}\ncombwise.atlas.password={}",
                server.user, server.password
            ),
        )
    };
    thread::scope(|scope| {
        for host in 0..4 {
            let name = format!("d{host}@{}", server.namespace);
            scope.spawn(move || create(&start(), &name).unwrap());
        }
    });
    assert_eq!(start().missing_types(), Ok(MissingTypes::default()));
    let link =
        server.get(&format!("types/typedef/name/{}", types::TABLE_PARTITIONS.name), &[]).ok();
    assert_eq!(
        (&link["propagateTags"], &link["serviceType"]),
        (&json!("NONE"), &json!("combwise"))
    );
}

#[test]
fn a_type_of_another_version_gains_our_attributes_and_keeps_its_own() {
    let server = TestAtlas::fake();
    let later =
        json!({"name": "later", "typeName": "int", "isOptional": true, "cardinality": "SINGLE"});
    let kind = json!({"name": types::READS, "superTypes": ["Asset"], "attributeDefs": [later]});
    server.post("types/typedefs", &json!({"entityDefs": [kind]})).ok();
    create(&client(&server.url, &basic_login()), "d").unwrap();
    let stored = server.get(&format!("types/typedef/name/{}", types::READS), &[]).ok();
    let names = [0, 1].map(|place| stored["attributeDefs"][place]["name"].as_str());
    assert_eq!(names, [Some("later"), Some("readCount")]);
}

#[test]
fn an_account_that_may_not_create_types_is_told_so() {
    let server = TestAtlas::fake();
    let url = server.url.clone();
    let guard = Stub::new(move |request| match request.method() {
        Method::Post if request.url().ends_with("typedefs") => {
            reply(403, json!({"errorCode": "ATLAS-403-00-001", "errorMessage": "not authorized"}))
        }
        _ => forward(request, &url),
    });
    let atlas = client(&guard.url(), "");
    assert_away(create(&atlas, "d"), "this account may not create types");
    create(&client(&server.url, &basic_login()), "by an admin").unwrap();
    assert_eq!(create(&atlas, "d"), Ok(()));
}
