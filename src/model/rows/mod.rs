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

/// Everything that one run adds to the store.
#[derive(Debug, Clone)]
pub struct RunRows {
    pub run: Run,
    pub breakages: Vec<Breakage>,
    pub explanations: Vec<Explanation>,
    pub denials: Vec<Denial>,
    pub violations: Vec<Violation>,
    pub conditions: Vec<Condition>,
    pub events: Vec<Event>,
    pub namespaces: Vec<Namespace>,
    pub artifacts: Vec<Artifact>,
    /// The images of the run's payload. They belong to the payload, so they are stored apart from the run.
    pub images: Vec<Image>,
}

/// Everything that the release controller says about one payload.
#[derive(Debug, Clone)]
pub struct PayloadRows {
    pub payload: Payload,
    pub jobs: Vec<PayloadJob>,
    pub pull_requests: Vec<PullRequest>,
}
