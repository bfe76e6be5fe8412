//! Row filters. `docs/filters.md` gives the language.
//!
//! A [`Filter`] is a parsed `WHERE` clause. Bound to a table's columns it becomes a [`Predicate`],
//! which selects rows, and which tells from [`Evidence`] where no row can match.

mod bind;
mod domain;
mod evaluate;
mod evidence;
mod like;
mod parse;
mod predicate;
mod ranges;
mod tokens;

use std::fmt::{self, Display};
use std::str::FromStr;

pub use evidence::{Evidence, Statistics};
pub use predicate::{Column, Predicate, Scalar};

use crate::{Error, Field, Result, bail, find_name};
use parse::Condition;

/// A condition in HiveQL, not yet tied to a table.
#[derive(Debug, Clone)]
pub struct Filter {
    text: String,
    /// The conditions that AND joins at the top.
    parts: Vec<Condition>,
}

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(Self { text: text.to_owned(), parts: parse::parse(text)?.into_parts() })
    }
}

impl Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Filter {
    /// Fails if a column is missing, or cannot be compared as the filter asks.
    pub fn bind(&self, columns: &[Field]) -> Result<Predicate> {
        bind::all(self.parts.iter(), columns)
    }

    /// For one table among several: binds the parts whose columns it has, if there are any.
    pub fn bind_parts(&self, columns: &[Field]) -> Result<Option<Predicate>> {
        let parts: Vec<_> = self.parts.iter().filter(|part| fits(part, columns)).collect();
        (!parts.is_empty()).then(|| bind::all(parts.into_iter(), columns)).transpose()
    }

    /// Whether a table has every column that the filter names.
    pub fn fits(&self, columns: &[Field]) -> bool {
        self.parts.iter().all(|part| fits(part, columns))
    }

    /// Fails unless each part applies to one of `tables` at least.
    pub fn check_applies(&self, tables: &[&[Field]]) -> Result<()> {
        let is_unused = |part: &&Condition| !tables.iter().any(|columns| fits(part, columns));
        let Some(names) = self.parts.iter().find(is_unused).map(Condition::names) else {
            return Ok(());
        };
        match names.iter().find(|name| !tables.iter().any(|columns| has(columns, name))) {
            Some(name) => bail!("no table has a column {name}"),
            None => bail!("no table has all of the columns {:.1000}", names.join(", ")),
        }
    }
}

fn fits(part: &Condition, columns: &[Field]) -> bool {
    part.names().iter().all(|name| has(columns, name))
}

fn has(columns: &[Field], name: &str) -> bool {
    find_name(columns.iter().map(|column| column.name.as_str()), name).is_some()
}
