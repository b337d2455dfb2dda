//! Which of a run's clusters an artifact is about, by its place in the run.

use std::collections::{BTreeMap, BTreeSet};

use super::paths::{GATHER_STEP, folders, in_step, is_gather_step};
use crate::model::evidence::Cluster;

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
        let steps = paths.into_iter().filter_map(in_step).map(|(test, step, _)| (test, step));
        let gathers: BTreeSet<_> = steps.filter(|(_, step)| is_gather_step(step)).collect();
        Self { prow_run: true, gathers: gathers.into_iter().map(|(test, step)| (test.into(), step.into())).collect() }
    }

    pub fn is_prow_run(&self) -> bool {
        self.prow_run
    }

    pub fn has_gather_step(&self) -> bool {
        !self.gathers.is_empty()
    }

    /// The key of the cluster that an artifact is about. The main cluster's is empty.
    pub fn cluster_of(&self, path: &str) -> String {
        if let Some(hosted) = hosted_cluster(path) {
            return hosted.to_owned();
        }
        let Some((test, step, _)) = in_step(path) else { return String::new() };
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
        clusters.retain(|key, cluster| !key.is_empty() || *cluster != Cluster::default() || self.has_gather_step());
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

    /// For each cluster that a step gathered from, where its events belong. A run without such a step gets a pattern.
    pub fn expected_events(&self) -> Vec<String> {
        let path = |test: &str, step: &str| format!("artifacts/{test}/{step}/artifacts/events.json");
        match &self.gathers[..] {
            [] => vec![path("*", GATHER_STEP)],
            gathers => gathers.iter().map(|(test, step)| path(test, step)).collect(),
        }
    }
}

/// The name of the HyperShift guest that a file is about: the test that archived it, or the name of its folder.
fn hosted_cluster(path: &str) -> Option<&str> {
    let mut outwards = path.rsplit(['/', '!']).skip_while(|part| part.trim_end_matches(".gz") != "hostedcluster.tar");
    if outwards.next().is_some() {
        return outwards.next().or(Some("hostedcluster"));
    }
    folders(path).find_map(|folder| folder.strip_prefix("hostedcluster-").filter(|name| !name.contains(".tar")))
}
