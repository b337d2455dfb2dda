//! Every top-level workload of a cluster, refused or not, with the SCC of its newest pod.
//!
//! Of a ReplicaSet or a pod that has a controller, only the link to its owner is held, so memory follows the number of
//! workloads and not the number of pods.

use std::collections::{BTreeMap, HashMap};

use super::damage::Damage;
use super::limits::MAX_WORKLOADS;
use crate::model::Time;
use crate::model::evidence::{NamespaceState, ObjectKey, ObjectRef, TopWorkload};
use crate::model::names::fold_among;

#[derive(Default)]
pub struct Inventory {
    workloads: BTreeMap<ObjectKey, (Recency, TopWorkload)>,
    /// The Deployment of each ReplicaSet, the CronJob of each Job, and so on.
    owners: HashMap<ObjectKey, ObjectRef>,
    /// For each controller, its newest pod.
    newest_pods: HashMap<ObjectKey, NewestPod>,
    has_controllers: bool,
    has_pods: bool,
}

/// When an object was created, and its version. Of two copies, or two pods, the greater is the later.
pub type Recency = (Option<Time>, u64);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct NewestPod {
    pub created: Option<Time>,
    pub scc: Option<String>,
}

impl Inventory {
    /// Notes that the dump has pods or controllers, if only in generated namespaces.
    pub fn note_object(&mut self, is_pod: bool) {
        self.has_pods |= is_pod;
        self.has_controllers |= !is_pod;
    }

    pub fn is_empty(&self) -> bool {
        !self.has_controllers && !self.has_pods
    }

    pub fn has_workloads_and_pods(&self) -> bool {
        self.has_controllers && self.has_pods
    }

    pub fn add_workload(&mut self, key: ObjectKey, recency: Recency, workload: TopWorkload) -> Result<(), Damage> {
        self.check_size()?;
        if self.workloads.get(&key).is_none_or(|(known, _)| *known < recency) {
            self.workloads.insert(key, (recency, workload));
        }
        Ok(())
    }

    pub fn add_owned_controller(&mut self, key: ObjectKey, owner: ObjectRef) -> Result<(), Damage> {
        self.check_size()?;
        self.owners.insert(key, owner);
        Ok(())
    }

    pub fn add_owned_pod(&mut self, controller: ObjectKey, pod: NewestPod) -> Result<(), Damage> {
        self.check_size()?;
        keep_newest(&mut self.newest_pods, controller, pod);
        Ok(())
    }

    fn check_size(&self) -> Result<(), Damage> {
        if (self.workloads.len() + self.owners.len()).max(self.newest_pods.len()) >= MAX_WORKLOADS {
            return Err(Damage::too_large(format!("its cluster has over {MAX_WORKLOADS} workloads")));
        }
        Ok(())
    }

    pub fn into_top_workloads(self, namespaces: &BTreeMap<String, NamespaceState>) -> BTreeMap<ObjectKey, TopWorkload> {
        let mut newest_pods = HashMap::new();
        for (controller, pod) in self.newest_pods {
            let top = self.owners.get(&controller).map(|owner| owner.within(&controller.namespace));
            keep_newest(&mut newest_pods, top.unwrap_or(controller), pod);
        }
        let lasting = self.workloads.into_iter().filter(|(key, _)| fold_among(&key.namespace, namespaces).is_none());
        let with_scc = |(key, (_, workload)): (ObjectKey, (Recency, TopWorkload))| {
            let scc = newest_pods.remove(&key).map_or(workload.scc, |pod| pod.scc);
            (key, TopWorkload { scc, ..workload })
        };
        lasting.map(with_scc).collect()
    }
}

fn keep_newest(pods: &mut HashMap<ObjectKey, NewestPod>, key: ObjectKey, pod: NewestPod) {
    if pods.get(&key).is_none_or(|known| *known < pod) {
        pods.insert(key, pod);
    }
}
