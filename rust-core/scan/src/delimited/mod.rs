//! Delimited text: CSV as people and spreadsheets save it, and Hive's text files.

mod dialect;
mod grid;
mod layout;
mod sample;
mod survey;

use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray};
use combwise_core::{Context, Field, HiveType, Result, bail, match_names};

use crate::text::{self, Body, Conventions, Evidence, Reading, Span};
use crate::{Batch, BatchSink, DataFile, Selection, StoredFile, TextOptions};
use dialect::Dialect;
use grid::Grid;
use survey::Survey;

/// Opens the files of one table. Every row of every file is read, to give each column one type.
pub fn open(files: &[StoredFile], options: &TextOptions) -> Result<Vec<Box<dyn DataFile>>> {
    let mut table = Table::default();
    let survey = |source: &_| Survey::of(source, options);
    text::survey_files(files, options, survey, |survey| table.add(survey))?;
    if let ([file], []) = (files, &table.names[..]) {
        bail!("{file}: the file is empty");
    }
    Ok(table.into_files(options))
}

/// Types values that stand outside any file, such as those of a partition key. A spelling that
/// would need a note leaves them strings.
pub fn infer_column(values: &[Option<&str>]) -> (HiveType, ArrayRef) {
    let (mut text, mut evidence) = (Vec::new(), Evidence::default());
    let mut spans = Vec::with_capacity(values.len());
    for value in values.iter().map(|value| value.unwrap_or_default().as_bytes()) {
        spans.push(Span::new(text.len(), text.len() + value.len()));
        text.extend(value);
        evidence.observe(value);
    }
    let mut is_plain = !values.iter().flatten().any(|value| value.trim().is_empty());
    let conventions = Conventions { point_is_decimal: true, ..Conventions::default() };
    let reading = evidence.settle(&conventions, &mut |_| is_plain = false);
    match reading.array(&text, spans.into_iter()) {
        Ok(array) if is_plain => (reading.hive_type, array),
        _ => (HiveType::String, Arc::new(StringArray::from(values.to_vec()))),
    }
}

/// The surveys of a table's files, with their columns matched by name.
#[derive(Default)]
struct Table {
    names: Vec<String>,
    evidence: Vec<Evidence>,
    files: Vec<TableFile>,
}

struct TableFile {
    body: Body,
    dialect: Dialect,
    notes: Vec<String>,
    /// For each column, its field in a row and its place in the table. Like files share this.
    places: Arc<[(usize, usize)]>,
}

impl Table {
    fn add(&mut self, Survey { body, dialect, columns, notes }: Survey) -> Result<()> {
        let names: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
        let known: Vec<_> = self.names.iter().map(String::as_str).collect();
        let matches = match_names(&names, &known);
        if !names.is_empty() && !known.is_empty() && matches.iter().all(Option::is_none) {
            bail!(
                "it shares no column name with the files before it: {:?} is not {:?}; give \
                 --no-header if the files have no header",
                names[0],
                known[0]
            );
        }
        let mut places = Vec::with_capacity(columns.len());
        for (column, found) in columns.into_iter().zip(matches) {
            let place = found.unwrap_or_else(|| {
                self.names.push(column.name);
                self.evidence.push(Evidence::default());
                self.names.len() - 1
            });
            self.evidence[place].merge(&column.evidence);
            places.push((column.field, place));
        }
        if self.names.len() > text::MAX_COLUMNS {
            bail!("the table's files have more than {} column names", text::MAX_COLUMNS);
        }
        let same = self.files.last().map(|file| &file.places).filter(|last| last[..] == places[..]);
        let places = same.cloned().unwrap_or_else(|| places.into());
        self.files.push(TableFile { body, dialect, notes, places });
        Ok(())
    }

    fn conventions(&self, options: &TextOptions) -> Conventions {
        let proven = Conventions::proven_by(&self.evidence);
        // Semicolons come from the countries where 1.234 is over a thousand, and commas do not.
        let point_is_decimal = self.files.iter().all(|file| match file.dialect.separator {
            b';' => false,
            b',' => true,
            _ => proven.proven_mark != Some(b','),
        });
        let (given_mark, given_order) = (options.decimal_mark, options.date_order);
        Conventions { given_mark, given_order, point_is_decimal, ..proven }
    }

    fn into_files(mut self, options: &TextOptions) -> Vec<Box<dyn DataFile>> {
        if options.all_text {
            self.evidence.iter_mut().for_each(Evidence::observe_text);
        }
        let conventions = self.conventions(options);
        let mut notes = Vec::new();
        let readings: Vec<_> = (self.names.iter().zip(&self.evidence))
            .map(|(name, evidence)| {
                evidence
                    .settle(&conventions, &mut |note| notes.push(format!("column {name}: {note}")))
            })
            .collect();
        let mut columns = Arc::new(Columns::default());
        let mut files: Vec<Box<dyn DataFile>> = Vec::with_capacity(self.files.len());
        let is_alone = self.files.len() == 1;
        for TableFile { body, dialect, notes: mut own_notes, places } in self.files {
            if !Arc::ptr_eq(&places, &columns.places) {
                let field = |place: usize| {
                    Field::new(&self.names[place], readings[place].hive_type.clone())
                };
                columns = Arc::new(Columns {
                    fields: places.iter().map(|&(_, place)| field(place)).collect(),
                    readings: places.iter().map(|&(_, place)| readings[place].clone()).collect(),
                    places,
                });
            }
            if !is_alone {
                let file = &body.source().file;
                own_notes.iter_mut().for_each(|note| *note = format!("{file}: {note}"));
            }
            // Notes on columns are the table's, so its first file tells them.
            own_notes.splice(..0, notes.drain(..));
            let columns = Arc::clone(&columns);
            files.push(Box::new(DelimitedFile { body, dialect, notes: own_notes, columns }));
        }
        files
    }
}

#[derive(Default)]
struct Columns {
    fields: Vec<Field>,
    readings: Vec<Reading>,
    places: Arc<[(usize, usize)]>,
}

struct DelimitedFile {
    body: Body,
    dialect: Dialect,
    notes: Vec<String>,
    columns: Arc<Columns>,
}

impl DataFile for DelimitedFile {
    fn columns(&self) -> &[Field] {
        &self.columns.fields
    }

    fn splits(&self) -> usize {
        self.body.splits()
    }

    fn read_selected(
        &self,
        split: usize,
        _: &Selection,
        columns: &[usize],
        sink: &mut BatchSink,
    ) -> Result<()> {
        let Columns { fields, readings, places } = &*self.columns;
        let mut grid = Grid::default();
        self.body.read(split, |block| {
            grid.fill(&self.dialect, &mut block.text)?;
            for rows in grid.rows.chunks(text::rows_per_batch(columns.len())) {
                let arrays = columns.iter().map(|&column| {
                    let array =
                        readings[column].array(&block.text, grid.column(rows, places[column].0));
                    array.context(|| format!("column {}", fields[column].name))
                });
                sink(Batch { rows: rows.len(), columns: arrays.collect::<Result<_>>()? })?;
            }
            Ok(())
        })
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }
}
