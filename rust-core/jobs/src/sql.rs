//! Writes names into HiveQL, so that any name stays a name.

use combwise_core::HiveType;

/// Always in backticks: which words are reserved differs between versions and engines.
pub(crate) fn identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

pub(crate) fn table(parts: &[String]) -> String {
    parts.iter().map(|part| identifier(part)).collect::<Vec<_>>().join(".")
}

pub(crate) fn cast(expression: String, to: Option<&HiveType>) -> String {
    match to {
        Some(hive_type) => format!("CAST({expression} AS {hive_type})"),
        None => expression,
    }
}
