//! A table: its files under one schema, with the partition keys as its last columns.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use arrow_array::{ArrayRef, DictionaryArray, Int32Array, NullArray, StringArray};
use combwise_core::{
    Cells, Context, Error, Field, HiveType, Result, bail, field_names, find_name, match_names,
};
use rayon::prelude::*;

use crate::directory::Listed;
use crate::{Batch, BatchSink, DataFile, Format, Source, StoredFile, TextOptions, delimited};

/// Thousands of files could each have something to say.
const MAX_NOTES: usize = 50;

pub struct Table {
    source: Source,
    columns: Vec<Field>,
    files: Vec<TableFile>,
    /// For each partition key, its value in each file.
    partition_values: Vec<ArrayRef>,
    clashes: BTreeMap<String, Error>,
    notes: Vec<String>,
}

struct TableFile {
    stored: StoredFile,
    format: Format,
    data: Box<dyn DataFile>,
    /// Where each of the table's stored columns is in this file.
    positions: Vec<Option<usize>>,
}

/// A part of a table that can be read on its own.
#[derive(Debug, Clone, Copy)]
pub struct Split {
    file: usize,
    part: usize,
    /// Its share of the file's size.
    pub bytes: u64,
}

impl Table {
    pub fn open(source: &Source, options: &TextOptions) -> Result<Self> {
        let listed = source.list()?;
        let (keys, partition_values) = partition_columns(&listed, options)?;
        let mut files = open_files(listed, options)?;
        let (mut columns, clashes) = common_schema(&files)?;
        // Hive and Spark take a partition key from the directory, even if the files hold it too.
        columns.retain(|column| find_name(field_names(&keys).into_iter(), &column.name).is_none());
        let names = field_names(&columns);
        files.par_iter_mut().for_each(|file| {
            file.positions = match_names(&names, &field_names(file.data.columns()))
        });
        let notes = notes(&files, &columns);
        columns.extend(keys);
        Ok(Self { source: source.clone(), columns, files, partition_values, clashes, notes })
    }

    pub fn name(&self) -> &str {
        &self.source.name
    }

    /// The database, if it is known, then the table.
    pub fn sql_name(&self) -> &[String] {
        &self.source.sql_name
    }

    pub fn columns(&self) -> &[Field] {
        &self.columns
    }

    /// Fails for a column that cannot be read, because its files disagree on its type.
    pub fn check_column(&self, column: usize) -> Result<()> {
        self.clashes.get(&self.columns[column].name).cloned().map_or(Ok(()), Err)
    }

    /// The last of [`Self::columns`].
    pub fn partition_keys(&self) -> &[Field] {
        &self.columns[self.columns.len() - self.partition_values.len()..]
    }

    /// The positions of the named columns, or of all columns if none is named.
    pub fn select(&self, names: &[String]) -> Result<Vec<usize>> {
        let available = field_names(&self.columns);
        let mut positions = Vec::new();
        for name in names {
            match find_name(available.iter().copied(), name) {
                Some(at) if positions.contains(&at) => bail!("the column {name} is named twice"),
                Some(at) => positions.push(at),
                None => bail!(
                    "{} has no column {name}; its columns are {:.1000}",
                    self.name(),
                    available.join(", ")
                ),
            }
        }
        Ok(if names.is_empty() { (0..available.len()).collect() } else { positions })
    }

    pub fn files(&self) -> impl ExactSizeIterator<Item = (&StoredFile, Format)> {
        self.files.iter().map(|file| (&file.stored, file.format))
    }

    /// What a person should know about how the files were understood.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// In the order of the rows.
    pub fn splits(&self) -> Vec<Split> {
        let of_file = |(at, file): (usize, &TableFile)| {
            let (parts, size) = (file.data.splits(), file.stored.size());
            (0..parts).map(move |part| Split { file: at, part, bytes: size.div_ceil(parts as u64) })
        };
        self.files.iter().enumerate().flat_map(of_file).collect()
    }

    /// Hands one split's rows to `sink`. `columns` are distinct positions in [`Self::columns`].
    pub fn read(&self, split: Split, columns: &[usize], sink: &mut BatchSink) -> Result<()> {
        columns.iter().try_for_each(|&column| self.check_column(column))?;
        let file = &self.files[split.file];
        let in_file = |column: usize| file.positions.get(column).copied().flatten();
        let stored: Vec<usize> = columns.iter().filter_map(|&column| in_file(column)).collect();
        let partition: Vec<ArrayRef> =
            self.partition_values.iter().map(|values| values.slice(split.file, 1)).collect();
        // The sink's own errors are not the file's fault, so they do not get its name.
        let mut sunk = Ok(());
        let read = file.data.read(split.part, &stored, &mut |Batch { rows, columns: arrays }| {
            let mut arrays = arrays.into_iter();
            let array = |&column: &usize| match column.checked_sub(file.positions.len()) {
                Some(key) => repeated(&partition[key], rows),
                None => in_file(column)
                    .and_then(|_| arrays.next())
                    .unwrap_or_else(|| Arc::new(NullArray::new(rows))),
            };
            sunk = sink(Batch { rows, columns: columns.iter().map(array).collect() });
            sunk.clone()
        });
        sunk.and(read.context(|| &file.stored))
    }
}

fn repeated(value: &ArrayRef, rows: usize) -> ArrayRef {
    Arc::new(DictionaryArray::new(Int32Array::from_value(0, rows), value.clone()))
}

