//! Locks that the processes of one log share. Each is a file, so it ends with its process.

use std::fs::{File, TryLockError};
use std::thread::sleep;
use std::time::{Duration, Instant};

use combwise_core::{Context, Result, bail};

use super::{Catalog, beside, private};

/// How long a repair waits for the hooks to write what they have in memory.
const MEMORY_WAIT: Duration = Duration::from_secs(2);
const MEMORY_POLL: Duration = Duration::from_millis(2);

/// By this, a hook tells other processes that it has changes which the log lacks.
pub(crate) struct MemoryLock(File);

impl MemoryLock {
    pub fn set(&self, has_changes: bool) -> Result<()> {
        let set = if has_changes { self.0.lock_shared() } else { self.0.unlock() };
        set.context(|| "locking the log")
    }
}

impl Catalog {
    /// Waits until no other thread or process publishes this log. Dropping the file lets them.
    pub(crate) fn lock(&self) -> Result<File> {
        let file = self.lock_file("lock")?;
        self.named(file.lock().map(|()| file))
    }

    /// `None` while another hook repairs through this log.
    pub(crate) fn lock_repairs(&self) -> Result<Option<File>> {
        self.try_lock("repair")
    }

    pub(crate) fn memory_lock(&self) -> Result<MemoryLock> {
        self.lock_file("memory").map(MemoryLock)
    }

    /// Fails unless the log soon has all that its hooks have recorded.
    pub(crate) fn await_hooks(&self) -> Result<()> {
        let start = Instant::now();
        while self.try_lock("memory")?.is_none() {
            if start.elapsed() > MEMORY_WAIT {
                bail!("changes wait in the memory of a hook; `combwise atlas status` says why");
            }
            sleep(MEMORY_POLL);
        }
        Ok(())
    }

    fn try_lock(&self, suffix: &str) -> Result<Option<File>> {
        let file = self.lock_file(suffix)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            locked => self.named(locked.map(|()| Some(file))),
        }
    }

    fn lock_file(&self, suffix: &str) -> Result<File> {
        let path = beside(&self.path, suffix);
        private().create(true).open(&path).context(|| format!("cannot open {}", path.display()))
    }
}
