//! The byte encoding and version 1 of the integer encoding. A header byte announces 3 to 130
//! values in sequence, or, if negative, up to 128 literals.

use combwise_core::Result;

use super::{Input, Lane, Output, Progress};
use crate::orc::kernels::{read_varint, unzigzag};

const MIN_REPEAT: usize = 3;

#[inline(always)]
pub fn decode_bytes<T: Lane>(input: &Input, output: &mut Output<T>) -> Result<Progress> {
    let header = input[0] as i8;
    let is_repeat = header >= 0;
    // Null masks alternate between short runs of both kinds, so this does not branch on the kind.
    let repeat_mask = if is_repeat { 0xff } else { 0 };
    let values = usize::from(header.unsigned_abs()) + if is_repeat { MIN_REPEAT } else { 0 };
    let repeated = input[1] & repeat_mask;
    let groups = output.as_chunks_mut::<32>().0.iter_mut().zip(input[1..].as_chunks::<32>().0);
    for (group, literals) in groups.take(values.div_ceil(32)) {
        for (value, literal) in group.iter_mut().zip(literals) {
            *value = T::truncate((repeated | literal & !repeat_mask).into());
        }
    }
    Ok(Progress { bytes: 1 + if is_repeat { 1 } else { values }, values })
}

#[inline(always)]
pub fn decode_integers<T: Lane>(
    input: &Input,
    output: &mut Output<T>,
    signed: bool,
) -> Result<Progress> {
    let header = input[0] as i8;
    let interpret = |raw: u64| if signed { unzigzag(raw) } else { raw as i64 };
    let mut values = usize::from(header.unsigned_abs());
    let mut bytes = 1;
    if header >= 0 {
        values += MIN_REPEAT;
        bytes += 1;
        let first = interpret(read_varint(input, &mut bytes)?);
        super::v2::fill_sequence(output, values, first, (input[1] as i8).into());
    } else {
        for value in &mut output[..values] {
            *value = T::truncate(interpret(read_varint(input, &mut bytes)?));
        }
    }
    Ok(Progress { bytes, values })
}
