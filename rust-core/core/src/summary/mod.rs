//! The mergeable summary of a column.

mod bytes;
mod numbers;
mod sketch;
mod texts;
mod values;

use std::cmp::Reverse;
use std::mem::take;

use arrow_array::Array;
use arrow_buffer::{BooleanBuffer, NullBuffer};

use crate::arrays::{self, KeySink, span};
use crate::{Context, HiveType, Result, bail, field_names, match_names};
pub(crate) use numbers::Keys;
pub(crate) use sketch::Sketch;
pub(crate) use texts::{Address, TextCounts};
pub(crate) use values::Values;

/// Keeps every sum of counts clear of overflow.
const MAX_ROWS: u64 = 1 << 62;

/// A column's table of value counts. It takes rows and other summaries in any order with the same
/// result, and is exact until [`Summary::fit`] turns parts of it into sketches.
#[derive(Debug, Clone)]
pub struct Summary {
    pub(crate) hive_type: HiveType,
    pub(crate) rows: u64,
    pub(crate) nulls: u64,
    /// A scalar's values, or the sizes of lists and maps.
    pub(crate) values: Values,
    /// One for each of [`HiveType::children`].
    pub(crate) children: Vec<Summary>,
}

impl Summary {
    pub fn new(hive_type: &HiveType) -> Self {
        let children = hive_type.children().into_iter().map(Self::new).collect();
        Self {
            hive_type: hive_type.clone(),
            rows: 0,
            nulls: 0,
            values: Values::default(),
            children,
        }
    }

