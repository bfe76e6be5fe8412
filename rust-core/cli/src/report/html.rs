//! The report as one self-contained page. Maud escapes every value.

use combwise_core::{ColumnProfile, Match};
use combwise_jobs::words::{count, counted, figure, percent};
use combwise_jobs::{Severity, TableProfile};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::charts::{bars, correlation_matrix, histogram, value};
use super::{Report, distinct, headline, marked, printable, short_type, strongest};

pub fn html(report: &Report) -> String {
    let title = match &report.tables[..] {
        [only] => format!("Profile of {}", only.name),
        tables => format!("Profile of {}", counted(tables.len() as u64, "table")),
    };
    let body = html! {
        p.faint { "Every figure is exact unless it is marked ~. This page shows real values: share it as you would the data." }
        @if report.tables.len() > 1 { (contents(report)) }
        @for (at, table) in report.tables.iter().enumerate() { (table_section(table, &format!("t{at}"))) }
    };
    page(&title, &report.error_messages(), &body)
}

pub fn page(title: &str, errors: &[String], body: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:";
                title { (title) }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { (title) }
                @for message in errors { p.error { "Not read: " (message) } }
                (body)
                footer.faint { "Combwise " (env!("CARGO_PKG_VERSION")) }
            }
        }
    };
    page.into_string()
}

fn contents(report: &Report) -> Markup {
    html! {
        nav.panel {
            table.grid {
                tr { th { "Table" } th.number { "Rows" } th.number { "Columns" } th.number { "Size" } th.number { "Warnings" } }
                @for (at, table) in report.tables.iter().enumerate() {
                    tr {
                        td { a href=(format!("#t{at}")) { (table.name) } }
                        td.number { (count(table.rows)) }
                        td.number { (table.column_kinds.counts().iter().map(|kind| kind.1).sum::<usize>()) }
                        td.number { (bytesize::ByteSize(table.bytes)) }
                        td.number { (table.findings.iter().filter(|finding| finding.severity == Severity::Warning).count()) }
                    }
                }
            }
        }
    }
}

fn table_section(table: &TableProfile, id: &str) -> Markup {
    let link = |name: &str| {
        let at = table.columns.iter().position(|column| column.name == name).unwrap_or(0);
        html! { a href=(format!("#{id}c{at}")) { (name) } }
    };
    html! {
        section id=(id) {
            h2 { (table.name) }
            p.faint { (headline(table)) }
            @if !table.findings.is_empty() || !table.notes.is_empty() {
                ul.findings.panel {
                    @for finding in &table.findings {
                        li.warning[finding.severity == Severity::Warning] { (link(&finding.column)) " " (printable(&finding.message)) }
                    }
                    @for note in &table.notes { li.faint { (printable(note)) } }
                }
            }
            @if let Some(pairs) = table.correlations.as_ref().filter(|pairs| !pairs.is_empty()) {
                article.panel.correlations {
                    div {
                        h4 { "Strongest correlations" }
                        table { @for (pair, r) in strongest(pairs) {
                            tr { td.number { (format!("{r:+.3}")) } td { (link(&pair.left)) " and " (link(&pair.right)) } }
                        } }
                    }
                    (correlation_matrix(pairs))
                }
            }
            @for (at, column) in table.columns.iter().enumerate() { (column_card(column, &format!("{id}c{at}"))) }
        }
    }
}

fn column_card(column: &ColumnProfile, id: &str) -> Markup {
    let values = column.rows - column.nulls;
    let repeated = &column.top[..column.top.partition_point(|top| top.count > 1)];
    // A shape that few values share says nothing.
    let has_shapes = column.shapes.first().is_some_and(|shape| shape.count * 10 >= values);
    html! {
        article.panel.column id=(id) {
            h3 {
                (column.name) " " span.tag title=(column.type_name) { (short_type(column)) }
                @for found in &column.personal { " " span.tag.warning { (found.kind.replace('_', " ")) } }
            }
            dl { @for (term, figure) in figures(column) { dt { (term) } dd { (figure) } } }
            div {
                @if let (Some(first), Some(last)) = (column.histogram.first(), column.histogram.last()) {
                    h4 { (marked(column, if column.distinct.is_some() { "Distribution" } else { "Sizes" })) }
                    (histogram(&column.histogram))
                    div.axis.faint { span { (first.low) } span { (last.high) } }
                    dl.quantiles { @for quantile in &column.quantiles {
                        div { dt { (format!("{:.0}%", 100.0 * quantile.rank)) } dd { (quantile.value) } }
                    } }
                }
                @if has_shapes { h4 { (marked(column, "Shapes")) } (bars(&column.shapes[..column.shapes.len().min(5)], values)) }
                @if !column.spellings.is_empty() {
                    h4 { "Differ only by case or spaces" }
                    @for group in column.spellings.iter().take(5) {
                        p.spellings { @for entry in &group.values { span { (value(&entry.value)) " " span.faint { (count(entry.count)) } } " " } }
                    }
                }
            }
            div {
                @if !repeated.is_empty() {
                    h4 { (marked(column, "Frequent values")) } (bars(repeated, values))
                } @else if !column.top.is_empty() {
                    h4 { "No value repeats" } @for entry in column.top.iter().take(5) { p.spellings { (value(&entry.value)) } }
                }
            }
        }
    }
}

fn figures(column: &ColumnProfile) -> impl Iterator<Item = (&'static str, Markup)> {
    let plain = |text: String| html! { (text) };
    let if_any = |rows: Option<u64>| rows.filter(|&rows| rows > 0).map(count).map(plain);
    let kinds = |found: &[Match]| {
        let kinds: Vec<_> = found
            .iter()
            .map(|found| format!("{} {}", found.kind.replace('_', " "), percent(found.share)))
            .collect();
        (!kinds.is_empty()).then(|| plain(kinds.join(", ")))
    };
    let lengths = column.min_length.zip(column.max_length).zip(column.mean_length).map(
        |((min, max), mean)| {
            plain(if min == max {
                count(min)
            } else {
                format!("{} to {}, mean {mean:.1}", count(min), count(max))
            })
        },
    );
    let bounds = column.bounds.as_ref().map(|bounds| {
        let (low, high, ranks) =
            (count(bounds.distinct_low), count(bounds.distinct_high), percent(bounds.rank_error));
        plain(format!(
            "{low} to {high} distinct; ranks ±{ranks}; counts up to {} short",
            count(bounds.count_error)
        ))
    });
    let rows = [
        ("Filled", column.filled.map(percent).map(plain)),
        ("Nulls", Some(plain(count(column.nulls)))),
        ("Empty", if_any(column.empties)),
        ("True", column.trues.map(count).map(plain)),
        ("False", column.falses.map(count).map(plain)),
        (
            "Distinct",
            column
                .distinct_share
                .map(|share| plain(format!("{} ({})", distinct(column), percent(share)))),
        ),
        ("Min", column.min.as_deref().map(value)),
        ("Max", column.max.as_deref().map(value)),
        ("Mean", column.mean.map(figure).map(plain)),
        ("Std. dev.", column.stddev.map(figure).map(plain)),
        ("NaN", if_any(column.nans)),
        ("Infinite", if_any(column.infinities)),
        (
            if column.distinct.is_some() { "Length" } else { "Size" },
            lengths.filter(|_| column.mean.is_none()),
        ),
        ("Holds", kinds(&column.holds)),
        ("Personal", kinds(&column.personal)),
        ("Bounds", bounds),
    ];
    rows.into_iter().filter_map(|(term, figure)| Some((term, figure?)))
}
