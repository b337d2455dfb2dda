//! Where a pod is admitted: a platform, the objects that can be seen, and what the user overrides.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::judgement::Workload;
use super::namespace::Namespace;
use super::objects::Objects;
use super::platform::Platform;
use super::rbac::{self, Subject, Usable};
use super::scc::{self, Scc};
use crate::model::Level;

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Settings {
    pub platform: Platform,
    /// The SCCs that everyone may use, in place of the release's.
    pub default_grants: Option<Vec<String>>,
    /// Enforced in every namespace, whatever its labels.
    pub level: Option<Level>,
    /// Enforced in namespaces without a label. Any but `privileged` also makes the label syncer write `enforce`.
    pub default_level: Option<Level>,
    /// The objects are a dump's, so grants, SCCs and namespaces may exist that are not among them.
    pub is_dump: bool,
}

#[derive(Debug, Clone)]
pub struct Cluster {
    pub settings: Settings,
    /// Each is applied on top of those before it.
    layers: Vec<Arc<Objects>>,
    /// In the order in which admission tries them.
    sccs: Vec<Arc<Scc>>,
}

/// The SCCs that someone is known to be able to use.
#[derive(Default)]
pub struct Grants {
    pub usable: Usable,
    /// A role that is bound to them, and whose rules cannot be seen.
    pub unseen_role: Option<String>,
}

impl Cluster {
    pub fn new(settings: Settings, objects: impl Into<Arc<Objects>>) -> Self {
        let sccs = scc::defaults(settings.platform);
        Self { settings, layers: Vec::new(), sccs }.with(objects)
    }

    /// The cluster after `objects` are applied. It shares all else with this one.
    pub fn with(&self, objects: impl Into<Arc<Objects>>) -> Self {
        let (mut cluster, objects) = (self.clone(), objects.into());
        if self.platform().has_sccs() && !objects.sccs.is_empty() {
            cluster.sccs.retain(|scc| !objects.sccs.contains_key(&scc.name));
            cluster.sccs.extend(objects.sccs.values().cloned());
            cluster.sccs.sort_by(|a, b| scc::admission_order(a, b));
        }
        cluster.layers.push(objects);
        cluster
    }

    pub fn platform(&self) -> Platform {
        self.settings.platform
    }

    pub fn default_level(&self) -> Level {
        self.settings.default_level.unwrap_or(self.platform().default_level())
    }

