//! Gathers the entities of many statements, and writes those that the graph lacks.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::query::Action;
use super::statement::Statement;
use crate::follow::Target;
use crate::graph::types::{self, End};
use crate::graph::{Attempt, Entity, Expanded, Graph, Id, Reference, Stored};

/// Atlas takes a name to look up in the address, which is limited. Longer ones are just written.
const MAX_LOOKUP_BYTES: usize = 3000;

/// The stored processes that a batch may update.
pub(super) struct Processes {
    by_name: HashMap<String, Stored>,
    of_views: HashMap<Id, Stored>,
}

#[derive(Default)]
pub(super) struct Batch {
    /// Each comes after its parent.
    paths: Vec<Entity>,
    processes: BTreeMap<String, Entity>,
    columns: BTreeMap<String, Column>,
    /// Each view's process, by name: its id if it is stored, and all its column lineage.
    definitions: BTreeMap<String, (Option<Id>, Vec<String>)>,
    /// Executions, their writes, and DDL statements.
    history: Vec<Entity>,
}

struct Column {
    entity: Entity,
    /// From a statement that a later one has overtaken: written only where nothing else is.
    is_older: bool,
    /// Its process is new, so there is nothing to compare it with.
    is_new: bool,
}

impl Processes {
    pub fn read(graph: &dyn Graph, statements: &[Statement]) -> Attempt<Self> {
        let names = to_look_up(statements.iter().filter_map(Statement::process_name));
        let ids: HashSet<_> = statements.iter().flat_map(Statement::view_processes).collect();
        let by_name = graph.find(types::PROCESS, &names)?.into_iter().flatten();
        let of_views = graph.get(&Vec::from_iter(ids.into_iter().cloned()))?.into_iter().flatten();
        let defines_view = |process: &Stored| {
            !process.deleted
                && ["CREATEVIEW", "ALTERVIEW_AS"].contains(&process.text("operationType"))
        };
        Ok(Self {
            by_name: by_name.map(|process| (process.name.clone(), process)).collect(),
            of_views: of_views.filter(defines_view).map(|p| (p.id.clone(), p)).collect(),
        })
    }

    pub fn find(&self, name: &str, of_view: &[Id]) -> Option<&Stored> {
        self.by_name.get(name).or_else(|| of_view.iter().find_map(|id| self.of_views.get(id)))
    }
}

impl Batch {
    /// When the statement began that this batch has for a process.
    pub fn started(&self, process: &str) -> Option<i64> {
        self.processes.get(process)?.attributes.get("startTime")?.as_i64()
    }

    pub fn add_process(&mut self, paths: Vec<Entity>, process: Entity) {
        self.paths.extend(paths);
        self.processes.insert(process.name.clone(), process);
    }

    pub fn add_columns(&mut self, process: &Entity, columns: Vec<Entity>, action: Action) {
        if action == Action::DefineView {
            let names = columns.iter().map(|column| column.name.clone()).collect();
            let replaced =
                self.definitions.insert(process.name.clone(), (process.id.clone(), names));
            for name in replaced.iter().flat_map(|(_, names)| names) {
                self.columns.remove(name);
            }
        }
        for entity in columns {
            let column = Column { entity, is_older: false, is_new: process.id.is_none() };
            self.columns.insert(column.entity.name.clone(), column);
        }
    }

    pub fn add_older_columns(&mut self, columns: Vec<Entity>) {
        for entity in columns {
            let column = Column { entity, is_older: true, is_new: false };
            self.columns.entry(column.entity.name.clone()).or_insert(column);
        }
    }

    pub fn add_history(&mut self, entities: impl IntoIterator<Item = Entity>) {
        self.history.extend(entities);
    }

    pub fn write(self, target: &Target) -> Attempt<()> {
        let outdated = self.outdated_columns(target.graph)?;
        let columns = changed_columns(target.graph, self.columns)?;
        let all = self.paths.into_iter().chain(self.processes.into_values());
        target.write(all.chain(columns).chain(self.history).collect())?;
        target.delete(&outdated)
    }

    /// The column lineage of views that their new definitions no longer have.
    fn outdated_columns(&self, graph: &dyn Graph) -> Attempt<Vec<Id>> {
        let mut outdated = Vec::new();
        for (process, kept) in self.definitions.values() {
            let Some(process) = process else { continue };
            let stored = graph.related(process, End::Children(&types::PROCESS_COLUMN_LINEAGES))?;
            let kept: HashSet<_> = kept.iter().collect();
            outdated
                .extend(stored.into_iter().filter(|(_, n)| !kept.contains(n)).map(|(id, _)| id));
        }
        Ok(outdated)
    }
}

fn changed_columns(graph: &dyn Graph, mut all: BTreeMap<String, Column>) -> Attempt<Vec<Entity>> {
    let known = all.iter().filter(|(_, column)| !column.is_new);
    let names = to_look_up(known.map(|(name, _)| name.clone()));
    for (name, stored) in names.iter().zip(graph.expand(types::COLUMN_LINEAGE, &names)?) {
        if let (Some(stored), Some(column)) = (stored, all.get(name))
            && (column.is_older || is_stored(&column.entity, &stored))
        {
            all.remove(name);
        }
    }
    Ok(all.into_values().map(|column| column.entity).collect())
}

fn is_stored(entity: &Entity, stored: &Expanded) -> bool {
    let same_links = |(end, references): &(End, Vec<Reference>)| {
        let linked = stored.linked(*end);
        let is_linked =
            |far: &Reference| matches!(far, Reference::Id(_, id) if linked.contains(id));
        linked.len() == references.len() && references.iter().all(is_linked)
    };
    entity.differences(&stored.entity).is_empty() && entity.links.iter().all(same_links)
}

fn to_look_up(names: impl Iterator<Item = String>) -> Vec<String> {
    let names: HashSet<_> = names.filter(|name| name.len() <= MAX_LOOKUP_BYTES).collect();
    names.into_iter().collect()
}
