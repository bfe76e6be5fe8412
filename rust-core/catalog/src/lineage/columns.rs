//! Column lineage: one entity for each column that a process writes.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::entities;
use super::query::{ColumnName, Dependency, Derivation, Query};
use super::tables::{Lookup, Tables};
use crate::graph::types::{self, End};
use crate::graph::{Entity, Reference};

#[derive(Default)]
pub(super) struct ColumnLineage<'a> {
    flows: Vec<(String, Merged<'a>, Vec<Reference>, Reference)>,
    /// A column that is not in the graph, or not yet.
    pub missing: Option<ColumnName>,
}

/// All the branches of a statement that write one column.
#[derive(Default)]
struct Merged<'a> {
    dependency: Dependency,
    expressions: BTreeSet<&'a str>,
    sources: BTreeSet<ColumnName>,
}

impl<'a> ColumnLineage<'a> {
    pub fn new(query: &'a Query, tables: &Tables) -> Self {
        let mut lineage = Self::default();
        let mut taken = HashSet::new();
        for (target, merged) in merge(&query.columns) {
            // The stock name has only the column's, so just one table of a multi-insert can use it.
            let label = match taken.insert(&target.column) {
                true => target.column.clone(),
                false => format!("{}.{}", target.table, target.column),
            };
            if let Some(output) = lineage.find(tables, target) {
                let inputs = merged.sources.iter().filter_map(|name| lineage.find(tables, name));
                let inputs: Vec<_> = inputs.collect();
                if !inputs.is_empty() {
                    lineage.flows.push((label, merged, inputs, output));
                }
            }
        }
        lineage
    }

    pub fn entities(&self, process: &Entity) -> Vec<Entity> {
        let entity = |(label, merged, inputs, output): &(_, Merged, Vec<_>, Reference)| {
            let name = format!("{}:{label}", process.name);
            let expression = Vec::from_iter(merged.expressions.iter().copied()).join("; ");
            let dependency = match merged.dependency {
                Dependency::Simple => "SIMPLE",
                Dependency::Expression => "EXPRESSION",
                Dependency::Script => "SCRIPT",
            };
            entities::flow(types::COLUMN_LINEAGE, &name, inputs.clone(), vec![output.clone()])
                // Atlas's spelling.
                .set("depenendencyType", dependency)
                .set("expression", Some(expression).filter(|text| !text.is_empty()))
                .link(End::Parent(&types::PROCESS_COLUMN_LINEAGES), [process.reference()])
        };
        self.flows.iter().map(entity).collect()
    }

    fn find(&mut self, tables: &Tables, name: &ColumnName) -> Option<Reference> {
        match tables.column(name) {
            Lookup::Found(reference) => return Some(reference),
            Lookup::Missing => self.missing = Some(name.clone()),
            Lookup::LeftOut => {}
        }
        None
    }
}

/// A column is no source of itself: an UPDATE rewrites every column, and most stay as they were.
fn merge(derivations: &[Derivation]) -> BTreeMap<&ColumnName, Merged<'_>> {
    let mut targets: BTreeMap<_, Merged> = BTreeMap::new();
    for Derivation { target, dependency, expression, sources } in derivations {
        let sources = sources.iter().flat_map(|(table, columns)| {
            columns.iter().map(|column| ColumnName { table: table.clone(), column: column.clone() })
        });
        let mut others = sources.filter(|source| source != target).peekable();
        if others.peek().is_some() {
            let merged = targets.entry(target).or_default();
            merged.dependency = merged.dependency.max(*dependency);
            merged.expressions.extend(expression.as_deref());
            merged.sources.extend(others);
        }
    }
    targets
}
