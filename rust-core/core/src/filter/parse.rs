//! Reads the subset of HiveQL that a filter may use.

use sqlparser::ast::{BinaryOperator, DataType, Expr, Ident, InTarget, UnaryOperator, Value};
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::domain::Literal;
use super::predicate::Operator;
use super::tokens::{HiveQl, tokenize, unescape};
use crate::{Error, HiveType, Result, bail};

const MAX_DEPTH: usize = 64;
const SUPPORTED: &str = "a filter has columns, constants, comparisons, IN, BETWEEN, LIKE, IS NULL, \
                         AND, OR and NOT";

#[derive(Debug, Clone)]
pub(super) enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
    Compare(Operand, Operator, Operand),
    /// `<=>`, which is never null.
    Same(Operand, Operand),
    Like(Operand, String),
}

#[derive(Debug, Clone)]
pub(super) enum Operand {
    /// A column, then fields of structs.
    Name(Vec<String>),
    Literal(Literal),
    Null,
}

impl Condition {
    pub fn into_parts(self) -> Vec<Self> {
        match self {
            Self::All(parts) => parts.into_iter().flat_map(Self::into_parts).collect(),
            other => vec![other],
        }
    }

    /// The columns that it names, each once.
    pub fn names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::names).collect(),
            Self::Not(inner) => inner.names(),
            Self::Compare(left, _, right) | Self::Same(left, right) => {
                left.name().into_iter().chain(right.name()).collect()
            }
            Self::Like(operand, _) => operand.name().into_iter().collect(),
        };
        names.sort_unstable();
        names.dedup();
        names
    }

    fn negated_if(self, negated: bool) -> Self {
        if negated { Self::Not(Box::new(self)) } else { self }
    }
}

impl Operand {
    fn name(&self) -> Option<&str> {
        if let Self::Name(path) = self { path.first().map(String::as_str) } else { None }
    }

    fn boolean(value: bool) -> Self {
        Self::Literal(Literal::Key(HiveType::Boolean, value.into()))
    }
}

pub(super) fn parse(text: &str) -> Result<Condition> {
    let tokens = tokenize(text)?;
    if tokens.is_empty() {
        bail!("the filter is empty");
    }
    let mut parser =
        Parser::new(&HiveQl).with_recursion_limit(MAX_DEPTH).with_tokens_with_locations(tokens);
    let expression = parser.parse_expr().map_err(|error| match error {
        ParserError::RecursionLimitExceeded => {
            Error::new(format_args!("the filter nests more than {MAX_DEPTH} levels deep"))
        }
        ParserError::TokenizerError(message) | ParserError::ParserError(message) => {
            Error::new(format_args!("{message:.300}"))
        }
    })?;
    let next = parser.peek_token();
    if next.token != Token::EOF {
        bail!("unexpected {:.100}{}; {SUPPORTED}", next.token.to_string(), next.span.start);
    }
    condition(&expression)
}

fn condition(expression: &Expr) -> Result<Condition> {
    let compare = |left, operator, right| {
        Result::<_>::Ok(Condition::Compare(operand(left)?, operator, operand(right)?))
    };
    let same = |left, right| Result::<_>::Ok(Condition::Same(operand(left)?, right));
    Ok(match expression {
        Expr::Nested(inner) => condition(inner)?,
        Expr::UnaryOp { op: UnaryOperator::Not | UnaryOperator::BangNot, expr } => {
            condition(expr)?.negated_if(true)
        }
        Expr::BinaryOp { left, op, right } => match op {
            BinaryOperator::And => Condition::All(chain(expression, op)?),
            BinaryOperator::Or => Condition::Any(chain(expression, op)?),
            BinaryOperator::Eq => compare(left, Operator::EQUAL, right)?,
            BinaryOperator::NotEq => compare(left, Operator::EQUAL.negated(), right)?,
            BinaryOperator::Lt => compare(left, Operator::LESS, right)?,
            BinaryOperator::GtEq => compare(left, Operator::LESS.negated(), right)?,
            BinaryOperator::Gt => compare(left, Operator::GREATER, right)?,
            BinaryOperator::LtEq => compare(left, Operator::GREATER.negated(), right)?,
            BinaryOperator::Spaceship => same(left, operand(right)?)?,
            _ => return Err(unsupported(expression)),
        },
        Expr::IsNull(inner) => same(inner, Operand::Null)?,
        Expr::IsNotNull(inner) => same(inner, Operand::Null)?.negated_if(true),
        Expr::IsTrue(inner) => same(inner, Operand::boolean(true))?,
        Expr::IsNotTrue(inner) => same(inner, Operand::boolean(true))?.negated_if(true),
        Expr::IsFalse(inner) => same(inner, Operand::boolean(false))?,
        Expr::IsNotFalse(inner) => same(inner, Operand::boolean(false))?.negated_if(true),
        Expr::IsNotDistinctFrom(left, right) => same(left, operand(right)?)?,
        Expr::IsDistinctFrom(left, right) => same(left, operand(right)?)?.negated_if(true),
        Expr::Between { expr, negated, low, high } => Condition::All(vec![
            compare(expr, Operator::LESS.negated(), low)?,
            compare(expr, Operator::GREATER.negated(), high)?,
        ])
        .negated_if(*negated),
        Expr::In { expr, target: InTarget::List(items), negated, global: false } => {
            let equal = items.iter().map(|item| compare(expr, Operator::EQUAL, item));
            Condition::Any(equal.collect::<Result<_>>()?).negated_if(*negated)
        }
        Expr::Like { negated, any: false, expr, pattern, escape_char: None } => {
            let Operand::Literal(Literal::Text(pattern)) = operand(pattern)? else {
                bail!("LIKE needs a string as its pattern");
            };
            Condition::Like(operand(expr)?, pattern).negated_if(*negated)
        }
        other => Condition::Compare(operand(other)?, Operator::EQUAL, Operand::boolean(true)),
    })
}

