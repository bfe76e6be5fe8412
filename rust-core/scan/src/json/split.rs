//! Takes JSON values apart, one level at a time. serde_json checks the syntax and finds the parts,
//! which stay text: no number passes through a double, and nesting costs no stack.

use std::fmt;

use combwise_core::Result;
use indexmap::IndexMap;
use memchr::memchr2_iter;
use serde::de::{DeserializeSeed, Deserializer as _, IgnoredAny, MapAccess, SeqAccess, Visitor};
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
            for value in Deserializer::from_slice(text).into_iter::<&RawValue>() {
                let value = value.map_err(|error| syntax_error(block, Span::new(0, 0), &error))?;
                match span_of(text, value) {
                    array if array.of(text)[0] == b'[' => {
                        push_elements(block, array, &mut records)?
                    }
                    other => records.push(other),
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
        let visitor = Members { text: &block.text, members: &mut members, owner: owner as u32 };
        parse(block, object, |parser| parser.deserialize_map(visitor))?;
    }
    Ok(members)
}

pub fn push_elements(block: &Block, array: Span, elements: &mut Vec<Span>) -> Result<()> {
    parse(block, array, |parser| parser.deserialize_seq(Elements { text: &block.text, elements }))
}

fn parse<'a>(
    block: &'a Block,
    value: Span,
    visit: impl FnOnce(&mut Deserializer<StrRead<'a>>) -> serde_json::Result<()>,
) -> Result<()> {
    let text = simdutf8::basic::from_utf8(value.of(&block.text));
    let text = text.map_err(|error| block.error_at(value.start as usize, error))?;
    let mut parser = Deserializer::from_str(text);
    visit(&mut parser).and_then(|()| parser.end()).map_err(|it| syntax_error(block, value, &it))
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

#[inline]
fn span_of(text: &[u8], value: &RawValue) -> Span {
    Span::within(text, value.get().as_bytes())
}

struct Members<'a> {
    text: &'a [u8],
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
            let value = span_of(self.text, object.next_value()?);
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
    text: &'a [u8],
    elements: &'a mut Vec<Span>,
}

impl<'de> Visitor<'de> for Elements<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<(), A::Error> {
        while let Some(element) = array.next_element()? {
            self.elements.push(span_of(self.text, element));
        }
        Ok(())
    }
}
