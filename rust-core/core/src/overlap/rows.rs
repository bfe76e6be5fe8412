//! The ids of rows, for the scans that look for given values or read several columns as one.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array};
use arrow_buffer::NullBuffer;

use super::ids::{self, shuffled};
use crate::arrays::{self, ByteValues};
use crate::{HiveType, Result};

/// Each row's id: that of its value, or for several columns that of a `bigint` which hashes their
/// values. A row with a null has none.
pub fn row_ids(arrays: &[ArrayRef], types: &[&HiveType]) -> Result<Vec<Option<u64>>> {
    let (ids, nulls) = combined(arrays, types)?;
    let id = |(row, id): (usize, u64)| {
        nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then_some(id)
    };
    Ok(ids.into_iter().enumerate().map(id).collect())
}

/// The `bigint` that stands for each row of several columns, to be summarised as one column.
pub fn row_hashes(arrays: &[ArrayRef], types: &[&HiveType]) -> Result<ArrayRef> {
    let (ids, nulls) = combined(arrays, types)?;
    Ok(Arc::new(Int64Array::new(
        ids.into_iter().map(|id| ids::integer(id).unwrap_or(0)).collect(),
        nulls,
    )))
}

fn combined(arrays: &[ArrayRef], types: &[&HiveType]) -> Result<(Vec<u64>, Option<NullBuffer>)> {
    let (mut combined, mut nulls) = (Vec::new(), None);
    for (at, (array, hive_type)) in arrays.iter().zip(types).enumerate() {
        nulls = NullBuffer::union(nulls.as_ref(), array.logical_nulls().as_ref());
        let ids = column_ids(array, hive_type)?;
        if at == 0 {
            combined = ids;
        } else {
            let mix = |before: u64, id: u64| {
                shuffled(shuffled(before).wrapping_add(id)) >> (u64::BITS - ids::DIGIT_BITS)
            };
            combined.iter_mut().zip(ids).for_each(|(before, id)| *before = mix(*before, id));
        }
    }
    Ok((combined, nulls))
}

/// Null rows get any id.
fn column_ids(array: &ArrayRef, hive_type: &HiveType) -> Result<Vec<u64>> {
    if array.logical_null_count() == array.len() {
        return Ok(vec![0; array.len()]);
    }
    if !hive_type.is_bytes() {
        let (keys, mut id) = (arrays::collect_keys(array, hive_type)?, ids::of_keys(hive_type));
        return Ok(keys
            .into_iter()
            .map(|key| id(crate::value::without_negative_zero(key, hive_type)))
            .collect());
    }
    Ok(match arrays::as_dictionary(array) {
        Some(dictionary) => {
            let values = ByteValues::of(dictionary.values(), hive_type)?;
            dictionary
                .keys_iter()
                .map(|at| at.map_or(0, |at| ids::of_text(values.get(at))))
                .collect()
        }
        None => {
            let values = ByteValues::of(array, hive_type)?;
            (0..array.len()).map(|row| ids::of_text(values.get(row))).collect()
        }
    })
}
