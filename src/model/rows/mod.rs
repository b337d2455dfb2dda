//! The rows of the store's tables. Saved SQL depends on these columns: add to them, never rename or remove.

mod artifact;
mod breakage;
mod cluster;
mod payload;
mod run;

pub use artifact::*;
pub use breakage::*;
pub use cluster::*;
pub use payload::*;
pub use run::*;

// A new table is one line here. A new column is one field of its row, which must be an `Option` or a `Vec`.
crate::model::table::tables! {
    /// Everything that one run adds to the store.
    RunRows {
        run: Run as runs in Runs,
        breakages: [Breakage] in Runs,
        explanations: [Explanation] in Runs,
        denials: [Denial] in Runs,
        violations: [Violation] in Runs,
        conditions: [Condition] in Runs,
        events: [Event] in Runs,
        namespaces: [Namespace] in Runs,
        workloads: [Workload] in Runs,
        sccs: [Scc] in Runs,
        artifacts: [Artifact] in Runs,
        /// The images of the run's payload. They belong to the payload, so they are stored apart from the run.
        images: [Image] in Images,
    }

    /// Everything that the release controller says about one payload.
    PayloadRows {
        payload: Payload as payloads in Releases,
        payload_jobs: [PayloadJob] in Releases,
        pull_requests: [PullRequest] in Releases,
    }
}
