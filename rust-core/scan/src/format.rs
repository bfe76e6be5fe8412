//! Tells a file's format, and opens files with that format's reader.

use std::fmt::{self, Display};

use combwise_core::Result;

use crate::{DataFile, StoredFile, TextOptions, delimited, json, orc, parquet};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Orc,
    Parquet,
    Delimited,
    JsonLines,
}

impl Format {
    /// Hive's files have no extension, so the content decides where the name does not.
    pub(crate) fn of(file: &StoredFile) -> Result<Self> {
        let (open, size) = (file.open()?, file.size());
        let (mut head, mut end) = (Vec::new(), Vec::new());
        // The end first, because that is where a columnar reader will go on.
        open.read_range(size.saturating_sub(8)..size, &mut end)?;
        match end[..] {
            [.., 0x82, 0xf4, 3, 3, b'O', b'R', b'C', _] => return Ok(Self::Orc),
            [.., 0, b'P', b'A', b'R', b'1'] => return Ok(Self::Parquet),
            _ => open.read_range(0..size.min(64), &mut head)?,
        }
        // A header such as `ORCID,name` starts like ORC, but has no control characters.
        let is_binary = head.iter().any(|byte| matches!(byte, 0 | 4..=8 | 11 | 14..=31));
        let extension = file.location().extension();
        Ok(match (&head[..], extension.as_deref()) {
            ([b'O', b'R', b'C', ..], _) if is_binary => Self::Orc,
            ([b'P', b'A', b'R', b'1' | b'E', ..], _) if is_binary => Self::Parquet,
            (_, Some("orc")) => Self::Orc,
            (_, Some("parquet")) => Self::Parquet,
            _ if json::is_json_lines(file)? => Self::JsonLines,
            _ => Self::Delimited,
        })
    }

    /// Whether one column can be read without paying for the others.
    pub fn is_columnar(self) -> bool {
        matches!(self, Self::Orc | Self::Parquet)
    }

    /// Text files are opened together, because their types come from all rows of all of them.
    pub(crate) fn open(
        self,
        files: &[StoredFile],
        options: &TextOptions,
    ) -> Result<Vec<Box<dyn DataFile>>> {
        let open = match self {
            Self::Orc => orc::open,
            Self::Parquet => parquet::open,
            Self::Delimited => return delimited::open(files, options),
            Self::JsonLines => return json::open(files, options),
        };
        StoredFile::open_each(files, open)
    }
}

impl Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Orc => "ORC",
            Self::Parquet => "Parquet",
            Self::Delimited => "delimited text",
            Self::JsonLines => "JSON lines",
        })
    }
}
