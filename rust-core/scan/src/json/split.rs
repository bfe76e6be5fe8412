//! Takes JSON values apart, one level at a time. serde_json checks the syntax and finds the parts,
//! which stay text: no number passes through a double, and nesting costs no stack.

use std::borrow::Cow;
use std::fmt;

use combwise_core::Result;
use indexmap::IndexMap;
use memchr::memchr2_iter;
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer as _, IgnoredAny, MapAccess, SeqAccess, Visitor,
};
use serde_json::value::RawValue;
use serde_json::{Deserializer, de::StrRead};

use crate::text::{Block, Framing, Span, excerpt, whole_lines};

/// How a file holds its records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Lines,
    /// In an array, or each over several lines. Such a file is one block.
    Document,
}

impl Form {
    pub fn of(head: &[u8]) -> Self {
        let first_line = head.trim_ascii_start().split(|byte| matches!(byte, b'\n' | b'\r')).next();
        let first_line = first_line.unwrap_or_default();
        let is_unfinished =
            serde_json::from_slice::<IgnoredAny>(first_line).is_err_and(|it| it.is_eof());
        match first_line.first() {
            Some(b'[') => Self::Document,
            Some(_) if is_unfinished => Self::Document,
            _ => Self::Lines,
        }
    }

    /// The records of a block, each of which begins like an object.
    pub fn records(self, block: &Block) -> Result<Vec<Span>> {
        let text = &block.text[..];
        let mut records = Vec::new();
        if self == Self::Lines {
            let mut start = 0;
            for end in memchr2_iter(b'\n', b'\r', text).chain([text.len()]) {
                let line = text[start..end].trim_ascii();
                records.extend((!line.is_empty()).then(|| Span::within(text, line)));
                start = end + 1;
            }
        } else {
            let mut values = Vec::new();
            parse(block, Span::new(0, text.len()), |parser, origin| {
                while parser.end().is_err() {
                    values.push(origin.span(Deserialize::deserialize(&mut *parser)?));
                }
                Ok(())
            })?;
            for value in values {
                match value.of(text)[0] {
                    b'[' => push_elements(block, value, &mut records)?,
                    _ => records.push(value),
                }
            }
        }
        match records.iter().find(|record| record.of(text)[0] != b'{') {
            Some(other) => {
                let problem =
                    format!("a record must be a JSON object, not {}", excerpt(other.of(text)));
                Err(block.error_at(other.start as usize, problem))
            }
            None => Ok(records),
        }
    }
}

impl Framing for Form {
    fn whole_records(&self, block: &Block, at_end: bool) -> Result<usize> {
        Ok(match self {
            _ if at_end => block.text.len(),
            // A last CR may be half of a CRLF, which must count as one line.
            Self::Lines => whole_lines(block.text.strip_suffix(b"\r").unwrap_or(&block.text)),
            Self::Document => 0,
        })
    }

    fn endless_record_hint(&self) -> &'static str {
        "; a larger file must have one object on each line, as `jq -c '.[]'` makes of an array"
    }
}

/// The values that one key has in some objects.
#[derive(Debug, Default)]
pub struct Member {
    pub values: Vec<Span>,
    /// For each value, the position of its object.
    pub owners: Vec<u32>,
    /// Whether an object has the key twice. Its last value counts.
    pub repeats: bool,
}

/// Splits objects by key, in order of appearance. Null spans are passed over.
pub fn members(block: &Block, objects: &[Span]) -> Result<IndexMap<String, Member>> {
    let mut members = IndexMap::new();
    for (owner, &object) in objects.iter().enumerate().filter(|(_, object)| !object.is_empty()) {
        let (members, owner) = (&mut members, owner as u32);
        parse(block, object, |parser, origin| {
            parser.deserialize_map(Members { origin, members, owner })
        })?;
    }
    Ok(members)
}

pub fn push_elements(block: &Block, array: Span, elements: &mut Vec<Span>) -> Result<()> {
    parse(block, array, |parser, origin| parser.deserialize_seq(Elements { origin, elements }))
}

