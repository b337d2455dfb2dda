//! One finding from payload to payload.
//!
//! A finding that closed at once would enter its own baseline and vanish. One that stayed open until it was fixed would
//! let a stray block fail the gate for weeks. So it keeps its baseline, frozen, and must hold each time that it blocks.

use std::ops::Range;

use chrono::TimeDelta;

use super::compare::{BASELINE_PAYLOADS, Comparison, Counts};
use super::history::{History, Measure, Rate};
use super::onset::{self, Onset};
use super::recovery::{MIN_CLEAN_RUNS, Recovery};
use super::rules::{BROKEN_PERCENT, FALSE_DISCOVERY_RATE, Opening};
use super::streak::is_permafail;
use super::verdict::Verdict;

/// A finding holds with this many blocks, if they are such shares of its jobs' runs and of its sightings.
const HOLDING_BLOCKS: u32 = 2;
const HOLDING_PERCENT_OF_RUNS: u32 = 60;
const HOLDING_PERCENT_OF_SIGHTINGS: u32 = 75;
/// It also holds with this p-value against its baseline.
const HOLDING_P_VALUE: f64 = 1e-4;
/// It is confirmed once it has held with this many blocks.
const CONFIRMING_BLOCKS: u32 = 3;
/// A confirmed finding has returned if it blocks within so many payloads of its fix.
const RETURN_PAYLOADS: usize = 20;
/// The gate does not wait for a job that has not run for longer than this.
const RETIRED_AFTER: TimeDelta = TimeDelta::days(14);

/// A finding that is open, or was fixed.
#[derive(Debug, Clone)]
pub struct Tracked {
    pub signature: usize,
    pub verdict: Verdict,
    /// The step of its first hit.
    pub opened: usize,
    /// The first step of its sample, and the first after its frozen baseline. They differ once it has returned.
    pub sample_start: usize,
    baseline_end: usize,
    /// The first step that the search for its onset looks at.
    onset_search_start: usize,
    /// The likeliest first bad step, as far as could be told when it opened.
    pub first_bad: usize,
    pub confirmed: bool,
    pub returned: bool,
    /// The step at which it was called fixed.
    pub fixed_at: Option<usize>,
}

impl Tracked {
    pub fn open(history: &History, signature: usize, opening: Opening, step: usize) -> Self {
        let Opening { verdict, sample_start, baseline_end } = opening;
        let onset_search_start = Comparison::new(history, sample_start..step + 1, baseline_end).earliest;
        let finding = Self {
            signature,
            verdict,
            opened: sample_start,
            sample_start,
            baseline_end,
            onset_search_start,
            first_bad: sample_start,
            confirmed: false,
            returned: false,
            fixed_at: None,
        };
        finding.dated(history, step)
    }

    fn dated(self, history: &History, step: usize) -> Self {
        let opened = history.steps_hit(self.signature, self.measure(), self.sample_start..step + 1).next();
        let first_bad = self.onset(history, step).map(|onset| onset.first_bad);
        Self { opened: opened.unwrap_or(step), first_bad: first_bad.unwrap_or(self.sample_start), ..self }
    }

    /// The new life of a fixed finding that blocks on `step`, if that counts as a return.
    pub fn returning(self, history: &History, step: usize) -> Option<Self> {
        let fixed_at = self.fixed_at?;
        if !self.confirmed || step - fixed_at > RETURN_PAYLOADS {
            return None;
        }
        let last_block = self.last_hit(history, fixed_at);
        let onset_search_start = (last_block + 1).max(step.saturating_sub(BASELINE_PAYLOADS));
        let returned =
            Self { sample_start: step, onset_search_start, confirmed: false, returned: true, fixed_at: None, ..self };
        Some(returned.dated(history, step))
    }

    /// Confirms a blocking finding, if its blocks up to `step` are enough.
    pub fn confirm(&mut self, history: &History, step: usize) {
        let blocks =
            || history.cells(self.signature, self.opened..step + 1).iter().map(|cell| cell.blocked).sum::<u32>();
        self.confirmed = self.confirmed || blocks() >= CONFIRMING_BLOCKS && self.holds(history, step);
    }

    /// Whether its blocks since it opened are more than strays.
    pub fn holds(&self, history: &History, step: usize) -> bool {
        let (signature, life) = (self.signature, self.opened..step + 1);
        let is_job_permafail = |job: &usize| is_permafail(history, signature, *job, life.clone());
        // This is nearly always enough for an old blocker, and does not grow with its age.
        if history.jobs_hit(signature, Measure::Blocked, step..step + 1).iter().any(is_job_permafail) {
            return true;
        }
        let jobs = history.jobs_hit(signature, Measure::Blocked, life.clone());
        let of_runs = history.rate(signature, Measure::Blocked, &jobs, life.clone());
        let sightings = history.cells(signature, life.clone()).iter().map(|cell| cell.seen - cell.undecided).sum();
        let of_sightings = Rate { runs: sightings, ..of_runs };
        let mostly_blocks = of_runs.hits >= HOLDING_BLOCKS
            && of_runs.reaches(HOLDING_PERCENT_OF_RUNS)
            && of_sightings.reaches(HOLDING_PERCENT_OF_SIGHTINGS);
        // Nothing like it had been seen, so runs that read as healed are more likely misread than a sign of a flake.
        let is_new_and_steady = self.verdict == Verdict::NewBlocking
            && of_runs.hits >= HOLDING_BLOCKS
            && history.rate(signature, Measure::Seen, &jobs, life.clone()).reaches(HOLDING_PERCENT_OF_RUNS)
            && of_sightings.reaches(BROKEN_PERCENT);
        mostly_blocks || is_new_and_steady || jobs.iter().any(is_job_permafail) || self.is_beyond_doubt(history, step)
    }

