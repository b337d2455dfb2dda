//! Replays payloads in order, and keeps a finding open, with its baseline frozen, until it is fixed.
//! Otherwise it would enter its own baseline and vanish.

use std::collections::BTreeMap;

use super::compare::{Comparison, Counts};
use super::history::{History, Measure};
use super::onset::{self, Onset};
use super::status::Recovery;
use super::{BASELINE_PAYLOADS, FALSE_DISCOVERY_RATE, Status, Verdict, rules};

/// A finding that is open, or was fixed.
#[derive(Debug, Clone)]
pub struct Tracked {
    pub verdict: Verdict,
    /// The first step of its sample, and the first after its frozen baseline. They differ once it has returned.
    since: usize,
    baseline_end: usize,
    /// The first step that the search for its onset looks at.
    quiet_from: usize,
    pub first_bad: usize,
    pub returned: bool,
    /// The step at which it was called fixed.
    pub fixed_at: Option<usize>,
}

impl Tracked {
    pub fn measure(&self) -> Measure {
        if self.verdict.is_blocking() { Measure::Blocked } else { Measure::Seen }
    }
}

#[derive(Debug, Clone)]
pub struct Detected {
    pub signature: usize,
    pub verdict: Verdict,
    pub status: Status,
    pub measure: Measure,
    pub counts: Counts,
    pub onset: Option<Onset>,
    /// The jobs with a hit in the sample.
    pub jobs: Vec<usize>,
    /// For a finding that is clean since its last hit.
    pub recovery: Option<Recovery>,
}

impl Detected {
    pub fn fails_gate(&self) -> bool {
        self.verdict.is_blocking() && self.status != Status::Unverified
    }
}

/// What is to be said of one payload.
pub struct Judgement {
    pub findings: Vec<Detected>,
    /// Some job has a known run both here and in the baseline.
    pub has_matched_job: bool,
    /// The baseline's jobs that have no known run here.
    pub unreported_jobs: Vec<usize>,
    /// Every finding so far, by signature.
    pub tracked: BTreeMap<usize, Tracked>,
}

/// Judges one step against all that came before it.
pub fn judge(history: &History, step: usize) -> Judgement {
    let mut tracked = BTreeMap::new();
    for at in 1..=step {
        advance(history, at, &mut tracked);
    }
    let newest = Comparison::new(history, step..step + 1, step);
    let open = tracked.iter().filter(|(_, finding)| finding.fixed_at.is_none());
    let mut findings: Vec<_> = open.map(|(signature, finding)| describe(history, *signature, finding, step)).collect();
    for signature in
        (0..history.signatures.len()).filter(|signature| !history.cells(*signature, step..step + 1).is_empty())
    {
        let Some((verdict, measure)) = rules::remark(&newest, signature) else { continue };
        // A block outranks an open finding that is about mere sightings, or is on the mend.
        match findings.iter().position(|finding| finding.signature == signature) {
            None => findings.push(remarked(history, &newest, signature, verdict, measure)),
            Some(known) if verdict == Verdict::NoBaseline && !findings[known].verdict.is_blocking() => {
                findings[known] = remarked(history, &newest, signature, verdict, measure);
            }
            Some(_) => {}
        }
    }
    Judgement {
        findings,
        has_matched_job: newest.has_matched_job(),
        unreported_jobs: newest.unreported_jobs().collect(),
        tracked,
    }
}

/// Judges the second of two steps against the first, and says what is gone.
pub fn judge_pair(history: &History) -> Judgement {
    let mut judgement = judge(history, 1);
    let pair = Comparison::new(history, 1..2, 1);
    for signature in (0..history.signatures.len()).filter(|signature| history.cells(*signature, 1..2).is_empty()) {
        // Absence shows nothing unless a job that had it ran again.
        if pair.strata(signature, Measure::Seen).iter().any(|job| job.is_matched() && job.baseline_hits > 0) {
            judgement.findings.push(remarked(history, &pair, signature, Verdict::Gone, Measure::Seen));
        }
    }
    judgement
}

