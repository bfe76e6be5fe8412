//! One range of a remote file on its way here.

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use bytes::Bytes;
use combwise_core::{Error, Result};
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;

use super::remote::{Object, abandoned, runtime};

/// In the whole process. A request holds a socket, and on HDFS a thread of the DataNode.
static REQUESTS: Semaphore = Semaphore::const_new(64);

/// Its first bytes can be read before the last have come. Dropping it cancels the request.
pub(super) struct Transfer {
    start: u64,
    /// What has come, each part with the offset of its end.
    parts: Vec<(u64, Bytes)>,
    arrivals: Receiver<Result<Bytes>>,
    failure: Option<Error>,
    task: JoinHandle<()>,
}

impl Transfer {
    pub fn start(object: &Arc<dyn Object>, range: Range<u64>) -> Result<Self> {
        let ((sender, arrivals), object, start) = (mpsc::channel(), object.clone(), range.start);
        let task = runtime()?.spawn(async move {
            let _permit = REQUESTS.acquire().await;
            let fetched = object.fetch(range, &mut |bytes| _ = sender.send(Ok(bytes))).await;
            _ = sender.send(fetched.and(Err(Error::new("the server sent too few bytes"))));
        });
        Ok(Self { start, parts: Vec::new(), arrivals, failure: None, task })
    }

    /// Waits for `range`, which must lie in the transfer's, and appends it to `buffer`.
    pub fn copy(&mut self, range: Range<u64>, buffer: &mut Vec<u8>) -> Result<()> {
        let mut arrived = self.parts.last().map_or(self.start, |&(end, _)| end);
        while arrived < range.end {
            let bytes = (self.arrivals.recv().unwrap_or_else(|_| Err(abandoned())))
                .map_err(|error| self.failure.get_or_insert(error).clone())?;
            arrived += bytes.len() as u64;
            self.parts.push((arrived, bytes));
        }
        let first = self.parts.partition_point(|&(end, _)| end <= range.start);
        for (end, bytes) in &self.parts[first..] {
            let start = end - bytes.len() as u64;
            if start >= range.end {
                break;
            }
            let (from, to) = (range.start.max(start) - start, range.end.min(*end) - start);
            buffer.extend_from_slice(&bytes[from as usize..to as usize]);
        }
        Ok(())
    }
}

impl Drop for Transfer {
    fn drop(&mut self) {
        self.task.abort();
    }
}
