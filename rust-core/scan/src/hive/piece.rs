//! Some of a table's rows, or all, in a form that another machine can open.

use std::collections::BTreeMap;
use std::ops::Range;

use combwise_core::{Context, Error, Field, Result};
use serde::{Deserialize, Serialize};

use super::acid::{History, Snapshot};
use super::files::FileRef;
use super::text;
use super::{Column, Descriptor};
use crate::TextOptions;

/// Opening a file takes about as long as reading this much of it.
const OPENING_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Piece {
    pub(super) shared: Shared,
    pub(super) groups: Vec<Group>,
}

/// What all pieces of a table have in common.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Shared {
    pub name: String,
    pub sql_name: Vec<String>,
    pub columns: Vec<Column>,
    pub partition_keys: Vec<Column>,
    pub storages: Vec<Descriptor>,
    pub snapshot: Option<Snapshot>,
    /// The rest is for a table that was given by its path.
    pub text_options: TextOptions,
    /// By name, why a column cannot be read.
    pub clashes: BTreeMap<String, String>,
    pub notes: Vec<String>,
}

/// Files of one partition and, if the table is fully transactional, of one bucket.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Group {
    pub values: Vec<Option<String>>,
    pub reading: Reading,
    pub files: Vec<PlannedFile>,
    pub deletes: Vec<FileRef>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Reading {
    /// As the storage at this position says.
    Described(usize),
    /// As each file's own schema says.
    #[default]
    Columnar,
    /// As text whose types are inferred, which takes all of the table's text files together.
    Inferred,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct PlannedFile {
    pub file: FileRef,
    /// The stripes, row groups or runs of lines that start among these bytes are read.
    pub range: Range<u64>,
    pub history: Option<History>,
}

impl PlannedFile {
    pub fn whole(file: FileRef) -> Self {
        Self { range: 0..file.size, file, history: None }
    }

    pub fn bytes(&self) -> u64 {
        self.range.end.saturating_sub(self.range.start)
    }

    fn cost(&self) -> u64 {
        self.bytes().max(OPENING_BYTES)
    }

    /// Ranges of equal length, none much longer than `bytes`.
    fn cut(&self, bytes: u64) -> impl Iterator<Item = Self> {
        let count = (self.bytes().saturating_add(bytes / 2) / bytes).max(1);
        let bound = move |at: u64| {
            (self.range.start + self.bytes().div_ceil(count) * at).min(self.range.end)
        };
        (0..count).map(move |at| Self { range: bound(at)..bound(at + 1), ..self.clone() })
    }
}

impl Piece {
    pub fn from_json(json: &[u8]) -> Result<Self> {
        serde_json::from_slice(json).context(|| "a piece of a table")
    }

    pub fn to_json(&self) -> Result<Vec<u8>> {
        serde_json::to_vec(self).map_err(Error::new)
    }

    pub fn name(&self) -> &str {
        &self.shared.name
    }

    /// The database, if it is known, then the table.
    pub fn sql_name(&self) -> &[String] {
        &self.shared.sql_name
    }

    /// Those of the opened table, so the partition keys are last.
    pub fn columns(&self) -> Result<Vec<Field>> {
        Column::fields(&[&self.shared.columns[..], &self.shared.partition_keys].concat())
    }

    pub fn partition_keys(&self) -> &[Column] {
        &self.shared.partition_keys
    }

    pub fn bytes(&self) -> u64 {
        self.files().map(PlannedFile::bytes).sum()
    }

    /// Its bytes, with each small file counted as the time that opening it takes.
    pub fn cost(&self) -> u64 {
        self.files().map(PlannedFile::cost).sum()
    }

    /// At least one piece, each of about `bytes`, with each row in exactly one. No file is opened.
    pub fn divide(&self, bytes: u64) -> Vec<Self> {
        let bytes = bytes.max(1);
        let (inferred, others): (Vec<_>, Vec<_>) =
            self.groups.iter().partition(|group| group.reading == Reading::Inferred);
        let mut pieces: Vec<Vec<Group>> = Vec::new();
        let (mut current, mut filled) = (Vec::<Group>::new(), 0);
        for group in others {
            let mut is_started = false;
            for file in
                group.files.iter().flat_map(|file| file.cut(self.longest(group, file, bytes)))
            {
                let cost = file.cost();
                if filled > 0 && filled + cost / 2 > bytes {
                    pieces.push(std::mem::take(&mut current));
                    (filled, is_started) = (0, false);
                }
                filled += cost;
                match current.last_mut().filter(|_| is_started) {
                    Some(last) => last.files.push(file),
                    None => current.push(group.with_only(file)),
                }
                is_started = true;
            }
        }
        pieces.extend([current, inferred.into_iter().cloned().collect()]);
        pieces.retain(|groups| !groups.is_empty());
        pieces.resize(pieces.len().max(1), Vec::new());
        pieces.into_iter().map(|groups| Self { shared: self.shared.clone(), groups }).collect()
    }

    /// Some text files can only be read from their start.
    fn longest(&self, group: &Group, planned: &PlannedFile, bytes: u64) -> u64 {
        let is_columnar = |of: &&Descriptor| of.encoding().is_ok_and(|e| e.format().is_columnar());
        match self.descriptor(group).filter(|descriptor| !is_columnar(descriptor)) {
            Some(text) if !text::is_divisible(text, planned.file.name()) => u64::MAX,
            Some(_) => bytes.max(text::SPLIT_BYTES),
            None => bytes,
        }
    }

    pub(super) fn descriptor(&self, group: &Group) -> Option<&Descriptor> {
        let Reading::Described(at) = group.reading else { return None };
        self.shared.storages.get(at)
    }

    fn files(&self) -> impl Iterator<Item = &PlannedFile> {
        self.groups.iter().flat_map(|group| &group.files)
    }
}

impl Group {
    fn with_only(&self, file: PlannedFile) -> Self {
        let (values, deletes) = (self.values.clone(), self.deletes.clone());
        Self { values, reading: self.reading, files: vec![file], deletes }
    }
}
