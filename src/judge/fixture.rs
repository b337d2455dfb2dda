//! A cluster with one namespace, put together piece by piece for the judge's tests. Times are seconds into the run.

use super::{Origin, judge};
use crate::model::evidence::*;
use crate::model::rows::{Breakage, Explanation, RunRows};
use crate::model::{EventFact, Time, names};

/// Two revisions of the Deployment `web`.
pub const OLD: &str = "web-55555bbbbb";
pub const NEW: &str = "web-66666ccccc";

pub const NEEDS_SECCOMP: &str = r#"violates PodSecurity "restricted:v1.24": seccompProfile (pod or container "web" must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost")"#;
pub const NEEDS_HOST: &str = r#"violates PodSecurity "restricted:latest": host namespaces (hostNetwork=true)"#;
pub const NEEDS_GRANT: &str = r#"unable to validate against any security context constraint: [provider restricted-v2: .spec.hostNetwork: Invalid value: true: Host network is not allowed to be used, provider "hostnetwork-v2": Forbidden: not usable by user or serviceaccount]"#;
pub const OVER_QUOTA: &str = "exceeded quota: pods, requested: pods=1, used: pods=2, limited: pods=2";
pub const RUNS_AS_ROOT: &str = "container has runAsNonRoot and image will run as root";

pub struct Scene {
    namespace: &'static str,
    pub cluster: Cluster,
}

pub fn at(second: i64) -> Time {
    Time::from_timestamp(1_800_000_000 + second, 0).unwrap()
}

/// `web-66666ccccc` is a ReplicaSet, and `Job/backup` is what it says.
fn object(name: &str) -> ObjectRef {
    let (kind, name) = name.split_once('/').unwrap_or(("ReplicaSet", name));
    ObjectRef::new(kind, name)
}

impl Scene {
    pub fn new(namespace: &'static str) -> Self {
        Self { namespace, cluster: Cluster { observed: true, ..Cluster::default() } }
    }

    fn sighting(&mut self, about: &str, text: &str, carrier: Carrier, tally: Count) -> &mut Sighting {
        self.cluster.sightings.push_mut(Sighting {
            refusal: crate::grammar::parse(text).remove(0).into(),
            artifact: "events.json".into(),
            line: None,
            carrier,
            namespace: Some(self.namespace.to_owned()),
            object: Some(object(about)),
            creator_kind: None,
            reporter: None,
            count: tally,
            combined: false,
            resource_version: None,
            first_seen: None,
            last_seen: None,
        })
    }

    /// An event of its own with this count.
    pub fn refused_times(mut self, about: &str, text: &str, [first, last]: [i64; 2], count: u64) -> Self {
        let tally = Count::Total { event: self.cluster.sightings.len() as u64, count };
        let sighting = self.sighting(about, text, Carrier::Event, tally);
        (sighting.first_seen, sighting.last_seen) = (Some(When::At(at(first))), Some(When::At(at(last))));
        self
    }

    pub fn refused(self, about: &str, text: &str, span: [i64; 2]) -> Self {
        self.refused_times(about, text, span, 1)
    }

    /// The denial in an object's status.
    pub fn reports(mut self, about: &str, text: &str) -> Self {
        self.sighting(about, text, Carrier::Status, Count::Presence);
        self
    }

    /// Changes the sighting that was added last.
    pub fn with(mut self, change: impl FnOnce(&mut Sighting)) -> Self {
        change(self.cluster.sightings.last_mut().unwrap());
        self
    }

    /// A `ReplicaFailure` condition that was set at this second.
    pub fn condition(self, about: &str, text: &str, second: i64) -> Self {
        self.reports(about, text).with(|seen| seen.first_seen = Some(When::At(at(second))))
    }

    /// An event without a denial.
    pub fn event(mut self, about: &str, fact: EventFact, second: i64) -> Self {
        self.cluster.events.push(KubeEvent {
            namespace: Some(self.namespace.to_owned()),
            object: Some(object(about)),
            first_seen: Some(When::At(at(second))),
            last_seen: Some(When::At(at(second))),
            uid: Some(self.cluster.events.len().to_string()),
            count: 1,
            fact: Some(fact),
            ..KubeEvent::default()
        });
        self
    }

