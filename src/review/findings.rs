//! A detected regression with all that a release lead needs beside it: links, owner, reason and suspects.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::changes::{Changes, PayloadPair};
use super::explain::{self, Explained};
use super::waivers::Waivers;
use super::{Details, Judged, RunDetail};
use crate::detect::suspects::{self, Suspect, Victim};
use crate::detect::{Detected, Measure, Status, Verdict};
use crate::model::record::record;
use crate::model::{Cause, Mechanism, Outcome, payload};
use crate::query::{View, one_of};

/// So many owners' blocking findings with one onset are one incident.
const INCIDENT_OWNERS: usize = 3;
/// How far beyond the onset's range to look for a payload whose images are stored.
const IMAGE_REACH: usize = 5;

record! {
    /// One signature that is new or worse in a stream.
    Finding {
        /// The stream.
        stream: Option<String>,
        /// The judged payload.
        payload: Option<String>,
        /// The signature.
        signature: String,
        /// Its namespace.
        namespace: Option<String>,
        /// Its workload.
        workload: Option<String>,
        /// Its mechanism.
        mechanism: Mechanism,
        /// Its operator.
        operator: Option<String>,
        /// The rule that fits.
        verdict: Verdict,
        /// The runs with a hit since the finding opened.
        sample_hits: i64,
        /// The known runs of the matched jobs since then.
        sample_runs: i64,
        /// The runs with a hit in the baseline.
        baseline_hits: i64,
        /// The known runs of the matched jobs in the baseline.
        baseline_runs: i64,
        /// Of the exact test, stratified by job.
        p_value: Option<f64>,
        /// The last payload before the first bad one on which the affected jobs ran clean.
        last_good_payload: Option<String>,
        /// The likeliest first bad payload.
        first_bad_payload: Option<String>,
        /// Best first.
        suspects: Vec<Suspect>,
        /// The same for this stream and signature in every report.
        id: String,
        /// `open`, `returned`, `recovering` or `unverified`.
        status: Status,
        /// What a hit is: `blocked` or `seen`.
        measure: String,
        /// Whether it makes `--gate` exit 1.
        fails_gate: bool,
        /// The earliest payload that may be the first bad one.
        onset_from: Option<String>,
        /// The latest payload that may be the first bad one.
        onset_to: Option<String>,
        /// The page of a clean run of the last good payload.
        last_good_run: Option<String>,
        /// The page of a run of the first bad payload that has a hit.
        first_bad_run: Option<String>,
        /// Whether the namespace's Pod Security labels differ between those two runs. NULL if either lacks them.
        policy_changed: Option<bool>,
        /// The labels before and after, if they differ.
        policy_change: Option<String>,
        /// Whether the payloads' images were there to compare. If so, no suspect means that none is in the payload.
        images_compared: bool,
        /// The first bad payload, if the blocking findings of three or more owners share it.
        incident: Option<String>,
        /// The jobs with a hit.
        jobs: Vec<String>,
        /// One of them blocks the payload, by the release controller.
        in_blocking_job: bool,
        /// The clean runs since the last hit, for a finding that is recovering.
        clean_runs: Option<i64>,
        /// How many more it needs to be called fixed.
        clean_runs_needed: Option<i64>,
        /// The cause of its latest breakage.
        cause: Option<Cause>,
        /// That breakage in words.
        summary: String,
        /// Its message.
        message: String,
        /// Its run.
        example_run: String,
        /// The artifact that shows it.
        example_artifact: String,
        /// A waiver of `--known` is in force.
        known: bool,
        /// The waiver's bug.
        bug: Option<String>,
        /// The waiver has expired.
        waiver_expired: bool,
    }
}

/// A detected finding with the runs that stand for it.
struct Draft<'a> {
    judged: &'a Judged<'a>,
    detected: &'a Detected,
    signature: &'a str,
    latest: &'a RunDetail,
    first_bad: Option<&'a RunDetail>,
    last_good: Option<&'a RunDetail>,
    hit_runs: Vec<&'a RunDetail>,
    /// The payloads whose images are compared. `None` if those of either side are not stored.
    compared: Option<PayloadPair>,
}

