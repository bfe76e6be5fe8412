//! What in a profile deserves a person's attention, in plain words.

use combwise_core::{ColumnProfile, HiveType, ValueCount};
use serde::Serialize;

use crate::correlate::ColumnCorrelation;
use crate::words::{count, counted, percent, quoted};

/// With fewer rows, being unique, constant or uniform says little.
const MIN_ROWS: u64 = 20;
const MOSTLY: f64 = 0.8;
const NEARLY_ALL: f64 = 0.98;
const STRONG_CORRELATION: f64 = 0.95;
const MAX_CORRELATION_FINDINGS: usize = 10;
/// How many times the width of the middle 98% a value must lie beyond it.
const OUTLIER_WIDTHS: f64 = 100.0;
/// Dates have no long tail, so they need less.
const OUTLIER_WIDTHS_OF_DATES: f64 = 10.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Probably needs mending or protecting.
    Warning,
    Info,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    pub column: String,
    pub kind: &'static str,
    pub severity: Severity,
    /// Reads on from the column's name.
    pub message: String,
}

type Rule = fn(&ColumnProfile) -> Option<String>;

const RULES: [(&str, Severity, Rule); 13] = [
    ("personal_data", Severity::Warning, personal_data),
    ("spellings", Severity::Warning, spellings),
    ("mixed_types", Severity::Warning, mixed_types),
    ("repeated_key", Severity::Warning, repeated_key),
    ("odd_shapes", Severity::Warning, odd_shapes),
    ("outliers", Severity::Warning, outliers),
    ("placeholder", Severity::Warning, placeholder),
    ("not_finite", Severity::Warning, not_finite),
    ("unfilled", Severity::Info, unfilled),
    ("constant", Severity::Info, constant),
    ("typed_text", Severity::Info, typed_text),
    ("key", Severity::Info, key),
    ("estimated", Severity::Info, estimated),
];

/// Warnings first, then in the order of the rules and of the columns.
pub(crate) fn findings(
    columns: &[ColumnProfile],
    correlations: &[ColumnCorrelation],
) -> Vec<Finding> {
    let by_rule = |&(kind, severity, rule): &(&'static str, Severity, Rule)| {
        let finding = move |column: &ColumnProfile| {
            Some(Finding { column: column.name.clone(), kind, severity, message: rule(column)? })
        };
        columns.iter().filter_map(finding)
    };
    RULES.iter().flat_map(by_rule).chain(correlated(correlations)).collect()
}

fn personal_data(column: &ColumnProfile) -> Option<String> {
    let kinds = column.personal.iter().map(|found| {
        let name = match found.kind {
            "email" => "e-mail addresses",
            "phone" => "telephone numbers",
            "payment_card" => "payment card numbers",
            "iban" => "IBANs",
            "ip_address" => "IP addresses",
            "cpf" => "CPFs",
            other => other,
        };
        format!("{name} ({} of values)", percent(found.share))
    });
    (!column.personal.is_empty())
        .then(|| format!("holds personal data: {}", kinds.collect::<Vec<_>>().join(", ")))
}

fn spellings(column: &ColumnProfile) -> Option<String> {
    let (first, others) = column.spellings.split_first()?;
    let more = if others.is_empty() { "" } else { "; other values too" };
    Some(format!("spells one value in several ways: {}{more}", examples(first.values.iter())))
}

/// The type that most of a text column spells, and the rows that spell it.
fn spelled_type(column: &ColumnProfile) -> Option<(&'static str, u64)> {
    let family = |kind| match kind {
        "boolean" => "booleans",
        "date" | "timestamp" => "dates",
        _ => "numbers",
    };
    let main = family(column.holds.first()?.kind);
    Some((
        main,
        column
            .holds
            .iter()
            .filter(|found| family(found.kind) == main)
            .map(|found| found.count)
            .sum(),
    ))
}

