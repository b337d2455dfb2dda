//! The answers that take more than one query: counts from SQL go through `detect`, and come back with their runs,
//! suspects and explanations.

mod around_onset;
pub mod baselines;
mod counts;
mod describe;
mod details;
pub mod diff;
mod differences;
mod draft;
pub mod explain;
mod finding;
pub mod flakes;
pub mod forecast;
mod gate;
pub mod lookup;
mod payload_changes;
pub mod rejection;
mod stored_run;
mod stream;
mod streams;
pub mod waive;
pub mod waivers;

pub use details::{Details, RunDetail};
pub use differences::Difference;
pub use finding::{AffectedJob, Finding};
pub use gate::{Gate, Review};
pub use stored_run::StoredRun;
pub use stream::Judged;
pub use streams::{STALE_AFTER, Streams};