impl<'a> Draft<'a> {
    fn new(
        judged: &'a Judged<'a>,
        detected: &'a Detected,
        details: &'a Details,
        with_images: &HashSet<String>,
    ) -> Option<Self> {
        let history = &judged.stream.history;
        let signature = history.signatures[detected.signature].as_str();
        let is_hit = |run: &&RunDetail| {
            run.outcomes
                .get(signature)
                .is_some_and(|outcome| detected.measure == Measure::Seen || *outcome == Outcome::Blocked)
        };
        let runs_at = |step: usize| details.of_step(&history.steps[step].name);
        let last_hit =
            history.hits(detected.signature, detected.measure, 0..judged.step + 1).next_back()?.step as usize;
        let onset = detected.onset.as_ref();
        let first_bad = onset.and_then(|onset| runs_at(onset.first_bad).find(is_hit));
        let is_affected = |job: &str| detected.jobs.iter().any(|affected| history.jobs[*affected] == job);
        let clean = onset
            .and_then(|onset| onset.last_good)
            .into_iter()
            .flat_map(runs_at)
            .filter(|run| run.known && !is_hit(run));
        let last_good =
            clean.max_by_key(|run| (first_bad.is_some_and(|bad| bad.job == run.job), is_affected(&run.job)));
        let hit_runs = judged
            .shown_steps()
            .chain([last_hit])
            .filter(|step| onset.is_none_or(|onset| *step >= onset.first_bad))
            .flat_map(runs_at)
            .filter(is_hit)
            .collect();
        let latest = runs_at(last_hit).filter(is_hit).last()?;
        let draft = Self { judged, detected, signature, latest, first_bad, last_good, hit_runs, compared: None };
        Some(Self { compared: draft.nearest_with_images(details, with_images), ..draft })
    }

    /// A step is a payload, or in a comparison of two runs a run that may have one.
    fn payload_at(&self, step: usize, details: &Details) -> Option<String> {
        let name = &self.judged.stream.history.steps[step].name;
        details.of_step(name).next().map_or_else(|| Some(name.clone()), |run| run.payload.clone())
    }

    /// The nearest payloads that have images: one before the onset's range, and one from its end on.
    fn nearest_with_images(&self, details: &Details, with_images: &HashSet<String>) -> Option<PayloadPair> {
        let range = &self.detected.onset.as_ref()?.range;
        let usable = |step| self.payload_at(step, details).filter(|tag| with_images.contains(tag));
        let before = (0..*range.start()).rev().take(IMAGE_REACH).find_map(usable)?;
        let after = (*range.end()..=self.judged.step).take(IMAGE_REACH).find_map(usable)?;
        Some([before, after])
    }
}

/// What the store has about the drafts' runs and payloads.
struct Context {
    examples: Vec<Explained>,
    /// The Pod Security labels, by run, cluster and namespace.
    policies: HashMap<(String, String, String), String>,
    changes: Changes,
}

