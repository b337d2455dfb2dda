//! The rules that open a finding, by comparing the newest payloads with those before them.
//!
//! Statistics cannot see one good run and one bad run, and fixed rules cannot see a flake getting worse, so there are
//! both. The first rule that fits names the verdict.

use std::collections::BTreeMap;

use super::compare::{BASELINE_PAYLOADS, Comparison};
use super::history::{History, Measure, Rate};
use super::stats::{discovery_cutoff, exact_test, exceeds_share};
use super::streak::streak;
use super::verdict::Verdict;

/// The false discovery rate that the exact tests are held to.
pub const FALSE_DISCOVERY_RATE: f64 = 0.05;
/// The widest sample, in payloads.
pub const SAMPLE_PAYLOADS: usize = 3;
/// One block of a signature that has been seen before may be a misread run. A verdict needs this many.
const MIN_BLOCKS: u32 = 2;
/// A job's blocks in a row are a regression once their chance, at the earlier rate of blocks, is this small.
const STREAK_CHANCE: f64 = 1e-4;
/// A job that is blocked in this share of its runs is broken.
pub const BROKEN_PERCENT: u32 = 50;

/// Why a finding opens.
#[derive(Debug, Clone, Copy)]
pub struct Opening {
    pub verdict: Verdict,
    /// The first step of the sample that showed it.
    pub sample_start: usize,
    /// The first step after the baseline.
    pub baseline_end: usize,
}

/// The samples that end with one payload, each with its baseline.
pub struct Samples<'a> {
    history: &'a History,
    /// Narrowest first.
    windows: Vec<Comparison<'a>>,
}

impl<'a> Samples<'a> {
    /// The newest one, two and three payloads, as far as the history allows.
    pub fn ending_at(history: &'a History, step: usize) -> Self {
        let starts = (1..=step).rev().take(SAMPLE_PAYLOADS);
        Self { history, windows: starts.map(|start| Comparison::new(history, start..step + 1, start)).collect() }
    }

    /// One comparison of two payloads that someone chose.
    pub fn only(history: &'a History, window: Comparison<'a>) -> Self {
        Self { history, windows: vec![window] }
    }

    /// The blocking regressions among those of `signatures` that have a block on the newest payload.
    pub fn blockers(&self, signatures: &[usize]) -> BTreeMap<usize, Opening> {
        let Some(newest) = self.windows.first() else { return BTreeMap::new() };
        let rises = self.rises(signatures, Measure::Blocked, Verdict::BlocksMore);
        // The last two rules follow a job from run to run, which a comparison that skips payloads does not.
        let is_unbroken = newest.baseline_end == newest.sample.start;
        let opening = |signature: usize| {
            let of_samples = self.first_blocks(signature).or(rises.get(&signature).copied());
            let of_jobs =
                || self.new_in_every_run(signature, newest).or_else(|| self.unlikely_streak(signature, newest));
            Some((signature, of_samples.or_else(|| is_unbroken.then(of_jobs)?)?))
        };
        let blocks_now = |signature: &usize| self.history.has_hit(*signature, Measure::Blocked, newest.sample.clone());
        signatures.iter().copied().filter(blocks_now).filter_map(opening).collect()
    }

    /// Those of `signatures` that are seen more often than before.
    pub fn rising_flakes(&self, signatures: &[usize]) -> BTreeMap<usize, Opening> {
        self.rises(signatures, Measure::Seen, Verdict::FlakesMore)
    }

    /// The two fixed rules, for a signature that has not blocked in the past.
    fn first_blocks(&self, signature: usize) -> Option<Opening> {
        let fitting = self.windows.iter().filter_map(|window| {
            let past = window.past(signature);
            let hits = |measure| window.comparable_hits(signature, measure, &past);
            match hits(Measure::Blocked) {
                1.. if !past.was_seen => Some(opening(Verdict::NewBlocking, window)),
                blocks @ MIN_BLOCKS.. if !past.was_blocked && blocks == hits(Measure::Seen) => {
                    Some(opening(Verdict::NowBlocking, window))
                }
                _ => None,
            }
        });
        fitting.min_by_key(|opening| opening.verdict)
    }

    /// The exact test, on the narrowest and on the widest sample.
    fn rises(&self, signatures: &[usize], measure: Measure, verdict: Verdict) -> BTreeMap<usize, Opening> {
        let mut found = BTreeMap::new();
        for window in self.windows.iter().step_by(SAMPLE_PAYLOADS - 1) {
            for signature in self.discoveries(window, signatures, measure) {
                found.entry(signature).or_insert(opening(verdict, window));
            }
        }
        found
    }

