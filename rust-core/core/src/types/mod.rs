//! Hive's types.

mod parse;
mod widen;

use std::fmt::{self, Display};

use crate::{Result, bail};

/// How deeply types may nest. Deeper input is refused, so that recursion cannot overflow a stack.
pub const MAX_TYPE_DEPTH: usize = 100;
pub const MAX_DECIMAL_PRECISION: u8 = 38;

/// A column's logical type. It parses from, and prints as, Hive's spelling.
///
/// A column's values travel as Arrow arrays, whose form may differ from batch to batch. Each
/// variant lists the forms that it accepts. Every type also accepts a `Null` array, every scalar
/// type a `Dictionary` with `Int32` keys over one of its forms, and a type accepts the forms of
/// those that [widen](HiveType::widen) to it. Batches that share a dictionary should share its
/// buffers, because its ids are then counted without looking at the values.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum HiveType {
    /// Nothing but nulls.
    Void,
    /// `Boolean`.
    Boolean,
    /// Any integer array, like the three that follow.
    TinyInt,
    SmallInt,
    Int,
    BigInt,
    /// `Float32`.
    Float,
    /// `Float64`.
    Double,
    /// `Decimal32`, `Decimal64` or `Decimal128`, of at most this scale.
    Decimal {
        precision: u8,
        scale: u8,
    },
    /// `Utf8`, or `Binary` where the bytes may not be valid UTF-8, as Hive allows.
    String,
    Varchar(u32),
    /// As `String`, without the padding.
    Char(u32),
    /// `Binary` or `FixedSizeBinary`.
    Binary,
    /// `Date32`: days since 1970 in the proleptic Gregorian calendar.
    Date,
    /// A wall-clock time, counted from 1970 as if in UTC: `Timestamp` of any unit, or seconds as
    /// `Decimal128(38, 9)`, the only form that holds nanoseconds over the years 1 to 9999.
    Timestamp,
    /// An instant, in the forms of `Timestamp`.
    TimestampLocalZone,
    /// Months, as `Int32`.
    IntervalYearMonth,
    /// `Duration` of any unit, or seconds as `Decimal128(38, 9)`.
    IntervalDayTime,
    /// `List`.
    Array(Box<HiveType>),
    /// `Map`, or a `List` of two-field structs, which allows null keys.
    Map(Box<HiveType>, Box<HiveType>),
    /// `Struct`. Fields are matched by name, and one that the array lacks is null.
    Struct(Vec<Field>),
    /// A `Struct` of an `Int8` tag, then one field for each variant, read only where the tag
    /// selects it. Arrow's own unions cannot tell a null union from a null variant.
    Union(Vec<HiveType>),
}

/// A column of a table, or a field of a struct.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub hive_type: HiveType,
}

impl Field {
    pub fn new(name: impl Into<String>, hive_type: HiveType) -> Self {
        Self { name: name.into(), hive_type }
    }
}

/// Finds `name` among `names`: spelled the same if possible, else without case, as Hive does.
pub fn find_name<'a>(
    mut names: impl Iterator<Item = &'a str> + Clone,
    name: &str,
) -> Option<usize> {
    let same_spelling = names.clone().position(|other| other == name);
    same_spelling.or_else(|| names.position(|other| other.eq_ignore_ascii_case(name)))
}

/// For each wanted name, its position in `available`. No position is given out twice, so columns
/// whose names repeat, or differ only by case, stay apart.
pub fn match_names(wanted: &[&str], available: &[&str]) -> Vec<Option<usize>> {
    if wanted == available {
        return (0..wanted.len()).map(Some).collect();
    }
    let mut taken = vec![false; available.len()];
    let mut matches = vec![None; wanted.len()];
    for same in [str::eq, str::eq_ignore_ascii_case] {
        for (name, found) in wanted.iter().zip(&mut matches).filter(|(_, found)| found.is_none()) {
            *found = (0..available.len()).find(|&at| !taken[at] && same(name, available[at]));
            if let Some(at) = *found {
                taken[at] = true;
            }
        }
    }
    matches
}

