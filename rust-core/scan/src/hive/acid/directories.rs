//! Chooses among a partition's bases and deltas, as Hive's `AcidUtils.getAcidState` does.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use combwise_core::{Context, Result, bail};
use rayon::prelude::*;

use super::{History, RowId, Snapshot};
use crate::hive::files::{FileRef, files_under, is_visible, read_end};
use crate::hive::piece::{Group, PlannedFile};
use crate::{Entry, Storage, orc};

const FLUSH_LENGTH: &str = "_flush_length";
const BUCKET_VERSION_1: i64 = 1 << 29;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Base,
    Deletes,
    Inserts,
}

/// What the name of a base or a delta says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Name {
    kind: Kind,
    first: i64,
    last: i64,
    statement: Option<i64>,
    /// That of the compaction that wrote it.
    transaction: Option<i64>,
}

impl Name {
    /// Stands for the files from before the table was transactional.
    const ORIGINALS: Self =
        Self { kind: Kind::Base, first: 0, last: 0, statement: None, transaction: None };

    fn parse(name: &str) -> Result<Option<Self>> {
        let kinds =
            [("base_", Kind::Base), ("delta_", Kind::Inserts), ("delete_delta_", Kind::Deletes)];
        let found =
            kinds.iter().find_map(|&(prefix, kind)| Some((name.strip_prefix(prefix)?, kind)));
        let Some((rest, kind)) = found else { return Ok(None) };
        let parsed = || {
            let (ids, transaction) = match rest.split_once("_v") {
                Some((ids, transaction)) => (ids, Some(transaction.parse().ok()?)),
                None => (rest, None),
            };
            let ids: Vec<i64> = ids.split('_').map(|id| id.parse().ok()).collect::<Option<_>>()?;
            let (first, last, statement) = match (kind, &ids[..]) {
                (Kind::Base, &[last]) => (0, last, None),
                (Kind::Base, _) => return None,
                (_, &[first, last]) => (first, last, None),
                (_, &[first, last, statement]) => (first, last, Some(statement)),
                _ => return None,
            };
            Some(Self { kind, first, last, statement, transaction })
        };
        match parsed() {
            None => bail!("this is not named as Hive names a base or a delta"),
            name => Ok(name),
        }
    }
}

/// The files of the partition whose directory holds `children`, in one group for each bucket.
pub(in crate::hive) fn list(
    storage: &Storage,
    children: Vec<Entry>,
    snapshot: &Snapshot,
) -> Result<Vec<Group>> {
    let (mut bases, mut deltas, mut originals) = (Vec::new(), Vec::new(), Vec::new());
    for entry in children.into_iter().filter(is_visible) {
        let name = if entry.is_directory { Name::parse(&entry.name()) } else { Ok(None) };
        match name.context(|| &entry.location)? {
            None => originals.push(entry),
            Some(Name { transaction: Some(id), .. }) if !snapshot.transactions.contains(id) => {}
            Some(name @ Name { kind: Kind::Base, .. }) => bases.push((name, entry)),
            Some(name) => deltas.push((name, entry)),
        }
    }
    let base = best_base(storage, bases, snapshot)?;
    let covered = base.as_ref().map_or(0, |(name, _)| name.last);
    let mut directories = Vec::new();
    if base.is_none() && !snapshot.ignores_originals {
        directories.push((Name::ORIGINALS, files_under(storage, originals)?));
    }
    let chosen: Vec<_> = base.into_iter().chain(best_deltas(deltas, covered, snapshot)).collect();
    let listed = chosen.par_iter().map(|(name, entry)| Ok((*name, flushed_files(storage, entry)?)));
    directories.extend(listed.collect::<Result<Vec<_>>>()?);
    if snapshot.insert_only {
        return Ok(vec![Group::of(directories.into_iter().flat_map(|(_, files)| files))]);
    }
    by_bucket(storage, directories, snapshot)
}

fn best_base(
    storage: &Storage,
    mut bases: Vec<(Name, Entry)>,
    snapshot: &Snapshot,
) -> Result<Option<(Name, Entry)>> {
    bases.sort_by_key(|(name, _)| Reverse((name.last, name.transaction)));
    let mut too_new = None;
    for (name, entry) in bases {
        let as_overwrite = snapshot.write_ids.contains(name.last);
        let as_compaction = snapshot.allows_compaction_to(name.last);
        if as_overwrite && as_compaction {
            return Ok(Some((name, entry)));
        }
        let is_compacted = name.transaction.is_some() || says_it_is_compacted(storage, &entry)?;
        if if is_compacted { as_compaction } else { as_overwrite } {
            return Ok(Some((name, entry)));
        }
        too_new = is_compacted.then_some(entry.location);
    }
    match too_new {
        Some(base) => bail!("{base} is newer than the snapshot, and what it replaced may be gone"),
        None => Ok(None),
    }
}

