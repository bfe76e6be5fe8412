//! The end of a file: its postscript and footer.

use std::ops::Range;

use combwise_core::{Context, Result, bail};
use orc_rust::proto::{CalendarKind, Encryption, PostScript, StripeInformation, Type};
use prost::Message;

use super::codec::Compression;
use super::schema::Schema;
use super::stream::Stream;
use super::stripe::Stripe;
use super::writer::Writer;
use crate::{OpenFile, StoredFile};

const MAGIC: &[u8] = b"ORC";
const MAX_FOOTER_BYTES: usize = 64 << 20;
/// Of stripes, and of types.
const MAX_FOOTER_ITEMS: usize = 1_000_000;

#[derive(Default)]
pub struct Tail {
    pub compression: Compression,
    pub schema: Schema,
    pub stripes: Vec<Stripe>,
    /// The ids of the types at which encryption starts.
    pub encrypted: Vec<u32>,
    pub hybrid_calendar: bool,
    pub names_its_calendar: bool,
    /// The unstable 2.0 format stores decimals of up to 18 digits as integers.
    pub decimals_as_integers: bool,
    pub writer: Writer,
    /// The rows of a row group, or zero if there is no row index.
    pub group_rows: usize,
    pub stripe_statistics: Range<u64>,
}

/// ORC's footer without its statistics: they are most of its size, and their text need not be the
/// valid UTF-8 that prost insists on.
#[derive(Message)]
struct Footer {
    #[prost(message, repeated, tag = "3")]
    stripes: Vec<StripeInformation>,
    #[prost(message, repeated, tag = "4")]
    types: Vec<Type>,
    #[prost(uint64, optional, tag = "6")]
    rows: Option<u64>,
    #[prost(uint32, tag = "8")]
    group_rows: u32,
    #[prost(uint32, tag = "9")]
    writer: u32,
    #[prost(message, optional, tag = "10")]
    encryption: Option<Encryption>,
    #[prost(int32, optional, tag = "11")]
    calendar: Option<i32>,
    #[prost(bytes, tag = "12")]
    release: Vec<u8>,
}

/// Counts a footer's items without allocating for them.
#[derive(Message)]
struct FooterOutline {
    #[prost(message, repeated, tag = "3")]
    stripes: Vec<()>,
    #[prost(message, repeated, tag = "4")]
    types: Vec<()>,
}

impl Tail {
    pub fn read(stored: &StoredFile) -> Result<Self> {
        if stored.size() == 0 {
            // Hive leaves such files for empty buckets.
            return Ok(Self::default());
        }
        let file = stored.open()?;
        let (postscript, footer_end) = read_postscript(&file, stored.size())?;
        let decimals_as_integers = match postscript.version[..] {
            [] | [0, 11 | 12, ..] => false,
            [1, 9999, ..] => true,
            [major, minor, ..] => bail!("ORC version {major}.{minor} is not supported"),
            [_] => bail!("the ORC version number is damaged"),
        };
        let compression = Compression::of(&postscript)?;
        let Some(footer_start) = footer_end.checked_sub(postscript.footer_length()) else {
            bail!("truncated or damaged: the ORC footer is longer than the file");
        };
        let footer = read_footer(Stream::new(&file, footer_start..footer_end, compression))
            .context(|| "the ORC footer")?;

        let stripes = footer.stripes.iter().enumerate().map(|(position, information)| {
            Stripe::new(information, footer_start).context(|| format!("stripe {}", position + 1))
        });
        let stripes = stripes.collect::<Result<Vec<_>>>()?;
        let rows: u64 = stripes.iter().map(|stripe| stripe.rows as u64).sum();
        if let Some(stated) = footer.rows.filter(|&stated| stated != rows) {
            bail!("damaged: the ORC footer states {stated} rows, and its stripes {rows}");
        }
        let variants = footer.encryption.iter().flat_map(|encryption| &encryption.variants);
        Ok(Self {
            compression,
            schema: Schema::new(&footer.types)?,
            stripes,
            encrypted: variants.map(|variant| variant.root()).collect(),
            hybrid_calendar: footer.calendar != Some(CalendarKind::ProlepticGregorian as i32),
            names_its_calendar: footer.calendar.is_some_and(|kind| kind != 0),
            decimals_as_integers,
            writer: Writer {
                id: footer.writer,
                version: postscript.writer_version(),
                release: String::from_utf8_lossy(&footer.release).into_owned(),
            },
            group_rows: footer.group_rows as usize,
            stripe_statistics: footer_start.saturating_sub(postscript.metadata_length())
                ..footer_start,
        })
    }
}

/// Returns the postscript and its offset. The file's last byte is its length.
fn read_postscript(file: &OpenFile, size: u64) -> Result<(PostScript, u64)> {
    let (mut head, mut end) = (Vec::new(), Vec::new());
    file.read_range(size.saturating_sub(256)..size, &mut end)?;
    let found = end.split_last().and_then(|(&length, rest)| {
        let postscript =
            PostScript::decode(&rest[rest.len().checked_sub(length.into())?..]).ok()?;
        // Hive 0.11 wrote no magic here.
        let plausible = postscript.footer_length() > 0
            && postscript.magic.as_ref().is_none_or(|magic| magic.as_bytes() == MAGIC);
        plausible.then_some((postscript, size - 1 - u64::from(length)))
    });
    // A look at the start would cost a remote file another request.
    if found.as_ref().is_none_or(|(postscript, _)| postscript.magic.is_none()) {
        file.read_range(0..size.min(MAGIC.len() as u64), &mut head)?;
        if head != MAGIC {
            bail!("not an ORC file: it does not start with \"ORC\"");
        }
    }
    let Some(found) = found else {
        bail!("truncated, damaged or still being written: the file does not end as ORC files do");
    };
    Ok(found)
}

fn read_footer(stream: Stream) -> Result<Footer> {
    let bytes = stream.read_to_end(MAX_FOOTER_BYTES)?;
    let outline = FooterOutline::decode(&bytes[..]).context(|| "damaged")?;
    if outline.stripes.len().max(outline.types.len()) > MAX_FOOTER_ITEMS {
        bail!("more than {MAX_FOOTER_ITEMS} stripes or columns");
    }
    Footer::decode(&bytes[..]).context(|| "damaged")
}