/// The positions of the named columns of a table, or of all its columns if none is named.
pub fn select_columns(table: &str, columns: &[Field], names: &[String]) -> Result<Vec<usize>> {
    let available = field_names(columns);
    let mut positions = Vec::new();
    for name in names {
        match find_name(available.iter().copied(), name) {
            Some(at) if positions.contains(&at) => bail!("the column {name} is named twice"),
            Some(at) => positions.push(at),
            None => bail!(
                "{table} has no column {name}; its columns are {:.1000}",
                available.join(", ")
            ),
        }
    }
    Ok(if names.is_empty() { (0..available.len()).collect() } else { positions })
}

pub fn field_names(fields: &[Field]) -> Vec<&str> {
    fields.iter().map(|field| field.name.as_str()).collect()
}

impl HiveType {
    pub fn is_text(&self) -> bool {
        matches!(self, Self::String | Self::Varchar(_) | Self::Char(_))
    }

    /// Whether its values are byte strings.
    pub fn is_bytes(&self) -> bool {
        self.is_text() || *self == Self::Binary
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::TinyInt | Self::SmallInt | Self::Int | Self::BigInt)
    }

    pub fn is_floating(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub fn is_numeric(&self) -> bool {
        self.is_integer() || self.is_floating() || matches!(self, Self::Decimal { .. })
    }

    pub fn is_temporal(&self) -> bool {
        matches!(self, Self::Date | Self::Timestamp | Self::TimestampLocalZone)
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Map(..) | Self::Struct(_) | Self::Union(_))
    }

    /// The types directly inside it: the element, the key and the value, the fields or the variants.
    pub fn children(&self) -> Vec<&HiveType> {
        match self {
            Self::Array(element) => vec![element],
            Self::Map(key, value) => vec![key, value],
            Self::Struct(fields) => fields.iter().map(|field| &field.hive_type).collect(),
            Self::Union(variants) => variants.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Digits after the point in the whole number that stands for a value.
    pub fn scale(&self) -> u8 {
        match self {
            Self::Decimal { scale, .. } => *scale,
            Self::Timestamp | Self::TimestampLocalZone | Self::IntervalDayTime => 9,
            _ => 0,
        }
    }
}

impl Display for HiveType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Boolean => f.write_str("boolean"),
            Self::TinyInt => f.write_str("tinyint"),
            Self::SmallInt => f.write_str("smallint"),
            Self::Int => f.write_str("int"),
            Self::BigInt => f.write_str("bigint"),
            Self::Float => f.write_str("float"),
            Self::Double => f.write_str("double"),
            Self::Decimal { precision, scale } => write!(f, "decimal({precision},{scale})"),
            Self::String => f.write_str("string"),
            Self::Varchar(length) => write!(f, "varchar({length})"),
            Self::Char(length) => write!(f, "char({length})"),
            Self::Binary => f.write_str("binary"),
            Self::Date => f.write_str("date"),
            Self::Timestamp => f.write_str("timestamp"),
            Self::TimestampLocalZone => f.write_str("timestamp with local time zone"),
            Self::IntervalYearMonth => f.write_str("interval_year_month"),
            Self::IntervalDayTime => f.write_str("interval_day_time"),
            Self::Array(element) => write!(f, "array<{element}>"),
            Self::Map(key, value) => write!(f, "map<{key},{value}>"),
            Self::Struct(fields) => write_list(f, "struct", fields),
            Self::Union(variants) => write_list(f, "uniontype", variants),
        }
    }
}

impl Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", quote_name(&self.name), self.hive_type)
    }
}

/// Puts a name in backticks unless it is a plain word.
pub(crate) fn quote_name(name: &str) -> String {
    if !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_') {
        name.to_owned()
    } else {
        format!("`{}`", name.replace('`', "``"))
    }
}

fn write_list(f: &mut fmt::Formatter<'_>, keyword: &str, items: &[impl Display]) -> fmt::Result {
    write!(f, "{keyword}<")?;
    for (position, item) in items.iter().enumerate() {
        write!(f, "{}{item}", if position == 0 { "" } else { "," })?;
    }
    f.write_str(">")
}
