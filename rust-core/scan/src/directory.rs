//! Hive's directory layout: tables in a warehouse, and files in `key=value` partitions.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use combwise_core::{Context, Result, bail};
use percent_encoding::percent_decode_str;

use crate::StoredFile;

const DEFAULT_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";
const MAX_DIRECTORY_DEPTH: usize = 32;
const DATA_EXTENSIONS: [&str; 12] =
    ["csv", "tsv", "psv", "txt", "dat", "tbl", "json", "jsonl", "ndjson", "orc", "parquet", "gz"];
const CODEC_EXTENSIONS: [&str; 4] = ["snappy", "zstd", "zlib", "lz4"];

/// Where a table is, and what it is called.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    /// As results show it.
    pub name: String,
    /// As SQL would: the database, if it is known, then the table.
    pub sql_name: Vec<String>,
    pub path: PathBuf,
}

/// The tables of a warehouse directory, and the files in it that are not data.
#[derive(Debug, Default)]
pub struct Warehouse {
    pub tables: Vec<Source>,
    pub skipped: Vec<PathBuf>,
}

/// A file with the keys and values of the partition that it is in. `None` is null.
pub(crate) struct Listed {
    pub file: StoredFile,
    pub partition: Vec<(String, Option<String>)>,
}

impl Source {
    pub fn at(path: &Path) -> Self {
        // `.` and `..` have no name until they are resolved.
        let named =
            if path.file_name().is_some() { Ok(path.to_owned()) } else { path.canonicalize() };
        let mut name = file_name(named.as_deref().unwrap_or(path));
        let mut is_last_extension = true;
        while let Some((stem, extension)) = name.rsplit_once('.').filter(|_| !path.is_dir()) {
            let is_known =
                is_among(extension, &DATA_EXTENSIONS) || is_among(extension, &CODEC_EXTENSIONS);
            if stem.is_empty() || !(is_last_extension || is_known) {
                break;
            }
            name.truncate(stem.len());
            is_last_extension = false;
        }
        Self { sql_name: vec![name.clone()], name, path: path.to_owned() }
    }

    /// Gives tables that share a name their paths as names, so that results tell them apart.
    pub fn make_names_unique(sources: &mut [Self]) {
        let mut uses = HashMap::<String, usize>::new();
        sources.iter().for_each(|source| *uses.entry(source.name.clone()).or_default() += 1);
        for source in sources.iter_mut().filter(|source| uses[&source.name] > 1) {
            source.name = source.path.display().to_string();
        }
    }

    /// The table's files that hold anything, in order of path.
    pub(crate) fn list(&self) -> Result<Vec<Listed>> {
        let mut files = Vec::new();
        if self.path.is_dir() {
            refuse_table_formats(&self.path)?;
            list_into(&mut files, &self.path, &[], 0)?;
        } else if self.path.to_string_lossy().contains("://") {
            bail!("{}: only local files and directories can be read", self.path.display());
        } else {
            files.push(Listed { file: StoredFile::at(&self.path)?, partition: Vec::new() });
        }
        files.retain(|listed| listed.file.size() > 0);
        Ok(files)
    }
}

impl Warehouse {
    /// Each file and directory is a table. Those in a directory `sales.db` are named `sales.…`.
    pub fn list(directory: &Path) -> Result<Self> {
        let mut warehouse = Self::default();
        warehouse.add(directory, None)?;
        if warehouse.tables.is_empty() {
            bail!("{}: the warehouse holds no tables", directory.display());
        }
        Ok(warehouse)
    }

    fn add(&mut self, directory: &Path, database: Option<&str>) -> Result<()> {
        for path in visible_entries(directory)? {
            let source = Source::at(&path);
            let extension = path.extension().map(|extension| extension.to_string_lossy());
            if path.is_dir() && database.is_none() && source.name.ends_with(".db") {
                self.add(&path, source.name.strip_suffix(".db"))?;
            } else if path.is_dir()
                || extension.is_none_or(|extension| is_among(&extension, &DATA_EXTENSIONS))
            {
                let sql_name: Vec<String> =
                    database.map(str::to_owned).into_iter().chain(source.sql_name).collect();
                self.tables.push(Source { name: sql_name.join("."), sql_name, path });
            } else {
                self.skipped.push(path);
            }
        }
        Ok(())
    }
}

fn list_into(
    files: &mut Vec<Listed>,
    directory: &Path,
    partition: &[(String, Option<String>)],
    depth: usize,
) -> Result<()> {
    if depth > MAX_DIRECTORY_DEPTH {
        bail!(
            "{}: directories nest more than {MAX_DIRECTORY_DEPTH} levels deep",
            directory.display()
        );
    }
    for path in visible_entries(directory)? {
        let name = file_name(&path);
        if !path.is_dir() {
            files.push(Listed { file: StoredFile::at(&path)?, partition: partition.to_vec() });
        } else if let Some((key, value)) = name.split_once('=') {
            let value = (value != DEFAULT_PARTITION && !value.is_empty()).then(|| unescape(value));
            list_into(files, &path, &[partition, &[(unescape(key), value)]].concat(), depth + 1)?;
        } else if name.starts_with("HIVE_UNION_SUBDIR_") {
            list_into(files, &path, partition, depth + 1)?;
        } else if is_transactional(&name) {
            bail!(
                "{}: this is a transactional table, and its files do not say which rows are committed; \
                 use cw_profile_table in Hive",
                path.display()
            );
        } else {
            bail!(
                "{}: this directory is not a key=value partition; if {} holds several tables, use --warehouse",
                path.display(),
                directory.display()
            );
        }
    }
    Ok(())
}

/// Such directories keep deleted and superseded files beside the current ones.
fn refuse_table_formats(directory: &Path) -> Result<()> {
    let markers = [("_delta_log", "Delta"), (".hoodie", "Hudi"), ("metadata", "Iceberg")];
    if let Some((_, format)) = markers.iter().find(|(marker, _)| directory.join(marker).is_dir()) {
        bail!(
            "{}: this looks like a {format} table, whose files are not its contents; \
             use cw_profile_table in Hive or Spark",
            directory.display()
        );
    }
    Ok(())
}

fn is_transactional(name: &str) -> bool {
    let mut write_ids =
        ["base_", "delta_", "delete_delta_"].iter().filter_map(|prefix| name.strip_prefix(prefix));
    write_ids.any(|id| id.starts_with(|first: char| first.is_ascii_digit()))
}

/// Leaves out staging directories and markers such as `_SUCCESS`, as Hive does.
fn visible_entries(directory: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        directory.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.context(|| directory.display())?;
    paths.retain(|path| {
        let name = file_name(path);
        !name.starts_with('.') && (!name.starts_with('_') || name.contains('='))
    });
    paths.sort();
    Ok(paths)
}

fn unescape(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

fn is_among(extension: &str, known: &[&str]) -> bool {
    known.iter().any(|known| known.eq_ignore_ascii_case(extension))
}
