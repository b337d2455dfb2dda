//! A detected finding with the runs that stand for it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use super::details::{Details, RunDetail};
use super::finding::{AffectedJob, CauseRuns};
use super::payload_changes::PayloadPair;
use super::stream::Judged;
use crate::detect::{Detected, History, Measure};
use crate::model::{Cause, Outcome};

/// How far beyond the onset's range to look for a payload whose images are stored.
const IMAGE_REACH: usize = 5;

pub struct Draft<'a> {
    pub judged: &'a Judged<'a>,
    pub detected: &'a Detected,
    pub signature: &'a str,
    details: &'a Details,
    /// Its runs with a hit since it opened, oldest first.
    pub hit_runs: Vec<&'a RunDetail>,
    /// The most frequent first.
    pub causes: Vec<CauseRuns>,
    /// The known cause that most of them have, and the newest run with it.
    pub cause: Option<Cause>,
    pub example: &'a RunDetail,
    pub first_bad: Option<&'a RunDetail>,
    pub last_good: Option<&'a RunDetail>,
}

/// The steps from a finding's first hit to the end of its sample.
fn life(detected: &Detected) -> Range<usize> {
    detected.opened..detected.sample.end
}

fn hit_steps(history: &History, detected: &Detected) -> BTreeSet<usize> {
    history.steps_hit(detected.signature, detected.measure, life(detected)).collect()
}

/// The steps whose runs the draft of a finding is made from.
pub fn steps_of(history: &History, detected: &Detected) -> impl Iterator<Item = usize> {
    let ends = detected.onset.iter().flat_map(|onset| onset.last_good.into_iter().chain([onset.first_bad]));
    hit_steps(history, detected).into_iter().chain(ends)
}

impl<'a> Draft<'a> {
    /// `None` if `details` lacks the runs of [`steps_of`].
    pub fn new(judged: &'a Judged<'a>, detected: &'a Detected, details: &'a Details) -> Option<Self> {
        let history = &judged.stream.history;
        let signature = history.signatures[detected.signature].as_str();
        let is_hit = |run: &&RunDetail| {
            let outcome = run.outcomes.get(signature);
            outcome.is_some_and(|outcome| detected.measure == Measure::Seen || *outcome == Outcome::Blocked)
        };
        let runs_at = |step: usize| details.of_step(&history.steps[step].name);
        let hit_runs: Vec<_> = hit_steps(history, detected).into_iter().flat_map(runs_at).filter(is_hit).collect();

        let cause_of = |run: &RunDetail| run.causes.get(signature).copied().flatten();
        let causes = by_frequency(hit_runs.iter().map(|run| cause_of(run)));
        let cause = causes.iter().find_map(|counted| counted.cause);
        let example = hit_runs.iter().copied().rfind(|run| cause_of(run) == cause)?;

        let onset = detected.onset.as_ref();
        let first_bad = onset.and_then(|onset| runs_at(onset.first_bad).find(is_hit));
        let is_affected = |job: &str| detected.jobs.iter().any(|affected| history.jobs[*affected] == job);
        let good_runs = onset.and_then(|onset| onset.last_good).into_iter().flat_map(runs_at);
        let last_good = good_runs
            .filter(|run| run.known && !is_hit(run))
            .max_by_key(|run| (first_bad.is_some_and(|bad| bad.job == run.job), is_affected(&run.job)));
        Some(Self { judged, detected, signature, details, hit_runs, causes, cause, example, first_bad, last_good })
    }

    pub fn history(&self) -> &'a History {
        &self.judged.stream.history
    }

    /// A step is a payload, or in a comparison of two runs a run that may have one.
    pub fn payload_at(&self, step: usize) -> Option<String> {
        let name = &self.history().steps[step].name;
        self.details.of_step(name).next().map_or_else(|| Some(name.clone()), |run| run.payload.clone())
    }

    pub fn job_names(&self, jobs: &[usize]) -> Vec<String> {
        let names = jobs.iter().map(|job| self.history().jobs[*job].clone());
        BTreeSet::from_iter(names).into_iter().collect()
    }

    pub fn affected_jobs(&self) -> Vec<AffectedJob> {
        let (history, detected) = (self.history(), self.detected);
        let affected = |job: &usize| {
            let rate = history.rate(detected.signature, detected.measure, &[*job], life(detected));
            let run = self.hit_runs.iter().rfind(|run| run.job == history.jobs[*job]).unwrap_or(&self.example);
            AffectedJob {
                job: history.jobs[*job].clone(),
                platform: run.platform.clone(),
                architecture: run.architecture.clone(),
                feature_set: run.feature_set.clone(),
                upgrade: run.upgrade.clone(),
                hits: rate.hits.into(),
                runs: rate.runs.into(),
            }
        };
        let mut jobs: Vec<_> = detected.jobs.iter().map(affected).collect();
        jobs.sort_by(|a, b| a.job.cmp(&b.job));
        jobs
    }

    /// The payloads whose images could be compared, nearest first: those before the onset's range, and from its end on.
    pub fn payloads_around_onset(&self) -> [Vec<String>; 2] {
        let Some(onset) = &self.detected.onset else { return Default::default() };
        let before = (0..*onset.range.start()).rev().take(IMAGE_REACH);
        let after = (*onset.range.end()..=self.judged.step).take(IMAGE_REACH);
        [
            before.filter_map(|step| self.payload_at(step)).collect(),
            after.filter_map(|step| self.payload_at(step)).collect(),
        ]
    }

    /// The nearest of those that have images. `None` if a side has none.
    pub fn compared_payloads(&self, with_images: &HashSet<String>) -> Option<PayloadPair> {
        let [good, bad] =
            self.payloads_around_onset().map(|side| side.into_iter().find(|tag| with_images.contains(tag)));
        Some([good?, bad?])
    }
}

/// The most frequent first, and of equals the one that came last.
fn by_frequency(causes: impl Iterator<Item = Option<Cause>>) -> Vec<CauseRuns> {
    let mut counts: BTreeMap<Option<Cause>, (i64, usize)> = BTreeMap::new();
    for (position, cause) in causes.enumerate() {
        let (runs, last) = counts.entry(cause).or_default();
        (*runs, *last) = (*runs + 1, position);
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, runs_and_last)| Reverse(*runs_and_last));
    counts.into_iter().map(|(cause, (runs, _))| CauseRuns { cause, runs }).collect()
}
