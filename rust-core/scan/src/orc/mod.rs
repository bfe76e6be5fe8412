//! The ORC reader. `docs/orc.md` says what it supports.
//!
//! From the file inwards: `tail` and `schema` describe the file, `stripe` finds a column's
//! streams, `stream` decompresses them a chunk at a time, `runs` undoes the run-length encodings
//! and `column` builds Arrow arrays. The innermost loops are in `kernels`. Under a filter,
//! `skip` chooses the row groups and `index` finds where they start.

mod codec;
mod column;
mod index;
mod kernels;
mod runs;
mod schema;
mod skip;
mod stream;
mod stripe;
mod tail;
mod writer;
pub(crate) mod zone;

use std::cell::RefCell;
use std::ops::Range;

use combwise_core::filter::Predicate;
use combwise_core::{Context, Field, HiveType, Result, bail};

use self::column::{ColumnReader, Presence, Source};
use self::index::{Seeker, Starts};
use self::tail::Tail;
use crate::{Batch, BatchSink, DataFile, Extent, Selection, StoredFile};

const BATCH_ROWS: usize = 8192;
/// A batch has fewer rows where one of its arrays would be larger than this.
const ARRAY_BYTES: usize = 1 << 20;
/// The most that one row may put in an array.
const MAX_VALUE_BYTES: usize = 1 << 30;

/// Reads the file's metadata. Each stripe is a split.
pub fn open(file: &StoredFile) -> Result<Box<dyn DataFile>> {
    Ok(Box::new(OrcFile { tail: Tail::read(file)?, file: file.clone() }))
}

/// Like [`open`], but if the file holds a transactional table's events, the fields of their rows
/// take the place of the column `row`. Says whether it does.
pub(crate) fn open_in_table(
    file: &StoredFile,
    hybrid_calendar: Option<bool>,
) -> Result<(Box<dyn DataFile>, bool)> {
    let mut tail = Tail::read(file)?;
    if let Some(assumed) = hybrid_calendar.filter(|_| !tail.names_its_calendar) {
        tail.hybrid_calendar = assumed;
    }
    let holds_events = is_events(&tail.schema.fields);
    if holds_events {
        tail.schema.unnest_last();
    }
    Ok((Box::new(OrcFile { tail, file: file.clone() }), holds_events))
}

/// Hive 3.1's query-based compaction writes these names in lower case.
pub(crate) fn is_events(columns: &[Field]) -> bool {
    let names = crate::hive::EVENT_COLUMNS.iter().chain(&["row"]);
    columns.len() == names.clone().count()
        && names.zip(columns).all(|(name, column)| column.name.eq_ignore_ascii_case(name))
        && matches!(columns.last(), Some(Field { hive_type: HiveType::Struct(_), .. }))
}

pub(crate) fn count_rows(file: &StoredFile) -> Result<usize> {
    Ok(Tail::read(file)?.stripes.iter().map(|stripe| stripe.rows).sum())
}

struct OrcFile {
    file: StoredFile,
    tail: Tail,
}

impl DataFile for OrcFile {
    fn columns(&self) -> &[Field] {
        &self.tail.schema.fields
    }

    fn splits(&self) -> usize {
        self.tail.stripes.len()
    }

    fn extent(&self, split: usize) -> Extent {
        let stripe = &self.tail.stripes[split];
        Extent { start: stripe.start, rows: Some(stripe.rows) }
    }

    fn select(&self, splits: &[usize], predicate: &Predicate) -> Result<Vec<Selection>> {
        self.select_rows(splits, predicate)
    }

    fn read_selected(
        &self,
        split: usize,
        selection: &Selection,
        columns: &[usize],
        sink: &mut BatchSink,
    ) -> Result<()> {
        let stripe = &self.tail.stripes[split];
        if stripe.rows == 0 {
            return Ok(());
        }
        let place = || format!("stripe {}", split + 1);
        let file = self.file.open()?;
        let layout = stripe.layout(&file, &self.tail).context(place)?;
        let source = Source::new(&file, &self.tail, &layout);
        if let Some(row) = self.tail.schema.unnested
            && Presence::of(source, row).count(stripe.rows)? < stripe.rows
        {
            bail!("{}: it has Hive 2's delete events, which a major compaction removes", place());
        }
        let Selection::Rows { ranges, .. } = selection else {
            return read_ranges(
                source,
                None,
                columns,
                0,
                &selection.ranges(stripe.rows),
                sink,
                &place,
            );
        };
        let (dictionaries, group_rows) = (RefCell::default(), self.tail.group_rows.max(1));
        let source = Source { dictionaries: Some(&dictionaries), ..source };
        let seeker = Seeker::new(source, columns, stripe.rows.div_ceil(group_rows))?;
        for (at, range) in ranges.iter().enumerate() {
            let starts = if range.start > 0 {
                seeker.starts(range.start / group_rows)
            } else {
                Some(Starts::new())
            };
            let Some(starts) = starts.filter(|_| range.start % group_rows == 0) else {
                return read_ranges(source, None, columns, 0, &ranges[at..], sink, &place);
            };
            let ends = seeker.starts(range.end.div_ceil(group_rows));
            // Closing the file frees what was fetched for the range before.
            let file = self.file.open()?;
            let source = Source { file: &file, starts: Some(&starts), ..source };
            read_ranges(
                source,
                ends.as_ref(),
                columns,
                range.start,
                &ranges[at..=at],
                sink,
                &place,
            )?;
        }
        Ok(())
    }

