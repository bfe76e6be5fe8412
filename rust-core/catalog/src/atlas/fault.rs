//! What an answer other than success means.

use reqwest::StatusCode;
use serde::Deserialize;

use crate::graph::Failure;

const MAX_MESSAGE_CHARACTERS: usize = 600;

/// From `AtlasErrorCode`. The HTTP status alone misleads: an entity that is not valid gets a 404.
pub(super) mod code {
    pub const UNKNOWN_TYPE: [&str; 3] =
        ["ATLAS-400-00-00A", "ATLAS-400-00-014", "ATLAS-404-00-001"];

    pub const UNKNOWN_GUID: &str = "ATLAS-404-00-005";
    pub const NOT_ALLOWED: &str = "ATLAS-403-00-001";
    pub const TYPE_EXISTS: &str = "ATLAS-409-00-001";
    /// Another writer got in between: a target has vanished, or a task holds the entity.
    pub const OVERTAKEN: [&str; 6] = [
        UNKNOWN_GUID,
        "ATLAS-404-00-009",
        "ATLAS-404-00-00A",
        "ATLAS-404-00-012",
        "ATLAS-409-00-004",
        "ATLAS-409-00-013",
    ];
}

pub(super) struct Fault {
    pub failure: Failure,
    /// Atlas's error code, or empty.
    pub code: String,
}

pub(super) type Answer<T> = Result<T, Fault>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AtlasError {
    error_code: String,
    error_message: Option<String>,
}

impl Fault {
    pub fn away(reason: impl ToString) -> Self {
        Failure::Away(reason.to_string()).into()
    }

    pub fn is_away(&self) -> bool {
        matches!(self.failure, Failure::Away(_))
    }

    /// A body that is not Atlas's is never quoted: a proxy's page may echo our headers.
    pub fn of_answer(address: &str, status: StatusCode, body: &[u8]) -> Self {
        let said = format!("{address} answered {status}");
        let error = serde_json::from_slice::<AtlasError>(body).ok();
        let Some(error) = error.filter(|error| error.error_code.starts_with("ATLAS-")) else {
            return Self::from(match status.as_u16() {
                500 => Failure::Failed(format!("{said}; Atlas's own log has the cause")),
                413 | 414 | 431 => Failure::Refused(said),
                300..400 => Failure::Away(format!("{said}: it is passive, or wants another login")),
                502..=504 => Failure::Away(said),
                _ => Failure::Away(format!(
                    "{said}, but not as Atlas does; check atlas.rest.address"
                )),
            });
        };
        let code = error.error_code;
        let reason =
            shorten(&format!("{said}: {code} {}", error.error_message.unwrap_or_default()));
        let failure = if status == StatusCode::SERVICE_UNAVAILABLE {
            Failure::Away(reason)
        } else if status.is_server_error()
            || code.starts_with("ATLAS-500")
            || code::OVERTAKEN.contains(&code.as_str())
        {
            Failure::Failed(reason)
        } else {
            Failure::Refused(reason)
        };
        Self { failure, code }
    }
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        Self { failure, code: String::new() }
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        fault.failure
    }
}

/// One line of bounded length. Atlas may quote a whole entity.
fn shorten(message: &str) -> String {
    let mut characters = message.chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut line: String = characters.by_ref().take(MAX_MESSAGE_CHARACTERS).collect();
    line.extend(characters.next().map(|_| '…'));
    line
}
