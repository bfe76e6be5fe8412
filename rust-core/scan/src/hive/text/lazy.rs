//! `LazySimpleSerDe`: no quotes, and one separator for each level of nesting.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Int8Array};
use arrow_buffer::OffsetBuffer;
use combwise_core::{Cells, Context, Field, HiveType, Result, bail, field_names};

use super::timestamps::Timestamps;
use super::{SerDe, base64};
use crate::hive::values::{self, Cell, nulls_of};
use crate::hive::{Descriptor, literals};

pub(super) struct LazySimple {
    separators: Vec<u8>,
    escape: Option<u8>,
    null: Vec<u8>,
    last_column_takes_rest: bool,
    has_short_booleans: bool,
    has_base64: bool,
    is_hive_3: bool,
    timestamps: Timestamps,
}

impl LazySimple {
    pub fn new(descriptor: &Descriptor) -> Result<Self> {
        let byte = |keys: &[&str], default: u8| {
            let value = keys.iter().find_map(|key| descriptor.property(key)).unwrap_or_default();
            let code = value.parse::<i8>().ok().map(|code| code as u8);
            code.or(value.encode_utf16().next().map(|unit| unit as u8)).unwrap_or(default)
        };
        let mut separators = vec![
            byte(&["field.delim", "serialization.format"], 1),
            // Hive 2 stored the second spelling.
            byte(&["collection.delim", "colelction.delim"], 2),
            byte(&["mapkey.delim"], 3),
        ];
        separators.extend((4..=8).chain([11]).chain(14..=26).chain(28..=31).chain(128..=255));
        Ok(Self {
            separators,
            escape: descriptor.property("escape.delim").map(|_| byte(&["escape.delim"], b'\\')),
            null: descriptor.property("serialization.null.format").unwrap_or("\\N").into(),
            last_column_takes_rest: descriptor.is_set("serialization.last.column.takes.rest"),
            has_short_booleans: descriptor.is_set("hive.lazysimple.extended_boolean_literal"),
            has_base64: (descriptor.property("hive.serialization.decode.binary.as.base64"))
                .is_none_or(|value| value.eq_ignore_ascii_case("true")),
            is_hive_3: descriptor.is_hive_3,
            timestamps: Timestamps::new(descriptor)?,
        })
    }

    fn separator(&self, level: usize) -> Result<u8> {
        match self.separators.get(level) {
            Some(&separator) => Ok(separator),
            None => bail!("its type nests more deeply than text allows"),
        }
    }

