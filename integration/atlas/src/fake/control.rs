//! What a test sets, and what it can see afterwards.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::store::Operation;

/// How the fake misbehaves. The default is a healthy server.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Faults {
    pub down: Option<Down>,
    /// The wait before each request is handled.
    pub delay_millis: u64,
    /// The share of requests answered with a 500, from 0 to 1. The status endpoint is spared.
    pub error_rate: f64,
    /// Only writes fail, and only after they have been applied.
    pub error_after_write: bool,
    pub seed: u64,
    /// A write whose body contains this is answered with a 400.
    pub refuse_text: Option<String>,
    pub active: Active,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Down {
    /// Nothing listens.
    Refuse,
    /// Each request is read, and its connection closed.
    Drop,
}

/// Which of the two addresses serves. The other redirects to it.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Active {
    #[default]
    First,
    Second,
    /// In transition: both answer 503.
    Neither,
}

/// One applied change to one entity.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Mutation {
    /// The number of the write request, from 1.
    pub request: u64,
    pub operation: Operation,
    pub type_name: String,
    pub guid: String,
    pub qualified_name: String,
    /// All that were set when the request ended.
    pub attributes: Map<String, Value>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub requests: u64,
    /// Requests to change entities or types, whether or not they did.
    pub writes: u64,
    pub mutations: u64,
    /// Logins. A client that keeps its cookie needs one.
    pub sessions: u64,
    /// The message of each request refused with the code `FAKE-400-STRICT`.
    pub strict_refusals: Vec<String>,
}
