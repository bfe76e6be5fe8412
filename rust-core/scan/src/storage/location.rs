//! The address of a file or directory, as Hadoop and Hive's metastore spell it.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use combwise_core::{Result, bail};

/// A local path, or an address on HDFS or S3. As in Hadoop, nothing in it is percent-decoded.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Location {
    Local(PathBuf),
    Remote(Address),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Address {
    pub(super) scheme: &'static str,
    /// A name service, a NameNode or a bucket. Empty means the default file system.
    pub(super) authority: String,
    /// Names joined by slashes, with none at either end.
    pub(super) path: String,
}

const SCHEMES: [&str; 5] = ["hdfs", "viewfs", "s3", "s3a", "s3n"];

impl Location {
    /// Text without a scheme is a local path.
    pub fn parse(text: &str) -> Result<Self> {
        let is_scheme = |word: &str| {
            word.starts_with(|first: char| first.is_ascii_alphabetic())
                && word
                    .chars()
                    .all(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter))
        };
        let Some((scheme, rest)) = text
            .split_once(':')
            .filter(|(scheme, rest)| is_scheme(scheme) && rest.starts_with('/'))
        else {
            return Ok(Self::Local(text.into()));
        };
        let (authority, path) = match rest.strip_prefix("//") {
            Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
            None => ("", rest),
        };
        // A secret key may hold a slash, which leaves its `@` in the path.
        let has_port = |(_, port): (&str, &str)| port.parse::<u16>().is_ok() || port.ends_with(']');
        if authority.contains('@') || !authority.rsplit_once(':').is_none_or(has_port) {
            bail!(
                "an address that starts with {scheme}:// holds credentials or a bad port; \
                 credentials belong in the configuration"
            );
        }
        if scheme.eq_ignore_ascii_case("file") {
            if !matches!(authority, "" | "localhost") {
                bail!("{text}: a file address cannot name a host; start it with file:///");
            }
            return Ok(Self::Local(path.into()));
        }
        let Some(scheme) = SCHEMES.into_iter().find(|known| known.eq_ignore_ascii_case(scheme))
        else {
            bail!("{scheme}://{authority}: only local files, HDFS and S3 can be read");
        };
        let root = Address { scheme, authority: authority.to_owned(), path: String::new() };
        if root.is_s3() && authority.is_empty() {
            bail!("{text}: the address names no bucket");
        }
        Ok(Self::Remote(root.join(path)))
    }

    /// Like [`Self::parse`], for a command's argument, which need not be Unicode.
    pub fn of_argument(argument: &Path) -> Result<Self> {
        argument.to_str().map_or_else(|| Ok(argument.into()), Self::parse)
    }

    /// `relative` may hold several names, with slashes between them.
    pub fn join(&self, relative: &str) -> Self {
        match self {
            Self::Local(path) => Self::Local(path.join(relative)),
            Self::Remote(address) => Self::Remote(address.join(relative)),
        }
    }

    /// The last name in the path. A root has none.
    pub fn file_name(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Local(path) => path.file_name().map(|name| name.to_string_lossy()),
            Self::Remote(address) => {
                address.path.rsplit('/').next().filter(|name| !name.is_empty()).map(Cow::from)
            }
        }
    }

    /// What follows the name's last dot, in lower case.
    pub fn extension(&self) -> Option<String> {
        let name = self.file_name()?;
        let (stem, extension) = name.rsplit_once('.')?;
        (!stem.is_empty()).then(|| extension.to_ascii_lowercase())
    }

    pub fn parent(&self) -> Option<Self> {
        match self {
            Self::Local(path) => path.parent().map(Self::from),
            Self::Remote(address) => {
                (!address.path.is_empty()).then(|| Self::Remote(address.join("..")))
            }
        }
    }

    /// The same for two spellings of one place, as far as that shows without asking a server.
    pub fn canonical(&self) -> Self {
        match self {
            Self::Local(path) => Self::Local(path.canonicalize().unwrap_or_else(|_| path.clone())),
            Self::Remote(address) if address.is_s3() => {
                Self::Remote(Address { scheme: "s3", ..address.clone() })
            }
            Self::Remote(_) => self.clone(),
        }
    }
}

impl Address {
    pub(super) fn is_s3(&self) -> bool {
        self.scheme.starts_with("s3")
    }

    pub(super) fn root(&self) -> Self {
        Self { scheme: self.scheme, authority: self.authority.clone(), path: String::new() }
    }

    pub(super) fn join(&self, relative: &str) -> Self {
        let mut names = Vec::new();
        for name in self.path.split('/').chain(relative.split('/')) {
            match name {
                "" | "." => {}
                ".." => _ = names.pop(),
                name => names.push(name),
            }
        }
        Self { path: names.join("/"), ..self.root() }
    }
}

impl From<&Path> for Location {
    fn from(path: &Path) -> Self {
        Self::Local(path.to_owned())
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(path) => path.display().fmt(f),
            Self::Remote(Address { scheme, authority, path }) => {
                write!(f, "{scheme}://{authority}/{path}")
            }
        }
    }
}
