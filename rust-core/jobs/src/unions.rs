//! Ranks the tables that can be stacked.

use combwise_core::joins::{ColumnMatch, Stacking, WordNet, stackings};
use combwise_core::{ColumnProfile, HiveType};
use serde::Serialize;

use crate::{TableProfile, sql};

#[derive(Debug, Clone, Serialize)]
pub struct Union {
    pub left: String,
    pub right: String,
    pub score: f64,
    pub columns: Vec<ColumnMatch>,
    /// The columns that have no match, and are null in the other table's rows.
    pub left_only: Vec<String>,
    pub right_only: Vec<String>,
    pub sql: String,
}

/// The best first. With `new_tables`, only those that touch one of that many first tables.
pub fn unions(
    tables: &[TableProfile],
    new_tables: Option<usize>,
    wordnet: Option<&WordNet>,
) -> Vec<Union> {
    let columns: Vec<Vec<_>> = tables
        .iter()
        .map(|table| table.columns.iter().filter(|column| column.path.len() == 1).collect())
        .collect();
    let describe = |Stacking { left, right, score, columns: matches }| {
        let named = |side: usize, name: &str| {
            columns[side].iter().copied().find(|column| column.name == name)
        };
        let partner = |column: &ColumnProfile| {
            named(right, &matches.iter().find(|pair| pair.left == column.name)?.right)
        };
        let mut rows: Vec<[Option<&ColumnProfile>; 2]> =
            columns[left].iter().map(|&column| [Some(column), partner(column)]).collect();
        let unmatched = columns[right]
            .iter()
            .filter(|column| matches.iter().all(|pair| pair.right != column.name));
        rows.extend(unmatched.map(|&column| [None, Some(column)]));
        let only = |side: usize| {
            rows.iter()
                .filter(|row| row[1 - side].is_none())
                .filter_map(|row| Some(row[side]?.name.clone()))
                .collect()
        };
        let select = |side: usize, table: usize| {
            let items: Vec<String> = rows.iter().map(|row| select_item(row, side)).collect();
            format!("SELECT {} FROM {}", items.join(", "), sql::table(&tables[table].sql_name))
        };
        let sql = format!("{} UNION ALL {}", select(0, left), select(1, right));
        Union {
            left: tables[left].name.clone(),
            right: tables[right].name.clone(),
            score,
            left_only: only(0),
            right_only: only(1),
            columns: matches,
            sql,
        }
    };
    let found = stackings(&columns, wordnet).into_iter();
    found
        .filter(|stacking| new_tables.is_none_or(|new| stacking.left < new))
        .map(describe)
        .collect()
}

/// One side of a result column, cast to a type that takes both sides' values.
fn select_item(row: &[Option<&ColumnProfile>; 2], side: usize) -> String {
    let types = row.map(|column| column.map_or(HiveType::Void, ColumnProfile::hive_type));
    let common = types[0].widen(&types[1]).unwrap_or_else(|_| match () {
        () if types.iter().all(HiveType::is_temporal) => HiveType::Timestamp,
        () if types.iter().all(HiveType::is_numeric) => HiveType::Double,
        () => HiveType::String,
    });
    let name = sql::identifier(row[0].or(row[1]).map_or("", |column| &column.name));
    let value = row[side].map_or_else(|| "NULL".to_owned(), |column| sql::identifier(&column.name));
    match sql::cast(
        value,
        Some(&common).filter(|common| **common != types[side] && !common.is_nested()),
    ) {
        same if same == name => same,
        other => format!("{other} AS {name}"),
    }
}
