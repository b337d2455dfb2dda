//! The sentences that the terminal and every format of the report share. They are plain text; each format escapes them.

mod finding;
mod phrases;

pub use finding::*;
pub use phrases::*;
