//! Carries a request to whichever server is active.

use std::error::Error;
use std::sync::Mutex;
use std::time::Duration;

use combwise_core::{Context, Result, bail, lock};
use reqwest::blocking::{Client, Response};
use reqwest::cookie::{CookieStore, Jar};
use reqwest::header::{ACCEPT, CONTENT_TYPE, SET_COOKIE};
use reqwest::{Certificate, Method, StatusCode, Url, redirect};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::fault::{Answer, Fault};
use super::login;
use crate::settings::{Servers, read_small_file};

/// Atlas asks for a CSRF token from anything that looks like a browser.
const USER_AGENT: &str = concat!("Combwise/", env!("CARGO_PKG_VERSION"));
const JSON: &str = "application/json";
/// To connect, and to learn whether a server is active.
const SHORT_TIMEOUT: Duration = Duration::from_secs(10);
const KEEP_ALIVE: Duration = Duration::from_secs(30);
/// Less than the 30 seconds after which Atlas closes a connection.
const MAX_IDLE: Duration = Duration::from_secs(20);
/// Atlas's own status for a session that has ended.
const SESSION_ENDED: u16 = 419;

pub(super) struct Request {
    method: Method,
    /// Below `/api/atlas/`, with its query.
    path: String,
    body: Option<String>,
    timeout: Duration,
}

pub(super) struct Connection {
    client: Client,
    servers: Servers,
    /// The server that gave the last answer.
    active: Mutex<Option<usize>>,
    /// Each server's cookies. Without them, every request would open a session of an hour.
    sessions: Vec<Mutex<Jar>>,
}

impl Request {
    pub fn new(method: Method, path: impl Into<String>) -> Self {
        Self { method, path: path.into(), body: None, timeout: Duration::MAX }
    }

    pub fn with(self, body: &Value) -> Self {
        Self { body: Some(body.to_string()), ..self }
    }
}

impl Connection {
    pub fn new(servers: &Servers) -> Result<Self> {
        let mut builder = Client::builder()
            .user_agent(USER_AGENT)
            // A redirect would take the login to a server that the admin did not name.
            .redirect(redirect::Policy::none())
            // Like Atlas's own client, which does not read http_proxy.
            .no_proxy()
            .connect_timeout(SHORT_TIMEOUT)
            .tcp_keepalive(KEEP_ALIVE)
            .pool_idle_timeout(MAX_IDLE)
            .tls_built_in_root_certs(servers.addresses.iter().any(|a| a.starts_with("https:")));
        if let Some(file) = &servers.ca_file {
            let pem = read_small_file(file).context(|| "combwise.atlas.ca.file")?;
            let certificates = Certificate::from_pem_bundle(&pem).unwrap_or_default();
            if certificates.is_empty() {
                let file = file.display().to_string();
                bail!("{file}: it holds no PEM certificate; {}", trust_advice(Some(&file)));
            }
            builder = certificates.into_iter().fold(builder, |b, ca| b.add_root_certificate(ca));
        }
        Ok(Self {
            client: builder
                .build()
                .map_err(|error| root_cause(&error))
                .context(|| "setting up TLS")?,
            servers: servers.clone(),
            active: Mutex::new(None),
            sessions: servers.addresses.iter().map(|_| Mutex::default()).collect(),
        })
    }

    /// Tries the last active server, then each other one that says that it is active.
    pub fn call<T: DeserializeOwned>(&self, request: &Request) -> Answer<T> {
        let last = *lock(&self.active);
        let count = self.servers.addresses.len();
        self.first_answer(last.unwrap_or(0), |server| {
            if count > 1 && last != Some(server) {
                self.check_active(server)?;
            }
            self.exchange(server, request)
        })
    }

    /// For a request whose answer says nothing that we need.
    pub fn perform(&self, request: &Request) -> Answer<()> {
        #[derive(Deserialize)]
        struct AnyObject {}
        self.call(request).map(|AnyObject {}| ())
    }

    pub fn active_server(&self) -> Answer<&str> {
        self.first_answer(0, |server| {
            self.check_active(server).map(|()| self.servers.addresses[server].as_str())
        })
    }

