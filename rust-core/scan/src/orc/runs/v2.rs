//! Version 2 of the integer encoding. A run's first two bits choose among four kinds.

use std::hint::select_unpredictable;

use combwise_core::{Result, bail};

use super::{Input, Lane, Output, Progress, fill_sequence, interpret};
use crate::orc::kernels::{Kernels, read_varint, short_varint, unzigzag};

const SHORT_REPEAT: u8 = 0;
const DIRECT: u8 = 1;
const PATCHED_BASE: u8 = 2;
const DELTA: u8 = 3;

/// The bit width that each five-bit code stands for.
const WIDTHS: [u8; 32] = [
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28,
    30, 32, 40, 48, 56, 64,
];

#[inline(always)]
pub fn decode<T: Lane, const SIGNED: bool>(
    input: &Input,
    output: &mut Output<T>,
    kernels: impl Kernels,
) -> Result<Progress> {
    let kind = input[0] >> 6;
    if kind == DIRECT {
        Ok(direct::<T, SIGNED>(input, output, kernels))
    } else if let Some(run) = repeat::<T, SIGNED>(input, output) {
        Ok(run)
    } else if kind == PATCHED_BASE {
        patched_base(input, output, kernels)
    } else {
        delta::<T, SIGNED>(input, output, kernels)
    }
}

/// One value, repeated. Up to ten times that is a short repeat; more often, a delta run with a
/// step of zero. Which comes next cannot be predicted, so both are read and one is selected.
#[inline(always)]
fn repeat<T: Lane, const SIGNED: bool>(input: &Input, output: &mut Output<T>) -> Option<Progress> {
    let is_short = input[0] >> 6 == SHORT_REPEAT;
    let size = usize::from(input[0] >> 3 & 7) + 1;
    let short = (big_endian(&input[1..], size), 1 + size, usize::from(input[0] & 7) + 3);

    let (value, size) = short_varint(&input[2..]);
    let is_long = (input[0] >> 1 == DELTA << 5) & (size <= 8) & (input[2 + size] == 0);
    let long = (value, 3 + size, width_and_count(input).1);

    if select_unpredictable(is_short, 0, u8::from(!is_long)) != 0 {
        return None;
    }
    let value = select_unpredictable(is_short, short.0, long.0);
    let bytes = select_unpredictable(is_short, short.1, long.1);
    let values = select_unpredictable(is_short, short.2, long.2);
    fill(output, values, T::truncate(interpret::<SIGNED>(value)));
    Some(Progress { bytes, values })
}

#[inline(always)]
fn direct<T: Lane, const SIGNED: bool>(
    input: &Input,
    output: &mut Output<T>,
    kernels: impl Kernels,
) -> Progress {
    let (width, values) = width_and_count(input);
    let size = unpack::<T, SIGNED>(&input[2..], width, values, output, kernels);
    Progress { bytes: 2 + size, values }
}

/// Offsets from a base, packed narrowly, then a list of the high bits that some of them lack.
#[inline(always)]
fn patched_base<T: Lane>(
    input: &Input,
    output: &mut Output<T>,
    kernels: impl Kernels,
) -> Result<Progress> {
    let (width, values) = width_and_count(input);
    let base_size = usize::from(input[2] >> 5) + 1;
    let patch_width = WIDTHS[usize::from(input[2] & 31)];
    let gap_width = (input[3] >> 5) + 1;
    let patch_count = usize::from(input[3] & 31);
    let Some(&entry_width) = WIDTHS.iter().find(|&&fits| fits >= gap_width + patch_width) else {
        bail!("damaged: an integer's patch is wider than 64 bits");
    };
    let stored_base = big_endian(&input[4..], base_size);
    let sign = 1 << (base_size * 8 - 1);
    let magnitude = (stored_base & !sign) as i64;
    let base = if stored_base & sign == 0 { magnitude } else { -magnitude };

    let mut bytes = 4 + base_size;
    bytes += unpack::<T, false>(&input[bytes..], width, values, output, kernels);
    let mut entries = [0i64; 32];
    let entry_width = entry_width.into();
    bytes += unpack::<_, false>(&input[bytes..], entry_width, patch_count, &mut entries, kernels);

    let output = &mut output[..values];
    let mut position = 0usize;
    for &entry in &entries[..patch_count] {
        position = position.saturating_add((entry as u64 >> patch_width) as usize);
        let Some(value) = output.get_mut(position) else {
            bail!("damaged: an integer's patch lies outside its run");
        };
        let patch = entry & ((1 << patch_width) - 1);
        *value = T::truncate((*value).into() | patch.wrapping_shl(width as u32));
    }
    for value in output {
        *value = T::truncate(base.wrapping_add((*value).into()));
    }
    Ok(Progress { bytes, values })
}

/// A first value and a first step; then, unless all steps are the same, the sizes of the others.
#[inline(always)]
fn delta<T: Lane, const SIGNED: bool>(
    input: &Input,
    output: &mut Output<T>,
    kernels: impl Kernels,
) -> Result<Progress> {
    let (width, values) = width_and_count(input);
    let mut bytes = 2;
    let first = interpret::<SIGNED>(read_varint(input, &mut bytes)?);
    let step = unzigzag(read_varint(input, &mut bytes)?);
    // Here the first code means no bits at all.
    if width == 1 {
        fill_sequence(&mut output[..values], first, step);
        return Ok(Progress { bytes, values });
    }
    let Some(others) = values.checked_sub(2) else {
        bail!("damaged: a run of differences has one value");
    };
    let mut current = first.wrapping_add(step);
    (output[0], output[1]) = (T::truncate(first), T::truncate(current));
    bytes += unpack::<T, false>(&input[bytes..], width, others, &mut output[2..], kernels);
    let direction = if step < 0 { -1 } else { 1 };
    for value in &mut output[2..values] {
        current = current.wrapping_add((*value).into().wrapping_mul(direction));
        *value = T::truncate(current);
    }
    Ok(Progress { bytes, values })
}

#[inline(always)]
fn fill<T: Lane>(output: &mut Output<T>, count: usize, value: T) {
    let group = (128 / size_of::<T>()).min(64);
    output[..group].fill(value);
    if count > group {
        output[..count].fill(value);
    }
}

/// Unpacks `count` values, rounded up to a multiple of eight. Returns their size in bytes.
#[inline(always)]
fn unpack<T: Lane, const SIGNED: bool>(
    input: &[u8],
    width: usize,
    count: usize,
    output: &mut [T],
    kernels: impl Kernels,
) -> usize {
    let (groups, _) = output.as_chunks_mut::<8>();
    kernels.unpack::<T, SIGNED>(input, width, &mut groups[0]);
    if count > 8 {
        for (position, group) in groups[..count.div_ceil(8)].iter_mut().enumerate().skip(1) {
            kernels.unpack::<T, SIGNED>(&input[position * width..], width, group);
        }
    }
    (count * width).div_ceil(8)
}

#[inline(always)]
fn width_and_count(input: &Input) -> (usize, usize) {
    let header = usize::from(u16::from_be_bytes([input[0], input[1]]));
    (WIDTHS[header >> 9 & 31].into(), (header & 511) + 1)
}

#[inline(always)]
fn big_endian(input: &[u8], size: usize) -> u64 {
    input.first_chunk().map_or(0, |word| u64::from_be_bytes(*word) >> (64 - 8 * size))
}
