//! JSON lines: one object on each line. A small file may also be one array of objects.

mod plan;
mod shape;
mod split;

use std::sync::{Arc, Mutex};

use combwise_core::{Field, Result, bail};

use crate::lock;
use crate::text::{self, BLOCK_BYTES, Body, MAX_COLUMNS, Position, Source};
use crate::{Batch, BatchSink, DataFile, Selection, StoredFile, TextOptions};
use plan::Plan;
use shape::Fields;
use split::Form;

/// Whether a text file is JSON: by how it begins, or else by its extension.
pub fn is_json_lines(file: &StoredFile) -> Result<bool> {
    let start = text::first_bytes(file)?;
    let mut marks = start.bytes().filter(|byte| !byte.is_ascii_whitespace());
    let name = file.location().file_name().unwrap_or_default().to_lowercase();
    let extension = name.trim_end_matches(".gz").rsplit_once('.').map(|(_, extension)| extension);
    Ok(matches!(
        (marks.next(), marks.next()),
        (Some(b'{'), Some(b'"' | b'}')) | (Some(b'['), Some(b'{'))
    ) || matches!(extension, Some("json" | "jsonl" | "ndjson")))
}

/// Opens the files of one table. Every record of every file is read, to give each key one type.
pub fn open(files: &[StoredFile], options: &TextOptions) -> Result<Vec<Box<dyn DataFile>>> {
    let (mut fields, mut bodies) = (Fields::default(), Vec::new());
    text::survey_files(files, options, survey, |(body, form, found)| {
        bodies.push((body, form));
        merge(&mut fields, found, bodies.len())
    })?;
    if let ([file], 0) = (files, fields.count()) {
        bail!("{file}: the file is empty, or its objects are");
    }
    let mut notes = Vec::new();
    let plans = fields.plan("", options.all_text, &mut notes);
    let schema = Arc::new(Schema { columns: plan::fields(&plans), plans });
    let file = |(body, form): (Body, Form)| -> Box<dyn DataFile> {
        // Notes on columns are the table's, so its first file tells them.
        let notes = body.source().note().into_iter().chain(notes.drain(..)).collect();
        Box::new(JsonFile { body, form, schema: Arc::clone(&schema), notes })
    };
    Ok(bodies.into_iter().map(file).collect())
}

fn survey(source: &Source) -> Result<(Body, Form, Fields)> {
    let form = Form::of(&text::head(source)?.text);
    let total = Mutex::new(Fields::default());
    let body = Body::survey(source, Position::default(), BLOCK_BYTES, &form, |(), block| {
        let found = Fields::of(block, &form.records(block)?, 1)?;
        merge(&mut lock(&total), found, 0)
    })?;
    let fields = std::mem::take(&mut *lock(&total));
    Ok((body, form, fields))
}

fn merge(total: &mut Fields, found: Fields, file: usize) -> Result<()> {
    total.merge(found, file);
    if total.count() > MAX_COLUMNS {
        bail!("the records have more than {MAX_COLUMNS} different keys");
    }
    Ok(())
}

struct Schema {
    columns: Vec<Field>,
    plans: Vec<(String, Plan)>,
}

struct JsonFile {
    body: Body,
    form: Form,
    schema: Arc<Schema>,
    notes: Vec<String>,
}

impl DataFile for JsonFile {
    fn columns(&self) -> &[Field] {
        &self.schema.columns
    }

    fn splits(&self) -> usize {
        self.body.splits()
    }

    fn read_selected(
        &self,
        split: usize,
        _: &Selection,
        columns: &[usize],
        sink: &mut BatchSink,
    ) -> Result<()> {
        let wanted = || columns.iter().map(|&column| &self.schema.plans[column]);
        let rows_per_batch =
            text::rows_per_batch(self.schema.plans.iter().map(|(_, it)| it.leaves()).sum());
        self.body.read(split, |block| {
            for records in self.form.records(block)?.chunks(rows_per_batch) {
                let columns = plan::field_arrays(block, records, wanted())?;
                sink(Batch { rows: records.len(), columns })?;
            }
            Ok(())
        })
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }
}
