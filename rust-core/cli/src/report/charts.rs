//! The charts of the HTML report. They are plain elements, so the page needs no script.

use combwise_core::{Bin, ValueCount};
use combwise_jobs::ColumnCorrelation;
use combwise_jobs::words::{count, counted, percent, shortened};
use maud::{Markup, html};

use super::printable;

const VALUE_WIDTH: usize = 60;
/// A larger matrix cannot be read on a screen.
const MAX_MATRIX_COLUMNS: usize = 30;

/// A data value, with its spaces kept visible.
pub fn value(text: &str) -> Markup {
    html! {
        @if text.is_empty() { i { "empty" } } @else { code { (printable(&shortened(text, VALUE_WIDTH))) } }
    }
}

pub fn histogram(bins: &[Bin]) -> Markup {
    let tallest = bins.iter().map(|bin| bin.count).max().unwrap_or(0).max(1);
    html! {
        div.histogram role="img" aria-label="Histogram" {
            @for bin in bins {
                div title=(format!("{} to {}: {}", bin.low, bin.high, counted(bin.count, "row"))) {
                    @if bin.count > 0 { div style=(format!("height:{:.1}%", 100.0 * bin.count as f64 / tallest as f64)) {} }
                }
            }
        }
    }
}

/// Values with bars for their share of `rows`.
pub fn bars(values: &[ValueCount], rows: u64) -> Markup {
    html! {
        table.bars {
            @for entry in values {
                @let share = entry.count as f64 / rows as f64;
                tr {
                    td style=(format!("--share:{:.1}%", 100.0 * share)) { (value(&entry.value)) }
                    td.number { (count(entry.count)) }
                    td.number.faint { (percent(share)) }
                }
            }
        }
    }
}

/// The lower triangle. `pairs` are in the order of the columns, as the job gives them.
pub fn correlation_matrix(pairs: &[ColumnCorrelation]) -> Markup {
    let columns = (2 * pairs.len()).isqrt() + 1;
    if pairs.is_empty() || columns > MAX_MATRIX_COLUMNS {
        return html! {};
    }
    let pair =
        |left: usize, right: usize| &pairs[left * (2 * columns - left - 1) / 2 + right - left - 1];
    html! {
        table.matrix {
            @for right in 1..columns {
                tr {
                    th scope="row" { (pair(0, right).right) }
                    @for left in 0..right {
                        @if let Some(r) = pair(left, right).r {
                            @let hue = if r < 0.0 { "--negative" } else { "--accent" };
                            td style=(format!("background:color-mix(in srgb,var({hue}) {:.0}%,transparent)", 70.0 * r.abs())) {
                                (format!("{r:.2}"))
                            }
                        } @else { td { "–" } }
                    }
                }
            }
            tr { td {} @for left in 0..columns - 1 { th scope="col" { span { (pair(left, left + 1).left) } } } }
        }
    }
}
