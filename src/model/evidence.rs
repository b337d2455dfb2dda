//! What the artifacts of one run show, before anything is judged.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Time;
use super::artifact::{ArtifactKind, ArtifactStatus};
use super::event_fact::EventFact;
use super::event_text::EventText;
use super::object_kind::ObjectKind;
use super::pod;
use super::refusal::Refusal;

/// All that was read of one run.
#[derive(Debug, Default, PartialEq)]
pub struct Evidence {
    /// By `cluster_name`.
    pub clusters: BTreeMap<String, Cluster>,
    pub artifacts: Vec<ArtifactRead>,
    /// The kinds of artifact that were read whole.
    pub kinds: BTreeSet<ArtifactKind>,
    /// The files that a person may have meant denylens to read, and that held nothing that it knows.
    pub unrecognised: Vec<String>,
    /// Set for a CI run, absent for a dump.
    pub prow: Option<ProwFacts>,
    pub release: Option<ImageList>,
    /// What a job imported for another architecture, beside `release`.
    pub releases_by_architecture: BTreeMap<String, ImageList>,
    pub events_from: Option<Time>,
    /// A hash of the decoded artifacts, whatever their names, order and packaging.
    pub content_hash: u128,
}

impl Evidence {
    /// Whether the events of every cluster were read to their end and were not empty.
    pub fn observed(&self) -> bool {
        self.kinds.contains(&ArtifactKind::Events)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct ArtifactRead {
    pub path: String,
    pub status: ArtifactStatus,
    pub bytes: Option<u64>,
    pub problem: Option<String>,
    /// Its problem costs evidence. An empty list or a picture is recorded, but is no news.
    pub deserves_warning: bool,
}

/// What Prow's own files say about a run.
#[derive(Debug, Default, PartialEq)]
pub struct ProwFacts {
    pub job: Option<String>,
    pub build_id: Option<String>,
    pub url: Option<String>,
    pub job_type: Option<String>,
    pub started_at: Option<Time>,
    pub finished_at: Option<Time>,
    pub result: Option<String>,
    /// The versions that may be the payload, most trusted first.
    pub versions: Vec<String>,
    pub upgrade_from: Option<String>,
    pub architecture: Option<String>,
    /// The cloud that the job's configuration names, such as `azure4`.
    pub cloud: Option<String>,
    pub pull_request: Option<String>,
}

/// A payload's `image-references`.
#[derive(Debug, Default, PartialEq)]
pub struct ImageList {
    pub version: Option<String>,
    pub images: Vec<PayloadImage>,
}

#[derive(Debug, PartialEq)]
pub struct PayloadImage {
    pub name: String,
    pub repo: Option<String>,
    pub commit_id: Option<String>,
    pub digest: Option<String>,
}

/// What was read of one cluster. `events`, `workloads` and `pods` are those of namespaces with a denial.
#[derive(Debug, Default, PartialEq)]
pub struct Cluster {
    pub observed: bool,
    pub sightings: Vec<Sighting>,
    /// The events that outcomes rest on, and every `FailedCreate`. `--events` does not change them.
    pub events: Vec<KubeEvent>,
    /// The events that `--events` asks to keep. They may repeat those of `events`.
    pub requested_events: Vec<KubeEvent>,
    pub workloads: BTreeMap<ObjectKey, Workload>,
    pub pods: BTreeMap<ObjectKey, Pod>,
    /// Every top-level workload outside generated namespaces, refused or not.
    pub top_workloads: BTreeMap<ObjectKey, TopWorkload>,
    /// The JSON of each SCC, role, binding, service account and CSIDriver. A cluster-wide one has an empty namespace.
    pub admission_objects: BTreeMap<ObjectKey, String>,
    pub namespaces: BTreeMap<String, NamespaceState>,
    /// The namespaces that each ClusterOperator claims.
    pub claims: BTreeMap<String, BTreeSet<String>>,
    /// By kind, name and type.
    pub conditions: BTreeMap<(String, String, String), StatusCondition>,
    /// The ClusterVersion's history, newest first.
    pub history: Vec<Update>,
    /// The distinct cluster ids seen. More than one means that dumps of several clusters were mixed.
    pub cluster_ids: BTreeSet<String>,
    /// The OLM package of each ClusterServiceVersion.
    pub packages: BTreeMap<String, String>,
    /// Whether the `OpenShiftPodSecurityAdmission` feature gate is on.
    pub enforcement_gate: Option<bool>,
    /// Some namespace got its UID range during the run.
    pub allocates_ranges: bool,
    /// Some workload of `top_workloads` has an SCC.
    pub has_pods_under_sccs: bool,
    pub infrastructure: Option<Infrastructure>,
    /// The network plugin, as the cluster writes it: `OVNKubernetes`.
    pub network_type: Option<String>,
}

impl Cluster {
    /// `None` where the artifacts do not show it.
    pub fn is_openshift(&self) -> Option<bool> {
        let shown = self.allocates_ranges
            || !self.history.is_empty()
            || !self.claims.is_empty()
            || self.namespaces.values().any(|state| !state.annotations.is_empty())
            || self.has_pods_under_sccs;
        if shown { Some(true) } else { (!self.namespaces.is_empty()).then_some(false) }
    }
}

/// What a cluster's Infrastructure object says, in its own words.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Infrastructure {
    /// `AWS`, `BareMetal`, `None` and so on.
    pub platform: Option<String>,
    /// `HighlyAvailable`, `SingleReplica`, `External` and so on.
    pub control_plane_topology: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectKey {
    pub namespace: String,
    pub object: ObjectRef,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ObjectRef {
    pub kind: String,
    pub name: String,
}

impl ObjectRef {
    pub fn new(kind: &str, name: &str) -> Self {
        Self { kind: kind.to_owned(), name: name.to_owned() }
    }

    /// For a kind as `oc` or a log writes it, such as `replicasets.apps`.
    pub fn from_word(kind: &str, name: &str) -> Self {
        Self::new(ObjectKind::from_word(kind).map_or(kind, |known| known.name()), name)
    }

    pub fn is(&self, kind: ObjectKind) -> bool {
        self.kind == kind.name()
    }

    /// `None` for a custom resource.
    pub fn known_kind(&self) -> Option<ObjectKind> {
        ObjectKind::of(&self.kind, None)
    }

    /// As a pod's owner: it only has the pod deleted with it, and did not ask for it.
    pub fn only_deletes_its_pod(&self) -> bool {
        matches!(&*self.kind, "Node" | "ConfigMap" | "Secret" | "Pod")
    }

    pub fn within(&self, namespace: &str) -> ObjectKey {
        ObjectKey { namespace: namespace.to_owned(), object: self.clone() }
    }
}

/// A moment on one of the clocks that artifacts use. Moments of different clocks do not compare.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum When {
    /// An age from a table, as seconds from the dump: negative, and rounded as `oc` prints it.
    Relative(i64),
    /// A log line's time, which has no year, as seconds into the year.
    Yearless(i64),
    At(Time),
}

impl When {
    pub fn time(self) -> Option<Time> {
        if let Self::At(time) = self { Some(time) } else { None }
    }

    /// Whole seconds, because events and pods record no fractions.
    pub fn seconds_after(self, earlier: Self) -> Option<i64> {
        match (self, earlier) {
            (Self::At(this), Self::At(earlier)) => Some(this.timestamp() - earlier.timestamp()),
            (Self::Yearless(this), Self::Yearless(earlier)) => Some(this - earlier),
            // From ten minutes on, ages are printed in minutes or hours, so equal ones give no order.
            (Self::Relative(this), Self::Relative(earlier)) => {
                (this != earlier || this > -600).then_some(this - earlier)
            }
            _ => None,
        }
    }
}

/// One refusal, with what its carrier says about it.
#[derive(Debug, Clone, PartialEq)]
pub struct Sighting {
    pub refusal: Arc<Refusal>,
    pub artifact: Arc<str>,
    pub line: Option<u64>,
    pub carrier: Carrier,
    pub namespace: Option<String>,
    /// The object that the carrier names: a controller, a pod or a custom resource.
    pub object: Option<ObjectRef>,
    /// The kind of controller that asked for the pod, where the carrier gives no more than that.
    pub creator_kind: Option<&'static str>,
    /// The ClusterOperator that reported it.
    pub reporter: Option<String>,
    pub count: Count,
    /// Its event stands for several similar ones, so `first_seen` may be the time of another refusal.
    pub combined: bool,
    /// The version of its event, which orders two events within one second.
    pub resource_version: Option<u64>,
    pub first_seen: Option<When>,
    pub last_seen: Option<When>,
}

/// Where a refusal was seen, best evidence first. Carriers repeat each other, so their counts are never added.
#[derive(Debug, Default, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Carrier {
    #[default]
    Event,
    /// An event without its UID: a table row, an Insights record or a line of a test's output.
    EventCopy,
    Interval,
    Audit,
    Junit,
    /// An object's status when the dump was taken.
    Status,
    /// A log, by the source line that wrote it. One attempt is often logged from several.
    Log(String),
}

/// How a sighting counts towards attempts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Count {
    /// It shows that the refusal happened, not how often.
    Presence,
    /// A running total of the event with this identity. Totals of one event are never added.
    Total { event: u64, count: u64 },
    /// Attempts that are counted nowhere else in this carrier.
    Attempts(u64),
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct KubeEvent {
    pub carrier: Carrier,
    pub namespace: Option<String>,
    pub object: Option<ObjectRef>,
    pub first_seen: Option<When>,
    pub last_seen: Option<When>,
    pub uid: Option<String>,
    pub severity: Option<String>,
    pub reason: Option<String>,
    pub message: EventText,
    pub count: u64,
    pub fact: Option<EventFact>,
    /// The grammar found a denial in its text.
    pub has_denial: bool,
}

/// A controller, as the dump found it.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Workload {
    /// Of two copies of one object, the higher is the later.
    pub resource_version: u64,
    pub owner: Option<ObjectRef>,
    pub created: Option<Time>,
    pub generate_name: Option<String>,
    pub revision: Option<u64>,
    pub labels: BTreeMap<String, String>,
    /// How many pods it should have.
    pub wanted: Option<u64>,
    /// How many it has, of any revision.
    pub current: Option<u64>,
    /// How many of those come from its present template.
    pub updated: Option<u64>,
    pub replica_failure: bool,
    /// Its controller has not yet seen its present spec.
    pub status_is_stale: bool,
    pub deleting: bool,
    pub paused: bool,
    /// Known also where the template is not, as in the output of `oc describe`.
    pub service_account: Option<String>,
    pub template: Option<pod::Pod>,
}

