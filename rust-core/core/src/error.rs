//! The one error type of the workspace.

use std::fmt::{self, Display};

/// A failure in words that a user can act on, outermost place first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    message: String,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string() }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(error)
    }
}

/// Says where a failure happened: the file, the column, the line.
pub trait Context<T> {
    fn context<P: Display>(self, place: impl FnOnce() -> P) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context<P: Display>(self, place: impl FnOnce() -> P) -> Result<T> {
        self.map_err(|cause| Error::new(format_args!("{}: {cause}", place())))
    }
}

/// Returns an [`Error`] with a formatted message.
#[macro_export]
macro_rules! bail {
    ($($message:tt)+) => {
        return Err($crate::Error::new(format_args!($($message)+)))
    };
}
