//! Removes secrets and literals.

use crate::hive::Parameters;

pub fn query(sql: &str) -> String {
    sql.to_owned()
}

pub fn url(url: &str) -> String {
    url.to_owned()
}

pub fn parameters(_parameters: &mut Parameters) {}
