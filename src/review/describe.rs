//! Turns what `detect` found into findings, with what the store has about their runs and payloads.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Context, Result};

use super::around_onset::{AroundOnsets, Comparison};
use super::details::Details;
use super::differences::Difference;
use super::draft::Draft;
use super::explain::{self, Explained};
use super::finding::{Finding, finding_id};
use super::payload_changes::PayloadChanges;
use super::stream::Judged;
use super::waivers::Waivers;
use crate::detect::suspects::{self, Suspect, Victim};
use crate::detect::{Change, Measure, Onset, Status, Verdict};
use crate::model::grouping::by_name;
use crate::model::{Cause, Mechanism, payload, rows};
use crate::query::{View, one_of};

/// So many owners' blocking findings with one onset are one incident.
const INCIDENT_OWNERS: usize = 3;

/// The findings of the judged payloads, gravest first. `view` and `details` hold their runs.
pub async fn describe(
    view: &View,
    judged: &[Judged<'_>],
    details: &Details,
    waivers: &Waivers,
) -> Result<Vec<Finding>> {
    let drafts = judged
        .iter()
        .flat_map(|judged| judged.judgement.findings.iter().map(move |detected| Draft::new(judged, detected, details)));
    let drafts = drafts.collect::<Option<Vec<_>>>().context("a finding's runs were not found; please report it")?;
    if drafts.is_empty() {
        return Ok(Vec::new());
    }
    let background = Background::load(view, &drafts).await?;
    let with_example = |draft| Ok((draft, background.example(draft)?));
    let described: Vec<(&Draft, &Explained)> = drafts.iter().map(with_example).collect::<Result<_>>()?;
    let mut findings: Vec<_> = described
        .iter()
        .map(|(draft, example)| finding(draft, example, is_in_incident(draft, &described), &background, waivers))
        .collect();
    findings.sort_by_cached_key(|finding| {
        let onset = std::cmp::Reverse(finding.first_bad_payload.as_deref().map(payload::order));
        (finding.known, !finding.fails_gate, finding.verdict, onset, finding.stream.clone(), finding.signature.clone())
    });
    Ok(findings)
}

/// What the store has about the drafts' runs and payloads.
struct Background {
    /// By signature.
    examples: HashMap<String, Vec<Explained>>,
    around_onsets: AroundOnsets,
    payloads_with_images: HashSet<String>,
    payload_changes: PayloadChanges,
}

impl Background {
    async fn load(view: &View, drafts: &[Draft<'_>]) -> Result<Self> {
        let example_runs = BTreeSet::from_iter(drafts.iter().map(|draft| &draft.example.run_id));
        let signatures = BTreeSet::from_iter(drafts.iter().map(|draft| draft.signature));
        let of_examples = one_of("run_id", example_runs).and(one_of("signature", signatures));
        let payloads = drafts.iter().flat_map(Draft::payloads_around_onset).flatten().collect();
        let (examples, payloads_with_images) = futures::try_join!(
            view.rows_where(explain::SQL, of_examples),
            PayloadChanges::with_images(view, &payloads),
        )?;
        let pairs = drafts.iter().filter_map(|draft| draft.compared_payloads(&payloads_with_images)).collect();
        let (payload_changes, around_onsets) = futures::try_join!(
            PayloadChanges::load(view, &pairs),
            AroundOnsets::load(view.session(), drafts, &examples),
        )?;
        let examples = by_name(examples, |example| &example.signature);
        Ok(Self { examples, around_onsets, payloads_with_images, payload_changes })
    }

    fn example(&self, draft: &Draft) -> Result<&Explained> {
        let of_signature = self.examples.get(draft.signature).into_iter().flatten();
        of_signature
            .filter(|row| row.run_id == draft.example.run_id)
            .max_by_key(|row| (row.cause == draft.cause, row.outcome, &row.breakage_id))
            .with_context(|| format!("the breakage of {} was not found; please report it", draft.signature))
    }

    /// `None` if the images of a good and a bad payload are not both stored.
    fn suspects(
        &self,
        draft: &Draft,
        example: &Explained,
        in_incident: bool,
        changes: &[Difference],
    ) -> Option<Vec<Suspect>> {
        let pair = draft.compared_payloads(&self.payloads_with_images)?;
        let victim = Victim {
            namespace: example.namespace.as_deref().unwrap_or_default(),
            workload: example.workload.as_deref().unwrap_or_default(),
            service_account: example.service_account.as_deref(),
            component: example.component.as_deref(),
            rules: &example.rules,
            platforms: draft.hit_runs.iter().filter_map(|run| run.platform.as_deref()).collect(),
            in_incident,
            manifests_changed: changes.iter().any(Difference::is_of_owner),
            default_level_changed: changes.iter().any(Difference::is_of_cluster),
        };
        Some(suspects::rank(&victim, &self.payload_changes.images(&pair), &self.payload_changes.pull_requests(&pair)))
    }
}

/// The namespace's `enforce` labels, as Pod Security's messages write them.
fn policy(namespace: &rows::Namespace) -> String {
    let version = namespace.enforce_version.as_deref().unwrap_or("latest");
    namespace.enforce.as_ref().map_or("no label".to_owned(), |level| format!("{level}:{version}"))
}

/// One run cannot show that a template was there before its namespace's label. Two runs can.
fn sharper_cause(cause: Option<Cause>, example: &Explained, comparison: &Comparison) -> Option<Cause> {
    let differences = || comparison.differences.iter();
    let is_label_alone = comparison.template_run.is_some()
        && differences().any(Difference::tightens_namespace)
        && !differences().any(Difference::is_of_template);
    let is_vague = matches!(cause, None | Some(Cause::Other | Cause::ExceedsLevel | Cause::MissingSecurityContext));
    if is_label_alone && is_vague && example.mechanism == Mechanism::Psa {
        Some(Cause::TightenedBeforeWorkload)
    } else {
        cause
    }
}

fn is_in_incident(draft: &Draft, all: &[(&Draft, &Explained)]) -> bool {
    let onset = |draft: &Draft| {
        draft.detected.onset.clone().filter(|_| {
            draft.detected.measure == Measure::Blocked
                && draft.detected.verdict != Verdict::Watch
                && draft.detected.status != Status::Fixed
        })
    };
    let Some(own) = onset(draft) else { return false };
    // Only payloads on which a finding's jobs did not run make its onset uncertain enough to be another's.
    let covers = |onset: &Onset, step: usize| {
        onset.last_good.is_none_or(|good| good < step) && *onset.range.start() <= step && step <= onset.first_bad
    };
    let shares = |other: &Draft| {
        other.judged.stream.name == draft.judged.stream.name
            && onset(other).is_some_and(|other| covers(&other, own.first_bad) || covers(&own, other.first_bad))
    };
    let owners = all
        .iter()
        .filter(|(other, _)| shares(other))
        .map(|(_, example)| example.operator.as_ref().or(example.namespace.as_ref()));
    owners.collect::<BTreeSet<_>>().len() >= INCIDENT_OWNERS
}

fn finding(
    draft: &Draft,
    example: &Explained,
    in_incident: bool,
    background: &Background,
    waivers: &Waivers,
) -> Finding {
    let (Draft { judged, detected, signature, .. }, onset) = (draft, draft.detected.onset.as_ref());
    let payload_at = |step: Option<usize>| draft.payload_at(step?);
    let comparison = background.around_onsets.compare(draft, example);
    let suspects = background.suspects(draft, example, in_incident, &comparison.differences);
    let policies = comparison.namespaces.as_ref().map(|[before, after]| (policy(before), policy(after)));
    let [opened_at, judged_at] = [detected.opened, judged.step].map(|step| draft.history().steps[step].time);
    let opened = Some(detected.opened).filter(|_| detected.verdict != Verdict::Gone);
    let covering = waivers.covering(signature, opened_at, detected.returned);
    let (waiver, is_known) = (covering.or(waivers.waiver(signature)), covering.is_some_and(|waiver| !waiver.expired));
    let first_bad_payload = payload_at(onset.map(|onset| onset.first_bad));
    Finding {
        stream: judged.stream.name.clone(),
        payload: payload_at(Some(judged.step)),
        signature: (*signature).to_owned(),
        namespace: example.namespace.clone(),
        workload: example.workload.clone(),
        mechanism: example.mechanism.clone(),
        operator: example.operator.clone(),
        verdict: detected.verdict,
        sample_hits: detected.counts.sample_hits.into(),
        sample_runs: detected.counts.sample_runs.into(),
        baseline_hits: detected.counts.baseline_hits.into(),
        baseline_runs: detected.counts.baseline_runs.into(),
        // Rounded, so that the order of the sum does not show.
        p_value: detected.counts.p_value.and_then(|p| format!("{p:.8e}").parse().ok()),
        last_good_payload: payload_at(onset.and_then(|onset| onset.last_good)),
        incident: first_bad_payload.clone().filter(|_| in_incident),
        first_bad_payload,
        images_compared: suspects.is_some(),
        suspects: suspects.unwrap_or_default(),
        id: finding_id(judged.stream.name.as_deref(), signature),
        status: detected.status,
        measure: detected.measure,
        fails_gate: detected.fails_gate() && !is_known,
        onset_from: payload_at(onset.map(|onset| *onset.range.start())),
        onset_to: payload_at(onset.map(|onset| *onset.range.end())),
        last_good_run: draft.last_good.and_then(|run| run.url.clone()),
        first_bad_run: draft.first_bad.and_then(|run| run.url.clone()),
        policy_changed: policies.as_ref().map(|(before, after)| before != after),
        policy_change: policies
            .filter(|(before, after)| before != after)
            .map(|(before, after)| format!("{before} → {after}")),
        jobs: draft.job_names(&detected.jobs),
        in_blocking_job: draft.hit_runs.iter().any(|run| run.blocking),
        clean_runs: detected.recovery.map(|recovery| recovery.clean_runs.into()),
        clean_runs_needed: detected.recovery.map(|recovery| recovery.runs_needed.into()),
        cause: sharper_cause(draft.cause, example, &comparison),
        summary: example.summary.clone(),
        message: example.message.clone(),
        example_run: example.run_id.clone(),
        example_artifact: example.artifact_link(),
        known: is_known,
        bug: waiver.map(|waiver| waiver.bug.clone()),
        waiver_expired: waiver.is_some_and(|waiver| waiver.expired),
        waiver_can_go: false,
        change: detected.change,
        is_new: matches!(detected.change, Some(Change::New | Change::Back)),
        open_since: payload_at(opened),
        opened_at: opened.and(opened_at),
        age_payloads: opened.map(|opened| (judged.step - opened) as i64),
        age_days: opened.and(opened_at).zip(judged_at).map(|(opened_at, judged_at)| (judged_at - opened_at).num_days()),
        confirmed: detected.confirmed,
        awaited_jobs: draft.job_names(&detected.awaited_jobs),
        by_job: draft.affected_jobs(),
        causes: draft.causes.clone(),
        fix: example.fix.clone(),
        workload_kind: example.workload_kind.clone(),
        example_url: draft.example.url.clone(),
        last_good_run_id: draft.last_good.map(|run| run.run_id.clone()),
        first_bad_run_id: draft.first_bad.map(|run| run.run_id.clone()),
        changes: comparison.differences,
        template_run_id: comparison.template_run,
    }
}
