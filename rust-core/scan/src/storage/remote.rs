//! What HDFS and S3 have in common, and the threads that talk to them.

use std::ops::Range;
use std::sync::{OnceLock, mpsc};

use bytes::Bytes;
use combwise_core::{Context, Error, Result};
use futures::future::BoxFuture;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::runtime::{Builder, Runtime};

use super::location::Address;
use super::{Entry, Location};

/// They only move bytes and check sums.
const MAX_THREADS: usize = 8;
/// They mostly wait for answers.
const WAITING_THREADS: usize = 32;

pub(super) type Reply<'a, T> = BoxFuture<'a, Result<T>>;

/// A name service or a bucket. Callers put the address before an error.
pub(super) trait Server: Send + Sync {
    fn find<'a>(&'a self, address: &'a Address) -> Reply<'a, Option<Entry>>;

    /// In any order. `None` if the directory does not exist.
    fn list<'a>(&'a self, directory: &'a Address) -> Reply<'a, Option<Vec<Entry>>>;

    /// The files at every depth, if that costs less than listing each directory.
    fn list_flat<'a>(&'a self, _directory: &'a Address) -> Reply<'a, Option<Vec<Entry>>> {
        Box::pin(async { Ok(None) })
    }

    /// Sends no request.
    fn object(&self, address: &Address, size: u64) -> Result<Box<dyn Object>>;
}

/// A file on a server.
pub(super) trait Object: Send + Sync {
    /// Hands over the bytes of `range` as they arrive, retrying what may pass.
    fn fetch<'a>(
        &'a self,
        range: Range<u64>,
        receive: &'a mut (dyn FnMut(Bytes) + Send),
    ) -> Reply<'a, ()>;
}

pub(super) fn changed() -> Error {
    Error::new("the file was changed or replaced while the table was being read")
}

/// Started by the first remote address, so that local work has no such threads.
pub(super) fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: OnceLock<Result<Runtime>> = OnceLock::new();
    let start = || {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Builder::new_multi_thread()
            .worker_threads(cores.min(MAX_THREADS))
            .thread_name("combwise-io")
            .enable_all()
            .build()
            .context(|| "starting the threads for remote files")
    };
    RUNTIME.get_or_init(start).as_ref().map_err(Error::clone)
}

/// Runs `work` on the runtime's threads, where a client's panic ends only that task.
pub(super) fn wait<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    runtime()?.spawn(async move { _ = sender.send(work.await) });
    receiver.recv().map_err(|_| abandoned())?
}

/// Runs parallel `work` on the metadata of files at `place`. If that is remote, it gets more
/// threads than there are cores, so that many requests are under way at once.
pub(crate) fn overlapped<T: Send>(place: Option<&Location>, work: impl FnOnce() -> T + Send) -> T {
    static POOL: OnceLock<Option<ThreadPool>> = OnceLock::new();
    let start = || {
        let builder = ThreadPoolBuilder::new().num_threads(WAITING_THREADS);
        builder.thread_name(|_| "combwise-open".to_owned()).build().ok()
    };
    match matches!(place, Some(Location::Remote(_))).then(|| POOL.get_or_init(start)) {
        Some(Some(pool)) => pool.install(work),
        _ => work(),
    }
}

pub(super) fn abandoned() -> Error {
    Error::new("the storage client gave up on an answer that it did not expect")
}
