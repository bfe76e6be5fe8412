//! Hive's directory layout: tables in a warehouse, and files in `key=value` partitions.

use std::path::Path;

use combwise_core::{Result, bail};
use percent_encoding::percent_decode_str;

use crate::{Entry, Location, Storage, StoredFile, Tree};

/// What stands for a null key in the name of a partition.
pub const DEFAULT_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";
const UNION_PREFIX: &str = "HIVE_UNION_SUBDIR_";
pub(crate) const MAX_DIRECTORY_DEPTH: usize = 32;
const SUMMARY_EXTENSION: &str = "cws";
const DATA_EXTENSIONS: [&str; 13] = [
    "csv",
    "tsv",
    "psv",
    "txt",
    "dat",
    "tbl",
    "json",
    "jsonl",
    "ndjson",
    "orc",
    "parquet",
    "gz",
    SUMMARY_EXTENSION,
];
const CODEC_EXTENSIONS: [&str; 4] = ["snappy", "zstd", "zlib", "lz4"];

/// Where a table is, and what it is called.
#[derive(Debug, Clone)]
pub struct Source {
    /// As results show it.
    pub name: String,
    /// As SQL would: the database, if it is known, then the table.
    pub sql_name: Vec<String>,
    pub location: Location,
    pub storage: Storage,
}

/// The tables of a warehouse directory, and the files in it that are not data.
#[derive(Debug, Default)]
pub struct Warehouse {
    pub tables: Vec<Source>,
    pub skipped: Vec<Location>,
}

/// A file with the keys and values of the partition that it is in. `None` is null.
pub(crate) struct Listed {
    pub file: StoredFile,
    pub partition: Vec<(String, Option<String>)>,
}

impl Source {
    /// A local file or directory.
    pub fn at(path: &Path) -> Self {
        Self::named(&Storage::default(), path.into(), path.is_dir())
    }

    /// A place that cannot be reached fails when the table is opened, not here.
    pub fn new(storage: &Storage, location: Location) -> Self {
        // Only a name with a dot depends on what it names, which may cost a request to learn.
        let is_directory = location.extension().is_none()
            || storage.entry(&location).is_ok_and(|entry| entry.is_directory);
        Self::named(storage, location, is_directory)
    }

    /// Whether it is named as a saved summary is, which holds no rows.
    pub fn is_summary(&self) -> bool {
        is_summary(&self.location)
    }

    fn named(storage: &Storage, location: Location, is_directory: bool) -> Self {
        // `.` and `..` have no name until they are resolved.
        let mut name = (location.file_name().map(String::from))
            .or_else(|| location.canonical().file_name().map(String::from))
            .unwrap_or_else(|| location.to_string());
        let mut is_last_extension = true;
        while let Some((stem, extension)) = name.rsplit_once('.').filter(|_| !is_directory) {
            let is_known =
                is_among(extension, &DATA_EXTENSIONS) || is_among(extension, &CODEC_EXTENSIONS);
            if stem.is_empty() || !(is_last_extension || is_known) {
                break;
            }
            name.truncate(stem.len());
            is_last_extension = false;
        }
        Self { sql_name: vec![name.clone()], name, location, storage: storage.clone() }
    }

    /// The table's files that hold anything, in order of path.
    pub(crate) fn list(&self) -> Result<Vec<Listed>> {
        let mut files = Vec::new();
        let entry = self.storage.entry(&self.location)?;
        if entry.is_directory {
            let tree = self.storage.tree(&self.location, MAX_DIRECTORY_DEPTH, holds_data)?;
            list_into(&mut files, &self.storage, &tree, &self.location, &[], 0)?;
        } else {
            files.push(Listed { file: self.storage.file_of(&entry)?, partition: Vec::new() });
        }
        files.retain(|listed| listed.file.size() > 0);
        if let Some(Listed { file, .. }) =
            files.iter().find(|listed| is_summary(listed.file.location()))
        {
            bail!(
                "{file}: a summary holds no rows; name it, or its directory with --warehouse, to combwise profile, joins or unions"
            );
        }
        Ok(files)
    }
}

impl Warehouse {
    /// Each file and directory is a table. Those in a directory `sales.db` are named `sales.…`.
    pub fn list(storage: &Storage, directory: &Location) -> Result<Self> {
        let mut warehouse = Self::default();
        warehouse.add(storage, directory, None)?;
        if warehouse.tables.is_empty() {
            bail!("{}: the warehouse holds no tables", directory);
        }
        Ok(warehouse)
    }

