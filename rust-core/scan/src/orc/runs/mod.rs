//! ORC's run-length encodings.
//!
//! Each decodes one whole run from a fixed-size input to a fixed-size output, both with room to
//! spare. So a short run is written with a few wide stores and no loop, and a damaged one cannot
//! reach outside. What a run writes past its count is overwritten by the next.

mod v1;
mod v2;

use arrow_buffer::{ArrowNativeType, BooleanBuffer};
use combwise_core::Result;

use super::BATCH_ROWS;
use super::kernels::{Kernels, with_best_kernels};
use super::stream::{LOOKAHEAD, Stream, Window};

type Input = [u8; LOOKAHEAD];
/// The longest run has 512 values.
type Output<T> = [T; OUTPUT_LENGTH];
const OUTPUT_LENGTH: usize = 512 + 64;

/// How much a step of decoding took and gave.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Progress {
    pub bytes: usize,
    pub values: usize,
}

/// An integer type that values are decoded to. Only damaged values are too wide for theirs.
pub trait Lane: ArrowNativeType + Into<i64> {
    fn truncate(value: i64) -> Self;
}

macro_rules! lanes {
    ($($lane:ty),+) => {$(
        impl Lane for $lane {
            #[inline(always)]
            fn truncate(value: i64) -> Self {
                value as Self
            }
        }
    )+};
}
lanes!(i8, i32, i64);

#[derive(Clone, Copy)]
pub enum Format {
    Bytes,
    V1 { signed: bool },
    V2 { signed: bool },
}

/// A stream of runs.
pub struct Runs<'a, T> {
    stream: Stream<'a>,
    format: Format,
    /// Those from `start` to `end` are decoded and not yet taken.
    values: Vec<T>,
    start: usize,
    end: usize,
}

impl<'a, T: Lane> Runs<'a, T> {
    pub fn new(stream: Stream<'a>, format: Format) -> Self {
        Self { stream, format, values: Vec::new(), start: 0, end: 0 }
    }

    pub fn take(&mut self, count: usize) -> Result<&mut [T]> {
        self.peek(count)?;
        self.start += count;
        Ok(&mut self.values[self.start - count..self.start])
    }

    pub fn peek(&mut self, count: usize) -> Result<&[T]> {
        if self.end - self.start < count {
            self.values.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        while self.end - self.start < count {
            // Memory follows the values that are really there, not the count.
            let goal = count.min(self.end + BATCH_ROWS);
            if self.values.len() < goal + OUTPUT_LENGTH {
                self.values.resize(goal + OUTPUT_LENGTH, T::default());
            }
            let (format, window) = (self.format, self.stream.window()?);
            let output = &mut self.values[self.end..goal + OUTPUT_LENGTH - 1];
            let progress = with_best_kernels!(|kernels| decode(kernels, format, window, output))?;
            self.stream.consume(progress.bytes)?;
            self.end += progress.values;
        }
        Ok(&self.values[self.start..self.start + count])
    }
}

/// Decodes runs for as long as the window has one and `output` has room for the longest.
#[inline(always)]
fn decode<T: Lane>(
    kernels: impl Kernels,
    format: Format,
    window: Window,
    output: &mut [T],
) -> Result<Progress> {
    // A macro, since a closure would not be inlined into the function that enables SIMD.
    macro_rules! each_run {
        ($decode_run:expr $(, $argument:expr)*) => {{
            let mut done = Progress::default();
            while done.bytes < window.starts
                && let Some(input) = window.bytes[done.bytes..].first_chunk()
                && let Some(output) = output[done.values..].first_chunk_mut()
            {
                let run = $decode_run(input, output $(, $argument)*)?;
                done.bytes += run.bytes;
                done.values += run.values;
            }
            Ok(done)
        }};
    }
    match format {
        Format::Bytes => each_run!(v1::decode_bytes),
        Format::V1 { signed } => each_run!(v1::decode_integers, signed),
        Format::V2 { signed: true } => each_run!(v2::decode::<T, true>, kernels),
        Format::V2 { signed: false } => each_run!(v2::decode::<T, false>, kernels),
    }
}

/// Booleans: runs of bytes, most significant bit first.
pub struct Bits<'a> {
    bytes: Runs<'a, i8>,
    /// How many bits of the next byte are taken already.
    offset: usize,
}

impl<'a> Bits<'a> {
    pub fn new(stream: Stream<'a>) -> Self {
        Self { bytes: Runs::new(stream, Format::Bytes), offset: 0 }
    }

    pub fn peek(&mut self, count: usize) -> Result<BooleanBuffer> {
        let bytes = self.bytes.peek((self.offset + count).div_ceil(8))?;
        let reversed: Vec<i8> = bytes.iter().map(|byte| byte.reverse_bits()).collect();
        Ok(BooleanBuffer::new(reversed.into(), self.offset, count))
    }

    pub fn take(&mut self, count: usize) -> Result<BooleanBuffer> {
        let bits = self.peek(count)?;
        self.bytes.take((self.offset + count) / 8)?;
        self.offset = (self.offset + count) % 8;
        Ok(bits)
    }
}
