//! Finds the files of a table.

use combwise_core::filter::Predicate;
use combwise_core::{Field, Result};
use rayon::prelude::*;

use super::files::{FileRef, children, files_under};
use super::piece::{Group, PlannedFile, Reading, Shared};
use super::{Column, Description, Partition, Piece, acid, values};
use crate::storage::overlapped;
use crate::{Location, Storage};

impl Description {
    /// Drops the partitions that a filter rules out, so that they are never listed, and returns
    /// their number. `bind` gets the table's columns. The opened table still needs [`Table::filter`].
    ///
    /// [`Table::filter`]: crate::Table::filter
    pub fn prune(
        &mut self,
        bind: impl FnOnce(&[Field]) -> Result<Option<Predicate>>,
    ) -> Result<u64> {
        let (columns, all) = (self.fields()?, self.partitions.len());
        if let Some(predicate) = bind(&columns)? {
            let keys = self.partition_keys.len();
            retain_possible(&mut self.partitions, |it| &it.values, &columns, keys, &predicate)?;
        }
        Ok((all - self.partitions.len()) as u64)
    }

    /// The columns of the opened table, so the partition keys are last.
    pub fn fields(&self) -> Result<Vec<Field>> {
        self.check_readable()?;
        Column::fields(&[self.shown_columns(), self.partition_keys.clone()].concat())
    }

    /// The whole table. The only files that this opens are the markers of a transactional table,
    /// and those of its original files whose rows must be counted to apply a delete.
    pub fn list(&self, storage: &Storage) -> Result<Piece> {
        self.check_readable()?;
        let listed = self.partitions.par_iter().map(|partition| self.groups(partition, storage));
        let place = self.partitions.first().and_then(|first| Location::parse(&first.location).ok());
        let listed: Result<Vec<_>> = overlapped(place.as_ref(), || listed.collect());
        let groups = listed?.into_iter().flatten().collect();
        let shared = Shared {
            name: self.sql_name().join("."),
            sql_name: self.sql_name(),
            columns: self.shown_columns(),
            partition_keys: self.partition_keys.clone(),
            storages: self.storages.clone(),
            snapshot: self.snapshot.clone(),
            ..Shared::default()
        };
        Ok(Piece { shared, groups })
    }

    fn groups(&self, partition: &Partition, storage: &Storage) -> Result<Vec<Group>> {
        let entries = children(storage, &Location::parse(&partition.location)?)?;
        let mut groups = match &self.snapshot {
            Some(snapshot) => acid::list(storage, entries, snapshot)?,
            None => vec![Group::of(files_under(storage, entries)?)],
        };
        groups.retain(|group| !group.files.is_empty());
        for group in &mut groups {
            group.values = partition.values.clone();
            group.reading = Reading::Described(partition.storage);
        }
        Ok(groups)
    }
}

impl Piece {
    /// Drops the files of the partitions that a filter rules out.
    pub fn prune(&mut self, predicate: &Predicate) -> Result<()> {
        // The types of such text come from all of its files.
        if self.groups.iter().any(|group| group.reading == Reading::Inferred) {
            return Ok(());
        }
        let (columns, keys) = (self.columns()?, self.partition_keys().len());
        retain_possible(&mut self.groups, |group| &group.values, &columns, keys, predicate)
    }
}

/// Keeps the partitions in which a row may match. Their values are of the last `keys` columns.
fn retain_possible<T>(
    partitions: &mut Vec<T>,
    values_of: impl Fn(&T) -> &[Option<String>],
    columns: &[Field],
    keys: usize,
    predicate: &Predicate,
) -> Result<()> {
    if keys == 0 {
        return Ok(());
    }
    let first_key = columns.len() - keys;
    let arrays = columns[first_key..].iter().enumerate().map(|(at, key)| {
        let texts = partitions.iter().map(|partition| values_of(partition).get(at)?.as_deref());
        values::of_key(texts, key)
    });
    let arrays = arrays.collect::<Result<Vec<_>>>()?;
    for (at, partition) in std::mem::take(partitions).into_iter().enumerate() {
        let key = |column: usize| Some(arrays[column.checked_sub(first_key)?].slice(at, 1));
        if predicate.given(&key)?.as_constant() != Some(false) {
            partitions.push(partition);
        }
    }
    Ok(())
}

impl Group {
    pub(super) fn of(files: impl IntoIterator<Item = FileRef>) -> Self {
        Self { files: files.into_iter().map(PlannedFile::whole).collect(), ..Self::default() }
    }
}
