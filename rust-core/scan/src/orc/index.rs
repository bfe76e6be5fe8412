//! The row index: each row group's statistics, and where it starts in each stream.

use std::collections::HashMap;
use std::ops::Range;

use combwise_core::HiveType;
use orc_rust::proto::column_encoding::Kind as Encoding;
use orc_rust::proto::stream::Kind as StreamKind;
use prost::Message;

use super::column::Source;
use super::stream::{Position, Stream};
use super::tail::Tail;
use crate::OpenFile;

const MAX_LIST_BYTES: usize = 64 << 20;
/// Protobuf's key for a first field that is a message.
const FIRST_FIELD: u8 = 0x0a;

/// A message that is only a list of others, which are decoded when they are needed.
pub struct List(Vec<u8>);

impl List {
    /// Empty if it cannot be read. The rows can do without it.
    pub fn read(file: &OpenFile, range: Range<u64>, tail: &Tail) -> Self {
        Self(
            Stream::new(file, range, tail.compression)
                .read_to_end(MAX_LIST_BYTES)
                .unwrap_or_default(),
        )
    }

    pub fn items(&self, count: usize) -> Option<Vec<&[u8]>> {
        Self::split(&self.0, count)
    }

    /// `None` unless there are exactly `count` items.
    pub fn split(mut bytes: &[u8], count: usize) -> Option<Vec<&[u8]>> {
        let item = |_| {
            bytes = bytes.strip_prefix(&[FIRST_FIELD])?;
            let length = prost::decode_length_delimiter(&mut bytes).ok()?;
            bytes.split_off(..length)
        };
        (0..count).map(item).collect::<Option<_>>().filter(|_| bytes.is_empty())
    }
}

#[derive(Message)]
pub struct Entry {
    #[prost(uint64, repeated, tag = "1")]
    positions: Vec<u64>,
    #[prost(bytes, tag = "2")]
    pub statistics: Vec<u8>,
}

pub fn row_index(source: Source, id: u32, groups: usize) -> Option<Vec<Entry>> {
    let list = List::read(source.file, source.layout.index(id, StreamKind::RowIndex), source.tail);
    list.items(groups)?.into_iter().map(|bytes| Entry::decode(bytes).ok()).collect()
}

/// Where a row group starts in the streams that have a position, by type id and kind.
pub type Starts = HashMap<(u32, i32), Position>;

/// The row indexes of the types that are being read.
pub struct Seeker<'a> {
    source: Source<'a>,
    types: Vec<(u32, &'a HiveType, List)>,
    groups: usize,
}

impl<'a> Seeker<'a> {
    /// `columns` are positions in the file's fields.
    pub fn new(
        source: Source<'a>,
        columns: &[usize],
        groups: usize,
    ) -> combwise_core::Result<Self> {
        fn descend<'a>(hive_type: &'a HiveType, types: &mut Vec<&'a HiveType>) {
            types.push(hive_type);
            hive_type.children().into_iter().for_each(|child| descend(child, types));
        }
        let Source { file, tail, layout, .. } = source;
        let has_null_rows =
            tail.schema.root_is_struct && !layout.stream(0, StreamKind::Present).is_empty();
        let mut types = Vec::from_iter(has_null_rows.then_some((0, &HiveType::Void)));
        for &column in columns {
            let mut inner = Vec::new();
            descend(&tail.schema.fields[column].hive_type, &mut inner);
            types.extend((tail.schema.ids[column]..).zip(inner));
        }
        let range = |id| layout.index(id, StreamKind::RowIndex);
        file.prefetch(types.iter().map(|&(id, _)| range(id)))?;
        let types = types.into_iter().map(|(id, of)| (id, of, List::read(file, range(id), tail)));
        Ok(Self { source, types: types.collect(), groups })
    }

    /// `None` if the index is missing, or does not fit the streams.
    pub fn starts(&self, group: usize) -> Option<Starts> {
        let Source { tail, layout, .. } = self.source;
        let mut starts = Starts::new();
        for &(id, hive_type, ref index) in &self.types {
            let entry = Entry::decode(*index.items(self.groups)?.get(group)?).ok()?;
            let mut numbers = entry.positions.into_iter();
            let has_nulls = !layout.stream(id, StreamKind::Present).is_empty();
            let present = has_nulls.then_some((StreamKind::Present, Unit::Bits));
            for (kind, unit) in
                present.into_iter().chain(self.streams(id, hive_type)?.iter().copied())
            {
                let mut next = |is_stored: bool| if is_stored { numbers.next() } else { Some(0) };
                let position = Position {
                    offset: next(true)?,
                    bytes: next(tail.compression.codec.is_some())? as usize,
                    values: next(unit != Unit::Bytes).filter(|&values| values <= MAX_HELD_VALUES)?
                        as usize,
                    bits: next(unit == Unit::Bits).filter(|&bits| bits <= 8)? as usize,
                };
                starts.insert((id, kind as i32), position);
            }
            if numbers.next().is_some() {
                return None;
            }
        }
        Some(starts)
    }

    /// The streams that have positions after PRESENT, in the index's order.
    fn streams(&self, id: u32, hive_type: &HiveType) -> Option<&'static [(StreamKind, Unit)]> {
        use StreamKind::{Data, Length, Secondary};
        use Unit::{Bits, Bytes, Runs};
        let (tail, (encoding, _)) = (self.source.tail, self.source.layout.encoding(id).ok()?);
        Some(match hive_type {
            _ if matches!(encoding, Encoding::Dictionary | Encoding::DictionaryV2) => {
                &[(Data, Runs)]
            }
            _ if tail.schema.integer_timestamps.contains(&id) => &[(Data, Runs)],
            _ if hive_type.is_bytes() => &[(Data, Bytes), (Length, Runs)],
            HiveType::Void | HiveType::Struct(_) => &[],
            HiveType::Boolean => &[(Data, Bits)],
            HiveType::Float | HiveType::Double => &[(Data, Bytes)],
            HiveType::Decimal { precision: ..=18, .. } if tail.decimals_as_integers => {
                &[(Data, Runs)]
            }
            HiveType::Decimal { .. } => &[(Data, Bytes), (Secondary, Runs)],
            HiveType::Timestamp | HiveType::TimestampLocalZone => {
                &[(Data, Runs), (Secondary, Runs)]
            }
            HiveType::Array(_) | HiveType::Map(..) => &[(Length, Runs)],
            _ => &[(Data, Runs)],
        })
    }
}

/// No writer holds more values back than this before it encodes them.
const MAX_HELD_VALUES: u64 = 1 << 16;

/// What a stream is made of, which decides how many numbers its position has.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Bytes,
    Runs,
    Bits,
}
