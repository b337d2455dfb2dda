//! One attempt to create a workload's pod: the steps of admission, with what they need of the cluster worked out once.

use std::borrow::Cow;

use super::cluster::Cluster;
use super::judgement::Workload;
use super::namespace::{Allocation, Namespace};
use super::objection::Objection;
use super::scc::{self, Provider, Scc};
use super::{psa, syncer};
use crate::model::Level;
use crate::model::pod::{Pod, Volume};

pub struct Attempt<'a> {
    pub cluster: &'a Cluster,
    pub workload: Workload<'a>,
    /// One that cannot be seen is taken to be new and unlabelled.
    pub namespace: Cow<'a, Namespace>,
    pub sees_namespace: bool,
    /// The namespace's, or a typical one where it has none.
    pub allocation: Allocation,
    pub level: Level,
    pub level_source: LevelSource,
    pub version: psa::Version,
    /// The pod as SCC admission gets it.
    pub pod: Pod,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LevelSource {
    Flag,
    Label,
    Syncer,
    Default,
}

/// What `scc` objects to in the workload's pod or, if nothing, what Pod Security objects to in the result.
pub fn objections_under(cluster: &Cluster, workload: Workload, scc: Option<&Scc>) -> Vec<Objection> {
    let attempt = Attempt::new(cluster, workload);
    let (pod, objections) = match scc.filter(|_| !attempt.skips_sccs()) {
        Some(scc) => attempt.under(scc),
        None => (attempt.pod.clone(), Vec::new()),
    };
    if objections.is_empty() { attempt.pod_security(&pod, attempt.level) } else { objections }
}

/// What `scc` alone objects to in the workload's pod.
pub fn scc_objections(cluster: &Cluster, workload: Workload, scc: &Scc) -> Vec<Objection> {
    Attempt::new(cluster, workload).under(scc).1
}

/// The first of `sccs` that has no objection to the workload's pod.
pub fn first_admitting<'s>(
    cluster: &Cluster,
    workload: Workload,
    mut sccs: impl Iterator<Item = &'s Scc>,
) -> Option<&'s Scc> {
    let attempt = Attempt::new(cluster, workload);
    sccs.find(|scc| attempt.admitted_under(scc).is_some())
}

/// The name of the least powerful default SCC that admits the workload's pod, whatever it is pinned to.
pub fn least_scc(cluster: &Cluster, workload: Workload) -> Option<String> {
    Attempt::new(cluster, workload).least_scc().map(|(scc, _)| scc.name.clone())
}

/// The least that a workload could do with.
pub struct Needs {
    /// `None` where it depends on what an SCC that cannot be seen fills in.
    pub level: Option<Level>,
    pub scc: Option<String>,
}

/// The level is that of the pod as the SCC `ran_under` leaves it, or else as the least SCC would.
pub fn needs(cluster: &Cluster, workload: Workload, ran_under: Option<&str>) -> Needs {
    let attempt = Attempt::new(cluster, workload);
    let least = attempt.least_scc();
    let unchanged = || attempt.least_level(&attempt.pod);
    let under_least = || least.as_ref().map_or_else(unchanged, |(_, pod)| attempt.least_level(pod));
    let is_least = |name: &&str| least.as_ref().is_some_and(|(scc, _)| scc.name == *name);
    let level = match ran_under.filter(|name| !is_least(name)).map(|name| cluster.scc(name)) {
        _ if attempt.skips_sccs() => Some(unchanged()),
        None => Some(under_least()),
        Some(Some(scc)) => Some(attempt.least_level(&attempt.under(scc).0)),
        Some(None) => Some(unchanged()).filter(|level| *level == under_least()),
    };
    Needs { level, scc: least.map(|(scc, _)| scc.name.clone()) }
}

impl<'a> Attempt<'a> {
    pub fn new(cluster: &'a Cluster, workload: Workload<'a>) -> Self {
        let seen = cluster.namespace(workload.namespace);
        let sees_namespace = seen.is_some();
        let namespace = seen.unwrap_or_else(|| Cow::Owned(Namespace::named(workload.namespace)));
        let allocation = namespace.allocation().unwrap_or_else(|_| assumed_allocation(workload.pod));
        let (level, level_source) = enforced_level(cluster, &namespace, &allocation);
        let version = psa::version(cluster.platform(), namespace.enforced_version());
        let pod = with_defaults(workload.pod, cluster.mounts_token(&workload));
        Self { cluster, workload, namespace, sees_namespace, allocation, level, level_source, version, pod }
    }

