//! `JsonSerDe`: one object on each line, with Jackson's conversions between kinds of value.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float32Array, Float64Array};
use arrow_buffer::OffsetBuffer;
use combwise_core::{Context, Error, Field, HiveType, Result, bail, field_names, find_name};
use indexmap::IndexMap;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::timestamps::Timestamps;
use super::{SerDe, base64};
use crate::hive::convert::wrapped;
use crate::hive::values::{self, Cell, nulls_of};
use crate::hive::{Descriptor, literals};
use crate::text::excerpt;

/// A value as it is written, or `None` for null.
type Node<'a> = Option<&'a RawValue>;

#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// Its members in order, with any repeated keys.
#[derive(Default)]
struct Object<'a>(Vec<(Text<'a>, Node<'a>)>);

impl<'a> Deserialize<'a> for Object<'a> {
    fn deserialize<D: Deserializer<'a>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Self::default())
    }
}

impl<'a> Visitor<'a> for Object<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut members: M) -> Result<Self, M::Error> {
        while let Some(member) = members.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

pub(super) struct Json {
    allows_empty_lines: bool,
    has_base64: bool,
    timestamps: Timestamps,
}

impl Json {
    pub fn new(descriptor: &Descriptor) -> Result<Self> {
        Ok(Self {
            allows_empty_lines: descriptor.is_set("text.null.empty.line"),
            has_base64: (descriptor.property("json.binary.format"))
                .is_none_or(|format| format.eq_ignore_ascii_case("base64")),
            timestamps: Timestamps::new(descriptor)?,
        })
    }

    fn array(&self, nodes: &[Node], of: &HiveType) -> Result<ArrayRef> {
        match of {
            HiveType::Array(element) => {
                let lists: Vec<Vec<Node>> = each(nodes)?;
                let offsets = OffsetBuffer::from_lengths(lists.iter().map(Vec::len));
                values::list(offsets, self.array(&lists.concat(), element)?, nulls_of(nodes))
            }
            HiveType::Map(key, value) => {
                let distinct = |Object(members)| IndexMap::<Text, Node>::from_iter(members);
                let objects: Vec<_> = each(nodes)?.into_iter().map(distinct).collect();
                let offsets = OffsetBuffer::from_lengths(objects.iter().map(IndexMap::len));
                let (keys, items): (Vec<Cell>, Vec<Node>) = (objects.iter().flatten())
                    .map(|(key, &node)| (Some(key.0.as_bytes()), node))
                    .unzip();
                let entries =
                    values::entries(self.scalars(&keys, key)?, self.array(&items, value)?);
                values::list(offsets, entries?, nulls_of(nodes))
            }
            HiveType::Struct(fields) => {
                let parts = by_field(&each(nodes)?, fields);
                let arrays =
                    parts.iter().zip(fields).map(|(nodes, f)| self.array(nodes, &f.hive_type));
                let arrays = arrays.collect::<Result<Vec<_>>>()?;
                let named = field_names(fields).into_iter().zip(arrays);
                values::structure(named, nodes.len(), nulls_of(nodes))
            }
            _ => {
                let texts = nodes.iter().map(|node| node.map(|node| as_text(node, of)).transpose());
                let texts = texts.collect::<Result<Vec<_>>>()?;
                let cells = texts.iter().map(|text| text.as_deref().map(str::as_bytes));
                self.scalars(&cells.collect::<Vec<_>>(), of)
            }
        }
    }

