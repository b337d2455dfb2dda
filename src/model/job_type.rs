//! What started a run.

use super::vocabulary::vocabulary;

vocabulary! { "snake_case",
    /// What started a run.
    JobType {
        Periodic,
        Postsubmit,
        Presubmit,
        Batch,
        Rehearsal,
        PayloadTest,
        Local,
    }
}

impl JobType {
    /// The job types that run merged code only.
    pub const MERGED: [Self; 2] = [Self::Periodic, Self::Postsubmit];
}
