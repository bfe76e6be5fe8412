//! What must be told even when the disk is full: a small file that is rewritten in place.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use combwise_core::{Context, Result};
use serde::{Deserialize, Serialize};

const FILE_BYTES: usize = 8192;
/// Three texts of this length fit, even if JSON escapes every character.
const TEXT_BYTES: usize = 440;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Pulse {
    /// Statements that are only in memory count until they are written.
    pub lost_lineage: u64,
    pub recorder_trouble: Option<String>,
    pub publisher_trouble: Option<String>,
    pub repair_trouble: Option<String>,
}

pub(crate) struct PulseFile(PathBuf);

impl PulseFile {
    pub fn beside(catalog: &Path) -> Self {
        Self(super::beside(&catalog.canonicalize().unwrap_or_else(|_| catalog.into()), "pulse"))
    }

    pub fn read(&self) -> Result<Pulse> {
        let pulse = match File::open(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Pulse::default()),
            file => file.and_then(|file| file.lock_shared().and_then(|()| parse(&file))),
        };
        pulse.context(|| self.0.display())
    }

    /// The first call takes the file's room on the disk, even if it changes nothing.
    pub fn update(&self, change: impl FnOnce(&mut Pulse)) -> Result<()> {
        let update = || -> io::Result<()> {
            let file = super::private().create(true).open(&self.0)?;
            file.lock()?;
            let old = parse(&file)?;
            let mut new = old.clone();
            change(&mut new);
            let texts =
                [&mut new.recorder_trouble, &mut new.publisher_trouble, &mut new.repair_trouble];
            for text in texts.into_iter().flatten() {
                text.truncate(text.floor_char_boundary(TEXT_BYTES));
            }
            if new == old && file.metadata()?.len() == FILE_BYTES as u64 {
                return Ok(());
            }
            let mut bytes = serde_json::to_vec(&new)?;
            bytes.resize(FILE_BYTES, b' ');
            file.write_all_at(&bytes, 0)
        };
        update().context(|| self.0.display())
    }
}

/// A file that a crash left empty or torn starts again.
fn parse(file: &File) -> io::Result<Pulse> {
    let mut bytes = Vec::new();
    file.take(FILE_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(serde_json::from_slice(&bytes).unwrap_or_default())
}
