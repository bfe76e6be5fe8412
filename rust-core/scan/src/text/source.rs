//! From a file's bytes to UTF-8 text: gzip and character encodings.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use combwise_core::{Error, Result, bail};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use flate2::read::MultiGzDecoder;

use crate::StoredFile;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const FIRST_BYTES: u64 = 4096;
const BUFFER_BYTES: usize = 64 << 10;
/// Makes chardetng favour Windows-1252. Without it, a table's few accents mislead it: £ becomes Ł.
const WESTERN_DOMAIN: &[u8] = b"pt";
const OTHER_FORMATS: [(&[u8], &str); 12] = [
    (b"PK\x03\x04", "a zip archive or a spreadsheet; unpack it, or save the sheet as CSV"),
    (b"\xd0\xcf\x11\xe0", "an Office document; save the sheet as CSV"),
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive; unpack it"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or use gzip"),
    (b"\xfd7zXZ\0", "compressed with xz; unpack it, or use gzip"),
    (b"BZh91AY&SY", "compressed with bzip2; unpack it, or use gzip"),
    (GZIP_MAGIC, "compressed twice; unpack it once"),
    (b"Obj\x01", "an Avro file, which is not supported"),
    (b"SEQ\x06", "a Hadoop sequence file, which is not supported"),
    (b"RCF\x01", "an RCFile, which is not supported"),
    (b"SQLite format 3\0", "an SQLite database; export a table as CSV"),
    (b"%PDF-", "a PDF document, not a table"),
];

pub type Stream = Box<dyn Read + Send>;

/// A text file, and how to decode it.
#[derive(Debug, Clone)]
pub struct Source {
    pub file: StoredFile,
    gzip: bool,
    encoding: &'static Encoding,
    /// The length of the byte order mark.
    pub mark_bytes: u64,
    guessed: bool,
    found_not_utf8: Arc<AtomicBool>,
}

impl Source {
    /// Runs `pass` over the file in the encoding that its byte order mark or `label` names. With
    /// neither, that is UTF-8; if any byte disproves it, `pass` runs again in chardetng's choice.
    pub fn with<T>(
        file: &StoredFile,
        label: Option<&str>,
        pass: impl Fn(&Self) -> Result<T>,
    ) -> Result<T> {
        let (start, gzip) = first_raw_bytes(file)?;
        let (declared, mark_bytes) = declared_encoding(&start, label)?;
        refuse_binary(&start, declared.is_some())?;
        let source = Self {
            file: file.clone(),
            gzip,
            encoding: declared.unwrap_or(UTF_8),
            mark_bytes: mark_bytes as u64,
            guessed: false,
            found_not_utf8: Arc::default(),
        };
        let result = pass(&source);
        if declared.is_some() || !source.found_not_utf8.load(Ordering::Relaxed) {
            return result;
        }
        match source.guess_encoding()? {
            Some(encoding) => pass(&Self { encoding, guessed: true, ..source }),
            None => result,
        }
    }

    /// Whether the file's bytes are its text, so that any part can be read alone.
    pub fn is_seekable(&self) -> bool {
        !self.gzip && self.encoding == UTF_8
    }

    /// The text from `offset` on, not counting a byte order mark. Where the file is malformed, this
    /// is not UTF-8.
    pub fn stream_from(&self, offset: u64) -> Result<Stream> {
        let bytes = skip(raw_stream(&self.file, self.gzip)?, self.mark_bytes)?;
        if self.encoding == UTF_8 {
            return skip(bytes, offset);
        }
        let text = Transcoder {
            bytes: BufReader::with_capacity(BUFFER_BYTES, bytes),
            decoder: Some(self.encoding.new_decoder_without_bom_handling()),
            text: Cursor::default(),
        };
        skip(Box::new(text), offset)
    }

    /// Records that the stream held malformed text, and describes it.
    pub fn malformed(&self) -> String {
        self.found_not_utf8.store(true, Ordering::Relaxed);
        format!("not valid {}; name the file's encoding with --encoding", self.encoding.name())
    }

    pub fn note(&self) -> Option<String> {
        let name = self.encoding.name();
        self.guessed.then(|| format!("not UTF-8, so read as {name}; --encoding names another"))
    }