    pub fn namespace(&self, name: &str) -> Option<Cow<'_, Namespace>> {
        let versions = self.layers.iter().filter_map(|layer| layer.namespaces.get(name)).map(Cow::Borrowed);
        versions.reduce(|earlier, later| Cow::Owned(earlier.updated(&later)))
    }

    /// In the order in which admission tries them.
    pub fn sccs(&self) -> impl Iterator<Item = &Scc> {
        self.sccs.iter().map(Arc::as_ref)
    }

    pub fn scc(&self, name: &str) -> Option<&Scc> {
        self.sccs().find(|scc| scc.name == name)
    }

    /// The SCCs that the workload's pods are known to be able to use, in the order in which admission tries them.
    pub fn usable_sccs(&self, workload: &Workload) -> Vec<&Scc> {
        let grants = self.grants(workload);
        self.sccs().filter(|scc| grants.usable.contains(&scc.name)).collect()
    }

    /// What the pod's service account, or whoever asks for the pod, may use.
    pub(super) fn grants(&self, workload: &Workload) -> Grants {
        let (namespace, account) = (workload.namespace, workload.pod.service_account());
        let mut subjects = everyone_in(namespace);
        subjects.extend(account_subjects(namespace, account));
        if workload.pod.is_static() {
            subjects.push(Subject::Group("system:nodes".to_owned()));
        } else if let Some(controller) = controller_account(workload.kind) {
            subjects.extend(account_subjects("kube-system", controller));
            subjects.push(Subject::Group("system:serviceaccounts:kube-system".to_owned()));
        }
        let mut grants = self.grants_of(&subjects, namespace);
        grants.usable.names.extend(self.proven(namespace, account).cloned());
        grants
    }

    /// What any service account of the namespace may use, as the label syncer counts it.
    pub(super) fn grants_in(&self, namespace: &str) -> Usable {
        let mut subjects = everyone_in(namespace);
        subjects.extend(self.layers.iter().flat_map(|layer| layer.rbac.accounts_in(namespace)).cloned());
        let mut usable = self.grants_of(&subjects, namespace).usable;
        let prefix = format!("system:serviceaccount:{namespace}:");
        let listing = self.sccs().filter(|scc| scc.users.iter().any(|user| user.starts_with(&prefix)));
        usable.names.extend(listing.map(|scc| scc.name.clone()));
        let proven = self.layers.iter().filter_map(|layer| layer.proven.get(namespace));
        usable.names.extend(proven.flat_map(BTreeMap::values).flatten().cloned());
        usable
    }

    fn grants_of(&self, subjects: &[Subject], namespace: &str) -> Grants {
        let mut grants = Grants::default();
        grants.usable.names.extend(match &self.settings.default_grants {
            Some(names) => names.clone(),
            None => scc::granted_to_everyone(self.platform()).iter().map(|&name| name.to_owned()).collect(),
        });
        for subject in subjects {
            let lists = |scc: &&Scc| match subject {
                Subject::User(name) => scc.users.contains(name),
                Subject::Group(name) => scc.groups.contains(name),
                Subject::Account(..) => false,
            };
            grants.usable.names.extend(self.sccs().filter(lists).map(|scc| scc.name.clone()));
            for role in self.layers.iter().flat_map(|layer| layer.rbac.roles_of(subject, namespace)) {
                let seen = self.layers.iter().rev().find_map(|layer| layer.rbac.role(role));
                match seen.map(Cow::Borrowed).or_else(|| rbac::built_in(role).map(Cow::Owned)) {
                    Some(usable) => grants.usable.add(&usable),
                    None => grants.unseen_role = Some(role.name.clone()),
                }
            }
        }
        grants
    }

    /// The SCCs that the service account's pods ran under.
    pub(super) fn proven(&self, namespace: &str, account: &str) -> impl Iterator<Item = &String> {
        self.layers.iter().filter_map(move |layer| layer.proven.get(namespace)?.get(account)).flatten()
    }

    pub(super) fn mounts_token(&self, workload: &Workload) -> bool {
        workload.pod.spec.automount_service_account_token.unwrap_or_else(|| {
            let account = (workload.namespace.to_owned(), workload.pod.service_account().to_owned());
            !self.layers.iter().any(|layer| layer.without_token.contains(&account))
        })
    }

    pub(super) fn csi_driver_level(&self, driver: &str) -> Option<Level> {
        self.layers.iter().rev().find_map(|layer| layer.csi_drivers.get(driver)).copied()
    }
}

fn everyone_in(namespace: &str) -> Vec<Subject> {
    let groups = ["system:authenticated", "system:serviceaccounts", &format!("system:serviceaccounts:{namespace}")];
    groups.map(|group| Subject::Group(group.to_owned())).into()
}

/// A binding may name a service account as such, or as the user that it is.
fn account_subjects(namespace: &str, name: &str) -> [Subject; 2] {
    let user = format!("system:serviceaccount:{namespace}:{name}");
    [Subject::Account(namespace.to_owned(), name.to_owned()), Subject::User(user)]
}

/// The service account in `kube-system` that creates the pods of this kind.
fn controller_account(kind: &str) -> Option<&'static str> {
    match kind {
        "Deployment" | "ReplicaSet" => Some("replicaset-controller"),
        "DaemonSet" => Some("daemon-set-controller"),
        "StatefulSet" => Some("statefulset-controller"),
        "Job" | "CronJob" => Some("job-controller"),
        "DeploymentConfig" | "ReplicationController" => Some("replication-controller"),
        _ => None,
    }
}
