//! An Atlas in memory, on loopback ports, that can be told to fail.

mod api;
mod control;
mod front;
mod http;
mod query;
mod read;
mod refusal;
mod search;
mod stock;
mod store;
mod types;
mod values;
mod write;

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use serde_json::json;

pub use control::{Active, Counts, Down, Faults, Mutation};
use front::Front;
use http::{Handler, Port, Request, Response};
pub use stock::definitions as stock_types;
pub use store::Operation;

pub const USER: &str = "admin";
pub const PASSWORD: &str = "admin";
/// Accepted as a bearer token, and in the cookie `hadoop-jwt`.
pub const TOKEN: &str = "fake-token";

/// Stops when it is dropped.
pub struct FakeAtlas {
    shared: Arc<Shared>,
    control: Port,
}

struct Shared {
    front: Mutex<Front>,
    ports: Mutex<[Port; 2]>,
    urls: [String; 2],
    control_url: String,
}

/// One thread's panic should not hide a test's own failure behind a poisoned lock.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl FakeAtlas {
    pub fn start() -> io::Result<Self> {
        let front = Front::new().map_err(|refusal| io::Error::other(format!("{refusal:?}")))?;
        let (ports, mut control) = ([Port::reserve()?, Port::reserve()?], Port::reserve()?);
        let shared = Arc::new(Shared {
            front: Mutex::new(front),
            urls: ports.each_ref().map(Port::url),
            ports: Mutex::new(ports),
            control_url: control.url(),
        });
        shared.set_faults(Faults::default())?;
        let weak = Arc::downgrade(&shared);
        control.listen(Arc::new(move |request| Some(weak.upgrade()?.control(request))))?;
        Ok(Self { shared, control })
    }

    pub fn url(&self) -> &str {
        &self.shared.urls[0]
    }

    /// Another server on the same data, passive until [`Faults::active`] says otherwise.
    pub fn second_url(&self) -> &str {
        &self.shared.urls[1]
    }

    /// Serves only `/fake/`, also while the servers refuse connections.
    pub fn control_url(&self) -> String {
        self.control.url()
    }

    /// Replaces all faults.
    pub fn set_faults(&self, faults: Faults) -> io::Result<()> {
        self.shared.set_faults(faults)
    }

    /// Every change that was applied to an entity, in order.
    pub fn journal(&self) -> Vec<Mutation> {
        lock(&self.shared.front).journal.clone()
    }

    /// Each request as it came: its method and URL, a line break, and its body.
    pub fn requests(&self) -> Vec<String> {
        lock(&self.shared.front).requests.clone()
    }

    pub fn counts(&self) -> Counts {
        lock(&self.shared.front).counts.clone()
    }

    /// Whether the journal and the requests are kept. They are at first.
    pub fn set_recording(&self, recording: bool) {
        lock(&self.shared.front).recording = recording;
    }
}

impl Shared {
    fn set_faults(self: &Arc<Self>, faults: Faults) -> io::Result<()> {
        let mut ports = lock(&self.ports);
        let refusing = faults.down == Some(Down::Refuse);
        lock(&self.front).set_faults(faults);
        for (index, port) in ports.iter_mut().enumerate() {
            let weak = Arc::downgrade(self);
            let handler: Handler = Arc::new(move |request| weak.upgrade()?.serve(index, request));
            if refusing { port.refuse() } else { port.listen(handler) }?;
        }
        Ok(())
    }

    fn serve(self: &Arc<Self>, index: usize, request: &Request) -> Option<Response> {
        if request.target.starts_with("/fake/") {
            return Some(self.control(request));
        }
        let delay = lock(&self.front).faults.delay_millis;
        thread::sleep(Duration::from_millis(delay));
        let mut front = lock(&self.front);
        let this = [Active::First, Active::Second][index];
        front.faults.down.is_none().then(|| front.answer(request, this, &self.urls[1 - index]))
    }

    fn control(self: &Arc<Self>, request: &Request) -> Response {
        self.try_control(request).unwrap_or_else(|error| Response::text(400, &error.to_string()))
    }

    fn try_control(self: &Arc<Self>, request: &Request) -> io::Result<Response> {
        let reply = match (request.method.as_str(), request.target.as_str()) {
            ("GET", "/fake/addresses") => {
                json!({"servers": self.urls, "control": self.control_url})
            }
            ("GET", "/fake/journal") => json!(lock(&self.front).journal),
            ("GET", "/fake/requests") => json!(lock(&self.front).requests),
            ("GET", "/fake/counts") => json!(lock(&self.front).counts),
            ("POST", "/fake/faults") => {
                self.set_faults(serde_json::from_slice(&request.body)?)?;
                json!({})
            }
            ("POST", "/fake/recording") => {
                lock(&self.front).recording = serde_json::from_slice(&request.body)?;
                json!({})
            }
            (method, target) => return Err(io::Error::other(format!("no {method} {target}"))),
        };
        Ok(Response::json(200, &reply))
    }
}
