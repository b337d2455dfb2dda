//! The one table of the kinds of object that are read even when they hold no denial.

use serde_json::Value;

use super::{cluster, status, top_level, wire};
use crate::extract::collector::Collector;
use crate::extract::damage::Damage;
use crate::grammar::may_hold_denial;
use crate::model::evidence::{Cluster, ObjectKey, ObjectRef};
use crate::model::{ArtifactKind, ObjectKind, ObjectKind::*};

/// An object's JSON, and within it that of its metadata.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub json: &'a str,
    pub metadata: &'a str,
}

#[derive(Clone, Copy)]
enum Reader {
    /// It goes into the inventory, and is read in full if its namespace has a denial.
    Workload,
    /// It describes the cluster as a whole.
    Cluster(fn(&str, &mut Cluster) -> serde_json::Result<()>),
    /// It is kept as it is, for the admission engine.
    Admission,
}

/// Each kind with its reader, and with a field that no later kind has. Insights, and the API's own lists, leave out
/// an object's kind.
const TABLE: &[(ObjectKind, Reader, Option<&str>)] = &[
    (Pod, Reader::Workload, Some("/spec/containers")),
    (CronJob, Reader::Workload, Some("/spec/jobTemplate")),
    (Job, Reader::Workload, Some("/spec/backoffLimit")),
    (DaemonSet, Reader::Workload, Some("/status/desiredNumberScheduled")),
    (StatefulSet, Reader::Workload, Some("/spec/podManagementPolicy")),
    (DeploymentConfig, Reader::Workload, Some("/status/latestVersion")),
    (Deployment, Reader::Workload, Some("/spec/progressDeadlineSeconds")),
    (ReplicaSet, Reader::Workload, Some("/spec/template/metadata/labels/pod-template-hash")),
    (ReplicationController, Reader::Workload, None),
    (Namespace, Reader::Cluster(cluster::namespace), Some("/spec/finalizers")),
    (Project, Reader::Cluster(cluster::namespace), None),
    (ClusterVersion, Reader::Cluster(cluster::version), Some("/status/desired/version")),
    (ClusterOperator, Reader::Cluster(cluster::operator), Some("/status/relatedObjects")),
    (FeatureGate, Reader::Cluster(cluster::feature_gate), Some("/status/featureGates")),
    (Infrastructure, Reader::Cluster(cluster::infrastructure), Some("/status/infrastructureName")),
    (Network, Reader::Cluster(cluster::network), Some("/spec/networkType")),
    (Subscription, Reader::Cluster(cluster::subscription), Some("/status/installedCSV")),
    (ClusterServiceVersion, Reader::Cluster(cluster::service_version), Some("/spec/install/strategy")),
    (SecurityContextConstraints, Reader::Admission, Some("/allowHostNetwork")),
    (ServiceAccount, Reader::Admission, None),
    (Role, Reader::Admission, None),
    (ClusterRole, Reader::Admission, None),
    (RoleBinding, Reader::Admission, None),
    (ClusterRoleBinding, Reader::Admission, None),
    (CsiDriver, Reader::Admission, None),
];

fn reader_of(kind: ObjectKind) -> Option<Reader> {
    TABLE.iter().find(|(known, ..)| *known == kind).map(|(_, reader, _)| *reader)
}

pub fn is_read(kind: ObjectKind) -> bool {
    kind == Event || reader_of(kind).is_some()
}

/// Whether its reader parses all that it keeps, so that the object's syntax need not be checked first.
pub fn may_skim(kind: ObjectKind) -> bool {
    matches!(reader_of(kind), Some(Reader::Workload | Reader::Cluster(_)))
}

/// The kind of an object that does not state it.
pub fn kind_by_shape(json: &str) -> Option<ObjectKind> {
    let object: Value = serde_json::from_str(json).ok()?;
    let has = |field: &str| object.pointer(field).is_some();
    TABLE.iter().find(|(.., field)| field.is_some_and(has)).map(|(kind, ..)| *kind)
}

/// Reads an object of any kind, and names it if it is a workload or a pod.
pub fn read(
    kind_name: &str,
    kind: Option<ObjectKind>,
    source: Source,
    collector: &mut Collector,
) -> Result<Option<ObjectKey>, Damage> {
    if may_hold_denial(source.json.as_bytes()) {
        // The file holds objects even if this one's status cannot be read.
        collector.holds(ArtifactKind::Objects);
        status::read(kind_name, kind, source.json, collector)?;
    }
    read_without_status(kind, source, collector)
}

/// All of [`read`] for an object whose status holds no denial.
pub fn read_without_status(
    kind: Option<ObjectKind>,
    source: Source,
    collector: &mut Collector,
) -> Result<Option<ObjectKey>, Damage> {
    collector.holds(ArtifactKind::Objects);
    match kind.and_then(|kind| Some((kind, reader_of(kind)?))) {
        Some((kind, Reader::Workload)) => return read_workload(kind, source, collector).map(Some),
        Some((_, Reader::Cluster(read))) => read(source.json, collector.cluster())?,
        Some((kind, Reader::Admission)) => {
            let name: wire::Name = serde_json::from_str(source.metadata)?;
            collector.keep_for_admission(ObjectRef::new(kind.name(), &name.name).within(&name.namespace), source.json);
        }
        None => {}
    }
    Ok(None)
}

fn read_workload(kind: ObjectKind, source: Source, collector: &mut Collector) -> Result<ObjectKey, Damage> {
    collector.holds(ArtifactKind::Workloads);
    let key = top_level::read(kind, source.json, source.metadata, collector.inventory())?;
    collector.defer_workload(&key.namespace, kind, source.json.as_bytes());
    Ok(key)
}
