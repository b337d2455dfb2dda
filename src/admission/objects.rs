//! The objects of a cluster or of manifests that bear on admission.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::namespace::Namespace;
use super::rbac::{Binding, Rbac, Role, RoleName};
use super::scc::Scc;
use crate::model::Level;
use crate::model::pod::kubernetes_fields;

/// The kinds that [`Objects::add`] takes in.
pub const KINDS: [&str; 8] = [
    "Namespace",
    "SecurityContextConstraints",
    "ServiceAccount",
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "CSIDriver",
];

const CSI_PROFILE: &str = "security.openshift.io/csi-ephemeral-volume-profile";

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Objects {
    pub(super) namespaces: BTreeMap<String, Namespace>,
    pub(super) sccs: BTreeMap<String, Arc<Scc>>,
    pub(super) rbac: Rbac,
    /// The SCCs that pods ran under, by namespace and service account.
    pub(super) proven: BTreeMap<String, BTreeMap<String, BTreeSet<String>>>,
    /// The namespace and name of each service account whose pods get no token volume by default.
    pub(super) without_token: BTreeSet<(String, String)>,
    /// The level that each driver's inline volumes need.
    pub(super) csi_drivers: BTreeMap<String, Level>,
}

kubernetes_fields! {
    Metadata {
        name: String,
        namespace: Option<String>,
        uid: Option<String>,
        labels: BTreeMap<String, Option<String>>,
        annotations: BTreeMap<String, Option<String>>,
    }
}

impl Objects {
    /// Takes in an object of one of [`KINDS`], and ignores any other. One that names no namespace is in `namespace`.
    pub fn add(&mut self, kind: &str, object: &Value, namespace: &str) -> serde_json::Result<()> {
        if !KINDS.contains(&kind) {
            return Ok(());
        }
        let metadata = Metadata::deserialize(&object["metadata"])?;
        let (name, namespace) = (metadata.name, metadata.namespace.as_deref().unwrap_or(namespace));
        let scope = Some(namespace).filter(|_| !kind.starts_with("Cluster"));
        let filled =
            |map: BTreeMap<_, Option<_>>| map.into_iter().map(|(key, text)| (key, text.unwrap_or_default())).collect();
        match kind {
            "Namespace" => self.add_namespace(Namespace {
                name,
                labels: filled(metadata.labels),
                annotations: filled(metadata.annotations),
                live: metadata.uid.is_some(),
            }),
            "SecurityContextConstraints" => self.add_scc(Scc { name, ..Scc::deserialize(object)? }),
            "Role" | "ClusterRole" => {
                self.rbac.add_role(RoleName { namespace: scope.map(str::to_owned), name }, &Role::deserialize(object)?);
            }
            "RoleBinding" | "ClusterRoleBinding" => {
                self.rbac.add_binding(scope, namespace, Binding::deserialize(object)?)
            }
            "ServiceAccount" if object["automountServiceAccountToken"] == false => {
                self.without_token.insert((namespace.to_owned(), name));
            }
            "CSIDriver" => {
                let profile = metadata.labels.get(CSI_PROFILE).and_then(|level| level.as_ref()?.parse().ok());
                self.csi_drivers.insert(name, profile.unwrap_or(Level::Privileged));
            }
            _ => {}
        }
        Ok(())
    }

    /// A manifest of a namespace that is already here is applied to it.
    pub fn add_namespace(&mut self, namespace: Namespace) {
        let namespace = match self.namespaces.get(&namespace.name) {
            Some(earlier) if !namespace.live => earlier.updated(&namespace),
            _ => namespace,
        };
        self.namespaces.insert(namespace.name.clone(), namespace);
    }

    pub fn add_scc(&mut self, scc: Scc) {
        self.sccs.insert(scc.name.clone(), Arc::new(scc.with_defaults()));
    }

    /// Notes that a pod of this service account ran under `scc`, which shows that it may use it.
    pub fn prove(&mut self, namespace: &str, account: &str, scc: &str) {
        let accounts = self.proven.entry(namespace.to_owned()).or_default();
        accounts.entry(account.to_owned()).or_default().insert(scc.to_owned());
    }

    pub fn namespaces(&self) -> impl Iterator<Item = &Namespace> {
        self.namespaces.values()
    }

    pub fn sccs(&self) -> impl Iterator<Item = &Scc> {
        self.sccs.values().map(Arc::as_ref)
    }
}