    /// The signatures whose rise survives Benjamini-Hochberg over all that have a hit on either side.
    fn discoveries(&self, window: &Comparison, signatures: &[usize], measure: Measure) -> Vec<usize> {
        let min_hits = if measure == Measure::Blocked { MIN_BLOCKS } else { 1 };
        let p_value = |signature: &usize| {
            let cells = self.history.cells(*signature, window.sample.clone());
            if cells.iter().map(|cell| cell.hits(measure)).sum::<u32>() < min_hits {
                return None;
            }
            let mut strata = window.strata(*signature, measure);
            strata.retain(|job| job.is_matched() && job.sample_hits + job.baseline_hits > 0);
            let has_hits = strata.iter().map(|job| job.sample_hits).sum::<u32>() >= min_hits;
            // Any other p-value is too great to be rejected, and does not change the rank of one that may be.
            (has_hits && exceeds_share(&strata)).then(|| (*signature, exact_test(&strata)))
        };
        let small: Vec<(usize, f64)> = signatures.iter().filter_map(p_value).collect();
        if small.is_empty() {
            return Vec::new();
        }
        let tests = signatures.iter().filter(|signature| window.involves(**signature, measure)).count();
        let cutoff = discovery_cutoff(small.iter().map(|(_, p)| *p).collect(), tests, FALSE_DISCOVERY_RATE);
        small.into_iter().filter(|(_, p)| Some(*p) <= cutoff).map(|(signature, _)| signature).collect()
    }

    /// A job that seldom runs has one run in a sample, so a new blocker whose first run read as healed would pass for old.
    /// This looks at all of its runs since it was first seen.
    fn new_in_every_run(&self, signature: usize, newest: &Comparison) -> Option<Opening> {
        let (history, end) = (self.history, newest.sample.end);
        let start = history.steps_hit(signature, Measure::Seen, newest.past_start()..end).next()?;
        let jobs = history.jobs_hit(signature, Measure::Seen, start..end);
        let rate = |measure| history.rate(signature, measure, &jobs, start..end);
        let is_new = start + BASELINE_PAYLOADS >= end
            && history.rate(signature, Measure::Blocked, &jobs, newest.past_start()..start).runs > 0
            && rate(Measure::Seen).is_full()
            && rate(Measure::Blocked).reaches(BROKEN_PERCENT);
        (is_new && start < newest.baseline_end).then_some(Opening {
            verdict: Verdict::NewBlocking,
            sample_start: start,
            baseline_end: start,
        })
    }

    /// Such a job also escapes the exact test, until its blocks are its own baseline. Its blocks in a row give it away.
    fn unlikely_streak(&self, signature: usize, newest: &Comparison) -> Option<Opening> {
        let history = self.history;
        let opening = |job: usize| {
            let past = newest.past_steps(job);
            let (start, runs) = streak(history, signature, job, past.start..past.end + 1).last()?;
            let own = history.rate(signature, Measure::Blocked, &[job], past.start..start);
            if runs < MIN_BLOCKS || own.reaches(BROKEN_PERCENT) {
                return None;
            }
            // The job's own past may be short, so the rate of the other jobs that it has blocked counts too.
            let mut others = history.jobs_hit(signature, Measure::Blocked, past.start..start);
            others.retain(|other| !history.rate(signature, Measure::Blocked, &[*other], past.start..start).is_full());
            let shared = history.rate(signature, Measure::Blocked, &others, past.start..start);
            let chance = |rate: Rate| (f64::from(rate.hits) / f64::from(rate.runs.max(1))).powf(runs.into());
            let verdict = if others.is_empty() { Verdict::NowBlocking } else { Verdict::BlocksMore };
            let is_unlikely = chance(own).max(chance(shared)) <= STREAK_CHANCE;
            is_unlikely.then_some(Opening { verdict, sample_start: start, baseline_end: start })
        };
        history.jobs_hit(signature, Measure::Blocked, newest.sample.clone()).into_iter().find_map(opening)
    }
}

fn opening(verdict: Verdict, window: &Comparison) -> Opening {
    Opening { verdict, sample_start: window.sample.start, baseline_end: window.baseline_end }
}

/// What is worth a row although it is no regression, and the measure to show it by.
pub fn remark(history: &History, window: &Comparison, signature: usize) -> Option<(Verdict, Measure)> {
    let past = window.past(signature);
    let has_hits = |measure| window.comparable_hits(signature, measure, &past) > 0;
    if !history.has_hit(signature, Measure::Blocked, window.sample.clone()) {
        let is_new = !past.was_seen && past.never_good_jobs.is_empty() && has_hits(Measure::Seen);
        is_new.then_some((Verdict::Watch, Measure::Seen))
    } else if has_hits(Measure::Blocked) {
        (!past.was_blocked).then_some((Verdict::Watch, Measure::Blocked))
    } else {
        Some((Verdict::NoBaseline, Measure::Blocked))
    }
}
