//! The rows of every workload, refused or not, and of the SCCs that are the cluster's own.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::output::Output;
use super::{admission_objects, owner};
use crate::admission::{self, Objects, Platform, Settings};
use crate::model::evidence::Cluster;
use crate::model::names::stable_name;
use crate::model::pod::Pod;
use crate::model::rows::{Scc, Workload};
use crate::model::{Word, payload};

/// `objects` are the cluster's SCCs and RBAC.
pub fn add(output: &mut Output, cluster_name: &str, cluster: &Cluster, objects: &Arc<Objects>) {
    let (run_id, release) =
        (&output.rows.run.run_id.clone(), output.rows.run.release.as_deref().and_then(payload::release));
    let platform = Platform::of_dump(release, cluster.is_openshift() == Some(true));
    let mut namespaces = Objects::default();
    for (name, state) in &cluster.namespaces {
        namespaces.add_namespace(admission_objects::namespace(name, state));
    }
    let settings = Settings { platform, is_dump: true, ..Settings::default() };
    let engine = admission::Cluster::new(settings, objects.clone()).with(namespaces);

    // Names that differ only in what is generated are one workload.
    let by_stable_name = cluster.top_workloads.iter().map(|(key, workload)| {
        ((key.namespace.as_str(), key.object.kind.as_str(), stable_name(&key.object.name)), workload)
    });
    for ((namespace, kind, name), workload) in BTreeMap::from_iter(by_stable_name) {
        let pod = &workload.template;
        let needs = admission::needs(
            &engine,
            admission::Workload { namespace, kind, name: &name, pod },
            workload.scc.as_deref(),
        );
        output.rows.workloads.push(Workload {
            run_id: run_id.clone(),
            cluster_name: cluster_name.to_owned(),
            namespace: namespace.to_owned(),
            workload_kind: kind.to_owned(),
            operator: owner::operator_of(cluster, namespace, &name, [&workload.labels]).map(|operator| operator.name),
            workload: name.into_owned(),
            service_account: Some(pod.service_account().to_owned()),
            scc: workload.scc.clone(),
            required_scc: pod.required_scc().map(str::to_owned),
            least_level: needs.level.map(Word::Known),
            least_scc: needs.scc,
            spec: serde_json::to_string(&lasting_part(pod)).ok(),
        });
        output.hand_over_if_many();
    }

    let defaults = admission::scc::defaults(platform);
    output.rows.sccs.extend(objects.sccs().filter(|scc| defaults.iter().all(|default| **default != **scc)).filter_map(
        |scc| {
            let spec = serde_json::to_string(scc).ok()?;
            Some(Scc { run_id: run_id.clone(), cluster_name: cluster_name.to_owned(), scc: scc.name.clone(), spec })
        },
    ));
}

/// The pod without what differs from run to run and means nothing to admission: its images, and its token's volume.
fn lasting_part(pod: &Pod) -> Pod {
    let mut pod = pod.clone();
    pod.spec.containers_mut().for_each(|container| container.image = None);
    pod.spec.volumes.retain(|volume| !(volume.is_token && volume.name.starts_with("kube-api-access-")));
    pod
}
