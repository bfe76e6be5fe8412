//! A remote file, with the two ends that every reader looks at first.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, Weak};

use combwise_core::Result;

use super::prefetch::Prefetch;
use super::remote::Object;
use super::transfer::Transfer;
use crate::lock;

/// Enough for the footer of most files, and for the lines that tell how a text file is laid out.
pub(super) const END_BYTES: u64 = 64 << 10;
/// Of all files together.
const MAX_KEPT_ENDS: usize = 2048;

type Slot = Mutex<Option<Transfer>>;

/// The slots that were filled, oldest first. Their files own them.
static KEPT: Mutex<VecDeque<Weak<Slot>>> = Mutex::new(VecDeque::new());

pub(super) struct RemoteFile {
    object: Arc<dyn Object>,
    /// The tail, then the head.
    ends: [(Range<u64>, Arc<Slot>); 2],
}

impl RemoteFile {
    pub fn new(object: Arc<dyn Object>, size: u64) -> Self {
        let ends = [size.saturating_sub(END_BYTES)..size, 0..size.min(END_BYTES)];
        Self { object, ends: ends.map(|range| (range, Arc::default())) }
    }

    fn end_with(&self, range: &Range<u64>) -> Option<&(Range<u64>, Arc<Slot>)> {
        self.ends.iter().find(|(end, _)| end.start <= range.start && range.end <= end.end)
    }

    fn with_end(
        &self,
        (range, slot): &(Range<u64>, Arc<Slot>),
        work: impl FnOnce(&mut Transfer) -> Result<()>,
    ) -> Result<()> {
        let mut held = lock(slot);
        let is_new = held.is_none();
        let mut transfer = match held.take() {
            Some(transfer) => transfer,
            None => Transfer::start(&self.object, range.clone())?,
        };
        // A transfer that failed is not kept, so that the next reader tries again.
        work(&mut transfer)?;
        *held = Some(transfer);
        drop(held);
        if is_new {
            let mut kept = lock(&KEPT);
            kept.push_back(Arc::downgrade(slot));
            let oldest = if kept.len() > MAX_KEPT_ENDS { kept.pop_front() } else { None };
            drop(kept);
            if let Some(oldest) = oldest.and_then(|oldest| oldest.upgrade()) {
                *lock(&oldest) = None;
            }
        }
        Ok(())
    }
}

/// One reader's use of a file.
pub(super) struct RemoteReader {
    file: Arc<RemoteFile>,
    prefetch: Mutex<Prefetch>,
}

impl RemoteReader {
    pub fn new(file: Arc<RemoteFile>) -> Self {
        Self { prefetch: Prefetch::new(file.object.clone()).into(), file }
    }

    pub fn announce(&self, ranges: impl Iterator<Item = Range<u64>>) -> Result<()> {
        let (tail, _) = &self.file.ends[0];
        lock(&self.prefetch).announce(ranges.filter(|range| range.start < tail.start).collect())
    }

    pub fn read(&self, range: Range<u64>, buffer: &mut Vec<u8>) -> Result<()> {
        buffer.clear();
        buffer.reserve((range.end - range.start) as usize);
        let rest = lock(&self.prefetch).copy(range, buffer)?;
        match self.file.end_with(&rest) {
            _ if rest.is_empty() => Ok(()),
            Some(end) => self.file.with_end(end, |transfer| transfer.copy(rest, buffer)),
            None => Transfer::start(&self.file.object, rest.clone())?.copy(rest, buffer),
        }
    }
}
