//! From what a user names to the bytes of artifacts: URLs, buckets and local folders.

mod address;
pub mod gcs;
pub mod http;
pub mod local;
pub mod locate;

pub use address::{Place, RunAddress};
