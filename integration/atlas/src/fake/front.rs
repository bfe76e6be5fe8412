//! What stands before the API: high availability, logins, injected errors and the records.

use base64::prelude::{BASE64_STANDARD, Engine};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use super::api::Api;
use super::control::{Active, Counts, Faults, Mutation};
use super::http::{Request, Response};
use super::refusal::{BAD_PARAMETERS, Outcome, Refusal, STRICT, refuse};
use super::store::guid;
use super::{PASSWORD, TOKEN, USER};

pub struct Front {
    api: Api,
    random: StdRng,
    pub faults: Faults,
    pub counts: Counts,
    pub recording: bool,
    pub journal: Vec<Mutation>,
    pub requests: Vec<String>,
}

impl Front {
    pub fn new() -> Outcome<Self> {
        Ok(Self {
            api: Api::new()?,
            random: StdRng::seed_from_u64(0),
            faults: Faults::default(),
            counts: Counts::default(),
            recording: true,
            journal: Vec::new(),
            requests: Vec::new(),
        })
    }

    pub fn set_faults(&mut self, faults: Faults) {
        self.random = StdRng::seed_from_u64(faults.seed);
        self.faults = faults;
    }

    /// Answers as the server `this`, whose peer is at `other_url`.
    pub fn answer(&mut self, request: &Request, this: Active, other_url: &str) -> Response {
        let Request { method, target, body, .. } = request;
        self.counts.requests += 1;
        if self.recording {
            self.requests.push(format!("{method} {target}\n{}", String::from_utf8_lossy(body)));
        }
        let active = self.faults.active;
        if target == "/api/atlas/admin/status" {
            let status = match active {
                Active::Neither => "BECOMING_ACTIVE",
                _ if active == this => "ACTIVE",
                _ => "PASSIVE",
            };
            return Response::json(200, &json!({"Status": status}));
        }
        if active == Active::Neither {
            return Response::text(503, "Service Unavailable");
        }
        if active != this {
            let mut redirect = Response::text(if method == "GET" { 302 } else { 307 }, "");
            redirect.headers.push(("Location", format!("{other_url}{target}")));
            return redirect;
        }
        if cookie(request, "ATLASSESSIONID").is_some_and(|id| self.is_session(id)) {
            return self.respond(request);
        }
        if !has_login(request) {
            return Response::text(401, "Full authentication is required to access this resource");
        }
        self.counts.sessions += 1;
        let session = format!("ATLASSESSIONID={}; Path=/; HttpOnly", self.counts.sessions);
        let mut response = self.respond(request);
        response.headers.push(("Set-Cookie", session));
        response
    }

    fn is_session(&self, id: &str) -> bool {
        id.parse().is_ok_and(|id| (1..=self.counts.sessions).contains(&id))
    }

    fn respond(&mut self, request: &Request) -> Response {
        match self.call(request) {
            Ok(Value::Null) => Response::text(204, ""),
            Ok(reply) => Response::json(200, &reply),
            Err(Refusal::Broken(cause)) => {
                Response::text(500, &format!("There was an error processing your request: {cause}"))
            }
            Err(Refusal::Coded(code, message)) => {
                let status = code.split('-').nth(1).and_then(|status| status.parse().ok());
                let body = json!({"errorCode": code, "errorMessage": message});
                if code == STRICT {
                    self.counts.strict_refusals.push(message);
                }
                Response::json(status.unwrap_or(400), &body)
            }
        }
    }

    fn call(&mut self, request: &Request) -> Outcome<Value> {
        let (path, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
        if path == "/api/atlas/admin/version" {
            return Ok(json!({"Name": "apache-atlas", "Version": "2.4.0"}));
        }
        let Some(path) = path.strip_prefix("/api/atlas/v2/") else {
            return refuse(STRICT, format!("{path} is not implemented"));
        };
        let is_write = request.method != "GET" && !path.starts_with("search/");
        self.counts.writes += u64::from(is_write);
        if !request.body.is_empty() && !request.header("content-type").contains("application/json")
        {
            return refuse(STRICT, "a body needs the Content-Type application/json");
        }
        let contains = |text: &str| String::from_utf8_lossy(&request.body).contains(text);
        if is_write && self.faults.refuse_text.as_deref().is_some_and(contains) {
            return refuse(BAD_PARAMETERS, "invalid parameters: injected refusal");
        }
        let fails = self.random.random::<f64>() < self.faults.error_rate;
        let injected = || Err(Refusal::Broken("injected".to_owned()));
        if fails && !self.faults.error_after_write {
            return injected();
        }
        let path: Vec<&str> = path.split('/').collect();
        let reply = self.api.call(&request.method, &path, query, &request.body)?;
        self.record_changes();
        if fails && is_write { injected() } else { Ok(reply) }
    }

    fn record_changes(&mut self) {
        let store = &self.api.store;
        self.counts.mutations += store.changes.len() as u64;
        for &(operation, id) in store.changes.iter().filter(|_| self.recording) {
            let entity = &store.entities[id];
            self.journal.push(Mutation {
                request: self.counts.writes,
                operation,
                type_name: entity.kind.clone(),
                guid: guid(id),
                qualified_name: entity.name().to_owned(),
                attributes: entity.attributes.clone(),
            });
        }
    }
}

fn cookie<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    let mut cookies = request.header("cookie").split(';').filter_map(|c| c.trim().split_once('='));
    cookies.find(|&(key, _)| key == name).map(|(_, value)| value)
}

fn has_login(request: &Request) -> bool {
    match request.header("authorization").split_once(' ') {
        Some(("Basic", login)) => login == BASE64_STANDARD.encode(format!("{USER}:{PASSWORD}")),
        Some(("Bearer", token)) if token == TOKEN => true,
        _ => cookie(request, "hadoop-jwt") == Some(TOKEN),
    }
}
