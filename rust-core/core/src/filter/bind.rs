//! Turns a parsed condition into tests of a table's columns.

use std::collections::HashMap;

use super::domain::{Domain, Literal, Rank};
use super::like::Pattern;
use super::parse::{Condition, Operand};
use super::predicate::{Column, Node, Operator, Predicate, Values};
use super::ranges::{Discrete, Ranges};
use crate::value::{float_key, spell_key};
use crate::{Context, Error, Field, HiveType, Result, bail, field_names, find_name};

pub(super) fn all<'a>(
    parts: impl Iterator<Item = &'a Condition>,
    columns: &[Field],
) -> Result<Predicate> {
    Binder(columns).join(parts, true, false).map(Predicate)
}

struct Binder<'a>(&'a [Field]);

impl Binder<'_> {
    /// Where `condition` is true or, if `negated`, where it is false.
    fn bind(&self, condition: &Condition, negated: bool) -> Result<Node> {
        match condition {
            Condition::All(parts) => self.join(parts.iter(), !negated, negated),
            Condition::Any(parts) => self.join(parts.iter(), negated, negated),
            Condition::Not(inner) => self.bind(inner, !negated),
            Condition::Compare(left, operator, right) => {
                self.compare(left, if negated { operator.negated() } else { *operator }, right)
            }
            Condition::Same(left, right) => self.same(left, right, negated),
            Condition::Like(Operand::Name(path), pattern) => {
                like(self.column(path)?, pattern, negated).context(|| place(path))
            }
            Condition::Like(..) => bail!("LIKE needs a column on its left"),
        }
    }

    fn join<'a>(
        &self,
        parts: impl Iterator<Item = &'a Condition>,
        all: bool,
        negated: bool,
    ) -> Result<Node> {
        let parts = parts.map(|part| self.bind(part, negated)).collect::<Result<_>>()?;
        Ok(match Node::join(parts, all) {
            Node::All(parts) => Node::join(merge_tests(parts, true), true),
            Node::Any(parts) => Node::join(merge_tests(parts, false), false),
            leaf => leaf,
        })
    }

    fn column(&self, path: &[String]) -> Result<Column> {
        let find = |fields: &[Field], name: &str, what: &str| {
            let names = field_names(fields);
            find_name(names.iter().copied(), name).ok_or_else(|| {
                let known = names.join(", ");
                Error::new(format_args!("there is no {what} {name}; the {what}s are {known:.1000}"))
            })
        };
        let position = find(self.0, &path[0], "column")?;
        let (mut hive_type, mut names) = (&self.0[position].hive_type, Vec::new());
        for name in &path[1..] {
            let HiveType::Struct(fields) = hive_type else {
                bail!("{}: {hive_type} has no fields", place(path));
            };
            let field = &fields[find(fields, name, "field").context(|| place(path))?];
            names.push(field.name.clone());
            hive_type = &field.hive_type;
        }
        Ok(Column { position, fields: names, hive_type: hive_type.clone() })
    }

    fn is_null(&self, operand: &Operand, negated: bool) -> Result<Node> {
        let Operand::Name(path) = operand else {
            return Ok(Node::constant(matches!(operand, Operand::Null) != negated));
        };
        let values = if negated { Values::All } else { Values::None };
        Ok(Node::test(self.column(path)?, !negated, values))
    }

    fn same(&self, left: &Operand, right: &Operand, negated: bool) -> Result<Node> {
        let nulls = |left_is_not, right_is_not| {
            let both = vec![self.is_null(left, left_is_not)?, self.is_null(right, right_is_not)?];
            Result::<_>::Ok(Node::join(both, true))
        };
        let ways = if negated {
            let differ = self.compare(left, Operator::EQUAL.negated(), right)?;
            vec![differ, nulls(true, false)?, nulls(false, true)?]
        } else {
            vec![self.compare(left, Operator::EQUAL, right)?, nulls(false, false)?]
        };
        Ok(Node::join(ways, false))
    }

    fn compare(&self, left: &Operand, operator: Operator, right: &Operand) -> Result<Node> {
        match (left, right) {
            (Operand::Name(left), Operand::Name(right)) => {
                let columns = [self.column(left)?, self.column(right)?];
                if columns.iter().any(|column| column.hive_type == HiveType::Void) {
                    return Ok(Node::constant(false));
                }
                let domain = common(&columns[0].hive_type, &columns[1].hive_type)
                    .context(|| format!("columns {} and {}", left.join("."), right.join(".")))?;
                Ok(Node::Compare(columns, operator, domain))
            }
            (Operand::Name(path), Operand::Literal(literal)) => {
                let column = self.column(path)?;
                let values =
                    passing(&column.hive_type, operator, literal).context(|| place(path))?;
                Ok(test(column, values))
            }
            (Operand::Name(path), Operand::Null) => {
                self.column(path).map(|_| Node::constant(false))
            }
            (_, Operand::Name(_)) => self.compare(right, operator.mirrored(), left),
            (Operand::Null, _) | (_, Operand::Null) => Ok(Node::constant(false)),
            (Operand::Literal(Literal::Text(left)), Operand::Literal(Literal::Text(right))) => {
                Ok(Node::constant(operator.holds(left.cmp(right))))
            }
            (Operand::Literal(Literal::Key(hive_type, key)), Operand::Literal(other)) => {
                let values = passing(hive_type, operator, other)?;
                Ok(Node::constant(matches!(values, Values::Keys(keys) if keys.contains(key))))
            }
            _ => self.compare(right, operator.mirrored(), left),
        }
    }
}

