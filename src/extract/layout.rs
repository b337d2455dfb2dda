//! What an artifact's place in a run says: which cluster it is about, and which `--with` kind it is.
//! What it holds is decided by its content alone.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::ArtifactKind;
use crate::model::evidence::Cluster;

const GATHER_STEP: &str = "gather-extra";
const STATE_LISTS: [&str; 7] = ["pods", "replicasets", "deployments", "daemonsets", "statefulsets", "jobs", "cronjobs"];

/// The shape of one run.
#[derive(Debug, Clone, Default)]
pub struct Layout {
    prow_run: bool,
    /// Each test and step that gathered from a cluster. The first is the main one.
    gathers: Vec<(String, String)>,
}

impl Layout {
    pub fn of_dump() -> Self {
        Self::default()
    }

    pub fn of_prow_run<'a>(paths: impl IntoIterator<Item = &'a str>) -> Self {
        let gathers: BTreeSet<_> =
            paths.into_iter().filter_map(test_and_step).filter(|(_, step)| is_gather_step(step)).collect();
        Self { prow_run: true, gathers: gathers.into_iter().map(|(test, step)| (test.into(), step.into())).collect() }
    }

    pub fn is_prow_run(&self) -> bool {
        self.prow_run
    }

    /// The key of the cluster that an artifact is about. The main cluster's is empty.
    pub fn cluster_of(&self, path: &str) -> String {
        let mut folders = path.split(['/', '!']).rev().skip(1);
        if let Some(hosted) =
            folders.find_map(|folder| folder.strip_prefix("hostedcluster-").filter(|name| !name.contains(".tar")))
        {
            return hosted.to_owned();
        }
        let Some((test, step)) = test_and_step(path) else { return String::new() };
        let mut of_test = self.gathers.iter().enumerate().filter(|(_, gather)| gather.0 == test);
        match of_test.clone().find(|(_, gather)| gather.1 == step).or(of_test.next()) {
            None | Some((0, _)) => String::new(),
            Some((_, (test, step))) if *test == self.gathers[0].0 => step.clone(),
            Some((_, (test, step))) if step == GATHER_STEP => test.clone(),
            Some((_, (test, step))) => format!("{test}/{step}"),
        }
    }

    /// Turns keys into `cluster_name`s.
    pub fn name_clusters(&self, mut clusters: BTreeMap<String, Cluster>) -> BTreeMap<String, Cluster> {
        clusters.retain(|key, cluster| !key.is_empty() || *cluster != Cluster::default() || !self.gathers.is_empty());
        if clusters.len() <= 1 {
            return [("main".to_owned(), clusters.into_values().next().unwrap_or_default())].into();
        }
        let first = if self.gathers.len() > 1 { &self.gathers[0].0 } else { "management" };
        let mut named = BTreeMap::new();
        for (key, cluster) in clusters {
            let name = if key.is_empty() { first.to_owned() } else { key };
            let name = if named.contains_key(&name) { format!("hostedcluster-{name}") } else { name };
            named.insert(name, cluster);
        }
        named
    }

    /// Where the events of a run that has none would have been.
    pub fn expected_events(&self) -> String {
        let (test, step) = self.gathers.first().map_or(("*", GATHER_STEP), |(test, step)| (test, step));
        format!("artifacts/{test}/{step}/artifacts/events.json")
    }
}

/// The parts of `artifacts/TEST/STEP/…`.
fn test_and_step(path: &str) -> Option<(&str, &str)> {
    let mut parts = path.strip_prefix("artifacts/")?.splitn(3, '/');
    parts.next().zip(parts.next()).filter(|_| parts.next().is_some())
}

pub fn is_gather_step(step: &str) -> bool {
    step.contains(GATHER_STEP)
}

pub fn file_name(path: &str) -> &str {
    let name = path.rsplit(['/', '!']).next().unwrap_or(path);
    name.strip_suffix(".gz").unwrap_or(name)
}

/// These describe the cluster that ran the job's own pods, not the one under test.
pub fn is_of_build_cluster(path: &str) -> bool {
    file_name(path) == "podinfo.json" || path.split(['/', '!']).any(|part| part == "build-resources")
}

/// Only a name can say what a file would have held once it is empty or removed.
pub fn is_named_for_events(path: &str) -> bool {
    matches!(file_name(path), "events" | "events.json" | "events.yaml" | "events.yml")
}

/// The large lists of workloads and pods, which are best read once the denials are known.
pub fn is_named_for_state(path: &str) -> bool {
    file_name(path).rsplit_once('.').is_some_and(|(stem, _)| STATE_LISTS.contains(&stem))
}

/// A log quotes a few events, and gather-extra's `inspect/` has those of the operators' namespaces only.
pub fn is_meant_for_all_events(path: &str) -> bool {
    is_named_for_events(path) && !path.split('/').any(|folder| folder == "inspect")
}

/// Files with the same packaging are parts of one whole, as the `events.yaml` files of a must-gather are.
pub fn packaging(path: &str) -> String {
    let archive = path.rfind('!').map_or("", |at| &path[..=at]);
    format!("{archive}{}", file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension))
}

/// The `--with` kind of an artifact of a CI run.
pub fn heavy_kind(path: &str) -> Option<ArtifactKind> {
    let name = file_name(path);
    let archive = name.ends_with(".tar") || name.ends_with(".tar.xz") || name.ends_with(".zip");
    let dumps = ["must-gather", "hypershift-dump", "hostedcluster"];
    Some(if path.contains('!') {
        return path.contains("audit_logs/kube-apiserver/").then_some(ArtifactKind::Audit);
    } else if archive && name.starts_with("audit-logs") || path.contains("audit_logs/kube-apiserver/") {
        ArtifactKind::Audit
    } else if archive && (dumps.iter().any(|dump| name.starts_with(dump)) || path.contains("/dump"))
        || is_of_unpacked_dump(path)
    {
        ArtifactKind::MustGather
    } else if name.starts_with("e2e-events") && name.ends_with(".json")
        || archive && name.starts_with("resource-events")
    {
        ArtifactKind::Intervals
    } else if name.ends_with(".xml") && (name.starts_with("junit") || name.starts_with("e2e-monitor-tests")) {
        ArtifactKind::Junit
    } else if name == "build-log.txt" || path.contains("/pods/") && name.ends_with(".log") && is_of_controller(name) {
        ArtifactKind::Logs
    } else {
        return None;
    })
}

/// The files of a must-gather's tree that denylens reads. It has thousands of others.
fn is_of_unpacked_dump(path: &str) -> bool {
    let Some(stem) = file_name(path).strip_suffix(".yaml") else { return false };
    let of_namespace = stem == "events"
        || STATE_LISTS.contains(&stem)
        || path.contains(&format!("/namespaces/{stem}/"))
        || path.contains("/catalogsources");
    path.contains("/namespaces/") && of_namespace
        || path.contains("/cluster-scoped-resources/config.openshift.io/cluster")
}

/// The pods whose logs repeat denials. A run has hundreds of others.
fn is_of_controller(log: &str) -> bool {
    ["openshift-kube-controller-manager_", "openshift-controller-manager_", "openshift-operator-lifecycle-manager_"]
        .iter()
        .any(|namespace| log.starts_with(namespace))
}
