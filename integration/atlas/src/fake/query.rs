//! The parameters of a URL.

use std::str::FromStr;

use super::refusal::{Outcome, STRICT, refuse};

const MAX_VALUE_CHARACTERS: usize = 4096;

/// Each parameter is taken out as it is read, so that those left over can be refused.
pub struct Query(Vec<(String, String)>);

impl Query {
    pub fn parse(text: &str) -> Self {
        Self(form_urlencoded::parse(text.as_bytes()).into_owned().collect())
    }

    /// The values of every parameter that matches. Atlas does not check the length of these.
    pub fn matching(&mut self, matches: impl Fn(&str) -> bool) -> Vec<String> {
        self.0.extract_if(.., |(name, _)| matches(name)).map(|(_, value)| value).collect()
    }

    pub fn all(&mut self, name: &str) -> Vec<String> {
        self.matching(|other| other == name)
    }

    pub fn optional<T: FromStr>(&mut self, name: &str) -> Outcome<Option<T>> {
        let Some(value) = self.all(name).pop() else { return Ok(None) };
        match value.parse() {
            Ok(parsed) if value.chars().count() <= MAX_VALUE_CHARACTERS => Ok(Some(parsed)),
            _ => refuse(STRICT, format!("the parameter {name} is too long or not valid")),
        }
    }

    pub fn get<T: FromStr + Default>(&mut self, name: &str) -> Outcome<T> {
        Ok(self.optional(name)?.unwrap_or_default())
    }

    pub fn finish(&self) -> Outcome<()> {
        match self.0.first() {
            Some((name, _)) => refuse(STRICT, format!("the parameter {name} is not implemented")),
            None => Ok(()),
        }
    }
}
