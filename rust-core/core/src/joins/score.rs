//! Scores a pair of columns. `docs/joins.md` gives the reasoning.

use super::names::Name;
use super::{Column, OWN_KEY_NAME, Search};
use crate::Overlap;

/// A pair that scores this is a foreign key, unless its child has a better parent.
pub const FOREIGN_KEY_SCORE: f64 = 0.5;
/// Pairs below this are not listed.
pub const MIN_SCORE: f64 = 0.2;
/// The share of a child's rows that must find their parent.
pub const MIN_CONTAINMENT: f64 = 0.9;
const BEST_WITHOUT_KEY: f64 = 0.49;

const PERSON_ROLES: [&str; 22] = [
    "agent",
    "approver",
    "assignee",
    "author",
    "boss",
    "buyer",
    "cashier",
    "clerk",
    "creator",
    "editor",
    "head",
    "lead",
    "manager",
    "mentor",
    "mgr",
    "owner",
    "recipient",
    "rep",
    "reporter",
    "reviewer",
    "sender",
    "supervisor",
];
const PEOPLE: [&str; 7] = ["emp", "employee", "member", "person", "staff", "user", "worker"];
const SELF_ROLES: [&str; 8] =
    ["ancestor", "next", "parent", "predecessor", "prev", "previous", "root", "successor"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Verdict {
    pub score: f64,
    /// How well the names support the join, from 0 to 1.
    pub names: f64,
    /// Whether the second column is the child, or else the more repetitive one.
    pub reversed: bool,
}

pub(super) fn has_person_role(name: &Name) -> bool {
    // Things are done *by* people, and people report *to* people.
    PERSON_ROLES.contains(&name.head())
        || matches!(
            (name.head(), name.key_word),
            (_, Some("by")) | ("report" | "assigned", Some("to"))
        )
}

pub(super) fn is_table_of_people(table: &Name) -> bool {
    PEOPLE.contains(&table.head())
}

impl Search<'_> {
    /// `overlap` has `a` on the left.
    pub fn judge(&self, a: usize, b: usize, overlap: &Overlap) -> Verdict {
        let (left, right) = (&self.columns[a], &self.columns[b]);
        if left.is_measure || right.is_measure {
            return Verdict { score: 0.0, names: self.names_alike(a, b), reversed: false };
        }
        let plain = Verdict {
            reversed: left.values.uniqueness() > right.values.uniqueness(),
            ..self.as_plain_join(a, b, overlap)
        };
        // A sample can miss one value that many rows have, so a key must hold at the lower bound.
        let lows = overlap
            .bounds
            .as_ref()
            .map(|bounds| (bounds.left_in_right.low, bounds.right_in_left.low));
        let (a_in_b, b_in_a) = lows.unwrap_or((overlap.left_in_right, overlap.right_in_left));
        let forward = self.as_foreign_key(a, b, a_in_b, overlap.shared);
        let backward =
            Verdict { reversed: true, ..self.as_foreign_key(b, a, b_in_a, overlap.shared) };
        [forward, backward]
            .into_iter()
            .fold(plain, |best, other| if other.score > best.score { other } else { best })
    }

    /// Two columns that share values, though neither need be a key.
    fn as_plain_join(&self, a: usize, b: usize, overlap: &Overlap) -> Verdict {
        let (left, right) = (&self.columns[a], &self.columns[b]);
        let names = if left.name.words.is_empty() { 0.0 } else { self.names_alike(a, b) };
        let surprise =
            surprise(left, right, overlap.shared).min(surprise(right, left, overlap.shared));
        let by_names = if left.name.is_key() && right.name.is_key() {
            names
        } else {
            names * (0.3 + 0.7 * surprise)
        };
        // A few common words, or a corner of a large column, make no join by themselves.
        let variety = overlap.shared as f64 / (overlap.shared as f64 + 4.0);
        let evidence = by_names.max(surprise * variety * overlap.dice.powf(0.15));
        let reach = overlap.left_in_right.max(overlap.right_in_left).sqrt();
        let score =
            if left.table == right.table { 0.0 } else { BEST_WITHOUT_KEY * reach * evidence };
        Verdict { score, names, reversed: false }
    }

    fn as_foreign_key(
        &self,
        child_at: usize,
        parent_at: usize,
        contained: f64,
        shared: u64,
    ) -> Verdict {
        let (child, parent) = (&self.columns[child_at], &self.columns[parent_at]);
        if !parent.is_unique() || shared == 0 {
            return Verdict { score: 0.0, names: 0.0, reversed: false };
        }
        let (own_table, parent_table) = (&self.tables[child.table], &self.tables[parent.table]);
        let surprise = surprise(child, parent, shared);
        let coverage = (shared as f64 / parent.values.distinct() as f64).min(1.0);
        let to_table = self.matcher.refers(&child.name, &own_table.name, &parent_table.name);
        let to_column = self.matcher.refers(&child.name, &own_table.name, &parent.name);
        let mut names = (to_table.max(to_column) * (0.85 + 0.15 * to_table))
            .max(self.role_support(child, parent));
        if !child.name.is_key() {
            // `rental_duration` and `total_orders` are figures; a bare `customer` may be a key.
            let is_bare = child.name.words.len() <= parent_table.name.words.len()
                || has_person_role(&child.name);
            names *= if is_bare { 0.85 } else { 0.45 + 0.4 * surprise };
        }
        let may_be_figure = child.field.hive_type.is_numeric() && !child.name.is_key();
        let fit = if may_be_figure { 0.0 } else { range_fit(child, parent, shared) };
        let by_values = surprise.max(fit)
            * (0.55 + 0.25 * coverage.sqrt())
            * if may_be_figure { 0.55 } else { 1.0 };
        let mut score = (names * (0.85 + 0.15 * coverage.sqrt())).max(by_values);
        score += (1.0 - score) * names.min(by_values) / 2.0;

        if parent_table.primary_key != Some(parent_at) {
            // A table's second key is the exception; most unique columns are so by chance.
            let is_second_key = child.name.is_key()
                && child.name.key_word == parent.name.key_word
                && parent.names_own_table >= OWN_KEY_NAME;
            let is_label =
                parent.field.hive_type.is_text() && (to_table > 0.0 || parent.name.is_key());
            score *= match () {
                () if is_second_key && to_column > 0.0 => 0.9,
                () if is_label => 0.6,
                () => 0.45,
            };
        }
        // A table's own key refers to another table only if it is named more after that one.
        let is_own_key = own_table.primary_key == Some(child_at) || child.names_own_table >= 0.9;
        let is_renamed_self = child.table == parent.table && child.names_own_table > 0.0;
        let names_other_table =
            self.matcher.refers(&child.name, &Name::default(), &parent_table.name);
        if (is_own_key && names_other_table <= child.names_own_table.max(0.7)) || is_renamed_self {
            score *= 0.3;
        }
        // `line_no` is the parent's own `line_no`, if it has one, and not its id.
        let is_namesake = |at: usize| {
            at != parent_at
                && self.columns[at].name == child.name
                && self.columns[at].names_own_table > 0.0
        };
        if parent_table.columns.clone().any(is_namesake) {
            score *= 0.45;
        }
        score *= parent.values.uniqueness()
            * if contained >= MIN_CONTAINMENT { contained } else { BEST_WITHOUT_KEY * contained };
        Verdict { score, names, reversed: false }
    }

    /// Names such as `manager_id` and `parent_id` give a role in place of a table.
    fn role_support(&self, child: &Column, parent: &Column) -> f64 {
        let is_own_table = child.table == parent.table;
        let is_person =
            has_person_role(&child.name) && is_table_of_people(&self.tables[parent.table].name);
        let is_self = is_own_table && SELF_ROLES.contains(&child.name.head());
        if is_person || is_self { 0.72 + 0.02 * f64::from(is_own_table) } else { 0.0 }
    }
}

