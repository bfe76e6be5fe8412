//! A filter that is bound to columns.
//!
//! It holds no NOT: negations are worked into the tests at its leaves. So a test need only say
//! where it is true, since null and false both drop the row, and taking any test for true can
//! only let more rows through.

use std::cmp::Ordering;
use std::sync::{Arc, OnceLock};

use arrow_array::ArrayRef;

use super::domain::Domain;
use super::like::Pattern;
use super::ranges::Ranges;
use crate::{HiveType, Result};

#[derive(Debug, Clone)]
pub struct Predicate(pub(super) Node);

/// A column that a predicate reads, or a field inside one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    pub position: usize,
    /// The names that lead down through structs.
    pub fields: Vec<String>,
    /// The type that its values are compared as.
    pub hive_type: HiveType,
}

/// A value that is not null.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar {
    /// A boolean as 0 or 1, an integer, the unscaled digits of a decimal, the days of a date, the
    /// nanoseconds of a timestamp, or what [`Scalar::float`] makes.
    Key(i128),
    Bytes(Vec<u8>),
}

#[derive(Debug, Clone)]
pub(super) enum Node {
    /// True if there are none.
    All(Vec<Node>),
    /// False if there are none.
    Any(Vec<Node>),
    Test(Column, Arc<Test>),
    /// Never true where either is null.
    Compare([Column; 2], Operator, Domain),
}

#[derive(Debug, Clone)]
pub(super) struct Test {
    pub null_passes: bool,
    pub values: Values,
    /// `values` as a list, made when it is first needed.
    pub points: OnceLock<Option<Vec<Scalar>>>,
}

/// The values that pass a test.
#[derive(Debug, Clone)]
pub(super) enum Values {
    All,
    None,
    Keys(Ranges<i128>),
    Bytes(Ranges<Vec<u8>>),
    /// Text that reads as one of these keys.
    Converted(Domain, Ranges<i128>),
    Like {
        pattern: Pattern,
        negated: bool,
    },
}

/// The outcomes for which a comparison is true.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Operator {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
}

impl Operator {
    pub const LESS: Self = Self { less: true, equal: false, greater: false };
    pub const EQUAL: Self = Self { less: false, equal: true, greater: false };
    pub const GREATER: Self = Self { less: false, equal: false, greater: true };

    pub fn negated(self) -> Self {
        Self { less: !self.less, equal: !self.equal, greater: !self.greater }
    }

    /// For the operands in the other order.
    pub fn mirrored(self) -> Self {
        Self { less: self.greater, greater: self.less, ..self }
    }

    #[inline]
    pub fn holds(self, ordering: Ordering) -> bool {
        (self.less & ordering.is_lt())
            | (self.equal & ordering.is_eq())
            | (self.greater & ordering.is_gt())
    }
}

impl Node {
    pub fn test(column: Column, null_passes: bool, values: Values) -> Self {
        Self::Test(column, Arc::new(Test { null_passes, values, points: OnceLock::new() }))
    }

    pub fn constant(value: bool) -> Self {
        if value { Self::All(Vec::new()) } else { Self::Any(Vec::new()) }
    }

    fn as_constant(&self) -> Option<bool> {
        match self {
            Self::All(parts) if parts.is_empty() => Some(true),
            Self::Any(parts) if parts.is_empty() => Some(false),
            _ => None,
        }
    }

    /// Joins `parts` by AND if `all`, else by OR, and folds constants away.
    pub fn join(parts: Vec<Self>, all: bool) -> Self {
        let mut flat = Vec::new();
        for part in parts {
            match part {
                _ if part.as_constant() == Some(!all) => return part,
                Self::All(inner) if all => flat.extend(inner),
                Self::Any(inner) if !all => flat.extend(inner),
                other => flat.push(other),
            }
        }
        match <[Self; 1]>::try_from(flat) {
            Ok([only]) => only,
            Err(flat) if all => Self::All(flat),
            Err(flat) => Self::Any(flat),
        }
    }

    fn columns(&self) -> Vec<&Column> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::columns).collect(),
            Self::Test(column, _) => vec![column],
            Self::Compare(columns, ..) => columns.iter().collect(),
        }
    }

    fn replace_leaves(&self, replace: &mut dyn FnMut(&Self) -> Self) -> Self {
        let (Self::All(parts) | Self::Any(parts)) = self else { return replace(self) };
        let parts = parts.iter().map(|part| part.replace_leaves(replace));
        Self::join(parts.collect(), matches!(self, Self::All(_)))
    }
}

impl Predicate {
    /// `Some` if the outcome is the same for every row.
    pub fn as_constant(&self) -> Option<bool> {
        self.0.as_constant()
    }

    pub fn columns(&self) -> Vec<&Column> {
        self.0.columns()
    }

    /// The positions of the columns that it reads, rising.
    pub fn positions(&self) -> Vec<usize> {
        let mut positions: Vec<usize> =
            self.columns().iter().map(|column| column.position).collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }

    /// What is left to decide for rows in which some columns are constant, such as the keys of a
    /// partition. `constant` gives such a column as an array of one row.
    pub fn given(&self, constant: &dyn Fn(usize) -> Option<ArrayRef>) -> Result<Self> {
        let mut failure = Ok(());
        let rest = self.0.replace_leaves(&mut |leaf| {
            if leaf.columns().iter().any(|column| constant(column.position).is_none()) {
                return leaf.clone();
            }
            let passes = leaf.evaluate(1, constant).map_err(|error| failure = Err(error));
            Node::constant(passes.is_ok_and(|passes| passes.value(0)))
        });
        failure.map(|()| Self(rest))
    }

    /// The predicate over the same values in other places, as in a file beneath a table. Tests of a
    /// column that has no place are taken for true, so the result serves only to skip rows.
    pub fn moved(&self, place: &dyn Fn(&Column) -> Option<Column>) -> Self {
        Self(self.0.replace_leaves(&mut |leaf| {
            let moved = match leaf {
                Node::Test(column, test) => place(column).map(|to| Node::Test(to, test.clone())),
                _ => None,
            };
            moved.unwrap_or(Node::constant(true))
        }))
    }
}
