//! The row that says how an artifact was read.

use crate::model::ArtifactStatus;
use crate::model::record::record;

record! {
    /// One artifact that was tried. An archive's members have rows only if they hold events or denials, or are damaged.
    Artifact {
        /// The run.
        run_id: String,
        /// The path within the run.
        path: String,
        /// `ok`, `missing`, `empty`, `truncated`, `redacted`, `too_large` or `unreadable`.
        status: ArtifactStatus,
        /// The bytes read, after decompression.
        bytes: Option<i64>,
        /// What was wrong.
        problem: Option<String>,
    }
}
