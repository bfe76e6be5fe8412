//! A flag that threads can wait for.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use combwise_core::lock;

#[derive(Default)]
pub(super) struct Signal {
    raised: Mutex<bool>,
    changed: Condvar,
}

impl Signal {
    pub fn raise(&self) {
        *lock(&self.raised) = true;
        self.changed.notify_all();
    }

    pub fn is_raised(&self) -> bool {
        *lock(&self.raised)
    }

    /// Whether it is raised within this time.
    pub fn wait(&self, timeout: Duration) -> bool {
        *self.raised_within(timeout)
    }

    /// The same, and lowers it.
    pub fn take(&self, timeout: Duration) -> bool {
        std::mem::take(&mut self.raised_within(timeout))
    }

    fn raised_within(&self, timeout: Duration) -> MutexGuard<'_, bool> {
        wait_while(&self.changed, lock(&self.raised), timeout, |raised| !*raised)
    }
}

pub(super) fn wait_while<'a, T>(
    changed: &Condvar,
    guard: MutexGuard<'a, T>,
    timeout: Duration,
    condition: impl FnMut(&mut T) -> bool,
) -> MutexGuard<'a, T> {
    changed.wait_timeout_while(guard, timeout, condition).unwrap_or_else(PoisonError::into_inner).0
}