/// The operands of `a OR b OR c`, without a stack frame for each.
fn chain(mut rest: &Expr, operator: &BinaryOperator) -> Result<Vec<Condition>> {
    let mut parts = Vec::new();
    while let Expr::BinaryOp { left, op, right } = rest
        && op == operator
    {
        parts.push(&**right);
        rest = left;
    }
    [rest].into_iter().chain(parts.into_iter().rev()).map(condition).collect()
}

fn operand(expression: &Expr) -> Result<Operand> {
    let name = |part: &Ident| part.value.replace("``", "`");
    Ok(match expression {
        Expr::Nested(inner) => operand(inner)?,
        Expr::Identifier(only) => Operand::Name(vec![name(only)]),
        Expr::CompoundIdentifier(path) => Operand::Name(path.iter().map(name).collect()),
        Expr::Value(constant) => value(&constant.value)?,
        Expr::UnaryOp { op: sign @ (UnaryOperator::Minus | UnaryOperator::Plus), expr } => {
            let Expr::Value(constant) = &**expr else { return Err(unsupported(expression)) };
            let Value::Number(digits, _) = &constant.value else {
                return Err(unsupported(expression));
            };
            Operand::Literal(Literal::number(&format!("{sign}{digits}"))?)
        }
        Expr::TypedString(typed) => cast(value(&typed.value.value)?, &typed.data_type)?,
        Expr::Cast { kind: sqlparser::ast::CastKind::Cast, expr, data_type, format: None } => {
            cast(operand(expr)?, data_type)?
        }
        _ => return Err(unsupported(expression)),
    })
}

fn value(value: &Value) -> Result<Operand> {
    Ok(match value {
        Value::Null => Operand::Null,
        Value::Boolean(value) => Operand::boolean(*value),
        Value::Number(digits, _) => Operand::Literal(Literal::number(digits)?),
        Value::SingleQuotedString(raw) => Operand::Literal(Literal::Text(unescape(raw, '\'')?)),
        Value::DoubleQuotedString(raw) => Operand::Literal(Literal::Text(unescape(raw, '"')?)),
        other => bail!("{:.100} is not a constant of HiveQL", other.to_string()),
    })
}

fn cast(operand: Operand, to: &DataType) -> Result<Operand> {
    use HiveType::{Binary, Date, Double, Float, Timestamp};
    match (operand, to.to_string().parse()) {
        (Operand::Null, _) => Ok(Operand::Null),
        (Operand::Literal(text @ Literal::Text(_)), Ok(Binary)) => Ok(Operand::Literal(text)),
        (Operand::Literal(Literal::Text(text)), Ok(to @ (Date | Timestamp | Float | Double))) => {
            Literal::read(&text, &to).map(Operand::Literal)
        }
        _ => {
            bail!("only a string constant can be cast, to DATE, TIMESTAMP, FLOAT, DOUBLE or BINARY")
        }
    }
}

/// Does not print the expression, which may be too deep for that.
fn unsupported(expression: &Expr) -> Error {
    let what = match expression {
        Expr::BinaryOp { op, .. } => format!("the operator {op}"),
        Expr::UnaryOp { op, .. } => format!("the operator {op}"),
        Expr::Function(function) => format!("the function {:.100}", function.name.to_string()),
        Expr::Like { .. } => "this form of LIKE".to_owned(),
        _ => "this kind of expression".to_owned(),
    };
    Error::new(format_args!("{what} cannot be used here; {SUPPORTED}"))
}