fn remarked(history: &History, window: &Comparison, signature: usize, verdict: Verdict, measure: Measure) -> Detected {
    let steps = window.earliest..window.sample.end;
    Detected {
        signature,
        verdict,
        status: Status::Open,
        measure,
        counts: window.counts(signature, measure),
        onset: onset::find(history, signature, measure, steps.clone()).filter(|_| verdict == Verdict::Watch),
        jobs: history.jobs_hit(
            signature,
            measure,
            if verdict == Verdict::Gone { steps } else { window.sample.clone() },
        ),
        recovery: None,
    }
}

fn advance(history: &History, step: usize, tracked: &mut BTreeMap<usize, Tracked>) {
    let windows = rules::windows(history, step);
    let opened = |signature, mut finding: Tracked| {
        let found = onset::find(history, signature, finding.measure(), finding.quiet_from..step + 1);
        finding.first_bad = found.map_or(finding.since, |onset| onset.first_bad);
        finding
    };
    for (signature, finding) in tracked.iter_mut().filter(|(_, finding)| finding.fixed_at.is_some()) {
        if let Some(last) = history
            .hits(*signature, finding.measure(), step..step + 1)
            .next()
            .and(history.hits(*signature, finding.measure(), 0..step).next_back())
        {
            let quiet_from = (last.step as usize + 1).max(step.saturating_sub(BASELINE_PAYLOADS));
            *finding = opened(
                *signature,
                Tracked { since: step, quiet_from, returned: true, fixed_at: None, ..finding.clone() },
            );
        }
    }
    for (signature, (verdict, since)) in rules::regressions(history, &windows) {
        // A blocking verdict replaces a milder finding. A wide window still holds the hits of one that was just fixed.
        let is_covered = |known: &Tracked| {
            known.verdict.is_blocking() >= verdict.is_blocking()
                && known.fixed_at.is_none_or(|fixed_at| fixed_at >= since)
        };
        if !tracked.get(&signature).is_some_and(is_covered) {
            let quiet_from = windows[step - since].earliest;
            let finding = Tracked {
                verdict,
                since,
                baseline_end: since,
                quiet_from,
                first_bad: since,
                returned: false,
                fixed_at: None,
            };
            tracked.insert(signature, opened(signature, finding));
        }
    }
    tracked.retain(|signature, finding| {
        if finding.fixed_at.is_none()
            && Recovery::of(history, *signature, finding.measure(), finding.first_bad, step)
                .is_some_and(|recovery| recovery.is_fixed)
        {
            finding.fixed_at = Some(step);
        }
        finding.fixed_at.is_some() || !has_subsided(history, *signature, finding, step)
    });
}

/// A rate that rose and fell back never has enough clean runs in a row to be called fixed. It is closed once a whole
/// baseline's worth of later payloads is no worse than the frozen one.
fn has_subsided(history: &History, signature: usize, finding: &Tracked, step: usize) -> bool {
    if !matches!(finding.verdict, Verdict::BlocksMore | Verdict::FlakesMore) || step < finding.since + BASELINE_PAYLOADS
    {
        return false;
    }
    let recent = Comparison::new(history, step + 1 - BASELINE_PAYLOADS..step + 1, finding.baseline_end);
    recent.counts(signature, finding.measure()).p_value.is_some_and(|p| p > FALSE_DISCOVERY_RATE)
}

fn describe(history: &History, signature: usize, finding: &Tracked, step: usize) -> Detected {
    let (measure, sample) = (finding.measure(), finding.since..step + 1);
    let jobs = history.jobs_hit(signature, measure, sample.clone());
    let last_hit = history.hits(signature, measure, sample.clone()).next_back().map_or(step, |cell| cell.step as usize);
    let (verdict, status) = match history.rate(signature, measure, &jobs, step..step + 1) {
        (0, 0) => (finding.verdict, Status::Unverified),
        (0, _) => (Verdict::Recovering, Status::Recovering),
        _ => (finding.verdict, if finding.returned { Status::Returned } else { Status::Open }),
    };
    Detected {
        signature,
        verdict,
        status,
        measure,
        counts: Comparison::new(history, sample, finding.baseline_end).counts(signature, measure),
        // Later payloads sharpen the estimate, up to a baseline's worth.
        onset: onset::find(
            history,
            signature,
            measure,
            finding.quiet_from..last_hit.min(finding.since + BASELINE_PAYLOADS) + 1,
        ),
        jobs,
        recovery: Recovery::of(history, signature, measure, finding.first_bad, step)
            .filter(|recovery| recovery.clean_runs > 0),
    }
}
