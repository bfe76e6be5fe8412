//! Pieces of a table that is given by its path, so that its files must tell its schema.

use std::borrow::Cow;

use combwise_core::{Cells, Context, Field, Result, bail};

use super::files::{FileRef, is_visible};
use super::piece::{Group, Reading, Shared};
use super::{Column, Piece, Snapshot, acid};
use crate::directory::{Listed, MAX_DIRECTORY_DEPTH, is_transactional, partition_of};
use crate::{Entry, Format, Location, Source, StoredFile, Table, TextOptions};

type Keys = Vec<(String, Option<String>)>;

impl Source {
    /// With `assume_committed`, a transactional table is read as if every write to it were.
    pub fn open(&self, options: &TextOptions, assume_committed: bool) -> Result<Table> {
        if assume_committed && let Some(piece) = Piece::of_committed(self, options)? {
            return piece.open(&self.storage);
        }
        Table::open(self, options)
    }
}

impl Piece {
    /// The whole table. Its schema is that of all its files, so this reads each footer, and all of
    /// any text.
    pub fn of_path(source: &Source, options: &TextOptions) -> Result<Self> {
        let table = Table::open(source, options)?;
        let group = |(file, format): (&StoredFile, Format)| Group {
            reading: if format.is_columnar() { Reading::Columnar } else { Reading::Inferred },
            ..Group::of([FileRef::of(file)])
        };
        Self::of_table(&table, table.files().map(group).collect(), options)
    }

    /// A transactional table, as if every write to it were committed. `None` for any other source.
    pub fn of_committed(source: &Source, options: &TextOptions) -> Result<Option<Self>> {
        let mut partitions = Vec::new();
        if source.storage.entry(&source.location)?.is_directory {
            find_partitions(source, &source.location, Keys::new(), &mut partitions)?;
        }
        let mut entries = partitions.iter().flat_map(|(_, entries)| entries);
        if !entries.any(|entry| entry.is_directory && is_transactional(&entry.name())) {
            return Ok(None);
        }
        let (storage, snapshot) = (&source.storage, Snapshot::of_everything());
        let (mut groups, mut listed) = (Vec::new(), Vec::new());
        for (keys, entries) in partitions {
            for group in acid::list(storage, entries, &snapshot)? {
                for planned in &group.files {
                    listed.push(Listed {
                        file: planned.file.stored(storage)?,
                        partition: keys.clone(),
                    });
                }
                groups.extend((!group.files.is_empty()).then_some(group));
            }
        }
        let bare = Self { shared: Shared::default(), groups };
        let table = Table::of_files(source, &listed, bare.open_files(storage, &[])?.0, options)?;
        let mut piece = Self::of_table(&table, bare.groups, options)?;
        piece.shared.snapshot = Some(snapshot);
        Ok(Some(piece))
    }

    /// `groups` hold the table's files, in its order.
    fn of_table(table: &Table, mut groups: Vec<Group>, options: &TextOptions) -> Result<Self> {
        let keys = table.partition_keys();
        for (array, key) in table.partition_values().iter().zip(keys) {
            let (cells, mut file) = (Cells::new(array, &key.hive_type).context(|| &key.name)?, 0);
            for group in &mut groups {
                group.values.push(cells.text(file, &mut String::new()).map(Cow::into_owned));
                file += group.files.len();
            }
        }
        let columns = &table.columns()[..table.columns().len() - keys.len()];
        let clash = |(at, column): (usize, &Field)| {
            Some((column.name.clone(), table.check_column(at).err()?.to_string()))
        };
        let shared = Shared {
            name: table.name().to_owned(),
            sql_name: table.sql_name().to_vec(),
            columns: columns.iter().map(Column::of).collect(),
            partition_keys: keys.iter().map(Column::of).collect(),
            text_options: options.clone(),
            clashes: columns.iter().enumerate().filter_map(clash).collect(),
            notes: table.notes().to_vec(),
            ..Shared::default()
        };
        Ok(Self { shared, groups })
    }
}

/// Adds each directory's keys, with what it holds beside further partitions.
fn find_partitions(
    source: &Source,
    directory: &Location,
    keys: Keys,
    found: &mut Vec<(Keys, Vec<Entry>)>,
) -> Result<()> {
    if keys.len() > MAX_DIRECTORY_DEPTH {
        bail!("{directory}: directories nest more than {MAX_DIRECTORY_DEPTH} levels deep");
    }
    let mut own = Vec::new();
    for entry in source.storage.list(directory)? {
        match partition_of(&entry.name()).filter(|_| entry.is_directory) {
            Some(key) if !entry.name().starts_with('.') => {
                find_partitions(source, &entry.location, [&keys[..], &[key]].concat(), found)?
            }
            _ if is_visible(&entry) => own.push(entry),
            _ => {}
        }
    }
    found.push((keys, own));
    Ok(())
}
