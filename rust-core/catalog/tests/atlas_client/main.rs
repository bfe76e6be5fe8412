//! The way to Atlas: logins, TLS, failover, and what each answer is taken for.
#![cfg(test)]

mod answers;
mod failover;
mod kerberos;
mod logins;
mod model;
mod tls;

use std::sync::Arc;
use std::thread;

use combwise_catalog::atlas::Atlas;
use combwise_catalog::graph::{Attempt, Entity, Failure, Graph, types};
use combwise_catalog::settings::Settings;
use combwise_test_atlas::{PASSWORD, USER};
use tiny_http::{Header, Request, Response, Server};

fn client(addresses: &str, more_settings: &str) -> Atlas {
    let settings = Settings::parse(&format!("atlas.rest.address={addresses}\n{more_settings}"));
    Atlas::new(&settings.unwrap().atlas.unwrap()).unwrap()
}

fn basic_login() -> String {
    format!("combwise.atlas.user={USER}\ncombwise.atlas.password={PASSWORD}\n")
}

fn create(atlas: &Atlas, name: &str) -> Attempt<()> {
    atlas.write(&[Entity::new(types::DATABASE, name).set("name", name).set("clusterName", "c")])
}

fn exists(atlas: &Atlas, name: &str) -> Attempt<bool> {
    Ok(atlas.find(types::DATABASE, &[name.to_owned()])?[0].is_some())
}

#[track_caller]
fn assert_away<T: std::fmt::Debug>(attempt: Attempt<T>, cause: &str) {
    assert!(
        matches!(&attempt, Err(Failure::Away(reason)) if reason.contains(cause)),
        "{attempt:?}"
    );
}

/// A server that answers as it is told, for what the fake would never say.
struct Stub {
    server: Arc<Server>,
    port: u16,
}

/// A status, a header or nothing, and a body.
type Reply = (u16, String, String);

impl Stub {
    fn new(mut answer: impl FnMut(&mut Request) -> Reply + Send + 'static) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let stub =
            Self { port: server.server_addr().to_ip().unwrap().port(), server: server.clone() };
        thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let (status, header, body) = answer(&mut request);
                let mut response = Response::from_string(body).with_status_code(status);
                header.parse::<Header>().into_iter().for_each(|header| response.add_header(header));
                request.respond(response).unwrap();
            }
        });
        stub
    }

    fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

impl Drop for Stub {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn reply(status: u16, body: impl ToString) -> Reply {
    (status, String::new(), body.to_string())
}

fn header<'a>(request: &'a Request, name: &'static str) -> &'a str {
    request.headers().iter().find(|h| h.field.equiv(name)).map_or("", |h| h.value.as_str())
}

/// Passes a request on to an Atlas, under the fake's login.
fn forward(request: &mut Request, url: &str) -> Reply {
    let mut body = Vec::new();
    request.as_reader().read_to_end(&mut body).unwrap();
    let http = reqwest::blocking::Client::builder().no_proxy().tls_built_in_root_certs(false);
    let method = request.method().as_str().parse().unwrap();
    let sent = http.build().unwrap().request(method, format!("{url}{}", request.url()));
    let sent = sent.basic_auth(USER, Some(PASSWORD)).header("Content-Type", "application/json");
    let response = sent.body(body).send().unwrap();
    reply(response.status().as_u16(), response.text().unwrap())
}
