//! Writes changes to the log on a thread of its own, while Hive's thread waits for it. So changes
//! that come together share one wait for the disk, and a disk that is full or stuck holds up no
//! statement: the changes then stay in memory.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use combwise_core::{Result, lock};

use super::signal::{Signal, wait_while};
use crate::Catalog;
use crate::change::Change;
use crate::clock::{self, Micros};
use crate::settings::Settings;
use crate::store::{MemoryLock, PulseFile, Record};

/// How long Hive's thread waits for the disk. After that, none waits until it has answered.
const DISK_WAIT: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(500);
/// Changes past this, in memory, are given up.
const MEMORY_BYTES: usize = 32 << 20;

pub(super) struct Recorder {
    state: Mutex<State>,
    /// Wakes the writer.
    queued: Condvar,
    /// Wakes Hive's threads.
    flushed: Condvar,
    limit: AtomicU64,
    /// Raised after each write.
    pub written: Signal,
    /// Raised when a change to the metastore has been given up.
    pub needs_repair: Signal,
}

#[derive(Default)]
struct State {
    queue: Vec<Record>,
    /// Of the queue and of what the writer holds.
    bytes: usize,
    accepted: u64,
    written: u64,
    last_time: Micros,
    /// Statements with lineage that are in the queue, and that have been given up.
    queued_lineage: u64,
    lost_lineage: u64,
    trouble: Option<String>,
    closed: bool,
}

/// The writer's thread.
struct Writer<'a> {
    recorder: &'a Recorder,
    path: PathBuf,
    catalog: Option<(Catalog, MemoryLock)>,
    batch: Vec<Record>,
    /// The statements with lineage in the batch, and how many of them the pulse counts as lost.
    lineage: u64,
    counted: u64,
    /// Given up, and not in the pulse yet.
    lost: u64,
    /// What the pulse says of the recorder, once it has been written.
    told: Option<Option<String>>,
}

impl Recorder {
    pub fn start(path: PathBuf) -> Arc<Self> {
        let recorder = Arc::new(Self {
            state: Mutex::default(),
            queued: Condvar::new(),
            flushed: Condvar::new(),
            limit: AtomicU64::new(Settings::default().log_limit),
            written: Signal::default(),
            needs_repair: Signal::default(),
        });
        let shared = Arc::clone(&recorder);
        let write = move || {
            let (recorder, batch) = (shared.as_ref(), Vec::new());
            Writer {
                recorder,
                path,
                catalog: None,
                batch,
                lineage: 0,
                counted: 0,
                lost: 0,
                told: None,
            }
            .run();
        };
        if let Err(error) = std::thread::Builder::new().name("combwise-log".into()).spawn(write) {
            log::error!("no change will be recorded: {error}");
            lock(&recorder.state).trouble = Some(error.to_string());
        }
        recorder
    }

    pub fn record<'a>(&self, changes: impl Iterator<Item = &'a Change> + Clone) -> Result<()> {
        let mut records =
            changes.clone().map(|it| Record::new(it, 0)).collect::<Result<Vec<_>>>()?;
        let bytes: usize = records.iter().map(Record::bytes).sum();
        let has_lineage = changes.clone().any(Change::has_lineage);
        let mut state = lock(&self.state);
        if state.bytes > 0 && state.bytes + bytes > MEMORY_BYTES {
            state.lost_lineage += u64::from(has_lineage);
            if changes.clone().any(|change| change.class().is_from_metastore()) {
                self.needs_repair.raise();
            }
            return Ok(());
        }
        for record in &mut records {
            state.last_time = clock::after(state.last_time);
            record.at = state.last_time;
        }
        state.bytes += bytes;
        state.accepted += records.len() as u64;
        state.queued_lineage += u64::from(has_lineage);
        state.queue.append(&mut records);
        let ticket = state.accepted;
        self.queued.notify_one();

        let is_pending = |state: &mut State| state.written < ticket && state.trouble.is_none();
        let mut state = wait_while(&self.flushed, state, DISK_WAIT, is_pending);
        if is_pending(&mut state) {
            state.trouble = Some("the disk is slow; changes wait in memory".to_owned());
            self.flushed.notify_all();
        }
        Ok(())
    }

    pub fn missed(&self, lineage: bool) {
        if lineage {
            lock(&self.state).lost_lineage += 1;
            self.queued.notify_one();
        } else {
            self.needs_repair.raise();
        }
    }

    /// How many changes are only in memory, and why if they are held up.
    pub fn unwritten(&self) -> (u64, Option<String>) {
        let state = lock(&self.state);
        (state.accepted - state.written, state.trouble.clone())
    }

    pub fn set_limit(&self, bytes: u64) {
        self.limit.store(bytes, Ordering::Relaxed);
    }

    pub fn close(&self) {
        lock(&self.state).closed = true;
        self.queued.notify_one();
    }
}

impl Writer<'_> {
    fn run(mut self) {
        let recorder = self.recorder;
        loop {
            let trouble = self.write().err().map(|error| error.to_string());
            let mut state = lock(&recorder.state);
            if trouble.is_none() {
                state.written += self.batch.len() as u64;
                state.bytes -= self.batch.drain(..).map(|record| record.bytes()).sum::<usize>();
                self.lineage = 0;
            }
            state.trouble.clone_from(&trouble);
            let has_more = state.written < state.accepted;
            drop(state);
            recorder.flushed.notify_all();
            if let Some((_, memory)) = &self.catalog {
                // A failure only delays repairs until the next write.
                _ = memory.set(has_more);
            }
            recorder.written.raise();
            let is_failing = trouble.is_some();
            self.tell(trouble);

            let mut state = lock(&recorder.state);
            loop {
                let is_idle = |state: &State| state.queue.is_empty() && state.lost_lineage == 0;
                let rests = |state: &mut State| !state.closed && (is_failing || is_idle(state));
                state = wait_while(&recorder.queued, state, RETRY, rests);
                if state.closed {
                    return;
                }
                if is_failing || !is_idle(&state) {
                    break;
                }
            }
            self.batch.append(&mut state.queue);
            self.lineage += std::mem::take(&mut state.queued_lineage);
            self.lost += std::mem::take(&mut state.lost_lineage);
        }
    }

    fn write(&mut self) -> Result<()> {
        let (catalog, memory) = match &mut self.catalog {
            Some(opened) => opened,
            unopened => {
                let catalog = Catalog::open(&self.path)?;
                catalog.make_durable()?;
                let memory = catalog.memory_lock()?;
                unopened.insert((catalog, memory))
            }
        };
        memory.set(!self.batch.is_empty())?;
        catalog.append(&self.batch, self.recorder.limit.load(Ordering::Relaxed))
    }

    /// Lineage that is only in memory counts as lost, so that the count is right after a kill.
    fn tell(&mut self, trouble: Option<String>) {
        let is_news = self.told.as_ref() != Some(&trouble);
        if !is_news && self.lost == 0 && self.counted == self.lineage {
            return;
        }
        match (&trouble, &self.told) {
            (Some(reason), _) if is_news => log::error!("changes wait in memory: {reason}"),
            (None, Some(Some(_))) => log::info!("changes are being recorded again"),
            _ => {}
        }
        let updated = PulseFile::beside(&self.path).update(|pulse| {
            pulse.lost_lineage =
                (pulse.lost_lineage + self.lost + self.lineage).saturating_sub(self.counted);
            pulse.recorder_trouble.clone_from(&trouble);
        });
        if updated.is_ok() {
            (self.lost, self.counted) = (0, self.lineage);
        }
        self.told = Some(trouble);
    }
}
