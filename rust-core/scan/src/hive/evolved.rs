//! A file seen through its table's columns, which may have changed since it was written.

use combwise_core::filter::{Column, Predicate};
use combwise_core::{Context, Error, Field, Result, field_names, match_names};

use super::Descriptor;
use super::convert::{Reader, check, convert, is_same};
use crate::{Batch, BatchSink, DataFile, Format, Selection};

pub(super) struct Evolved {
    file: Box<dyn DataFile>,
    reader: Reader,
    /// The table's columns that the file has.
    columns: Vec<Field>,
    /// Where each of them is in the file.
    sources: Vec<usize>,
}

impl Evolved {
    pub fn new(
        file: Box<dyn DataFile>,
        format: Format,
        table: &[Field],
        descriptor: &Descriptor,
    ) -> Self {
        let known = descriptor.columns.as_ref().map_or(table.len(), Vec::len);
        let (table, stored) = (&table[..known.min(table.len())], field_names(file.columns()));
        let is_placeholder = |name: &&str| {
            name.strip_prefix("_col").is_some_and(|number| number.parse::<u32>().is_ok())
        };
        let sources = if descriptor.by_position
            || !format.is_columnar()
            || format == Format::Orc && stored.iter().all(is_placeholder)
        {
            (0..table.len()).map(|at| (at < stored.len()).then_some(at)).collect()
        } else {
            match_names(&field_names(table), &stored)
        };
        let found =
            table.iter().zip(sources).filter_map(|(column, at)| Some((column.clone(), at?)));
        let (columns, sources) = found.unzip();
        let reader = Reader { format, is_hive_3: descriptor.is_hive_3 };
        Self { file, reader, columns, sources }
    }

    /// The columns that cannot be converted, each with the reason.
    pub fn clashes(&self) -> impl Iterator<Item = (&str, Error)> {
        self.columns.iter().zip(&self.sources).filter_map(|(column, &at)| {
            let checked =
                check(&self.file.columns()[at].hive_type, &column.hive_type, self.reader.format);
            Some((&*column.name, checked.context(|| format!("column {}", column.name)).err()?))
        })
    }
}

impl DataFile for Evolved {
    fn columns(&self) -> &[Field] {
        &self.columns
    }

    fn splits(&self) -> usize {
        self.file.splits()
    }

    fn select(&self, splits: &[usize], predicate: &Predicate) -> Result<Vec<Selection>> {
        // Other conversions may reorder values, or make nulls of them.
        let place = |column: &Column| {
            let position = self.sources[column.position];
            let (from, to) = (
                &self.file.columns()[position].hive_type,
                &self.columns[column.position].hive_type,
            );
            let is_exact = [from, to].iter().all(|of| of.is_numeric() && !of.is_floating());
            let is_widened = is_exact && from.widen(to).as_ref() == Ok(to);
            (is_widened || is_same(from, to)).then(|| Column { position, ..column.clone() })
        };
        self.file.select(splits, &predicate.moved(&place))
    }

    fn read_selected(
        &self,
        split: usize,
        selection: &Selection,
        columns: &[usize],
        sink: &mut BatchSink,
    ) -> Result<()> {
        let stored: Vec<usize> = columns.iter().map(|&at| self.sources[at]).collect();
        self.file.read_selected(
            split,
            selection,
            &stored,
            &mut |Batch { rows, columns: arrays }| {
                let converted = arrays.iter().zip(columns).map(|(array, &at)| {
                    let (from, to) = (&self.file.columns()[self.sources[at]], &self.columns[at]);
                    convert(array, &from.hive_type, &to.hive_type, self.reader)
                        .context(|| format!("column {}", to.name))
                });
                sink(Batch { rows, columns: converted.collect::<Result<_>>()? })
            },
        )
    }

    fn notes(&self) -> Vec<String> {
        self.file.notes()
    }
}
