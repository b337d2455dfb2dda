//! Flaky, permafail or fixed: where each signature stands, going by the known runs of the jobs where it has occurred.

use std::collections::BTreeMap;
use std::ops::Range;

use super::history::{History, Measure};
use super::replay::Tracked;
use super::stats::clean_runs_for_fix;
use super::{BASELINE_PAYLOADS, Status};

const MIN_CLEAN_RUNS: u32 = 3;
const MIN_CLEAN_PAYLOADS: usize = 2;
const PERMAFAIL_RUNS: u32 = 3;
const CHRONIC_RUNS: u32 = 5;
const CHRONIC_PERCENT: u32 = 80;

/// The clean runs since a signature's last hit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Recovery {
    pub clean_runs: u32,
    /// How many more it needs. One more is needed for as long as they are all on one payload.
    pub runs_needed: u32,
    pub is_fixed: bool,
}

impl Recovery {
    /// At `step`, for the hits from `onset` on. `None` if there are none.
    pub fn of(history: &History, signature: usize, measure: Measure, onset: usize, step: usize) -> Option<Self> {
        let end = history.hits(signature, measure, onset..step + 1).next_back()?.step as usize + 1;
        if end > step {
            return Some(Self { clean_runs: 0, runs_needed: MIN_CLEAN_RUNS, is_fixed: false });
        }
        let jobs = history.jobs_hit(signature, measure, onset..end);
        let (hits, runs) = history.rate(signature, measure, &jobs, onset..end);
        let (blocks, judged_runs) = match measure {
            Measure::Blocked => (hits, runs),
            Measure::Seen => history.rate(signature, Measure::Blocked, &jobs, onset..end),
        };
        let always_blocked = blocks > 0 && blocks == judged_runs;
        let required = if always_blocked { MIN_CLEAN_RUNS } else { clean_runs_for_fix(hits, runs).max(MIN_CLEAN_RUNS) };
        let clean = |steps| history.rate(signature, measure, &jobs, steps).1;
        let payloads = (end..=step).filter(|at| clean(*at..at + 1) > 0).take(MIN_CLEAN_PAYLOADS).count();
        let clean_runs = clean(end..step + 1);
        let runs_needed = required.saturating_sub(clean_runs).max((MIN_CLEAN_PAYLOADS - payloads) as u32);
        Some(Self { clean_runs, runs_needed, is_fixed: runs_needed == 0 })
    }
}

#[derive(Debug, Clone)]
pub struct Flake {
    pub signature: usize,
    pub status: Status,
    pub hits: u32,
    pub blocked: u32,
    pub runs: u32,
    pub first_hit: usize,
    /// For one that is fixed, recovering or unverified.
    pub recovery: Option<Recovery>,
}

/// The signatures with a hit in `window`, as they stand at its end. `are_payloads` is false for runs that have none.
pub fn flakes(
    history: &History,
    window: Range<usize>,
    tracked: &BTreeMap<usize, Tracked>,
    are_payloads: bool,
) -> Vec<Flake> {
    let flake = |signature| {
        history.cells(signature, window.clone()).first()?;
        let (step, finding) = (window.end - 1, tracked.get(&signature));
        let cells = history.cells(signature, 0..window.end);
        let (first_hit, last_hit) = (cells.first()?.step as usize, cells.last()?.step as usize);
        let jobs = history.jobs_hit(signature, Measure::Seen, 0..window.end);
        let (hits, runs) = history.rate(signature, Measure::Seen, &jobs, window.clone());
        let (blocked, _) = history.rate(signature, Measure::Blocked, &jobs, window.clone());
        // A finding dates the signature's hits only if it is about the last of them.
        let current =
            finding.filter(|finding| history.hits(signature, finding.measure(), last_hit..window.end).next().is_some());
        let onset =
            current.map_or(last_hit.saturating_sub(BASELINE_PAYLOADS), |finding| finding.first_bad.min(last_hit));
        let quiet = Recovery::of(history, signature, Measure::Seen, onset, step)?;
        let open = finding.filter(|finding| finding.fixed_at.is_none());
        let mending = open
            .and_then(|open| Recovery::of(history, signature, open.measure(), open.first_bad, step))
            .filter(|mending| mending.clean_runs > 0);
        let (status, recovery) = match () {
            () if quiet.is_fixed => (Status::Fixed, Some(quiet)),
            () if open.is_some_and(|open| open.returned) && mending.is_none() => (Status::Returned, None),
            () if jobs.iter().any(|job| is_permafail(history, signature, *job, window.end)) => {
                (Status::Permafail, None)
            }
            () if are_payloads
                && last_hit < step
                && history.rate(signature, Measure::Seen, &jobs, last_hit + 1..window.end).1 == 0 =>
            {
                (Status::Unverified, Some(quiet))
            }
            () if mending.is_some() => (Status::Recovering, mending),
            () if runs >= CHRONIC_RUNS && hits * 100 >= runs * CHRONIC_PERCENT && blocked * 2 < hits => {
                (Status::Chronic, None)
            }
            () if cells.iter().map(|cell| cell.seen).sum::<u32>() >= 2 => (Status::Flaky, None),
            () => (Status::Once, None),
        };
        Some(Flake { signature, status, hits, blocked, runs, first_hit, recovery })
    };
    (0..history.signatures.len()).filter_map(flake).collect()
}

/// Whether the job's last known runs were all blocked.
fn is_permafail(history: &History, signature: usize, job: usize, end: usize) -> bool {
    for step in history.steps_of(job, end) {
        match history.rate(signature, Measure::Blocked, &[job], step..end) {
            (blocked, runs) if blocked < runs => return false,
            (_, PERMAFAIL_RUNS..) => return true,
            _ => {}
        }
    }
    false
}
