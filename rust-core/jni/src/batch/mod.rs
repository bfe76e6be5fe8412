//! Reads the values that `io.combwise.bindings.Batch` writes.

mod column;
mod decimals;

use combwise_core::{HiveType, Result, Summary, bail};

use self::column::Column;

pub const NULL: u8 = 0;
pub const PRESENT: u8 = 1;
const WIDE_DECIMAL: u8 = 2;

/// Few enough rows for their arrays to stay in the processor's cache.
const CHUNK_ROWS: usize = 8192;

/// The summary of a batch of values of one type.
pub fn summarize(hive_type: &HiveType, batch: &[u8]) -> Result<Summary> {
    let mut summary = Summary::new(hive_type);
    let mut input = Input(batch);
    while !input.0.is_empty() {
        let mut column = Column::new(hive_type);
        while column.len() < CHUNK_ROWS && !input.0.is_empty() {
            column.read(&mut input)?;
        }
        let found = column.hive_type();
        if found != *hive_type {
            summary.merge(Summary::new(&found))?;
        }
        summary.add(&column.finish()?)?;
    }
    Ok(summary)
}

/// The unread part of a batch.
pub struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    #[inline]
    pub fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let Some((bytes, rest)) = self.0.split_first_chunk() else { return cut_short() };
        self.0 = rest;
        Ok(*bytes)
    }

    #[inline]
    fn int(&mut self) -> Result<i32> {
        self.take().map(i32::from_le_bytes)
    }

    #[inline]
    fn long(&mut self) -> Result<i64> {
        self.take().map(i64::from_le_bytes)
    }

    #[inline]
    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        let length = self.int()? as usize;
        let Some((bytes, rest)) = self.0.split_at_checked(length) else { return cut_short() };
        self.0 = rest;
        Ok(bytes)
    }
}

#[cold]
fn cut_short<T>() -> Result<T> {
    bail!("a batch ends in the middle of a value")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_batch_is_an_error() {
        let hive_type = "array<string>".parse().unwrap();
        let batch = b"\x01\x02\0\0\0\x01\x02\0\0\0ab\0";
        assert!(summarize(&hive_type, batch).is_ok());
        for length in 1..batch.len() {
            assert!(summarize(&hive_type, &batch[..length]).is_err(), "{length} bytes");
        }
    }
}
