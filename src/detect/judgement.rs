//! What is to be said of one payload: its findings, each with its counts, its onset and what has changed.

use std::ops::Range;

use chrono::TimeDelta;

use super::compare::{Comparison, Counts};
use super::history::{History, Measure};
use super::horizon::Horizon;
use super::onset::{self, Onset};
use super::recovery::Recovery;
use super::replay::Replay;
use super::rules::{Samples, remark};
use super::streak::streak;
use super::tracked::Tracked;
use super::verdict::{Change, Status, Verdict};

/// A change is told against the newest payload that is at least this much older.
const DAY: TimeDelta = TimeDelta::hours(24);

#[derive(Debug, Clone)]
pub struct Detected {
    pub signature: usize,
    pub verdict: Verdict,
    pub status: Status,
    pub measure: Measure,
    pub counts: Counts,
    pub onset: Option<Onset>,
    /// The steps whose hits it is about.
    pub sample: Range<usize>,
    /// The steps that those are compared with.
    pub baseline: Range<usize>,
    /// The step of its first hit since it opened or returned.
    pub opened: usize,
    pub change: Option<Change>,
    pub confirmed: bool,
    /// It had been fixed before it opened.
    pub returned: bool,
    /// The jobs with a hit in the sample.
    pub jobs: Vec<usize>,
    /// The jobs without whose runs the gate cannot pass.
    pub awaited_jobs: Vec<usize>,
    /// For a finding that is clean since its last hit.
    pub recovery: Option<Recovery>,
}

impl Detected {
    pub fn fails_gate(&self) -> bool {
        self.verdict.is_blocking() && matches!(self.status, Status::Open | Status::Returned)
    }
}

pub struct Judgement {
    /// At most one for each signature. Those that are fixed are among them.
    pub findings: Vec<Detected>,
    /// Some job has a known run both here and in the baseline.
    pub has_matched_job: bool,
    /// The baseline's jobs that have no known run here.
    pub unreported_jobs: Vec<usize>,
    pub(super) replay: Replay,
}

/// Judges one step against those before it. The history needs no more than its [`Horizon`]s ask for.
pub fn judge(history: &History, step: usize) -> Judgement {
    let day_before = history.steps[step].time.and_then(|now| {
        history.steps[..step].iter().rposition(|earlier| earlier.time.is_some_and(|time| now - time >= DAY))
    });
    let signatures = Vec::from_iter(0..history.signatures.len());
    let nearest = Horizon::nearest(&history.steps, step);
    let horizons: Vec<_> = signatures.iter().map(|signature| horizon_of(history, *signature, nearest)).collect();
    let (mut replay, mut earlier) = (Replay::default(), Replay::default());
    for at in horizons.iter().map(|horizon| horizon.first_judged).min().unwrap_or(step)..=step {
        let followed = signatures.iter().copied().filter(|signature| horizons[*signature].first_judged <= at);
        replay.follow_blocks(history, at, &Vec::from_iter(followed));
        if at >= nearest.first_judged {
            replay.follow_sightings(history, at, &signatures);
        }
        if Some(at) == day_before {
            earlier = replay.clone();
        }
    }
    let newest = Comparison::new(history, step..step + 1, step);
    let judged = JudgedStep { history, step, newest: &newest, day_before, earlier };
    let finding = |signature: usize| {
        let tracked = replay.leading(history, signature, step).map(|finding| judged.describe(finding));
        let remarked = judged.remark(signature, horizons[signature]);
        // A block without a baseline matters more than a fix, or than a finding about mere sightings.
        let is_minor = |tracked: &Detected| tracked.status == Status::Fixed || tracked.measure == Measure::Seen;
        match (tracked, remarked) {
            (Some(tracked), Some(remarked)) if remarked.verdict == Verdict::NoBaseline && is_minor(&tracked) => {
                Some(remarked)
            }
            (tracked, remarked) => tracked.or(remarked),
        }
    };
    Judgement::new(signatures.into_iter().filter_map(finding).collect(), &newest, replay)
}

fn horizon_of(history: &History, signature: usize, mut horizon: Horizon) -> Horizon {
    while horizon.hides_start_of(history, signature) {
        horizon = horizon.further(&history.steps);
    }
    horizon
}

/// Judges the last step against the first, and says what is gone. The steps between them date each finding.
pub fn judge_ends(history: &History) -> Judgement {
    let (bad, signatures) = (history.steps.len() - 1, Vec::from_iter(0..history.signatures.len()));
    let ends = || Comparison::new(history, bad..bad + 1, 1);
    let (samples, ends) = (Samples::only(history, ends()), ends());
    let (blockers, rising_flakes) = (samples.blockers(&signatures), samples.rising_flakes(&signatures));
    let finding = |signature: usize| {
        let (verdict, measure) = match (blockers.get(&signature), rising_flakes.get(&signature)) {
            (Some(blocker), _) => (blocker.verdict, Measure::Blocked),
            (None, Some(flake)) => (flake.verdict, Measure::Seen),
            (None, None) => difference(history, &ends, signature)?,
        };
        let finding = of_one_sample(history, &ends, signature, verdict, measure);
        if verdict == Verdict::Gone {
            let jobs = history.jobs_hit(signature, measure, ends.earliest..ends.baseline_end);
            return Some(Detected { sample: 0..1, opened: 0, jobs, ..finding });
        }
        let onset = onset::find(history, signature, measure, 0..bad + 1);
        let opened = onset.as_ref().map_or(bad, |onset| onset.first_bad);
        Some(Detected { onset, opened, ..finding })
    };
    Judgement::new(signatures.iter().copied().filter_map(finding).collect(), &ends, Replay::default())
}