    pub fn created(self, controller: &str, pod: &str, second: i64) -> Self {
        self.event(controller, EventFact::PodCreated { pod: pod.to_owned() }, second)
    }

    /// The Deployment `web` scales this ReplicaSet up from zero.
    pub fn rolled_out(self, replica_set: &str, second: i64) -> Self {
        self.event("Deployment/web", EventFact::Scaled { replica_set: replica_set.to_owned(), from_zero: true }, second)
    }

    pub fn workload(mut self, name: &str, [current, wanted]: [u64; 2], change: impl FnOnce(&mut Workload)) -> Self {
        let object = object(name);
        let mut workload = Workload {
            resource_version: 1,
            owner: object.known_kind().and_then(|kind| names::guess_owner(kind, &object.name)),
            revision: [OLD, NEW].iter().position(|known| *known == name).map(|position| position as u64 + 1),
            current: Some(current),
            wanted: Some(wanted),
            ..Workload::default()
        };
        change(&mut workload);
        self.cluster.workloads.insert(object.within(self.namespace), workload);
        self
    }

    /// A controller with so many pods of so many.
    pub fn has(self, name: &str, pods: [u64; 2]) -> Self {
        self.workload(name, pods, |_| {})
    }

    pub fn pod_where(mut self, controller: &str, name: &str, second: i64, change: impl FnOnce(&mut Pod)) -> Self {
        let (owner, created) = (Some(object(controller)), Some(at(second)));
        let mut pod = Pod { resource_version: 1, owner, created, started: true, ..Pod::default() };
        change(&mut pod);
        self.cluster.pods.insert(ObjectRef::new("Pod", name).within(self.namespace), pod);
        self
    }

    pub fn pod(self, controller: &str, second: i64, scc: Option<&str>) -> Self {
        let name = format!("{}-x7k2p", object(controller).name);
        self.pod_where(controller, &name, second, |pod| pod.scc = scc.map(str::to_owned))
    }

    /// The namespace's own object, with an enforce label or none, and these `openshift.io/sa.scc.*` annotations.
    pub fn namespace(mut self, enforce: Option<&str>, ranges: &[&str]) -> Self {
        let state = NamespaceState {
            labels: enforce
                .iter()
                .map(|level| ("pod-security.kubernetes.io/enforce".into(), (*level).into()))
                .collect(),
            annotations: ranges
                .iter()
                .map(|name| (format!("openshift.io/sa.scc.{name}"), "1000660000/10000".into()))
                .collect(),
        };
        self.cluster.namespaces.insert(self.namespace.to_owned(), state);
        self
    }

    pub fn openshift(self, enforce: Option<&str>) -> Self {
        self.namespace(enforce, &["uid-range", "mcs"])
    }

    /// The ReplicaSet [`NEW`] lacks its pod, and this JSON is its template's spec.
    pub fn template(self, spec: &str) -> Self {
        let template = serde_json::from_str(&format!(r#"{{"spec": {spec}}}"#)).unwrap();
        self.workload(NEW, [0, 1], |workload| workload.template = Some(template))
    }

    pub fn release(mut self, version: &str) -> Self {
        self.cluster.history = vec![Update { version: version.to_owned(), started: None, completed: None }];
        self
    }

    /// An update from 4.11 to 4.12 that is under way.
    pub fn updated(mut self, second: i64) -> Self {
        let update =
            |version: &str, second| Update { version: version.to_owned(), started: Some(at(second)), completed: None };
        self.cluster.history = vec![update("4.12.0", second), update("4.11.1", -1000)];
        self
    }

    pub fn rows(self) -> RunRows {
        let evidence = Evidence { clusters: [("main".to_owned(), self.cluster)].into(), ..Evidence::default() };
        judge(Origin::default(), &evidence, &mut |_| {})
    }

    pub fn judge_all(self) -> Vec<(Breakage, Explanation)> {
        let rows = self.rows();
        rows.breakages.into_iter().zip(rows.explanations).collect()
    }

    #[track_caller]
    pub fn judge(self) -> (Breakage, Explanation) {
        let [only] = self.judge_all().try_into().expect("one breakage");
        only
    }
}
