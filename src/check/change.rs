//! Manifests as a change to some other cluster, for a forecast.

use std::sync::Arc;

use super::cluster_objects::ClusterObjects;
use super::guess;
use crate::admission::{Change, ChangedWorkload};
use crate::manifest::{self, Manifests, Problem};

/// The change, and the mistakes in it. A workload whose namespace nothing names is one, as no job could be matched.
pub fn change(manifests: &Manifests, default_namespace: Option<&str>) -> (Change, Vec<Problem>) {
    let objects: Vec<_> = manifests.clusters().flatten().cloned().collect();
    let home = default_namespace.map(str::to_owned).or_else(|| guess::namespace(&objects).value);
    let (mut problems, mut workloads) = (manifests.problems.clone(), Vec::new());
    let cluster_objects =
        ClusterObjects::read(&objects, home.as_deref().unwrap_or(guess::UNNAMED_PROJECT), &mut problems);
    for workload in manifest::workloads(&objects) {
        match (workload.pod(), workload.namespace.or(home.as_deref())) {
            (Ok(pod), Some(namespace)) => {
                workloads.push(ChangedWorkload {
                    namespace: namespace.to_owned(),
                    kind: workload.kind,
                    name: workload.name,
                    pod,
                });
            }
            (Ok(_), None) => {
                let message = format!("the {} {} names no namespace; give one with -n", workload.kind, workload.name);
                problems.push(Problem { location: workload.location(), message });
            }
            (Err(mistakes), _) => problems.extend(mistakes),
        }
    }
    (Change { objects: Arc::new(cluster_objects.objects), workloads, ..Change::default() }, problems)
}
