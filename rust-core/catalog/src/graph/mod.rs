//! Entities and their relationships, wherever they are kept.

mod entity;
pub mod types;

use std::fmt::{self, Display};

pub use entity::{Entity, Expanded, Id, Reference, Stored};
use types::End;

/// Why a graph did not do what was asked. The text says so in words for an admin.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Failure {
    /// It takes no request now: down, passive, timed out, or our login is not accepted.
    Away(String),
    /// This request broke, and may work the next time: a 500, a lock conflict.
    Failed(String),
    /// It will not take this request: not valid, or not allowed.
    Refused(String),
}

pub type Attempt<T> = Result<T, Failure>;

/// Atlas, or the embedded catalogue. Each call takes any number of items, and none without a
/// request; names are qualified names.
pub trait Graph {
    /// The live entity of each name, without its relationships.
    fn find(&self, kind: &str, names: &[String]) -> Attempt<Vec<Option<Stored>>>;

    /// The live entity of each name, with its links and the entities that it owns.
    fn expand(&self, kind: &str, names: &[String]) -> Attempt<Vec<Option<Expanded>>>;

    /// Each entity that has not been purged, deleted or not, without its relationships.
    fn get(&self, ids: &[Id]) -> Attempt<Vec<Option<Stored>>>;

    /// An entity that may be deleted. If it is, its parts are those that were deleted with it.
    fn expand_by_id(&self, id: &Id) -> Attempt<Option<Expanded>>;

    /// The id and name of each live entity at the far side of `end`, however many.
    fn related(&self, id: &Id, end: End) -> Attempt<Vec<(Id, String)>>;

    /// The names of all live entities of exactly this kind that end in `suffix`. In Atlas, the
    /// answer may lag behind writes.
    fn names(&self, kind: &str, suffix: &str) -> Attempt<Vec<String>>;

    /// Creates or updates all of these in one transaction. What they do not mention stays.
    fn write(&self, entities: &[Entity]) -> Attempt<()>;

    /// Deletes these and what they own. Deleting again is no error.
    fn delete(&self, ids: &[Id]) -> Attempt<()>;

    /// This graph, if several threads can write to it faster than one.
    fn concurrent(&self) -> Option<&(dyn Graph + Sync)> {
        None
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Away(reason) | Self::Failed(reason) | Self::Refused(reason)) = self;
        f.write_str(reason)
    }
}

impl From<Failure> for combwise_core::Error {
    fn from(failure: Failure) -> Self {
        Self::new(failure)
    }
}
