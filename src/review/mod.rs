//! The answers that take more than one query: counts from SQL go through `detect`, and come back with their runs,
//! suspects and explanations.

pub mod baselines;
mod counts;
mod describe;
mod details;
pub mod diff;
mod draft;
pub mod explain;
mod finding;
pub mod flakes;
mod gate;
pub mod lookup;
mod payload_changes;
pub mod rejection;
mod stream;
mod streams;
pub mod waive;
pub mod waivers;

pub use details::{Details, RunDetail};
pub use finding::{AffectedJob, Finding, finding_id};
pub use gate::{Gate, Review};
pub use stream::Judged;
pub use streams::Streams;
