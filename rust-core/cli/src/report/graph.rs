//! The foreign keys as a graph of tables: a picture, Mermaid or DOT.

use std::collections::BTreeMap;
use std::fmt::Write;

use combwise_jobs::Join;
use combwise_jobs::words::shortened;
use layout::backends::svg::SVGWriter;
use layout::core::base::Orientation;
use layout::core::color::Color;
use layout::core::geometry::Point;
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;

use super::printable;

/// Past these a picture is a tangle, and slow to lay out.
const MAX_PICTURED_EDGES: usize = 150;
const MAX_LABELLED_EDGES: usize = 20;
/// Without foreign keys, this many of the best joins are drawn.
const FALLBACK_JOINS: usize = 20;

pub struct Graph<'a> {
    tables: Vec<&'a str>,
    /// From child to parent, with the child's columns.
    edges: BTreeMap<(usize, usize), Vec<String>>,
}

impl<'a> Graph<'a> {
    pub fn of(joins: &'a [Join]) -> Self {
        let keys = joins.iter().filter(|join| join.foreign_key).count();
        let (mut graph, mut nodes) =
            (Self { tables: Vec::new(), edges: BTreeMap::new() }, BTreeMap::new());
        for join in joins.iter().filter(|join| join.foreign_key || keys == 0).take(if keys == 0 {
            FALLBACK_JOINS
        } else {
            keys
        }) {
            let ends = [&join.left.table, &join.right.table].map(|table| {
                *nodes.entry(table).or_insert_with(|| {
                    graph.tables.push(table);
                    graph.tables.len() - 1
                })
            });
            graph
                .edges
                .entry(ends.into())
                .or_default()
                .push(printable(&join.left.columns().join(" + ")));
        }
        graph
    }

    pub fn dot(&self) -> String {
        let quoted =
            |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let mut dot = "digraph joins {\n  rankdir=LR;\n  node [shape=box];\n".to_owned();
        for (at, table) in self.tables.iter().enumerate() {
            let _ = writeln!(dot, "  t{at} [label={}];", quoted(&printable(table)));
        }
        for ((child, parent), columns) in &self.edges {
            let _ =
                writeln!(dot, "  t{child} -> t{parent} [label={}];", quoted(&columns.join(", ")));
        }
        dot + "}\n"
    }

    pub fn mermaid(&self) -> String {
        // Mermaid reads markup inside its quotes, so all punctuation is written as entities.
        let escape = |c: char| {
            if c.is_alphanumeric() || " _,.+".contains(c) {
                c.to_string()
            } else {
                format!("#{};", u32::from(c))
            }
        };
        let quoted = |text: &str| format!("\"{}\"", text.chars().map(escape).collect::<String>());
        let mut mermaid = "flowchart LR\n".to_owned();
        for (at, table) in self.tables.iter().enumerate() {
            let _ = writeln!(mermaid, "  t{at}[{}]", quoted(table));
        }
        for ((child, parent), columns) in &self.edges {
            let _ = writeln!(mermaid, "  t{child} -->|{}| t{parent}", quoted(&columns.join(", ")));
        }
        mermaid
    }

    /// `None` if there is nothing to draw, or too much.
    pub fn svg(&self) -> Option<String> {
        (1..=MAX_PICTURED_EDGES).contains(&self.edges.len()).then_some(())?;
        let look = StyleAttr::new(Color::new(0x2F6F_B0FF), 1, Some(Color::new(0xEAF1_F9FF)), 6, 13);
        let mut picture = VisualGraph::new(Orientation::LeftToRight);
        let node = |table: &&str| {
            let name = printable(&shortened(table, 40));
            let size = Point::new(24.0 + 8.0 * name.chars().count() as f64, 32.0);
            picture.add_node(Element::create(
                ShapeKind::new_box(&name),
                look.clone(),
                Orientation::TopToBottom,
                size,
            ))
        };
        let nodes: Vec<_> = self.tables.iter().map(node).collect();
        for (&(child, parent), columns) in &self.edges {
            let label = if self.edges.len() <= MAX_LABELLED_EDGES {
                shortened(&columns.join(", "), 32)
            } else {
                String::new()
            };
            picture.add_edge(
                Arrow {
                    look: StyleAttr { font_size: 11, ..look.clone() },
                    ..Arrow::simple(&label)
                },
                nodes[child],
                nodes[parent],
            );
        }
        let mut svg = SVGWriter::new();
        picture.do_it(false, false, false, &mut svg);
        Some(svg.finalize())
    }
}