fn typed_text(column: &ColumnProfile) -> Option<String> {
    let (kind, rows) = spelled_type(column)?;
    (rows == column.filled_rows()).then(|| format!("is text, but holds only {kind}"))
}

fn mixed_types(column: &ColumnProfile) -> Option<String> {
    let (kind, rows) = spelled_type(column)?;
    // Digits with leading zeros are codes, and as they should be.
    let digits =
        column.shapes.iter().filter(|shape| shape.value.bytes().all(|symbol| symbol == b'9'));
    let are_codes = digits.map(|shape| shape.count).sum::<u64>() > rows;
    let odd = column.filled_rows() - rows;
    (odd > 0 && !are_codes && rows as f64 >= MOSTLY * column.filled_rows() as f64)
        .then(|| format!("holds {kind}, except in {}", counted(odd, "row")))
}

fn could_be_key(column: &ColumnProfile) -> bool {
    let hive_type = column.hive_type();
    let is_code = hive_type.is_text() && column.min_length == column.max_length;
    column.exact
        && column.nulls == 0
        && column.rows >= MIN_ROWS
        && (hive_type.is_integer() || is_code)
}

fn key(column: &ColumnProfile) -> Option<String> {
    (could_be_key(column) && column.distinct? == column.rows)
        .then(|| "is unique and never null, so it can be a key".to_owned())
}

fn repeated_key(column: &ColumnProfile) -> Option<String> {
    let repeats = column.rows - column.distinct?;
    let repeated = column.top.iter().filter(|value| value.count > 1);
    // Random numbers repeat about this often by chance.
    let range =
        column.max.as_ref()?.parse::<f64>().ok().zip(column.min.as_ref()?.parse::<f64>().ok());
    let by_chance =
        range.map_or(0.0, |(max, min)| (column.rows as f64).powi(2) / (2.0 * (max - min + 1.0)));
    let is_chance = (by_chance / 2.0 - 2.0..by_chance * 2.0 + 0.9).contains(&(repeats as f64));
    (could_be_key(column) && repeats > 0 && !is_chance && column.distinct_share? >= NEARLY_ALL)
        .then(|| {
            format!(
                "is nearly a key, but for {}: {}",
                counted(repeats, "repeat"),
                examples(repeated)
            )
        })
}

fn odd_shapes(column: &ColumnProfile) -> Option<String> {
    let (usual, others) = column.shapes.split_first()?;
    let odd = column.filled_rows() - usual.count;
    let is_code =
        usual.value.contains('9') && mixed_types(column).is_none() && typed_text(column).is_none();
    (column.exact
        && is_code
        && !others.is_empty()
        && usual.count as f64 >= NEARLY_ALL * column.filled_rows() as f64)
        .then(|| {
            format!(
                "has the shape {}, except in {}: {}",
                quoted(&usual.value),
                counted(odd, "row"),
                examples(others.iter())
            )
        })
}

fn outliers(column: &ColumnProfile) -> Option<String> {
    let (low, high) = (&column.quantiles.first()?.value, &column.quantiles.last()?.value);
    let (min, max) = (column.min.as_ref()?, column.max.as_ref()?);
    // A date is placed by its year, which is enough to catch 1900-01-01 and 9999-12-31.
    let is_temporal = column.hive_type().is_temporal();
    let place = |value: &str| if is_temporal { value.get(..4)? } else { value }.parse::<f64>().ok();
    let widths = if is_temporal { OUTLIER_WIDTHS_OF_DATES } else { OUTLIER_WIDTHS };
    let reach = widths * (place(high)? - place(low)? + f64::from(is_temporal));
    let far = [(min, place(low)? - place(min)?), (max, place(max)? - place(high)?)];
    let far: Vec<&str> = far
        .iter()
        .filter(|(_, gap)| reach > 0.0 && *gap > reach)
        .map(|(value, _)| value.as_str())
        .collect();
    (!far.is_empty()).then(|| {
        format!("reaches {}, though 98% of its values lie from {low} to {high}", far.join(" and "))
    })
}

