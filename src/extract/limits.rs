//! The limits on input. Past one, the artifact's status is `too_large` and what was read before it is kept.

const MIB: usize = 1 << 20;
const GIB: u64 = 1 << 30;

/// One artifact after decompression. A control-plane node's audit logs reach about 2.2 GB.
pub const MAX_ARTIFACT_BYTES: u64 = 16 * GIB;
/// All artifacts of a run after decompression.
pub const MAX_RUN_BYTES: u64 = 64 * GIB;
/// How many times its compressed size a file may inflate to. Real artifacts stay under 50.
pub const MAX_INFLATION: u64 = 600;
/// The size from which [`MAX_INFLATION`] applies.
pub const INFLATION_ALLOWANCE: u64 = 256 * MIB as u64;
/// One line, list item or JUnit text. The API server stores no object over about 1.5 MB.
pub const MAX_RECORD_BYTES: usize = 16 * MIB;
/// Brackets or elements inside each other.
pub const MAX_NESTING: usize = 100;
/// Archives inside each other.
pub const MAX_ARCHIVE_DEPTH: usize = 3;
/// Members of one archive. A must-gather has about 5,000.
pub const MAX_ARCHIVE_MEMBERS: usize = 500_000;
/// Layers of gzip or xz around one file.
pub const MAX_COMPRESSION_LAYERS: usize = 3;
/// What the xz decoder may allocate. `xz -9` needs 65 MiB.
pub const MAX_XZ_MEMORY: u64 = 128 * MIB as u64;
/// The memory taken by a run's distinct denials, roughly. It is about 150,000 typical ones.
pub const MAX_SIGHTING_BYTES: usize = 256 * MIB;
/// A run's SCCs, roles, bindings and service accounts, as JSON.
pub const MAX_ADMISSION_BYTES: usize = 256 * MIB;
/// The workloads of one cluster, with its ReplicaSets and Jobs. A cluster in CI has about 300.
pub const MAX_WORKLOADS: usize = 200_000;
/// The events that are kept of one cluster.
pub const MAX_KEPT_EVENTS: usize = 1_000_000;
