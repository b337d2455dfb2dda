//! The cluster that workloads are judged against, put together from the input's objects and the user's options.

use std::borrow::Cow;
use std::collections::HashMap;

use super::cluster_objects::ClusterObjects;
use super::guess::{self, Guess, UNNAMED_PROJECT};
use super::options::Options;
use crate::admission::{self, Cluster, Objects, Settings};
use crate::manifest::{self, Location, Object, Problem, Workload};
use crate::model::ObjectKind;
use crate::model::pod::Pod;

pub struct Target<'a> {
    cluster: Cluster,
    platform_assumption: Option<String>,
    default_namespace: Guess<Option<String>>,
    /// Where the mistake is in each Namespace that has one.
    faulty_namespaces: HashMap<&'a str, Location>,
}

impl<'a> Target<'a> {
    /// An object with a mistake is left out, and added to `problems`.
    pub fn new(objects: &'a [Object], workloads: &[Workload], options: &Options, problems: &mut Vec<Problem>) -> Self {
        let is_dump = workloads.iter().any(|workload| workload.object.is_live);
        let platform = options.platform.map_or_else(|| guess::platform(objects, is_dump), Guess::certain);
        let default_namespace =
            options.namespace.clone().map_or_else(|| guess::namespace(objects), |name| Guess::certain(Some(name)));
        let home = default_namespace.value.as_deref().unwrap_or(UNNAMED_PROJECT);

        let ClusterObjects { objects: mut seen, faulty_namespaces } = ClusterObjects::read(objects, home, problems);
        manifest::proven_grants(objects).for_each(|(namespace, account, scc)| seen.prove(namespace, &account, &scc));

        let Options { default_grants, level, default_level, .. } = options.clone();
        let default_level = default_level.or_else(|| guess::default_level(objects));
        let settings = Settings { platform: platform.value, default_grants, level, default_level, is_dump };
        let cluster = Cluster::new(settings, seen);
        Self { cluster, platform_assumption: platform.assumption, default_namespace, faulty_namespaces }
    }

    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// The cluster as one workload meets it. A pod without a controller proves its SCC for itself alone.
    pub fn cluster_for(&self, workload: &Workload, pod: &Pod) -> Cow<'_, Cluster> {
        let Some(scc) = workload.object.running_scc().filter(|_| workload.kind == ObjectKind::Pod.name()) else {
            return Cow::Borrowed(&self.cluster);
        };
        let mut proof = Objects::default();
        proof.prove(self.namespace(workload), pod.service_account(), &scc);
        Cow::Owned(self.cluster.with(proof))
    }

    /// `None` if nothing names or suggests one.
    pub fn known_namespace<'s>(&'s self, workload: &Workload<'s>) -> Option<&'s str> {
        workload.namespace.or(self.default_namespace.value.as_deref())
    }

    /// The namespace that the workload is judged in.
    pub fn namespace<'s>(&'s self, workload: &Workload<'s>) -> &'s str {
        self.known_namespace(workload).unwrap_or(UNNAMED_PROJECT)
    }

    /// What admission is asked about the workload.
    pub fn question<'s>(&'s self, workload: &'s Workload<'s>, pod: &'s Pod) -> admission::Workload<'s> {
        admission::Workload { namespace: self.namespace(workload), kind: &workload.kind, name: &workload.name, pod }
    }

    pub fn mistake_in_namespace(&self, name: &str) -> Option<&Location> {
        self.faulty_namespaces.get(name)
    }

    /// What was guessed about the cluster and about this workload's namespace.
    pub fn assumptions(&self, workload: &Workload) -> impl Iterator<Item = String> {
        let of_namespace = self.default_namespace.assumption.iter().filter(|_| workload.namespace.is_none());
        self.platform_assumption.iter().chain(of_namespace).cloned()
    }
}
