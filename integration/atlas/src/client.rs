//! A plain client, with which a test sets a scene and looks at the result.

#![expect(clippy::expect_used, reason = "only tests call this, and they fail by panicking")]

use std::env;
use std::time::Duration;

use reqwest::blocking::Client;
use reqwest::{Method, redirect};
use serde_json::{Value, json};

use crate::{FakeAtlas, PASSWORD, USER};

/// A server, and a namespace in it that no other test uses.
pub struct TestAtlas {
    pub url: String,
    pub user: String,
    pub password: String,
    pub namespace: String,
    /// Absent when the server is real.
    pub fake: Option<FakeAtlas>,
    http: Client,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    /// A string, if it is not JSON.
    pub body: Value,
}

impl Reply {
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(self.status < 300, "{self:?}");
        self.body
    }

    pub fn error_code(&self) -> &str {
        self.body["errorCode"].as_str().unwrap_or_default()
    }
}

impl TestAtlas {
    /// The real server if `ATLAS_URL` is set, else a new fake.
    pub fn start() -> Self {
        env::var("ATLAS_URL").ok().filter(|url| !url.is_empty()).map_or_else(Self::fake, |url| {
            let setting = |name, default: &str| env::var(name).unwrap_or(default.to_owned());
            Self::new(&url, setting("ATLAS_USER", USER), setting("ATLAS_PASSWORD", PASSWORD), None)
        })
    }

    /// A new fake, whatever `ATLAS_URL` says.
    pub fn fake() -> Self {
        let fake = FakeAtlas::start().expect("the fake starts");
        let url = fake.url().to_owned();
        Self::new(&url, USER.to_owned(), PASSWORD.to_owned(), Some(fake))
    }

    fn new(url: &str, user: String, password: String, fake: Option<FakeAtlas>) -> Self {
        let http = Client::builder().cookie_store(true).redirect(redirect::Policy::none());
        let http = http.tls_built_in_root_certs(url.starts_with("https:"));
        let http = http.timeout(Duration::from_secs(300)).build().expect("a client");
        let namespace = format!("test{:08x}", rand::random::<u32>());
        Self { url: url.trim_end_matches('/').to_owned(), user, password, namespace, fake, http }
    }

    /// `path` follows `/api/atlas/v2/`.
    pub fn call(&self, method: Method, path: &str, query: &[(&str, &str)], body: &Value) -> Reply {
        let request = self.http.request(method, format!("{}/api/atlas/v2/{path}", self.url));
        let request = request.query(query).basic_auth(&self.user, Some(&self.password));
        let request = if body.is_null() { request } else { request.json(body) };
        let response = request.send().expect("Atlas answers");
        let status = response.status().as_u16();
        let text = response.text().expect("the whole answer");
        Reply { status, body: serde_json::from_str(&text).unwrap_or(Value::String(text)) }
    }

    pub fn get(&self, path: &str, query: &[(&str, &str)]) -> Reply {
        self.call(Method::GET, path, query, &Value::Null)
    }

    pub fn post(&self, path: &str, body: &Value) -> Reply {
        self.call(Method::POST, path, &[], body)
    }

    pub fn delete(&self, path: &str, query: &[(&str, &str)]) -> Reply {
        self.call(Method::DELETE, path, query, &Value::Null)
    }

    /// The entity, deleted or not.
    pub fn entity(&self, guid: &str) -> Value {
        self.get(&format!("entity/guid/{guid}"), &[]).ok()["entity"].take()
    }

    /// The live entity of this type and qualified name.
    pub fn find(&self, kind: &str, name: &str) -> Option<Value> {
        let path = format!("entity/uniqueAttribute/type/{kind}");
        let reply = self.get(&path, &[("attr:qualifiedName", name)]);
        (reply.error_code() != "ATLAS-404-00-009").then(|| reply.ok()["entity"].take())
    }

    /// Creates these types, unless the one called `name` exists.
    pub fn ensure_types(&self, name: &str, definitions: &Value) {
        // A real server refuses a type change while it makes another.
        for _ in 0..60 {
            if self.get(&format!("types/typedef/name/{name}"), &[]).status == 200 {
                return;
            }
            let reply = self.post("types/typedefs", definitions);
            if !matches!(reply.status, 409 | 500) {
                return drop(reply.ok());
            }
            std::thread::sleep(Duration::from_secs(1));
        }
        self.post("types/typedefs", definitions).ok();
    }

    /// Adds a classification that does not propagate, and its type if that is missing.
    pub fn tag(&self, guid: &str, tag: &str) {
        self.ensure_types(tag, &json!({"classificationDefs": [{"name": tag}]}));
        let tags = json!([{"typeName": tag, "propagate": false}]);
        self.post(&format!("entity/guid/{guid}/classifications"), &tags).ok();
    }

    /// Assigns a new term, of a new glossary.
    pub fn assign_term(&self, guid: &str, term: &str) {
        let name = format!("{}{:08x}", self.namespace, rand::random::<u32>());
        let glossary = self.post("glossary", &json!({"name": name})).ok();
        let term = json!({"name": term, "anchor": {"glossaryGuid": glossary["guid"]}});
        let term = self.post("glossary/term", &term).ok();
        let term = term["guid"].as_str().expect("the term's GUID");
        self.post(&format!("glossary/terms/{term}/assignedEntities"), &json!([{"guid": guid}]))
            .ok();
    }

    pub fn tags(&self, guid: &str) -> Vec<String> {
        texts(&self.entity(guid)["classifications"], "typeName")
    }

    pub fn terms(&self, guid: &str) -> Vec<String> {
        texts(&self.entity(guid)["relationshipAttributes"]["meanings"], "displayText")
    }
}

fn texts(list: &Value, field: &str) -> Vec<String> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(|item| item[field].as_str().map(str::to_owned)).collect()
}
