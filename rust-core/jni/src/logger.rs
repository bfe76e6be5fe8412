//! Holds the `log` crate's records until a Java thread takes them to Hive's log.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use log::{Level, LevelFilter, Log, Metadata, Record};

/// If Hive's log stalls, the oldest records give way: nobody waits for it.
const CAPACITY: usize = 1000;

static QUEUE: Queue = Queue { records: Mutex::new(VecDeque::new()), filled: Condvar::new() };

struct Queue {
    records: Mutex<VecDeque<String>>,
    filled: Condvar,
}

pub fn install(debug: bool) {
    if log::set_logger(&QUEUE).is_ok() {
        log::set_max_level(if debug { LevelFilter::Debug } else { LevelFilter::Info });
    }
}

/// The first letter of the next record's level, then its text.
pub fn next(wait: Duration) -> Option<String> {
    let records = combwise_core::lock(&QUEUE.records);
    let waited = QUEUE.filled.wait_timeout_while(records, wait, |records| records.is_empty());
    waited.unwrap_or_else(PoisonError::into_inner).0.pop_front()
}

impl Log for Queue {
    /// The details that libraries log can hold headers and cookies.
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= Level::Warn || metadata.target().starts_with("combwise")
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            let text = format!("{:.1}{}", record.level().as_str(), record.args());
            let mut records = combwise_core::lock(&self.records);
            if records.len() == CAPACITY {
                records.pop_front();
            }
            records.push_back(text);
            self.filled.notify_one();
        }
    }

    fn flush(&self) {}
}
