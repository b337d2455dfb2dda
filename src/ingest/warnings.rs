//! What an ingest says about the artifacts of one run.

use crate::model::evidence::{ArtifactRead, Evidence};

/// How many files one warning, or one kind of warning, names.
const MAX_NAMED: usize = 5;

pub fn about(evidence: &Evidence) -> Vec<String> {
    let damaged: Vec<_> = evidence.artifacts.iter().filter(|artifact| artifact.deserves_warning).collect();
    let mut warnings: Vec<_> = damaged.iter().take(MAX_NAMED).map(|artifact| damage(artifact)).collect();
    if damaged.len() > MAX_NAMED {
        let more = damaged.len() - MAX_NAMED;
        warnings.push(format!("{more} more artifacts are damaged; the table `artifacts` lists them"));
    }
    // A CI run has many files that nobody meant denylens to read.
    if !evidence.unrecognised.is_empty() && evidence.prow.is_none() {
        let (named, others) = evidence.unrecognised.split_at(evidence.unrecognised.len().min(MAX_NAMED));
        let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        let names = named.join(", ");
        warnings.push(format!("no denial and no kind of artifact that denylens knows was found in {names}{more}"));
    }
    if evidence.clusters.values().any(|cluster| cluster.cluster_ids.len() > 1) {
        warnings.push("it holds dumps of several clusters, which were read as one; ingest each on its own".to_owned());
    }
    warnings
}

fn damage(artifact: &ArtifactRead) -> String {
    let status = artifact.status.to_string().replace('_', " ");
    format!("{} is {status}: {}", artifact.path, artifact.problem.as_deref().unwrap_or_default())
}
