//! A table: its files under one schema, with the partition keys as its last columns.

mod filtered;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use arrow_array::{ArrayRef, DictionaryArray, Int32Array, NullArray, StringArray};
use combwise_core::buckets::Bucketing;
use combwise_core::{
    Cells, Context, Error, Field, HiveType, Result, bail, field_names, find_name, match_names,
    select_columns,
};
use rayon::prelude::*;

use self::filtered::Filtered;
use crate::directory::Listed;
use crate::{
    Batch, BatchSink, DataFile, Format, Selection, Skipped, Source, StoredFile, TextOptions,
    delimited,
};

/// Thousands of files could each have something to say.
const MAX_NOTES: usize = 50;

pub struct Table {
    name: String,
    sql_name: Vec<String>,
    columns: Vec<Field>,
    files: Vec<TableFile>,
    /// For each partition key, its value in each file.
    partition_values: Vec<ArrayRef>,
    clashes: BTreeMap<String, Error>,
    notes: Vec<String>,
    filtered: Option<Filtered>,
    skipped: Skipped,
    /// Dropped with the table.
    _guard: Option<Arc<dyn Send + Sync>>,
}

/// What a table is made of.
pub(crate) struct Contents {
    pub name: String,
    pub sql_name: Vec<String>,
    pub columns: Vec<Field>,
    pub keys: Vec<Field>,
    pub files: Vec<TableFile>,
    pub partition_values: Vec<ArrayRef>,
    pub clashes: BTreeMap<String, Error>,
    pub notes: Vec<String>,
}

pub(crate) struct TableFile {
    pub stored: StoredFile,
    pub format: Format,
    pub data: Box<dyn DataFile>,
    /// How much of it belongs to the table.
    pub bytes: u64,
    /// Where each of the table's stored columns is in this file.
    pub positions: Vec<Option<usize>>,
    pub bucket: Option<NamedBucket>,
}

