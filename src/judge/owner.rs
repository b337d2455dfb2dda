//! Whose a workload is: its operator, and the payload image and repository that it runs.

use std::collections::BTreeMap;

use super::group::DenialGroup;
use crate::model::OwnerKind;
use crate::model::evidence::{Cluster, ImageList, PayloadImage};
use crate::model::names::olm_package;
use crate::model::platform::Home;

#[derive(Default)]
pub struct Owner<'a> {
    pub operator: Option<String>,
    pub basis: Option<&'static str>,
    pub kind: Option<OwnerKind>,
    pub image: Option<&'a PayloadImage>,
}

pub struct Operator {
    /// A ClusterOperator's name, or an OLM package's.
    pub name: String,
    pub basis: &'static str,
    pub kind: OwnerKind,
}

impl Operator {
    fn of_platform(name: &str, basis: &'static str) -> Self {
        Self { name: name.to_owned(), basis, kind: OwnerKind::Platform }
    }
}

/// What CI itself installs in the cluster under test, or leaves there.
const CI_NAMESPACES: [&str; 4] = ["openshift-e2e-loki", "openshift-must-gather-*", "openshift-debug-*", "ci-op-*"];

pub fn find<'a>(group: &DenialGroup, release: Option<&'a ImageList>) -> Owner<'a> {
    let namespace = group.folded_namespace().unwrap_or_default();
    let (operator, basis, kind) = match operator(group) {
        Some(Operator { name, basis, kind }) => (Some(name), Some(basis), Some(kind)),
        None if CI_NAMESPACES.contains(&namespace.as_str()) => {
            (None, Some("a namespace of CI's own"), Some(OwnerKind::CiAddon))
        }
        None if namespace.starts_with("e2e-") => (None, Some("a test's namespace"), Some(OwnerKind::Test)),
        None => (None, None, None),
    };
    Owner { operator, basis, kind, image: release.and_then(|release| image(group, release)) }
}

fn operator(group: &DenialGroup) -> Option<Operator> {
    let own_labels = group.state().map(|state| &state.labels);
    let labels = own_labels.into_iter().chain(group.members.pods.iter().map(|pod| &pod.state.labels));
    let name = group.workload_name().unwrap_or_default();
    group.namespace.and_then(|namespace| operator_of(group.cluster, namespace, name, labels)).or_else(|| {
        let reporter = group.sightings().find_map(|seen| seen.reporter.as_deref())?;
        Some(Operator::of_platform(reporter, "its ClusterOperator reported it"))
    })
}

/// The operator of any workload. `labels` are its own, then those of its pods.
pub fn operator_of<'a>(
    cluster: &Cluster,
    namespace: &str,
    workload: &str,
    labels: impl IntoIterator<Item = &'a BTreeMap<String, String>>,
) -> Option<Operator> {
    if let Some(found) = labels.into_iter().find_map(|labels| by_olm_labels(cluster, labels, namespace)) {
        return Some(found);
    }
    let mut claimants = cluster.claims.iter().filter(|(_, claimed)| claimed.contains(namespace));
    if let (Some((only, _)), None) = (claimants.next(), claimants.next()) {
        return Some(Operator::of_platform(only, "the only ClusterOperator that claims the namespace"));
    }
    Some(Operator::of_platform(Home::of(namespace, workload)?.operator?, "the table of platform namespaces"))
}

fn by_olm_labels(cluster: &Cluster, labels: &BTreeMap<String, String>, namespace: &str) -> Option<Operator> {
    let version = labels.get("olm.owner");
    if version.is_some_and(|name| name == "packageserver") {
        return Some(Operator::of_platform("operator-lifecycle-manager", "OLM's own labels"));
    }
    // `foo.v1.2.3` is a version of the package `foo`, unless a Subscription says otherwise.
    let unversioned = |name: &'_ String| -> String {
        let is_version = |rest: &str| rest.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
        name.match_indices('.')
            .find(|(at, _)| is_version(&name[at + 1..]))
            .map_or(&**name, |(at, _)| &name[..at])
            .to_owned()
    };
    let package = olm_package(labels, namespace)
        .map(str::to_owned)
        .or_else(|| version.map(|name| cluster.packages.get(name).cloned().unwrap_or_else(|| unversioned(name))))
        .or_else(|| labels.get("olm.operatorframework.io/owner-name").cloned())?;
    Some(Operator { name: package, basis: "OLM's labels on the workload", kind: OwnerKind::Olm })
}

/// The payload image of a refused container, or else of the workload's first. Many pods share the same proxy.
fn image<'a>(group: &DenialGroup, release: &'a ImageList) -> Option<&'a PayloadImage> {
    let violations = &group.best_sighting().refusal.violations;
    let spec = group.template().or_else(|| group.members.pods.iter().find_map(|pod| pod.state.as_admitted.as_ref()))?;
    let in_payload = spec.containers().filter_map(|(slot, container)| {
        let (_, digest) = container.image.as_ref()?.split_once('@')?;
        let image = release.images.iter().find(|image| image.digest.as_deref() == Some(digest))?;
        let refused = violations.iter().any(|violation| violation.container.as_ref() == Some(&container.name));
        Some(((image.name.ends_with("-proxy"), !refused, slot.init), image))
    });
    in_payload.min_by_key(|(rank, _)| *rank).map(|(_, image)| image)
}
