//! Works out once, when a table is opened, which rows of each stripe are in the snapshot.

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use combwise_core::{Context, Result};
use rayon::prelude::*;

use super::deletes::{Deletes, each_event};
use super::{History, RowId, ValidIds};
use crate::Storage;
use crate::hive::part::Part;
use crate::hive::piece::Group;

/// One bit for each row of a stripe, or none if all are kept.
pub(crate) type Kept = Option<BooleanBuffer>;

/// Fills in `parts`, which are the group's files.
pub(in crate::hive) fn kept_rows(
    storage: &Storage,
    group: &Group,
    parts: &mut [Part],
    valid: &ValidIds,
) -> Result<()> {
    let histories = || group.files.iter().filter_map(|file| file.history);
    let needed =
        if histories().any(|history| history.has_deletes) { &group.deletes[..] } else { &[] };
    let deletes = Deletes::read(storage, needed, valid)?;
    parts.par_iter_mut().zip(&group.files).try_for_each(|(part, planned)| {
        let history = planned.history.filter(|file| file.has_deletes || file.has_invalid_writes);
        let Some(history) = history else { return Ok(()) };
        let stripes = part.splits.par_iter();
        let kept = stripes.map(|&stripe| kept_in(part, stripe, history, &deletes, valid));
        part.kept = kept.collect::<Result<_>>().context(|| &planned.file.location)?;
        Ok(())
    })
}

fn kept_in(
    part: &Part,
    stripe: usize,
    History { first_row, has_invalid_writes, .. }: History,
    deletes: &Deletes,
    valid: &ValidIds,
) -> Result<Kept> {
    let (mut kept, mut is_deleted) = (BooleanBufferBuilder::new(0), deletes.lookup());
    if part.holds_events {
        each_event(&*part.file, stripe, |id, write_id| {
            kept.append((!has_invalid_writes || valid.contains(write_id)) && !is_deleted(id));
            Ok(())
        })?;
    } else {
        let rows = |stripe| part.file.extent(stripe).rows.unwrap_or(0) as i64;
        let start = first_row.row + (0..stripe).map(rows).sum::<i64>();
        for row in start..start + rows(stripe) {
            kept.append(!is_deleted(RowId { row, ..first_row }));
        }
    }
    let kept = kept.finish();
    Ok((kept.count_set_bits() < kept.len()).then_some(kept))
}