    pub fn hive_type(&self) -> &HiveType {
        &self.hive_type
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// Counts the rows of `array`, which has one of the forms that [`HiveType`] lists.
    pub fn add(&mut self, array: &dyn Array) -> Result<()> {
        self.add_within(array, None)
    }

    /// As in SQL, a field is null wherever its parent is.
    fn add_within(&mut self, array: &dyn Array, parent: Option<&NullBuffer>) -> Result<()> {
        let nulls = NullBuffer::union(array.logical_nulls().as_ref(), parent);
        let nulls = nulls.as_ref();
        let null_count = nulls.map_or(0, NullBuffer::null_count);
        if null_count == array.len() {
            self.add_nulls(null_count as u64);
            return Ok(());
        }
        match &self.hive_type {
            HiveType::Void => bail!("a void column holds a value"),
            HiveType::Array(_) | HiveType::Map(..) => self.add_entries(array, nulls)?,
            HiveType::Struct(fields) => {
                let arrays = arrays::struct_fields(array, fields)?;
                for ((child, field), values) in self.children.iter_mut().zip(fields).zip(arrays) {
                    match values {
                        Some(values) => child.add_within(values, nulls).context(|| &field.name)?,
                        None => child.add_nulls(array.len() as u64),
                    }
                }
            }
            HiveType::Union(variants) => {
                let (tags, arrays) = arrays::union_parts(array, variants)?;
                for (tag, (child, values)) in self.children.iter_mut().zip(arrays).enumerate() {
                    let chosen =
                        BooleanBuffer::collect_bool(tags.len(), |row| tags[row] as usize == tag);
                    child.add_within(
                        values,
                        NullBuffer::union(Some(&chosen.into()), nulls).as_ref(),
                    )?;
                }
            }
            scalar => self.values.add(array, nulls, scalar)?,
        }
        self.rows += array.len() as u64;
        self.nulls += null_count as u64;
        Ok(())
    }

    fn add_entries(&mut self, array: &dyn Array, nulls: Option<&NullBuffer>) -> Result<()> {
        let (offsets, parts) = arrays::entries(array, &self.hive_type)?;
        let sizes: Vec<i32> = offsets.windows(2).map(|ends| ends[1] - ends[0]).collect();
        self.values.numbers.sink(nulls).take(&sizes, i128::from);
        // Arrow lets a null list own entries, which are not data.
        let stretches = match nulls {
            Some(nulls) if (0..sizes.len()).any(|row| sizes[row] > 0 && nulls.is_null(row)) => {
                nulls.valid_slices().collect()
            }
            _ => vec![(0, array.len())],
        };
        for (first, end) in stretches {
            let entries = span(offsets, first).start..span(offsets, end - 1).end;
            for (child, part) in self.children.iter_mut().zip(parts) {
                child.add(&part.slice(entries.start, entries.len()))?;
            }
        }
        Ok(())
    }

    fn add_nulls(&mut self, rows: u64) {
        self.rows += rows;
        self.nulls += rows;
        if self.children_share_rows() {
            self.children.iter_mut().for_each(|child| child.add_nulls(rows));
        }
    }

    /// Fields and variants have a row for each of their parent's; elements have their own rows.
    fn children_share_rows(&self) -> bool {
        matches!(self.hive_type, HiveType::Struct(_) | HiveType::Union(_))
    }

    /// Takes in `other`. Types that differ are [widened](HiveType::widen), and a struct field that
    /// only one side has is null in the other's rows.
    pub fn merge(&mut self, mut other: Summary) -> Result<()> {
        if self.hive_type != other.hive_type {
            let wider =
                self.hive_type.widen(&other.hive_type).context(|| "the summaries do not merge")?;
            other.widen(&wider)?;
            self.widen(&wider)?;
        }
        if self.rows + other.rows > MAX_ROWS {
            bail!("the summaries hold more than {MAX_ROWS} rows");
        }
        self.rows += other.rows;
        self.nulls += other.nulls;
        self.values.merge(other.values, &value_type(&self.hive_type));
        self.children
            .iter_mut()
            .zip(other.children)
            .try_for_each(|(ours, theirs)| ours.merge(theirs))
    }

    fn widen(&mut self, wider: &HiveType) -> Result<()> {
        match (&self.hive_type, wider) {
            (same, wider) if same == wider => return Ok(()),
            (HiveType::Void, _) => *self = Self::all_null(wider, self.rows),
            (HiveType::Struct(old), HiveType::Struct(new)) => {
                let mut children: Vec<_> = take(&mut self.children).into_iter().map(Some).collect();
                for (field, at) in new.iter().zip(match_names(&field_names(new), &field_names(old)))
                {
                    let child = at.and_then(|at| children[at].take());
                    self.children
                        .push(child.unwrap_or_else(|| Self::all_null(&field.hive_type, self.rows)));
                }
            }
            (old, _) => self.values.widen(&value_type(old), &value_type(wider))?,
        }
        self.hive_type = wider.clone();
        self.children
            .iter_mut()
            .zip(wider.children())
            .try_for_each(|(child, wider)| child.widen(wider))
    }

    fn all_null(hive_type: &HiveType, rows: u64) -> Self {
        let mut summary = Self::new(hive_type);
        summary.add_nulls(rows);
        summary
    }

    /// The memory that it holds, in bytes.
    pub fn heap_size(&self) -> usize {
        let children = self.children.iter().map(|child| size_of::<Self>() + child.heap_size());
        self.values.heap_size() + children.sum::<usize>()
    }

    /// Gives back spare memory, without losing anything.
    pub fn compact(&mut self) {
        self.values.compact(&value_type(&self.hive_type));
        self.children.iter_mut().for_each(Self::compact);
    }

    /// Turns the largest parts into sketches until it holds at most `budget` bytes. A part that is
    /// smaller than a sketch stays exact, so a tiny budget may be exceeded.
    pub fn fit(&mut self, budget: usize) {
        if self.heap_size() <= budget {
            return;
        }
        self.compact();
        let mut excess = self.heap_size().saturating_sub(budget);
        let mut parts = Vec::new();
        self.collect_parts(&mut parts);
        parts.sort_by_cached_key(|(values, _)| Reverse(values.exact_size()));
        for (values, hive_type) in parts {
            if excess == 0 || values.exact_size() <= Sketch::USUAL_SIZE {
                break;
            }
            let before = values.heap_size();
            values.turn_into_sketch(&hive_type);
            excess = (excess + values.heap_size()).saturating_sub(before);
        }
    }

    fn collect_parts<'a>(&'a mut self, parts: &mut Vec<(&'a mut Values, HiveType)>) {
        parts.push((&mut self.values, value_type(&self.hive_type)));
        self.children.iter_mut().for_each(|child| child.collect_parts(parts));
    }

    /// Ids with their rows, as a summary, so that they merge and travel as any other does.
    pub fn of_id_counts(mut counts: Vec<(u64, u64)>) -> Self {
        counts.sort_unstable_by_key(|&(id, _)| id as i64);
        let mut summary = Self::new(&HiveType::BigInt);
        summary.rows = counts.iter().map(|&(_, rows)| rows).sum();
        summary
            .values
            .numbers
            .add_counted(counts.iter().map(|&(id, rows)| ((id as i64).into(), rows)));
        summary
    }

    /// The reverse of [`Self::of_id_counts`]. `None` if it has become a sketch.
    pub fn into_id_counts(mut self) -> Option<Vec<(u64, u64)>> {
        let counts = self.values.numbers.entries().map(|(id, rows)| (id as u64, rows));
        self.values.sketch.is_none().then(|| counts.collect())
    }

    /// The summary of each field of a struct. Other types have none.
    pub fn into_fields(self) -> Vec<(String, Summary)> {
        let HiveType::Struct(fields) = self.hive_type else { return Vec::new() };
        fields.into_iter().map(|field| field.name).zip(self.children).collect()
    }
}

/// The type of what [`Summary::values`] counts.
pub(crate) fn value_type(hive_type: &HiveType) -> HiveType {
    if hive_type.is_nested() { HiveType::Int } else { hive_type.clone() }
}
