//! Read-only SQL over one snapshot of a store, on the embedded engine or a Ballista cluster.
//!
//! A [`Session`] pins the snapshot. A [`Selection`] says which of its rows are wanted. Together they give a [`View`],
//! whose tables never change, and every query runs on one.

pub mod catalog;
#[cfg(feature = "cluster")]
pub mod cluster;
mod errors;
mod filters;
pub mod named;
pub mod owners;
mod scan;
mod script;
mod selection;
mod session;
mod view;

pub use filters::one_of;
pub use script::{ends_statement, statements};
pub use selection::Selection;
pub use session::{Session, Settings};
pub use view::{Params, View, text_param};

/// Ballista's own default.
pub const DEFAULT_SCHEDULER_PORT: u16 = 50050;