/// A workload that no controller owns, or a pod that none made. A pod is named without its node or generated suffix.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct TopWorkload {
    pub labels: BTreeMap<String, String>,
    /// Of a lone pod, the pod as admission left it.
    pub template: pod::Pod,
    /// The SCC that its newest pod ran under.
    pub scc: Option<String>,
}

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Pod {
    pub resource_version: u64,
    pub owner: Option<ObjectRef>,
    pub created: Option<Time>,
    pub generate_name: Option<String>,
    pub labels: BTreeMap<String, String>,
    /// The annotation `openshift.io/scc`.
    pub scc: Option<String>,
    /// All of its containers were started.
    pub started: bool,
    /// It has failed for good or is being deleted.
    pub ended: bool,
    /// Known also where the spec is not, as in the output of `oc describe`.
    pub service_account: Option<String>,
    /// Its spec, with what SCC admission has filled in.
    pub as_admitted: Option<pod::Pod>,
}

#[derive(Debug, Default, Clone, PartialEq)]
pub struct NamespaceState {
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
}

impl NamespaceState {
    /// Keeps only the annotations that hold SCC ranges.
    pub fn new(labels: BTreeMap<String, String>, mut annotations: BTreeMap<String, String>) -> Self {
        annotations.retain(|key, _| key.starts_with("openshift.io/sa.scc."));
        Self { labels, annotations }
    }

    /// The label `pod-security.kubernetes.io/<name>`.
    pub fn pod_security(&self, name: &str) -> Option<&str> {
        self.labels.get(&format!("pod-security.kubernetes.io/{name}")).map(String::as_str)
    }

    /// The annotation `openshift.io/sa.scc.<name>`.
    pub fn scc_range(&self, name: &str) -> Option<&str> {
        self.annotations.get(&format!("openshift.io/sa.scc.{name}")).map(String::as_str)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct StatusCondition {
    pub status: Option<String>,
    pub reason: Option<String>,
    pub message: Option<String>,
    pub changed_at: Option<Time>,
}

/// One entry of the ClusterVersion's history.
#[derive(Debug, Clone, PartialEq)]
pub struct Update {
    pub version: String,
    pub started: Option<Time>,
    pub completed: Option<Time>,
}
