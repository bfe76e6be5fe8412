//! Tables as Hive reads them. `docs/hive-tables.md` has the rules.
//!
//! A [`Description`] is listed into a [`Piece`], which holds the whole table until it is divided.
//! A piece is serialisable and needs nothing else, so another machine can open it as a table:
//!
//! ```no_run
//! # use combwise_scan::{Storage, hive::{Description, Piece}};
//! # fn example(json: &[u8], storage: &Storage) -> combwise_core::Result<()> {
//! for piece in Description::from_json(json)?.list(storage)?.divide(256 << 20) {
//!     let sent = piece.to_json()?;
//!     let table = Piece::from_json(&sent)?.open(storage)?;
//! }
//! # Ok(()) }
//! ```

mod acid;
mod convert;
mod description;
mod evolved;
mod files;
mod listing;
mod literals;
mod open;
mod part;
mod paths;
mod piece;
mod text;
mod values;

pub(crate) use acid::EVENT_COLUMNS;
pub use acid::{Snapshot, ValidIds};
pub use description::{Buckets, Column, Description, Descriptor, Partition};
pub use piece::Piece;
