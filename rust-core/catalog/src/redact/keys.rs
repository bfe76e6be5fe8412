//! What the name of a property or URL parameter says of its value.

use super::is_among;

/// These count anywhere in a key, however its words are joined.
const SECRET_PARTS: &[&str] = &[
    "accesskey",
    "accountkey",
    "apikey",
    "authkey",
    "authorization",
    "clientkey",
    "credential",
    "encryptionkey",
    "jaas",
    "keystorekey",
    "licensekey",
    "masterkey",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "sessionkey",
    "sharedkey",
    "signingkey",
    "token",
    "userinfo",
];
/// Words that only look like one of those.
const LOOKALIKES: &[&str] = &["secretar", "tokenis", "tokeniz"];
/// These are short, or common inside other words, and count only as whole words.
const SECRET_WORDS: &[&str] =
    &["bearer", "cookie", "creds", "jwt", "pass", "pw", "pwd", "sas", "sig", "signature"];
const QUERY_ENDINGS: &[&str] = &[
    "condition",
    "expr",
    "expression",
    "filter",
    "predicate",
    "query",
    "sql",
    "statement",
    "where",
];
const QUERY_PARTS: &[&str] =
    &["deltaconstraints", "expandedtext", "originaltext", "queryjson", "querytext", "viewtext"];

pub(super) struct Key {
    /// In lower case, split at punctuation and where camel case starts a word.
    words: Vec<String>,
    joined: String,
}

impl Key {
    pub fn new(key: &str) -> Self {
        let mut spaced = String::with_capacity(key.len() + 4);
        let mut after_lower = false;
        for letter in key.chars() {
            if after_lower && letter.is_ascii_uppercase() {
                spaced.push(' ');
            }
            after_lower = letter.is_ascii_lowercase();
            spaced.push(if letter.is_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
        }
        let words: Vec<_> = spaced.split_whitespace().map(str::to_owned).collect();
        Self { joined: words.concat(), words }
    }

    /// Whether this value is a secret or a data value. A switch is neither.
    pub fn hides(&self, value: &str) -> bool {
        let is_switch = is_among(value, &["", "true", "false"]);
        self.is_data_value() || (!is_switch && self.is_secret())
    }

    pub fn holds_query(&self, value: &str) -> bool {
        let start = value.trim_start_matches(|c: char| c == '(' || c.is_whitespace());
        let verb = start.split_once(char::is_whitespace).unwrap_or_default().0;
        let is_prose = self.ends_in(&["comment", "description"]);
        self.ends_in(QUERY_ENDINGS)
            || QUERY_PARTS.iter().any(|part| self.joined.contains(part))
            || (!is_prose && is_among(verb, &["select", "with"]))
    }

    fn is_secret(&self) -> bool {
        let count = |parts: &[&str]| parts.iter().flat_map(|p| self.joined.matches(p)).count();
        count(SECRET_PARTS) > count(LOOKALIKES)
            || self.has_word(SECRET_WORDS)
            || self.ends_in(&["auth"])
    }

    /// The statistics that Spark and Impala keep in properties, and Spark's column defaults.
    fn is_data_value(&self) -> bool {
        let is_statistic = self.has_word(&["statistics", "stats"]);
        let has_values = self.ends_in(&["min", "max", "chunk"]) || self.has_word(&["histogram"]);
        (is_statistic && has_values) || is_among(&self.joined, &["currentdefault", "existsdefault"])
    }

    fn has_word(&self, list: &[&str]) -> bool {
        self.words.iter().any(|word| list.contains(&word.as_str()))
    }

    fn ends_in(&self, list: &[&str]) -> bool {
        self.words.last().is_some_and(|word| list.contains(&word.as_str()))
    }
}
