//! How far back the judgement of one payload looks.
//!
//! Replaying all of history would grow without end, and a fixed window would let a blocker turn green by age. So every
//! signature is replayed over the recent payloads, and only one that was already blocking steadily where those begin is
//! followed further back. Whoever loads a history asks the same questions, and reads no more than the replay will use.

use super::compare::{BORROWING_REACH, PAST_PAYLOADS};
use super::history::{History, Measure, Step};
use super::rules::SAMPLE_PAYLOADS;
use super::streak::is_permafail;

/// How many payloads every signature is replayed over.
const RECENT_PAYLOADS: usize = 60;
/// Each further look goes this many times as far back.
const GROWTH: usize = 4;
/// A signature blocks steadily with this many blocks in all, or with this share of one job's runs.
const STEADY_BLOCKS: u32 = 20;
const STEADY_PERCENT: u32 = 50;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Horizon {
    /// The first step that is replayed.
    pub first_judged: usize,
    /// The first step that the replay needs the runs of, as a past.
    pub first_read: usize,
    /// Where the nearer horizon's replay begins, or else the end of the history.
    nearer_judged: usize,
    end: usize,
}

impl Horizon {
    /// The horizon of every signature, for judging `step`.
    pub fn nearest(steps: &[Step], step: usize) -> Self {
        Self::new(steps, step + 1, RECENT_PAYLOADS, step + 1)
    }

    /// The horizon of the signatures whose start this one hides.
    pub fn further(&self, steps: &[Step]) -> Self {
        Self::new(steps, self.end, (self.end - self.first_judged) * GROWTH, self.first_judged)
    }

    fn new(steps: &[Step], end: usize, payloads: usize, nearer_judged: usize) -> Self {
        let first_judged = end.saturating_sub(payloads);
        let first_sampled = first_judged.saturating_sub(SAMPLE_PAYLOADS - 1);
        let oldest = steps[first_sampled].time.map(|time| time - BORROWING_REACH);
        let first_borrowed = oldest.and_then(|oldest| steps.iter().position(|step| step.time >= Some(oldest)));
        let first_read = first_sampled.saturating_sub(PAST_PAYLOADS).min(first_borrowed.unwrap_or(usize::MAX));
        // What is read from its beginning is also replayed from there.
        Self { first_judged: if first_read == 0 { 0 } else { first_judged }, first_read, nearer_judged, end }
    }

    /// Whether the signature may have had an open finding already where the replay begins.
    pub fn hides_start_of(&self, history: &History, signature: usize) -> bool {
        let (before, around) = (self.first_read..self.first_judged, self.first_read..self.nearer_judged);
        if before.is_empty() {
            return false;
        }
        let blocks = |jobs: &[usize]| history.rate(signature, Measure::Blocked, jobs, around.clone());
        let was_permafail = |job: usize| {
            let mut ends = history.blocks_of_job(signature, job, around.clone()).map(|(step, _)| step + 1);
            ends.any(|end| is_permafail(history, signature, job, around.start..end))
        };
        let mut steady = history.jobs_hit(signature, Measure::Blocked, around.clone());
        if blocks(&steady).hits < STEADY_BLOCKS {
            steady.retain(|job| blocks(&[*job]).reaches(STEADY_PERCENT) || was_permafail(*job));
        }
        // Its start is in sight only if those jobs ran before the replay begins, and were not blocked.
        let earlier = history.rate(signature, Measure::Blocked, &steady, before);
        !steady.is_empty() && (earlier.hits > 0 || earlier.runs == 0)
    }
}
