//! Readers push their batches, and hosts pull. A thread and a short queue join the two.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use combwise_core::{Context, Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Progress;

/// Dropping it stops the reading.
pub struct Stream<T> {
    items: Receiver<T>,
    is_dropped: Arc<AtomicBool>,
    reader: Option<JoinHandle<Result<()>>>,
    ending: Result<()>,
}

pub(super) struct Outlet<T> {
    items: SyncSender<T>,
    is_dropped: Arc<AtomicBool>,
}

/// A task is a guest: it must not take the cores that the host gave to others.
pub(super) fn pool(threads: usize) -> Result<ThreadPool> {
    let builder = ThreadPoolBuilder::new().num_threads(threads.max(1));
    builder.thread_name(|_| "combwise-task".into()).build().context(|| "starting a thread")
}

impl<T: Send + 'static> Stream<T> {
    /// `read` runs in `pool`, at most `ahead` items before the consumer.
    pub(super) fn start(
        pool: ThreadPool,
        ahead: usize,
        read: impl FnOnce(&Outlet<T>) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        let ((sender, items), is_dropped) = (sync_channel(ahead), Arc::<AtomicBool>::default());
        let outlet = Outlet { items: sender, is_dropped: is_dropped.clone() };
        let thread = thread::Builder::new().name("combwise-task".into());
        let reader = thread.spawn(move || pool.install(|| read(&outlet)));
        let reader = Some(reader.context(|| "starting a thread")?);
        Ok(Self { items, is_dropped, reader, ending: Ok(()) })
    }

    /// `None` at the end. A failure is repeated, so that it cannot be taken for the end.
    pub fn take(&mut self) -> Result<Option<T>> {
        if let Ok(item) = self.items.recv() {
            return Ok(Some(item));
        }
        if let Some(reader) = self.reader.take() {
            self.ending = Err(Error::new("a bug in Combwise has ended this scan"));
            self.ending = reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        self.ending.clone().map(|()| None)
    }
}

impl<T> Drop for Stream<T> {
    fn drop(&mut self) {
        self.is_dropped.store(true, Ordering::Relaxed);
    }
}

impl<T> Outlet<T> {
    pub fn send(&self, item: T) -> Result<()> {
        self.items.send(item).map_err(|_| closed())
    }
}

impl<T: Send> Progress for Outlet<T> {
    fn check_wanted(&self) -> Result<()> {
        if self.is_dropped.load(Ordering::Relaxed) { Err(closed()) } else { Ok(()) }
    }
}

fn closed() -> Error {
    Error::new("the scan was closed")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_that_sends_nothing_still_hears_of_the_drop() {
        let (ended, has_ended) = sync_channel(1);
        let stream = Stream::<()>::start(pool(1).unwrap(), 1, move |outlet| {
            while outlet.check_wanted().is_ok() {
                thread::yield_now();
            }
            ended.send(()).map_err(Error::new)
        });
        drop(stream.unwrap());
        has_ended.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
    }
}