    pub fn skips_sccs(&self) -> bool {
        let platform = self.cluster.platform();
        !platform.has_sccs() || self.namespace.skips_sccs() || self.pod.is_windows() && platform.since(11)
    }

    /// The SCC that the pod is pinned to, on a release that reads the pin.
    pub fn pin(&self) -> Option<&'a str> {
        self.workload.pod.required_scc().filter(|_| self.cluster.platform().can_pin())
    }

    /// The SCCs that admission considers, usable or not, in its order.
    pub fn candidates(&self) -> impl Iterator<Item = &'a Scc> + use<'a> {
        let pin = self.pin();
        self.cluster.sccs().filter(move |scc| pin.is_none_or(|pin| pin == scc.name))
    }

    /// The pod as `scc` leaves it, and what `scc` objects to.
    pub fn under(&self, scc: &Scc) -> (Pod, Vec<Objection>) {
        scc::apply(&Provider::new(scc, &self.allocation, self.cluster.platform()), &self.pod)
    }

    /// The pod as `scc` leaves it, if `scc` admits it.
    pub fn admitted_under(&self, scc: &Scc) -> Option<Pod> {
        if scc::refuses_at_a_glance(scc, &self.pod) {
            return None;
        }
        let (pod, objections) = self.under(scc);
        objections.is_empty().then_some(pod)
    }

    pub fn least_scc(&self) -> Option<(&'a Scc, Pod)> {
        let mut defaults = scc::LEAST_POWER_FIRST.into_iter().filter_map(|name| self.cluster.scc(name));
        defaults.find_map(|scc| Some((scc, self.admitted_under(scc)?)))
    }

    /// The objections of Pod Security or, after it, of OpenShift's check of inline CSI volumes.
    pub fn pod_security(&self, pod: &Pod, level: Level) -> Vec<Objection> {
        let objections = psa::objections(pod, level, self.version);
        if !objections.is_empty() {
            return objections;
        }
        let refused = self.csi_volumes().filter(|(.., needed)| needed.is_some_and(|needed| needed > level));
        refused.map(|(index, volume, _)| psa::volume_objection(index, volume)).collect()
    }

    pub fn least_level(&self, pod: &Pod) -> Level {
        self.csi_volumes().filter_map(|(.., needed)| needed).fold(psa::least_level(pod, self.version), Level::max)
    }

    /// The inline CSI volumes that this release checks, each with the level that it needs if its driver can be seen.
    pub fn csi_volumes(&self) -> impl Iterator<Item = (usize, &Volume, Option<Level>)> {
        let volumes = self.pod.spec.volumes.iter().enumerate();
        volumes.filter(|(_, volume)| volume.kind == "csi" && self.cluster.platform().since(13)).map(
            |(index, volume)| {
                (index, volume, volume.driver.as_deref().and_then(|driver| self.cluster.csi_driver_level(driver)))
            },
        )
    }
}

fn enforced_level(cluster: &Cluster, namespace: &Namespace, allocation: &Allocation) -> (Level, LevelSource) {
    // A controller of OpenShift keeps these three privileged.
    let is_kept_privileged =
        cluster.platform().has_sccs() && matches!(&*namespace.name, "default" | "kube-system" | "kube-public");
    let labelled = namespace.level("enforce").or(is_kept_privileged.then_some(Level::Privileged));
    (cluster.settings.level.map(|level| (level, LevelSource::Flag)))
        .or_else(|| syncer::enforced_level(cluster, namespace, allocation).map(|level| (level, LevelSource::Syncer)))
        .or(labelled.map(|level| (level, LevelSource::Label)))
        .unwrap_or((cluster.default_level(), LevelSource::Default))
}

/// What the API server adds to a pod before SCC admission.
fn with_defaults(template: &Pod, mounts_token: bool) -> Pod {
    let mut pod = template.clone();
    if pod.spec.host_network {
        let ports = pod.spec.containers_mut().flat_map(|container| &mut container.ports);
        ports.filter(|port| port.host_port == 0).for_each(|port| port.host_port = port.container_port);
    }
    if mounts_token && !pod.is_static() {
        pod.spec.volumes.push(Volume::token());
    }
    pod
}

/// A typical allocation, but never one that fits the pod's own ids by chance.
fn assumed_allocation(pod: &Pod) -> Allocation {
    let typical = Allocation::typical();
    let mut ids = pod.contexts().flat_map(|(_, context)| [context.run_as_user, context.fs_group]).flatten();
    if ids.any(|id| typical.users.contains(&id)) {
        Allocation::around(typical.users.end() + 1, &typical.mcs)
    } else {
        typical
    }
}
