//! [`Evidence`] to rows: denials are folded into breakages, and each gets its outcome, owner, cause and fix.
//!
//! A run is judged from its own artifacts alone, so the same artifacts always give the same rows.

mod advice;
mod case;
mod cause;
#[cfg(test)]
mod fixture;
mod kept;
mod outcome;
mod owner;
mod run;
mod setup;
mod workload;

use std::collections::BTreeMap;

use case::Case;
pub use run::Origin;
use workload::Families;

use crate::model::evidence::{Cluster, Count, Evidence, Sighting, When};
use crate::model::names::stable_name;
use crate::model::rows::{Artifact, Breakage, Denial, Explanation, Image, Run, RunRows, Violation};
use crate::model::{Outcome, payload, sorted_rules};

/// Stands in a signature for a namespace or a workload that no artifact names.
const UNKNOWN: &str = "unknown";
const MAX_QUOTED_MESSAGE_LEN: usize = 2000;

pub fn judge(origin: Origin, evidence: &Evidence) -> RunRows {
    let run = run::describe(origin, evidence);
    let run_id = &run.run_id;
    let artifacts = evidence.artifacts.iter().map(|read| Artifact {
        run_id: run_id.clone(),
        path: read.path.clone(),
        status: read.status,
        bytes: read.bytes.map(saturating),
        problem: read.problem.clone(),
    });
    let (artifacts, images) = (artifacts.collect(), images(&run, evidence));
    let mut rows = RunRows { artifacts, images, ..RunRows::new(run) };
    for (name, cluster) in &evidence.clusters {
        let families = Families::of(cluster);
        let cases = case::group(cluster, &families);
        // One test makes many namespaces, which fold into one breakage.
        let mut folded: BTreeMap<_, Vec<&Case>> = BTreeMap::new();
        for case in &cases {
            let workload = case.workload.as_ref().map(|top| (stable_name(&top.name), &top.kind));
            folded.entry((case.folded_namespace(), workload, case.mechanism, case.mode)).or_default().push(case);
        }
        for parts in folded.values() {
            add_breakage(&mut rows, name, parts, &cases, evidence);
        }
        kept::add(&mut rows, name, cluster, &cases);
    }
    rows
}

/// Each denial on its own, with the advice that its message and carrier support.
pub fn explain_each(evidence: &Evidence) -> Vec<(Denial, Vec<Violation>, Breakage, Explanation)> {
    let sightings = evidence.clusters.values().flat_map(|cluster| &cluster.sightings);
    let explain = |sighting: &Sighting| {
        let cluster = Cluster { sightings: vec![sighting.clone()], ..Cluster::default() };
        let alone = Evidence { clusters: [(String::new(), cluster)].into(), ..Evidence::default() };
        let mut rows = judge(Origin::default(), &alone);
        Some((rows.denials.pop()?, rows.violations, rows.breakages.pop()?, rows.explanations.pop()?))
    };
    sightings.filter_map(explain).collect()
}

fn saturating(count: u64) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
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