fn place(path: &[String]) -> String {
    format!("column {}", path.join("."))
}

fn test(column: Column, values: Values) -> Node {
    Node::test(column, false, values)
}

fn common(a: &HiveType, b: &HiveType) -> Result<Domain> {
    let kind = |hive_type: &HiveType| match hive_type {
        _ if hive_type.is_numeric() => "a number".to_owned(),
        other => other.to_string(),
    };
    Domain::common(a, b)
        .ok_or_else(|| Error::new(format_args!("{a} cannot be compared with {}", kind(b))))
}

/// The values of a type that stand to `literal` as `operator` asks.
fn passing(hive_type: &HiveType, operator: Operator, literal: &Literal) -> Result<Values> {
    let (literal_type, key) = match literal {
        _ if *hive_type == HiveType::Void => return Ok(Values::None),
        Literal::Text(text) if hive_type.is_bytes() => {
            let is_padded = matches!(hive_type, HiveType::Char(_));
            let bytes = Vec::from(if is_padded { text.trim_end_matches(' ') } else { text });
            return Ok(Values::Bytes(around(bytes.next(), bytes, operator)));
        }
        Literal::Text(text) => {
            return passing(hive_type, operator, &Literal::read(text, hive_type)?);
        }
        Literal::Key(literal_type, key) => (literal_type, *key),
    };
    let domain = common(hive_type, literal_type)?;
    let rank = domain.rank_key(literal_type, key);
    if hive_type.is_text() {
        return Ok(Values::Converted(domain, around(rank.0.next(), rank.0, operator)));
    }
    // Hive gives a constant the column's type where it can.
    let (domain, rank) = match hive_type {
        HiveType::Float => (Domain::Double, Domain::Float.rank_key(literal_type, key)),
        _ if literal_type.is_floating() && !hive_type.is_floating() => {
            match Literal::read(&plain_digits(literal_type, key), hive_type)? {
                Literal::Key(exact, key) if !exact.is_floating() => {
                    (Domain::Exact, Domain::Exact.rank_key(&exact, key))
                }
                _ => (Domain::Double, rank),
            }
        }
        _ => (domain, rank),
    };
    let first = |is_past: fn(&Rank, &Rank) -> bool| {
        first_key(hive_type, |key| is_past(&domain.rank_key(hive_type, key), &rank))
    };
    let keys = around(first(Rank::gt), first(Rank::ge), operator);
    // So that `NOT flag` lists its one value, and can choose a bucket.
    let possible = (*hive_type == HiveType::Boolean).then(|| Ranges::new([(0, Some(2))]));
    Ok(Values::Keys(Ranges::combine([keys].into_iter().chain(possible).collect(), true)))
}

