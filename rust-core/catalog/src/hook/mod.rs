//! What runs inside Hive: recording on Hive's threads, publishing and repair on ours.

mod recorder;
mod repair;
mod signal;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use combwise_core::{Context, Result};
use serde::Deserialize;

pub use crate::Status;
use crate::change::Change;
use crate::metastore::Reader;
use crate::settings::Settings;
use crate::{Catalog, Publisher};
use recorder::Recorder;
use signal::Signal;

/// Changes that come this close together share requests.
const GATHER: Duration = Duration::from_millis(200);
/// A steady flow of changes is published this often. Fewer requests leave more time to Hive.
const LONGEST_GATHER: Duration = Duration::from_secs(1);
/// How often the log is checked for changes that are due again, or that another process wrote.
const POLL: Duration = Duration::from_secs(1);
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// Trouble has lasted when the pauses have grown to this.
const LASTING: Duration = Duration::from_secs(3);
const LAST_CHANCE: Duration = Duration::from_secs(5);
const TIDY_INTERVAL: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The catalogue file: `combwise.catalog` in Hive's configuration, else
    /// `.combwise/catalog.db` in the user's home.
    pub catalog: PathBuf,
    /// `atlas-application.properties`, if `-Datlas.conf` or the class path has one.
    pub properties: Option<PathBuf>,
    /// Settings that count where that file has none, such as Hive's own keytab.
    pub defaults: Vec<(String, String)>,
    pub host: String,
}

pub struct Hook {
    options: Options,
    recorder: Arc<Recorder>,
    stopping: Signal,
    stopped: Signal,
}

impl Hook {
    /// Never fails: what is wrong goes to the `log` crate, and is tried again later.
    pub fn new(options: Options) -> Self {
        let recorder = Recorder::start(options.catalog.clone());
        Self { options, recorder, stopping: Signal::default(), stopped: Signal::default() }
    }

    /// Takes a [`Change`] as JSON. It is on disk when this returns, or else will be written or
    /// repaired later. An error means that the JSON is no change.
    pub fn record(&self, json: &[u8]) -> Result<()> {
        let mut change: Change = serde_json::from_slice(json).context(|| "reading an event")?;
        change.redact();
        let reads = match &change {
            Change::Query { query } => query.reads(),
            _ => Vec::new(),
        };
        let reads: Vec<_> =
            reads.into_iter().map(|table| Change::Read { table: table.clone() }).collect();
        self.recorder.record([&change].into_iter().chain(&reads))
    }

    /// For an event that Java could not convert: counts it if it is lineage, else asks for repair.
    pub fn missed(&self, lineage: bool) {
        self.recorder.missed(lineage);
    }

    /// The publisher's thread. It returns after [`Hook::stop`].
    pub fn publish(&self) {
        self.keep_trying("publishing", |publisher, trouble| {
            let mut tidied: Option<Instant> = None;
            loop {
                let is_last = self.stopping.is_raised();
                let pause = match publisher.pass() {
                    Ok(progress) => match progress.failure {
                        Some(reason) if progress.published == 0 => Some(trouble.note(&reason)),
                        Some(_) => Some(Duration::ZERO),
                        None => {
                            trouble.clear_if(progress.tried);
                            None
                        }
                    },
                    Err(error) => Some(trouble.note(&error.to_string())),
                };
                if is_last {
                    return Ok(());
                }
                if tidied.is_none_or(|tidied| tidied.elapsed() > TIDY_INTERVAL) && pause.is_none() {
                    publisher.catalog.forget_old_entities()?;
                    tidied = Some(Instant::now());
                }
                match pause {
                    Some(pause) => _ = self.stopping.wait(pause),
                    None => self.gather(),
                }
            }
        });
        self.stopped.raise();
    }

    /// Waits for a change, and then for a lull.
    fn gather(&self) {
        let mut is_flowing = self.recorder.written.take(POLL);
        let start = Instant::now();
        while is_flowing && start.elapsed() < LONGEST_GATHER && !self.stopping.wait(GATHER) {
            is_flowing = self.recorder.written.take(Duration::ZERO);
        }
    }

