//! Finds the files of a table.

use combwise_core::Result;
use rayon::prelude::*;

use super::files::{FileRef, children, files_under};
use super::piece::{Group, PlannedFile, Reading, Shared};
use super::{Description, Partition, Piece, acid};
use crate::{Location, Storage};

impl Description {
    /// The whole table. The only files that this opens are the markers of a transactional table,
    /// and those of its original files whose rows must be counted to apply a delete.
    pub fn list(&self, storage: &Storage) -> Result<Piece> {
        self.check_readable()?;
        let listed = self.partitions.par_iter().map(|partition| self.groups(partition, storage));
        let groups = listed.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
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

impl Group {
    pub(super) fn of(files: impl IntoIterator<Item = FileRef>) -> Self {
        Self { files: files.into_iter().map(PlannedFile::whole).collect(), ..Self::default() }
    }
}
