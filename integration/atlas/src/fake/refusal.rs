//! Atlas's errors, and the fake's own.

use std::fmt::Display;

pub type Outcome<T> = Result<T, Refusal>;

#[derive(Debug)]
pub enum Refusal {
    /// A code such as `ATLAS-404-00-007`, whose second part is the HTTP status, and a message.
    Coded(&'static str, String),
    /// An exception that Atlas does not map: a 500 whose body is not JSON.
    Broken(String),
}

pub const BAD_PARAMETERS: &str = "ATLAS-400-00-01A";
pub const BAD_TYPE: &str = "ATLAS-400-00-014";
pub const INVALID_ENTITY: &str = "ATLAS-404-00-007";
pub const UNKNOWN_GUID: &str = "ATLAS-404-00-005";
pub const UNKNOWN_NAME: &str = "ATLAS-404-00-009";
pub const UNKNOWN_REFERENCE: &str = "ATLAS-404-00-00A";
pub const UNKNOWN_TYPE: &str = "ATLAS-404-00-001";
/// What Atlas might take, but the fake does not implement or takes for a client's mistake.
pub const STRICT: &str = "FAKE-400-STRICT";

impl Refusal {
    pub fn new(code: &'static str, message: impl Display) -> Self {
        Self::Coded(code, message.to_string())
    }
}

impl From<serde_json::Error> for Refusal {
    fn from(error: serde_json::Error) -> Self {
        Self::new(STRICT, format!("unexpected JSON: {error}"))
    }
}

pub fn refuse<T>(code: &'static str, message: impl Display) -> Outcome<T> {
    Err(Refusal::new(code, message))
}
