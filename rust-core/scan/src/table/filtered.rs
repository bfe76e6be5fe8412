//! A table under a filter: what need not be read, and which of the other rows match.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use arrow_array::NullArray;
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use combwise_core::filter::{Column, Predicate};
use combwise_core::{Context, Result, bail};
use rayon::prelude::*;

use super::{NamedBucket, Split, Table};
use crate::{Batch, BatchSink, Format, Selection, Skipped};

/// For how many rows all open tables together remember whether they match, at one bit each.
const MAX_REMEMBERED_ROWS: usize = 256 << 20;

static REMEMBERED_ROWS: AtomicUsize = AtomicUsize::new(0);

pub(super) struct Filtered {
    /// `None` for a file in a partition that cannot match.
    files: Vec<Option<FilteredFile>>,
    /// Its share of [`REMEMBERED_ROWS`].
    remembered_rows: AtomicUsize,
}

impl Filtered {
    fn may_remember(&self, rows: usize) -> bool {
        self.remembered_rows.fetch_add(rows, Ordering::Relaxed);
        REMEMBERED_ROWS.fetch_add(rows, Ordering::Relaxed) < MAX_REMEMBERED_ROWS
    }
}

impl Drop for Filtered {
    fn drop(&mut self) {
        REMEMBERED_ROWS.fetch_sub(*self.remembered_rows.get_mut(), Ordering::Relaxed);
    }
}

struct FilteredFile {
    /// What is left of the filter, given the file's partition and the columns that it lacks.
    predicate: Predicate,
    splits: Vec<Selection>,
    /// By split, which of its selected rows match. A split is often read once for each column.
    matches: Vec<OnceLock<BooleanBuffer>>,
}

impl Table {
    /// Leaves only the rows for which `predicate` is true. It must be bound to [`Self::columns`].
    /// This reads the statistics of the files, and [`Self::skipped`] tells what they spared.
    pub fn filter(&mut self, predicate: &Predicate) -> Result<()> {
        if self.filtered.is_some() {
            bail!("{} is filtered already", self.name());
        }
        predicate.positions().into_iter().try_for_each(|column| self.check_column(column))?;
        let files = (0..self.files.len()).into_par_iter().map(|at| self.filter_file(at, predicate));
        let files = files.collect::<Result<Vec<_>>>()?;
        self.skipped += self.count_skipped(&files);
        self.filtered = Some(Filtered { files, remembered_rows: 0.into() });
        Ok(())
    }

    /// Counts among the skipped the partitions that were pruned before the table was opened.
    pub fn without_partitions(mut self, pruned: u64) -> Self {
        self.skipped.partitions += pruned;
        self
    }

    /// `None` without a filter.
    pub fn skipped(&self) -> Option<Skipped> {
        self.filtered.as_ref().map(|_| self.skipped)
    }

    fn filter_file(&self, at: usize, predicate: &Predicate) -> Result<Option<FilteredFile>> {
        let file = &self.files[at];
        let key = |column: usize| {
            Some(self.partition_values[column.checked_sub(file.positions.len())?].slice(at, 1))
        };
        if !self.partition_values.is_empty() && predicate.given(&key)?.as_constant() == Some(false)
        {
            return Ok(None);
        }
        let in_file = |column: usize| file.positions.get(column).copied().flatten();
        let lacking = |column| in_file(column).is_none().then(|| Arc::new(NullArray::new(1)) as _);
        let predicate = predicate.given(&|column| key(column).or_else(|| lacking(column)))?;
        let stored = predicate.moved(&|column| {
            Some(Column { position: in_file(column.position)?, ..column.clone() })
        });
        let all: Vec<usize> = (0..file.data.splits()).collect();
        let mut splits = match stored.as_constant() {
            Some(true) => vec![Selection::All; all.len()],
            Some(false) => vec![Selection::Nothing; all.len()],
            None => file.data.select(&all, &stored).context(|| &file.stored)?,
        };
        self.skip_other_bucket(at, &predicate, &mut splits)?;
        let matches = all.iter().map(|_| OnceLock::new()).collect();
        Ok(Some(FilteredFile { predicate, splits, matches }))
    }

    /// A file's name is not proof: `LOAD DATA` and `ALTER TABLE` leave rows in the wrong bucket, and
    /// nothing records it. So all of its keys are tested, which spares its other columns.
    fn skip_other_bucket(
        &self,
        at: usize,
        predicate: &Predicate,
        splits: &mut [Selection],
    ) -> Result<()> {
        let file = &self.files[at];
        let Some(NamedBucket { bucketing, number, is_trusted }) = &file.bucket else {
            return Ok(());
        };
        let wanted = bucketing.matching(predicate, &self.columns);
        if wanted.is_none_or(|wanted| wanted.contains(number)) {
            return Ok(());
        }
        if *is_trusted {
            splits.fill(Selection::Nothing);
        } else if file.format.is_columnar() {
            let on_keys = predicate.moved(&|column| {
                bucketing.columns.contains(&column.position).then(|| column.clone())
            });
            for (part, selection) in splits.iter_mut().enumerate() {
                let split = Split { file: at, part, bytes: 0 };
                if !selection.is_nothing() && !self.has_match(split, selection, &on_keys)? {
                    *selection = Selection::Nothing;
                }
            }
        }
        Ok(())
    }

