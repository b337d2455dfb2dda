//! The limits on manifests. Past [`MAX_HELD_BYTES`] the command fails. Past any other, the file or the document is
//! reported and the rest is still read.

const MIB: usize = 1 << 20;

/// One file after decompression, which is held whole. A large cluster's `pods.json` has about 100 MiB.
pub const MAX_FILE_BYTES: usize = 512 * MIB;
/// One object as JSON. The API server stores none over about 1.5 MiB.
pub const MAX_OBJECT_BYTES: usize = 16 * MIB;
/// All objects that admission reads, as JSON.
pub const MAX_HELD_BYTES: usize = 2048 * MIB;
/// What anchors, aliases and a Template's parameters may copy, beyond [`MAX_COPY_FACTOR`] times the document's size.
pub const COPY_ALLOWANCE_BYTES: usize = 256 << 10;
/// How many times its own size a document may copy.
pub const MAX_COPY_FACTOR: usize = 10;
/// Maps and lists inside each other.
pub const MAX_NESTING: usize = 100;
/// The problems that are told for one object or one file.
pub const MAX_PROBLEMS: usize = 20;

/// How many bytes a document of this size may copy.
pub fn max_copied_bytes(document_bytes: usize) -> usize {
    COPY_ALLOWANCE_BYTES + MAX_COPY_FACTOR * document_bytes
}