    /// Whether the exact test alone makes it hold.
    pub fn is_beyond_doubt(&self, history: &History, step: usize) -> bool {
        self.counts_in(history, self.opened..step + 1).p_value.is_some_and(|p| p <= HOLDING_P_VALUE)
    }

    /// The jobs of a confirmed finding that were blocked when they were last known, and have no known run on `step`.
    pub fn awaited_jobs(&self, history: &History, step: usize) -> Vec<usize> {
        let (signature, life) = (self.signature, self.opened..step + 1);
        let is_retired = |job: usize| {
            let last_run = history.steps_of(job, life.end).next().and_then(|last| history.steps[last].time);
            history.steps[step].time.zip(last_run).is_some_and(|(now, last_run)| now - last_run > RETIRED_AFTER)
        };
        let is_awaited = |job: &usize| {
            let last_known = history.blocks_of_job(signature, *job, life.clone()).next();
            last_known.is_some_and(|(last, blocks)| last < step && blocks.hits > 0) && !is_retired(*job)
        };
        if !self.confirmed {
            return Vec::new();
        }
        history.jobs_hit(signature, Measure::Blocked, life.clone()).into_iter().filter(is_awaited).collect()
    }

    /// The clean runs of one job do not fix it for another that is still awaited.
    pub fn is_fixed(&self, history: &History, step: usize) -> bool {
        !self.has_hit(history, step)
            && self.recovery(history, step).is_some_and(Recovery::is_fixed)
            && self.awaited_jobs(history, step).is_empty()
    }

    /// A rate that rose and fell back, or a stray block among many runs, may never have enough clean runs to be called
    /// fixed. Such a finding ends after a whole baseline's worth of payloads that show nothing wrong.
    pub fn has_subsided(&self, history: &History, step: usize) -> bool {
        if self.confirmed || step < self.sample_start + BASELINE_PAYLOADS {
            return false;
        }
        let recent = step + 1 - BASELINE_PAYLOADS..step + 1;
        if self.verdict.is_blocking() {
            !history.has_hit(self.signature, Measure::Blocked, recent)
                && self.recovery(history, step).is_some_and(|recovery| recovery.clean_runs >= MIN_CLEAN_RUNS)
        } else {
            self.counts_in(history, recent).p_value.is_some_and(|p| p > FALSE_DISCOVERY_RATE)
        }
    }

    pub fn measure(&self) -> Measure {
        if self.verdict.is_blocking() { Measure::Blocked } else { Measure::Seen }
    }

    pub fn is_open(&self) -> bool {
        self.fixed_at.is_none()
    }

    pub fn has_hit(&self, history: &History, step: usize) -> bool {
        history.has_hit(self.signature, self.measure(), step..step + 1)
    }

    fn last_hit(&self, history: &History, step: usize) -> usize {
        history.steps_hit(self.signature, self.measure(), self.sample_start..step + 1).next_back().unwrap_or(step)
    }

    /// Whether it has had a hit since the other's last one.
    pub fn outlasts(&self, other: &Self, history: &History, step: usize) -> bool {
        self.last_hit(history, step) > other.last_hit(history, step)
    }

    pub fn recovery(&self, history: &History, step: usize) -> Option<Recovery> {
        Recovery::of(history, self.signature, self.measure(), self.first_bad.min(self.opened)..step + 1)
    }

    /// Later payloads sharpen the estimate, up to a baseline's worth.
    pub fn onset(&self, history: &History, step: usize) -> Option<Onset> {
        let last = self.last_hit(history, step).min(self.sample_start + BASELINE_PAYLOADS);
        onset::find(history, self.signature, self.measure(), self.onset_search_start..last + 1)
    }

    /// The steps that its frozen baseline may have runs on.
    pub fn baseline(&self, history: &History, step: usize) -> Range<usize> {
        Comparison::new(history, self.sample_start..step + 1, self.baseline_end).earliest..self.baseline_end
    }

    /// These steps against its frozen baseline.
    pub fn counts_in(&self, history: &History, steps: Range<usize>) -> Counts {
        Comparison::new(history, steps, self.baseline_end).counts(self.signature, self.measure())
    }
}
