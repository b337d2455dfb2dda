//! Workloads and pods in full, as the dump found them. They are parsed only for namespaces that have a denial.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::wire::{self, Condition, List, Object, OrDefault, REVISION, SCC, holds};
use crate::model::evidence::{Cluster, ObjectRef, Pod, Workload};
use crate::model::{ObjectKind, pod};

pub fn restore(kind: ObjectKind, json: &str, cluster: &mut Cluster) -> serde_json::Result<()> {
    if kind == ObjectKind::Pod {
        let has_spec = |pod: &pod::Pod| !pod.spec.containers.is_empty();
        add_pod(serde_json::from_str(json)?, Some(serde_json::from_str(json)?).filter(has_spec), cluster);
    } else {
        let template = serde_json::from_str::<wire::Spec<TemplateSpec>>(json)?.spec.0.into_template();
        add_workload(kind, serde_json::from_str(json)?, template, cluster);
    }
    Ok(())
}

/// The part of a controller's spec that holds its pod template.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
pub struct TemplateSpec {
    template: Option<pod::Pod>,
    job_template: Option<Box<wire::Spec<TemplateSpec>>>,
}

impl TemplateSpec {
    pub fn into_template(self) -> Option<pod::Pod> {
        let mut template = self.template.or_else(|| self.job_template?.spec.0.template)?;
        // A container is large, and a list starts with room for four.
        template.spec.containers.shrink_to_fit();
        Some(template)
    }
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct WorkloadSpec {
    replicas: Option<u64>,
    completions: Option<u64>,
    suspend: OrDefault<bool>,
    paused: OrDefault<bool>,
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

/// How many pods a controller should have, how many it has, and how many of those come from its present template.
#[derive(Default)]
struct PodCounts {
    wanted: Option<u64>,
    current: Option<u64>,
    updated: Option<u64>,
}

impl PodCounts {
    fn of(kind: ObjectKind, spec: &WorkloadSpec, status: &WorkloadStatus) -> Self {
        let stated = |count: Option<u64>| count.or(status.observed_generation.map(|_| 0));
        let replicas =
            Self { wanted: Some(spec.replicas.unwrap_or(1)), current: Some(*status.replicas), updated: None };
        match kind {
            ObjectKind::CronJob => Self::default(),
            ObjectKind::DaemonSet => Self {
                wanted: status.desired_number_scheduled,
                current: Some(*status.current_number_scheduled),
                updated: stated(status.updated_number_scheduled),
            },
            ObjectKind::Job => {
                let is_done =
                    holds(&status.conditions, "Complete") || *status.succeeded >= spec.completions.unwrap_or(1);
                // A Job that its own pods failed may have had them before the refusal or after.
                let is_spent = holds(&status.conditions, "Failed") && *status.failed > 0;
                let pods = status.active.as_u64().unwrap_or(0).max(is_done.into());
                Self {
                    wanted: Some(u64::from(!*spec.suspend)),
                    current: Some(pods).filter(|_| !is_spent),
                    updated: None,
                }
            }
            ObjectKind::ReplicaSet | ObjectKind::ReplicationController => replicas,
            _ => Self { updated: stated(status.updated_replicas), ..replicas },
        }
    }
}

fn add_workload(
    kind: ObjectKind,
    object: Object<WorkloadSpec, Option<WorkloadStatus>>,
    template: Option<pod::Pod>,
    cluster: &mut Cluster,
) {
    let (metadata, spec) = (object.metadata.0, object.spec.0);
    // A manifest has no status, and so says nothing about pods.
    let counts = object.status.as_ref().map(|status| PodCounts::of(kind, &spec, status)).unwrap_or_default();
    let status = object.status.0.unwrap_or_default();
    let key = ObjectRef::new(kind.name(), &metadata.name).within(metadata.namespace.as_deref().unwrap_or_default());
    let workload = Workload {
        resource_version: metadata.resource_version(),
        owner: metadata.owner(),
        created: *metadata.creation_timestamp,
        revision: metadata.annotations.get(REVISION).and_then(|number| number.parse().ok()),
        wanted: counts.wanted,
        current: counts.current,
        updated: counts.updated,
        replica_failure: holds(&status.conditions, "ReplicaFailure"),
        status_is_stale: status
            .observed_generation
            .zip(metadata.generation)
            .is_some_and(|(seen, present)| seen < present),
        deleting: metadata.deletion_timestamp.is_some(),
        paused: *spec.paused,
        service_account: template.as_ref().map(|template| template.service_account().to_owned()),
        template,
        generate_name: metadata.generate_name,
        labels: metadata.labels.0,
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

fn add_pod(object: Object<IgnoredAny, PodStatus>, as_admitted: Option<pod::Pod>, cluster: &mut Cluster) {
    let (metadata, status) = (object.metadata.0, object.status.0);
    let has_run = |container: &ContainerStatus| {
        let state = &container.state;
        let crashed = state.waiting.as_ref().is_some_and(|waiting| *waiting.reason == "CrashLoopBackOff");
        state.running.is_some() || state.terminated.is_some() || crashed
    };
    let key = ObjectRef::new(ObjectKind::Pod.name(), &metadata.name)
        .within(metadata.namespace.as_deref().unwrap_or_default());
    let pod = Pod {
        resource_version: metadata.resource_version(),
        owner: metadata.owner(),
        created: *metadata.creation_timestamp,
        scc: metadata.annotations.get(SCC).cloned(),
        started: matches!(status.phase.as_str(), "Running" | "Succeeded")
            && status.container_statuses.iter().all(has_run),
        ended: *status.phase == "Failed" || metadata.deletion_timestamp.is_some(),
        generate_name: metadata.generate_name,
        labels: metadata.labels.0,
        service_account: as_admitted.as_ref().map(|pod| pod.service_account().to_owned()),
        as_admitted,
    };
    if cluster.pods.get(&key).is_none_or(|known| known.resource_version < pod.resource_version) {
        cluster.pods.insert(key, pod);
    }
}
