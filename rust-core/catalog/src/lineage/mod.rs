//! Statements as processes, with table and column lineage.

mod batch;
mod columns;
mod entities;
mod external;
mod identify;
mod paths;
mod process_name;
mod query;
mod statement;
mod tables;

use std::collections::HashMap;

pub(crate) use external::{of_external_table, with_location};
pub use query::{ColumnName, Dependency, Derivation, Input, Object, Output, Query};

use crate::follow::{Outcome, Step, Target};
use crate::graph::types::{DATABASE, DATABASE_DDLS};
use crate::graph::{Attempt, Id, Reference};
use batch::{Batch, Processes};
use columns::ColumnLineage;
use statement::Statement;
use tables::Located;

/// Publishes statements, given in the order that they ran. One outcome for each.
pub(crate) fn publish(target: &Target, steps: &[Step<Query>]) -> Attempt<Vec<Outcome>> {
    let queries = steps.iter().map(|step| identify::tables_of(target, step));
    let queries = queries.collect::<Attempt<Vec<_>>>()?;
    let steps: Vec<_> = steps.iter().zip(&queries).map(|(step, it)| step.with(&**it)).collect();
    let steps = steps.as_slice();
    let located = Located::read(target, steps.iter().map(|step| step.change))?;
    let databases = read_databases(target, steps)?;
    let mut batch = Batch::default();
    let mut statements = Vec::new();
    let outcomes = steps.iter().map(|step| {
        let waiting = match database(target, step.change) {
            Some(name) => add_database_ddl(&mut batch, step, &name, databases.get(&name)),
            None => prepare(target, &located, step).map(|statement| statements.push(statement)),
        };
        waiting.map_or_else(Outcome::Waiting, |()| Outcome::Done)
    });
    let outcomes = outcomes.collect();

    let processes = Processes::read(target.graph, &statements)?;
    for statement in &statements {
        statement.add_to(&mut batch, &processes);
    }
    batch.write(target)?;
    Ok(outcomes)
}

/// The error says what it waits for.
fn prepare<'a>(
    target: &Target<'a>,
    located: &'a Located,
    step: &Step<'a, Query>,
) -> Result<Statement<'a>, String> {
    let query = step.change;
    let tables = located.of(target, query).map_err(|table| absent("table", &table))?;
    let columns = ColumnLineage::new(query, &tables);
    match &columns.missing {
        Some(name) if !step.overdue => {
            Err(absent("column", &format!("{}.{}", name.table, name.column)))
        }
        _ => Ok(Statement { settings: target.settings, query, tables, columns }),
    }
}

/// The name of the database that a statement creates or alters, unless that is ignored.
fn database(target: &Target, query: &Query) -> Option<String> {
    let Object::Database(database) = &query.targets().next()?.object else { return None };
    Some(target.settings.namespace.database(database)).filter(|name| !target.settings.ignores(name))
}

fn read_databases(target: &Target, steps: &[Step<Query>]) -> Attempt<HashMap<String, Id>> {
    let mut names: Vec<_> = steps.iter().filter_map(|step| database(target, step.change)).collect();
    names.sort();
    names.dedup();
    let found = target.graph.find(DATABASE, &names)?.into_iter().flatten();
    Ok(found.map(|database| (database.name, database.id)).collect())
}

fn add_database_ddl(
    batch: &mut Batch,
    step: &Step<Query>,
    name: &str,
    id: Option<&Id>,
) -> Result<(), String> {
    match id {
        Some(id) => {
            let database = Reference::Id(DATABASE, id.clone());
            batch.add_history([entities::ddl(step.change, &DATABASE_DDLS, name, database)]);
            Ok(())
        }
        // It has been dropped since, and its history with it.
        None if step.overdue => Ok(()),
        None => Err(absent("database", name)),
    }
}

fn absent(kind: &str, name: &str) -> String {
    format!("the {kind} {name} has not arrived from the metastore")
}
