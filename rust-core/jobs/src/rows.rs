//! Prints a table's rows.

use std::io::Write;

use combwise_core::{Cells, Context, Error, Field, Result, literal};
use combwise_scan::{Batch, Table};
use rayon::prelude::*;
use serde::Serializer;

use crate::Progress;

/// Batches wait until they reach either of these, and are then printed by all threads.
const WAITING_BYTES: usize = 16 << 20;
const WAITING_BATCHES: usize = 16;
/// A batch's text can be far larger than the batch, if its dictionary has long values.
const PRINTED_BYTES: usize = 4 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowFormat {
    /// With `guard_formulas`, text that a spreadsheet would run gets an apostrophe before it.
    Csv {
        guard_formulas: bool,
    },
    JsonLines,
}

/// Writes the rows in order, and returns how many values got an apostrophe.
pub fn write_rows(
    table: &Table,
    columns: &[String],
    format: RowFormat,
    out: &mut dyn Write,
    progress: &dyn Progress,
) -> Result<u64> {
    let columns = table.select(columns)?;
    let fields: Vec<&Field> = columns.iter().map(|&at| &table.columns()[at]).collect();
    let mut guarded = 0;
    let mut write = |printed: Printed| {
        guarded += printed.guarded;
        out.write_all(&printed.bytes).map(|()| printed.next_row).context(|| "writing the rows")
    };
    write(header(&fields, format))?;
    let mut print = |waiting: &mut Vec<Batch>| {
        let starts: Vec<_> =
            waiting.par_iter().map(|batch| print_rows(batch, 0, &fields, format)).collect();
        for (batch, start) in waiting.drain(..).zip(starts) {
            let mut next_row = write(start?)?;
            while next_row < batch.rows {
                next_row = write(print_rows(&batch, next_row, &fields, format)?)?;
            }
        }
        Result::<()>::Ok(())
    };
    let (splits, mut waiting) = (table.splits(), Vec::new());
    progress
        .start(&format!("Reading {}", table.name()), splits.iter().map(|split| split.bytes).sum());
    for split in splits.into_iter().filter(|_| !columns.is_empty()) {
        table.read(split, &columns, &mut |batch| {
            waiting.push(batch);
            let arrays = waiting.iter().flat_map(|batch| &batch.columns);
            let bytes: usize = arrays.map(|array| array.get_buffer_memory_size()).sum();
            if bytes >= WAITING_BYTES || waiting.len() >= WAITING_BATCHES {
                print(&mut waiting)
            } else {
                Ok(())
            }
        })?;
        progress.advance(split.bytes);
    }
    print(&mut waiting)?;
    Ok(guarded)
}

#[derive(Default)]
struct Printed {
    bytes: Vec<u8>,
    guarded: u64,
    next_row: usize,
}

fn header(fields: &[&Field], format: RowFormat) -> Printed {
    let mut printed = Printed::default();
    if let RowFormat::Csv { guard_formulas } = format {
        for (at, field) in fields.iter().enumerate() {
            printed.csv_text(&field.name, guard_formulas);
            printed.bytes.push(if at + 1 == fields.len() { b'\n' } else { b',' });
        }
    }
    printed
}

/// Prints from `first_row` to the end of the batch, or until the text is long.
fn print_rows(
    batch: &Batch,
    first_row: usize,
    fields: &[&Field],
    format: RowFormat,
) -> Result<Printed> {
    let cells = batch
        .columns
        .iter()
        .zip(fields)
        .map(|(array, field)| Cells::new(array, &field.hive_type).context(|| &field.name));
    let columns: Vec<Cells> = cells.collect::<Result<_>>()?;
    let (mut printed, mut scratch) = (Printed::default(), String::new());
    printed.next_row = first_row;
    while printed.next_row < batch.rows && printed.bytes.len() < PRINTED_BYTES {
        let row = printed.next_row;
        printed.next_row += 1;
        if let RowFormat::Csv { guard_formulas } = format {
            for (cells, Field { hive_type, .. }) in columns.iter().zip(fields) {
                match cells.text(row, &mut scratch) {
                    Some(text) if hive_type.is_bytes() || hive_type.is_nested() => {
                        printed.csv_text(&text, guard_formulas)
                    }
                    Some(text) => printed.bytes.extend_from_slice(text.as_bytes()),
                    None => {}
                }
                printed.bytes.push(b',');
            }
            printed.bytes.pop();
        } else {
            let entries =
                fields.iter().zip(&columns).map(|(field, cells)| (&field.name, cells.json(row)));
            serde_json::Serializer::new(&mut printed.bytes)
                .collect_map(entries)
                .map_err(Error::new)?;
        }
        printed.bytes.push(b'\n');
    }
    Ok(printed)
}

impl Printed {
    /// Empty text is quoted, to tell it from null. The CSV crates cannot quote field by field.
    fn csv_text(&mut self, text: &str, guard_formulas: bool) {
        let guard = guard_formulas && is_formula(text);
        // Spreadsheets in many locales split on semicolons and tabs too.
        let quote = text.is_empty()
            || text.bytes().any(|byte| matches!(byte, b',' | b';' | b'\t' | b'"' | b'\n' | b'\r'));
        self.guarded += u64::from(guard);
        self.bytes.extend(quote.then_some(b'"').into_iter().chain(guard.then_some(b'\'')));
        if quote {
            self.bytes.extend_from_slice(text.replace('"', "\"\"").as_bytes());
            self.bytes.push(b'"');
        } else {
            self.bytes.extend_from_slice(text.as_bytes());
        }
    }
}

fn is_formula(text: &str) -> bool {
    let text = text.trim_start();
    text.len() > 1
        && text.starts_with(['=', '+', '-', '@'])
        && literal::classify(text.as_bytes()).is_none()
}
