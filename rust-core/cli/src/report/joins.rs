//! The reports of `combwise joins` and `combwise unions`.

use std::io::{self, Write};

use base64::Engine;
use combwise_jobs::words::{counted, percent};
use combwise_jobs::{Join, Side, Union};
use maud::{Markup, html};

use super::graph::Graph;
use super::html::page;
use super::printable;
use super::text::plain_table;

/// Reports for people show every foreign key, and this many of the other joins.
const OTHER_JOINS: usize = 15;
const HEADINGS: [&str; 8] =
    ["score", "left", "right", "kind", "left in right", "right in left", "jaccard", "names"];

/// With `all`, no join is left out.
pub struct JoinReport<'a> {
    pub joins: &'a [Join],
    pub all: bool,
    pub errors: &'a [String],
}

impl JoinReport<'_> {
    fn shown(&self) -> &[Join] {
        let keys = self.joins.iter().filter(|join| join.foreign_key).count();
        if self.all { self.joins } else { &self.joins[..self.joins.len().min(keys + OTHER_JOINS)] }
    }

    fn headline(&self) -> String {
        let keys = self.joins.iter().filter(|join| join.foreign_key).count();
        let others = counted(
            (self.joins.len() - keys) as u64,
            if self.all { "other pair" } else { "other join" },
        );
        let rest = if self.shown().len() < self.joins.len() {
            format!("; the best {OTHER_JOINS} are shown, and JSON has all")
        } else {
            String::new()
        };
        format!("{} and {others}{rest}", counted(keys as u64, "foreign key"))
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}", self.headline())?;
        if let Some(best) = self.joins.first() {
            let mut table = plain_table(HEADINGS);
            table
                .add_rows(self.shown().iter().map(|join| cells(join).map(|cell| printable(&cell))));
            writeln!(out, "\n{}\n\n The best: {}", table.trim_fmt(), printable(&best.sql))?;
        }
        Ok(())
    }

    pub fn html(&self) -> String {
        // As an image, the picture can run no script, whatever the names in it.
        let picture =
            Graph::of(self.joins).svg().map(|svg| base64::prelude::BASE64_STANDARD.encode(svg));
        let body = html! {
            p.faint { (self.headline()) ". Every figure is exact unless it is marked ~." }
            @if let Some(picture) = picture {
                div.panel.picture { img alt="The tables, with an arrow from each child to its parent" src=(format!("data:image/svg+xml;base64,{picture}")); }
            }
            div.panel { table.grid.joins {
                tr { @for heading in HEADINGS { th { (heading) } } }
                @for join in self.shown() {
                    tr { @for cell in cells(join) { td { (printable(&cell)) } } }
                    tr.detail { td {} td colspan="7" { code { (join.sql) } " " span.faint { (evidence(join)) } } }
                }
            } }
        };
        page("Joins", self.errors, &body)
    }
}

fn cells(join: &Join) -> [String; HEADINGS.len()] {
    let side = |side: &Side| match side.columns() {
        [only] => format!("{}.{only}", side.table),
        several => format!("{}.({})", side.table, several.join(", ")),
    };
    let (overlap, bounds) = (&join.overlap, join.overlap.bounds.as_ref());
    let figure = |share: f64, bounds: Option<combwise_core::Interval>| {
        format!(
            "{}{}",
            if bounds.is_some_and(|bounds| bounds.low < bounds.high) { "~" } else { "" },
            percent(share)
        )
    };
    [
        format!("{:.2}", join.score),
        side(&join.left),
        side(&join.right),
        format!("{}{}", join.cardinality, if join.foreign_key { " key" } else { "" }),
        figure(overlap.left_in_right, bounds.map(|bounds| bounds.left_in_right)),
        figure(overlap.right_in_left, bounds.map(|bounds| bounds.right_in_left)),
        figure(overlap.jaccard, bounds.map(|bounds| bounds.jaccard)),
        format!("{:.2}", join.names),
    ]
}

fn evidence(join: &Join) -> String {
    let side = |side: &Side| {
        format!("{} unique, {} null", percent(side.uniqueness), percent(side.null_share))
    };
    format!("Left: {}. Right: {}.", side(&join.left), side(&join.right))
}

fn union_headline(union: &Union) -> String {
    printable(&format!(
        "{} + {}: {:.2}, {} matched",
        union.left,
        union.right,
        union.score,
        counted(union.columns.len() as u64, "column")
    ))
}

/// Each result column as its left name, its right name and its score.
fn union_rows(union: &Union) -> impl Iterator<Item = [String; 3]> {
    let matched = union
        .columns
        .iter()
        .map(|pair| [printable(&pair.left), printable(&pair.right), format!("{:.2}", pair.score)]);
    let left_only =
        union.left_only.iter().map(|name| [printable(name), String::new(), String::new()]);
    matched
        .chain(left_only)
        .chain(union.right_only.iter().map(|name| [String::new(), printable(name), String::new()]))
}

const NO_UNIONS: &str = "No two tables are alike enough to be stacked.";

pub fn write_unions(unions: &[Union], out: &mut dyn Write) -> io::Result<()> {
    if unions.is_empty() {
        writeln!(out, "{NO_UNIONS}")?;
    }
    for union in unions {
        let mut table = plain_table([&printable(&union.left), &printable(&union.right), "score"]);
        table.add_rows(union_rows(union));
        writeln!(
            out,
            "{}\n\n{}\n\n {}\n",
            union_headline(union),
            table.trim_fmt(),
            printable(&union.sql)
        )?;
    }
    Ok(())
}

pub fn unions_html(unions: &[Union], errors: &[String]) -> String {
    let body: Markup = html! {
        @if unions.is_empty() { p { (NO_UNIONS) } }
        @for union in unions { article.panel {
            h3 { (union_headline(union)) }
            table.grid {
                tr { th { (union.left) } th { (union.right) } th { "score" } }
                @for row in union_rows(union) { tr { @for cell in row { td { (cell) } } } }
            }
            code { (union.sql) }
        } }
    };
    page("Tables that can be stacked", errors, &body)
}
