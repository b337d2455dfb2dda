//! Whose a workload is: its operator, and the payload image and repository that it runs.

use std::collections::BTreeMap;

use super::case::{Case, folded};
use crate::model::OwnerKind;
use crate::model::evidence::{ImageList, PayloadImage};
use crate::model::names::olm_package;
use crate::model::platform::Home;

#[derive(Default)]
pub struct Owner<'a> {
    pub operator: Option<String>,
    pub basis: Option<&'static str>,
    pub kind: Option<OwnerKind>,
    pub image: Option<&'a PayloadImage>,
}

/// What CI itself installs in the cluster under test, or leaves there.
const CI_NAMESPACES: [&str; 4] = ["openshift-e2e-loki", "openshift-must-gather-*", "openshift-debug-*", "ci-op-*"];

pub fn find<'a>(case: &Case, release: Option<&'a ImageList>) -> Owner<'a> {
    let namespace =
        case.namespace.map(|name| folded(name, case.cluster).unwrap_or(name.to_owned())).unwrap_or_default();
    let (operator, basis, kind) = match operator(case) {
        Some((operator, basis, kind)) => (Some(operator), Some(basis), Some(kind)),
        None if CI_NAMESPACES.contains(&namespace.as_str()) => {
            (None, Some("a namespace of CI's own"), Some(OwnerKind::CiAddon))
        }
        None if namespace.starts_with("e2e-") => (None, Some("a test's namespace"), Some(OwnerKind::Test)),
        None => (None, None, None),
    };
    Owner { operator, basis, kind, image: release.and_then(|release| image(case, release)) }
}

fn operator(case: &Case) -> Option<(String, &'static str, OwnerKind)> {
    let platform = |name: &str, basis| (name.to_owned(), basis, OwnerKind::Platform);
    let reporter = || {
        Some(platform(case.sightings().find_map(|seen| seen.reporter.as_deref())?, "its ClusterOperator reported it"))
    };
    let Some(namespace) = case.namespace else { return reporter() };
    let mut labels = case
        .state()
        .map(|state| &state.labels)
        .into_iter()
        .chain(case.family.pods.iter().map(|(_, _, pod)| &pod.labels));
    if let Some(found) = labels.find_map(|labels| by_olm_labels(case, labels, namespace)) {
        return Some(found);
    }
    let claimants: Vec<&String> =
        case.cluster.claims.iter().filter(|(_, claimed)| claimed.contains(namespace)).map(|(name, _)| name).collect();
    if let [only] = claimants[..] {
        return Some(platform(only, "the only ClusterOperator that claims the namespace"));
    }
    match Home::of(namespace, case.workload.as_ref().map_or("", |top| &top.name)).and_then(|home| home.operator) {
        Some(name) => Some(platform(name, "the table of platform namespaces")),
        None => reporter(),
    }
}

fn by_olm_labels(
    case: &Case,
    labels: &BTreeMap<String, String>,
    namespace: &str,
) -> Option<(String, &'static str, OwnerKind)> {
    let version = labels.get("olm.owner");
    if version.is_some_and(|name| name == "packageserver") {
        return Some(("operator-lifecycle-manager".to_owned(), "OLM's own labels", OwnerKind::Platform));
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
        .or_else(|| version.map(|name| case.cluster.packages.get(name).cloned().unwrap_or_else(|| unversioned(name))))
        .or_else(|| labels.get("olm.operatorframework.io/owner-name").cloned())?;
    Some((package, "OLM's labels on the workload", OwnerKind::Olm))
}

/// The payload image of a refused container, or else of the workload's first. Many pods share the same proxy.
fn image<'a>(case: &Case, release: &'a ImageList) -> Option<&'a PayloadImage> {
    let violations = &case.best_sighting().refusal.violations;
    let in_payload = case.spec()?.containers.iter().filter_map(|container| {
        let (_, digest) = container.image.as_ref()?.split_once('@')?;
        let image = release.images.iter().find(|image| image.digest.as_deref() == Some(digest))?;
        let refused = violations.iter().any(|violation| violation.container.as_ref() == Some(&container.name));
        Some(((image.name.ends_with("-proxy"), !refused, container.init), image))
    });
    in_payload.min_by_key(|(rank, _)| *rank).map(|(_, image)| image)
}
