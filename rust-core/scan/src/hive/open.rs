//! Opens a piece as a table.

use std::collections::BTreeMap;

use combwise_core::{Context, Error, Field, Result, bail};
use rayon::prelude::*;

use super::description::Encoding;
use super::evolved::Evolved;
use super::part::Part;
use super::piece::{Group, PlannedFile, Reading};
use super::{Column, Piece, acid, text, values};
use crate::storage::overlapped;
use crate::table::{Contents, NamedBucket, TableFile, formats_of};
use crate::{DataFile, Format, Location, Storage, StoredFile, Table, orc, parquet};

type Clashes = Vec<(String, Error)>;

impl Piece {
    /// Reads the metadata of its files and, in a transactional table, the deletes that apply.
    pub fn open(&self, storage: &Storage) -> Result<Table> {
        let shared = &self.shared;
        let (columns, keys) =
            (Column::fields(&shared.columns)?, Column::fields(&shared.partition_keys)?);
        let (files, found) = self.open_files(storage, &columns)?;
        let known = shared.clashes.iter().map(|(name, why)| (name.clone(), Error::new(why)));
        let partition_values = keys.iter().enumerate().map(|(at, key)| {
            let of_files = self.groups.iter().flat_map(|group| {
                let value = group.values.get(at).and_then(Option::as_deref);
                std::iter::repeat_n(value, group.files.len())
            });
            values::of_key(of_files, key)
        });
        Ok(Table::new(Contents {
            name: shared.name.clone(),
            sql_name: shared.sql_name.clone(),
            partition_values: partition_values.collect::<Result<_>>()?,
            columns,
            keys,
            files,
            clashes: found.into_iter().rev().chain(known).collect(),
            notes: shared.notes.clone(),
        }))
    }

    /// In the order of the groups.
    pub(super) fn open_files(
        &self,
        storage: &Storage,
        columns: &[Field],
    ) -> Result<(Vec<TableFile>, Clashes)> {
        let mut inferred = self.open_inferred(storage)?;
        let opened = self.groups.par_iter().map(|group| match group.reading {
            Reading::Inferred => Ok(Default::default()),
            _ => self.open_group(group, storage, columns),
        });
        let first = self.groups.iter().flat_map(|group| &group.files).next();
        let place = first.and_then(|first| Location::parse(&first.file.location).ok());
        let opened: Result<Vec<_>> = overlapped(place.as_ref(), || opened.collect());
        let (mut files, mut clashes) = (Vec::new(), Vec::new());
        for (group, (of_group, found)) in self.groups.iter().zip(opened?) {
            files.extend(of_group);
            clashes.extend(found);
            for planned in group.files.iter().filter(|_| group.reading == Reading::Inferred) {
                files.extend(inferred.remove(&planned.file.location));
            }
        }
        Ok((files, clashes))
    }

    fn open_inferred(&self, storage: &Storage) -> Result<BTreeMap<String, TableFile>> {
        let groups = self.groups.iter().filter(|group| group.reading == Reading::Inferred);
        let stored = groups.flat_map(|group| &group.files).map(|at| at.file.stored(storage));
        let stored: Vec<_> = stored.collect::<Result<_>>()?;
        let formats = formats_of(&stored)?;
        let files = TableFile::open_all(stored, formats, &self.shared.text_options)?;
        Ok(files.into_iter().map(|file| (file.stored.to_string(), file)).collect())
    }

    fn open_group(
        &self,
        group: &Group,
        storage: &Storage,
        columns: &[Field],
    ) -> Result<(Vec<TableFile>, Clashes)> {
        let opened = group.files.par_iter().map(|planned| {
            let stored = planned.file.stored(storage)?;
            let (format, part) = self.open_part(group, planned, &stored).context(|| &stored)?;
            Ok(((stored, format), part))
        });
        let (places, mut parts): (Vec<_>, Vec<_>) = opened.collect::<Result<_>>()?;
        if let Some(snapshot) = &self.shared.snapshot {
            acid::kept_rows(storage, group, &mut parts, &snapshot.write_ids)?;
        }
        let (mut files, mut clashes) = (Vec::new(), Vec::new());
        let buckets = self.descriptor(group).and_then(|own| own.buckets.as_ref());
        let bucketing = buckets.and_then(|own| Some((own.of(columns)?, own.is_trusted)));
        for (((stored, format), part), planned) in places.into_iter().zip(parts).zip(&group.files) {
            let mut data: Box<dyn DataFile> = Box::new(part);
            if let Some(descriptor) = self.descriptor(group) {
                let evolved = Evolved::new(data, format, columns, descriptor);
                let placed = |(name, why): (&str, _)| {
                    (name.to_owned(), Error::new(format_args!("{stored}: {why}")))
                };
                clashes.extend(evolved.clashes().map(placed));
                data = Box::new(evolved);
            }
            let bucket = bucketing.clone().and_then(|(bucketing, is_trusted)| {
                let number = bucketing.of_file(planned.file.name())?;
                Some(NamedBucket { bucketing, number, is_trusted })
            });
            files.push(TableFile {
                bytes: planned.bytes(),
                bucket,
                ..TableFile::new(stored, format, data)
            });
        }
        Ok((files, clashes))
    }

    fn open_part(
        &self,
        group: &Group,
        planned: &PlannedFile,
        stored: &StoredFile,
    ) -> Result<(Format, Part)> {
        let descriptor = self.descriptor(group);
        let encoding = match descriptor {
            Some(descriptor) => descriptor.encoding()?,
            None => match Format::of(stored)? {
                Format::Orc => Encoding::Orc,
                Format::Parquet => Encoding::Parquet,
                other => bail!("only the metastore knows how to read this {other}; use hive://"),
            },
        };
        let (file, holds_events) = match (encoding, descriptor) {
            (Encoding::Orc, _) => {
                orc::open_in_table(stored, descriptor.and_then(|own| own.hybrid_calendar))?
            }
            (Encoding::Parquet, _) | (_, None) => {
                (parquet::open_in_table(stored, descriptor)?, false)
            }
            (_, Some(descriptor)) => {
                let declared = descriptor.columns.as_ref().unwrap_or(&self.shared.columns);
                let columns = Column::fields(&descriptor.as_read(declared))?;
                (text::open(stored, descriptor, columns)?, false)
            }
        };
        if holds_events && planned.history.is_none() {
            bail!("this file holds a transactional table's events, but its table is not one");
        }
        Ok((encoding.format(), Part::new(file, holds_events, &planned.range)))
    }
}
