//! The kinds of object that admission depends on, and where each keeps its pod.

use crate::admission;
use crate::model::ObjectKind;

/// Where most workloads keep their pod, custom ones too.
pub const USUAL_TEMPLATE: &str = "/spec/template";
/// The kind of an OpenShift Template.
pub const TEMPLATE: &str = "Template";

/// The JSON pointer to the `metadata` and `spec` of a workload's pod. `None` is a custom kind.
pub fn template_pointer(kind: Option<ObjectKind>) -> &'static str {
    match kind {
        Some(ObjectKind::Pod) => "",
        Some(ObjectKind::CronJob) => "/spec/jobTemplate/spec/template",
        _ => USUAL_TEMPLATE,
    }
}

pub fn is_workload(kind: ObjectKind) -> bool {
    kind == ObjectKind::Pod || kind.is_controller()
}

/// Whether objects of this kind say what a cluster allows.
pub fn describes_cluster(kind: ObjectKind) -> bool {
    admission::KINDS.contains(&kind.name())
        || matches!(kind, ObjectKind::Project | ObjectKind::ClusterVersion | ObjectKind::FeatureGate)
}

/// Whether an object of this kind is read, whatever else it holds.
pub fn is_read(kind: ObjectKind) -> bool {
    is_workload(kind) || describes_cluster(kind) || kind == ObjectKind::ClusterServiceVersion
}

/// Whether a document of this kind is an object that is read, or a list or Template that may hold one.
pub fn leads_to_objects(kind: &str) -> bool {
    let item = kind.strip_suffix("List").unwrap_or(kind);
    ["", TEMPLATE].contains(&item) || ObjectKind::of(item, None).is_some_and(is_read)
}

/// Whether this kind, which can be large, may speak of containers and never makes a pod.
pub fn only_quotes_pods(kind: &str) -> bool {
    let item = kind.strip_suffix("List").unwrap_or(kind);
    ["CustomResourceDefinition", "ConfigMap", "Secret", "Event", "ControllerRevision", "InstallPlan"].contains(&item)
}

/// The kind of workload that this may be a misspelling of.
pub fn similar_workload(kind: &str) -> Option<&'static str> {
    use ObjectKind::{CronJob, DaemonSet, Deployment, DeploymentConfig, Job, Pod, ReplicaSet, StatefulSet};
    let typed = kind[..kind.floor_char_boundary(40)].to_lowercase();
    let names =
        [Pod, Deployment, DaemonSet, StatefulSet, ReplicaSet, DeploymentConfig, Job, CronJob].map(ObjectKind::name);
    names.into_iter().find(|name| strsim::damerau_levenshtein(&typed, &name.to_lowercase()) <= name.len().div_ceil(5))
}
