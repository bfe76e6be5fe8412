//! The profile of a column: everything that its summary tells.

mod distribution;
mod read;
mod spellings;

use serde::Serialize;

use crate::HiveType;

/// A figure that does not apply to the type is `None` or empty. Values are spelled as text, so
/// that no reader rounds them; shares run from 0 to 1. `docs/profile.md` defines each figure.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct ColumnProfile {
    /// The column's name; for a nested part, its path as in `address.city` or `tags[]`.
    pub name: String,
    /// The steps of that path, for programs: a name may itself hold a dot.
    pub path: Vec<String>,
    #[serde(rename = "type")]
    pub type_name: String,
    pub rows: u64,
    pub nulls: u64,
    pub empties: Option<u64>,
    pub trues: Option<u64>,
    pub falses: Option<u64>,
    /// The share of rows that are neither null nor empty.
    pub filled: Option<f64>,
    pub distinct: Option<u64>,
    /// Distinct values over non-null rows.
    pub distinct_share: Option<f64>,
    /// Whether every figure is exact. If not, `bounds` names those that are not.
    pub exact: bool,
    pub min: Option<String>,
    pub max: Option<String>,
    pub min_length: Option<u64>,
    pub mean_length: Option<f64>,
    pub max_length: Option<u64>,
    pub mean: Option<f64>,
    /// The sample's standard deviation.
    pub stddev: Option<f64>,
    pub nans: Option<u64>,
    pub infinities: Option<u64>,
    pub quantiles: Vec<Quantile>,
    pub histogram: Vec<Bin>,
    pub top: Vec<ValueCount>,
    pub shapes: Vec<ValueCount>,
    /// The types that a text column's values spell.
    pub holds: Vec<Match>,
    pub spellings: Vec<Spellings>,
    pub personal: Vec<Match>,
    pub bounds: Option<Bounds>,
}

/// The least value with at least `rank` of the rows at or below it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Quantile {
    pub rank: f64,
    pub value: String,
}

/// The rows from `low` up to but not including `high`. The last bin includes its `high`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Bin {
    pub low: String,
    pub high: String,
    pub count: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ValueCount {
    pub value: String,
    pub count: u64,
}

/// The rows of some kind, and their share of the filled rows.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Match {
    pub kind: &'static str,
    pub count: u64,
    pub share: f64,
}

/// Values that differ only by case or spaces.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Spellings {
    pub values: Vec<ValueCount>,
}

/// How far the estimated figures may be off, at 95% confidence or better.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Bounds {
    pub distinct_low: u64,
    pub distinct_high: u64,
    /// Of each quantile's rank. A bin's share of the rows may be off by twice this.
    pub rank_error: f64,
    /// The counts in `top`, `shapes` and `spellings` may fall short by this many rows.
    pub count_error: u64,
}

impl ColumnProfile {
    /// The rows that are neither null nor empty.
    pub fn filled_rows(&self) -> u64 {
        self.rows - self.nulls - self.empties.unwrap_or(0)
    }

    pub fn hive_type(&self) -> HiveType {
        self.type_name.parse().unwrap_or(HiveType::Void)
    }
}
