//! The rows of one breakage: itself, its explanation, its denials and their violations.

use std::collections::HashMap;
use std::sync::Arc;

use super::attempts::{self, stored};
use super::cause::{self, Facts};
use super::group::DenialGroup;
use super::outcome::Decision;
use super::output::Output;
use super::owner;
use super::workload::pod_of;
use crate::admission::Objects;
use crate::advice;
use crate::model::evidence::{Count, ImageList, Sighting, When};
use crate::model::names::stable_name;
use crate::model::rows::{Breakage, Denial, Explanation, Run, Violation};
use crate::model::{Cause, sorted_rules};

/// Stands in a signature for a namespace or a workload that no artifact names.
const UNKNOWN: &str = "unknown";
const MAX_QUOTED_MESSAGE_LEN: usize = 2000;

/// One denial, with the cause and the advice for its own message.
pub struct ExplainedDenial {
    pub denial: Denial,
    pub violations: Vec<Violation>,
    pub cause: Cause,
    pub explanation: Explanation,
}

/// `parts` are the groups that fold into one breakage. The first with the worst outcome speaks for it.
pub fn add(
    output: &mut Output,
    cluster_name: &str,
    parts: &[(&DenialGroup, Decision)],
    objects: &Arc<Objects>,
    images: Option<&ImageList>,
) {
    let Some((group, decision)) = parts.iter().rev().max_by_key(|(_, decision)| decision.outcome) else { return };
    output.breakages += 1;
    let facts = Facts::new(group, decision, &output.rows.run, objects);
    let (cause, explanation) = explain(&facts, group.best_sighting(), format!("b{}", output.breakages));
    let owner = owner::find(group, images);
    let (namespace, (workload_kind, workload)) = (group.folded_namespace(), kind_and_name(group));
    let sightings = || parts.iter().flat_map(|(group, _)| group.sightings());
    let first_times = parts.iter().flat_map(|(group, _)| group.sightings().filter_map(|seen| group.first_seen(seen)));
    let attempts = parts.iter().filter_map(|(group, _)| attempts::count(group.sightings()));
    let breakage = Breakage {
        run_id: explanation.run_id.clone(),
        breakage_id: explanation.breakage_id.clone(),
        cluster_name: cluster_name.to_owned(),
        signature: format!(
            "{}/{}/{}",
            namespace.as_deref().unwrap_or(UNKNOWN),
            workload.as_deref().unwrap_or(UNKNOWN),
            group.mechanism
        ),
        namespace,
        workload_kind,
        workload,
        mechanism: group.mechanism,
        mode: group.mode,
        rules: sorted_rules(sightings().flat_map(|seen| seen.refusal.decisive_violations()).map(|found| found.rule)),
        outcome: decision.outcome,
        outcome_basis: decision.basis.clone(),
        operator: owner.operator,
        operator_basis: owner.basis.map(str::to_owned),
        cause: Some(cause),
        attempts: attempts.reduce(u64::saturating_add).map(stored),
        first_seen: first_times.filter_map(When::time).min(),
        last_seen: sightings().filter_map(|seen| seen.last_seen?.time()).max(),
        healed_at: decision.healed_at().and_then(When::time),
        owner_kind: owner.kind,
        component: owner.image.map(|image| image.name.clone()),
        repo: owner.image.and_then(|image| image.repo.clone()),
        service_account: facts.situation.service_account.map(str::to_owned),
    };
    for sighting in sightings() {
        output.denials += 1;
        let (denial, violations) = denial(sighting, group, &explanation, cluster_name, output.denials);
        output.rows.denials.push(denial);
        output.rows.violations.extend(violations);
        output.hand_over_if_many();
    }
    output.rows.breakages.push(breakage);
    output.rows.explanations.push(explanation);
}

