//! Hive's text tables. `lines` is the input format, and the other modules are the SerDes.

mod codec;
mod json;
mod lazy;
mod lines;
mod open_csv;
mod timestamps;

use std::borrow::Cow;

use arrow_array::ArrayRef;
use combwise_core::{Field, Result, bail};
use encoding_rs::{Encoding as Charset, UTF_8};

use super::Descriptor;
use super::description::Encoding;
use crate::{Batch, BatchSink, DataFile, Extent, Selection, StoredFile};
use lines::Lines;
pub(super) use lines::{SPLIT_BYTES, is_divisible};

trait SerDe: Send + Sync {
    /// One array for each of `wanted`, which are positions in `columns`.
    fn parse(&self, lines: &[&[u8]], columns: &[Field], wanted: &[usize]) -> Result<Vec<ArrayRef>>;
}

struct TextFile {
    lines: Lines,
    decoding: Decoding,
    serde: Box<dyn SerDe>,
    columns: Vec<Field>,
}

pub(super) fn open(
    file: &StoredFile,
    descriptor: &Descriptor,
    columns: Vec<Field>,
) -> Result<Box<dyn DataFile>> {
    let (serde, decoding): (Box<dyn SerDe>, _) = match descriptor.encoding()? {
        Encoding::Json => (Box::new(json::Json::new(descriptor)?), Decoding::Utf8),
        Encoding::OpenCsv => {
            (Box::new(open_csv::OpenCsv::new(descriptor)?), Decoding::of(descriptor)?)
        }
        _ => (Box::new(lazy::LazySimple::new(descriptor)?), Decoding::of(descriptor)?),
    };
    Ok(Box::new(TextFile { lines: Lines::new(file, descriptor)?, decoding, serde, columns }))
}

impl DataFile for TextFile {
    fn columns(&self) -> &[Field] {
        &self.columns
    }

    fn splits(&self) -> usize {
        self.lines.splits()
    }

    fn extent(&self, split: usize) -> Extent {
        Extent { start: split as u64 * SPLIT_BYTES, rows: None }
    }

    fn read_selected(
        &self,
        split: usize,
        _: &Selection,
        wanted: &[usize],
        sink: &mut BatchSink,
    ) -> Result<()> {
        self.lines.read(split, |lines| {
            lines.chunks(crate::text::rows_per_batch(self.columns.len())).try_for_each(|lines| {
                let decoded: Vec<_> = lines.iter().map(|line| self.decoding.apply(line)).collect();
                let lines: Vec<&[u8]> = decoded.iter().map(AsRef::as_ref).collect();
                let columns = self.serde.parse(&lines, &self.columns, wanted)?;
                sink(Batch { rows: lines.len(), columns })
            })
        })
    }
}

/// Hive decodes a line after it has found its end.
enum Decoding {
    Utf8,
    /// The web's standard, which encoding_rs follows, takes this name for Windows-1252.
    Latin1,
    Other(&'static Charset),
}

impl Decoding {
    fn of(descriptor: &Descriptor) -> Result<Self> {
        let Some(name) = descriptor.property("serialization.encoding") else {
            return Ok(Self::Utf8);
        };
        let plain = name.to_ascii_lowercase().replace(['-', '_'], "");
        Ok(match Charset::for_label_no_replacement(name.as_bytes()) {
            _ if matches!(&*plain, "iso88591" | "latin1") => Self::Latin1,
            Some(charset) if charset == UTF_8 => Self::Utf8,
            Some(charset) if charset.is_ascii_compatible() => Self::Other(charset),
            _ => bail!("serialization.encoding is {name}; use cw_profile_table in Hive"),
        })
    }

    fn apply<'a>(&self, line: &'a [u8]) -> Cow<'a, [u8]> {
        let text = match self {
            Self::Utf8 => return line.into(),
            Self::Latin1 => encoding_rs::mem::decode_latin1(line),
            Self::Other(charset) => charset.decode_without_bom_handling(line).0,
        };
        match text {
            Cow::Borrowed(text) => text.as_bytes().into(),
            Cow::Owned(text) => text.into_bytes().into(),
        }
    }
}

/// As Java's decoder, for which padding is optional.
fn base64(text: &[u8]) -> Option<Vec<u8>> {
    use base64::Engine;
    use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
    const RULES: GeneralPurposeConfig = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent);
    const DECODER: GeneralPurpose = GeneralPurpose::new(&base64::alphabet::STANDARD, RULES);
    DECODER.decode(text).ok()
}