/// Hive 3.1 does not put a compaction's transaction in the name.
fn says_it_is_compacted(storage: &Storage, base: &Entry) -> Result<bool> {
    let children = storage.list(&base.location)?;
    let Some(marker) = children.iter().find(|entry| entry.name() == "_metadata_acid") else {
        return Ok(false);
    };
    let fields: serde_json::Value =
        serde_json::from_slice(&read_end(storage, marker, 4096)?.1).context(|| &marker.location)?;
    Ok(fields["dataFormat"] == "compacted")
}

/// Leaves out the deltas that the base, or a wider delta, has absorbed.
fn best_deltas(
    mut deltas: Vec<(Name, Entry)>,
    mut covered: i64,
    snapshot: &Snapshot,
) -> Vec<(Name, Entry)> {
    let span = |name: &Name| (name.first, Reverse(name.last), name.statement);
    deltas.retain(|(name, _)| snapshot.write_ids.contains_any(name.first, name.last));
    deltas.sort_by_key(|(name, _)| (span(name), name.kind, Reverse(name.transaction)));
    deltas.dedup_by_key(|(name, _)| (span(name), name.kind));
    let mut widest: Option<Name> = None;
    deltas.retain(|(name, _)| {
        if name.last > covered && snapshot.write_ids.contains_any(covered + 1, name.last) {
            (covered, widest) = (name.last, Some(*name));
            return true;
        }
        widest.is_some_and(|widest| {
            name.last == covered && (widest.statement.is_some() || span(name) == span(&widest))
        })
    });
    deltas
}

/// A file that is being streamed to has a companion, whose last number is its readable length.
fn flushed_files(storage: &Storage, directory: &Entry) -> Result<Vec<FileRef>> {
    let (companions, mut data): (Vec<_>, Vec<_>) = (storage.list(&directory.location)?.into_iter())
        .partition(|entry| entry.name().ends_with(FLUSH_LENGTH));
    for companion in companions.iter().filter(|entry| is_visible(entry)) {
        let name = companion.name();
        let is_its_file = |file: &&mut Entry| name.strip_suffix(FLUSH_LENGTH) == Some(&file.name());
        if let Some(file) = data.iter_mut().find(is_its_file) {
            let (size, end) = read_end(storage, companion, 16).context(|| &companion.location)?;
            // A number may be half written.
            let whole = &end[..end.len() - (size % 8) as usize];
            file.size = Some(whole.last_chunk().map_or(0, |&number| u64::from_be_bytes(number)));
        }
    }
    files_under(storage, data)
}

fn by_bucket(
    storage: &Storage,
    directories: Vec<(Name, Vec<FileRef>)>,
    snapshot: &Snapshot,
) -> Result<Vec<Group>> {
    let mut buckets = BTreeMap::<Option<u32>, Vec<(Name, FileRef)>>::new();
    for (name, files) in directories {
        for file in files {
            buckets.entry(bucket_of(file.name())).or_default().push((name, file));
        }
    }
    let group = |(bucket, files)| bucket_group(storage, bucket, files, snapshot);
    buckets.into_par_iter().map(group).collect()
}

fn bucket_group(
    storage: &Storage,
    bucket: Option<u32>,
    files: Vec<(Name, FileRef)>,
    snapshot: &Snapshot,
) -> Result<Group> {
    let (deletes, inserts): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|(name, _)| name.kind == Kind::Deletes);
    let last_delete = deletes.iter().map(|(name, _)| name.last).max();
    let mut group = Group::default();
    group.deletes.extend(deletes.into_iter().map(|(_, file)| file));
    for in_directory in inserts.chunk_by(|(a, _), (b, _)| a == b) {
        let mut row = 0;
        for (at, (name, file)) in in_directory.iter().enumerate() {
            let has_deletes = last_delete.is_some_and(|last| last >= name.first);
            let is_base = name.kind == Kind::Base;
            let first_row = RowId {
                write_id: if is_base { name.last } else { name.first },
                bucket: BUCKET_VERSION_1
                    | i64::from(bucket.unwrap_or(0)) << 16
                    | name.statement.unwrap_or(0),
                row,
            };
            // Rows without ids are numbered through all of their bucket's files in the directory.
            if has_deletes && at + 1 < in_directory.len() && !file.name().starts_with("bucket_") {
                row += orc::count_rows(&file.stored(storage)?).context(|| &file.location)? as i64;
            }
            let has_invalid_writes =
                !is_base && !snapshot.write_ids.contains_all(name.first, name.last);
            let history = Some(History { has_invalid_writes, has_deletes, first_row });
            group.files.push(PlannedFile { history, ..PlannedFile::whole(file.clone()) });
        }
    }
    Ok(group)
}

/// From `bucket_00003`, `bucket_00003_1`, `000003_0` or `000003_0_copy_1`.
fn bucket_of(name: &str) -> Option<u32> {
    name.strip_prefix("bucket_").unwrap_or(name).split('_').next()?.parse().ok()
}
