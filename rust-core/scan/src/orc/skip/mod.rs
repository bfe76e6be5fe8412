//! Finds the stripes and row groups in which a filter cannot match.
//!
//! Statistics are only a help: where they are missing, damaged or from a faulty writer, the rows
//! are read.

mod bloom;
mod statistics;

use std::cell::OnceCell;
use std::ops::Range;

use combwise_core::filter::{Column, Evidence, Predicate, Scalar, Statistics};
use combwise_core::{Context, HiveType, Result, field_names, find_name};
use orc_rust::proto::stream::Kind as StreamKind;
use rayon::prelude::*;

use self::bloom::Blooms;
use self::statistics::Scope;
use super::OrcFile;
use super::column::Source;
use super::index::{Entry, List, row_index};
use super::schema::count_types;
use super::tail::Tail;
use crate::{OpenFile, Selection};

/// To start again after a gap, each stream decompresses a block again, which costs more than
/// decoding this many row groups.
const MAX_READ_THROUGH: usize = 2;

/// A column of the predicate, as the file has it.
struct Stored<'a> {
    column: &'a Column,
    id: u32,
    hive_type: &'a HiveType,
}

impl OrcFile {
    pub(super) fn select_rows(
        &self,
        stripes: &[usize],
        predicate: &Predicate,
    ) -> Result<Vec<Selection>> {
        let tail = &self.tail;
        let mut columns: Vec<Stored> = predicate
            .columns()
            .into_iter()
            .filter_map(|column| Stored::find(column, tail))
            .collect();
        columns.sort_unstable_by_key(|stored| stored.id);
        columns.dedup_by_key(|stored| stored.id);
        if columns.is_empty()
            || !tail.writer.is_trusted(tail.group_rows > 0)
            || !tail.encrypted.is_empty()
        {
            return Ok(vec![Selection::All; stripes.len()]);
        }
        let metadata = List::read(&self.file.open()?, tail.stripe_statistics.clone(), tail);
        let of_stripes = metadata.items(tail.stripes.len());
        let select = |&at: &usize| {
            let of_types =
                of_stripes.as_ref().and_then(|all| List::split(all[at], tail.schema.type_count));
            let scope = Scope { tail, rows: tail.stripes[at].rows, zone: None };
            let statistics = |stored: usize| {
                scope.read(of_types.as_ref()?.get(columns[stored].id as usize)?, &columns[stored])
            };
            if !predicate.may_match(&Rows {
                columns: &columns,
                statistics: &statistics,
                may_hold: &|_, _| true,
            }) {
                return Ok(Selection::Nothing);
            }
            self.select_groups(&self.file.open()?, at, predicate, &columns)
                .context(|| format!("stripe {}", at + 1))
        };
        stripes.par_iter().map(select).collect()
    }

    fn select_groups(
        &self,
        file: &OpenFile,
        stripe: usize,
        predicate: &Predicate,
        columns: &[Stored],
    ) -> Result<Selection> {
        let (tail, stripe) = (&self.tail, &self.tail.stripes[stripe]);
        if tail.group_rows == 0 || stripe.rows == 0 {
            return Ok(Selection::All);
        }
        let (layout, groups) = (stripe.layout(file, tail)?, stripe.rows.div_ceil(tail.group_rows));
        let source = Source::new(file, tail, &layout);
        file.prefetch(columns.iter().map(|stored| layout.index(stored.id, StreamKind::RowIndex)))?;
        let indexes: Vec<Option<Vec<Entry>>> =
            columns.iter().map(|stored| row_index(source, stored.id, groups)).collect();
        if indexes.iter().all(Option::is_none) {
            return Ok(Selection::All);
        }
        let blooms: Vec<OnceCell<Option<Blooms>>> =
            columns.iter().map(|_| OnceCell::new()).collect();
        let rows = |group: usize| -> Range<usize> {
            group * tail.group_rows..stripe.rows.min((group + 1) * tail.group_rows)
        };
        let may_match = |group: usize| {
            let scope = Scope { tail, rows: rows(group).len(), zone: Some(&layout.writer_zone) };
            let statistics =
                |at: usize| scope.read(&indexes[at].as_ref()?[group].statistics, &columns[at]);
            let may_hold = |at: usize, values: &[Scalar]| {
                let blooms = blooms[at].get_or_init(|| Blooms::read(source, &columns[at], groups));
                blooms.as_ref().is_none_or(|blooms| blooms.may_hold(group, values))
            };
            predicate.may_match(&Rows { columns, statistics: &statistics, may_hold: &may_hold })
        };
        let mut wanted: Vec<bool> = (0..groups).map(may_match).collect();
        let kept: Vec<usize> = (0..groups).filter(|&group| wanted[group]).collect();
        for pair in kept.windows(2).filter(|pair| pair[1] - pair[0] <= MAX_READ_THROUGH + 1) {
            wanted[pair[0]..pair[1]].fill(true);
        }
        Ok(Selection::of_parts((0..groups).map(rows).zip(wanted)))
    }
}

impl<'a> Stored<'a> {
    /// `None` if the file's statistics say nothing about the values that are compared.
    fn find(column: &'a Column, tail: &'a Tail) -> Option<Self> {
        let mut id = tail.schema.ids[column.position];
        let mut hive_type = &tail.schema.fields[column.position].hive_type;
        for name in &column.fields {
            let HiveType::Struct(fields) = hive_type else { return None };
            let at = find_name(field_names(fields).into_iter(), name)?;
            id += 1 + fields[..at].iter().map(|field| count_types(&field.hive_type)).sum::<u32>();
            hive_type = &fields[at].hive_type;
        }
        column.keeps(hive_type).then_some(Self { column, id, hive_type })
    }
}

/// A stripe or a row group. The functions take a position in `columns`.
struct Rows<'a> {
    columns: &'a [Stored<'a>],
    statistics: &'a dyn Fn(usize) -> Option<Statistics>,
    may_hold: &'a dyn Fn(usize, &[Scalar]) -> bool,
}

impl Rows<'_> {
    fn find(&self, column: &Column) -> Option<usize> {
        self.columns.iter().position(|stored| stored.column == column)
    }
}

impl Evidence for Rows<'_> {
    fn statistics(&self, column: &Column) -> Option<Statistics> {
        (self.statistics)(self.find(column)?)
    }

    fn may_hold(&self, column: &Column, values: &[Scalar]) -> bool {
        self.find(column).is_none_or(|at| (self.may_hold)(at, values))
    }
}
