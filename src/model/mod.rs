//! The values that the stages pass to each other. Nothing here does I/O.

mod artifact;
mod conclusion;
mod event_fact;
mod event_text;
pub mod evidence;
pub mod grouping;
pub mod job;
mod job_type;
pub mod names;
mod object_kind;
pub mod payload;
pub mod platform;
pub mod pod;
pub mod record;
mod refusal;
pub mod rows;
mod security;
pub mod table;
mod time;
pub mod variants;
mod vocabulary;

pub use artifact::*;
pub use conclusion::*;
pub use event_fact::EventFact;
pub use job_type::JobType;
pub use object_kind::ObjectKind;
pub(crate) use refusal::{Problem, Reason, ReasonKind, Request};
pub use refusal::{Refusal, Violation};
pub use security::*;
pub use time::Time;
pub use vocabulary::{Word, plain_words};
pub(crate) use vocabulary::{parse_stored, vocabulary};

/// Raise this when a change to the grammar, the readers or the judge gives better rows from the same artifacts.
/// `ingest` then reads runs stored by an older reader again.
pub const READER_VERSION: i64 = 2;
