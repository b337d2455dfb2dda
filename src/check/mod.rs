//! Objects to one verdict for each top-level workload, and to the objects that would get each admitted.
//!
//! `target` puts a cluster together from the input, `guess` fills in what nobody named, and `verdict` and `fix` put
//! each workload to `admission` and `advice`. A workload with a mistake in it is never `admitted`.

mod change;
mod cluster_objects;
mod fix;
mod guess;
mod options;
mod row;
mod target;
mod verdict;
pub mod version;

use std::collections::BTreeSet;

pub use change::change;
pub use fix::{Fixes, Way};
pub use options::Options;
pub use row::Checked;
use target::Target;

use crate::manifest::{self, Manifests, Problem, Workload};

#[derive(Default)]
pub struct Results {
    pub rows: Vec<Checked>,
    /// Empty, unless a way of fixing was asked for.
    pub fixes: Fixes,
    /// The mistakes in the input, by file and line.
    pub problems: Vec<Problem>,
    /// What may make a verdict mean less than it seems to, each a sentence.
    pub warnings: BTreeSet<String>,
    /// The names of the platforms that the workloads were judged on.
    pub platforms: BTreeSet<String>,
}

pub fn check(manifests: &Manifests, options: &Options, way: Option<Way>) -> Results {
    let mut results =
        Results { problems: manifests.problems.clone(), warnings: manifests.warnings.clone(), ..Results::default() };
    for objects in manifests.clusters() {
        let workloads = manifest::workloads(objects);
        let target = Target::new(objects, &workloads, options, &mut results.problems);
        results.rows.extend(workloads.iter().map(|workload| verdict::row(&target, workload, &mut results.problems)));
        if let Some(way) = way {
            results.fixes.add(way, &target, &workloads);
        }
        results.warnings.extend(warnings(&target, &workloads, way));
        results.platforms.extend((!workloads.is_empty()).then(|| target.cluster().platform().to_string()));
    }
    results.problems.sort_by_cached_key(|problem| (problem.location.file.clone(), problem.location.line));
    results
}

fn warnings(target: &Target, workloads: &[Workload], way: Option<Way>) -> Vec<String> {
    let cluster = target.cluster();
    let unknown_sccs = cluster.settings.default_grants.iter().flatten().filter(|name| cluster.scc(name).is_none());
    let mut warnings: Vec<_> = unknown_sccs
        .map(|name| format!("--scc names {name}, which is neither in the input nor an SCC of {}", cluster.platform()))
        .collect();
    let is_left_in_default = |workload: &Workload| {
        workload.namespace == Some("default") && workload.object.location.chart_template.is_some()
    };
    if cluster.platform().has_sccs() && workloads.iter().any(is_left_in_default) {
        let warning = "the chart was rendered for the namespace default, which admits any pod; give `helm template` -n";
        warnings.push(warning.to_owned());
    }
    if way == Some(Way::Grant) && workloads.iter().any(|workload| target.known_namespace(workload).is_none()) {
        warnings
            .push(format!("a grant needs a namespace, so {} stands in; name yours with -n", guess::UNNAMED_PROJECT));
    }
    warnings
}
