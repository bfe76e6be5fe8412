//! `catalog lineage`: one step upstream and one downstream.

use std::io::{self, Write};

use combwise_catalog::graph::types::{self, End};
use combwise_catalog::graph::{Expanded, Graph};
use combwise_catalog::settings::Settings;
use combwise_core::Result;
use combwise_jobs::words::counted;
use serde::Serialize;

use super::{Report, write_facts, write_grid, write_line};

const INPUTS: End = End::Children(&types::PROCESS_INPUTS);
const OUTPUTS: End = End::Children(&types::PROCESS_OUTPUTS);

#[derive(Serialize)]
pub struct Lineage {
    table: String,
    written_by: Vec<Process>,
    read_by: Vec<Process>,
}

#[derive(Serialize)]
struct Process {
    operation: String,
    inputs: Vec<String>,
    outputs: Vec<String>,
    runs: u64,
    /// Of the last run.
    user: String,
    query: String,
    columns: Vec<Derivation>,
}

#[derive(Serialize)]
struct Derivation {
    column: String,
    inputs: Vec<String>,
    expression: String,
}

struct Walk<'a> {
    graph: &'a dyn Graph,
    settings: &'a Settings,
}

pub fn of(graph: &dyn Graph, settings: &Settings, table: &Expanded) -> Result<Lineage> {
    let walk = Walk { graph, settings };
    Ok(Lineage {
        table: settings.namespace.local(&table.entity.name).to_owned(),
        written_by: walk.processes(table, OUTPUTS.opposite())?,
        read_by: walk.processes(table, INPUTS.opposite())?,
    })
}

impl Walk<'_> {
    fn processes(&self, table: &Expanded, end: End) -> Result<Vec<Process>> {
        let mut found = Vec::new();
        for id in table.linked(end) {
            found.extend(self.graph.expand_by_id(id)?);
        }
        found.sort_by(|left, right| left.entity.name.cmp(&right.entity.name));
        found.iter().map(|process| self.process(process)).collect()
    }

    fn process(&self, process: &Expanded) -> Result<Process> {
        let parts = |kind| process.parts.iter().filter(move |part| part.kind == kind);
        let last = parts(types::EXECUTION).max_by_key(|run| run.number("endTime"));
        let last = last.unwrap_or(&process.entity);
        let names = Vec::from_iter(parts(types::COLUMN_LINEAGE).map(|part| part.name.clone()));
        let mut columns = Vec::new();
        for step in self.graph.expand(types::COLUMN_LINEAGE, &names)?.iter().flatten() {
            let inputs = self.names(step, INPUTS)?;
            columns.extend(self.names(step, OUTPUTS)?.into_iter().map(|column| Derivation {
                column,
                inputs: inputs.clone(),
                expression: step.entity.text("expression").to_owned(),
            }));
        }
        columns.sort_by(|left, right| left.column.cmp(&right.column));
        Ok(Process {
            operation: process.entity.text("operationType").to_owned(),
            inputs: self.names(process, INPUTS)?,
            outputs: self.names(process, OUTPUTS)?,
            runs: parts(types::EXECUTION).count() as u64,
            user: last.text("userName").to_owned(),
            query: last.text("queryText").to_owned(),
            columns,
        })
    }

    fn names(&self, entity: &Expanded, end: End) -> Result<Vec<String>> {
        let linked = self.graph.get(entity.linked(end))?.into_iter().flatten();
        let mut names =
            Vec::from_iter(linked.map(|e| self.settings.namespace.local(&e.name).to_owned()));
        names.sort_unstable();
        Ok(names)
    }
}

impl Report for Lineage {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let [writers, readers] =
            [&self.written_by, &self.read_by].map(|all| counted(all.len() as u64, "statement"));
        write_line(out, &format!("{} is written by {writers} and feeds {readers}", self.table))?;
        for (role, processes) in [("written by", &self.written_by), ("feeds", &self.read_by)] {
            for process in processes {
                let facts = [
                    (role, format!("{}, {}", process.operation, counted(process.runs, "run"))),
                    ("from", process.inputs.join(", ")),
                    ("into", process.outputs.join(", ")),
                    ("last user", process.user.clone()),
                    ("last query", Vec::from_iter(process.query.split_whitespace()).join(" ")),
                ];
                writeln!(out)?;
                write_facts(out, &facts)?;
                let columns = process.columns.iter();
                let rows =
                    columns.map(|c| [c.column.clone(), c.inputs.join(", "), c.expression.clone()]);
                write_grid(out, ["column", "from", "expression"], rows)?;
            }
        }
        Ok(())
    }
}
