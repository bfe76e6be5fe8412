//! The type that holds the values of two others, as when a table's schema has evolved.

use super::{Field, HiveType, MAX_DECIMAL_PRECISION, field_names, match_names};
use crate::{Context, Result, bail};

impl HiveType {
    /// The narrowest type that holds every value of both unchanged, or an error that names them.
    pub fn widen(&self, other: &Self) -> Result<Self> {
        let boxed = |a: &Self, b: &Self| a.widen(b).map(Box::new);
        Ok(match (self, other) {
            (a, b) if a == b => a.clone(),
            (Self::Void, only) | (only, Self::Void) => only.clone(),
            (Self::Varchar(a), Self::Varchar(b)) => Self::Varchar(*a.max(b)),
            (Self::Char(a), Self::Char(b)) => Self::Char(*a.max(b)),
            (a, b) if a.is_text() && b.is_text() => Self::String,
            (a, b)
                if (a.is_floating() || b.is_floating()) && a.fits_double() && b.fits_double() =>
            {
                Self::Double
            }
            (Self::Array(a), Self::Array(b)) => Self::Array(boxed(a, b)?),
            (Self::Map(ak, av), Self::Map(bk, bv)) => Self::Map(boxed(ak, bk)?, boxed(av, bv)?),
            (Self::Struct(a), Self::Struct(b)) => Self::Struct(Field::widen_all(a, b)?),
            (Self::Union(a), Self::Union(b)) if a.len() == b.len() => {
                Self::Union(a.iter().zip(b).map(|(a, b)| a.widen(b)).collect::<Result<_>>()?)
            }
            (a, b) => match widen_exact_numbers(a, b) {
                Some(wider) => wider,
                None => bail!("no type holds both {a} and {b}"),
            },
        })
    }

    fn fits_double(&self) -> bool {
        self.is_floating() || matches!(self, Self::TinyInt | Self::SmallInt | Self::Int)
    }

    fn digits_before_point(&self) -> Option<u8> {
        match self {
            Self::TinyInt => Some(3),
            Self::SmallInt => Some(5),
            Self::Int => Some(10),
            Self::BigInt => Some(19),
            Self::Decimal { precision, scale } => precision.checked_sub(*scale),
            _ => None,
        }
    }
}

fn widen_exact_numbers(a: &HiveType, b: &HiveType) -> Option<HiveType> {
    let (a_digits, b_digits) = (a.digits_before_point()?, b.digits_before_point()?);
    if a.is_integer() && b.is_integer() {
        return Some(if a_digits > b_digits { a } else { b }.clone());
    }
    let scale = a.scale().max(b.scale());
    let precision = a_digits.max(b_digits) + scale;
    (precision <= MAX_DECIMAL_PRECISION).then_some(HiveType::Decimal { precision, scale })
}

impl Field {
    /// The fields of `first`, widened by their namesakes in `second`, then the rest of `second`.
    pub fn widen_all(first: &[Field], second: &[Field]) -> Result<Vec<Field>> {
        let mut fields = first.to_vec();
        for (field, at) in second.iter().zip(match_names(&field_names(second), &field_names(first)))
        {
            match at {
                Some(at) => {
                    let wider = fields[at].hive_type.widen(&field.hive_type);
                    fields[at].hive_type = wider.context(|| format!("column {}", field.name))?;
                }
                None => fields.push(field.clone()),
            }
        }
        Ok(fields)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn widen(a: &str, b: &str) -> Result<String> {
        Ok(a.parse::<HiveType>()?.widen(&b.parse()?)?.to_string())
    }

    #[test]
    fn widening_loses_no_value() {
        for (a, b, wider) in [
            ("int", "bigint", "bigint"),
            ("decimal(7,2)", "int", "decimal(12,2)"),
            ("varchar(3)", "char(5)", "string"),
            ("array<void>", "array<date>", "array<date>"),
            ("struct<a:int,b:float>", "struct<B:double,c:date>", "struct<a:int,b:double,c:date>"),
        ] {
            assert_eq!(widen(a, b).unwrap(), wider);
        }
    }

    #[test]
    fn lossy_pairs_are_refused() {
        assert!(widen("bigint", "double").is_err());
        assert!(widen("decimal(38,0)", "decimal(5,1)").is_err());
        let message = widen("struct<a:int>", "struct<a:date>").unwrap_err().to_string();
        assert_eq!(message, "column a: no type holds both int and date");
    }
}
