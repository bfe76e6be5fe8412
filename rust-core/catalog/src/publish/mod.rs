//! Sends the log to a graph: in order for each table, and past any table that is held up.

mod pass;
mod wave;

use std::cell::Cell;
use std::thread::sleep;

use combwise_core::{Result, bail};

use crate::atlas;
use crate::clock::{Micros, is_far_ahead, now};
use crate::follow::Target;
use crate::graph::Graph;
use crate::settings::Settings;
use crate::store::{Catalog, Fact, Follower};
pub(crate) use pass::Progress;

/// More than this many broken requests are the graph's fault, and not that of a change or two.
const FAILURES_IN_A_ROW: u32 = 20;

pub struct Publisher<'a> {
    pub(crate) catalog: &'a Catalog,
    pub(crate) settings: &'a Settings,
    atlas: Option<Box<dyn Graph + Send>>,
    log: String,
    host: String,
    started: Micros,
    /// An admin has asked for the repairs, so they wait for no other host.
    hurried: Cell<bool>,
}

impl<'a> Publisher<'a> {
    /// To the Atlas of the settings, else to the embedded graph.
    pub fn new(catalog: &'a Catalog, settings: &'a Settings, host: &str) -> Result<Self> {
        let atlas = match &settings.atlas {
            Some(servers) => Some(atlas::connect(servers)?),
            None => None,
        };
        Self::to(atlas, catalog, settings, host)
    }

    /// To this graph, else to the embedded one.
    pub fn to(
        atlas: Option<Box<dyn Graph + Send>>,
        catalog: &'a Catalog,
        settings: &'a Settings,
        host: &str,
    ) -> Result<Self> {
        let log = catalog.fact(Fact::Log)?.unwrap_or_default();

        let publisher = Self {
            catalog,
            settings,
            atlas,
            log,
            host: host.to_owned(),
            started: now(),
            hurried: Cell::new(false),
        };
        catalog.add_follower(publisher.follower())?;
        Ok(publisher)
    }

    /// Publishes all that can be published now, and returns how many changes that was. Changes that
    /// wait or are refused stay in the log. It fails if the graph is away.
    pub fn drain(&self) -> Result<u64> {
        let (last, mut published, mut failures) = (self.catalog.last_sequence()?, 0, 0);
        loop {
            let progress = self.pass_up_to(last)?;
            published += progress.published;
            failures = if progress.published > 0 { 0 } else { failures };
            failures += u32::from(progress.failure.is_some());
            if let Some(reason) = progress.failure.filter(|_| failures > FAILURES_IN_A_ROW) {
                bail!("{reason}");
            }
            match progress.retry_in {
                Some(pause) => sleep(pause),
                None if progress.published == 0 => return Ok(published),
                None => {}
            }
        }
    }

    pub fn graph(&self) -> &dyn Graph {
        match &self.atlas {
            Some(atlas) => atlas.as_ref(),
            None => self.catalog,
        }
    }

    /// Tries once each change that is due.
    pub(crate) fn pass(&self) -> Result<Progress> {
        self.pass_up_to(self.catalog.last_sequence()?)
    }

    /// A pass has an end, so that a steady flow of new changes cannot starve the held ones.
    fn pass_up_to(&self, last: i64) -> Result<Progress> {
        let _alone = self.catalog.lock()?;
        let progress = pass::run(self, last);
        // These only report, so the pass's own failure is the one to return.
        if progress.as_ref().map_or(true, |progress| progress.is_unsteady) {
            _ = self.catalog.set_fact(Fact::AwayAt, now());
        }
        let trouble = match &progress {
            Err(error) => Some(Some(error.to_string())),
            Ok(progress) if progress.failure.is_some() => Some(progress.failure.clone()),
            // A pass with nothing due proves nothing.
            Ok(progress) => (progress.tried || progress.is_empty).then_some(None),
        };
        if let Some(trouble) = trouble {
            _ = self.catalog.pulse().update(|pulse| pulse.publisher_trouble = trouble);
        }
        progress
    }

    pub(crate) fn hurry_repairs(&self) {
        self.hurried.set(true);
    }

    pub(crate) fn follower(&self) -> Follower {
        if self.atlas.is_some() { Follower::Atlas } else { Follower::Embedded }
    }

    pub(crate) fn target(&self) -> Result<Target<'_>> {
        Ok(Target {
            graph: self.graph(),
            settings: self.settings,
            log: &self.log,
            host: &self.host,
            metastore: self.catalog.fact(Fact::Metastore)?,
        })
    }

    /// Since when the graph has been answering. While it is away, no other host can catch up.
    fn present_since(&self) -> Result<Micros> {
        let away_at = self.catalog.fact(Fact::AwayAt)?.filter(|away_at| *away_at <= now());
        Ok(away_at.max(Some(self.started).filter(|at| !is_far_ahead(*at))).unwrap_or(0))
    }
}