    /// The repair thread, in a metastore only. It returns after [`Hook::stop`].
    pub fn repair(&self, reader: &mut dyn Reader) {
        self.keep_trying("repair", |publisher, trouble| {
            let mut repair = repair::Repair::new(publisher, &self.recorder);
            let mut pause = Duration::ZERO;
            while !self.stopping.wait(pause) {
                pause = match repair.step(reader) {
                    Ok(worked) => {
                        trouble.clear_if(worked);
                        if worked { GATHER } else { POLL }
                    }
                    Err(error) => trouble.note(&error.to_string()),
                };
                // A metastore that is still starting is no cause for alarm.
                let lasting = trouble.reason.as_ref().filter(|_| pause >= LASTING);
                let lasting = lasting.map(|reason| format!("repair is held up: {reason}"));
                _ = publisher.catalog.pulse().update(|pulse| pulse.repair_trouble = lasting);
            }
            Ok(())
        });
    }

    /// For a process that is about to exit: publishes what it can within a few seconds.
    pub fn stop(&self) {
        self.stopping.raise();
        self.recorder.written.raise();
        self.stopped.wait(LAST_CHANCE);
    }

    pub fn status(&self) -> Result<Status> {
        let (unwritten, trouble) = self.recorder.unwritten();
        let status = match Catalog::open_existing(&self.options.catalog).and_then(|it| it.status())
        {
            Err(_) if trouble.is_some() => Status::default(),
            status => status?,
        };
        Ok(Status {
            backlog: status.backlog + unwritten,
            trouble: trouble.or(status.trouble),
            ..status
        })
    }

    /// Runs `work` until it returns without an error. The settings are read again for each try, so
    /// a mistake in them can be mended without restarting Hive.
    fn keep_trying(
        &self,
        job: &'static str,
        mut work: impl FnMut(&Publisher, &mut Trouble) -> Result<()>,
    ) {
        let Options { catalog, properties, defaults, host } = &self.options;
        let mut trouble = Trouble { job, reason: None, pause: FIRST_PAUSE };
        let mut attempt = |trouble: &mut Trouble| {
            let catalog = Catalog::open(catalog)?;
            let tell = |error: &combwise_core::Error| {
                _ = catalog
                    .pulse()
                    .update(|pulse| pulse.publisher_trouble = Some(error.to_string()));
            };
            let settings = Settings::load(properties.as_deref(), defaults).inspect_err(tell)?;
            self.recorder.set_limit(settings.log_limit);
            work(&Publisher::new(&catalog, &settings, host).inspect_err(tell)?, trouble)
        };
        loop {
            let outcome =
                std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| attempt(&mut trouble)));
            let pause = match outcome {
                Ok(Ok(())) => return,
                Ok(Err(error)) => trouble.note(&error.to_string()),
                Err(_) => trouble.note("a fault in Combwise itself; see standard error"),
            };
            if self.stopping.wait(pause) {
                return;
            }
        }
    }
}

impl Drop for Hook {
    fn drop(&mut self) {
        self.recorder.close();
    }
}

/// Logs each kind of failure once, and its end, and makes the pauses between tries longer.
struct Trouble {
    job: &'static str,
    reason: Option<String>,
    pause: Duration,
}

impl Trouble {
    /// Returns how long to pause.
    fn note(&mut self, reason: &str) -> Duration {
        if self.reason.as_deref() != Some(reason) {
            log::warn!("{} is held up, and will be tried again: {reason}", self.job);
            self.reason = Some(reason.to_owned());
        }
        let pause = self.pause;
        self.pause = (pause * 2).min(LONGEST_PAUSE);
        pause
    }

    fn clear_if(&mut self, succeeded: bool) {
        if succeeded && self.reason.take().is_some() {
            log::info!("{} works again", self.job);
            self.pause = FIRST_PAUSE;
        }
    }
}
