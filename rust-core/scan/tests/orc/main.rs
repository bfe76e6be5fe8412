//! The ORC reader on damaged files, and on files that Java ORC does not write. The comparison with
//! Java ORC is in `integration/orc`.
#![cfg(test)]

mod by_hand;
mod damage;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use arrow_array::ArrayRef;
use combwise_core::Result;
use combwise_scan::{DataFile, StoredFile, orc};
use tempfile::NamedTempFile;

/// No file in these tests has a reason to ask for more at once.
const ALLOCATION_LIMIT: usize = 32 << 20;

thread_local! {
    static LARGEST_ALLOCATION: Cell<usize> = const { Cell::new(0) };
}

struct Watchful;

#[global_allocator]
static ALLOCATOR: Watchful = Watchful;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watchful {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST_ALLOCATION.set(LARGEST_ALLOCATION.get().max(layout.size()));
        // SAFETY: the caller's contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Reads the file a column at a time, so that one column's error hides no other's fault. Gives each
/// column's arrays, after checking them and the memory that was asked for.
fn read_columns(bytes: &[u8]) -> Result<Vec<Result<Vec<ArrayRef>>>> {
    let temporary = NamedTempFile::new()?;
    std::fs::write(&temporary, bytes)?;
    LARGEST_ALLOCATION.set(0);
    let columns = orc::open(&StoredFile::at(temporary.path())?)
        .map(|file| (0..file.columns().len()).map(|at| read_column(&*file, at)).collect());
    assert!(LARGEST_ALLOCATION.get() <= ALLOCATION_LIMIT, "{} bytes", LARGEST_ALLOCATION.get());
    columns
}

fn read_column(file: &dyn DataFile, column: usize) -> Result<Vec<ArrayRef>> {
    let mut arrays = Vec::new();
    for split in 0..file.splits() {
        file.read(split, &[column], &mut |batch| {
            assert_eq!(batch.columns[0].len(), batch.rows);
            batch.columns[0].to_data().validate_full().unwrap();
            arrays.extend(batch.columns);
            Ok(())
        })?;
    }
    Ok(arrays)
}