    /// `None` for text that is mostly UTF-8, which any other encoding would garble.
    fn guess_encoding(&self) -> Result<Option<&'static Encoding>> {
        let mut bytes = BufReader::new(raw_stream(&self.file, self.gzip)?);
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        let (mut line, mut fed, mut votes_for_utf8) = (Vec::new(), 0, 0);
        // The detector is slow, and learns nothing from ASCII.
        while fed < BUFFER_BYTES
            && bytes.by_ref().take(BUFFER_BYTES as u64).read_until(b'\n', &mut line)? > 0
        {
            if !line.is_ascii() {
                detector.feed(&line, false);
                fed += line.len();
                votes_for_utf8 += if str::from_utf8(&line).is_ok() { 1 } else { -1 };
            }
            line.clear();
        }
        Ok((votes_for_utf8 < 0).then(|| detector.guess(Some(WESTERN_DOMAIN), Utf8Detection::Deny)))
    }
}

/// The start of a file, decoded well enough to tell its format.
pub fn first_bytes(file: &StoredFile) -> Result<String> {
    Ok(UTF_8.decode(&first_raw_bytes(file)?.0).0.into_owned())
}

/// The first bytes after any gzip, and whether there was gzip.
fn first_raw_bytes(file: &StoredFile) -> Result<(Vec<u8>, bool)> {
    let read = |gzip| -> Result<Vec<u8>> {
        let mut start = Vec::with_capacity(FIRST_BYTES as usize);
        raw_stream(file, gzip)?.take(FIRST_BYTES).read_to_end(&mut start)?;
        Ok(start)
    };
    let start = read(false)?;
    Ok(if start.starts_with(GZIP_MAGIC) { (read(true)?, true) } else { (start, false) })
}

fn raw_stream(file: &StoredFile, gzip: bool) -> Result<Stream> {
    let bytes = file.open()?.into_stream();
    Ok(if gzip { Box::new(Gunzip(MultiGzDecoder::new(bytes))) } else { Box::new(bytes) })
}

fn skip(mut stream: Stream, bytes: u64) -> Result<Stream> {
    io::copy(&mut stream.by_ref().take(bytes), &mut io::sink())?;
    Ok(stream)
}

fn declared_encoding(
    start: &[u8],
    label: Option<&str>,
) -> Result<(Option<&'static Encoding>, usize)> {
    let named = label.map(|label| {
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            Error::new(format_args!("--encoding {label} is unknown; try utf-16le or windows-1252"))
        })
    });
    let named = named.transpose()?;
    Ok(Encoding::for_bom(start).map_or((named, 0), |(marked, length)| (Some(marked), length)))
}

fn refuse_binary(start: &[u8], is_declared_text: bool) -> Result<()> {
    if let Some((_, what)) = OTHER_FORMATS.iter().find(|(magic, _)| start.starts_with(magic)) {
        bail!("this is {what}");
    }
    if start.get(257..262) == Some(b"ustar") && start.contains(&0) {
        bail!("this is a tar archive; unpack it");
    }
    // Hive separates with the bytes 1 to 3. One random byte in ten is among the rest of these.
    let controls = start.iter().filter(|byte| matches!(byte, 0 | 4..=8 | 14..=26)).count();
    if !is_declared_text && controls > 3 + start.len() / 32 {
        bail!("this is binary data, not a table; if it is text, such as UTF-16, give --encoding");
    }
    Ok(())
}

/// Says whose errors they are: flate2's own do not mention gzip.
struct Gunzip<R>(MultiGzDecoder<R>);

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let explain = |cause| io::Error::other(format!("truncated or damaged gzip: {cause}"));
        self.0.read(buffer).map_err(explain)
    }
}

/// Decodes to UTF-8. Malformed input ends the text with a byte that UTF-8 lacks, so that it is
/// reported, with its line, by the same check as malformed UTF-8.
struct Transcoder {
    bytes: BufReader<Stream>,
    decoder: Option<Decoder>,
    text: Cursor<Vec<u8>>,
}

impl Read for Transcoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty()
            && let Some(decoder) = &mut self.decoder
        {
            let (input, text) = (self.bytes.fill_buf()?, self.text.get_mut());
            let last = input.is_empty();
            text.resize(BUFFER_BYTES, 0);
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(input, text, last);
            text.truncate(written);
            let malformed = matches!(result, DecoderResult::Malformed(..));
            text.extend(malformed.then_some(0xFF));
            self.decoder.take_if(|_| last || malformed);
            self.bytes.consume(read);
            self.text.set_position(0);
        }
        self.text.read(buffer)
    }
}
