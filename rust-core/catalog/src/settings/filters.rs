//! What the admin leaves out. Atlas applies no filters of its own to what comes over REST.

use combwise_core::Result;
use fancy_regex::Regex;

use super::{Properties, Treatment};

const JAVA_CLASSES: [(&str, &str); 8] = [
    ("Alnum", "alnum"),
    ("Alpha", "alpha"),
    ("Digit", "digit"),
    ("Lower", "lower"),
    ("Punct", "punct"),
    ("Space", "space"),
    ("Upper", "upper"),
    ("XDigit", "xdigit"),
];

#[derive(Clone, Debug)]
pub struct Filters {
    ignored_entities: Patterns,
    ignored_tables: Patterns,
    pruned_tables: Patterns,
    /// Hive plans `INSERT ... VALUES` with tables that do not exist.
    dummy_databases: Vec<String>,
    dummy_tables: Vec<String>,
    values_prefix: String,
}

/// Java's regular expressions, each for a whole name, with case.
#[derive(Clone, Debug, Default)]
struct Patterns(Vec<Regex>);

impl Default for Filters {
    fn default() -> Self {
        Self {
            ignored_entities: Patterns::default(),
            ignored_tables: Patterns::default(),
            pruned_tables: Patterns::default(),
            dummy_databases: vec!["_dummy_database".to_owned()],
            dummy_tables: vec!["_dummy_table".to_owned()],
            values_prefix: "values__tmp__table__".to_owned(),
        }
    }
}

impl Filters {
    pub(super) fn read(properties: &Properties) -> Result<Self> {
        let default = Self::default();
        let names = |key: &str, default: Vec<String>| -> Result<Vec<String>> {
            let names = properties.list(&format!("atlas.hook.hive.ignore.dummy.{key}.name"))?;
            Ok(if names.is_empty() { default } else { names })
        };
        let prefix = properties.first("atlas.hook.hive.ignore.values.tmp.table.name.prefix")?;
        let patterns = |key| Patterns::read(properties, key);
        Ok(Self {
            ignored_entities: patterns("atlas.hook.entity.ignore.pattern")?,
            ignored_tables: patterns("atlas.hook.hive.hive_table.ignore.pattern")?,
            pruned_tables: patterns("atlas.hook.hive.hive_table.prune.pattern")?,
            dummy_databases: names("database", default.dummy_databases)?,
            dummy_tables: names("table", default.dummy_tables)?,
            values_prefix: prefix.map_or(default.values_prefix, |prefix| prefix.to_lowercase()),
        })
    }

    /// `local` is `name` without its namespace.
    pub(super) fn treatment(&self, name: &str, local: &str) -> Treatment {
        let (database, table) = local.split_once('.').unwrap_or_default();
        let is_dummy = has(&self.dummy_databases, database) && has(&self.dummy_tables, table);
        if is_dummy
            || table.starts_with(&self.values_prefix)
            || self.ignored_tables.matches(name)
            || self.ignored_entities.matches(name)
        {
            Treatment::Ignore
        } else if self.pruned_tables.matches(name) {
            Treatment::Prune
        } else {
            Treatment::Keep
        }
    }

    pub(super) fn ignores(&self, name: &str, local: &str) -> bool {
        has(&self.dummy_databases, local) || self.ignored_entities.matches(name)
    }
}

impl Patterns {
    fn read(properties: &Properties, key: &str) -> Result<Self> {
        let compiled = properties.list(key)?.into_iter().map(|pattern| {
            compile(&pattern).map_err(|cause| {
                properties.error(key, format!("'{pattern}' is no regular expression: {cause}"))
            })
        });
        compiled.collect::<Result<_>>().map(Self)
    }

    /// A pattern that gives up counts as a match, so that nothing is sent against the admin's will.
    fn matches(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| {
            pattern.is_match(name).unwrap_or_else(|cause| {
                log::warn!("{name} is taken to match {pattern}: {cause}");
                true
            })
        })
    }
}

fn has(names: &[String], name: &str) -> bool {
    names.iter().any(|listed| listed.eq_ignore_ascii_case(name))
}

fn compile(java: &str) -> Result<Regex, String> {
    if java.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with('{') {
        return Err(r"a comma ends a pattern, so write {1\,3} for {1,3}".to_owned());
    }
    let pattern = translate(java);
    // Alone first, because the brackets around it could balance a stray pair.
    Regex::new(&pattern).map_err(|cause| cause.to_string())?;
    Regex::new(&format!(r"\A(?:{pattern})\z")).map_err(|cause| cause.to_string())
}

/// Rewrites the escapes that are Java's own.
fn translate(mut java: &str) -> String {
    let mut pattern = String::new();
    while let Some((before, rest)) = java.split_once('\\') {
        pattern.push_str(before);
        let class = JAVA_CLASSES.iter().find_map(|(name, posix)| {
            Some((posix, rest.strip_prefix("p{")?.strip_prefix(name)?.strip_prefix('}')?))
        });
        java = if let Some(quoted) = rest.strip_prefix('Q') {
            let (literal, after) = quoted.split_once(r"\E").unwrap_or((quoted, ""));
            pattern.push_str(&fancy_regex::escape(literal));
            after
        } else if let Some((posix, after)) = class {
            pattern.push_str(&format!("[[:{posix}:]]"));
            after
        } else {
            let mut after = rest.chars();
            pattern.push('\\');
            pattern.extend(after.next());
            after.as_str()
        };
    }
    pattern + java
}
