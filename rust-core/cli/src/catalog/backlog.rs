//! `atlas status` and `atlas publish`.

use std::io::{self, Write};
use std::time::Duration;

use bytesize::ByteSize;

use combwise_catalog::{Catalog, Held, Status};
use combwise_core::Result;
use combwise_jobs::words::count;
use indicatif::HumanDuration;
use serde::Serialize;

use super::arguments::{Publish, Shared};
use super::{Report, label, write_facts, write_grid, write_line};
use crate::progress::Bar;
use crate::tell;

const MAX_HELD: usize = 100;

#[derive(Serialize)]
pub struct Backlog {
    /// By this command.
    #[serde(skip_serializing_if = "Option::is_none")]
    sent: Option<u64>,
    #[serde(flatten)]
    status: Status,
    held: Vec<Held>,
}

/// A mistake in the settings does not stop it: that is when the backlog grows.
pub fn status(shared: &Shared) -> Result<Backlog> {
    if let Err(error) = shared.settings() {
        tell(&format!("note: {error}"));
    }
    Backlog::of(&shared.existing_catalog()?, None)
}

pub fn publish(arguments: &Publish) -> Result<Backlog> {
    let settings = arguments.shared.settings()?;
    let catalog = arguments.shared.existing_catalog()?;
    let publisher = super::publisher(&catalog, &settings)?;
    arguments.discard.iter().try_for_each(|&sequence| catalog.discard(sequence))?;
    if arguments.replay {
        catalog.replay()?;
    }

    let sent = Bar::new(true).waiting("publishing", || publisher.drain())?;
    Backlog::of(&catalog, Some(sent))
}

impl Backlog {
    fn of(catalog: &Catalog, sent: Option<u64>) -> Result<Self> {
        Ok(Self { sent, status: catalog.status()?, held: catalog.held(MAX_HELD)? })
    }
}

impl Report for Backlog {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let status = &self.status;
        let time = |seconds| HumanDuration(Duration::from_secs(seconds)).to_string();
        let facts = [
            ("sent now", self.sent.map(count).unwrap_or_default()),
            ("backlog", count(status.backlog)),
            ("lag", time(status.lag_seconds)),
            ("waiting", count(status.waiting)),
            ("refused", count(status.refused)),
            ("published", count(status.published)),
            ("lost lineage", count(status.lost_lineage)),
            ("unverified", count(status.unverified)),
            ("log size", ByteSize(status.log_bytes).to_string()),
            ("trouble", status.trouble.clone().unwrap_or_default()),
        ];
        write_facts(out, &facts)?;
        let rows = self.held.iter().map(|held| {
            [
                held.sequence.to_string(),
                label(held.state),
                time(held.age_seconds),
                held.change.to_owned(),
                held.subjects.join(", "),
                held.reason.clone(),
            ]
        });
        write_grid(out, ["sequence", "state", "age", "change", "of", "reason"], rows)?;
        let unlisted = (status.waiting + status.refused).saturating_sub(self.held.len() as u64);
        if unlisted > 0 {
            write_line(out, &format!(" and {} more", count(unlisted)))?;
        }
        if status.refused > 0 {
            writeln!(
                out,
                "\nMend the cause and run `combwise atlas publish --replay`, or give --discard SEQUENCE."
            )?;
        }
        Ok(())
    }

    fn has_finding(&self) -> bool {
        self.status.refused > 0 || self.status.trouble.is_some()
    }
}
