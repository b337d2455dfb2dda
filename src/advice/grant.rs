//! What a cluster must be given to admit a pod as it is: an SCC, the right to use it, and a Pod Security level.

use serde_json::{Value, json};

use super::own_scc::own_scc;
use crate::admission::scc::{LEAST_POWER_FIRST, Scc};
use crate::admission::{self, Cluster, ENFORCE, Namespace, Objects, SYNC_LABEL, Verdict, Workload, syncer};
use crate::model::pod::REQUIRED_SCC;
use crate::model::{Level, Mechanism};

const RBAC: &str = "rbac.authorization.k8s.io";

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Grant {
    /// The new and changed objects, whole, in the order in which to apply them.
    pub objects: Vec<Value>,
    /// The same, for [`Cluster::with`].
    pub applied: Objects,
    /// The SCC that the service account gets.
    pub scc: Option<String>,
    /// That SCC is among `objects`, because only `privileged` would fit otherwise.
    pub is_own_scc: bool,
    /// The pod is pinned to an SCC that will not do, and must be pinned to this one.
    pub pin: Option<String>,
    /// The level that the namespace gets.
    pub level: Option<Level>,
    /// The namespace opts out of the label syncer, which would revert that level.
    pub stops_syncer: bool,
}

/// `None` if the pod is admitted already, or if no grant helps.
pub fn grant(cluster: &Cluster, workload: Workload) -> Option<Grant> {
    let (mut grant, mut pod) = (Grant::default(), workload.pod.clone());
    let mut judgement = admission::judge(cluster, workload);
    if judgement.mechanism? == Mechanism::Scc {
        let scc = grant.give_scc(cluster, workload, judgement.least_scc.as_deref()?)?;
        if pod.required_scc().is_some_and(|pin| pin != scc) && cluster.platform().can_pin() {
            pod.metadata.annotations.0.insert(REQUIRED_SCC.to_owned(), scc.clone());
            grant.pin = Some(scc);
        }
        judgement = admission::judge(&cluster.with(grant.applied.clone()), Workload { pod: &pod, ..workload });
    }
    if judgement.mechanism == Some(Mechanism::Psa) {
        grant.label(cluster, workload.namespace, judgement.least_level)?;
        judgement = admission::judge(&cluster.with(grant.applied.clone()), Workload { pod: &pod, ..workload });
    }
    (judgement.verdict == Verdict::Admitted).then_some(grant)
}

impl Grant {
    /// Makes an SCC that fits usable, and names it: the one that the pod is pinned to, else `least`, but never `privileged`.
    fn give_scc(&mut self, cluster: &Cluster, workload: Workload, least: &str) -> Option<String> {
        let fits =
            |scc: &&Scc| scc.name != "privileged" && admission::scc_objections(cluster, workload, scc).is_empty();
        let existing = [workload.pod.required_scc(), Some(least)]
            .into_iter()
            .flatten()
            .filter_map(|name| cluster.scc(name))
            .find(fits);
        let name = match existing {
            Some(scc) if cluster.usable_sccs(&workload).contains(&scc) => return Some(scc.name.clone()),
            Some(scc) => scc.name.clone(),
            None => {
                let scc = own_scc(cluster, workload)?;
                let mut object =
                    object("security.openshift.io/v1", "SecurityContextConstraints", json!({"name": scc.name}));
                object.as_object_mut()?.append(serde_json::to_value(&scc).ok()?.as_object_mut()?);
                self.add(object)?;
                self.is_own_scc = true;
                scc.name
            }
        };
        self.bind(workload, &name)?;
        self.scc = Some(name);
        self.scc.clone()
    }

    /// Every cluster has a ClusterRole for each default SCC. Any other needs a Role.
    fn bind(&mut self, workload: Workload, scc: &str) -> Option<()> {
        let (namespace, account, version) = (workload.namespace, workload.pod.service_account(), format!("{RBAC}/v1"));
        let (kind, role) = match LEAST_POWER_FIRST.contains(&scc) {
            true => ("ClusterRole", format!("system:openshift:scc:{scc}")),
            false => ("Role", format!("use-scc-{scc}")),
        };
        if kind == "Role" {
            let mut object = object(&version, kind, json!({"name": role, "namespace": namespace}));
            object["rules"] = json!([{
                "apiGroups": ["security.openshift.io"],
                "resources": ["securitycontextconstraints"],
                "resourceNames": [scc],
                "verbs": ["use"],
            }]);
            self.add(object)?;
        }
        let mut binding =
            object(&version, "RoleBinding", json!({"name": format!("{account}-scc-{scc}"), "namespace": namespace}));
        binding["roleRef"] = json!({"apiGroup": RBAC, "kind": kind, "name": role});
        binding["subjects"] = json!([{"kind": "ServiceAccount", "name": account, "namespace": namespace}]);
        self.add(binding)
    }

    fn label(&mut self, cluster: &Cluster, name: &str, level: Level) -> Option<()> {
        let mut namespace = cluster.namespace(name).map_or_else(|| Namespace::named(name), |seen| seen.into_owned());
        self.stops_syncer = cluster.platform().since(11) && syncer::manages(&namespace);
        self.level = Some(level);
        namespace.labels.insert(ENFORCE.to_owned(), level.to_string());
        namespace.labels.extend(self.stops_syncer.then(|| (SYNC_LABEL.to_owned(), "false".to_owned())));
        namespace.annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
        let mut metadata = json!({"name": name, "labels": namespace.labels});
        if !namespace.annotations.is_empty() {
            metadata["annotations"] = json!(namespace.annotations);
        }
        self.add(object("v1", "Namespace", metadata))?;
        self.objects.rotate_right(1);
        Some(())
    }

    /// The engine reads the very object that is printed.
    fn add(&mut self, object: Value) -> Option<()> {
        self.applied.add(object["kind"].as_str()?, &object, "").ok()?;
        self.objects.push(object);
        Some(())
    }
}

fn object(version: &str, kind: &str, metadata: Value) -> Value {
    json!({"apiVersion": version, "kind": kind, "metadata": metadata})
}
