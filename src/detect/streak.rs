//! Runs of one job that were blocked one after the other.

use std::ops::Range;

use super::history::History;

/// A job is a permafail once so many of its known runs in a row were blocked.
pub const PERMAFAIL_RUNS: u32 = 3;

/// The job's unbroken blocks at the end of `steps`, growing backwards: each item is a first step and the runs from it on.
/// The runs of one payload have no order, so a payload belongs to a streak only if all of them were blocked.
pub fn streak(
    history: &History,
    signature: usize,
    job: usize,
    steps: Range<usize>,
) -> impl Iterator<Item = (usize, u32)> {
    let blocked = history.blocks_of_job(signature, job, steps).take_while(|(_, blocks)| blocks.is_full());
    blocked.scan(0, |runs, (step, blocks)| {
        *runs += blocks.runs;
        Some((step, *runs))
    })
}

pub fn is_permafail(history: &History, signature: usize, job: usize, steps: Range<usize>) -> bool {
    streak(history, signature, job, steps).any(|(_, runs)| runs >= PERMAFAIL_RUNS)
}
