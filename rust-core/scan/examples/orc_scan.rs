//! Times scans of ORC files to Arrow, on one thread, for `make bench-orc` and `bench-hdfs`.
//!
//! Usage: `orc_scan [--by-column] FILE...`. Each line on standard input asks for one scan of all
//! the files, and is answered with the rows and the nanoseconds. So the caller can take turns with
//! another reader, and both meet the same noise. `--by-column` reads one column after another, as
//! a profile does.

use std::hint::black_box;
use std::io::stdin;
use std::time::Instant;

use combwise_core::{Context, Result};
use combwise_scan::{Location, Storage, orc};

/// As in the `combwise` program.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<()> {
    let mut paths: Vec<String> = std::env::args().skip(1).collect();
    let by_column = paths.extract_if(.., |argument| argument == "--by-column").count() > 0;
    let storage = Storage::default();
    for request in stdin().lines() {
        request?;
        let start = Instant::now();
        let scans = paths.iter().map(|path| scan(&storage, path, by_column).context(|| path));
        let rows = scans.sum::<Result<usize>>()?;
        println!("{rows} {}", start.elapsed().as_nanos());
    }
    Ok(())
}

fn scan(storage: &Storage, path: &str, by_column: bool) -> Result<usize> {
    let file = orc::open(&storage.file_of(&storage.entry(&Location::parse(path)?)?)?)?;
    let columns: Vec<usize> = (0..file.columns().len()).collect();
    let width = columns.len().max(1);
    let mut cells = 0;
    for split in 0..file.splits() {
        for group in columns.chunks(if by_column { 1 } else { width }) {
            file.read(split, group, &mut |batch| {
                cells += black_box(batch).rows * group.len();
                Ok(())
            })?;
        }
    }
    Ok(cells / width)
}