/// How unlikely it is that `shared` of the child's values lie in the parent by chance, from 0 to 1.
fn surprise(child: &Column, parent: &Column, shared: u64) -> f64 {
    let few = 1.0 / (shared as f64 + 0.5);
    let chance = match parent.values.integer_range() {
        // Any small number is among the integers from 1 up. Gaps, or a far start, make a hit rarer.
        Some((low, high)) => {
            let (low, high) = (low as f64, high as f64);
            let density = (parent.values.distinct() as f64 / (high - low + 1.0)).min(1.0);
            let misses = child.values.distinct().saturating_sub(shared) as f64;
            let is_expected = shared as f64 <= 2.0 * density * (shared as f64 + misses)
                && misses > 0.1 * shared as f64;
            let gaps = if is_expected { 1.0 } else { density.powi(shared.min(4) as i32) };
            (gaps.max(density.sqrt()) * (high - low + 1.0) / (high - low.min(1.0) + 1.0)).max(few)
        }
        // Any two tables of the same years share their days.
        None if parent.field.hive_type.is_temporal() => few.max(0.3),
        None => few,
    };
    (1.0 - chance).max(0.0)
}

/// How unlikely it is that the child's integers end so near the parent's end by chance. Ids that
/// refer to a table of 500 rows stop just short of 500; other numbers have no reason to.
fn range_fit(child: &Column, parent: &Column, shared: u64) -> f64 {
    /// About how many tables a column's range could happen to fit.
    const RIVALS: f64 = 5.0;
    let Some(((_, end), (parent_start, parent_end))) =
        child.values.integer_range().zip(parent.values.integer_range())
    else {
        return 0.0;
    };
    let gap =
        (parent_end.abs_diff(end) + 1) as f64 / (parent_end.abs_diff(parent_start) + 1) as f64;
    (1.0 - (RIVALS * gap).max(1.0 / (shared as f64 + 0.5))).max(0.0)
}