    fn add(
        &mut self,
        storage: &Storage,
        directory: &Location,
        database: Option<&str>,
    ) -> Result<()> {
        for entry in storage.list(directory)?.into_iter().filter(is_visible) {
            let Entry { location, is_directory, .. } = entry;
            let source = Source::named(storage, location.clone(), is_directory);
            if is_directory && database.is_none() && source.name.ends_with(".db") {
                self.add(storage, &location, source.name.strip_suffix(".db"))?;
            } else if is_directory
                || location
                    .extension()
                    .is_none_or(|extension| is_among(&extension, &DATA_EXTENSIONS))
            {
                let sql_name: Vec<String> =
                    database.map(str::to_owned).into_iter().chain(source.sql_name).collect();
                self.tables.push(Source { name: sql_name.join("."), sql_name, ..source });
            } else {
                self.skipped.push(location);
            }
        }
        Ok(())
    }
}

fn list_into(
    files: &mut Vec<Listed>,
    storage: &Storage,
    tree: &Tree,
    directory: &Location,
    partition: &[(String, Option<String>)],
    depth: usize,
) -> Result<()> {
    if depth > MAX_DIRECTORY_DEPTH {
        bail!("{}: directories nest more than {MAX_DIRECTORY_DEPTH} levels deep", directory);
    }
    let entries = tree.get(directory).map_or(&[][..], Vec::as_slice);
    if depth == 0 {
        refuse_table_formats(directory, entries)?;
    }
    for entry in entries.iter().filter(|entry| is_visible(entry)) {
        let (name, path) = (entry.name(), &entry.location);
        if !entry.is_directory {
            files.push(Listed { file: storage.file_of(entry)?, partition: partition.to_vec() });
        } else if let Some(key) = partition_of(&name) {
            list_into(files, storage, tree, path, &[partition, &[key]].concat(), depth + 1)?;
        } else if name.starts_with(UNION_PREFIX) {
            list_into(files, storage, tree, path, partition, depth + 1)?;
        } else if is_transactional(&name) {
            bail!(
                "{}: this is a transactional table, and its files do not say which rows are committed; \
                 name it as hive://DATABASE/TABLE, or pass --assume-committed",
                path
            );
        } else {
            bail!(
                "{}: this directory is not a key=value partition; if {} holds several tables, use --warehouse",
                path,
                directory
            );
        }
    }
    Ok(())
}

/// Such directories keep deleted and superseded files beside the current ones.
fn refuse_table_formats(directory: &Location, entries: &[Entry]) -> Result<()> {
    let markers = [
        ("_delta_log", "Delta"),
        (".hoodie", "Hudi"),
        ("metadata", "Iceberg"),
        ("_spark_metadata", "Spark streaming"),
    ];
    let has = |marker| entries.iter().any(|entry| entry.is_directory && entry.name() == marker);
    if let Some((_, format)) = markers.iter().find(|(marker, _)| has(*marker)) {
        bail!(
            "{}: this looks like a {format} table, whose files are not its contents; \
             use cw_profile_table in Hive or Spark",
            directory
        );
    }
    Ok(())
}

/// The key and the value that a directory's name holds.
pub(crate) fn partition_of(name: &str) -> Option<(String, Option<String>)> {
    let (key, value) = name.split_once('=')?;
    Some((
        unescape(key),
        (value != DEFAULT_PARTITION && !value.is_empty()).then(|| unescape(value)),
    ))
}

pub(crate) fn is_transactional(name: &str) -> bool {
    let mut write_ids =
        ["base_", "delta_", "delete_delta_"].iter().filter_map(|prefix| name.strip_prefix(prefix));
    write_ids.any(|id| id.starts_with(|first: char| first.is_ascii_digit()))
}

/// Leaves out staging directories and markers such as `_SUCCESS`, as Hive does.
fn is_visible(entry: &Entry) -> bool {
    let name = entry.name();
    !name.starts_with('.') && (!name.starts_with('_') || name.contains('='))
}

fn is_summary(location: &Location) -> bool {
    location.extension().as_deref() == Some(SUMMARY_EXTENSION)
}

fn holds_data(directory: &Entry) -> bool {
    let name = directory.name();
    is_visible(directory) && (name.contains('=') || name.starts_with(UNION_PREFIX))
}

fn unescape(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn is_among(extension: &str, known: &[&str]) -> bool {
    known.iter().any(|known| known.eq_ignore_ascii_case(extension))
}
