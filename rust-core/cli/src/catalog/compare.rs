//! `atlas sync` and `atlas diff`.

use std::io::{self, Write};

use combwise_catalog::Catalog;
use combwise_catalog::compare::{self, Difference, Kind, Observer, Scope, Summary};
use combwise_catalog::metastore::Metastore;
use combwise_catalog::settings::Settings;
use combwise_core::Result;
use combwise_jobs::Progress;
use combwise_jobs::words::{count, counted};
use serde::Serialize;

use super::arguments::{Comparison, Sync};
use super::{Report, check_owner, graph_name, label, write_grid, write_line};
use crate::progress::Bar;

/// A first import finds everything missing, which is no news.
const LISTED_REPAIRS: usize = 20;
const LISTED_DIFFERENCES: usize = 10_000;

#[derive(Serialize)]
pub struct Outcome {
    graph: &'static str,
    summary: Summary,
    /// The first ones.
    differences: Vec<Difference>,
    #[serde(skip)]
    repairing: bool,
}

struct Watcher {
    outcome: Outcome,
    bar: Bar,
}

pub fn diff(arguments: &Comparison) -> Result<Outcome> {
    let settings = arguments.shared.settings()?;
    let graph = arguments.shared.graph(&settings)?;
    let mut reader = arguments.hive.launch().start()?;
    Watcher::run(&settings, false, |watcher| {
        compare::diff(&*graph, &settings, Metastore(&mut reader), &arguments.scope(), watcher)
    })
}

pub fn sync(Sync { comparison, delete_unknown }: &Sync) -> Result<Outcome> {
    let settings = comparison.shared.settings()?;
    let file = comparison.shared.catalog_file()?;
    check_owner(&file)?;
    let mut reader = comparison.hive.launch().start()?;
    let catalog = Catalog::open(&file)?;
    let publisher = super::publisher(&catalog, &settings)?;
    let scope = Scope { delete_unknown: *delete_unknown, ..comparison.scope() };
    Watcher::run(&settings, true, |watcher| {
        compare::sync(&publisher, Metastore(&mut reader), &scope, watcher)
    })
}

impl Comparison {
    fn scope(&self) -> Scope {
        Scope {
            databases: self.database.clone(),
            tables: self.table.clone(),
            delete_unknown: false,
        }
    }
}

impl Watcher {
    fn run(
        settings: &Settings,
        repairing: bool,
        work: impl FnOnce(&mut Self) -> Result<Summary>,
    ) -> Result<Outcome> {
        let (graph, summary) = (graph_name(settings), Summary::default());
        let outcome = Outcome { graph, summary, differences: Vec::new(), repairing };
        let mut watcher = Self { outcome, bar: Bar::new(true) };
        watcher.bar.spin("listing the tables");
        let summary = work(&mut watcher)?;
        Ok(Outcome { summary, ..watcher.outcome })
    }
}

impl Observer for Watcher {
    fn start(&mut self, tables: u64) {
        self.bar.start("comparing", tables);
    }

    fn progress(&mut self, so_far: &Summary) {
        let (tables, partitions) =
            (counted(so_far.tables, "table"), counted(so_far.partitions, "partition"));
        self.bar.reach(so_far.tables, format!("{tables}, {partitions}"));
    }

    fn difference(&mut self, difference: Difference) {
        let is_repair = self.outcome.repairing && difference.kind != Kind::Unknown;
        if self.outcome.differences.len()
            < if is_repair { LISTED_REPAIRS } else { LISTED_DIFFERENCES }
        {
            self.outcome.differences.push(difference);
        }
    }
}

impl Report for Outcome {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let Summary { databases, tables, partitions, differences, unknown, unsettled, .. } =
            self.summary;
        writeln!(
            out,
            "Compared {}, {} and {} with {}: {}",
            counted(databases, "database"),
            counted(tables, "table"),
            counted(partitions, "partition"),
            self.graph,
            match (counted(differences, "difference"), self.repairing && differences > 0) {
                (found, true) if !self.has_finding() => format!("{found} repaired"),
                (found, _) => found,
            }
        )?;
        let rows = (self.differences.iter())
            .map(|it| [label(it.kind), label(it.object), it.name.clone(), it.detail.clone()]);
        write_grid(out, ["difference", "object", "name", "detail"], rows)?;
        let unlisted = differences.saturating_sub(self.differences.len() as u64);
        if unlisted > 0 {
            write_line(out, &format!(" and {} more", count(unlisted)))?;
        }
        if unknown > 0 {
            writeln!(
                out,
                "\nUnknown, and left alone: {}. Another cluster may share this namespace; if none \
                 does, run `combwise atlas sync --delete-unknown`.",
                count(unknown)
            )?;
        }
        if unsettled > 0 {
            let tables = counted(unsettled, "table");
            writeln!(out, "\nNot settled: {tables}. See `combwise atlas status`, and sync again.")?;
        }
        Ok(())
    }

    fn has_finding(&self) -> bool {
        let Summary { differences, unknown, unsettled, .. } = self.summary;
        if self.repairing { unknown + unsettled > 0 } else { differences > 0 }
    }
}
