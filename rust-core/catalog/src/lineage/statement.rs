//! What one statement gives the graph, once its tables are there.

use super::batch::{Batch, Processes};
use super::columns::ColumnLineage;
use super::paths::Directory;
use super::query::{Action, Object, Output, Query};
use super::tables::{Table, Tables};
use super::{entities, process_name};
use crate::graph::types::{self, End};
use crate::graph::{Entity, Id, Reference, Stored};
use crate::hive::TableRef;
use crate::settings::Settings;

/// How far the clocks of a metastore and a HiveServer2 may differ, in milliseconds.
const CLOCK_SKEW: i64 = 60_000;

pub(super) struct Statement<'a> {
    pub settings: &'a Settings,
    pub query: &'a Query,
    pub tables: Tables<'a>,
    pub columns: ColumnLineage<'a>,
}

impl Statement<'_> {
    pub fn process_name(&self) -> Option<String> {
        let of_creation = |(name, table): (&TableRef, &Table)| {
            process_name::of_creation(&self.settings.namespace.table(name), table.created())
        };
        match self.query.action() {
            // By its present name, so that all definitions of a renamed view meet in one process.
            Action::DefineView => self.table().map(|(_, view)| {
                process_name::of_creation(&view.expanded.entity.name, view.created())
            }),
            Action::CreateTable => self.table().map(of_creation),
            _ if self.query.operation == "CREATETABLE_AS_SELECT" => self.table().map(of_creation),
            action if action.has_process() && self.targets().next().is_some() => {
                let created = |table: &TableRef| self.tables.created(table);
                Some(process_name::of_statement(self.settings, self.query, created))
            }
            _ => None,
        }
    }

    /// The processes that write its view. The one that defines it may have an older name.
    pub fn view_processes(&self) -> &[Id] {
        match self.table() {
            Some((_, view)) if self.query.action() == Action::DefineView => {
                view.expanded.linked(End::Parent(&types::PROCESS_OUTPUTS))
            }
            _ => &[],
        }
    }

    pub fn add_to(&self, batch: &mut Batch, processes: &Processes) {
        let name = self.process_name();
        let stored = name.as_ref().and_then(|name| processes.find(name, self.view_processes()));
        let started = name.as_ref().and_then(|name| batch.started(name));
        let started = started.or(stored.map(|stored| stored.number("startTime")));
        if self.found_its_view_there(started) {
            return;
        }
        if let Some(name) = &name {
            self.add_process(batch, name, stored, started);
        }
        // Atlas deletes a table's history with the table.
        if self.query.action().is_ddl()
            && let Some((name, table)) = self.table()
            && !table.expanded.entity.deleted
        {
            let name = self.settings.namespace.table(name);
            batch.add_history([entities::ddl(
                self.query,
                &types::TABLE_DDLS,
                &name,
                table.reference(),
            )]);
        }
    }

    /// `started` is the time of the statement that the process now describes.
    fn add_process(
        &self,
        batch: &mut Batch,
        name: &str,
        stored: Option<&Stored>,
        started: Option<i64>,
    ) {
        let action = self.query.action();
        let process = if action == Action::CreateTable {
            // Only an external table has one, from the metastore's side.
            let Some(stored) = stored else { return };
            Entity::new(types::PROCESS, name).updating(Some(stored))
        } else {
            let (process, paths) = self.process(name);
            let process = process.updating(stored);
            // A creation replaces the process that the metastore's side made for the location.
            let is_newest = started.is_none_or(|started| started <= self.query.started);
            if is_newest || action == Action::CreateAndFill {
                let is_there =
                    paths.is_empty() && stored.is_some_and(|s| self.matches(&process, s));
                if !is_there || batch.started(name).is_some() {
                    batch.add_process(paths, process.clone());
                }
                batch.add_columns(&process, self.columns.entities(&process), action);
            } else if action != Action::DefineView {
                batch.add_older_columns(self.columns.entities(&process));
            }
            process
        };
        batch.add_history(entities::execution(self.settings, self.query, &process, self.targets()));
    }

    /// The process, and the entities of its directories.
    fn process(&self, name: &str) -> (Entity, Vec<Entity>) {
        let mut paths = Vec::new();
        let mut references = |objects: &mut dyn Iterator<Item = &Object>| {
            let mut references = Vec::new();
            for object in objects {
                let reference = self.reference(object, &mut paths);
                references.extend(reference.filter(|reference| !references.contains(reference)));
            }
            references
        };
        let outputs = references(&mut self.targets().map(|output| &output.object));
        let mut inputs = references(&mut self.sources());
        // As in the stock hook, a table that is rewritten is not its own input.
        inputs.retain(|input| !outputs.contains(input));
        (entities::process(self.settings, self.query, name, inputs, outputs), paths)
    }

    fn reference(&self, object: &Object, paths: &mut Vec<Entity>) -> Option<Reference> {
        match object {
            Object::Table(table) => self.tables.get(table).map(Table::reference),
            Object::Path(path) => Directory::new(self.settings, path).map(|directory| {
                paths.extend(directory.entities);
                directory.reference
            }),
            Object::Database(_) => None,
        }
    }

    /// Whether the graph has this process already, for the same text and the same tables.
    fn matches(&self, process: &Entity, stored: &Stored) -> bool {
        let has_link = |object: &Object, relationship| {
            let table = object.table().and_then(|table| self.tables.get(table));
            table.is_none_or(|t| t.expanded.linked(End::Parent(relationship)).contains(&stored.id))
        };
        let is_target = |object: &Object| self.targets().any(|output| output.object == *object);
        self.query.action() == Action::Run
            && process.differences(stored).iter().all(|a| ["startTime", "endTime"].contains(a))
            && self.targets().all(|output| has_link(&output.object, &types::PROCESS_OUTPUTS))
            && self.sources().all(|o| is_target(o) || has_link(o, &types::PROCESS_INPUTS))
    }

    /// Whether it is a CREATE VIEW IF NOT EXISTS that did nothing.
    fn found_its_view_there(&self, defined: Option<i64>) -> bool {
        let started = self.query.started;
        self.query.is_conditional_view()
            && (defined.is_some_and(|defined| defined < started)
                || self.table().is_some_and(|(_, view)| view.created() + CLOCK_SKEW < started))
    }

    fn sources(&self) -> impl Iterator<Item = &Object> {
        self.query.inputs.iter().filter(|input| !input.indirect).map(|input| &input.object)
    }

    /// Without the ignored tables.
    fn targets(&self) -> impl Iterator<Item = &Output> {
        let is_kept = |table| self.tables.get(table).is_some();
        self.query.targets().filter(move |output| output.object.table().is_none_or(is_kept))
    }

    /// The table that it creates or alters.
    fn table(&self) -> Option<(&TableRef, &Table)> {
        let name = self.targets().find_map(|output| output.object.table())?;
        Some((name, self.tables.get(name)?))
    }
}