    fn notes(&self) -> Vec<String> {
        let note = "some decimals have no declared precision: they are read as decimal(38,10), \
                    rounded to 10 places";
        self.tail.schema.has_undeclared_decimals.then(|| note.to_owned()).into_iter().collect()
    }
}

/// Decodes from `row`, at which `source` stands, and drops what lies outside `ranges`.
fn read_ranges(
    source: Source,
    ends: Option<&Starts>,
    columns: &[usize],
    mut row: usize,
    ranges: &[Range<usize>],
    sink: &mut BatchSink,
    place: &dyn Fn() -> String,
) -> Result<()> {
    prefetch(source, ends, columns).context(place)?;
    let (mut reader, mut wanted) = (StripeReader::new(source, columns).context(place)?, BATCH_ROWS);
    for range in ranges {
        while row < range.end {
            let is_inside = row >= range.start;
            let end = if is_inside { range.end } else { range.start };
            let batch = reader.next_batch(wanted.min(end - row)).context(place)?;
            row += batch.rows;
            wanted = BATCH_ROWS.min(batch.rows * 2);
            if is_inside {
                sink(batch)?;
            }
        }
    }
    Ok(())
}

/// Announces the columns' streams, from where `source` stands to a little past `ends`.
fn prefetch(source: Source, ends: Option<&Starts>, columns: &[usize]) -> Result<()> {
    let Source { file, tail, layout, starts, dictionaries } = source;
    let ids =
        |&at: &usize| tail.schema.ids[at]..tail.schema.ids.get(at + 1).copied().unwrap_or(u32::MAX);
    let overrun = 2 * tail.compression.block_bytes.max(128 << 10) as u64;
    let streams = columns.iter().flat_map(|at| layout.streams(ids(at)));
    file.prefetch(streams.filter_map(|(name, all)| {
        let offset = |of: Option<&Starts>| Some(all.start.saturating_add(of?.get(name)?.offset));
        let is_kept = offset(starts).is_none()
            && dictionaries.is_some_and(|kept| kept.borrow().contains_key(&name.0))
            && starts.is_some();
        let end = offset(ends).map_or(all.end, |end| end.saturating_add(overrun).min(all.end));
        (!is_kept).then(|| offset(starts).unwrap_or(all.start).min(end)..end)
    }))
}

struct StripeReader<'a> {
    /// Some writers can mark a whole row as null.
    rows: Presence<'a>,
    columns: Vec<(&'a Field, ColumnReader<'a>)>,
}

impl<'a> StripeReader<'a> {
    fn new(source: Source<'a>, positions: &[usize]) -> Result<Self> {
        let schema = &source.tail.schema;
        let columns = positions.iter().map(|&position| {
            let (field, mut id) = (&schema.fields[position], schema.ids[position]);
            let reader = ColumnReader::new(source, &field.hive_type, &mut id);
            Ok((field, reader.context(|| place_of(field))?))
        });
        let rows = if schema.root_is_struct { Presence::of(source, 0) } else { Presence::all() };
        Ok(Self { rows, columns: columns.collect::<Result<_>>()? })
    }

    fn next_batch(&mut self, mut rows: usize) -> Result<Batch> {
        for (field, reader) in &mut self.columns {
            rows = rows_that_fit(reader, &mut self.rows, rows).context(|| place_of(field))?;
        }
        let nulls = self.rows.read(rows, None)?;
        let columns = (self.columns.iter_mut())
            .map(|(field, reader)| reader.read(rows, nulls.as_ref()).context(|| place_of(field)));
        Ok(Batch { rows, columns: columns.collect::<Result<_>>()? })
    }
}

fn rows_that_fit(
    reader: &mut ColumnReader,
    presence: &mut Presence,
    mut rows: usize,
) -> Result<usize> {
    while rows > 1 {
        if reader.fits(presence.count(rows)?, ARRAY_BYTES)? {
            return Ok(rows);
        }
        rows /= 2;
    }
    if !reader.fits(presence.count(1)?, MAX_VALUE_BYTES)? {
        bail!("a value is larger than the limit of 1 GiB, or its length is damaged");
    }
    Ok(1)
}

fn place_of(field: &Field) -> String {
    format!("column {}", field.name)
}
