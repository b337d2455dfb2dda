//! The values that the stages pass to each other. Nothing here does I/O.

pub mod checks;
pub mod evidence;
pub mod job;
pub mod names;
pub mod payload;
pub mod platform;
pub mod record;
mod refusal;
pub mod rows;
mod words;

pub use refusal::{Refusal, Violation};
pub(crate) use words::words;
pub use words::*;

/// Every time in denylens is UTC.
pub type Time = chrono::DateTime<chrono::Utc>;

/// Raise this when a change to the grammar, the readers or the judge gives better rows from the same artifacts.
/// `ingest` then reads runs stored by an older reader again.
pub const READER_VERSION: i64 = 1;