fn add_breakage(rows: &mut RunRows, cluster_name: &str, parts: &[&Case], all: &[Case], evidence: &Evidence) {
    // The part with the worst outcome speaks for the breakage.
    let judged = parts.iter().map(|case| (*case, outcome::decide(case, all)));
    let Some((case, decision)) = judged.rev().max_by_key(|(_, decision)| decision.outcome) else { return };
    let owner = owner::find(case, run::image_list(&rows.run, evidence));
    let facts = cause::Facts::new(case, &decision, &rows.run);
    let diagnosis = cause::diagnose(&facts);
    let (run_id, breakage_id) = (rows.run.run_id.clone(), format!("b{}", rows.breakages.len() + 1));
    let sightings = || parts.iter().flat_map(|case| case.sightings());
    let namespace = case.folded_namespace();
    let workload = case.workload.as_ref().map(|top| stable_name(&top.name).into_owned());
    let best = case.best_sighting();
    let message = &best.refusal.message;
    rows.explanations.push(Explanation {
        run_id: run_id.clone(),
        breakage_id: breakage_id.clone(),
        summary: advice::summary(&facts, diagnosis.cause),
        evidence: diagnosis.evidence,
        missing_evidence: diagnosis.missing,
        fix: diagnosis.fix,
        least_level: facts.least.level,
        least_level_exact: facts.least.level_exact,
        least_scc: facts.least.scc.map(str::to_owned),
        least_scc_exact: facts.least.scc_exact,
        artifact: best.artifact.to_string(),
        line: best.line.map(saturating),
        message: message[..message.floor_char_boundary(MAX_QUOTED_MESSAGE_LEN)].to_owned(),
    });
    let breakage = Breakage {
        run_id,
        breakage_id,
        cluster_name: cluster_name.to_owned(),
        signature: format!(
            "{}/{}/{}",
            namespace.as_deref().unwrap_or(UNKNOWN),
            workload.as_deref().unwrap_or(UNKNOWN),
            case.mechanism
        ),
        namespace,
        workload_kind: case.workload.as_ref().and_then(|top| top.kind.clone()),
        workload,
        mechanism: case.mechanism,
        mode: case.mode,
        rules: sorted_rules(sightings().flat_map(|seen| &seen.refusal.violations).map(|violation| violation.rule)),
        outcome: decision.outcome,
        outcome_basis: decision.basis.clone(),
        operator: owner.operator,
        operator_basis: owner.basis.map(str::to_owned),
        cause: diagnosis.cause,
        attempts: parts.iter().filter_map(|case| case.attempts()).reduce(u64::saturating_add).map(saturating),
        first_seen: sightings().filter_map(|seen| seen.first_seen?.time()).min(),
        last_seen: sightings().filter_map(|seen| seen.last_seen?.time()).max(),
        healed_at: decision.healed_at.filter(|_| decision.outcome == Outcome::Healed).and_then(When::time),
        owner_kind: owner.kind,
        component: owner.image.map(|image| image.name.clone()),
        repo: owner.image.and_then(|image| image.repo.clone()),
        service_account: facts.service_account().map(str::to_owned),
    };
    for sighting in sightings() {
        add_denial(rows, &breakage, sighting);
    }
    rows.breakages.push(breakage);
}

fn add_denial(rows: &mut RunRows, breakage: &Breakage, sighting: &Sighting) {
    let (refusal, denial_id) = (&sighting.refusal, format!("d{}", rows.denials.len() + 1));
    rows.violations.extend(refusal.violations.iter().map(|violation| Violation {
        run_id: breakage.run_id.clone(),
        denial_id: denial_id.clone(),
        rule: violation.rule,
        container: violation.container.clone(),
        provider: violation.provider.clone(),
        field: violation.field.clone(),
        value: violation.value.clone(),
        detail: violation.detail.clone(),
        provider_inferred: violation.provider_inferred,
    }));
    rows.denials.push(Denial {
        run_id: breakage.run_id.clone(),
        denial_id,
        breakage_id: breakage.breakage_id.clone(),
        cluster_name: breakage.cluster_name.clone(),
        artifact: sighting.artifact.to_string(),
        namespace: sighting.namespace.clone(),
        workload_kind: breakage.workload_kind.clone(),
        workload: breakage.workload.clone(),
        pod: workload::pod_of(sighting).map(str::to_owned),
        mechanism: refusal.mechanism,
        mode: refusal.mode,
        level: refusal.level,
        level_version: refusal.level_version.clone(),
        denied_by: refusal.denied_by.clone(),
        rules: refusal.rules(),
        attempts: match sighting.count {
            Count::Presence => None,
            Count::Total { count, .. } | Count::Attempts(count) => Some(saturating(count)),
        },
        first_seen: sighting.first_seen.and_then(When::time),
        last_seen: sighting.last_seen.and_then(When::time),
        truncated: refusal.truncated,
        message: refusal.message.clone(),
    });
}
