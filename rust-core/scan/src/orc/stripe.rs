//! Where a stripe keeps each column's streams.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, Weak};

use combwise_core::{Context, Result, bail};
use orc_rust::proto::column_encoding::Kind as Encoding;
use orc_rust::proto::stream::Kind as StreamKind;
use orc_rust::proto::{ColumnEncoding, StripeFooter, StripeInformation};
use prost::Message;

use super::stream::Stream;
use super::tail::Tail;
use crate::OpenFile;
use crate::lock;

const MAX_ROWS: u64 = u32::MAX as u64;
/// A stripe footer's limit, for each type of the file and a hundred more.
const MAX_FOOTER_BYTES_PER_TYPE: usize = 1024;
/// What the layouts of all open files may hold together.
const CACHE_BYTES: usize = 64 << 20;

pub struct Stripe {
    pub rows: usize,
    pub start: u64,
    footer: Range<u64>,
    /// Kept because a stripe is often read once for each of its columns.
    layout: Arc<LayoutSlot>,
}

type LayoutSlot = Mutex<Option<Arc<Layout>>>;

impl Stripe {
    /// The stripe must end by the offset `limit`.
    pub fn new(information: &StripeInformation, limit: u64) -> Result<Self> {
        let (start, rows) = (information.offset(), information.number_of_rows());
        let footer_start = start
            .saturating_add(information.index_length())
            .saturating_add(information.data_length());
        let end = footer_start.saturating_add(information.footer_length());
        if end > limit {
            bail!("truncated or damaged: it ends at byte {end}, and the file's data at {limit}");
        }
        if rows > MAX_ROWS {
            bail!("{rows} rows are more than the limit of {MAX_ROWS}");
        }
        Ok(Self { rows: rows as usize, start, footer: footer_start..end, layout: Arc::default() })
    }

    pub fn layout(&self, file: &OpenFile, tail: &Tail) -> Result<Arc<Layout>> {
        let mut slot = lock(&self.layout);
        if let Some(layout) = &*slot {
            return Ok(layout.clone());
        }
        let layout = Arc::new(self.read_layout(file, tail).context(|| "its footer")?);
        *slot = Some(layout.clone());
        drop(slot);
        lock(&CACHE).admit(&self.layout, layout.bytes());
        Ok(layout)
    }

    fn read_layout(&self, file: &OpenFile, tail: &Tail) -> Result<Layout> {
        let limit = (tail.schema.type_count + 100) * MAX_FOOTER_BYTES_PER_TYPE;
        let bytes = Stream::new(file, self.footer.clone(), tail.compression).read_to_end(limit)?;
        let footer = StripeFooter::decode(&bytes[..]).context(|| "damaged")?;
        let (mut streams, mut indexes) = (Vec::new(), Vec::new());
        let mut offset = self.start;
        for stream in &footer.streams {
            let start = offset;
            offset = offset.saturating_add(stream.length());
            if let Some(kind) = stream.kind {
                let list =
                    if kind < StreamKind::RowIndex as i32 { &mut streams } else { &mut indexes };
                list.push(((stream.column(), kind), start..offset));
            }
        }
        if offset > self.footer.start {
            bail!("damaged: the streams are longer than the stripe");
        }
        streams.sort_unstable_by_key(|&(name, _)| name);
        indexes.sort_unstable_by_key(|&(name, _)| name);
        let writer_zone = footer.writer_timezone.unwrap_or_default();
        Ok(Layout { streams, indexes, encodings: footer.columns, writer_zone })
    }
}

/// A stream's type id and kind, by which lists of them are sorted, and its bytes.
type Placed = ((u32, i32), Range<u64>);

/// Writers may leave out a stream that has no bytes, so a missing one is empty.
fn find(streams: &[Placed], id: u32, kind: StreamKind) -> Range<u64> {
    let found = streams.binary_search_by_key(&(id, kind as i32), |&(name, _)| name);
    found.map_or(0..0, |position| streams[position].1.clone())
}

/// A parsed stripe footer.
pub struct Layout {
    streams: Vec<Placed>,
    /// Row indexes and Bloom filters.
    indexes: Vec<Placed>,
    encodings: Vec<ColumnEncoding>,
    /// Empty in the files of Hive 1.1 and earlier.
    pub writer_zone: String,
}

impl Layout {
    pub fn stream(&self, id: u32, kind: StreamKind) -> Range<u64> {
        find(&self.streams, id, kind)
    }

    pub fn index(&self, id: u32, kind: StreamKind) -> Range<u64> {
        find(&self.indexes, id, kind)
    }

    /// The streams of the types with these ids.
    pub fn streams(&self, ids: Range<u32>) -> &[Placed] {
        let position = |id| self.streams.partition_point(|&((other, _), _)| other < id);
        &self.streams[position(ids.start)..position(ids.end)]
    }

    /// A type's encoding, and the size of its dictionary.
    pub fn encoding(&self, id: u32) -> Result<(Encoding, usize)> {
        let Some(stored) = self.encodings.get(id as usize) else {
            bail!("damaged: the stripe's footer gives no encoding for it");
        };
        let kind = Encoding::try_from(stored.kind.unwrap_or_default()).context(|| "encoding")?;
        Ok((kind, stored.dictionary_size() as usize))
    }

    fn bytes(&self) -> usize {
        size_of::<Self>()
            + size_of_val(&self.streams[..])
            + size_of_val(&self.indexes[..])
            + size_of_val(&self.encodings[..])
    }
}

/// The slots that were filled, oldest first, with their sizes. Their files own them.
struct Cache {
    slots: VecDeque<(Weak<LayoutSlot>, usize)>,
    bytes: usize,
}

static CACHE: Mutex<Cache> = Mutex::new(Cache { slots: VecDeque::new(), bytes: 0 });

impl Cache {
    fn admit(&mut self, slot: &Arc<LayoutSlot>, bytes: usize) {
        while let Some((oldest, size)) = self.slots.pop_front_if(|(oldest, _)| {
            self.bytes + bytes > CACHE_BYTES || oldest.strong_count() == 0
        }) {
            self.bytes -= size;
            if let Some(oldest) = oldest.upgrade() {
                *lock(&oldest) = None;
            }
        }
        self.slots.push_back((Arc::downgrade(slot), bytes));
        self.bytes += bytes;
    }
}
