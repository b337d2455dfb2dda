//! A change to a cluster, such as a pull request's manifests.

use std::sync::Arc;

use super::objects::Objects;
use crate::model::Level;
use crate::model::pod::Pod;

#[derive(Default)]
pub struct Change {
    /// Namespaces, SCCs and RBAC.
    pub objects: Arc<Objects>,
    pub workloads: Vec<ChangedWorkload>,
    /// To be enforced in every namespace.
    pub level: Option<Level>,
    /// To be enforced in namespaces without a label.
    pub default_level: Option<Level>,
}

/// A workload as the change would have it.
pub struct ChangedWorkload {
    pub namespace: String,
    pub kind: String,
    pub name: String,
    pub pod: Pod,
}