fn partition_columns(
    listed: &[Listed],
    options: &TextOptions,
) -> Result<(Vec<Field>, Vec<ArrayRef>)> {
    let Some(first) = listed.first() else { return Ok(Default::default()) };
    let keys = |entry: &Listed| {
        entry.partition.iter().map(|(key, _)| key.to_lowercase()).collect::<Vec<_>>()
    };
    if let Some(other) = listed.iter().find(|entry| keys(entry) != keys(first)) {
        bail!("{} and {} are not partitioned by the same keys", first.file, other.file);
    }
    let column = |(at, (key, _)): (usize, &(String, _))| {
        let values: Vec<_> = listed.iter().map(|entry| entry.partition[at].1.as_deref()).collect();
        let inferred = (!options.all_text).then(|| delimited::infer_column(&values));
        let as_text =
            || (HiveType::String, Arc::new(StringArray::from(values.clone())) as ArrayRef);
        let (hive_type, array) = inferred
            .filter(|(hive_type, array)| keeps_apart(&values, array, hive_type))
            .unwrap_or_else(as_text);
        (Field::new(key, hive_type), array)
    };
    Ok(first.partition.iter().enumerate().map(column).unzip())
}

/// Partitions such as `v=1.1` and `v=1.10` must not become one.
fn keeps_apart(values: &[Option<&str>], typed: &ArrayRef, hive_type: &HiveType) -> bool {
    Cells::new(typed, hive_type).is_ok_and(|cells| {
        let spelled =
            (0..values.len()).map(|row| cells.text(row, &mut String::new()).map(Cow::into_owned));
        spelled.collect::<HashSet<_>>().len() == values.iter().collect::<HashSet<_>>().len()
    })
}

/// Keeps the order of `listed`. The format may change from one partition to the next.
fn open_files(listed: Vec<Listed>, options: &TextOptions) -> Result<Vec<TableFile>> {
    let formats = listed.par_iter().map(|entry| Format::of(&entry.file).context(|| &entry.file));
    let formats: Vec<Format> = formats.collect::<Result<_>>()?;
    let mut by_format = BTreeMap::<Format, Vec<StoredFile>>::new();
    for (at, (entry, &format)) in listed.iter().zip(&formats).enumerate() {
        if at > 0 && format != formats[at - 1] && entry.partition == listed[at - 1].partition {
            let (other, other_format) = (&listed[at - 1].file, formats[at - 1]);
            bail!("{} is {format} but {other} is {other_format}; {SEVERAL_TABLES}", entry.file);
        }
        by_format.entry(format).or_default().push(entry.file.clone());
    }
    let mut opened = BTreeMap::new();
    for (format, files) in by_format {
        opened.insert(format, format.open(&files, options)?.into_iter());
    }
    let file = |(entry, format): (Listed, Format)| {
        let data = opened
            .get_mut(&format)
            .and_then(Iterator::next)
            .ok_or_else(|| Error::new("a file was not opened"))?;
        Ok(TableFile { stored: entry.file, format, data, positions: Vec::new() })
    };
    listed.into_iter().zip(formats).map(file).collect()
}

const SEVERAL_TABLES: &str =
    "if they are different tables, name them one by one or use --warehouse";

/// The columns of all files, and by name the error of each whose types do not widen to one.
fn common_schema(files: &[TableFile]) -> Result<(Vec<Field>, BTreeMap<String, Error>)> {
    let (mut columns, mut clashes) = (Vec::<Field>::new(), BTreeMap::new());
    for file in files.iter().filter(|file| !file.data.columns().is_empty()) {
        let theirs = file.data.columns();
        let positions = match_names(&field_names(theirs), &field_names(&columns));
        if !columns.is_empty() && positions.iter().all(Option::is_none) {
            bail!("{} shares no column with {}; {SEVERAL_TABLES}", file.stored, files[0].stored);
        }
        for (field, at) in theirs.iter().zip(positions) {
            let Some(ours) = at.map(|at| &mut columns[at]) else {
                columns.push(field.clone());
                continue;
            };
            let place = || {
                format!("{} differs from the files before it: column {}", file.stored, ours.name)
            };
            match ours.hive_type.widen(&field.hive_type).context(place) {
                Ok(wider) => ours.hive_type = wider,
                Err(clash) => _ = clashes.entry(ours.name.clone()).or_insert(clash),
            }
        }
    }
    Ok((columns, clashes))
}

fn notes(files: &[TableFile], columns: &[Field]) -> Vec<String> {
    if files.is_empty() {
        return vec!["There is no data, so the columns are unknown.".to_owned()];
    }
    let lacking = columns.iter().enumerate().filter_map(|(at, column)| {
        let lack = |file: &&TableFile| file.positions[at].is_none() && file.data.splits() > 0;
        let count = files.iter().filter(lack).count();
        (count > 0).then(|| {
            format!(
                "{count} of {} files lack the column {}, which is null there.",
                files.len(),
                column.name
            )
        })
    });
    const CHANGE_EVENT: [&str; 6] =
        ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"];
    let events = (field_names(columns) == CHANGE_EVENT).then(|| {
        "These are the change events of a transactional table, not its rows: use cw_profile_table in Hive for those.".to_owned()
    });
    let mut seen = HashSet::new();
    let all = files.iter().flat_map(|file| file.data.notes()).chain(lacking).chain(events);
    let mut notes: Vec<String> = all.filter(|note| seen.insert(note.clone())).collect();
    if notes.len() > MAX_NOTES {
        let more = notes.drain(MAX_NOTES..).count();
        notes.push(format!("{more} more notes are left out."));
    }
    notes
}