/// The bucket that a file's name gives it.
pub(crate) struct NamedBucket {
    pub bucketing: Bucketing,
    pub number: u32,
    /// The user vouches that every row is in its bucket, which Hive does not ensure.
    pub is_trusted: bool,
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
        check_same_keys(&listed)?;
        Self::of_files(source, &listed, open_files(&listed, options)?, options)
    }

    /// Takes the schema from the files, and the partition keys from their paths.
    pub(crate) fn of_files(
        source: &Source,
        listed: &[Listed],
        files: Vec<TableFile>,
        options: &TextOptions,
    ) -> Result<Self> {
        let (keys, partition_values) = partition_columns(listed, options)?;
        let (mut columns, clashes) = common_schema(&files)?;
        // Hive and Spark take a partition key from the directory, even if the files hold it too.
        columns.retain(|column| find_name(field_names(&keys).into_iter(), &column.name).is_none());
        let (name, sql_name) = (source.name.clone(), source.sql_name.clone());
        let notes = Vec::new();
        let contents =
            Contents { name, sql_name, columns, keys, files, partition_values, clashes, notes };
        Ok(Self::new(contents))
    }

    pub(crate) fn new(contents: Contents) -> Self {
        let Contents { name, sql_name, mut columns, mut files, partition_values, clashes, .. } =
            contents;
        let names = field_names(&columns);
        files.par_iter_mut().for_each(|file| {
            file.positions = match_names(&names, &field_names(file.data.columns()))
        });
        let notes = notes(contents.notes, &files, &columns);
        columns.extend(contents.keys);
        Self {
            name,
            sql_name,
            columns,
            files,
            partition_values,
            clashes,
            notes,
            filtered: None,
            skipped: Skipped::default(),
            _guard: None,
        }
    }

    /// Keeps `guard`, such as a lock on the table, for as long as the table can be read.
    pub fn holding(self, guard: Arc<dyn Send + Sync>) -> Self {
        Self { _guard: Some(guard), ..self }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The database, if it is known, then the table.
    pub fn sql_name(&self) -> &[String] {
        &self.sql_name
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

    /// For each partition key, its value in each of [`Self::files`].
    pub(crate) fn partition_values(&self) -> &[ArrayRef] {
        &self.partition_values
    }

    /// The positions of the named columns, or of all columns if none is named.
    pub fn select(&self, names: &[String]) -> Result<Vec<usize>> {
        select_columns(&self.name, &self.columns, names)
    }

    pub fn files(&self) -> impl ExactSizeIterator<Item = (&StoredFile, Format)> {
        self.files.iter().map(|file| (&file.stored, file.format))
    }

    /// What a person should know about how the files were understood.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// In the order of the rows, without those in which a filter can match nothing.
    pub fn splits(&self) -> Vec<Split> {
        let of_file = |(at, file): (usize, &TableFile)| {
            let (parts, size) = (file.data.splits(), file.bytes);
            (0..parts).map(move |part| Split { file: at, part, bytes: size.div_ceil(parts as u64) })
        };
        let all = self.files.iter().enumerate().flat_map(of_file);
        all.filter(|split| !self.is_skipped(split)).collect()
    }

    fn read_selected(
        &self,
        split: Split,
        selection: &Selection,
        columns: &[usize],
        sink: &mut BatchSink,
    ) -> Result<()> {
        columns.iter().try_for_each(|&column| self.check_column(column))?;
        let file = &self.files[split.file];
        let in_file = |column: usize| file.positions.get(column).copied().flatten();
        let stored: Vec<usize> = columns.iter().filter_map(|&column| in_file(column)).collect();
        let partition: Vec<ArrayRef> =
            self.partition_values.iter().map(|values| values.slice(split.file, 1)).collect();
        // The sink's own errors are not the file's fault, so they do not get its name.
        let mut sunk = Ok(());
        let read = file.data.read_selected(
            split.part,
            selection,
            &stored,
            &mut |Batch { rows, columns: arrays }| {
                let mut arrays = arrays.into_iter();
                let array = |&column: &usize| match column.checked_sub(file.positions.len()) {
                    Some(key) => repeated(&partition[key], rows),
                    None => in_file(column)
                        .and_then(|_| arrays.next())
                        .unwrap_or_else(|| Arc::new(NullArray::new(rows))),
                };
                sunk = sink(Batch { rows, columns: columns.iter().map(array).collect() });
                sunk.clone()
            },
        );
        sunk.and(read.context(|| &file.stored))
    }
}

fn repeated(value: &ArrayRef, rows: usize) -> ArrayRef {
    Arc::new(DictionaryArray::new(Int32Array::from_value(0, rows), value.clone()))
}

fn check_same_keys(listed: &[Listed]) -> Result<()> {
    let Some(first) = listed.first() else { return Ok(()) };
    let keys = |entry: &Listed| {
        entry.partition.iter().map(|(key, _)| key.to_lowercase()).collect::<Vec<_>>()
    };
    if let Some(other) = listed.iter().find(|entry| keys(entry) != keys(first)) {
        bail!("{} and {} are not partitioned by the same keys", first.file, other.file);
    }
    Ok(())
}

fn partition_columns(
    listed: &[Listed],
    options: &TextOptions,
) -> Result<(Vec<Field>, Vec<ArrayRef>)> {
    let Some(first) = listed.first() else { return Ok(Default::default()) };
    check_same_keys(listed)?;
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

/// The format may change from one partition to the next.
fn open_files(listed: &[Listed], options: &TextOptions) -> Result<Vec<TableFile>> {
    let stored: Vec<_> = listed.iter().map(|entry| entry.file.clone()).collect();
    let formats = formats_of(&stored)?;
    for at in 1..listed.len() {
        let (format, other_format) = (formats[at], formats[at - 1]);
        if format != other_format && listed[at].partition == listed[at - 1].partition {
            let (file, other) = (&stored[at], &stored[at - 1]);
            bail!("{file} is {format} but {other} is {other_format}; {SEVERAL_TABLES}");
        }
    }
    TableFile::open_all(stored, formats, options)
}

pub(crate) fn formats_of(files: &[StoredFile]) -> Result<Vec<Format>> {
    StoredFile::open_each(files, Format::of)
}

impl TableFile {
    pub fn new(stored: StoredFile, format: Format, data: Box<dyn DataFile>) -> Self {
        Self { bytes: stored.size(), stored, format, data, positions: Vec::new(), bucket: None }
    }

    /// Keeps the order of `files`.
    pub fn open_all(
        files: Vec<StoredFile>,
        formats: Vec<Format>,
        options: &TextOptions,
    ) -> Result<Vec<Self>> {
        let mut by_format = BTreeMap::<Format, Vec<StoredFile>>::new();
        for (file, &format) in files.iter().zip(&formats) {
            by_format.entry(format).or_default().push(file.clone());
        }
        let mut opened = BTreeMap::new();
        for (format, files) in by_format {
            opened.insert(format, format.open(&files, options)?.into_iter());
        }
        let file = |(stored, format)| {
            let data = opened.get_mut(&format).and_then(Iterator::next);
            Ok(Self::new(stored, format, data.ok_or_else(|| Error::new("a file was not opened"))?))
        };
        files.into_iter().zip(formats).map(file).collect()
    }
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

fn notes(known: Vec<String>, files: &[TableFile], columns: &[Field]) -> Vec<String> {
    if files.is_empty() && columns.is_empty() {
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
        "These are the change events of a transactional table, not its rows: name it as hive://DATABASE/TABLE for those.".to_owned()
    });
    let mut seen = HashSet::new();
    let of_files = files.iter().flat_map(|file| file.data.notes());
    let all = known.into_iter().chain(of_files).chain(lacking).chain(events);
    let mut notes: Vec<String> = all.filter(|note| seen.insert(note.clone())).collect();
    if notes.len() > MAX_NOTES {
        let more = notes.drain(MAX_NOTES..).count();
        notes.push(format!("{more} more notes are left out."));
    }
    notes
}