/// Each denial of the group, with its place among the cluster's sightings.
pub fn explain_each(
    group: &DenialGroup,
    decision: &Decision,
    run: &Run,
    objects: &Arc<Objects>,
) -> Vec<(usize, ExplainedDenial)> {
    let mut facts = Facts::new(group, decision, run, objects);
    // A controller's retries differ only in the pod's name.
    let mut by_body = HashMap::new();
    let mut explained = Vec::new();
    for placed in &group.denials {
        let refusal = &placed.sighting.refusal;
        let (cause, explanation) = by_body.entry((refusal.body(), refusal.request)).or_insert_with(|| {
            facts.situation.refusal = refusal;
            explain(&facts, placed.sighting, String::new())
        });
        let (mut denial, violations) = denial(placed.sighting, group, explanation, "", placed.position);
        denial.namespace = group.namespace.map(str::to_owned);
        explained.push((
            placed.position,
            ExplainedDenial { denial, violations, cause: *cause, explanation: explanation.clone() },
        ));
    }
    explained
}

/// The workload as the tables name it.
pub fn kind_and_name(group: &DenialGroup) -> (Option<String>, Option<String>) {
    let top = group.workload.as_ref();
    (top.and_then(|top| top.kind.clone()), top.map(|top| stable_name(&top.name).into_owned()))
}

fn explain(facts: &Facts, sighting: &Sighting, breakage_id: String) -> (Cause, Explanation) {
    let diagnosis = cause::diagnose(facts);
    let advice = advice::advise(&facts.situation, diagnosis.conclusion);
    let message = &sighting.refusal.message;
    let explanation = Explanation {
        run_id: facts.run.run_id.clone(),
        breakage_id,
        summary: advice.summary,
        evidence: diagnosis.evidence,
        missing_evidence: diagnosis.missing,
        fix: advice.fix,
        least_level: advice.needs.level,
        least_level_exact: advice.needs.level_is_exact,
        least_scc: advice.needs.scc,
        least_scc_exact: advice.needs.scc_is_exact,
        artifact: sighting.artifact.to_string(),
        line: sighting.line.map(stored),
        message: message[..message.floor_char_boundary(MAX_QUOTED_MESSAGE_LEN)].to_owned(),
    };
    (diagnosis.conclusion.cause(), explanation)
}

fn denial(
    sighting: &Sighting,
    group: &DenialGroup,
    explanation: &Explanation,
    cluster_name: &str,
    number: usize,
) -> (Denial, Vec<Violation>) {
    let (refusal, denial_id) = (&sighting.refusal, format!("d{number}"));
    let violations = refusal.violations.iter().map(|violation| Violation {
        run_id: explanation.run_id.clone(),
        denial_id: denial_id.clone(),
        rule: violation.rule,
        container: violation.container.clone(),
        provider: violation.provider.clone(),
        field: violation.field.clone(),
        value: violation.value.clone(),
        detail: violation.detail.clone(),
        provider_inferred: violation.provider_inferred,
    });
    let violations = violations.collect();
    let (workload_kind, workload) = kind_and_name(group);
    let denial = Denial {
        run_id: explanation.run_id.clone(),
        denial_id,
        breakage_id: explanation.breakage_id.clone(),
        cluster_name: cluster_name.to_owned(),
        artifact: sighting.artifact.to_string(),
        namespace: sighting.namespace.clone(),
        workload_kind,
        workload,
        pod: pod_of(sighting).map(str::to_owned),
        mechanism: refusal.mechanism,
        mode: refusal.mode,
        level: refusal.level,
        level_version: refusal.level_version.clone(),
        denied_by: refusal.denied_by.clone(),
        rules: refusal.rules(),
        attempts: match sighting.count {
            Count::Presence => None,
            Count::Total { count, .. } | Count::Attempts(count) => Some(stored(count)),
        },
        first_seen: sighting.first_seen.and_then(When::time),
        last_seen: sighting.last_seen.and_then(When::time),
        truncated: refusal.truncated,
        message: refusal.message.clone(),
    };
    (denial, violations)
}
