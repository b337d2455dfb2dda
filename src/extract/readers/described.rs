//! An object as `oc describe` shows it. The object itself, where another file has it, says more and wins.

use super::wire::{REVISION, SCC};
use crate::extract::collector::Collector;
use crate::extract::format::Description;
use crate::model::ObjectKind;
use crate::model::evidence::{NamespaceState, Pod, Workload};

pub fn read(mut description: Description, collector: &mut Collector) {
    let Some(object) = description.object() else { return };
    let cluster = collector.cluster();
    match (object.known_kind(), &description.namespace) {
        (Some(ObjectKind::Namespace), _) => {
            let state = NamespaceState::new(description.labels, description.annotations);
            cluster.namespaces.entry(object.name).or_insert(state);
        }
        (Some(ObjectKind::Pod), Some(namespace)) => {
            let phase = description.phase.unwrap_or_default();
            let pod = Pod {
                owner: description.owner,
                labels: description.labels,
                scc: description.annotations.remove(SCC),
                started: matches!(&*phase, "Running" | "Succeeded") && !description.has_waiting_container,
                ended: phase == "Failed" || phase.starts_with("Terminating"),
                service_account: description.service_account,
                ..Pod::default()
            };
            cluster.pods.entry(object.within(namespace)).or_insert(pod);
        }
        (Some(kind), Some(namespace)) if kind.is_controller() => {
            let workload = Workload {
                owner: description.owner,
                revision: description.annotations.get(REVISION).and_then(|number| number.parse().ok()),
                labels: description.labels,
                wanted: description.wanted,
                current: description.current,
                updated: description.updated,
                replica_failure: description.replica_failure,
                service_account: description.service_account,
                ..Workload::default()
            };
            cluster.workloads.entry(object.within(namespace)).or_insert(workload);
        }
        _ => {}
    }
}
