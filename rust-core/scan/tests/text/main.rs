//! Delimited text and JSON lines, through the readers' public functions.

#![allow(clippy::unwrap_used)]

mod bad_input;
mod blocks;
mod genome;
mod json_lines;
mod layouts;
mod public;
mod types;

use std::io::Write;

use arrow_cast::display::{ArrayFormatter, FormatOptions};
use combwise_core::{Context, Result};
use combwise_scan::{DataFile, StoredFile, TextOptions, delimited, json};
use flate2::write::GzEncoder;

/// All that a reader gave, as text. A null is `~`.
#[derive(Debug, Default, PartialEq)]
struct Table {
    /// Of each file, as `name:type`.
    columns: Vec<Vec<String>>,
    rows: Vec<Vec<String>>,
    notes: Vec<String>,
    splits: usize,
}

impl Table {
    fn read(files: &[StoredFile], options: &TextOptions) -> Result<Self> {
        let is_json = json::is_json_lines(&files[0]).context(|| &files[0])?;
        let open = if is_json { json::open } else { delimited::open };
        let mut table = Self::default();
        open(files, options)?.iter().try_for_each(|file| table.add(file.as_ref()))?;
        Ok(table)
    }

    fn add(&mut self, file: &dyn DataFile) -> Result<()> {
        let fields = file.columns().iter();
        self.columns.push(fields.map(|it| format!("{}:{}", it.name, it.hive_type)).collect());
        self.notes.extend(file.notes());
        self.splits += file.splits();
        let all: Vec<_> = (0..file.columns().len()).collect();
        let style = FormatOptions::new().with_null("~");
        (0..file.splits()).try_for_each(|split| {
            file.read(split, &all, &mut |batch| {
                let format = |array| ArrayFormatter::try_new(array, &style).unwrap();
                let columns: Vec<_> = batch.columns.iter().map(|it| format(it.as_ref())).collect();
                let row = |row| columns.iter().map(|it| it.value(row).to_string()).collect();
                self.rows.extend((0..batch.rows).map(row));
                Ok(())
            })
        })
    }

    /// Columns are joined by spaces, and the values of a row by `|`.
    #[track_caller]
    fn is(&self, columns: &str, rows: &[&str]) -> &Self {
        assert_eq!(self.columns[0].join(" "), columns, "{:?}", self.notes);
        assert_eq!(self.rows.iter().map(|row| row.join("|")).collect::<Vec<_>>(), rows);
        self
    }

    #[track_caller]
    fn notes(&self, words: &[&str]) -> &Self {
        let has_words = |note: &String| words.iter().all(|word| note.contains(word));
        assert!(self.notes.iter().any(has_words), "{words:?} in {:?}", self.notes);
        self
    }

    #[track_caller]
    fn has_no_notes(&self) {
        assert_eq!(self.notes, [""; 0]);
    }
}

fn try_read(contents: &[impl AsRef<[u8]>], options: &TextOptions) -> Result<Table> {
    let folder = tempfile::tempdir()?;
    let save = |(number, content)| {
        let path = folder.path().join(format!("part-{number}"));
        std::fs::write(&path, content)?;
        StoredFile::at(&path)
    };
    Table::read(&contents.iter().enumerate().map(save).collect::<Result<Vec<_>>>()?, options)
}

fn read(content: impl AsRef<[u8]>) -> Table {
    read_with(content, |_| {})
}

fn read_with(content: impl AsRef<[u8]>, choose: impl FnOnce(&mut TextOptions)) -> Table {
    let mut options = TextOptions::default();
    choose(&mut options);
    try_read(&[content], &options).unwrap()
}

#[track_caller]
fn assert_refused(content: impl AsRef<[u8]>, words: &[&str]) {
    let message = try_read(&[content], &TextOptions::default()).unwrap_err().to_string();
    assert!(words.iter().chain(&["part-0"]).all(|word| message.contains(word)), "{message}");
}

fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}