    /// What comes before the first separator that is not escaped, and what comes after, if any.
    #[inline]
    fn cut<'a>(&self, text: &'a [u8], separator: u8) -> (&'a [u8], Option<&'a [u8]>) {
        let mut is_escaped = false;
        let end = match self.escape {
            None => text.iter().position(|&byte| byte == separator),
            Some(escape) => text.iter().position(|&byte| {
                let is_plain = !std::mem::take(&mut is_escaped);
                is_escaped = is_plain && byte == escape;
                is_plain && byte == separator
            }),
        };
        end.map_or((text, None), |end| (&text[..end], Some(&text[end + 1..])))
    }

    #[inline]
    fn unless_null<'a>(&self, text: Cell<'a>) -> Cell<'a> {
        text.filter(|text| text.len() != self.null.len() || *text != self.null)
    }

    /// The cells of each of the first `count` fields. Those that a row lacks are null.
    fn fields<'a>(
        &self,
        rows: &[Cell<'a>],
        separator: u8,
        count: usize,
        last_takes_rest: bool,
    ) -> Vec<Vec<Cell<'a>>> {
        let mut fields: Vec<_> = (0..count).map(|_| Vec::with_capacity(rows.len())).collect();
        for &(mut rest) in rows {
            for (at, cells) in fields.iter_mut().enumerate() {
                let mut field = rest;
                if let Some(text) = rest.filter(|_| !last_takes_rest || at + 1 < count) {
                    let (head, tail) = self.cut(text, separator);
                    (field, rest) = (Some(head), tail);
                }
                cells.push(self.unless_null(field));
            }
        }
        fields
    }

    /// The items of all cells, and how many each has.
    fn items<'a>(&self, cells: &[Cell<'a>], separator: u8) -> (Vec<Cell<'a>>, Vec<usize>) {
        let mut items = Vec::new();
        let count = |cell: &Cell<'a>| {
            let (before, mut rest) = (items.len(), cell.filter(|text| !text.is_empty()));
            while let Some((item, tail)) = rest.map(|text| self.cut(text, separator)) {
                items.push(Some(item));
                rest = tail;
            }
            items.len() - before
        };
        let counts = cells.iter().map(count).collect();
        (items, counts)
    }

    fn array(&self, cells: &[Cell], of: &HiveType, level: usize) -> Result<ArrayRef> {
        match of {
            HiveType::Array(element) => {
                let (mut items, counts) = self.items(cells, self.separator(level)?);
                items.iter_mut().for_each(|item| *item = self.unless_null(*item));
                let items = self.array(&items, element, level + 1)?;
                values::list(OffsetBuffer::from_lengths(counts), items, nulls_of(cells))
            }
            HiveType::Map(key, value) => self.map(cells, key, value, level),
            HiveType::Struct(fields) => {
                let separator = self.separator(level)?;
                let parts = self.fields(cells, separator, fields.len(), false);
                let arrays = parts.iter().zip(fields);
                let arrays = arrays.map(|(cells, f)| self.array(cells, &f.hive_type, level + 1));
                let arrays = arrays.collect::<Result<Vec<_>>>()?;
                let named = field_names(fields).into_iter().zip(arrays);
                values::structure(named, cells.len(), nulls_of(cells))
            }
            HiveType::Union(variants) => self.union(cells, variants, level),
            scalar => self.scalars(cells, scalar),
        }
    }

    /// An entry is dropped if its key is null, or that of an earlier one.
    fn map(
        &self,
        cells: &[Cell],
        key: &HiveType,
        value: &HiveType,
        level: usize,
    ) -> Result<ArrayRef> {
        let (entries, mut counts) = self.items(cells, self.separator(level)?);
        let parts = self.fields(&entries, self.separator(level + 1)?, 2, true);
        let all_keys = self.array(&parts[0], key, level + 2)?;
        let (spelled, mut buffer) = (Cells::new(&all_keys, key)?, String::new());
        let (mut kept, mut start) = (Vec::new(), 0);
        for count in &mut counts {
            let (mut seen, range) = (HashSet::new(), start..start + *count);
            start = range.end;
            kept.extend(range.filter(|&at| {
                spelled.text(at, &mut buffer).is_some_and(|key| seen.insert(key.into_owned()))
            }));
            *count = seen.len();
        }
        let part = |cells: &[Cell], of| {
            self.array(&kept.iter().map(|&at| cells[at]).collect::<Vec<_>>(), of, level + 2)
        };
        let entries = values::entries(part(&parts[0], key)?, part(&parts[1], value)?)?;
        values::list(OffsetBuffer::from_lengths(counts), entries, nulls_of(cells))
    }

    fn union(&self, cells: &[Cell], variants: &[HiveType], level: usize) -> Result<ArrayRef> {
        let parts = self.fields(cells, self.separator(level)?, 2, true);
        let tag = |cell: &Cell| {
            let tag = i8::try_from(literals::integer((*cell)?)?).ok()?;
            usize::try_from(tag).is_ok_and(|at| at < variants.len()).then_some(tag)
        };
        let tags: Vec<_> = parts[0].iter().map(tag).collect();
        let mut arrays = vec![Arc::new(Int8Array::from(tags.clone())) as ArrayRef];
        for (at, variant) in variants.iter().enumerate() {
            let own = parts[1]
                .iter()
                .zip(&tags)
                .map(|(cell, &tag)| cell.filter(|_| tag == Some(at as i8)));
            arrays.push(self.array(&own.collect::<Vec<_>>(), variant, level + 1)?);
        }
        values::structure(arrays.into_iter().map(|array| ("", array)), cells.len(), nulls_of(&tags))
    }

    fn scalars(&self, cells: &[Cell], of: &HiveType) -> Result<ArrayRef> {
        let cells_as = |change: &dyn Fn(&[u8]) -> Option<Vec<u8>>| {
            let changed = |text| change(text).map_or(Cow::Borrowed(text), Cow::Owned);
            values::strings(cells.iter().map(|cell| cell.map(changed)), of)
        };
        Ok(match (of, self.escape) {
            (HiveType::Binary, _) if self.has_base64 => cells_as(&base64),
            (_, Some(escape)) if of.is_text() => cells_as(&|text| unescaped(text, escape)),
            (HiveType::Decimal { .. }, _) if self.is_hive_3 => {
                let unpadded =
                    cells.iter().map(|cell| cell.filter(|text| text.trim_ascii() == *text));
                values::parse(&unpadded.collect::<Vec<_>>(), of)?
            }
            (HiveType::Timestamp, _) => self.timestamps.parse(cells),
            (HiveType::Boolean, _) if self.has_short_booleans => {
                let parse = |cell: &Cell| match (*cell)? {
                    b"1" | b"t" | b"T" => Some(true),
                    b"0" | b"f" | b"F" => Some(false),
                    text => literals::boolean(text),
                };
                Arc::new(cells.iter().map(parse).collect::<BooleanArray>())
            }
            _ => values::parse(cells, of)?,
        })
    }
}

/// `None` if there is no escape in it.
fn unescaped(text: &[u8], escape: u8) -> Option<Vec<u8>> {
    memchr::memchr(escape, text)?;
    let (mut plain, mut bytes) = (Vec::with_capacity(text.len()), text.iter().copied());
    while let Some(byte) = bytes.next() {
        plain.push(match (byte == escape).then(|| bytes.next()).flatten() {
            Some(b'n') => b'\n',
            Some(b'r') => b'\r',
            escaped => escaped.unwrap_or(byte),
        });
    }
    Some(plain)
}

impl SerDe for LazySimple {
    fn parse(&self, lines: &[&[u8]], columns: &[Field], wanted: &[usize]) -> Result<Vec<ArrayRef>> {
        let count = wanted.iter().max().map_or(0, |last| last + 1);
        let rows: Vec<Cell> = lines.iter().copied().map(Some).collect();
        let takes_rest = self.last_column_takes_rest && count == columns.len();
        let fields = self.fields(&rows, self.separators[0], count, takes_rest);
        let array = |&at: &usize| {
            let Field { name, hive_type } = &columns[at];
            self.array(&fields[at], hive_type, 1).context(|| format!("column {name}"))
        };
        wanted.iter().map(array).collect()
    }
}
