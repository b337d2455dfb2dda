//! How many clean runs show that a signature is fixed.

use std::ops::Range;

use super::history::{History, Measure};
use super::stats::clean_runs_for_fix;

pub const MIN_CLEAN_RUNS: u32 = 3;
const MIN_CLEAN_PAYLOADS: usize = 2;

/// The clean runs since a signature's last hit, in the jobs that had a hit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Recovery {
    pub clean_runs: u32,
    /// How many more it needs. One more is needed for as long as they are all on one payload.
    pub runs_needed: u32,
}

impl Recovery {
    /// At the end of `steps`, which start at the onset. `None` if they have no hit.
    pub fn of(history: &History, signature: usize, measure: Measure, steps: Range<usize>) -> Option<Self> {
        let last_hit = history.steps_hit(signature, measure, steps.clone()).next_back()?;
        let (bad_steps, clean_steps) = (steps.start..last_hit + 1, last_hit + 1..steps.end);
        let jobs = history.jobs_hit(signature, measure, bad_steps.clone());
        let rate = |measure, steps| history.rate(signature, measure, &jobs, steps);
        let required = if rate(Measure::Blocked, bad_steps.clone()).is_full() {
            MIN_CLEAN_RUNS
        } else {
            let bad = rate(measure, bad_steps);
            clean_runs_for_fix(bad.hits, bad.runs).max(MIN_CLEAN_RUNS)
        };
        let clean_runs = rate(measure, clean_steps.clone()).runs;
        let clean_payloads = clean_steps.filter(|step| rate(measure, *step..step + 1).runs > 0);
        let missing_payloads = MIN_CLEAN_PAYLOADS - clean_payloads.take(MIN_CLEAN_PAYLOADS).count();
        Some(Self { clean_runs, runs_needed: required.saturating_sub(clean_runs).max(missing_payloads as u32) })
    }

    pub fn is_fixed(self) -> bool {
        self.runs_needed == 0
    }
}