/// What differs between two sides, where that is no regression.
fn difference(history: &History, ends: &Comparison, signature: usize) -> Option<(Verdict, Measure)> {
    let is_in_both = |measure| {
        let strata = ends.strata(signature, measure);
        strata.iter().all(|job| job.sample_hits == 0 || job.baseline_hits > 0)
    };
    if history.has_hit(signature, Measure::Seen, ends.sample.clone()) {
        return remark(history, ends, signature).filter(|(_, measure)| !is_in_both(*measure));
    }
    // Absence shows nothing unless a job that had it ran again.
    let ran_again = ends.strata(signature, Measure::Seen).iter().any(|job| job.is_matched() && job.baseline_hits > 0);
    ran_again.then_some((Verdict::Gone, Measure::Seen))
}

impl Judgement {
    fn new(findings: Vec<Detected>, newest: &Comparison, replay: Replay) -> Self {
        let (has_matched_job, unreported_jobs) = (newest.has_matched_job(), newest.unreported_jobs().collect());
        Self { findings, has_matched_job, unreported_jobs, replay }
    }
}

/// A finding that rests on one comparison, and has no life before it.
fn of_one_sample(
    history: &History,
    window: &Comparison,
    signature: usize,
    verdict: Verdict,
    measure: Measure,
) -> Detected {
    Detected {
        signature,
        verdict,
        status: Status::Open,
        measure,
        counts: window.counts(signature, measure),
        onset: None,
        sample: window.sample.clone(),
        baseline: window.earliest..window.baseline_end,
        opened: window.sample.start,
        change: None,
        confirmed: false,
        returned: false,
        jobs: history.jobs_hit(signature, measure, window.sample.clone()),
        awaited_jobs: Vec::new(),
        recovery: None,
    }
}

/// The step that is judged, and how things stood a day before it.
struct JudgedStep<'a> {
    history: &'a History,
    step: usize,
    newest: &'a Comparison<'a>,
    day_before: Option<usize>,
    earlier: Replay,
}

impl JudgedStep<'_> {
    fn describe(&self, finding: &Tracked) -> Detected {
        let (history, step, measure) = (self.history, self.step, finding.measure());
        let sample = finding.sample_start..finding.fixed_at.unwrap_or(step) + 1;
        let last = sample.end - 1;
        let recovery = finding.recovery(history, last).filter(|recovery| recovery.clean_runs > 0);
        let awaited_jobs = finding.awaited_jobs(history, last);
        let status = if !finding.is_open() {
            Status::Fixed
        } else if finding.has_hit(history, step) {
            if finding.returned { Status::Returned } else { Status::Open }
        } else if recovery.is_some() && awaited_jobs.is_empty() {
            Status::Recovering
        } else {
            Status::Unverified
        };
        Detected {
            signature: finding.signature,
            verdict: if status == Status::Recovering { Verdict::Recovering } else { finding.verdict },
            status,
            measure,
            counts: finding.counts_in(history, sample.clone()),
            onset: finding.onset(history, last),
            baseline: finding.baseline(history, last),
            opened: finding.opened,
            change: self.change_of(finding),
            confirmed: finding.confirmed,
            returned: finding.returned,
            jobs: history.jobs_hit(finding.signature, measure, sample.clone()),
            sample,
            awaited_jobs: if status == Status::Unverified { awaited_jobs } else { Vec::new() },
            recovery: recovery.filter(|_| status != Status::Unverified),
        }
    }

    fn is_since_day_before(&self, step: usize) -> bool {
        Some(step) > self.day_before
    }

    fn change_of(&self, finding: &Tracked) -> Option<Change> {
        if let Some(fixed_at) = finding.fixed_at {
            return self.is_since_day_before(fixed_at).then_some(Change::Fixed);
        }
        let is_blocking = finding.verdict.is_blocking();
        let earlier =
            if is_blocking { Replay::blocker } else { Replay::rising_flake }(&self.earlier, finding.signature);
        let was_open = earlier.is_some_and(Tracked::is_open) && !self.is_since_day_before(finding.opened);
        Some(match (was_open, is_blocking) {
            (false, true) if finding.returned => Change::Back,
            (false, true) => Change::New,
            (false, false) => Change::Worse,
            (true, true) if self.has_spread(finding) => Change::Worse,
            (true, _) => Change::Open,
        })
    }

    /// Whether it blocks a job that it had spared until the day before.
    fn has_spread(&self, finding: &Tracked) -> bool {
        let (history, today) = (self.history, self.day_before.map_or(0, |step| step + 1));
        let was_spared = |job: usize| {
            let blocks = history.rate(finding.signature, Measure::Blocked, &[job], finding.opened..today);
            blocks.runs > 0 && blocks.hits == 0
        };
        history.jobs_hit(finding.signature, Measure::Blocked, today..self.step + 1).into_iter().any(was_spared)
    }

    fn remark(&self, signature: usize, horizon: Horizon) -> Option<Detected> {
        let (history, newest) = (self.history, self.newest);
        history.cells(signature, newest.sample.clone()).first()?;
        let (verdict, measure) = remark(history, newest, signature)?;
        let finding = of_one_sample(history, newest, signature, verdict, measure);
        if verdict == Verdict::Watch {
            let onset = onset::find(history, signature, measure, newest.earliest..newest.sample.end);
            return Some(Detected { onset, ..finding });
        }
        // It is as old as the longest streak of its jobs.
        let streaks =
            finding.jobs.iter().flat_map(|job| streak(history, signature, *job, horizon.first_read..self.step + 1));
        let opened = streaks.map(|(start, _)| start).min().unwrap_or(self.step);
        let change = if self.is_since_day_before(opened) { Change::New } else { Change::Open };
        Some(Detected { opened, change: Some(change), ..finding })
    }
}
