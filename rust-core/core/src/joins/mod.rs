//! Finds which columns join, from their names and their values.

mod candidates;
mod names;
mod score;
mod unions;
mod wordnet;

use crate::{Field, HiveType, ValueSet, field_names};
pub use names::SYNONYMS;
use names::{Matcher, Name};
pub use score::{FOREIGN_KEY_SCORE, MIN_CONTAINMENT, MIN_SCORE, Verdict};
pub use unions::{ColumnMatch, Stacking, stackings};
pub use wordnet::WordNet;

/// A key may have a few repeats, as loaded data does.
const MIN_KEY_UNIQUENESS: f64 = 0.98;
/// How surely a key must be named after its table to be that table's own.
const OWN_KEY_NAME: f64 = 0.6;

/// A table as the search sees it.
pub struct TableValues {
    /// Without its database.
    pub name: String,
    pub rows: u64,
    pub fields: Vec<Field>,
    /// For each field, unless it was not read.
    pub values: Vec<Option<ValueSet>>,
}

/// Whether a column can take part in a join. Fractions, times and flags are measures, unless their
/// name says that they are keys. Whole numbers join even as doubles, as data frames save them.
pub fn may_join(field: &Field, values: &ValueSet) -> bool {
    let is_code = field.hive_type.is_bytes() || field.hive_type == HiveType::Date;
    is_code || values.integer_range().is_some() || Name::of_columns(&[&field.name])[0].is_key()
}

/// The columns of a warehouse. They are known by their position in [`Search::columns`].
pub struct Search<'a> {
    tables: Vec<Table>,
    columns: Vec<Column<'a>>,
    matcher: Matcher<'a>,
}

struct Table {
    name: Name,
    columns: std::ops::Range<usize>,
    primary_key: Option<usize>,
}

pub struct Column<'a> {
    pub table: usize,
    /// Its position in the table.
    pub position: usize,
    pub field: &'a Field,
    pub values: &'a ValueSet,
    pub has_nulls: bool,
    /// Held only because every pair is to be listed.
    is_measure: bool,
    name: Name,
    /// How surely it is named after its own table, as `store.store_id` is.
    names_own_table: f64,
}

impl Column<'_> {
    pub fn is_unique(&self) -> bool {
        self.values.uniqueness() >= MIN_KEY_UNIQUENESS
    }
}

impl<'a> Search<'a> {
    pub fn new(tables: &'a [TableValues], wordnet: Option<&'a WordNet>) -> Self {
        let mut search =
            Self { tables: Vec::new(), columns: Vec::new(), matcher: Matcher(wordnet) };
        for (at, table) in tables.iter().enumerate() {
            let (first, table_name) = (search.columns.len(), Name::of_table(&table.name));
            for (position, name) in
                Name::of_columns(&field_names(&table.fields)).into_iter().enumerate()
            {
                let Some(values) = &table.values[position] else { continue };
                let names_own_table = match name.words.is_empty() {
                    true => f64::from(name.is_key()),
                    false => search.own_table_share(&name, &table_name),
                };
                let (field, has_nulls) = (&table.fields[position], values.rows() < table.rows);
                search.columns.push(Column {
                    table: at,
                    position,
                    field,
                    values,
                    has_nulls,
                    is_measure: !may_join(field, values),
                    name,
                    names_own_table,
                });
            }
            let primary_key = primary_key(&search.columns[first..]).map(|at| first + at);
            search.tables.push(Table {
                name: table_name,
                columns: first..search.columns.len(),
                primary_key,
            });
        }
        search
    }

    /// A role, as in `parent_category_id`, makes it a reference and not the table's own key.
    fn own_table_share(&self, name: &Name, table: &Name) -> f64 {
        let has_role =
            name.words.len() > table.words.len() && name.words.concat() != table.words.concat();
        if has_role { 0.0 } else { self.matcher.refers(name, &Name::default(), table) }
    }

    pub fn columns(&self) -> &[Column<'a>] {
        &self.columns
    }

    /// Whether a column could be one of several that make its table's key. Beside a primary key it
    /// must be named like one: in a small table, many pairs of columns are unique by chance.
    pub fn may_be_part_of_key(&self, at: usize) -> bool {
        let column = &self.columns[at];
        let is_plausible = column.name.is_key() || self.tables[column.table].primary_key.is_none();
        is_plausible && !column.has_nulls && column.values.uniqueness() < 1.0
    }

    /// How alike the words of two columns' names are, from 0 to 1.
    pub fn names_alike(&self, a: usize, b: usize) -> f64 {
        self.matcher.alike(&self.columns[a].name, &self.columns[b].name)
    }

    /// With WordNet: the Wu-Palmer similarity of each word's best match, averaged over both names.
    pub fn wu_palmer(&self, a: usize, b: usize) -> Option<f64> {
        let (net, a, b) =
            (self.matcher.0?, &self.columns[a].name.words, &self.columns[b].name.words);
        let best = |word: &String, others: &[String]| {
            others
                .iter()
                .map(|other| if word == other { 1.0 } else { net.wu_palmer(word, other) })
                .fold(0.0, f64::max)
        };
        let total: f64 =
            a.iter().map(|word| best(word, b)).chain(b.iter().map(|word| best(word, a))).sum();
        Some(if a == b { 1.0 } else { total / (a.len() + b.len()) as f64 })
    }
}

/// The unique column that is named as its table's key, else the first column if that is unique.
fn primary_key(columns: &[Column]) -> Option<usize> {
    let keys =
        || columns.iter().enumerate().filter(|(_, column)| column.is_unique() && !column.has_nulls);
    let named =
        keys().find(|(_, column)| column.name.is_key() && column.names_own_table >= OWN_KEY_NAME);
    named.or_else(|| keys().find(|(_, column)| column.position == 0)).map(|(at, _)| at)
}