impl Context {
    async fn load(view: &View, drafts: &[Draft<'_>]) -> Result<Self> {
        let of_examples = one_of("run_id", drafts.iter().map(|draft| &draft.latest.run_id).collect::<BTreeSet<_>>());
        let examples: Vec<Explained> = view
            .rows_where(explain::SQL, of_examples.and(one_of("signature", drafts.iter().map(|draft| draft.signature))))
            .await?;
        let ends: BTreeSet<_> = drafts
            .iter()
            .flat_map(|draft| [draft.first_bad, draft.last_good])
            .flatten()
            .map(|run| &run.run_id)
            .collect();
        let labels = "SELECT run_id, cluster_name, namespace, coalesce(enforce || ':' || coalesce(enforce_version, 'latest'), 'no label') FROM namespaces";
        let policies: Vec<(String, String, String, String)> = view.rows_where(labels, one_of("run_id", ends)).await?;
        let changes = Changes::load(view, &drafts.iter().filter_map(|draft| draft.compared.clone()).collect()).await?;
        Ok(Self {
            examples,
            policies: policies
                .into_iter()
                .map(|(run, cluster, namespace, policy)| ((run, cluster, namespace), policy))
                .collect(),
            changes,
        })
    }

    fn example(&self, draft: &Draft) -> Option<&Explained> {
        let of_draft = self
            .examples
            .iter()
            .filter(|example| example.run_id == draft.latest.run_id && example.signature == draft.signature);
        of_draft.max_by_key(|example| (example.outcome, &example.breakage_id))
    }

    fn suspects(&self, draft: &Draft, victim: &Victim) -> Option<Vec<Suspect>> {
        let pair = draft.compared.as_ref()?;
        Some(suspects::rank(victim, &self.changes.images(pair), &self.changes.pull_requests(pair)))
    }
}

pub async fn describe(view: &View, judged: &[Judged<'_>], details: &Details, known: &Waivers) -> Result<Vec<Finding>> {
    if judged.iter().all(|judged| judged.judgement.findings.is_empty()) {
        return Ok(Vec::new());
    }
    let with_images = &Changes::payloads_with_images(view).await?;
    let drafts = judged.iter().flat_map(|judged| {
        judged.judgement.findings.iter().map(move |detected| Draft::new(judged, detected, details, with_images))
    });
    let Some(drafts) = drafts.collect::<Option<Vec<Draft>>>() else {
        anyhow::bail!("a finding's runs were not found; please report it")
    };

    let context = Context::load(view, &drafts).await?;
    let mut findings = Vec::new();
    for draft in &drafts {
        let Some(example) = context.example(draft) else {
            anyhow::bail!("the breakage of {} was not found; please report it", draft.signature)
        };
        findings.push(finding(draft, example, is_in_incident(draft, &drafts, &context), (&context, details, known)));
    }
    findings.sort_by_cached_key(|finding| {
        let onset = std::cmp::Reverse(finding.first_bad_payload.as_deref().map(payload::order));
        (finding.known, !finding.fails_gate, finding.verdict, onset, finding.stream.clone(), finding.signature.clone())
    });
    Ok(findings)
}

fn is_in_incident(draft: &Draft, all: &[Draft], context: &Context) -> bool {
    let onset = |draft: &Draft| {
        draft
            .detected
            .onset
            .clone()
            .filter(|_| draft.detected.measure == Measure::Blocked && draft.detected.verdict != Verdict::Watch)
    };
    let Some(own) = onset(draft) else { return false };
    // Only payloads on which a finding's jobs did not run make its onset uncertain enough to be another's.
    let covers = |onset: &crate::detect::Onset, step: usize| {
        onset.last_good.is_none_or(|good| good < step) && *onset.range.start() <= step && step <= onset.first_bad
    };
    let shares = |other: &&Draft| {
        other.judged.stream.name == draft.judged.stream.name
            && onset(other).is_some_and(|other| covers(&other, own.first_bad) || covers(&own, other.first_bad))
    };
    let owners = all
        .iter()
        .filter(shares)
        .filter_map(|other| context.example(other))
        .map(|example| example.operator.as_ref().or(example.namespace.as_ref()));
    owners.collect::<BTreeSet<_>>().len() >= INCIDENT_OWNERS
}

fn finding(
    draft: &Draft,
    example: &Explained,
    in_incident: bool,
    (context, details, known): (&Context, &Details, &Waivers),
) -> Finding {
    let (Draft { judged, detected, signature, .. }, onset) = (draft, draft.detected.onset.as_ref());
    let payload_at = |step: Option<usize>| draft.payload_at(step?, details);
    let victim = Victim {
        namespace: example.namespace.as_deref().unwrap_or_default(),
        workload: example.workload.as_deref().unwrap_or_default(),
        service_account: example.service_account.as_deref(),
        component: example.component.as_deref(),
        rules: &example.rules,
        platforms: draft.hit_runs.iter().filter_map(|run| run.platform.as_deref()).collect(),
        in_incident,
    };
    let suspects = context.suspects(draft, &victim);
    let policy = |run: Option<&RunDetail>| {
        context.policies.get(&(run?.run_id.clone(), example.cluster_name.clone(), example.namespace.clone()?))
    };
    let policies = policy(draft.last_good).zip(policy(draft.first_bad));
    let waiver = known.waiver(signature);
    let is_known = waiver.is_some_and(|waiver| !waiver.expired) && detected.status != Status::Returned;
    let first_bad_payload = payload_at(onset.map(|onset| onset.first_bad));
    let identity = format!("{}/{signature}", judged.stream.name.as_deref().unwrap_or_default());
    Finding {
        stream: judged.stream.name.clone(),
        payload: payload_at(Some(judged.step)),
        signature: (*signature).to_owned(),
        namespace: example.namespace.clone(),
        workload: example.workload.clone(),
        mechanism: example.mechanism,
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
        id: format!("{:012x}", twox_hash::XxHash3_64::oneshot(identity.as_bytes()) >> 16),
        status: detected.status,
        measure: if detected.measure == Measure::Blocked { "blocked" } else { "seen" }.to_owned(),
        fails_gate: detected.fails_gate() && !is_known,
        onset_from: payload_at(onset.map(|onset| *onset.range.start())),
        onset_to: payload_at(onset.map(|onset| *onset.range.end())),
        last_good_run: draft.last_good.and_then(|run| run.url.clone()),
        first_bad_run: draft.first_bad.and_then(|run| run.url.clone()),
        policy_changed: policies.map(|(before, after)| before != after),
        policy_change: policies
            .filter(|(before, after)| before != after)
            .map(|(before, after)| format!("{before} → {after}")),
        jobs: detected.jobs.iter().map(|job| judged.stream.history.jobs[*job].clone()).collect(),
        in_blocking_job: draft.hit_runs.iter().any(|run| run.blocking),
        clean_runs: detected.recovery.map(|recovery| recovery.clean_runs.into()),
        clean_runs_needed: detected.recovery.map(|recovery| recovery.runs_needed.into()),
        cause: example.cause,
        summary: example.summary.clone(),
        message: example.message.clone(),
        example_run: example.run_id.clone(),
        example_artifact: example.artifact_link(),
        known: is_known,
        bug: waiver.map(|waiver| waiver.bug.clone()),
        waiver_expired: waiver.is_some_and(|waiver| waiver.expired),
    }
}