    fn has_match(
        &self,
        split: Split,
        selection: &Selection,
        predicate: &Predicate,
    ) -> Result<bool> {
        let (positions, mut found) = (predicate.positions(), false);
        self.read_selected(split, selection, &positions, &mut |batch| {
            found |= evaluate(predicate, &positions, &batch)?.count_set_bits() > 0;
            Ok(())
        })?;
        Ok(found)
    }

    fn count_skipped(&self, files: &[Option<FilteredFile>]) -> Skipped {
        let (mut skipped, mut partitions) = (Skipped::default(), HashSet::new());
        for (file, filtered) in self.files.iter().zip(files) {
            let splits = filtered.as_ref().map_or(&[][..], |filtered| &filtered.splits);
            let dropped = splits.iter().filter(|split| split.is_nothing()).count() as u64;
            if filtered.is_none() {
                partitions.insert(partition_of(&file.stored.to_string()).to_owned());
                skipped.bytes += file.bytes;
            } else if dropped > 0 && dropped == splits.len() as u64 {
                skipped.files += 1;
                skipped.bytes += file.bytes;
            } else {
                let (whole, parts) = match file.format {
                    Format::Parquet => (&mut skipped.row_groups, &mut skipped.pages),
                    _ => (&mut skipped.stripes, &mut skipped.row_groups),
                };
                *whole += dropped;
                *parts += splits.iter().map(Selection::skipped_parts).sum::<u64>();
                let rows = |at| file.data.extent(at).rows.unwrap_or(1) as f64;
                let (all, spared) =
                    splits.iter().enumerate().fold((0.0, 0.0), |sums, (at, split)| {
                        (sums.0 + rows(at), sums.1 + rows(at) * split.skipped_share())
                    });
                skipped.bytes += (file.bytes as f64 * spared / f64::max(all, 1.0)) as u64;
            }
        }
        Skipped { partitions: partitions.len() as u64, ..skipped }
    }

    pub(super) fn is_skipped(&self, split: &Split) -> bool {
        self.filtered.as_ref().is_some_and(|filtered| {
            let file = filtered.files[split.file].as_ref();
            file.is_none_or(|file| file.splits[split.part].is_nothing())
        })
    }

    /// Hands one split's rows to `sink`. `columns` are distinct positions in [`Self::columns`].
    pub fn read(&self, split: Split, columns: &[usize], sink: &mut BatchSink) -> Result<()> {
        let Some(filtered) = &self.filtered else {
            return self.read_selected(split, &Selection::All, columns, sink);
        };
        let Some(file) = &filtered.files[split.file] else { return Ok(()) };
        let (selection, remembered) = (&file.splits[split.part], &file.matches[split.part]);
        if file.predicate.as_constant() == Some(true) {
            return self.read_selected(split, selection, columns, sink);
        }
        if let Some(matches) = remembered.get() {
            if matches.count_set_bits() == 0 {
                return Ok(());
            }
            let mut done = 0;
            return self.read_selected(split, selection, columns, &mut |batch| {
                let start = done;
                done += batch.rows;
                if done > matches.len() {
                    bail!("{}: it changed while it was read", self.files[split.file].stored);
                }
                batch.send_kept(matches.slice(start, done - start), sink)
            });
        }
        let extra = file.predicate.positions().into_iter().filter(|at| !columns.contains(at));
        let all: Vec<usize> = columns.iter().copied().chain(extra).collect();
        let mut matches = Some(BooleanBufferBuilder::new(0));
        self.read_selected(split, selection, &all, &mut |mut batch| {
            let kept = evaluate(&file.predicate, &all, &batch)?;
            if matches.is_some() && !filtered.may_remember(batch.rows) {
                matches = None;
            }
            matches.iter_mut().for_each(|matches| matches.append_buffer(&kept));
            batch.columns.truncate(columns.len());
            batch.send_kept(kept, sink)
        })?;
        if let Some(mut matches) = matches {
            remembered.get_or_init(|| matches.finish());
        }
        Ok(())
    }
}

/// `positions` are those of the batch's columns in the table.
fn evaluate(predicate: &Predicate, positions: &[usize], batch: &Batch) -> Result<BooleanBuffer> {
    let array = |column| positions.iter().position(|&at| at == column);
    predicate.evaluate(batch.rows, &|column| Some(batch.columns[array(column)?].clone()))
}

/// A file's address up to its last `key=value` directory.
fn partition_of(file: &str) -> &str {
    let ends = file.rmatch_indices('/').map(|(end, _)| &file[..end]);
    let is_key =
        |directory: &&str| directory.rsplit('/').next().is_some_and(|name| name.contains('='));
    ends.clone().find(is_key).or(ends.clone().next()).unwrap_or(file)
}