/// A frequent extreme, such as -999 or 9999-12-31, that stands apart from the other values.
fn placeholder(column: &ColumnProfile) -> Option<String> {
    const DATES: [&str; 7] = [
        "0001-01-01",
        "1753-01-01",
        "1899-12-30",
        "1900-01-01",
        "1970-01-01",
        "2999-12-31",
        "9999-12-31",
    ];
    let is_conventional = |value: &str| {
        let digits = value.trim_start_matches('-').trim_end_matches('0').trim_end_matches('.');
        DATES.iter().any(|date| value.starts_with(date))
            || (digits.len() >= 2 && digits.bytes().all(|digit| digit == b'9'))
    };
    let bins = &column.histogram;
    let ends = [(&column.min, bins.get(1)?), (&column.max, bins.get(bins.len() - 2)?)];
    let stands_apart = |value: &String| {
        ends.iter().any(|(end, neighbour)| end.as_ref() == Some(value) && neighbour.count == 0)
    };
    let found = column
        .top
        .iter()
        .find(|top| top.count > 1 && is_conventional(&top.value) && stands_apart(&top.value))?;
    (column.distinct? > 3 && outliers(column).is_none()).then(|| {
        format!(
            "has {} in {}, which may stand for unknown",
            found.value,
            counted(found.count, "row")
        )
    })
}

fn not_finite(column: &ColumnProfile) -> Option<String> {
    let parts = [(column.nans?, "NaN"), (column.infinities?, "infinite value")];
    let parts: Vec<String> = parts
        .iter()
        .filter(|(rows, _)| *rows > 0)
        .map(|(rows, noun)| counted(*rows, noun))
        .collect();
    (!parts.is_empty())
        .then(|| format!("has {}, which the other figures leave out", parts.join(" and ")))
}

fn unfilled(column: &ColumnProfile) -> Option<String> {
    match column.filled? {
        0.0 => Some("has no values".to_owned()),
        share if share < 1.0 - MOSTLY => {
            Some(format!("is filled in only {} of rows", percent(share)))
        }
        _ => None,
    }
}

fn constant(column: &ColumnProfile) -> Option<String> {
    let only = column
        .top
        .first()
        .filter(|_| column.distinct == Some(1) && column.filled_rows() >= MIN_ROWS)?;
    let is_flag = column.hive_type() == HiveType::Boolean;
    Some(format!(
        "has only one value, {}",
        if is_flag { only.value.clone() } else { quoted(&only.value) }
    ))
}

fn estimated(column: &ColumnProfile) -> Option<String> {
    let bounds = column.bounds.as_ref()?;
    let (low, high) = (count(bounds.distinct_low), count(bounds.distinct_high));
    Some(format!("has {low} to {high} distinct values: too many to count exactly within --memory"))
}

fn correlated(correlations: &[ColumnCorrelation]) -> impl Iterator<Item = Finding> {
    let strong = correlations.iter().filter_map(|pair| Some((pair, pair.r?)));
    let mut strong: Vec<_> =
        strong.filter(|(pair, r)| r.abs() >= STRONG_CORRELATION && pair.rows >= MIN_ROWS).collect();
    strong.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    strong.into_iter().take(MAX_CORRELATION_FINDINGS).map(|(pair, r)| Finding {
        column: pair.left.clone(),
        kind: "correlated",
        severity: Severity::Info,
        message: format!(
            "moves {} {} (r = {r:.3})",
            if r > 0.0 { "with" } else { "against" },
            pair.right
        ),
    })
}

fn examples<'a>(values: impl Iterator<Item = &'a ValueCount>) -> String {
    let shown =
        values.take(4).map(|value| format!("{} ({})", quoted(&value.value), count(value.count)));
    shown.collect::<Vec<_>>().join(", ")
}
