//! Workloads and pods as the dump found them. They are parsed only for namespaces that have a denial.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::pod_spec::{Spec, Template};
use super::wire::{Condition, List, Object, OrDefault, holds};
use crate::extract::collect::Collector;
use crate::model::evidence::{Cluster, ObjectRef, Pod, Workload};
use crate::model::names::CONTROLLER_KINDS;

/// The kind's label on the shelf, if objects of it go there.
pub fn shelved_kind(kind: &str) -> Option<&'static str> {
    CONTROLLER_KINDS.into_iter().chain(["Pod"]).find(|known| *known == kind)
}

pub fn shelve(kind: &str, json: &str, collector: &mut Collector) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Placed {
        metadata: Place,
    }
    #[derive(Deserialize)]
    struct Place {
        namespace: OrDefault<String>,
    }
    if let Some(kind) = shelved_kind(kind) {
        collector.shelve_state(&serde_json::from_str::<Placed>(json)?.metadata.namespace, kind, json.as_bytes());
    }
    Ok(())
}

pub fn restore(kind: &str, json: &str, cluster: &mut Cluster) -> serde_json::Result<()> {
    if kind == "Pod" {
        pod(serde_json::from_str(json)?, cluster)
    } else {
        workload(kind, serde_json::from_str(json)?, cluster)
    }
    Ok(())
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct WorkloadSpec {
    replicas: Option<u64>,
    completions: Option<u64>,
    suspend: OrDefault<bool>,
    template: Option<Template>,
    job_template: Option<Box<JobTemplate>>,
}

#[derive(Deserialize)]
struct JobTemplate {
    spec: WorkloadSpec,
}

/// The API leaves out counts that are zero.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct WorkloadStatus {
    observed_generation: Option<u64>,
    replicas: OrDefault<u64>,
    updated_replicas: Option<u64>,
    desired_number_scheduled: Option<u64>,
    current_number_scheduled: OrDefault<u64>,
    updated_number_scheduled: Option<u64>,
    /// A number for a Job, and a list for a CronJob.
    active: OrDefault<serde_json::Value>,
    succeeded: OrDefault<u64>,
    failed: OrDefault<u64>,
    conditions: List<Condition>,
}

fn workload(kind: &str, object: Object<WorkloadSpec, Option<WorkloadStatus>>, cluster: &mut Cluster) {
    let (metadata, spec) = (object.metadata.0, object.spec.0);
    // A manifest has no status, and so says nothing about pods.
    let (wanted, current, updated) = object.status.as_ref().map_or((None, None, None), |status| {
        let updated = |count: Option<u64>| count.or(status.observed_generation.map(|_| 0));
        match kind {
            "CronJob" => (None, None, None),
            "DaemonSet" => (
                status.desired_number_scheduled,
                Some(*status.current_number_scheduled),
                updated(status.updated_number_scheduled),
            ),
            "Job" => {
                let is_done =
                    holds(&status.conditions, "Complete") || *status.succeeded >= spec.completions.unwrap_or(1);
                // A Job that its own pods failed may have had them before the refusal or after.
                let is_spent = holds(&status.conditions, "Failed") && *status.failed > 0;
                let pods = status.active.as_u64().unwrap_or(0).max(is_done.into());
                (Some(u64::from(!*spec.suspend)), Some(pods).filter(|_| !is_spent), None)
            }
            "ReplicaSet" | "ReplicationController" => (Some(spec.replicas.unwrap_or(1)), Some(*status.replicas), None),
            _ => (Some(spec.replicas.unwrap_or(1)), Some(*status.replicas), updated(status.updated_replicas)),
        }
    });
    let key = ObjectRef::new(kind, &metadata.name).within(metadata.namespace.as_deref().unwrap_or_default());
    let workload = Workload {
        resource_version: metadata.resource_version(),
        owner: metadata.owner(),
        created: metadata.creation_timestamp,
        revision: metadata.annotations.get("deployment.kubernetes.io/revision").and_then(|number| number.parse().ok()),
        generate_name: metadata.generate_name,
        labels: metadata.labels.0,
        wanted,
        current,
        updated,
        replica_failure: object.status.as_ref().is_some_and(|status| holds(&status.conditions, "ReplicaFailure")),
        template: spec.template.or(spec.job_template.and_then(|job| job.spec.template)).map(Template::into_spec),
        ..Workload::default()
    };
    if cluster.workloads.get(&key).is_none_or(|known| known.resource_version < workload.resource_version) {
        cluster.workloads.insert(key, workload);
    }
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct PodStatus {
    phase: OrDefault<String>,
    container_statuses: List<ContainerStatus>,
}

#[derive(Deserialize)]
struct ContainerStatus {
    state: OrDefault<ContainerState>,
}

#[derive(Deserialize, Default)]
struct ContainerState {
    running: Option<IgnoredAny>,
    terminated: Option<IgnoredAny>,
    waiting: Option<Waiting>,
}

#[derive(Deserialize)]
struct Waiting {
    reason: OrDefault<String>,
}

fn pod(object: Object<Option<Spec>, PodStatus>, cluster: &mut Cluster) {
    let (metadata, status) = (object.metadata.0, object.status.0);
    let has_run = |container: &ContainerStatus| {
        let state = &container.state;
        let crashed = state.waiting.as_ref().is_some_and(|waiting| *waiting.reason == "CrashLoopBackOff");
        state.running.is_some() || state.terminated.is_some() || crashed
    };
    let key = ObjectRef::new("Pod", &metadata.name).within(metadata.namespace.as_deref().unwrap_or_default());
    let pod = Pod {
        resource_version: metadata.resource_version(),
        owner: metadata.owner(),
        created: metadata.creation_timestamp,
        scc: metadata.annotations.get("openshift.io/scc").cloned(),
        started: matches!(status.phase.as_str(), "Running" | "Succeeded")
            && status.container_statuses.iter().all(has_run),
        ended: *status.phase == "Failed" || metadata.deletion_timestamp.is_some(),
        spec: object.spec.0.map(|spec| spec.into_spec(&metadata.annotations)),
        generate_name: metadata.generate_name,
        labels: metadata.labels.0,
        ..Pod::default()
    };
    if cluster.pods.get(&key).is_none_or(|known| known.resource_version < pod.resource_version) {
        cluster.pods.insert(key, pod);
    }
}
