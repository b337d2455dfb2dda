//! What an event's text says about the pods of a workload.

use serde::{Deserialize, Serialize};

/// The one thing in an event's text that an outcome can rest on.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum EventFact {
    /// A controller got the pod that it asked for.
    PodCreated { pod: String },
    /// A controller did not get its pod. The reason may be a denial, or wording that denylens does not know.
    PodNotCreated,
    /// A Deployment changed how many pods one of its ReplicaSets wants. A rollout starts by scaling one from zero.
    Scaled { replica_set: String, from_zero: bool },
    /// The kubelet started a container.
    ContainerStarted { container: Option<String> },
}
