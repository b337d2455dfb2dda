//! What the input suggests where neither it nor the user says: the platform, its default level, and the namespace of
//! objects without one.

use std::collections::BTreeSet;

use super::version;
use crate::admission::Platform;
use crate::manifest::{Object, bundle};
use crate::model::{Level, ObjectKind};

/// Stands for a project that the user has not named. `default` would not do, because it skips SCC admission.
pub const UNNAMED_PROJECT: &str = "my-project";

/// A value, and the sentence for `assumptions` if it is a guess.
pub struct Guess<T> {
    pub value: T,
    pub assumption: Option<String>,
}

impl<T> Guess<T> {
    pub fn certain(value: T) -> Self {
        Self { value, assumption: None }
    }

    fn assumed(value: T, assumption: String) -> Self {
        Self { value, assumption: Some(assumption) }
    }
}

pub fn platform(objects: &[Object], is_dump: bool) -> Guess<Platform> {
    if let Some(release) = objects.iter().filter(|object| object.is(ObjectKind::ClusterVersion)).find_map(release_of) {
        return Guess::certain(release);
    }
    // OpenShift annotates every namespace, and nearly every pod.
    let shows_namespaces = objects.iter().any(|object| object.is_live && object.is(ObjectKind::Namespace));
    if is_dump && shows_namespaces && !objects.iter().any(|object| object.json().contains("openshift")) {
        let platform = Platform::NEWEST_KUBERNETES;
        return Guess::assumed(
            platform,
            format!("The dump shows nothing of OpenShift, so it is taken to be {platform}."),
        );
    }
    let assumption = format!("The cluster runs {}; --release names another.", Platform::NEWEST);
    Guess::assumed(Platform::NEWEST, assumption)
}

fn release_of(cluster_version: &Object) -> Option<Platform> {
    let node = cluster_version.node();
    version::openshift(&node.text_at("/status/desired/version").or_else(|| node.text_at("/status/history/0/version"))?)
}

/// The level of a namespace without a label, where a dump's feature gate says.
pub fn default_level(objects: &[Object]) -> Option<Level> {
    let mut gates = objects.iter().filter(|object| object.is(ObjectKind::FeatureGate));
    let present = gates.find_map(|gate| gate.node().at("/status/featureGates/0"))?;
    let is_on = present.items_at("/enabled").any(|gate| gate.text_at("/name").as_deref() == Some(Level::GATE));
    Some(Level::of_gate(is_on))
}

/// The namespace of the objects that name none. `None` stands for [`UNNAMED_PROJECT`].
pub fn namespace(objects: &[Object]) -> Guess<Option<String>> {
    let manifests = || objects.iter().filter(|object| !object.is_live);
    let defined = manifests().filter(|object| object.is(ObjectKind::Namespace)).map(|object| object.name.clone());
    let of_accounts = manifests()
        .filter(|object| object.is(ObjectKind::RoleBinding) || object.is(ObjectKind::ClusterRoleBinding))
        .flat_map(|binding| binding.node().items_at("/subjects"))
        .filter_map(|subject| Some(subject.text_at("/namespace")?.into_owned()))
        .filter(|name| name != "default" && !name.starts_with("kube-") && !name.starts_with("openshift"));
    let clues: [(BTreeSet<_>, _); 3] = [
        (manifests().filter_map(bundle::suggested_namespace).collect(), "which the bundle suggests"),
        (defined.collect(), "the only one that the input defines"),
        (of_accounts.collect(), "the only one that the input's role bindings name"),
    ];
    match clues.into_iter().find(|(names, _)| !names.is_empty()).filter(|(names, _)| names.len() == 1) {
        Some((mut names, reason)) => {
            let name = names.pop_first();
            let assumption = name.as_ref().map(|name| format!("The namespace is {name}, {reason}; -n names another."));
            Guess { value: name, assumption }
        }
        None => {
            Guess::assumed(None, format!("The namespace is a new project, called {UNNAMED_PROJECT} here; -n names it."))
        }
    }
}