    /// Text that is no number counts as 0, and text that is not "false" as true.
    fn scalars(&self, cells: &[Cell], of: &HiveType) -> Result<ArrayRef> {
        let number =
            |text: &[u8]| literals::floating(text).unwrap_or(f64::from(u8::from(text == b"true")));
        let cells_as = || cells.iter().copied();
        Ok(match of {
            HiveType::Boolean => {
                let parse = |text: &[u8]| !text.eq_ignore_ascii_case(b"false");
                Arc::new(cells_as().map(|cell| cell.map(parse)).collect::<BooleanArray>())
            }
            HiveType::Double => {
                Arc::new(Float64Array::from_iter(cells_as().map(|c| c.map(number))))
            }
            HiveType::Float => {
                Arc::new(Float32Array::from_iter(cells_as().map(|cell| Some(number(cell?) as f32))))
            }
            _ if of.is_integer() => {
                let whole = |text| literals::integer(text).unwrap_or_else(|| number(text) as i64);
                values::integers(cells_as().map(|cell| Some(wrapped(whole(cell?), of))), of)
            }
            HiveType::Binary if self.has_base64 => {
                let decode = |text: &[u8]| base64(text).unwrap_or_else(|| text.to_vec());
                values::strings(cells_as().map(|cell| cell.map(decode)), of)
            }
            HiveType::Timestamp => self.timestamps.parse(cells),
            _ => values::parse(cells, of)?,
        })
    }
}

fn parse<'a, T: Deserialize<'a>>(text: &'a [u8]) -> Result<T> {
    serde_json::from_slice(text).context(|| excerpt(text))
}

/// Null gives an empty one.
fn each<'a, T: Deserialize<'a> + Default>(nodes: &[Node<'a>]) -> Result<Vec<T>> {
    nodes.iter().map(|node| node.map_or(Ok(T::default()), |n| parse(n.get().as_bytes()))).collect()
}

/// A key names a field in any case, or as `_col0` by position. Other keys are ignored.
fn by_field<'a>(objects: &[Object<'a>], fields: &[Field]) -> Vec<Vec<Node<'a>>> {
    let names = field_names(fields);
    let mut parts = vec![vec![None; objects.len()]; fields.len()];
    for (row, object) in objects.iter().enumerate() {
        for (at, (Text(key), node)) in object.0.iter().enumerate() {
            let field = Some(at).filter(|&at| names.get(at) == Some(&&**key));
            let field = (field.or_else(|| find_name(names.iter().copied(), key)))
                .or_else(|| key.strip_prefix("_col")?.parse().ok());
            if let Some(nodes) = field.and_then(|at| parts.get_mut(at)) {
                nodes[row] = *node;
            }
        }
    }
    parts
}

fn as_text<'a>(node: &'a RawValue, of: &HiveType) -> Result<Cow<'a, str>> {
    let text = node.get();
    Ok(match (text.as_bytes().first(), of) {
        (Some(b'"'), _) => parse::<Text>(text.as_bytes())?.0,
        (Some(b'{' | b'['), HiveType::String) => {
            parse::<serde_json::Value>(text.as_bytes())?.to_string().into()
        }
        (Some(b'{' | b'['), _) => bail!("{} is not a {of}", excerpt(text.as_bytes())),
        (_, HiveType::Boolean) if matches!(text, "0" | "-0") => "false".into(),
        (Some(b'-' | b'0'..=b'9'), _) if of.is_text() && text.contains(['.', 'e', 'E']) => {
            as_big_decimal(text).map_or(text.into(), Cow::Owned)
        }
        _ => text.into(),
    })
}

/// As Java's `BigDecimal` spells a number that has lost its trailing zeros: 10.0 is `1E+1`.
fn as_big_decimal(text: &str) -> Option<String> {
    let (sign, text) = text.strip_prefix('-').map_or(("", text), |rest| ("-", rest));
    let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let all = format!("{whole}{fraction}");
    let significant = all.trim_start_matches('0');
    let digits = significant.trim_end_matches('0');
    let before_point =
        i64::from(exponent.parse::<i32>().ok()?) + significant.len() as i64 - fraction.len() as i64;
    let pointed = |at: usize| match digits.split_at(at) {
        (all, "") => format!("{sign}{all}"),
        (whole, fraction) => format!("{sign}{whole}.{fraction}"),
    };
    Some(match before_point {
        _ if digits.is_empty() => "0".to_owned(),
        -5..=0 => format!("{sign}0.{}{digits}", "0".repeat(-before_point as usize)),
        1.. if before_point <= digits.len() as i64 => pointed(before_point as usize),
        _ => format!("{}E{:+}", pointed(1), before_point - 1),
    })
}

impl SerDe for Json {
    fn parse(&self, lines: &[&[u8]], columns: &[Field], wanted: &[usize]) -> Result<Vec<ArrayRef>> {
        // Jackson stops at the end of the first value.
        let object = |line| match serde_json::Deserializer::from_slice(line).into_iter().next() {
            Some(object) => object.context(|| format!("the line {}", excerpt(line))),
            None if self.allows_empty_lines => Ok(Object::default()),
            None => Err(Error::new("a line is empty, and text.null.empty.line is not set")),
        };
        let parts =
            by_field(&lines.iter().copied().map(object).collect::<Result<Vec<_>>>()?, columns);
        let array = |&at: &usize| {
            let Field { name, hive_type } = &columns[at];
            self.array(&parts[at], hive_type).context(|| format!("column {name}"))
        };
        wanted.iter().map(array).collect()
    }
}