/// Leads from the text that a parser reads to its place in the block.
#[derive(Clone, Copy)]
struct Origin {
    address: usize,
    start: usize,
}

impl Origin {
    #[inline]
    fn span(self, value: &RawValue) -> Span {
        let start = self.start + (value.get().as_ptr().addr() - self.address);
        Span::new(start, start + value.get().len())
    }
}

fn parse(
    block: &Block,
    value: Span,
    visit: impl FnOnce(&mut Deserializer<StrRead>, Origin) -> serde_json::Result<()>,
) -> Result<()> {
    let start = value.start as usize;
    let text = simdutf8::basic::from_utf8(value.of(&block.text));
    let text = without_non_finite(text.map_err(|error| block.error_at(start, error))?);
    let mut parser = Deserializer::from_str(&text);
    let visited = visit(&mut parser, Origin { address: text.as_ptr().addr(), start });
    visited.and_then(|()| parser.end()).map_err(|error| syntax_error(block, value, &error))
}

/// Python writes `NaN` and `Infinity`, which JSON lacks. The parser sees digits in their place,
/// and the values are still taken from the block.
#[inline]
fn without_non_finite(text: &str) -> Cow<'_, str> {
    if !text.contains("NaN") && !text.contains("Infinity") {
        return Cow::Borrowed(text);
    }
    let mut is_in_string = false;
    let hide = |part: &str| {
        let hidden = match is_in_string {
            true => part.to_owned(),
            false => part.replace("NaN", "0e0").replace("Infinity", "0.0000e0"),
        };
        let backslashes = part.bytes().rev().skip(1).take_while(|&byte| byte == b'\\').count();
        is_in_string ^= backslashes % 2 == 0;
        hidden
    };
    text.split_inclusive('"').map(hide).collect::<String>().into()
}

fn syntax_error(block: &Block, value: Span, error: &serde_json::Error) -> combwise_core::Error {
    let line = block.line_at(value.start as usize) + error.line().saturating_sub(1) as u64;
    let message = error.to_string();
    let problem = message.rsplit_once(" at line ").map_or(&message[..], |(problem, _)| problem);
    let column = error.column();
    combwise_core::Error::new(format_args!(
        "line {line}, column {column}: not valid JSON: {problem}"
    ))
}

struct Members<'a> {
    origin: Origin,
    members: &'a mut IndexMap<String, Member>,
    owner: u32,
}

impl<'de> Visitor<'de> for Members<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let mut expected = 0;
        while let Some(place) = object.next_key_seed(Key { members: self.members, expected })? {
            let value = self.origin.span(object.next_value()?);
            let member = &mut self.members[place];
            if member.owners.last() == Some(&self.owner) {
                member.repeats = true;
                member.values.pop();
            } else {
                member.owners.push(self.owner);
            }
            member.values.push(value);
            expected = place + 1;
        }
        Ok(())
    }
}

/// Gives a key's place among the members. Most objects have their keys in the same order, so the
/// expected place is tried before any hashing.
struct Key<'a> {
    members: &'a mut IndexMap<String, Member>,
    expected: usize,
}

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = usize;

    fn deserialize<D: serde::Deserializer<'de>>(self, parser: D) -> Result<usize, D::Error> {
        parser.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    #[inline]
    fn visit_str<E>(self, key: &str) -> Result<usize, E> {
        if self.members.get_index(self.expected).is_some_and(|(expected, _)| expected == key) {
            return Ok(self.expected);
        }
        let known = self.members.get_index_of(key);
        Ok(known.unwrap_or_else(|| self.members.insert_full(key.to_owned(), Member::default()).0))
    }
}

struct Elements<'a> {
    origin: Origin,
    elements: &'a mut Vec<Span>,
}

impl<'de> Visitor<'de> for Elements<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<(), A::Error> {
        while let Some(element) = array.next_element()? {
            self.elements.push(self.origin.span(element));
        }
        Ok(())
    }
}
