//! Text and binary, stored directly or through a dictionary.

use std::cell::RefCell;
use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::{ArrayRef, BinaryArray, DictionaryArray, StringArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use combwise_core::{Context, HiveType, Result, bail};
use orc_rust::proto::stream::Kind as StreamKind;

use super::{Column, SLOT_BYTES, Slots, Values, any, offsets, total};
use crate::orc::runs::Runs;
use crate::orc::stream::Stream;
use crate::orc::{ARRAY_BYTES, MAX_VALUE_BYTES};

pub fn open<'a>(column: Column<'a>, hive_type: &HiveType) -> Result<Box<dyn Values + 'a>> {
    let direct = |kind| Direct {
        hive_type: hive_type.clone(),
        lengths: column.unsigned(StreamKind::Length),
        bytes: column.stream(kind),
    };
    if !column.has_dictionary() {
        return Ok(Box::new(direct(StreamKind::Data)));
    }
    let mut kept = column.source.dictionaries.map(RefCell::borrow_mut);
    let entries = match kept.as_ref().and_then(|kept| kept.get(&column.id)) {
        Some(entries) => entries.clone(),
        None => read_dictionary(direct(StreamKind::DictionaryData), column.dictionary_size)
            .context(|| "its dictionary")?,
    };
    if let Some(kept) = &mut kept {
        kept.insert(column.id, entries.clone());
    }
    Ok(Box::new(Dictionary { entries, ids: column.unsigned(StreamKind::Data) }))
}

fn read_dictionary(mut entries: Direct, size: usize) -> Result<ArrayRef> {
    if size > MAX_VALUE_BYTES / SLOT_BYTES || !entries.fits(size, MAX_VALUE_BYTES)? {
        bail!("damaged, or larger than the limit of 1 GiB");
    }
    entries.read(Slots { rows: size, nulls: None })
}

struct Dictionary<'a> {
    entries: ArrayRef,
    ids: Runs<'a, i32>,
}

impl Values for Dictionary<'_> {
    fn read(&mut self, slots: Slots) -> Result<ArrayRef> {
        let ids = self.ids.take(slots.value_count())?;
        let size = self.entries.len() as u32;
        if any(ids, |id| id as u32 >= size) {
            bail!("damaged: a value is not in the dictionary");
        }
        let keys = slots.array::<Int32Type>(ids);
        // SAFETY: every id was just found to be a position in `entries`.
        Ok(Arc::new(unsafe { DictionaryArray::new_unchecked(keys, self.entries.clone()) }))
    }
}

struct Direct<'a> {
    hive_type: HiveType,
    lengths: Runs<'a, i32>,
    bytes: Stream<'a>,
}

impl Values for Direct<'_> {
    fn read(&mut self, slots: Slots) -> Result<ArrayRef> {
        let lengths = self.lengths.take(slots.value_count())?;
        let size = total(lengths);
        let mut bytes = Vec::with_capacity(size.min(ARRAY_BYTES));
        self.bytes.read_items::<1>(size, |items| bytes.extend_from_slice(items.as_flattened()))?;
        match self.hive_type {
            HiveType::Char(limit) => shorten(&mut bytes, lengths, |text| {
                let text = truncate(text, limit);
                text.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1)
            }),
            HiveType::Varchar(limit) if any(lengths, |length| length as u32 > limit) => {
                shorten(&mut bytes, lengths, |text| truncate(text, limit).len());
            }
            _ => {}
        }
        let offsets = offsets(&slots, lengths)?;
        Ok(match self.hive_type {
            HiveType::Binary => Arc::new(BinaryArray::new(offsets, bytes.into(), slots.nulls)),
            _ => text_array(offsets, bytes, slots.nulls),
        })
    }

    fn fits(&mut self, count: usize, bytes: usize) -> Result<bool> {
        Ok(total(self.lengths.peek(count)?) <= bytes)
    }

    fn varies_in_size(&self) -> bool {
        true
    }
}

/// `Utf8` if every value is, else `Binary`. The offsets run from the start of `bytes` to its end.
fn text_array(offsets: OffsetBuffer<i32>, bytes: Vec<u8>, nulls: Option<NullBuffer>) -> ArrayRef {
    let is_utf8 = bytes.is_ascii()
        || simdutf8::basic::from_utf8(&bytes)
            .is_ok_and(|text| offsets.iter().all(|&at| text.is_char_boundary(at as usize)));
    let binary = BinaryArray::new(offsets, bytes.into(), nulls);
    if !is_utf8 {
        return Arc::new(binary);
    }
    let (offsets, bytes, nulls) = binary.into_parts();
    // SAFETY: the parts made a valid binary array, and each of its values is UTF-8.
    Arc::new(unsafe { StringArray::new_unchecked(offsets, bytes, nulls) })
}

/// Cuts each value to the length that `keep` gives it, and closes the gaps.
fn shorten(bytes: &mut Vec<u8>, lengths: &mut [i32], keep: impl Fn(&[u8]) -> usize) {
    let (mut read, mut written) = (0, 0);
    for length in lengths {
        let kept = keep(&bytes[read..read + *length as usize]);
        if written < read {
            bytes.copy_within(read..read + kept, written);
        }
        read += *length as usize;
        written += kept;
        *length = kept as i32;
    }
    bytes.truncate(written);
}

fn truncate(text: &[u8], characters: u32) -> &[u8] {
    if text.len() <= characters as usize {
        return text;
    }
    let mut starts = (0..text.len()).filter(|&at| text[at] & 0xc0 != 0x80);
    &text[..starts.nth(characters as usize).unwrap_or(text.len())]
}
