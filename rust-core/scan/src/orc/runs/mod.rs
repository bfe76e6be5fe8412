//! ORC's run-length encodings.
//!
//! Each decodes one whole run from a fixed-size input to a fixed-size output, both with room to
//! spare. So a short run is written with a few wide stores and no loop, and a damaged one cannot
//! reach outside. What a run writes past its count is overwritten by the next.

mod scales;
mod v1;
mod v2;

use arrow_buffer::{ArrowNativeType, BooleanBuffer};
use combwise_core::Result;

use super::BATCH_ROWS;
use super::kernels::{unzigzag, with_best_kernels};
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
pub enum Version {
    One,
    Two,
}

/// Does the work of [`each_run`] for one encoding.
type Decoder<T> = fn(Window, &mut [T]) -> Result<Progress>;

/// Makes a [`Decoder`] of an expression that decodes one run.
macro_rules! decoder {
    (|$input:ident, $output:ident, $kernels:pat_param| $run:expr) => {
        |window, all| {
            with_best_kernels!(|$kernels| each_run(
                window,
                all,
                #[inline(always)]
                |$input, $output| $run
            ))
        }
    };
}

/// A stream of runs.
pub struct Runs<'a, T> {
    stream: Stream<'a>,
    decode: Decoder<T>,
    /// Those from `start` to `end` are decoded and not yet taken.
    values: Vec<T>,
    start: usize,
    end: usize,
}

impl<'a> Runs<'a, i8> {
    pub fn bytes(stream: Stream<'a>) -> Self {
        Self::new(stream, decoder!(|input, output, _| Ok(v1::decode_bytes(input, output))))
    }

    pub fn scales(stream: Stream<'a>, version: Version) -> Self {
        match version {
            Version::One => Self::integers::<true>(stream, version),
            Version::Two => Self::new(stream, |window, output| {
                with_best_kernels!(|kernels| scales::decode(kernels, window, output))
            }),
        }
    }
}

impl<'a, T: Lane> Runs<'a, T> {
    pub fn integers<const SIGNED: bool>(stream: Stream<'a>, version: Version) -> Self {
        let decode: Decoder<T> = match version {
            Version::One => decoder!(|input, output, _| v1::decode::<T, SIGNED>(input, output)),
            Version::Two => {
                decoder!(|input, output, kernels| v2::decode::<T, SIGNED>(input, output, kernels))
            }
        };
        Self::new(stream, decode)
    }

    fn new(stream: Stream<'a>, decode: Decoder<T>) -> Self {
        Self { stream, decode, values: Vec::new(), start: 0, end: 0 }
    }

    pub fn take(&mut self, count: usize) -> Result<&mut [T]> {
        self.peek(count)?;
        self.start += count;
        Ok(&mut self.values[self.start - count..self.start])
    }

    pub fn peek(&mut self, count: usize) -> Result<&[T]> {
        if self.stream.start.values > 0 && count > 0 {
            let before = std::mem::take(&mut self.stream.start.values);
            self.take(before)?;
        }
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
            let output = &mut self.values[self.end..goal + OUTPUT_LENGTH - 1];
            let progress = (self.decode)(self.stream.window()?, output)?;
            self.stream.consume(progress.bytes)?;
            self.end += progress.values;
        }
        Ok(&self.values[self.start..self.start + count])
    }
}

/// Decodes runs for as long as the window has one and `output` has room for the longest.
#[inline(always)]
fn each_run<T>(
    window: Window,
    output: &mut [T],
    decode_run: impl Fn(&Input, &mut Output<T>) -> Result<Progress>,
) -> Result<Progress> {
    let mut done = Progress::default();
    while done.bytes < window.starts
        && let Some(output) = output[done.values..].first_chunk_mut()
    {
        let run = decode_run(window.at(done.bytes)?, output)?;
        done.bytes += run.bytes;
        done.values += run.values;
    }
    Ok(done)
}

#[inline(always)]
fn interpret<const SIGNED: bool>(raw: u64) -> i64 {
    if SIGNED { unzigzag(raw) } else { raw as i64 }
}

#[inline(always)]
fn fill_sequence<T: Lane>(output: &mut [T], first: i64, step: i64) {
    for (position, value) in output.iter_mut().enumerate() {
        *value = T::truncate(first.wrapping_add(step.wrapping_mul(position as i64)));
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
        Self { offset: stream.start.bits, bytes: Runs::bytes(stream) }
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
