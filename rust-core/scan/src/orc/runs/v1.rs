//! The byte encoding and version 1 of the integer encoding. A header byte announces 3 to 130
//! values in sequence, or, if negative, up to 128 literals.

use std::hint::select_unpredictable;

use combwise_core::Result;

use super::{Input, Lane, Output, Progress, fill_sequence, interpret};
use crate::orc::kernels::read_varint;

const MIN_REPEAT: usize = 3;

#[inline(always)]
pub fn decode_bytes(input: &Input, output: &mut Output<i8>) -> Progress {
    let header = input[0] as i8;
    // Null masks alternate between short runs of both kinds, so this does not branch on the kind.
    let is_repeat = header >= 0;
    let values =
        select_unpredictable(is_repeat, header as isize + MIN_REPEAT as isize, -(header as isize))
            as usize;
    let literal_mask = select_unpredictable(is_repeat, 0, 0xff);
    let repeated = input[1] & !literal_mask;
    let groups = output.as_chunks_mut::<32>().0.iter_mut().zip(input[1..].as_chunks::<32>().0);
    for (group, &literals) in groups.take(values.div_ceil(32)) {
        *group = std::array::from_fn(|at| (repeated | literals[at] & literal_mask) as i8);
    }
    Progress { bytes: select_unpredictable(is_repeat, 2, 1 + values), values }
}

#[inline(always)]
pub fn decode<T: Lane, const SIGNED: bool>(
    input: &Input,
    output: &mut Output<T>,
) -> Result<Progress> {
    let header = input[0] as i8;
    let mut values = usize::from(header.unsigned_abs());
    let mut bytes = 1;
    if header >= 0 {
        values += MIN_REPEAT;
        bytes += 1;
        let first = interpret::<SIGNED>(read_varint(input, &mut bytes)?);
        fill_sequence(&mut output[..values], first, (input[1] as i8).into());
    } else {
        for value in &mut output[..values] {
            *value = T::truncate(interpret::<SIGNED>(read_varint(input, &mut bytes)?));
        }
    }
    Ok(Progress { bytes, values })
}
