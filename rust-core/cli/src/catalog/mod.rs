//! The commands on the log and its graph: `atlas`, `catalog` and `doctor`.

pub mod arguments;
mod backlog;
mod compare;
mod doctor;
mod lineage;
mod show;

use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use combwise_catalog::graph::{Expanded, Graph, types};
use combwise_catalog::hive::TableRef;
use combwise_catalog::reader_process::{hive_conf_directory, path_in};
use combwise_catalog::settings::{self, Settings};
use combwise_catalog::{Catalog, Publisher, atlas};
use combwise_core::{Context, Error, Result, bail};
use serde::Serialize;

use crate::arguments::choose_format;
use crate::commands::write_json;
use crate::output::Output;
use crate::report::{plain_table, printable};
use crate::{Ending, tell};
use arguments::{AtlasCommand, CatalogCommand, Format, Shared};
pub use doctor::doctor;

/// A command's result. It serialises as the JSON form.
trait Report: Serialize {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()>;

    /// Whether the exit status is 1.
    fn has_finding(&self) -> bool {
        false
    }
}

pub fn atlas(command: &AtlasCommand) -> Result<Ending> {
    match command {
        AtlasCommand::Sync(sync) => sync.comparison.shared.deliver(|| compare::sync(sync)),
        AtlasCommand::Diff(diff) => diff.shared.deliver(|| compare::diff(diff)),
        AtlasCommand::Status(shared) => shared.deliver(|| backlog::status(shared)),
        AtlasCommand::Publish(publish) => publish.shared.deliver(|| backlog::publish(publish)),
    }
}

pub fn look(command: &CatalogCommand) -> Result<Ending> {
    let (CatalogCommand::Show(lookup) | CatalogCommand::Lineage(lookup)) = command;
    let shared = &lookup.shared;
    let settings = shared.settings()?;
    let graph = shared.graph(&settings)?;
    let table = || find_table(&*graph, &settings, &lookup.name);
    match command {
        CatalogCommand::Show(_) => shared.deliver(|| show::table(&*graph, &settings, &table()?)),
        CatalogCommand::Lineage(_) => shared.deliver(|| lineage::of(&*graph, &settings, &table()?)),
    }
}

fn find_table(graph: &dyn Graph, settings: &Settings, typed: &str) -> Result<Expanded> {
    let local = settings.namespace.local(typed);
    let (database, name) = local.split_once('.').unwrap_or(("default", local));
    let table = TableRef { database: database.into(), name: name.into(), ..TableRef::default() };
    let name = settings.namespace.table(&table);
    let found = graph.expand(types::TABLE, std::slice::from_ref(&name))?.pop().flatten();
    found.ok_or_else(|| Error::new(format_args!("{} has no table {name}", graph_name(settings))))
}

fn graph_name(settings: &Settings) -> &'static str {
    if settings.atlas.is_some() { "Atlas" } else { "the embedded catalogue" }
}

impl Shared {
    fn deliver<R: Report>(&self, work: impl FnOnce() -> Result<R>) -> Result<Ending> {
        let format = choose_format(self.output.as_deref(), self.format, Format::Table)?;
        if let Some(file) = &self.properties {
            file.metadata().context(|| file.display())?;
        }
        let inputs = [self.catalog_file().ok(), self.properties_file()];
        let output = Output::open(self.output.as_deref(), inputs.iter().flatten())?;
        let report = work()?;
        output.write(|out| match format {
            Format::Table => Ok(report.write_text(out)?),
            Format::Json => write_json(out, &report),
        })?;
        Ok(if report.has_finding() { Ending::Finding } else { Ending::Done })
    }

    fn properties_file(&self) -> Option<PathBuf> {
        let directories = [hive_conf_directory(), path_in("ATLAS_CONF")].into_iter().flatten();
        let mut files = directories.map(|directory| directory.join(settings::FILE_NAME));
        // One that we may not see is an error, and no reason to go on without Atlas.
        self.properties.clone().or_else(|| files.find(|file| file.try_exists().unwrap_or(true)))
    }

    fn settings(&self) -> Result<Settings> {
        let file = self.properties_file();
        let settings = Settings::load(file.as_deref(), &[])?;
        if settings.atlas.is_none() {
            tell(&format!("note: {}", without_atlas(file.as_deref())));
        }
        Ok(settings)
    }

    fn catalog_file(&self) -> Result<PathBuf> {
        let named = self.catalog.clone().or_else(|| path_in("COMBWISE_CATALOG"));
        let in_home = || Some(std::env::home_dir()?.join(".combwise/catalog.db"));
        named
            .or_else(in_home)
            .ok_or_else(|| Error::new("you have no home directory; give --catalog"))
    }

    fn graph(&self, settings: &Settings) -> Result<Box<dyn Graph>> {
        Ok(match &settings.atlas {
            Some(servers) => atlas::connect(servers)?,
            None => Box::new(self.existing_catalog()?),
        })
    }

    fn existing_catalog(&self) -> Result<Catalog> {
        open_existing(&self.catalog_file()?)
    }
}

fn publisher<'a>(catalog: &'a Catalog, settings: &'a Settings) -> Result<Publisher<'a>> {
    if settings.atlas.is_none() && catalog.feeds_atlas()? {
        bail!(
            "{} is published to Atlas; give its settings with --properties",
            catalog.path().display()
        );
    }
    Publisher::new(catalog, settings, &host_name())
}

fn without_atlas(properties: Option<&Path>) -> String {
    let cause = match properties {
        Some(file) => format!("{} has no atlas.rest.address", file.display()),
        None => format!("no {} was found", settings::FILE_NAME),
    };
    format!("{cause}, so the embedded catalogue stands in for Atlas")
}

fn open_existing(file: &Path) -> Result<Catalog> {
    if let Ok(false) = file.try_exists() {
        bail!("there is no catalogue {}; give the hook's file with --catalog", file.display());
    }
    check_owner(file)?;
    Catalog::open_existing(file)
}

/// The files that root would create beside the catalogue would lock the hook out.
fn check_owner(file: &Path) -> Result<()> {
    let owner = |path: &Path| path.metadata().map(|metadata| metadata.uid());
    match (owner(file), owner(Path::new("/proc/self"))) {
        (Ok(theirs), Ok(ours)) if theirs != ours => {
            bail!("{} is another user's; run this with sudo -u '#{theirs}'", file.display())
        }
        _ => Ok(()),
    }
}

/// A variant's name, as in JSON.
fn label(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}

fn write_line(out: &mut dyn Write, text: &str) -> io::Result<()> {
    writeln!(out, "{}", printable(text))
}

/// Writes nothing without rows.
fn write_grid<const N: usize>(
    out: &mut dyn Write,
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> io::Result<()> {
    let mut grid = plain_table(headings);
    grid.add_rows(rows.into_iter().map(|row| row.map(|cell| printable(&cell))));
    if grid.is_empty() { Ok(()) } else { writeln!(out, "\n{}", grid.trim_fmt()) }
}

/// One line for each fact that has a value.
fn write_facts(out: &mut dyn Write, facts: &[(&str, String)]) -> io::Result<()> {
    let width = facts.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let mut known = facts.iter().filter(|(_, value)| !value.is_empty());
    known.try_for_each(|(name, value)| write_line(out, &format!("{name:width$}  {value}")))
}

/// It only labels this log's counts of reads.
fn host_name() -> String {
    let name = std::fs::read_to_string("/proc/sys/kernel/hostname");
    name.map_or("localhost".to_owned(), |name| name.trim().to_owned())
}
