//! The ORC reader. `docs/orc.md` says what it supports.
//!
//! From the file inwards: `tail` and `schema` describe the file, `stripe` finds a column's
//! streams, `stream` decompresses them a chunk at a time, `runs` undoes the run-length encodings
//! and `column` builds Arrow arrays. The innermost loops are in `kernels`.

mod codec;
mod column;
mod kernels;
mod runs;
mod schema;
mod stream;
mod stripe;
mod tail;
pub(crate) mod zone;

use combwise_core::{Context, Field, HiveType, Result, bail};

use self::column::{ColumnReader, Presence, Source};
use self::tail::Tail;
use crate::{Batch, BatchSink, DataFile, Extent, StoredFile};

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

    fn read(&self, split: usize, columns: &[usize], sink: &mut BatchSink) -> Result<()> {
        let stripe = &self.tail.stripes[split];
        if stripe.rows == 0 {
            return Ok(());
        }
        let place = || format!("stripe {}", split + 1);
        let file = self.file.open()?;
        let layout = stripe.layout(&file, &self.tail).context(place)?;
        let source = Source { file: &file, tail: &self.tail, layout: &layout };
        if let Some(row) = self.tail.schema.unnested
            && Presence::of(source, row).count(stripe.rows)? < stripe.rows
        {
            bail!("{}: it has Hive 2's delete events, which a major compaction removes", place());
        }
        let mut reader = StripeReader::new(source, columns).context(place)?;

        let (mut remaining, mut wanted) = (stripe.rows, BATCH_ROWS);
        while remaining > 0 {
            let batch = reader.next_batch(wanted.min(remaining)).context(place)?;
            remaining -= batch.rows;
            wanted = BATCH_ROWS.min(batch.rows * 2);
            sink(batch)?;
        }
        Ok(())
    }

    fn notes(&self) -> Vec<String> {
        let note = "some decimals have no declared precision: they are read as decimal(38,10), \
                    rounded to 10 places";
        self.tail.schema.has_undeclared_decimals.then(|| note.to_owned()).into_iter().collect()
    }
}

struct StripeReader<'a> {
    /// Some writers can mark a whole row as null.
    rows: Presence<'a>,
    columns: Vec<(&'a Field, ColumnReader<'a>)>,
}

impl<'a> StripeReader<'a> {
    fn new(source: Source<'a>, positions: &[usize]) -> Result<Self> {
        let schema = &source.tail.schema;
        let ids = |&at: &usize| schema.ids[at]..schema.ids.get(at + 1).copied().unwrap_or(u32::MAX);
        source.file.prefetch(positions.iter().flat_map(|at| source.layout.streams(ids(at))))?;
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
