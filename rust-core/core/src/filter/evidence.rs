//! Tells from statistics and Bloom filters that no row can match.

use super::predicate::{Column, Node, Predicate, Scalar, Test, Values};
use crate::HiveType;
use crate::value::{float_key, key_float};

/// A test that more values pass than this is not looked up value by value.
const MAX_LOOKUPS: usize = 1000;

/// What a file records about some of its rows.
pub trait Evidence {
    /// `None` where nothing is known.
    fn statistics(&self, column: &Column) -> Option<Statistics>;

    /// False only if the rows hold none of `values`, which have the type of `column`.
    fn may_hold(&self, _column: &Column, _values: &[Scalar]) -> bool {
        true
    }
}

/// Bounds on a column's values. They need not be tight.
#[derive(Debug, Clone)]
pub struct Statistics {
    pub may_have_nulls: bool,
    pub may_have_values: bool,
    /// Writers leave NaN out of `max`.
    pub may_have_nan: bool,
    /// In the type that the column is compared as: see [`Column::widen`].
    pub min: Option<Scalar>,
    pub max: Option<Scalar>,
}

impl Scalar {
    pub fn float(value: f64) -> Self {
        Self::Key(float_key(value).into())
    }

    /// The reverse of [`Self::float`].
    pub fn to_float(&self) -> Option<f64> {
        self.key().map(|&key| key_float(key))
    }

    pub fn key(&self) -> Option<&i128> {
        if let Self::Key(key) = self { Some(key) } else { None }
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }
}

impl Column {
    /// Whether values that are stored as `stored` are read unchanged. If not, nothing that the file
    /// says of them holds, not even where they are null.
    pub fn keeps(&self, stored: &HiveType) -> bool {
        let pads = matches!(self.hive_type, HiveType::Char(_)) && stored.is_text();
        let widens = stored.widen(&self.hive_type).is_ok_and(|wider| wider == self.hive_type);
        widens && (!pads || matches!(stored, HiveType::Char(_)))
    }

    /// A value of a type that it [keeps](Self::keeps), in the type that it is compared as.
    pub fn widen(&self, stored: &HiveType, value: Scalar) -> Option<Scalar> {
        match value {
            Scalar::Key(key) if self.hive_type.is_floating() && !stored.is_floating() => {
                Some(Scalar::float(key as f64))
            }
            Scalar::Key(key) => {
                let digits = self.hive_type.scale().checked_sub(stored.scale())?;
                key.checked_mul(10_i128.checked_pow(digits.into())?).map(Scalar::Key)
            }
            bytes => Some(bytes),
        }
    }
}

impl Predicate {
    /// False only if none of the rows that `evidence` describes can match.
    pub fn may_match(&self, evidence: &dyn Evidence) -> bool {
        // Looking values up may take a read, so it comes last.
        self.0.may_match(evidence, false) && self.0.may_match(evidence, true)
    }

    /// All that the column at `position` can hold in a matching row, if that is little.
    /// `None` among them is null.
    pub fn possible_values(&self, position: usize) -> Option<Vec<Option<Scalar>>> {
        self.0.possible_values(position)
    }
}

impl Node {
    fn may_match(&self, evidence: &dyn Evidence, looks_up: bool) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.may_match(evidence, looks_up)),
            Self::Any(parts) => parts.iter().any(|part| part.may_match(evidence, looks_up)),
            Self::Compare(..) => true,
            Self::Test(column, test) => {
                let statistics = evidence.statistics(column);
                let known = statistics.as_ref();
                let is_held =
                    || test.points().is_none_or(|values| evidence.may_hold(column, values));
                test.null_passes && known.is_none_or(|known| known.may_have_nulls)
                    || known.is_none_or(|known| test.values.may_overlap(known, column))
                        && (!looks_up || is_held())
            }
        }
    }

    fn possible_values(&self, position: usize) -> Option<Vec<Option<Scalar>>> {
        match self {
            Self::All(parts) => {
                parts.iter().filter_map(|part| part.possible_values(position)).min_by_key(Vec::len)
            }
            Self::Any(parts) => {
                let each = parts.iter().map(|part| part.possible_values(position));
                Some(each.collect::<Option<Vec<_>>>()?.concat())
            }
            Self::Test(column, test) if column.position == position && column.fields.is_empty() => {
                let values = test.points()?.iter().cloned().map(Some);
                Some(values.chain(test.null_passes.then_some(None)).collect())
            }
            _ => None,
        }
    }
}

impl Test {
    /// The values that pass, if they are few.
    fn points(&self) -> Option<&[Scalar]> {
        let list = || match &self.values {
            Values::None => Some(Vec::new()),
            Values::Keys(keys) => {
                Some(keys.points(MAX_LOOKUPS)?.into_iter().map(Scalar::Key).collect())
            }
            Values::Bytes(bytes) => {
                Some(bytes.points(MAX_LOOKUPS)?.into_iter().map(Scalar::Bytes).collect())
            }
            _ => None,
        };
        self.points.get_or_init(list).as_deref()
    }
}

impl Values {
    fn may_overlap(&self, statistics: &Statistics, column: &Column) -> bool {
        let (min, max) = (statistics.min.as_ref(), statistics.max.as_ref());
        // Bounds in the wrong order come from a faulty writer.
        let (min, max) =
            if min.zip(max).is_some_and(|(a, b)| a > b) { (None, None) } else { (min, max) };
        let overlaps = match self {
            Self::None => false,
            Self::Keys(keys) => {
                let has_nan = statistics.may_have_nan && column.hive_type.is_floating();
                keys.overlaps(min.and_then(Scalar::key), max.and_then(Scalar::key))
                    || has_nan && keys.contains(&float_key(f64::NAN).into())
            }
            Self::Bytes(bytes) => {
                bytes.overlaps(min.and_then(Scalar::bytes), max.and_then(Scalar::bytes))
            }
            Self::All | Self::Converted(..) | Self::Like { .. } => true,
        };
        statistics.may_have_values && overlaps
    }
}