    fn first_answer<T>(&self, start: usize, attempt: impl Fn(usize) -> Answer<T>) -> Answer<T> {
        let mut reasons = Vec::new();
        for server in (start..self.servers.addresses.len()).chain(0..start) {
            match attempt(server) {
                Err(fault) if fault.is_away() => reasons.push(fault.failure.to_string()),
                answer => {
                    if lock(&self.active).replace(server) != Some(server) {
                        log::info!("Atlas answers at {}", self.servers.addresses[server]);
                    }
                    return answer;
                }
            }
        }
        *lock(&self.active) = None;
        Err(Fault::away(reasons.join("; ")))
    }

    fn check_active(&self, server: usize) -> Answer<()> {
        let request =
            Request { timeout: SHORT_TIMEOUT, ..Request::new(Method::GET, "admin/status") };
        let answer: Map<String, Value> =
            self.exchange(server, &request).map_err(|fault| Fault::away(fault.failure))?;
        match answer.get("Status").and_then(Value::as_str).unwrap_or("not Atlas") {
            "ACTIVE" => Ok(()),
            other => Err(Fault::away(format!("{} is {other:.40}", self.servers.addresses[server]))),
        }
    }

    fn exchange<T: DeserializeOwned>(&self, server: usize, request: &Request) -> Answer<T> {
        let address = &self.servers.addresses[server];
        let response = self.send(server, request)?;
        let status = response.status();
        let body = response.bytes().map_err(|error| self.unreachable(server, error))?;
        let json = if status == StatusCode::NO_CONTENT { b"{}" } else { &body[..] };
        if let Some(Ok(answer)) = status.is_success().then(|| serde_json::from_slice(json)) {
            return Ok(answer);
        }
        let fault = Fault::of_answer(address, status, &body);
        if fault.is_away() {
            *lock(&self.sessions[server]) = Jar::default();
        }
        // Hadoop's filter answers 403 to a ticket that it cannot read.
        if status == StatusCode::UNAUTHORIZED
            || (status == StatusCode::FORBIDDEN && fault.is_away())
        {
            let advice = login::advice(&self.servers.login);
            return Err(Fault::away(format!("{address} answered {status}: {advice}")));
        }
        Err(fault)
    }

    /// Logs in again if the session has ended.
    fn send(&self, server: usize, request: &Request) -> Answer<Response> {
        let url = format!("{}/api/atlas/{}", self.servers.addresses[server], request.path);
        let url = Url::parse(&url).map_err(Fault::away)?;
        let jar = &self.sessions[server];
        let mut session = lock(jar).cookies(&url);
        loop {
            let headers = login::headers(&self.servers.login, &url, session.as_ref());
            let mut builder = (self.client.request(request.method.clone(), url.clone()))
                .timeout(request.timeout.min(self.servers.timeout))
                .headers(headers.map_err(Fault::away)?)
                .header(ACCEPT, JSON);
            if let Some(body) = &request.body {
                builder = builder.header(CONTENT_TYPE, JSON).body(body.clone());
            }
            let response = builder.send().map_err(|error| self.unreachable(server, error))?;
            if !matches!(response.status().as_u16(), 302 | 401 | SESSION_ENDED) {
                lock(jar).set_cookies(&mut response.headers().get_all(SET_COOKIE).iter(), &url);
                return Ok(response);
            }
            *lock(jar) = Jar::default();
            if session.take().is_none() {
                return Ok(response);
            }
        }
    }

    fn unreachable(&self, server: usize, error: reqwest::Error) -> Fault {
        let address = &self.servers.addresses[server];
        if error.is_timeout() {
            return Fault::away(format!("{address} did not answer in time"));
        }
        let mut reason =
            format!("{address} cannot be reached: {}", root_cause(&error.without_url()));
        // The TLS library's error is wrapped beyond reach, so only its text tells.
        if reason.contains("UnknownIssuer") {
            reason = format!("{reason}; {}", trust_advice(self.servers.trust_store.as_deref()));
        }
        Fault::away(reason)
    }
}

/// For a value in a query or a path.
pub(super) fn encode(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

fn trust_advice(store: Option<&str>) -> String {
    let store = store.unwrap_or("TRUSTSTORE");
    format!(
        "name your CA's PEM file in combwise.atlas.ca.file (from a Java trust store: \
         keytool -list -rfc -keystore {store} > atlas-ca.pem)"
    )
}

/// The innermost cause is the one that an admin can act on.
fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