/// The shortest digits of a float, without an exponent.
fn plain_digits(hive_type: &HiveType, key: i128) -> String {
    let spelled = spell_key(hive_type, key);
    spelled.parse::<f64>().ok().filter(|value| value.is_finite()).map_or(spelled, |v| v.to_string())
}

/// `equal` is the first value that is not less than the constant, and `greater` the first above it.
fn around<T: Discrete>(greater: T, equal: T, operator: Operator) -> Ranges<T> {
    let ranges = [
        operator.less.then(|| (T::LOWEST, Some(equal.clone()))),
        operator.equal.then(|| (equal, Some(greater.clone()))),
        operator.greater.then_some((greater, None)),
    ];
    Ranges::new(ranges.into_iter().flatten())
}

/// Bisection finds the bound in the column's own keys, whatever conversion Hive would apply to them.
fn first_key(hive_type: &HiveType, is_past: impl Fn(i128) -> bool) -> i128 {
    let (mut low, mut high) = if hive_type.is_floating() {
        (float_key(f64::NEG_INFINITY).into(), i128::from(float_key(f64::NAN)) + 1)
    } else {
        (-(10_i128.pow(38)), 10_i128.pow(38))
    };
    while low < high {
        let middle = low.midpoint(high).min(high - 1);
        if is_past(middle) { high = middle } else { low = middle + 1 }
    }
    low
}

fn like(column: Column, pattern: &str, negated: bool) -> Result<Node> {
    let (hive_type, pattern) = (&column.hive_type, Pattern::new(pattern));
    if !hive_type.is_text() {
        if !hive_type.is_integer() && !matches!(hive_type, HiveType::Date | HiveType::Void) {
            bail!("LIKE needs text, an integer or a date, not {hive_type}");
        }
        return Ok(test(column, Values::Like { pattern, negated }));
    }
    let (range, is_exact) = pattern.range();
    let within =
        test(column.clone(), Values::Bytes(if negated { range.complement() } else { range }));
    let matches = test(column, Values::Like { pattern, negated });
    Ok(match (is_exact, negated) {
        (true, _) => within,
        (false, true) => matches,
        // The range adds nothing to the result, but statistics can rule it out.
        (false, false) => Node::All(vec![within, matches]),
    })
}

/// Makes one test of all ranges on a column, as IN and BETWEEN give them.
fn merge_tests(parts: Vec<Node>, all: bool) -> Vec<Node> {
    type Sets = (Vec<Ranges<i128>>, Vec<Ranges<Vec<u8>>>);
    let (mut groups, mut others) = (Vec::<(Column, Option<Domain>, Sets)>::new(), Vec::new());
    let mut places = HashMap::new();
    for part in parts {
        let (column, values) = match &part {
            Node::Test(column, test) if !test.null_passes => (column, &test.values),
            _ => {
                others.push(part);
                continue;
            }
        };
        let (domain, keys, bytes) = match values {
            Values::Keys(keys) => (None, Some(keys), None),
            Values::Converted(domain, keys) => (Some(*domain), Some(keys), None),
            Values::Bytes(bytes) => (None, None, Some(bytes)),
            _ => {
                others.push(part);
                continue;
            }
        };
        let name = (column.position, column.fields.clone(), domain.map(|domain| domain as u8));
        let at = *places.entry(name).or_insert_with(|| {
            groups.push((column.clone(), domain, Sets::default()));
            groups.len() - 1
        });
        groups[at].2.0.extend(keys.cloned());
        groups[at].2.1.extend(bytes.cloned());
    }
    let merged = groups.into_iter().map(|(column, domain, (keys, bytes))| {
        let values = match domain {
            Some(domain) => Values::Converted(domain, Ranges::combine(keys, all)),
            None if bytes.is_empty() => Values::Keys(Ranges::combine(keys, all)),
            None => Values::Bytes(Ranges::combine(bytes, all)),
        };
        test(column, values)
    });
    merged.chain(others).collect()
}
