//! A join with its evidence.

use combwise_core::joins::{FOREIGN_KEY_SCORE, Verdict};
use combwise_core::{Field, HiveType, Overlap, ValueSet, similarity};

use serde::Serialize;

use super::{Job, Pair};
use crate::{Searched, sql};

#[derive(Debug, Clone, Serialize)]
pub struct Join {
    /// In a foreign key, the child.
    pub left: Side,
    pub right: Side,
    pub score: f64,
    pub foreign_key: bool,
    /// `many-to-one` and the like.
    pub cardinality: &'static str,
    #[serde(flatten)]
    pub overlap: Overlap,
    /// How well the words of the names support the join.
    pub names: f64,
    pub header: Header,
    /// The clause to paste.
    pub sql: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct Side {
    pub table: String,
    #[serde(flatten)]
    key: Key,
    /// Distinct values over non-null rows.
    pub uniqueness: f64,
    pub null_share: f64,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "lowercase")]
enum Key {
    Column(String),
    Columns(Vec<String>),
}

/// The similarity of the two names, as they are spelled.
#[derive(Debug, Clone, Serialize)]
pub struct Header {
    pub jaccard: f64,
    pub cosine: f64,
    pub jaro_winkler: f64,
    pub levenshtein: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wu_palmer: Option<f64>,
}

impl Side {
    pub fn columns(&self) -> &[String] {
        match &self.key {
            Key::Column(name) => std::slice::from_ref(name),
            Key::Columns(names) => names,
        }
    }
}

/// One end of a join, before it is described.
pub(super) struct End<'a> {
    table: &'a dyn Searched,
    rows: u64,
    fields: Vec<&'a Field>,
    values: &'a ValueSet,
}

impl End<'_> {
    fn side(&self) -> Side {
        let key = match &self.fields[..] {
            [only] => Key::Column(only.name.clone()),
            several => Key::Columns(several.iter().map(|field| field.name.clone()).collect()),
        };
        let null_share =
            self.rows.saturating_sub(self.values.rows()) as f64 / self.rows.max(1) as f64;
        Side {
            table: self.table.name().to_owned(),
            key,
            uniqueness: self.values.uniqueness(),
            null_share,
        }
    }
}

impl Join {
    pub(super) fn new(left: &End, right: &End, overlap: Overlap, verdict: Verdict) -> Self {
        let (sql, left, right) = (clause(left, right), left.side(), right.side());
        let (a, b) = (left.columns().join(" "), right.columns().join(" "));
        let header = Header {
            jaccard: similarity::jaccard(&a, &b),
            cosine: similarity::cosine(&a, &b),
            jaro_winkler: similarity::jaro_winkler(&a, &b),
            levenshtein: similarity::levenshtein(&a, &b),
            wu_palmer: None,
        };
        let cardinality = match (left.uniqueness == 1.0, right.uniqueness == 1.0) {
            (true, true) => "one-to-one",
            (true, false) => "one-to-many",
            (false, true) => "many-to-one",
            (false, false) => "many-to-many",
        };
        let Verdict { score, names, .. } = verdict;
        Self {
            left,
            right,
            score,
            foreign_key: score >= FOREIGN_KEY_SCORE,
            cardinality,
            overlap,
            names,
            header,
            sql,
        }
    }
}

fn clause(left: &End, right: &End) -> String {
    let equal = |(a, b): (&&Field, &&Field)| {
        // Hive would compare text with a number as doubles, so that "05" met 5.
        let is_mixed = a.hive_type.is_text() != b.hive_type.is_text();
        let operand = |alias: &str, field: &Field, end: &End| {
            let column = format!("{alias}.{}", sql::identifier(&field.name));
            if !is_mixed || field.hive_type.is_text() {
                return column;
            }
            // A whole double or decimal would be spelled "5.0".
            let is_whole = !field.hive_type.is_integer()
                && end.fields.len() == 1
                && end.values.integer_range().is_some();
            sql::cast(
                sql::cast(column, is_whole.then_some(&HiveType::BigInt)),
                Some(&HiveType::String),
            )
        };
        format!("{} = {}", operand("a", a, left), operand("b", b, right))
    };
    let conditions: Vec<String> = left.fields.iter().zip(&right.fields).map(equal).collect();
    format!(
        "FROM {} a JOIN {} b ON {}",
        sql::table(left.table.sql_name()),
        sql::table(right.table.sql_name()),
        conditions.join(" AND ")
    )
}

impl Job<'_> {
    pub(super) fn end<'a>(&'a self, columns: &[usize], values: &'a ValueSet) -> End<'a> {
        let all = self.search.columns();
        let table = all[columns[0]].table;
        End {
            table: self.tables[table],
            rows: self.surveyed[table].rows,
            fields: columns.iter().map(|&at| all[at].field).collect(),
            values,
        }
    }

    pub(super) fn describe(
        &self,
        Pair { columns: (a, b), overlap }: Pair,
        verdict: Verdict,
    ) -> Join {
        let end = |at: usize| self.end(&[at], self.search.columns()[at].values);
        let mut join = Join::new(&end(a), &end(b), overlap, verdict);
        join.header.wu_palmer = self.search.wu_palmer(a, b);
        join
    }
}
