//! Artifact bytes to [`Evidence`](crate::model::evidence::Evidence). Synchronous, with no network.
//!
//! `artifacts` is the table of the files that matter. `unpack` removes compression and archives, `format` splits a file
//! into records, `readers` read each record into the `collector`, and `coverage` says what was read whole. Damage is
//! data: it becomes the artifact's status, and what preceded it is kept.

mod archive;
pub mod artifacts;
mod collector;
mod coverage;
mod damage;
mod decode;
mod deferred;
mod extractor;
mod file_read;
mod format;
mod inventory;
pub mod layout;
pub mod limits;
pub mod paths;
pub mod prow;
mod readers;
mod refused;
pub mod release;
mod restore;
mod temporary;
#[cfg(test)]
mod tests;
mod unpack;
mod window;

pub use decode::{ONLY_CR, lossy, require_text};
pub use extractor::Extractor;
#[cfg(fuzzing)]
pub use format::block_yaml;
pub use temporary::TemporaryFile;
pub use unpack::unpack;
