//! Native objects that Java knows by number, so that a stale handle is an error and not a crash.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};

use combwise_core::lock;
use jni::sys::jlong;

use crate::guard::Fallible;

pub struct Handles<T> {
    open: Mutex<BTreeMap<jlong, Arc<Mutex<T>>>>,
    last: AtomicI64,
}

impl<T> Handles<T> {
    pub const fn new() -> Self {
        Self { open: Mutex::new(BTreeMap::new()), last: AtomicI64::new(0) }
    }

    pub fn insert(&self, object: T) -> jlong {
        let handle = self.last.fetch_add(1, Ordering::Relaxed) + 1;
        lock(&self.open).insert(handle, Arc::new(object.into()));
        handle
    }

    pub fn with<R>(&self, handle: jlong, work: impl FnOnce(&mut T) -> Fallible<R>) -> Fallible<R> {
        let object = lock(&self.open).get(&handle).cloned().ok_or("the scan is closed")?;
        work(&mut lock(&object))
    }

    /// Closing twice is harmless.
    pub fn close(&self, handle: jlong) {
        let object = lock(&self.open).remove(&handle);
        drop(object);
    }
}
