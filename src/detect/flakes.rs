//! Flaky, permafail or fixed: where each signature stands, going by the known runs of the jobs where it has occurred.

use std::ops::Range;

use super::compare::BASELINE_PAYLOADS;
use super::history::{History, Measure};
use super::judgement::Judgement;
use super::recovery::Recovery;
use super::streak::is_permafail;
use super::verdict::Status;

/// A signature that mostly heals is chronic if it is seen in this share of so many runs or more.
const CHRONIC_PERCENT: u32 = 80;
const CHRONIC_RUNS: u32 = 5;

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

/// The signatures with a hit in `window`, as they stand at its end. `judgement` is of that last step, and is `None` for
/// runs that have no payload.
pub fn flakes(history: &History, window: Range<usize>, judgement: Option<&Judgement>) -> Vec<Flake> {
    let in_window = |signature: &usize| history.has_hit(*signature, Measure::Seen, window.clone());
    let signatures = (0..history.signatures.len()).filter(in_window);
    signatures.filter_map(|signature| flake(history, signature, window.clone(), judgement)).collect()
}

fn flake(history: &History, signature: usize, window: Range<usize>, judgement: Option<&Judgement>) -> Option<Flake> {
    let (step, all_steps) = (window.end - 1, 0..window.end);
    let cells = history.cells(signature, all_steps.clone());
    let (first_hit, last_hit) = (cells.first()?.step as usize, cells.last()?.step as usize);
    let jobs = history.jobs_hit(signature, Measure::Seen, all_steps.clone());
    let rate = |measure, steps| history.rate(signature, measure, &jobs, steps);
    let (seen, blocks) = (rate(Measure::Seen, window.clone()), rate(Measure::Blocked, window.clone()));
    let is_repeated = rate(Measure::Seen, all_steps.clone()).hits > 1;

    let finding = judgement.and_then(|judgement| judgement.replay.leading(history, signature, step));
    let blocker = judgement.and_then(|judgement| judgement.replay.blocker(signature)).filter(|it| it.is_open());
    let open = blocker.or(finding.filter(|finding| finding.is_open()));
    let is_awaited = blocker.is_some_and(|blocker| !blocker.awaited_jobs(history, step).is_empty());
    let mending =
        open.and_then(|open| open.recovery(history, step)).filter(|mending| mending.clean_runs > 0 && !is_awaited);
    // A finding dates the signature's hits only if it is about the last of them.
    let current = finding.filter(|finding| finding.has_hit(history, last_hit));
    let onset = current.map_or(last_hit.saturating_sub(BASELINE_PAYLOADS), |finding| finding.first_bad.min(last_hit));
    let quiet = Recovery::of(history, signature, Measure::Seen, onset..window.end)?;
    let is_untested = judgement.is_some() && last_hit < step && quiet.clean_runs == 0;

    let (status, recovery) = if quiet.is_fixed() && blocker.is_none() {
        (Status::Fixed, Some(quiet))
    } else if blocker.is_some_and(|blocker| blocker.returned) && mending.is_none() {
        (Status::Returned, None)
    } else if jobs.iter().any(|job| is_permafail(history, signature, *job, all_steps.clone())) {
        (Status::Permafail, None)
    } else if is_untested {
        (Status::Unverified, Some(quiet))
    } else if mending.is_some() {
        (Status::Recovering, mending)
    } else if blocker.is_some() || is_repeated && rate(Measure::Blocked, all_steps).is_full() {
        (Status::Open, None)
    } else if seen.runs >= CHRONIC_RUNS && seen.reaches(CHRONIC_PERCENT) && blocks.hits * 2 < seen.hits {
        (Status::Chronic, None)
    } else {
        (if is_repeated { Status::Flaky } else { Status::Once }, None)
    };
    Some(Flake { signature, status, hits: seen.hits, blocked: blocks.hits, runs: seen.runs, first_hit, recovery })
}
