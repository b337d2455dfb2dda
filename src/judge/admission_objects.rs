//! A cluster's evidence in the form that the admission engine takes.

use crate::admission::{Namespace, Objects};
use crate::model::evidence::{Cluster, NamespaceState};

/// The SCCs, RBAC, service accounts and CSI drivers that the dump has. One that is malformed stays unseen.
pub fn of(cluster: &Cluster) -> Objects {
    let mut objects = Objects::default();
    for (key, json) in &cluster.admission_objects {
        serde_json::from_str(json).and_then(|object| objects.add(&key.object.kind, &object, &key.namespace)).ok();
    }
    objects
}

pub fn namespace(name: &str, state: &NamespaceState) -> Namespace {
    Namespace {
        name: name.to_owned(),
        labels: state.labels.clone(),
        annotations: state.annotations.clone(),
        live: true,
    }
}
