//! Parquet tables under one small commit log. It knows keys and tables, and nothing about denials.
//!
//! Three invariants hold:
//!
//! - In any snapshot a key is in exactly one segment. So there are no tombstones, and readers need no de-duplication.
//! - Files are immutable, and become visible only by being named in a log entry.
//! - Older and newer builds may share a store. A table or column that a file lacks reads as empty, and one that this
//!   build does not know is carried along.

mod backend;
mod clean;
mod commit;
mod compact;
mod connect;
mod disk;
mod entry;
mod export;
mod external_account;
mod location;
mod log;
mod read;
mod remote;
mod segment;
mod snapshot;
mod table_file;
#[cfg(test)]
mod tests;
mod update;
mod write;

pub use clean::RETENTION;
#[cfg(feature = "cluster")]
pub use connect::connect;
pub use entry::{Entries, Entry};
pub use location::Store;
pub use segment::{DataFile, Keys, Segment};
pub use snapshot::Snapshot;
pub use table_file::keys_of;
pub use update::Precedence;
