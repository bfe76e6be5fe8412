//! Works out once, when a table is opened, which rows of each stripe are in the snapshot.

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use combwise_core::filter::Filter;
use combwise_core::{Context, Result};
use rayon::prelude::*;

use super::deletes::{Deletes, each_event};
use super::{EVENT_COLUMNS, History, RowId, ValidIds};
use crate::hive::part::Part;
use crate::hive::piece::Group;
use crate::{Selection, Storage};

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
    let filter = deletes.as_filter();
    parts.par_iter_mut().zip(&group.files).try_for_each(|(part, planned)| {
        let history = planned.history.filter(|file| file.has_deletes || file.has_invalid_writes);
        let Some(history) = history else { return Ok(()) };
        let place = || &planned.file.location;
        let filter = filter.as_ref().filter(|_| part.holds_events && !history.has_invalid_writes);
        let touched = touched_stripes(part, filter).context(place)?;
        let kept = part.splits.par_iter().zip(touched).map(|(&stripe, touched)| match touched {
            Selection::Nothing => Ok(None),
            _ => kept_in(part, stripe, history, &deletes, valid),
        });
        part.kept = kept.collect::<Result<_>>().context(place)?;
        Ok(())
    })
}

/// A stripe's statistics can show that it has none of the deleted ids.
fn touched_stripes(part: &Part, deleted: Option<&Filter>) -> Result<Vec<Selection>> {
    let Some(deleted) = deleted else { return Ok(vec![Selection::All; part.splits.len()]) };
    part.file.select(&part.splits, &deleted.bind(&part.file.columns()[..EVENT_COLUMNS.len()])?)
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
        if !deletes.may_touch(RowId { row: start, ..first_row }, rows(stripe)) {
            return Ok(None);
        }
        for row in start..start + rows(stripe) {
            kept.append(!is_deleted(RowId { row, ..first_row }));
        }
    }
    let kept = kept.finish();
    Ok((kept.count_set_bits() < kept.len()).then_some(kept))
}
