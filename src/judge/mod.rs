//! [`Evidence`] to rows: denials are folded into breakages, and each gets its outcome, owner, cause and fix.
//!
//! A run is judged from its own artifacts alone, so the same artifacts always give the same rows.

mod admission_objects;
#[cfg(test)]
mod advice_tests;
mod attempts;
mod breakage;
mod cause;
mod context;
#[cfg(test)]
mod fixture;
mod group;
mod inventory;
mod outcome;
mod output;
mod owner;
mod run;
mod setup;
#[cfg(test)]
mod tests;
mod workload;

use std::cell::LazyCell;
use std::sync::Arc;

pub use breakage::ExplainedDenial;
use group::DenialGroup;
use output::Output;
pub use run::Origin;
use workload::WorkloadIndex;

use crate::model::evidence::Evidence;
use crate::model::payload;
use crate::model::rows::{Artifact, Image, Run, RunRows};

/// A run may have very many rows. `hand_over` is then given them so far, and may take some; the rest are returned.
pub fn judge(origin: Origin, evidence: &Evidence, hand_over: &mut dyn FnMut(&mut RunRows)) -> RunRows {
    let run = run::describe(origin, evidence);
    let run_id = &run.run_id;
    let artifacts = evidence.artifacts.iter().map(|read| Artifact {
        run_id: run_id.clone(),
        path: read.path.clone(),
        status: read.status,
        bytes: read.bytes.map(attempts::stored),
        problem: read.problem.clone(),
    });
    let (artifacts, images) = (artifacts.collect(), images(&run, evidence));
    let image_list = run::image_list(&run, evidence);
    let mut output = Output::new(RunRows { artifacts, images, ..RunRows::new(run) }, hand_over);
    for (name, cluster) in &evidence.clusters {
        let index = WorkloadIndex::of(cluster);
        let groups = group::all(cluster, &index);
        // One test makes many namespaces, which fold into one breakage.
        let folded = |(group, _): &(&DenialGroup, _)| {
            let (kind, workload) = breakage::kind_and_name(group);
            (group.folded_namespace(), workload, kind, group.mechanism, group.mode)
        };
        let mut decided = Vec::with_capacity(groups.len());
        decided.extend(outcome::decide_all(&groups));
        decided.sort_by_cached_key(folded);
        let objects = Arc::new(admission_objects::of(cluster));
        for parts in decided.chunk_by(|a, b| folded(a) == folded(b)) {
            breakage::add(&mut output, name, parts, &objects, image_list);
        }
        context::add(&mut output, name, cluster, &groups);
        inventory::add(&mut output, name, cluster, &objects);
    }
    output.rows
}

/// Each denial in the order in which it was read, with the advice for its own message.
pub fn explain_each(evidence: &Evidence) -> Vec<ExplainedDenial> {
    let run = run::describe(Origin::default(), evidence);
    let of_cluster = |cluster| {
        let index = WorkloadIndex::of(cluster);
        let groups = group::all(cluster, &index);
        let objects = LazyCell::new(|| Arc::new(admission_objects::of(cluster)));
        let explain = |(group, decision)| breakage::explain_each(group, &decision, &run, &objects);
        let mut explained: Vec<_> = outcome::decide_all(&groups).flat_map(explain).collect();
        explained.sort_by_key(|(position, _)| *position);
        explained.into_iter().map(|(_, denial)| denial)
    };
    evidence.clusters.values().flat_map(of_cluster).collect()
}

fn images(run: &Run, evidence: &Evidence) -> Vec<Image> {
    let tag = run.payload.as_deref();
    let of_payload = |version: &str| payload::from_version(version) == tag;
    let list = run::image_list(run, evidence).filter(|list| list.version.as_deref().is_none_or(of_payload));
    let Some((tag, list)) = tag.zip(list) else { return Vec::new() };
    let rows = list.images.iter().map(|image| Image {
        payload: tag.to_owned(),
        image: image.name.clone(),
        repo: image.repo.clone(),
        commit_id: image.commit_id.clone(),
        digest: image.digest.clone(),
    });
    rows.collect()
}
