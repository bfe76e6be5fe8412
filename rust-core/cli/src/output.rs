//! Where results go: standard output, or a file that is replaced only by a whole result.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use combwise_core::{Context, Result, bail};

use combwise_scan::Location;
use tempfile::NamedTempFile;

pub enum Output {
    /// Standard output, or a device or pipe that was named.
    Stream(Box<dyn Write>),
    File(PathBuf),
}

impl Output {
    /// Checks the destination now, so that a mistake shows before the work and not after it.
    pub fn open<'a>(
        path: Option<&Path>,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::Stream(Box::new(io::stdout()))) };
        let place = || format!("cannot write {}", path.display());
        if path.exists() && !path.is_file() {
            return Ok(Self::Stream(Box::new(
                File::options().write(true).open(path).context(place)?,
            )));
        }
        let in_directory =
            || Ok(directory_of(path).canonicalize()?.join(path.file_name().unwrap_or_default()));
        let real: PathBuf =
            path.canonicalize().or_else(|_| -> io::Result<_> { in_directory() }).context(place)?;
        let holds_it = |input: &&PathBuf| match Location::of_argument(input) {
            Ok(Location::Local(input)) => {
                input.canonicalize().is_ok_and(|input| real.starts_with(input))
            }
            _ => false,
        };
        if let Some(input) = inputs.into_iter().find(holds_it) {
            bail!(
                "{}: it is part of the input {}; choose another --output",
                place(),
                input.display()
            );
        }
        temporary_beside(&real).context(place)?;
        Ok(Self::File(real))
    }

    pub fn write(self, content: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let fill = |out: &mut dyn Write| {
            let mut buffered = BufWriter::with_capacity(1 << 16, out);
            content(&mut buffered)?;
            buffered.flush().context(|| "writing the result")
        };
        match self {
            Self::Stream(stream) => {
                let mut pipe = Pipe { stream, closed: false };
                fill(&mut pipe).or_else(|error| if pipe.closed { Ok(()) } else { Err(error) })
            }
            Self::File(path) => {
                let place = || format!("cannot write {}", path.display());
                let mut file = temporary_beside(&path).context(place)?;
                fill(file.as_file_mut())?;
                file.persist(&path).map(drop).context(place)
            }
        }
    }
}

/// Only its owner can read it: results hold real values.
fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(".combwise-").tempfile_in(directory_of(path))
}

fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Notices that the reader has seen enough, as `head` does, which is no error.
struct Pipe {
    stream: Box<dyn Write>,
    closed: bool,
}

impl Pipe {
    fn notice<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|error| self.closed |= error.kind() == ErrorKind::BrokenPipe)
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.stream.write(bytes);
        self.notice(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        let flushed = self.stream.flush();
        self.notice(flushed)
    }
}
